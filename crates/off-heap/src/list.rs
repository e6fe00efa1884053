//! The owning cells of one heap, by generation, and the buffers that they hold between them.
//!
//! Invariant: `counts` has exactly the cells on the three chains.

use std::mem::{self, ManuallyDrop};

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{AllocError, try_box};
use term_abi::Word;

use crate::append::{self, Append};
use crate::bits::Bits;
use crate::buffer::{Released, Trim};
use crate::chain::Chain;
use crate::counts::{Counts, Totals};
use crate::holdings::{Holding, Holdings};
use crate::owning::Owning;

/// Sweeping a cell takes about as long as marking this many words, and so does freeing a buffer for
/// each [`FREED_PER_WORK`] of its words.
const WORK_PER_CELL: Words = Words(16);
const FREED_PER_WORK: usize = 64;

/// Where a collection put a cell that survived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// Among the cells that the next minor collection visits.
    Young,
    /// Among those that only a full collection visits.
    Old,
}

/// A heap's off-heap list. It is one word until the first cell is attached.
///
/// Dropping the list leaks its cells' counts; [`sweep`](Self::sweep) it with no survivors first.
#[derive(Debug, Default)]
pub struct OffHeapList(Option<Box<Lists>>);

#[derive(Debug, Default)]
struct Lists {
    young: Chain,
    old: Chain,
    /// Old cells that a sweep in steps has still to visit.
    unswept: Chain,
    counts: Counts,
}

/// The first `counted` cells of `chain` are in `counts`. Those still on the chain when this is
/// dropped, after a refusal or a panic, are taken out again.
struct Trial<'a> {
    counts: &'a mut Counts,
    chain: &'a mut Chain,
    counted: usize,
}

impl Drop for Trial<'_> {
    #[inline]
    fn drop(&mut self) {
        self.chain.owning().take(self.counted).for_each(|cell| self.counts.remove(cell));
    }
}

impl Lists {
    /// Lists a cell at the place that it has survived in, or else releases it.
    ///
    /// # Safety
    /// The cell is counted and on no chain. A place holds a whole copy of it, which stays there.
    /// Unless `trim` is `Nothing`, no view of its bytes is in use.
    #[inline]
    unsafe fn settle(
        &mut self,
        cell: Owning<'_>,
        place: Option<(*mut Word, Generation)>,
        trim: Trim,
        released: &mut Released,
    ) {
        let Some((copy, generation)) = place else {
            self.counts.remove(cell);
            return ManuallyDrop::into_inner(cell.buffer()).release_into(released);
        };
        // SAFETY: the copy takes over the cell's count, and its bytes may move.
        let (copy, before) = unsafe {
            let copy = Owning::at(copy);
            (copy, append::trim(copy, trim))
        };
        self.counts.review(copy, before);
        match generation {
            Generation::Young => self.young.push(copy),
            Generation::Old => self.old.push(copy),
        }
    }
}

impl OffHeapList {
    /// A list of no cells.
    pub const fn new() -> OffHeapList {
        OffHeapList(None)
    }

    #[inline]
    fn totals(&self) -> Totals {
        self.0.as_ref().map_or(Totals::default(), |lists| lists.counts.totals())
    }

    /// The size of the buffers held, each counted once.
    #[inline]
    pub fn held_bytes(&self) -> usize {
        self.totals().held.0
    }

    /// The same, without those that are [charged to the account alone](crate::Buffer::charge_account_alone).
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn budgeted(&self) -> Bytes {
        self.totals().held - self.totals().exempt
    }

    /// The part of the buffers held that this heap answers for: all of one that nobody else held
    /// when it was last swept, and a small share of any other.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline]
    pub fn own_share(&self) -> Bytes {
        self.totals().held - self.totals().others
    }

