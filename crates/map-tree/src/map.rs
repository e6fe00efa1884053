//! A map in either form, and its single-key operations.

use std::ops::Range;

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::{Kind, Word, word};

use crate::flat::{self, Flat};
use crate::path::{Trail, if_found};
use crate::stub::{Stub, with_stub};
use crate::{Entries, KeyOrder, NodeAllocator, build, search, sort};

/// The word of a map, flat or tree.
///
/// Operations compare and allocate before they change anything, so after an error every map reads
/// as it did. All but the `_owned` ones are persistent: the old map stays valid.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Map(Word);

pub(crate) enum Form<'a> {
    Flat(Flat<'a>),
    Tree(Stub),
}

impl Map {
    /// Wraps a word. The functions that read it require that it names a map.
    #[inline(always)]
    pub const fn from_word(word: Word) -> Map {
        Map(word)
    }

    /// The map as a term.
    #[inline(always)]
    pub const fn to_word(self) -> Word {
        self.0
    }

    /// # Safety
    ///
    /// The map is live while the result is used.
    #[inline(always)]
    pub(crate) unsafe fn form<'a>(self) -> Form<'a> {
        let cell = word::boxed_cell(self.0);
        // SAFETY: a live map is one of the two.
        unsafe {
            if word::has_kind(*cell, Kind::Map) {
                Form::Flat(Flat::new(cell))
            } else if Stub::new(cell).count() == 0 {
                // A dead cell may still name a consumed stub, and a heap walk may read that cell.
                std::hint::cold_path();
                Form::Flat(Flat(&[]))
            } else {
                Form::Tree(Stub::new(cell))
            }
        }
    }

    /// Builds a map in one allocation, in linear time.
    ///
    /// # Safety
    ///
    /// The keys and values are [live](crate#live-words), cells of `heap` may point to them, and the
    /// keys strictly ascend.
    #[inline]
    pub unsafe fn from_sorted<A: NodeAllocator>(
        entries: &[[Word; 2]],
        heap: &mut A,
    ) -> Result<Map, A::Error> {
        if entries.len() <= MAX_ENTRIES {
            return flat::concat([entries], heap);
        }
        with_stub(0, heap, |heap| build::tree(entries, 0, heap))
    }

    /// Whether the keys strictly ascend.
    ///
    /// # Safety
    ///
    /// The keys are [live](crate#live-words).
    pub unsafe fn is_sorted<O: KeyOrder>(
        entries: &[[Word; 2]],
        order: &O,
    ) -> Result<bool, O::Error> {
        // SAFETY: the caller's obligation.
        unsafe { sort::ascends(entries, order) }
    }

