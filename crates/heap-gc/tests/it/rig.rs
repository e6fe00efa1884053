//! A heap with its roots and literals.
//!
//! The tests keep the rules that the `unsafe` blocks here rely on: every word that they give a rig
//! is one of its terms, and a heap that they damage is only verified until it is mended.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use heap_blocks::{Account, AllocError, Shared};
use heap_gc::{AreaKind, CollectionKind, CollectionStats, Heap, HeapError, HeapOptions, Host};
use heap_gc::{Parcel, Sharing, Source, Sweep};
use off_heap::{Bits, Buffer, Registry, cell};
use term_abi::{Kind, Word, word};

static LITERALS: LazyLock<[Word; 3]> =
    LazyLock::new(|| [word::header(Kind::Tuple, 2), word::OK, word::small(7)]);

/// The one fun or record definition that the host knows.
pub(crate) const DEFINITION: Word = 0x1000;

/// The literal `{ok, 7}`.
pub(crate) fn literal() -> Word {
    word::boxed(LITERALS.as_ptr())
}

/// Has one literal, one definition, and the atoms, pids and ports below 100.
pub(crate) struct TestHost;

// SAFETY: the literal is well formed and static.
unsafe impl Host for TestHost {
    fn literal_area(&self, address: usize) -> Option<&[Word]> {
        LITERALS.as_ptr_range().contains(&word::cell(address).cast_const()).then_some(&*LITERALS)
    }

    fn issued(&self, term: Word) -> bool {
        100 > if word::is_atom(term) { word::atom_number(term) } else { word::number(term) }
    }

    fn defines(&self, _: Kind, address: usize, _: usize) -> bool {
        address == DEFINITION
    }
}

/// Word `index` of the cell that `term` points to.
pub(crate) fn load(term: Word, index: usize) -> Word {
    // SAFETY: see the module's rules.
    unsafe { *word::cell(term).add(index) }
}

/// Overwrites that word, and returns what it was.
pub(crate) fn store(term: Word, index: usize, value: Word) -> Word {
    // SAFETY: see the module's rules.
    unsafe { word::cell(term).add(index).replace(value) }
}

pub(crate) fn bits<'a>(bitstring: Word) -> Bits<'a> {
    // SAFETY: see the module's rules.
    unsafe { cell::bits(bitstring) }
}

pub(crate) struct Rig {
    heap: Heap,
    pub(crate) roots: Vec<Word>,
}

impl Rig {
    pub(crate) fn new() -> Rig {
        Rig::with(|_| {})
    }

    pub(crate) fn with(change: impl FnOnce(&mut HeapOptions)) -> Rig {
        let mut rig = Rig::charging(&Account::new(None).unwrap());
        rig.change(change);
        rig
    }

    pub(crate) fn budgeted(words: usize) -> Rig {
        Rig::with(|options| options.max_heap_bytes = Some(words * word::BYTES))
    }

    pub(crate) fn charging(account: &Account) -> Rig {
        Rig { heap: Heap::new(account, HeapOptions::default()), roots: Vec::new() }
    }

    pub(crate) fn change(&mut self, change: impl FnOnce(&mut HeapOptions)) {
        let mut options = self.options();
        change(&mut options);
        self.set_options(options);
    }

    /// Roots the term that `make` gives, and returns it.
    pub(crate) fn root(&mut self, make: impl FnOnce(&mut Rig) -> Word) -> Word {
        let term = make(self);
        self.roots.push(term);
        term
    }

    fn write(&mut self, first: Word, rest: &[Word]) -> Result<*mut Word, AllocError> {
        // SAFETY: all the words are written at once.
        unsafe {
            let cell = self.allocate(1 + rest.len())?.as_ptr();
            cell.write(first);
            cell.add(1).copy_from(rest.as_ptr(), rest.len());
            Ok(cell)
        }
    }

    pub(crate) fn cell(&mut self, kind: Kind, slots: &[Word]) -> Word {
        word::boxed(self.write(word::header(kind, slots.len()), slots).unwrap())
    }

    pub(crate) fn tuple(&mut self, elements: &[Word]) -> Word {
        self.cell(Kind::Tuple, elements)
    }

    pub(crate) fn try_cons(&mut self, head: Word, tail: Word) -> Result<Word, AllocError> {
        self.write(head, &[tail]).map(|cell| word::list(cell))
    }

    pub(crate) fn cons(&mut self, head: Word, tail: Word) -> Word {
        self.try_cons(head, tail).unwrap()
    }

    /// The list `[0, 1, ...]`.
    pub(crate) fn list(&mut self, len: isize) -> Word {
        (0..len).rev().fold(word::NIL, |tail, number| self.cons(word::small(number), tail))
    }