    /// The chains of both generations.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.0.iter().flat_map(|lists| [&lists.young, &lists.old, &lists.unswept])
    }

    /// The cells of one generation.
    pub fn cells(&self, generation: Generation) -> impl Iterator<Item = *const Word> + use<'_> {
        let (skipped, taken) = if generation == Generation::Young { (0, 1) } else { (1, 2) };
        self.chains().skip(skipped).take(taken).flat_map(Chain::cells)
    }

    /// Moves the cells of `chain` to the young generation. If that adds buffers to the heap's
    /// budget, `admit` is asked first, with their bytes.
    ///
    /// # Errors
    /// The error of `admit`, or `OutOfMemory` if the list cannot grow. A failure changes neither
    /// list nor chain.
    pub fn attach(
        &mut self,
        chain: &mut Chain,
        admit: impl FnOnce(usize) -> Result<(), AllocError>,
    ) -> Result<(), AllocError> {
        let before = self.budgeted();
        let Lists { young, counts, .. } = match &mut self.0 {
            Some(lists) => &mut **lists,
            none => none.insert(try_box(Lists::default())?),
        };
        let mut trial = Trial { counts, chain, counted: 0 };
        for cell in trial.chain.owning() {
            trial.counts.add(cell)?;
            trial.counted += 1;
        }
        let Totals { held, exempt, .. } = trial.counts.totals();
        if held - exempt > before {
            admit((held - exempt - before).0)?;
        }
        while let Some(cell) = trial.chain.pop() {
            young.push(cell);
        }
        Ok(())
    }

    /// Makes room to append `more` in place, by charging for more of the addresses that the buffer
    /// has reserved. `admit` is asked first, with the bytes to add. `false` means that it must be copied.
    ///
    /// # Errors
    /// The error of `admit`, or `LimitExceeded` if the growth would pass the account's limit.
    ///
    /// # Safety
    /// `bitstring` is a well-formed bitstring that this list's heap may read.
    #[doc(hidden)] // For the workspace's own crates.
    pub unsafe fn grow(
        &mut self,
        bitstring: Word,
        more: Bits<'_>,
        mut admit: impl FnMut(Bytes) -> Result<(), AllocError>,
    ) -> Result<bool, AllocError> {
        // SAFETY: only a cell in the heap's own areas has the right to append, so this list has it.
        let found = unsafe { append::at_end(bitstring) }.zip(self.0.as_mut());
        let Some(((cell, end), lists)) = found else { return Ok(false) };
        let (before, mut buffer) = (cell.size(), cell.buffer());
        let needed = (end + more.length()).bytes();
        let Some(mut spare) = buffer.spare_room().filter(|spare| needed <= spare.reserved()) else {
            return Ok(false);
        };
        let roomy = Bytes(Append::capacity_for(needed.0)).min(spare.reserved());
        let mut grow = |size: Bytes| admit(size - before).and_then(|()| spare.grow(size));
        grow(roomy).or_else(|_| grow(needed))?;
        cell.follow_buffer();
        lists.counts.review(cell, before);
        Ok(true)
    }

    /// Relinks the cells that survived a collection and releases the rest. Old cells are visited
    /// only if `full`. Buffers that lost their last owner are freed when the result is dropped.
    ///
    /// # Safety
    /// `moved` gives the whole copy of a cell that survived, which stays there while it is listed,
    /// or `None`. It does not panic.
    pub unsafe fn sweep(
        &mut self,
        full: bool,
        moved: impl FnMut(*mut Word) -> Option<(*mut Word, Generation)>,
    ) -> Released {
        // SAFETY: with no trimming no bytes move, so `moved` is all that there is to promise.
        unsafe { self.sweep_and_trim(full, Trim::Nothing, moved) }
    }

    /// [`sweep`](Self::sweep) that also gives back the spare room of buffers that have stopped growing.
    ///
    /// # Safety
    /// As for `sweep`. Unless `trim` is `Nothing`, no [`Bits`] of the list's cells are in use, since
    /// the bytes may move.
    #[doc(hidden)] // For the workspace's own crates.
    pub unsafe fn sweep_and_trim(
        &mut self,
        full: bool,
        trim: Trim,
        mut moved: impl FnMut(*mut Word) -> Option<(*mut Word, Generation)>,
    ) -> Released {
        let mut released = Released::new();
        let Some(lists) = &mut self.0 else { return released };
        let old = [&mut lists.old, &mut lists.unswept]
            .map(|chain| if full { mem::take(chain) } else { Chain::new() });
        for mut chain in [mem::take(&mut lists.young)].into_iter().chain(old) {
            while let Some(cell) = chain.pop() {
                // SAFETY: the cell has just left its chain, and `moved` gives its whole copy.
                unsafe { lists.settle(cell, moved(cell.as_ptr()), trim, &mut released) };
            }
        }
        lists.counts.shrink();
        self.0.take_if(|lists| full && lists.counts.is_empty());
        released
    }

    /// Sets aside the cells that are old now, for [`sweep_step`](Self::sweep_step). None is set aside yet.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn begin_sweep_in_steps(&mut self) {
        if let Some(lists) = self.0.as_mut().filter(|lists| lists.unswept.is_empty()) {
            lists.unswept = mem::take(&mut lists.old);
        }
    }

    /// Sweeps cells that were set aside, and do not move, until `work` is used up, and says whether
    /// that was all. Freeing a large buffer counts as more work.
    ///
    /// # Safety
    /// A cell that is not live is never used again. `is_live` does not panic, and `trim` is as for
    /// [`sweep_and_trim`](Self::sweep_and_trim).
    #[doc(hidden)] // For the workspace's own crates.
    pub unsafe fn sweep_step(
        &mut self,
        work: &mut Words,
        trim: Trim,
        mut is_live: impl FnMut(*const Word) -> bool,
    ) -> (Released, bool) {
        let mut released = Released::new();
        let Some(lists) = &mut self.0 else { return (released, true) };
        while *work > Words(0)
            && let Some(cell) = lists.unswept.pop()
        {
            let (before, stays) = (lists.counts.totals().held, is_live(cell.as_ptr()));
            let place = stays.then_some((cell.as_ptr(), Generation::Old));
            // SAFETY: the cell has just left its chain, and is its own copy.
            unsafe { lists.settle(cell, place, trim, &mut released) };
            *work -= WORK_PER_CELL
                + (before - lists.counts.totals().held).whole_words() / FREED_PER_WORK;
        }
        (released, lists.unswept.is_empty())
    }

    /// The buffers held, largest first. All that a listed cell can reach counts as in view, since
    /// only the heap's roots can tell which slices of it are alive.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    pub fn holdings(&self) -> Result<Vec<Holding>, AllocError> {
        let mut holdings = Holdings::default();
        self.chains().try_for_each(|chain| holdings.hold_in_view(chain))?;
        holdings.finish()
    }

    /// Whether the charges are those of the listed cells, and each cell agrees with its buffer.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    pub fn charges_match(&self) -> Result<bool, AllocError> {
        let Some(lists) = &self.0 else { return Ok(true) };
        // Only once every cell names a buffer that was counted are the buffers looked at.
        Ok(lists.counts.are(&self.holdings()?)
            && self.chains().flat_map(Chain::owning).all(Owning::agrees_with_buffer))
    }
}
