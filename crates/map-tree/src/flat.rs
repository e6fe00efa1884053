//! Maps of up to 32 entries. A flat map is never changed: every update writes a new one.

use std::{ptr, slice};

use term_abi::layout::map::{ENTRIES, MAX_ENTRIES};
use term_abi::{Kind, Word, word};

use crate::search::{Position, Probe};
use crate::{KeyOrder, Map, NodeAllocator, build, node::Node};

/// A key and its value.
pub(crate) type Entry = [Word; 2];

/// The entries of a live flat map.
#[derive(Clone, Copy)]
pub(crate) struct Flat<'a>(pub(crate) &'a [Entry]);

/// Starts a flat map of `len` entries, which the caller writes at once.
#[inline(always)]
fn start<A: NodeAllocator>(len: usize, heap: &mut A) -> Result<(Map, *mut Entry), A::Error> {
    let cell = heap.allocate(ENTRIES + 2 * len)?.as_ptr();
    // SAFETY: the words are fresh, and the header is the first.
    unsafe {
        cell.write(word::header(Kind::Map, 2 * len));
        Ok((Map::from_word(word::boxed(cell)), cell.add(ENTRIES).cast()))
    }
}

/// The flat map of these runs of entries, one after another.
#[inline(always)]
pub(crate) fn concat<A: NodeAllocator, const N: usize>(
    runs: [&[Entry]; N],
    heap: &mut A,
) -> Result<Map, A::Error> {
    let (map, mut to) = start(runs.iter().map(|run| run.len()).sum(), heap)?;
    for run in runs {
        // SAFETY: the fresh cell has room for all the runs.
        unsafe {
            ptr::copy_nonoverlapping(run.as_ptr(), to, run.len());
            to = to.add(run.len());
        }
    }
    Ok(map)
}

impl Flat<'_> {
    /// # Safety
    ///
    /// The cell is a flat map that stays live while the result is used.
    #[inline(always)]
    pub(crate) unsafe fn new(cell: *const Word) -> Self {
        // SAFETY: the header counts the keys and values that follow it.
        Flat(unsafe { slice::from_raw_parts(cell.add(ENTRIES).cast(), word::count(*cell) / 2) })
    }

    pub(crate) fn is_full(self) -> bool {
        self.0.len() == MAX_ENTRIES
    }

    /// Where the key is, or where it belongs.
    ///
    /// # Safety
    ///
    /// The key is live.
    #[inline(never)]
    pub(crate) unsafe fn position<O: KeyOrder>(
        self,
        key: Word,
        order: &O,
    ) -> Result<Position, O::Error> {
        if let Some(index) = self.scan(key) {
            return Ok(Ok(index));
        }
        // SAFETY: the map's keys are live too.
        unsafe { Probe::new(key, order).bisect(self.0, |entry| entry[0]) }
    }

    #[inline(always)]
    fn scan(self, key: Word) -> Option<usize> {
        // Groups of a fixed size unroll into a comparison and a branch for each key.
        let (groups, rest) = self.0.as_chunks::<4>();
        let within = |entries: &[Entry]| entries.iter().position(|entry| entry[0] == key);
        let grouped =
            groups.iter().enumerate().find_map(|(at, group)| Some(4 * at + within(group)?));
        grouped.or_else(|| Some(4 * groups.len() + within(rest)?))
    }

    /// Where the key is.
    ///
    /// # Safety
    ///
    /// The key is live.
    #[inline(always)]
    pub(crate) unsafe fn find<O: KeyOrder>(
        self,
        key: Word,
        order: &O,
    ) -> Result<Option<usize>, O::Error> {
        if word::is_immediate(key) {
            return Ok(self.scan(key));
        }
        // SAFETY: the caller's obligation.
        Ok(unsafe { self.position(key, order) }?.ok())
    }

    /// The value of a key.
    ///
    /// # Safety
    ///
    /// The key is live.
    #[inline(always)]
    pub(crate) unsafe fn get<O: KeyOrder>(
        self,
        key: Word,
        order: &O,
    ) -> Result<Option<Word>, O::Error> {
        // SAFETY: the caller's obligation, and an index that was found is in range.
        unsafe { Ok(self.find(key, order)?.map(|index| self.0.get_unchecked(index)[1])) }
    }

    /// A copy with another value at `index`.
    #[inline(always)]
    pub(crate) fn replace<A: NodeAllocator>(
        self,
        index: usize,
        value: Word,
        heap: &mut A,
    ) -> Result<Map, A::Error> {
        assert!(index < self.0.len());
        let map = concat([self.0], heap)?;
        // SAFETY: the copy is fresh and has that entry.
        unsafe { set_value(map, index, value) };
        Ok(map)
    }

    /// A copy with other values for some keys, or `None` if one is absent.
    ///
    /// # Safety
    ///
    /// The keys are live.
    #[inline(always)]
    pub(crate) unsafe fn replace_many<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        updates: &[Entry],
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        let mut values = [std::mem::MaybeUninit::<Word>::uninit(); MAX_ENTRIES];
        let mut changed = 0u32;
        for &[key, value] in updates {
            // SAFETY: the caller's obligation.
            let Some(index) = unsafe { self.find(key, order) }? else { return Ok(None) };
            values[index].write(value);
            changed |= 1 << index;
        }
        let map = concat([self.0], heap)?;
        while changed != 0 {
            let index = changed.trailing_zeros() as usize;
            // SAFETY: a bit is set only for an entry of the fresh copy whose value was written.
            unsafe { set_value(map, index, values[index].assume_init()) };
            changed &= changed - 1;
        }
        Ok(Some(map))
    }

    /// A copy with one more entry, of a map that is not full.
    pub(crate) fn insert<A: NodeAllocator>(
        self,
        index: usize,
        entry: Entry,
        heap: &mut A,
    ) -> Result<Map, A::Error> {
        concat([&self.0[..index], &[entry], &self.0[index..]], heap)
    }

    /// The tree that a full map becomes with one more entry.
    #[cold]
    pub(crate) fn grow<A: NodeAllocator>(
        self,
        index: usize,
        entry: Entry,
        token: usize,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let mut entries = [entry; MAX_ENTRIES + 1];
        entries[..index].copy_from_slice(&self.0[..index]);
        entries[index + 1..].copy_from_slice(&self.0[index..]);
        build::tree(&entries, token, heap)
    }

    pub(crate) fn remove<A: NodeAllocator>(
        self,
        index: usize,
        heap: &mut A,
    ) -> Result<Map, A::Error> {
        concat([&self.0[..index], &self.0[index + 1..]], heap)
    }
}

/// # Safety
///
/// The map is flat, has that entry, and has not been published.
#[inline(always)]
unsafe fn set_value(map: Map, index: usize, value: Word) {
    // SAFETY: the caller's obligation.
    unsafe { word::boxed_cell(map.to_word()).add(ENTRIES + 2 * index + 1).write(value) }
}
