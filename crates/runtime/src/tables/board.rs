//! The part of a process that other threads read and write, and the way to it from the directory.
//!
//! It lies inside the process, so that a safepoint tests its flag with no further load.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// None of these orders other memory. The process writes the figures.
#[derive(Default)]
pub(crate) struct Board {
    /// Not 0 if a request may be waiting.
    pub(crate) is_asked: AtomicUsize,
    pub(crate) heap_bytes: AtomicUsize,
    pub(crate) buffer_bytes: AtomicUsize,
    pub(crate) stack_bytes: AtomicUsize,
    pub(crate) table_bytes: AtomicUsize,
    pub(crate) collections: AtomicU64,
    pub(crate) collection_nanos: AtomicU64,
}

/// Invariant: the board outlives this.
pub(crate) struct BoardRef(NonNull<Board>);

// SAFETY: it is a shared reference to atomics, with no lifetime.
unsafe impl Send for BoardRef {}

impl BoardRef {
    /// # Safety
    /// `board` stays where it is, and is only shared, until this is dropped.
    #[inline]
    pub(crate) unsafe fn new(board: &Board) -> BoardRef {
        BoardRef(board.into())
    }

    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.0.addr().get()
    }
}

impl Deref for BoardRef {
    type Target = Board;

    fn deref(&self) -> &Board {
        // SAFETY: the board outlives this.
        unsafe { self.0.as_ref() }
    }
}
