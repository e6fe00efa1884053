//! The owning cells of one heap, by generation, and the buffers that they hold between them.
//!
//! Invariant: `cells_of` counts, for each buffer, the cells on the two chains that name it, and
//! `bytes` is the sum of those buffers' charged sizes.

use std::mem::{self, ManuallyDrop};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use heap_blocks::{AllocError, try_box};
use term_abi::layout::refc_binary::{APPEND_END, BITS, OFFSET, OWNER};
use term_abi::{Kind, Word, word};

use crate::{Chain, Released, cell};

/// Where a collection put a cell that survived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// Among the cells that the next minor collection visits.
    Young,
    /// Among those that only a full sweep visits.
    Old,
}

/// One buffer that a heap holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holding {
    /// A number that is the same in every heap that holds this buffer, while it lives.
    pub id: usize,
    /// What the heap is charged for it.
    pub capacity_bytes: usize,
    /// The bytes from the first to the last that the heap's owning cells view; 0 for a handle.
    pub viewed_bytes: usize,
    /// The owning cells that name it.
    pub cells: usize,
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
    cells_of: HashMap<usize, usize>,
    bytes: usize,
}

/// The address and charged size of the buffer that a cell names.
///
/// # Safety
/// `cell` is on a chain, or has just left one.
unsafe fn owner_words(cell: *const Word) -> (usize, usize) {
    // SAFETY: the caller's promise.
    unsafe { (*cell.add(OWNER), *cell.add(OWNER + 1)) }
}

fn owners(chain: &Chain) -> impl Iterator<Item = (usize, usize)> {
    // SAFETY: the cells are on a chain.
    chain.cells().map(|cell| unsafe { owner_words(cell) })
}

/// The first `counted` cells of `chain` are counted in `lists`. Those still on the chain when this
/// is dropped, after a refusal or a panic, are taken off the count again.
struct Trial<'a> {
    lists: &'a mut Lists,
    chain: &'a mut Chain,
    counted: usize,
}

impl Drop for Trial<'_> {
    #[inline]
    fn drop(&mut self) {
        owners(self.chain).take(self.counted).for_each(|owner| self.lists.uncount(owner));
    }
}

impl Lists {
    fn count(&mut self, (address, bytes): (usize, usize)) -> Result<(), AllocError> {
        self.cells_of.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
        let cells = self.cells_of.entry(address).or_insert(0);
        if *cells == 0 {
            // Declared sizes are the host's word, so they can add up to anything.
            let Some(total) = self.bytes.checked_add(bytes) else {
                self.cells_of.remove(&address);
                return Err(AllocError::OutOfMemory);
            };
            self.bytes = total;
        }
        *cells += 1;
        Ok(())
    }

    /// Moves to a smaller table if most of this one is empty, and there is memory for that.
    fn shrink(&mut self) {
        let (mut smaller, len) = (HashMap::new(), self.cells_of.len());
        if self.cells_of.capacity() > 8 * len.max(16) && smaller.try_reserve(2 * len).is_ok() {
            smaller.extend(self.cells_of.drain());
            self.cells_of = smaller;
        }
    }

    fn uncount(&mut self, (address, bytes): (usize, usize)) {
        if let Entry::Occupied(mut cells) = self.cells_of.entry(address) {
            *cells.get_mut() -= 1;
            if *cells.get() == 0 {
                cells.remove();
                self.bytes -= bytes;
            }
        }
    }
}

impl OffHeapList {
    /// A list of no cells.
    pub const fn new() -> OffHeapList {
        OffHeapList(None)
    }

