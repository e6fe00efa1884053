//! A string's handle and its header.

use std::ops::Range;

use heap_blocks::{AllocError, Limit};
use slot_arena::{Handle, impl_trace};

use crate::bodies::Body;

/// The most bytes in one string: 2^32 - 1, or 2^31 - 1 on a 32-bit target.
pub const MAX_LEN: usize = if usize::BITS > 32 { u32::MAX as usize } else { i32::MAX as usize };

#[inline]
pub(crate) fn checked_len(len: usize) -> Result<u32, AllocError> {
    Limit::BinaryBytes.check(len, MAX_LEN).map(|()| len as u32)
}

/// Names a mutable byte string in a [`Pool`](crate::Pool).
///
/// Like any [`Handle`], it must be reachable from the roots of each collection, and is an error
/// to use otherwise. Copying a `Str` names the same string again, and `==` compares identity;
/// [`Pool::copy`](crate::Pool::copy) makes another string with the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Str(pub(crate) Handle<Header>);
impl_trace!(struct Str(header));

/// Invariant: `start + len` is at most the size of the body.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) body: Handle<Body>,
    pub(crate) start: u32,
    pub(crate) len: u32,
    pub(crate) constant: bool,
}
impl_trace!(struct Header { body, .. });

impl Header {
    /// A string of the first `len` bytes of `body`.
    #[inline]
    pub(crate) fn new(body: Handle<Body>, len: u32) -> Header {
        Header { body, start: 0, len, constant: false }
    }

    /// Where the string lies in its body.
    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}
