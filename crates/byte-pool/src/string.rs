//! A string's handle and its header.

use heap_blocks::{AllocError, Limit};
use slot_arena::{Handle, impl_trace};

use crate::blocks::{MAX_LEN, Spot};
use crate::bodies::Own;

#[inline]
pub(crate) fn checked_len(len: usize) -> Result<u32, AllocError> {
    Limit::BinaryBytes.check(len, MAX_LEN).map(|()| len as u32)
}

/// Names a mutable byte string in a [`Pool`](crate::Pool).
///
/// Like any [`Handle`], it must be reachable from the roots of each collection, and is an error
/// to use otherwise. Copying a `Str` names the same string again, and `==` compares identity;
/// [`Pool::copy`](crate::Pool::copy) makes another string with the same bytes.
///
/// ```
/// let mut pool = byte_pool::Pool::new(Default::default())?;
/// let name = pool.string("ann")?;
/// let (alias, copy) = (name, pool.copy(name)?);
/// pool.append(name, "e")?;
/// assert_eq!((pool.bytes(alias)?, pool.bytes(copy)?), (&b"anne"[..], &b"ann"[..]));
/// # Ok::<(), byte_pool::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Str(pub(crate) Handle<Header>);
impl_trace!(struct Str(header));

/// Where the first byte of a string is.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Packed(Spot),
    Constant(Spot),
    /// A body, and how far into it.
    Own(Handle<Own>, u32),
}
impl_trace!(
    enum Place {
        Packed(_),
        Constant(_),
        Own(body, _),
    }
);

impl Place {
    /// An empty string has no body, and is written as a constant's copy is.
    pub(crate) const EMPTY: Place = Place::Constant(Spot { block: 0, record: 0, offset: 0 });
}

/// Invariant: the `len` bytes from `place` on lie in one body.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) place: Place,
    pub(crate) len: u32,
    pub(crate) constant: bool,
}
impl_trace!(struct Header { place, .. });

impl Header {
    #[inline(always)]
    pub(crate) fn new(place: Place, len: u32) -> Header {
        Header { place, len, constant: false }
    }
}
