//! Copies of terms out of a heap: one walk sizes a copy, and a second fills it.

mod fill;
mod leaf;
mod measure;

use hashbrown::HashMap;
use heap_blocks::{Account, AllocError, Limit, try_box};
use off_heap::Chain;
use term_abi::{Word, word};

pub(crate) use measure::each_cell;

use crate::collect::copy_cell;
use crate::{Heap, Host};

/// The most words in a copy, unless its [`Source`] says otherwise.
pub const DEFAULT_MAX_COPY_WORDS: usize = if word::BYTES == 8 { 1 << 27 } else { 1 << 24 };

/// What a copy does with a cell that the term reaches twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sharing {
    /// Copies it twice, as Erlang does. This is the faster way for a term with no sharing.
    #[default]
    Flatten,
    /// Copies it once, at the cost of a table of the cells seen.
    Keep,
}

/// Where a copy comes from, and how it is made. The host's literals are never copied.
#[derive(Debug)]
pub struct Source<'a, H> {
    heap: &'a Heap,
    host: &'a H,
    sharing: Sharing,
    max_words: usize,
}

/// A copy that has been sized and has only to be written.
#[derive(Debug)]
pub struct Plan<'a, H> {
    host: &'a H,
    term: Word,
    words: usize,
    way: Way,
}

#[derive(Debug)]
enum Way {
    /// The term is one leaf, as most small messages are.
    Leaf,
    Flat,
    /// The table has each cell's copy, or 0.
    Shared(Box<HashMap<Word, Word>>),
}

impl<'a, H: Host> Source<'a, H> {
    /// For flat copies of up to [`DEFAULT_MAX_COPY_WORDS`] out of `heap`.
    #[inline]
    pub fn new(heap: &'a Heap, host: &'a H) -> Self {
        Source { heap, host, sharing: Sharing::Flatten, max_words: DEFAULT_MAX_COPY_WORDS }
    }

    /// Sets what happens to shared cells.
    #[inline]
    pub fn sharing(self, sharing: Sharing) -> Self {
        Source { sharing, ..self }
    }

    /// Sets the most words in a copy.
    #[inline]
    pub fn max_words(self, max_words: usize) -> Self {
        Source { max_words, ..self }
    }

    /// Sizes a copy of `term` that will be charged to `account`. Sizing stops as soon as it passes
    /// the most words in a copy, or what is free in the account.
    ///
    /// # Safety
    /// `term` is a term of the source heap.
    #[inline(always)]
    pub unsafe fn plan(&self, term: Word, account: &Account) -> Result<Plan<'a, H>, AllocError> {
        let room = account.free_bytes().map_or(usize::MAX, |bytes| bytes / word::BYTES);
        // SAFETY: the caller's promise.
        unsafe { self.plan_within(term, room, |words| refusal(account, words)) }
    }

    /// # Safety
    /// `term` is a term of the source heap.
    #[inline(always)]
    unsafe fn plan_within(
        &self,
        term: Word,
        room: usize,
        refuse: impl FnOnce(usize) -> AllocError,
    ) -> Result<Plan<'a, H>, AllocError> {
        let (host, most) = (self.host, room.min(self.max_words));
        // SAFETY: the caller's promise.
        let (words, way) = unsafe {
            if !measure::is_copied(term, host) {
                (0, Way::Flat)
            } else if let Some(words) = leaf::words(term) {
                (words, Way::Leaf)
            } else if self.sharing == Sharing::Flatten {
                (measure::flat(term, host, most, || self.held_words())?, Way::Flat)
            } else {
                let mut copies = try_box(HashMap::new())?;
                (measure::shared(term, host, most, &mut copies)?, Way::Shared(copies))
            }
        };
        // A count over `most` is only where sizing stopped, so it must never be allocated.
        Limit::MessageWords.check(words, self.max_words)?;
        if words > room { Err(refuse(words)) } else { Ok(Plan { host, term, words, way }) }
    }

    fn held_words(&self) -> usize {
        self.heap.used_words() + self.heap.pins.as_ref().map_or(0, |pins| pins.words())
    }
}

