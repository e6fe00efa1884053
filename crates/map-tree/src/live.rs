//! Words that are known to be [live](crate#live-words), and what the host says of them.
//!
//! A word becomes a [`Live`] where it enters the crate through an `unsafe fn`, or is read from a
//! live cell. None outlasts the call, builder or iterator whose contract keeps it live, so the rest
//! of the crate reads and compares them in safe code.

use std::{cmp::Ordering, hint::select_unpredictable, slice};

use term_abi::{Word, word};

use crate::bytes::{KeyBytes, KeyWriter};
use crate::host::KeyOrder;

/// A live key, value or node. `==` compares the words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Live(Word);

/// A key and its value.
pub(crate) type Entry = [Live; 2];

/// Where a key is, or else where it belongs.
pub(crate) type Position = Result<usize, usize>;

impl Live {
    pub(crate) const NIL: Live = Live(word::NIL);

    /// # Safety
    ///
    /// The word stays live while the result is used.
    #[inline(always)]
    pub(crate) unsafe fn new(word: Word) -> Live {
        Live(word)
    }

    /// # Safety
    ///
    /// The words stay live while the result is used.
    #[inline(always)]
    pub(crate) unsafe fn entries(entries: &[[Word; 2]]) -> &[Entry] {
        // SAFETY: a `Live` is a transparent word.
        unsafe { slice::from_raw_parts(entries.as_ptr().cast(), entries.len()) }
    }

    #[inline(always)]
    pub(crate) fn word(self) -> Word {
        self.0
    }

    /// The header of a boxed word's cell, and otherwise 0.
    #[inline(always)]
    pub(crate) fn header(self) -> Word {
        // SAFETY: a live boxed word names a header.
        if word::is_boxed(self.0) { unsafe { *word::boxed_cell(self.0) } } else { 0 }
    }

    #[inline(always)]
    pub(crate) fn bytes<'a>(
        self,
        out: &'a mut KeyWriter,
        order: &impl KeyOrder,
    ) -> Option<KeyBytes<'a>> {
        // SAFETY: the key is live, and the writer that bounds the result is a local of this call into the crate.
        unsafe { order.key_bytes(self.0, out) }
    }

    #[inline(always)]
    pub(crate) fn atom_prefix(self, order: &impl KeyOrder) -> Option<u64> {
        // SAFETY: the word is live, and has an atom's tag.
        word::is_atom(self.0).then(|| unsafe { order.atom_prefix(self.0) })
    }

    #[inline(always)]
    pub(crate) fn hash(self, order: &impl KeyOrder) -> Option<u64> {
        if word::is_immediate(self.0) {
            return Some((self.0 as u64 >> word::NUMBER_SHIFT).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        }
        // SAFETY: the word is live by its type.
        unsafe { order.key_hash(self.0) }
    }

    #[inline(always)]
    pub(crate) fn cell_prefix(self, order: &impl KeyOrder) -> Option<Word> {
        // SAFETY: any live key may be asked for one.
        unsafe { order.cell_prefix(self.0) }
    }

    #[inline(always)]
    pub(crate) fn equals<O: KeyOrder>(self, other: Live, order: &O) -> Result<bool, O::Error> {
        if self == other || word::is_immediate(self.0) {
            return Ok(self == other);
        }
        // SAFETY: both words are live by their type.
        unsafe { order.equal(self.0, other.0) }
    }

    /// The order of two keys. The host is asked only when the words cannot tell.
    #[inline(always)]
    pub(crate) fn compare<O: KeyOrder>(self, other: Live, order: &O) -> Result<Ordering, O::Error> {
        if self == other || word::is_small(self.0 & other.0) {
            return Ok((self.0 as isize).cmp(&(other.0 as isize)));
        }
        if let Some(own) = self.atom_prefix(order)
            && let Some(others) = other.atom_prefix(order)
            && own != others
        {
            return Ok(own.cmp(&others));
        }
        if let Some(own) = self.cell_prefix(order)
            && let Some(others) = other.cell_prefix(order)
            && own != others
        {
            return Ok(own.cmp(&others));
        }
        self.ask_host(other, order)
    }

    #[inline(always)]
    fn ask_host<O: KeyOrder>(self, other: Live, order: &O) -> Result<Ordering, O::Error> {
        // SAFETY: both words are live by their type.
        unsafe { order.compare(self.0, other.0) }
    }

    /// Binary search for this key among sorted items, each of which starts with its key.
    #[inline(always)]
    pub(crate) fn bisect<O: KeyOrder, const N: usize>(
        self,
        items: &[[Live; N]],
        order: &O,
    ) -> Result<Position, O::Error> {
        if word::is_immediate(self.0) || self.cell_prefix(order).is_some() {
            Self::bisect_by(items, |other| self.compare(other, order))
        } else {
            Self::bisect_by(items, |other| self.ask_host(other, order))
        }
    }

    #[inline(always)]
    fn bisect_by<E, const N: usize>(
        items: &[[Live; N]],
        compare: impl Fn(Live) -> Result<Ordering, E>,
    ) -> Result<Position, E> {
        let (mut low, mut high) = (0, items.len());
        while low < high {
            let middle = (low + high) / 2;
            let ordering = compare(items[middle][0])?;
            if ordering.is_eq() {
                return Ok(Ok(middle));
            }
            (low, high) = select_unpredictable(ordering.is_gt(), (middle + 1, high), (low, middle));
        }
        Ok(Err(low))
    }
}

/// Keys as the items that [`Live::bisect`] takes.
#[inline(always)]
pub(crate) fn singly(keys: &[Live]) -> &[[Live; 1]] {
    keys.as_chunks().0
}

/// Starts to load the cells of keys that are about to be read in turn. In key order they lie anywhere.
#[inline]
pub(crate) fn prefetch_all(keys: &[Live]) {
    keys.iter().filter(|key| !word::is_immediate(key.0)).for_each(|key| prefetch(key.0));
}

#[inline(always)]
pub(crate) fn prefetch(_address: usize) {
    // SAFETY: every x86_64 has SSE, and a prefetch never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(_address));
    }
}
