//! Reading cells in place, and sets of them. All the `unsafe` code of this crate is here.
//!
//! Invariant: a [`Slot<'c>`] is an immediate or points to a well-formed cell, and all that it reaches
//! stays as it is for `'c`. A [`CellSet<'c>`] has a bit only for the cells of such slots.

#![expect(unsafe_code)]

use std::marker::PhantomData;
use std::slice;

use hashbrown::HashMap;
use runtime::{Inspection, MessageBuffer, RootPlace, Term, raw};
use term_abi::layout::{cons, refc_binary};
use term_abi::{Kind, Shape, Word, word};

use crate::error::{NO_MEMORY, Result, push};

/// A word that a root or a cell holds.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Slot<'c>(Word, PhantomData<&'c Word>);

impl<'c> Slot<'c> {
    pub(super) fn of(buffer: &'c MessageBuffer) -> Slot<'c> {
        Slot(buffer.read(|term| term.to_word()), PhantomData)
    }

    pub(super) fn word(self) -> Word {
        self.0
    }

    /// Its cell, which is empty for an immediate.
    pub(super) fn words(self) -> &'c [Word] {
        if word::is_immediate(self.0) {
            return &[];
        }
        // SAFETY: the cell is well formed, so its tag or its header gives its size. It stays for `'c`.
        unsafe {
            let cell = word::cell(self.0);
            let len = if word::is_list(self.0) { cons::WORDS } else { 1 + word::count(*cell) };
            slice::from_raw_parts(cell, len)
        }
    }

    pub(super) fn shape(self) -> Option<Shape> {
        let first = *self.words().first()?;
        if word::is_list(self.0) { Some(Shape::Cons) } else { word::kind(first).map(Shape::Boxed) }
    }

    /// The slots of its cell that the collector follows.
    pub(super) fn slots(self) -> &'c [Slot<'c>] {
        let traced = match self.words() {
            [header, rest @ ..] if word::is_boxed(self.0) => &rest[word::untraced(*header)..],
            all => all,
        };
        // SAFETY: a slot is a transparent word, and a traced word of a well-formed cell is one.
        unsafe { slice::from_raw_parts(traced.as_ptr().cast(), traced.len()) }
    }

    /// `None` for a map's node, and for a map that an owned update has consumed.
    pub(super) fn term(self) -> Option<Term<'c>> {
        let is_term = match self.shape() {
            Some(Shape::Boxed(kind)) => kind.is_term() && !kind.traits().is_consumed(self.words()),
            _ => true,
        };
        // SAFETY: no term holds a consumed map, this one stays for `'c`, and this crate only prints it.
        is_term.then(|| unsafe { raw::term_in_place(self.0) })
    }

    /// The address and the size of the buffer that its cell owns.
    pub(super) fn buffer(self) -> Option<(usize, usize)> {
        let words = self.words();
        if !word::is_boxed(self.0) || !off_heap::cell::is_owning(words[0]) {
            return None;
        }
        // SAFETY: the word is boxed, and its cell is well formed.
        let (buffer, _) = unsafe { off_heap::cell::buffer(self.0) }?;
        Some((words[refc_binary::OWNER], buffer.charged_bytes()))
    }
}

/// A process that cannot collect or go on for `'c`.
pub(super) struct Stopped<'c, 'p>(&'c mut Inspection<'p>);

impl<'c, 'p> Stopped<'c, 'p> {
    pub(super) fn new(process: &'c mut Inspection<'p>) -> Self {
        Stopped(process)
    }

    /// Gives each root, with the key if it is a dictionary's value. A later call may give more messages.
    pub(super) fn roots(
        &mut self,
        mut visit: impl FnMut(RootPlace, Option<Slot<'c>>, Slot<'c>) -> Result<()>,
    ) -> Result<()> {
        let (slot, mut outcome) = (|word| Slot(word, PhantomData), Ok(()));
        self.0.for_each_root(|place, word| {
            let key = if let RootPlace::DictionaryValue(key) = place { Some(key) } else { None };
            if outcome.is_ok() {
                outcome = visit(place, key.map(slot), slot(word));
            }
        });
        outcome
    }