    /// A tuple of `words` words in all.
    pub(crate) fn blob(&mut self, words: usize) -> Word {
        self.tuple(&vec![word::NIL; words - 1])
    }

    /// Roots a [`blob`](Self::blob).
    pub(crate) fn keep(&mut self, words: usize) -> Word {
        self.root(|rig| rig.blob(words))
    }

    pub(crate) fn binary(&mut self, bytes: usize) -> Word {
        self.bitstring(&[Bits::new(&vec![7; bytes]).unwrap()]).unwrap()
    }

    pub(crate) fn resource(&mut self, value: impl Any + Send + Sync, bytes: usize) -> Word {
        let buffer = Buffer::from_value(value, bytes, 1, &Registry::new().unwrap(), self.account());
        self.handle(&buffer.map_err(|(error, _)| error).unwrap()).unwrap()
    }

    pub(crate) fn slice(&mut self, bitstring: Word, offset: usize, len: usize) -> Option<Word> {
        // SAFETY: see the module's rules.
        unsafe { self.heap.slice_bits(bitstring, offset, len) }.unwrap()
    }

    pub(crate) fn append(&mut self, bitstring: Word, more: Bits<'_>) -> Result<Word, AllocError> {
        // SAFETY: see the module's rules.
        unsafe { self.heap.append(bitstring, more) }
    }

    pub(crate) fn source(&self) -> Source<'_, TestHost> {
        Source::new(self, &TestHost)
    }

    pub(crate) fn copy(
        &mut self,
        source: &Source<'_, TestHost>,
        term: Word,
    ) -> Result<(Word, usize), AllocError> {
        // SAFETY: see the module's rules.
        unsafe { self.copy_from(source, term) }
    }

    pub(crate) fn parcel(&self, term: Word, sharing: Sharing) -> Result<Parcel, AllocError> {
        let account = self.account();
        // SAFETY: see the module's rules.
        unsafe { Parcel::new(self.source().sharing(sharing).plan(term, account)?, account) }
    }

    pub(crate) fn unpack(&mut self, parcel: &Parcel) -> Result<Word, AllocError> {
        // SAFETY: a parcel is a filled plan, and all rigs have one host.
        unsafe { self.copy_area(parcel.as_words(), parcel.root()) }
    }

    pub(crate) fn adopt(&mut self, parcel: &mut Parcel) -> Option<Word> {
        // SAFETY: all rigs have one host.
        unsafe { self.heap.adopt(parcel) }
    }

    pub(crate) fn pin(&mut self, parcel: &Shared<Parcel>) -> Result<Word, AllocError> {
        // SAFETY: all rigs have one host.
        unsafe { self.heap.pin(parcel) }
    }

    pub(crate) fn verify(&mut self) -> Result<(), HeapError> {
        self.heap.verify(&mut self.roots[..], &TestHost)
    }

    pub(crate) fn collect(&mut self, sweep: Sweep) -> Result<Option<CollectionStats>, HeapError> {
        // SAFETY: see the module's rules.
        unsafe { self.heap.collect(sweep, &mut self.roots[..], &TestHost) }
    }

    pub(crate) fn safepoint(&mut self) -> Option<CollectionStats> {
        self.collect(Sweep::Wanted).unwrap()
    }

    /// Collects, which must do something, and verifies.
    pub(crate) fn sweep(&mut self, sweep: Sweep) -> CollectionStats {
        let stats = self.collect(sweep).unwrap().unwrap();
        self.verify().unwrap();
        stats
    }

    /// Requests a collection and runs it.
    pub(crate) fn next(&mut self) -> CollectionStats {
        self.request_collection();
        self.sweep(Sweep::Wanted)
    }

    /// The same, where it must be a minor one.
    pub(crate) fn minor(&mut self) -> CollectionStats {
        let stats = self.next();
        assert_eq!(stats.kind, CollectionKind::Minor);
        stats
    }

    pub(crate) fn full(&mut self) -> CollectionStats {
        self.sweep(Sweep::Full)
    }

    pub(crate) fn area_of(&self, term: Word) -> Option<AreaKind> {
        let cell = word::cell(term).cast_const();
        self.areas().find(|(_, words)| words.as_ptr_range().contains(&cell)).map(|(kind, _)| kind)
    }

    /// All that a failed operation must leave as it was.
    pub(crate) fn fingerprint(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        let areas: Vec<_> = self.areas().map(|(_, words)| words.to_vec()).collect();
        (self.stats(), areas, self.roots.clone(), self.account().used_bytes())
    }
}

impl Deref for Rig {
    type Target = Heap;

    fn deref(&self) -> &Heap {
        &self.heap
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Heap {
        &mut self.heap
    }
}
