//! Where the bytes of a term go: into the output, or only into a count.

use runtime::{Heap, Term};

use super::Result;
use crate::etf::EncodeError;

/// What decides a term's bytes, beside the term.
#[derive(Clone, Copy)]
pub(super) struct Style<'h> {
    pub(super) minor_version: u8,
    /// The runtime's own node, an atom, and its creation.
    pub(super) node: (Term<'h>, u32),
}

impl<'h> Style<'h> {
    #[inline]
    pub(super) fn new(heap: &Heap<'h>, minor_version: u8) -> Result<Style<'h>> {
        let (name, creation) = heap.runtime().node();
        let name = heap.term(name).or(Err(EncodeError::Unsupported))?;
        Ok(Style { minor_version, node: (name, creation) })
    }
}

pub(super) trait Sink {
    type Error: From<EncodeError>;

    /// Takes `len` more bytes, and lets `fill` write them if it keeps them.
    fn fill(&mut self, len: usize, fill: impl FnOnce(&mut [u8])) -> Result<(), Self::Error>;

    /// Lets `fill` write `N` bytes, and takes as many as it says. Copies of a fixed length need no call.
    fn fill_some<const N: usize>(
        &mut self,
        fill: impl FnOnce(&mut [u8; N]) -> usize,
    ) -> Result<usize, Self::Error>;

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) -> Result<(), Self::Error> {
        self.fill(bytes.len(), |room| room.copy_from_slice(bytes))
    }

    #[inline(always)]
    fn put_each(&mut self, len: usize, bytes: impl Iterator<Item = u8>) -> Result<(), Self::Error> {
        self.fill(len, |room| room.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte))
    }

    /// A tag and a count of four bytes.
    #[inline(always)]
    fn put_count(&mut self, tag: u8, count: usize) -> Result<(), Self::Error> {
        let bytes = count_bytes(count)?;
        self.put_tagged(tag, bytes)
    }

    #[inline(always)]
    fn put_tagged<const N: usize>(&mut self, tag: u8, bytes: [u8; N]) -> Result<(), Self::Error> {
        self.fill(1 + N, |room| {
            room[0] = tag;
            room[1..].copy_from_slice(&bytes);
        })
    }
}

#[inline(always)]
pub(super) fn count_bytes(count: usize) -> Result<[u8; 4]> {
    let too_large = EncodeError::TooLarge { allowed: u32::MAX as usize };
    u32::try_from(count).map(u32::to_be_bytes).or(Err(too_large))
}
