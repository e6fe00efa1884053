//! Maps of up to 32 entries. Such a map is never changed: every update writes a new one.

use std::{mem::MaybeUninit, slice};

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::{Kind, Word, word};

use super::space::Space;
use crate::host::NodeAllocator;
use crate::live::{Entry, Live};
use crate::tokens::Token;

/// The entries of a live flat map.
#[derive(Clone, Copy)]
pub(crate) struct Flat<'a>(pub(crate) &'a [Entry]);

/// The slots of a live map with a tuple of keys: the tuple and then the values.
#[derive(Clone, Copy)]
pub(crate) struct Shaped<'a>(pub(crate) &'a [Live]);

/// The words after a cell's header.
///
/// # Safety
///
/// All are traced, and the cell stays live while the result is used.
#[inline(always)]
pub(crate) unsafe fn slots<'a>(cell: *const Word) -> &'a [Live] {
    // SAFETY: the header counts the words that follow it.
    unsafe { slice::from_raw_parts(cell.add(1).cast(), word::count(*cell)) }
}

/// A map of either small form.
pub(crate) trait Small<'a, const N: usize>: Copy {
    const KIND: Kind;

    /// An item for each entry, which starts with its key.
    fn keys(self) -> &'a [[Live; N]];

    /// The words after the header.
    fn slots(self) -> &'a [Live];

    /// Which of the slots is the value of an entry.
    fn value_slot(index: usize) -> usize;

    #[inline(always)]
    fn value(self, index: usize) -> Live {
        self.slots()[Self::value_slot(index)]
    }

    /// A copy whose slots `change` has written to.
    #[inline(always)]
    fn copy<A: NodeAllocator>(
        self,
        heap: &mut A,
        change: impl FnOnce(&mut [Live]),
    ) -> Result<Word, A::Error> {
        let len = self.slots().len();
        let mut space = Space::new(1 + len, Token::NONE, heap)?;
        let cell = space.address().as_ptr();
        space.cell(Self::KIND, &[], [self.slots()]);
        // SAFETY: the slots were just written, and nothing else has seen the cell.
        change(unsafe { slice::from_raw_parts_mut(cell.add(1).cast(), len) });
        Ok(word::boxed(cell))
    }
}

impl Flat<'_> {
    /// Writes the flat map of these entries.
    #[inline(always)]
    pub(crate) fn collect<A: NodeAllocator>(
        entries: impl ExactSizeIterator<Item = Entry>,
        heap: &mut A,
    ) -> Result<Word, A::Error> {
        let words = 2 * entries.len();
        let mut space = Space::new(1 + words, Token::NONE, heap)?;
        let map = word::boxed(space.address().as_ptr());
        let cell = space.take(1 + words);
        cell[0].write(word::header(Kind::Map, words));
        for (to, entry) in cell[1..].as_chunks_mut().0.iter_mut().zip(entries) {
            *to = entry.map(|word| MaybeUninit::new(word.word()));
        }
        Ok(map)
    }

    /// Writes the flat map of these runs of entries, one after another.
    #[inline(always)]
    pub(crate) fn write<A: NodeAllocator, const N: usize>(
        runs: [&[Entry]; N],
        heap: &mut A,
    ) -> Result<Word, A::Error> {
        let len: usize = runs.iter().map(|run| run.len()).sum();
        let mut space = Space::new(1 + 2 * len, Token::NONE, heap)?;
        let map = word::boxed(space.address().as_ptr());
        space.cell(Kind::Map, &[], runs.map(|run| run.as_flattened()));
        Ok(map)
    }
}

impl<'a> Small<'a, 2> for Flat<'a> {
    const KIND: Kind = Kind::Map;

    #[inline(always)]
    fn keys(self) -> &'a [Entry] {
        self.0
    }

    #[inline(always)]
    fn slots(self) -> &'a [Live] {
        self.0.as_flattened()
    }

    #[inline(always)]
    fn value_slot(index: usize) -> usize {
        2 * index + 1
    }

    #[inline(always)]
    fn value(self, index: usize) -> Live {
        self.0[index][1]
    }
}

impl<'a> Shaped<'a> {
    #[inline(always)]
    pub(crate) fn tuple(self) -> Live {
        self.0[0]
    }

    #[inline(always)]
    pub(crate) fn values(self) -> &'a [Live] {
        &self.0[1..]
    }

    /// The entries, as a flat map has them.
    pub(crate) fn flatten(self, room: &mut [Entry; MAX_ENTRIES]) -> Flat<'_> {
        let entries = self.keys().iter().zip(self.values());
        room.iter_mut().zip(entries).for_each(|(entry, (&[key], &value))| *entry = [key, value]);
        Flat(&room[..self.values().len()])
    }
}

impl<'a> Small<'a, 1> for Shaped<'a> {
    const KIND: Kind = Kind::ShapedMap;

    #[inline(always)]
    fn keys(self) -> &'a [[Live; 1]] {
        // SAFETY: the first slot of a live shaped map names a tuple.
        unsafe { slots(word::boxed_cell(self.tuple().word())) }.as_chunks().0
    }

    #[inline(always)]
    fn slots(self) -> &'a [Live] {
        self.0
    }

    #[inline(always)]
    fn value_slot(index: usize) -> usize {
        index + 1
    }
}
