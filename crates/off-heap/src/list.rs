//! The owning cells of one heap, by generation, and the buffers that they hold between them.
//!
//! Invariant: `counts` has exactly the cells on the two chains.

use std::mem::{self, ManuallyDrop};

use heap_blocks::units::Bytes;
use heap_blocks::{AllocError, try_box};
use term_abi::Word;

use crate::append::{self, Append};
use crate::bits::Bits;
use crate::buffer::{Released, Trim};
use crate::chain::Chain;
use crate::counts::{Counts, Totals};
use crate::holdings::{Holding, Holdings};
use crate::owning::Owning;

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
    #[inline]
    pub fn budgeted(&self) -> Bytes {
        self.totals().held - self.totals().exempt
    }

    /// The part of the buffers held that this heap answers for: all of one that nobody else held
    /// when it was last swept, and a small share of any other.
    #[inline]
    pub fn own_share(&self) -> Bytes {
        self.totals().held - self.totals().others
    }

    /// The chains of both generations.
    pub fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.0.iter().flat_map(|lists| [&lists.young, &lists.old])
    }

    /// The cells of one generation.
    pub fn cells(&self, generation: Generation) -> impl Iterator<Item = *const Word> + use<'_> {
        self.0.iter().flat_map(move |lists| match generation {
            Generation::Young => lists.young.cells(),
            Generation::Old => lists.old.cells(),
        })
    }

    /// Moves the cells of `chain` to the young generation. If that adds [budgeted](Self::budgeted)
    /// buffers, `admit` is asked first, with their bytes. A failure changes neither list nor chain.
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
    /// # Safety
    /// `bitstring` is a well-formed bitstring that this list's heap may read.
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
    pub unsafe fn sweep_and_trim(
        &mut self,
        full: bool,
        trim: Trim,
        mut moved: impl FnMut(*mut Word) -> Option<(*mut Word, Generation)>,
    ) -> Released {
        let mut released = Released::new();
        let Some(lists) = &mut self.0 else { return released };
        let old = if full { mem::take(&mut lists.old) } else { Chain::new() };
        for mut chain in [mem::take(&mut lists.young), old] {
            while let Some(cell) = chain.pop() {
                let Some((copy, generation)) = moved(cell.as_ptr()) else {
                    lists.counts.remove(cell);
                    ManuallyDrop::into_inner(cell.buffer()).release_into(&mut released);
                    continue;
                };
                // SAFETY: the copy takes over the count of a cell that is on no chain now. No view
                // of its bytes is in use if they are trimmed.
                let (copy, before) = unsafe {
                    let copy = Owning::at(copy);
                    (copy, append::trim(copy, trim))
                };
                lists.counts.review(copy, before);
                match generation {
                    Generation::Young => lists.young.push(copy),
                    Generation::Old => lists.old.push(copy),
                }
            }
        }
        lists.counts.shrink();
        self.0.take_if(|lists| full && lists.counts.is_empty());
        released
    }

    /// The buffers held, largest first. All that a listed cell can reach counts as in view, since
    /// only the heap's roots can tell which slices of it are alive.
    pub fn holdings(&self) -> Result<Vec<Holding>, AllocError> {
        let mut holdings = Holdings::default();
        self.chains().try_for_each(|chain| holdings.hold_in_view(chain))?;
        holdings.finish()
    }

    /// Whether the charges are those of the listed cells, and each cell agrees with its buffer.
    pub fn charges_match(&self) -> Result<bool, AllocError> {
        let Some(lists) = &self.0 else { return Ok(true) };
        // Only once every cell names a buffer that was counted are the buffers looked at.
        Ok(lists.counts.are(&self.holdings()?)
            && self.chains().flat_map(Chain::owning).all(Owning::agrees_with_buffer))
    }
}