    /// The charged bytes of the buffers held, each counted once.
    #[inline]
    pub fn held_bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |lists| lists.bytes)
    }

    /// The cells of one generation.
    pub fn cells(&self, generation: Generation) -> impl Iterator<Item = *const Word> + use<'_> {
        self.0.iter().flat_map(move |lists| match generation {
            Generation::Young => lists.young.cells(),
            Generation::Old => lists.old.cells(),
        })
    }

    /// Moves the cells of `chain` to the young generation. If that adds buffers, `admit` is asked
    /// first, with the bytes that they add. A failure changes neither the list nor the chain.
    pub fn attach(
        &mut self,
        chain: &mut Chain,
        admit: impl FnOnce(usize) -> Result<(), AllocError>,
    ) -> Result<(), AllocError> {
        let lists = match &mut self.0 {
            Some(lists) => lists,
            none => none.insert(try_box(Lists::default())?),
        };
        let before = lists.bytes;
        let mut trial = Trial { lists, chain, counted: 0 };
        for owner in owners(trial.chain) {
            trial.lists.count(owner)?;
            trial.counted += 1;
        }
        if trial.lists.bytes > before {
            admit(trial.lists.bytes - before)?;
        }
        trial.lists.young.take_all(trial.chain);
        Ok(())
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
        mut moved: impl FnMut(*mut Word) -> Option<(*mut Word, Generation)>,
    ) -> Released {
        let mut released = Released::new();
        let Some(lists) = &mut self.0 else { return released };
        let old = if full { mem::take(&mut lists.old) } else { Chain::new() };
        for mut chain in [mem::take(&mut lists.young), old] {
            while let Some(cell) = chain.pop() {
                // SAFETY: a copy takes over the cell's count; a dead cell's is given up, once.
                unsafe {
                    match moved(cell) {
                        Some((copy, Generation::Young)) => lists.young.push(copy),
                        Some((copy, Generation::Old)) => lists.old.push(copy),
                        None => {
                            lists.uncount(owner_words(cell));
                            ManuallyDrop::into_inner(cell::owned(cell)).release_into(&mut released);
                        }
                    }
                }
            }
        }
        if full && lists.cells_of.is_empty() {
            self.0 = None;
        } else if full {
            lists.shrink();
        }
        released
    }

    /// The buffers held, largest first.
    pub fn holdings(&self) -> Result<Vec<Holding>, AllocError> {
        let mut spans = HashMap::<usize, (Holding, usize, usize)>::new();
        let buffers = self.0.as_ref().map_or(0, |lists| lists.cells_of.len());
        spans.try_reserve(buffers + 1).map_err(|_| AllocError::OutOfMemory)?;
        for cell in self.cells(Generation::Young).chain(self.cells(Generation::Old)) {
            // SAFETY: the cell is on a chain, and its header says whether it has a view.
            unsafe {
                let (id, capacity_bytes) = owner_words(cell);
                let empty = Holding { id, capacity_bytes, viewed_bytes: 0, cells: 0 };
                let (holding, start, end) = spans.entry(id).or_insert((empty, usize::MAX, 0));
                holding.cells += 1;
                if word::has_kind(*cell, Kind::RefcBinary) {
                    *start = (*start).min(*cell.add(OFFSET));
                    *end =
                        (*end).max(*cell.add(OFFSET) + *cell.add(BITS)).max(*cell.add(APPEND_END));
                    holding.viewed_bytes = end.div_ceil(8) - *start / 8;
                }
            }
        }
        let mut holdings = Vec::new();
        holdings.try_reserve_exact(spans.len())?;
        holdings.extend(spans.values().map(|(holding, ..)| *holding));
        holdings.sort_unstable_by_key(|held| {
            std::cmp::Reverse((held.capacity_bytes, held.viewed_bytes))
        });
        Ok(holdings)
    }

    /// Whether the charges are those of the listed cells, and each cell agrees with its buffer.
    pub fn charges_match(&self) -> Result<bool, AllocError> {
        let Some(lists) = &self.0 else { return Ok(true) };
        let holdings = self.holdings()?;
        let bytes = holdings.iter().fold(0usize, |sum, held| sum.wrapping_add(held.capacity_bytes));
        let counted = holdings.iter().all(|held| lists.cells_of.get(&held.id) == Some(&held.cells));
        let charged = counted && holdings.len() == lists.cells_of.len() && bytes == lists.bytes;
        let mut cells = lists.young.cells().chain(lists.old.cells());
        // SAFETY: every cell names a buffer that was counted, and so is held.
        Ok(charged && cells.all(|cell| unsafe { cell::agrees_with_buffer(cell) }))
    }
}