    /// Builds a map from entries in any order, which it overwrites. The last of equal keys wins.
    /// Sorted input takes linear time.
    ///
    /// # Panics
    ///
    /// May panic if `scratch` is shorter than `entries`, unless they are [sorted](Self::is_sorted)
    /// or at most 32.
    ///
    /// # Safety
    ///
    /// The keys and values are [live](crate#live-words), and cells of `heap` may point to them.
    pub unsafe fn from_entries<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        entries: &mut [[Word; 2]],
        scratch: &mut [[Word; 2]],
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: the caller's obligation, and the first `len` entries then ascend.
        unsafe {
            let sorted = sort::ascends(entries, order)?;
            let len =
                if sorted { entries.len() } else { sort::sort_unique(entries, scratch, order)? };
            Map::from_sorted(&entries[..len], heap)
        }
    }

    /// The number of entries.
    ///
    /// # Safety
    ///
    /// The map is [live](crate#live-words).
    #[inline(always)]
    pub unsafe fn len(self) -> usize {
        // SAFETY: the caller's obligation.
        match unsafe { self.form() } {
            Form::Flat(flat) => flat.0.len(),
            Form::Tree(stub) => stub.count(),
        }
    }

    /// Whether there is no entry.
    ///
    /// # Safety
    ///
    /// The map is [live](crate#live-words).
    #[inline(always)]
    pub unsafe fn is_empty(self) -> bool {
        // SAFETY: the caller's obligation.
        unsafe { self.len() == 0 }
    }

    /// The value of a key.
    ///
    /// # Safety
    ///
    /// The map and the key are [live](crate#live-words).
    #[inline(always)]
    pub unsafe fn get<O: KeyOrder>(self, key: Word, order: &O) -> Result<Option<Word>, O::Error> {
        // SAFETY: the caller's obligation.
        unsafe {
            match self.form() {
                Form::Flat(flat) => flat.get(key, order),
                Form::Tree(stub) => search::get(stub.root(), key, order),
            }
        }
    }

    /// The position of a key, or else the position that it would get, as `binary_search` has them.
    ///
    /// # Safety
    ///
    /// The map and the key are [live](crate#live-words).
    pub unsafe fn position<O: KeyOrder>(
        self,
        key: Word,
        order: &O,
    ) -> Result<Result<usize, usize>, O::Error> {
        // SAFETY: the caller's obligation.
        unsafe {
            match self.form() {
                Form::Flat(flat) => flat.position(key, order),
                Form::Tree(stub) => {
                    let mut trail = Trail::new();
                    let path = trail.locate(stub.root(), key, order)?;
                    Ok(if path.position.is_ok() { Ok(path.rank()) } else { Err(path.rank()) })
                }
            }
        }
    }

    /// The key and value at a position in key order.
    ///
    /// # Safety
    ///
    /// The map is [live](crate#live-words).
    #[inline]
    pub unsafe fn entry_at(self, index: usize) -> Option<(Word, Word)> {
        // SAFETY: the caller's obligation.
        unsafe { self.entries(index..usize::MAX) }.next()
    }

    /// The entries at these positions, as far as the map has them.
    ///
    /// # Safety
    ///
    /// The map stays [live](crate#live-words) while the iterator, or a copy of it, is used.
    #[inline]
    pub unsafe fn entries(self, range: Range<usize>) -> Entries {
        // SAFETY: the caller's obligation.
        match unsafe { self.form() } {
            Form::Flat(flat) => Entries::of_flat(flat, range),
            Form::Tree(stub) => Entries::of_tree(stub.root(), range),
        }
    }

    /// The map with this entry added, or put in the place of one with an equal key.
    ///
    /// # Safety
    ///
    /// The map, key and value are [live](crate#live-words), and cells of `heap` may point to them.
    #[inline]
    pub unsafe fn insert<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        key: Word,
        value: Word,
        order: &O,
        heap: &mut A,
    ) -> Result<Map, O::Error> {
        // SAFETY: the caller's obligation. Token 0 changes nothing in place.
        unsafe {
            match self.form() {
                Form::Flat(flat) => match flat.position(key, order)? {
                    Ok(index) => flat.replace(index, value, heap),
                    Err(index) if !flat.is_full() => flat.insert(index, [key, value], heap),
                    Err(index) => {
                        with_stub(0, heap, |heap| flat.grow(index, [key, value], 0, heap))
                    }
                },
                Form::Tree(stub) => {
                    let mut trail = Trail::new();
                    let path = trail.locate(stub.root(), key, order)?;
                    stub.share();
                    with_stub(0, heap, |heap| path.put(key, value, 0, heap))
                }
            }
        }
    }

    /// The map with another value for a key, or `None` if the key is absent.
    ///
    /// # Safety
    ///
    /// As for [`insert`](Self::insert).
    #[inline]
    pub unsafe fn update<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        key: Word,
        value: Word,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: the caller's obligation. Token 0 changes nothing in place.
        unsafe {
            match self.form() {
                Form::Flat(flat) => {
                    flat.find(key, order)?.map(|index| flat.replace(index, value, heap)).transpose()
                }
                Form::Tree(stub) => if_found(stub.root(), key, order, |path| {
                    stub.share();
                    with_stub(0, heap, |heap| Ok(path.replace(value, 0, heap)?.0))
                }),
            }
        }
    }

    /// The map without a key, or `None` if the key is absent.
    ///
    /// # Safety
    ///
    /// As for [`insert`](Self::insert).
    pub unsafe fn remove<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        key: Word,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Map>, O::Error> {
        // SAFETY: the caller's obligation. Token 0 changes nothing in place.
        unsafe {
            match self.form() {
                Form::Flat(flat) => {
                    flat.find(key, order)?.map(|index| flat.remove(index, heap)).transpose()
                }
                Form::Tree(stub) => if_found(stub.root(), key, order, |path| {
                    if path.is_smallest_tree() {
                        return path.flatten(heap);
                    }
                    stub.share();
                    with_stub(0, heap, |heap| path.remove(0, heap))
                }),
            }
        }
    }
}
