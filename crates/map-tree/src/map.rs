//! A map in either form, and its single-key operations.

use std::ops::Range;

use term_abi::{Kind, Word, word};

use crate::cell::{self, Flat, Shaped, Stub, WithStub, with_stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::Live;
use crate::search::{self, Trail};
use crate::{entries::Entries, small::Few, tokens::Token};

/// The word of a map, flat, shaped or tree.
///
/// Operations compare and allocate before they change anything, so after an error every map reads
/// as it did. All but the `_owned` ones are persistent: the old map stays valid. One that changes
/// nothing gives the same map, or for a tree perhaps a new stub of the same nodes.
///
/// `Integers` and `arena` are those of [the crate's example](crate).
///
/// ```
#[doc = include_str!("doc_setup.txt")]
/// let mut entries = [[small(2), small(20)], [small(1), small(10)]];
/// // SAFETY: the entries are immediates, and the arena outlives the maps.
/// unsafe {
///     let map = map_tree::Map::from_entries(&mut entries, &mut [], &Integers, &mut arena)?;
///     let more = map.insert(small(0), small(5), &Integers, &mut arena)?;
///     assert_eq!((map.len(), map.entry_at(0)), (2, Some((small(1), small(10)))));
///     assert_eq!((more.len(), more.entry_at(0)), (3, Some((small(0), small(5)))));
/// }
/// # Ok::<(), Infallible>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Map(Word);

#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Few(Few<'a>),
    Tree(Stub),
}