    /// Gives each cell of the heap, dead or alive.
    pub(super) fn cells(&mut self, mut visit: impl FnMut(Slot<'c>) -> Result<()>) -> Result<()> {
        self.0.for_each_cell(|cell| match cell.shape {
            Shape::Boxed(Kind::Filler) => Ok(()),
            Shape::Boxed(_) => visit(Slot(word::boxed(cell.words.as_ptr()), PhantomData)),
            Shape::Cons => visit(Slot(word::list(cell.words.as_ptr()), PhantomData)),
        })
    }
}

const PAGE_WORDS: usize = 512;

struct Page {
    /// Its address over its size.
    key: usize,
    /// The cells in the pages before it.
    before: usize,
    /// A bit for each word that starts a cell.
    bits: [u64; PAGE_WORDS / 64],
}

/// Numbers for cells, which take about two bits for each word of the pages that they lie in.
#[derive(Default)]
pub(super) struct Numbering {
    pages: Vec<Page>,
    by_key: HashMap<usize, usize>,
    first: u64,
}

/// A slot's page, and the word and the bit in that. An immediate has none.
fn locate(slot: Slot<'_>) -> Option<(usize, usize, u64)> {
    let index = slot.0 / word::BYTES;
    let place = (index / PAGE_WORDS, index % PAGE_WORDS / 64, 1 << (index % 64));
    (!word::is_immediate(slot.0)).then_some(place)
}

fn ones(bits: &[u64]) -> usize {
    bits.iter().map(|bits| bits.count_ones() as usize).sum()
}

impl Numbering {
    pub(super) fn get(&self, slot: Slot<'_>) -> Option<u64> {
        let (key, at, bit) = locate(slot)?;
        let Page { before, bits, .. } = &self.pages[*self.by_key.get(&key)?];
        let rank = || before + ones(&bits[..at]) + ones(&[bits[at] & (bit - 1)]);
        (bits[at] & bit != 0).then(|| self.first + rank() as u64)
    }
}

#[derive(Default)]
pub(super) struct CellSet<'c> {
    numbering: Numbering,
    pub(super) len: usize,
    /// The size of the cells.
    pub(super) bytes: usize,
    /// Invariant in `'c`, since slots go in and come out.
    cells: PhantomData<fn(Slot<'c>) -> Slot<'c>>,
}

impl<'c> CellSet<'c> {
    /// Says whether it has a cell that was not there.
    pub(super) fn insert(&mut self, slot: Slot<'c>) -> Result<bool> {
        let Some((key, at, bit)) = locate(slot) else { return Ok(false) };
        let Numbering { pages, by_key, .. } = &mut self.numbering;
        let page = match by_key.get(&key) {
            Some(&page) => page,
            None => {
                by_key.try_reserve(1).or(Err(NO_MEMORY))?;
                push(pages, Page { key, before: 0, bits: Default::default() })?;
                *by_key.entry(key).or_insert(pages.len() - 1)
            }
        };
        let bits = &mut pages[page].bits[at];
        let is_new = *bits & bit == 0;
        if is_new {
            *bits |= bit;
            (self.len, self.bytes) = (self.len + 1, self.bytes + size_of_val(slot.words()));
        }
        Ok(is_new)
    }

    /// Numbers the cells from `first`, in the order of [`iter`](Self::iter).
    pub(super) fn number(&mut self, first: u64) {
        self.numbering.first = first;
        self.numbering.pages.iter_mut().fold(0, |before, page| {
            page.before = before;
            before + ones(&page.bits)
        });
    }

    /// Until the set is numbered, this says only which cells it has.
    pub(super) fn numbering(&self) -> &Numbering {
        &self.numbering
    }

    pub(super) fn into_numbering(self) -> Numbering {
        self.numbering
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Slot<'c>> {
        self.numbering.pages.iter().flat_map(|page| {
            let starts = (0..PAGE_WORDS).filter(|at| page.bits[at / 64] >> (at % 64) & 1 != 0);
            starts.map(|at| {
                let cell = word::cell((page.key * PAGE_WORDS + at) * word::BYTES);
                // SAFETY: the bit is that of a cell which stays for `'c`. A list's head is no header.
                let is_boxed = word::is_header(unsafe { *cell });
                Slot(if is_boxed { word::boxed(cell) } else { word::list(cell) }, PhantomData)
            })
        })
    }
}
