//! The free words that allocation bumps through, for generated code and the library alike.

use std::ptr::NonNull;

use heap_blocks::units::Words;
use term_abi::{FrameState, REGISTERS, Word};

use super::area::{Area, Memory};

/// All that changes on the fast paths. Nothing here bears on whether a collection is wanted.
///
/// Invariant: `heap_top..heap_limit` is the free end of one area, or empty.
#[repr(C)]
pub(crate) struct Window {
    frame: FrameState,
    /// The words copied in from other heaps since the last collection. Only sizing reads it, so it
    /// may wrap. With the next two it fills one word, which keeps an idle process small.
    received: u32,
    is_in_fragment: bool,
    memory: Memory,
}

impl Window {
    pub(super) const fn new() -> Window {
        Window {
            frame: FrameState::new(),
            received: 0,
            is_in_fragment: false,
            memory: Memory::Cached,
        }
    }

    /// Takes `words`, which is not 0, if they fit.
    ///
    /// # Safety
    /// They are written before anything but another allocation uses the heap.
    #[inline(always)]
    pub(crate) unsafe fn bump(&mut self, words: Words) -> Option<NonNull<Word>> {
        let top = self.frame.heap_top;
        if words.bytes().0 > self.frame.heap_limit.addr() - top.addr() {
            return None;
        }
        self.frame.heap_top = top.wrapping_add(words.0);
        // SAFETY: a window with room for a word is in an area, so it does not start at null.
        Some(unsafe { NonNull::new_unchecked(top) })
    }

    #[inline(always)]
    pub(crate) fn frame(&self) -> &FrameState {
        &self.frame
    }

    /// # Safety
    /// As for [`Heap::frame_state_mut`](crate::Heap::frame_state_mut).
    #[inline(always)]
    pub(crate) unsafe fn frame_mut(&mut self) -> &mut FrameState {
        &mut self.frame
    }

    #[inline(always)]
    pub(crate) fn set_collection_wanted(&mut self, wanted: bool) {
        self.frame.collection_wanted = usize::from(wanted);
    }

    #[inline(always)]
    pub(crate) fn count_received(&mut self, words: Words) {
        self.received = self.received.wrapping_add(words.0 as u32);
    }

    pub(crate) fn received(&self) -> Words {
        Words(self.received as usize)
    }

    #[inline]
    pub(super) fn is_in_fragment(&self) -> bool {
        self.is_in_fragment
    }

    #[inline]
    pub(super) fn memory(&self) -> Memory {
        self.memory
    }

    #[inline]
    pub(super) fn set_memory(&mut self, memory: Memory) {
        self.memory = memory;
    }

    /// The live registers and the failure word.
    pub(crate) fn roots(&self) -> impl Iterator<Item = Word> {
        let failure = Some(self.frame.failure).filter(|&failure| failure != 0);
        self.frame.x.iter().copied().take(self.frame.live).chain(failure)
    }

    /// The same, for a collection, after which nothing counts as received.
    #[inline]
    pub(super) fn roots_to_rewrite(&mut self) -> impl Iterator<Item = &mut Word> {
        self.received = 0;
        let failure = Some(&mut self.frame.failure).filter(|failure| **failure != 0);
        self.frame.x[..self.frame.live.min(REGISTERS)].iter_mut().chain(failure)
    }

    #[inline]
    pub(super) fn open_on(&mut self, area: &Area, is_fragment: bool) {
        self.is_in_fragment = is_fragment;
        (self.frame.heap_top, self.frame.heap_limit) = (area.top(), area.limit());
    }
}