impl Form<'_> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self {
            Form::Few(few) => few.len(),
            Form::Tree(stub) => stub.count(),
        }
    }

    #[inline(always)]
    pub(crate) fn entries(self, range: Range<usize>) -> Entries {
        match self {
            Form::Few(few) => few.entries(range),
            Form::Tree(stub) => Entries::of_tree(stub.root(), range),
        }
    }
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
        // SAFETY: a live map is a cell of one of these three kinds.
        unsafe {
            if word::has_kind(*cell, Kind::Map) {
                Form::Few(Few::Flat(Flat(cell::slots(cell).as_chunks().0)))
            } else if word::has_kind(*cell, Kind::ShapedMap) {
                // So that the tests for the other two come first.
                std::hint::cold_path();
                Form::Few(Few::Shaped(Shaped(cell::slots(cell))))
            } else if let Some(stub) = Stub::new(cell) {
                Form::Tree(stub)
            } else {
                std::hint::cold_path();
                Form::Few(Few::Flat(Flat(&[])))
            }
        }
    }

    /// # Safety
    ///
    /// The map and the words are live while the result is used.
    #[inline(always)]
    pub(crate) unsafe fn with<'a, const N: usize>(self, words: [Word; N]) -> (Form<'a>, [Live; N]) {
        // SAFETY: each of them is live for that long.
        unsafe { (self.form(), words.map(|word| Live::new(word))) }
    }

    /// The number of entries.
    ///
    /// # Safety
    ///
    /// The map is [live](crate#live-words).
    #[inline(always)]
    pub unsafe fn len(self) -> usize {
        // SAFETY: the map is live for the length of this call.
        unsafe { self.form() }.len()
    }

    /// Whether there is no entry.
    ///
    /// # Safety
    ///
    /// The map is [live](crate#live-words).
    #[inline(always)]
    pub unsafe fn is_empty(self) -> bool {
        // SAFETY: the map is live for the length of this call.
        unsafe { self.form() }.len() == 0
    }

    /// The value of a key.
    ///
    /// # Errors
    ///
    /// The error of `order`, if a comparison fails.
    ///
    /// # Safety
    ///
    /// The map and the key are [live](crate#live-words).
    #[inline(always)]
    pub unsafe fn get<O: KeyOrder>(self, key: Word, order: &O) -> Result<Option<Word>, O::Error> {
        // SAFETY: the map and the key are live, and nothing that is read from them is kept.
        let (form, [key]) = unsafe { self.with([key]) };
        let value = match form {
            Form::Few(few) => few.get(key, order),
            Form::Tree(stub) => search::get(stub.root(), key, order),
        };
        Ok(value?.map(Live::word))
    }

    /// The position of a key, or else the position that it would get, as `binary_search` has them.
    ///
    /// # Errors
    ///
    /// The error of `order`, if a comparison fails.
    ///
    /// # Safety
    ///
    /// The map and the key are [live](crate#live-words).
    pub unsafe fn position<O: KeyOrder>(
        self,
        key: Word,
        order: &O,
    ) -> Result<Result<usize, usize>, O::Error> {
        // SAFETY: the map and the key are live, and nothing that is read from them is kept.
        let (form, [key]) = unsafe { self.with([key]) };
        match form {
            Form::Few(few) => few.position(key, order),
            Form::Tree(stub) => {
                let mut trail = Trail::new();
                let path = trail.locate(stub.root(), key, order)?;
                Ok(if path.position.is_ok() { Ok(path.rank()) } else { Err(path.rank()) })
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
        // SAFETY: the map is live until the iterator ends, on this line.
        unsafe { self.form() }.entries(index..usize::MAX).next()
    }

    /// The entries at these positions, as far as the map has them.
    ///
    /// # Safety
    ///
    /// The map stays [live](crate#live-words) while the iterator, or a copy of it, is used.
    #[inline]
    pub unsafe fn entries(self, range: Range<usize>) -> Entries {
        // SAFETY: the map outlives the iterator, which is all that keeps its cells.
        unsafe { self.form() }.entries(range)
    }

    /// The map with this entry added, or put in the place of one with an equal key.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`, if a comparison or an allocation fails.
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
        // SAFETY: all three are live, and only cells of `heap` will point to them.
        let (form, entry @ [key, _]) = unsafe { self.with([key, value]) };
        Ok(Map(match form {
            Form::Few(few) => few.put(self.to_word(), entry, order, heap)?,
            Form::Tree(stub) => {
                let plain = search::with_plain_path(
                    stub.root(),
                    key,
                    #[inline(always)]
                    |path| stub.put(path, entry, order, heap),
                );
                plain.unwrap_or_else(|| stub.locate_and_put(entry, order, heap))?
            }
        }))
    }

    /// The map with another value for a key, or `None` if the key is absent.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`, if a comparison or an allocation fails.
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
        // SAFETY: all three are live, and only cells of `heap` will point to them.
        let (form, [key, value]) = unsafe { self.with([key, value]) };
        match form {
            Form::Few(few) => Ok(few.update(self.to_word(), [key, value], order, heap)?.map(Map)),
            Form::Tree(stub) => {
                let mut trail = Trail::new();
                let Some(path) = trail.find(stub.root(), key, order)? else { return Ok(None) };
                if path.value() == Some(value) {
                    return Ok(Some(Map(stub.unchanged(heap)?)));
                }
                stub.share();
                let change = |heap: &mut WithStub<A>| Ok(path.replace(value, Token::NONE, heap)?.0);
                Ok(Some(Map(with_stub(Token::NONE, heap, change)?)))
            }
        }
    }

    /// The map without a key, or `None` if the key is absent.
    ///
    /// # Errors
    ///
    /// The error of `order` or `heap`, if a comparison or an allocation fails.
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
        // SAFETY: the map and the key are live, and nothing that is read from them is kept.
        let (form, [key]) = unsafe { self.with([key]) };
        match form {
            Form::Few(few) => Ok(few.without(key, order, heap)?.map(Map)),
            Form::Tree(stub) => {
                let mut trail = Trail::new();
                let Some(path) = trail.find(stub.root(), key, order)? else {
                    // The host may give this map as the result.
                    stub.alias(heap);
                    return Ok(None);
                };
                if path.is_smallest_tree() {
                    return Ok(Some(Map(path.flatten(heap)?)));
                }
                stub.share();
                Ok(Some(Map(with_stub(Token::NONE, heap, |heap| {
                    path.remove(Token::NONE, order, heap)
                })?)))
            }
        }
    }
}