/// The error for `words` that were more than `account` had free.
pub(crate) fn refusal(account: &Account, words: usize) -> AllocError {
    let asked = account.used_bytes().saturating_add(words.saturating_mul(word::BYTES));
    Limit::Memory.exceeded(asked, account.limit_bytes().unwrap_or(usize::MAX))
}

impl<H: Host> Plan<'_, H> {
    /// The size of the copy: 0 for an immediate or a literal.
    #[inline]
    pub fn words(&self) -> usize {
        self.words
    }

    /// Writes the copy at `to` and returns its term. Its owning cells go on `chain`, each with a
    /// count of its own. It carries no edit token and no right to append.
    ///
    /// # Safety
    /// `to` has room for [`words`](Self::words) words, which [stay there](Chain#owning-cells).
    /// The term has not changed since it was sized.
    #[inline(always)]
    pub unsafe fn fill(self, to: *mut Word, chain: &mut Chain) -> Word {
        // SAFETY: the caller's promise; the walk visits what sizing visited.
        unsafe {
            match self.way {
                Way::Leaf => {
                    let from = word::boxed_cell(self.term);
                    copy_cell(from, to, *from);
                    word::boxed(to)
                }
                Way::Flat => fill::flat(self.term, self.host, to, self.words, chain),
                Way::Shared(mut copies) => {
                    fill::shared(self.term, self.host, to, chain, &mut copies)
                }
            }
        }
    }
}

impl Heap {
    /// Copies `term` here, and returns the copy and its size. A failure changes neither heap.
    ///
    /// # Safety
    /// `term` is a term of the source heap, whose host is this heap's too.
    #[inline]
    pub unsafe fn copy_from<H: Host>(
        &mut self,
        source: &Source<'_, H>,
        term: Word,
    ) -> Result<(Word, usize), AllocError> {
        let room = self.room_words();
        // SAFETY: the caller's promise.
        let plan = unsafe { source.plan_within(term, room, |words| self.refusal(words)) };
        let plan = plan.map_err(|error| match error {
            AllocError::LimitExceeded { limit: Limit::MessageWords, .. } => error,
            _ => self.refused(error),
        })?;
        let words = plan.words();
        // SAFETY: the caller's promise.
        Ok((unsafe { self.carry_out(plan) }?, words))
    }

    /// Makes the copy that `plan` sized. A failure changes neither heap.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized, and its host is this heap's too.
    #[inline]
    pub unsafe fn carry_out<H: Host>(&mut self, plan: Plan<'_, H>) -> Result<Word, AllocError> {
        let words = plan.words();
        if words == 0 {
            return Ok(plan.term);
        }
        // SAFETY: the plan fills exactly its words.
        let copy = unsafe { self.place(words, |to, chain, _| Ok(plan.fill(to, chain))) }?;
        self.received += words;
        Ok(copy)
    }

    /// Copies a filled [`Plan`] here in one linear pass, and returns the copy of `root`.
    ///
    /// # Safety
    /// `area` and `root` are what a [`Plan`] filled, and the area's literals are this heap's too.
    #[inline(always)]
    pub unsafe fn copy_area(&mut self, area: &[Word], root: Word) -> Result<Word, AllocError> {
        if area.is_empty() {
            return Ok(root);
        }
        // SAFETY: the caller's promise. Nothing else is in the area of a leaf.
        let copy = unsafe {
            if leaf::words(root).is_some() {
                let to = self.allocate(area.len())?.as_ptr();
                copy_cell(area.as_ptr(), to, area[0]);
                word::boxed(to)
            } else {
                self.relocate(area, root)?
            }
        };
        self.received += area.len();
        Ok(copy)
    }

    /// # Safety
    /// As for [`copy_area`](Self::copy_area), and the area is not empty.
    #[inline(never)]
    unsafe fn relocate(&mut self, area: &[Word], root: Word) -> Result<Word, AllocError> {
        // SAFETY: the caller's promise; relocation writes as many words as it reads.
        unsafe { self.place(area.len(), |to, chain, _| Ok(fill::relocate(area, root, to, chain))) }
    }
}
