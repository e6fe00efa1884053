//! The bookkeeping of one arena, which is the same for every type: the free list, marks and the
//! work list.
//!
//! The free list is a bitmap. It gives out the lowest slots first, so objects made together lie
//! together, and a sweep passes over 64 survivors in one step.
//!
//! An object lies in the slot that its key names, unless its arena has shrunk from under it. It
//! keeps its key then, and `moved` says where it is. An entry there may outlast its object, so the
//! key in the slot always has the last word.

use hashbrown::HashMap;
use heap_blocks::AllocError;

use crate::key::{Generation, Generations, Key};

const GROUP_SLOTS: usize = u64::BITS as usize;
/// A slot's place on the work list, and its bits rounded up.
pub(crate) const BOOKKEEPING_BYTES: usize = size_of::<u32>() + 1;

/// One bit for each of 64 slots.
#[derive(Clone, Copy, Default)]
struct Group {
    /// The slots that hold an object or are ready.
    taken: u64,
    marked: u64,
}

pub(crate) struct Slots {
    /// The slots that memory is reserved for. They are written only when first needed.
    capacity: usize,
    groups: Vec<Group>,
    /// No group below this has a free slot that can be used.
    cursor: usize,
    /// The slots of the group at `cursor` that the next allocations get.
    ready: u64,
    /// The generation that they get. It was drawn after the last sweep.
    generation: Generation,
    /// No group from this one up has a slot taken.
    top: usize,
    /// Marked slots that are not yet traced. It has room for all slots, so marking cannot fail.
    work: Vec<u32>,
    moved: HashMap<Key, u32>,
    /// No key in `moved` names a slot below this.
    moved_from: usize,
}

/// Makes room in `items` for `total` in all.
pub(crate) fn reserve_total<T>(items: &mut Vec<T>, total: usize) -> Result<(), AllocError> {
    Ok(items.try_reserve_exact(total - items.len())?)
}

impl Slots {
    pub(crate) fn new() -> Slots {
        let (groups, work, generation) = (Vec::new(), Vec::new(), Generation::NONE);
        let (moved, moved_from) = (HashMap::new(), usize::MAX);
        Slots {
            capacity: 0,
            groups,
            cursor: 0,
            ready: 0,
            generation,
            top: 0,
            work,
            moved,
            moved_from,
        }
    }

    /// Empty slots, with room to [`occupy`](Self::occupy) them with `moved` objects from others.
    pub(crate) fn with_room(capacity: usize, moved: usize) -> Result<Slots, AllocError> {
        let mut slots = Slots::new();
        slots.grow(capacity)?;
        slots.moved.try_reserve(moved).or(Err(AllocError::OutOfMemory))?;
        Ok(slots)
    }

    /// Records the object in the slot `index`, which is higher than any so far.
    pub(crate) fn occupy(&mut self, index: usize, key: Key) {
        self.top = index / GROUP_SLOTS + 1;
        self.groups.resize(self.top, Group::default());
        self.groups[self.top - 1].taken |= 1 << (index % GROUP_SLOTS);
        if key.index() != index {
            self.moved.insert(key, index as u32);
            self.moved_from = self.moved_from.min(key.index());
        }
    }

    #[inline(always)]
    pub(crate) fn may_have_moved(&self, key: Key) -> bool {
        key.index() >= self.moved_from
    }

    /// Where the object with this key was moved to, if it was.
    #[cold]
    pub(crate) fn moved(&self, key: Key) -> Option<usize> {
        self.moved.get(&key).map(|&index| index as usize)
    }

    pub(crate) fn moved_bytes(&self) -> usize {
        self.moved.allocation_size()
    }

    /// Of all the `slots` of an arena, those that may hold an object. It touches no other.
    #[inline]
    pub(crate) fn occupied<S>(
        arena: Option<&Slots>,
        mut slots: impl Iterator<Item = S>,
    ) -> impl Iterator<Item = S> {
        let mut groups = arena.map_or(&[][..], |arena| &arena.groups[..arena.top]).iter();
        let (mut taken, mut end, mut next) = (0u64, 0, 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while taken == 0 {
                    (taken, end) = (groups.next()?.taken, end + GROUP_SLOTS);
                }
                let index = end - GROUP_SLOTS + taken.trailing_zeros() as usize;
                taken &= taken - 1;
                slots.nth(index - std::mem::replace(&mut next, index + 1))
            },
        )
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// The number of objects.
    pub(crate) fn used(&self) -> usize {
        let taken = self.groups[..self.top].iter().map(|group| group.taken.count_ones() as usize);
        taken.sum::<usize>() - self.ready.count_ones() as usize
    }

    /// No slot from this one up is ready or holds an object.
    pub(crate) fn bound(&self) -> usize {
        self.top.saturating_mul(GROUP_SLOTS).min(self.capacity)
    }

    pub(crate) fn grow(&mut self, capacity: usize) -> Result<(), AllocError> {
        reserve_total(&mut self.groups, capacity.div_ceil(GROUP_SLOTS))?;
        reserve_total(&mut self.work, capacity)?;
        self.capacity = capacity;
        Ok(())
    }

    /// Has free slots ready, if there are any. Those for which no generation is left are retired:
    /// they are passed over for ever.
    pub(crate) fn refill(&mut self, generations: &Generations) -> bool {
        while self.ready == 0 {
            let start = self.cursor * GROUP_SLOTS;
            let count = (self.capacity - start).min(GROUP_SLOTS);
            if count == 0 {
                return false;
            }
            if self.cursor == self.groups.len() {
                self.groups.push(Group::default());
            }
            let free = !self.groups[self.cursor].taken & u64::MAX >> (GROUP_SLOTS - count);
            if free != 0 && !self.generation.covers(start) {
                self.generation = generations.draw(start).unwrap_or(Generation::NONE);
            }
            if free != 0 && self.generation.covers(start) {
                self.groups[self.cursor].taken |= free;
                self.ready = free;
                self.top = self.top.max(self.cursor + 1);
            } else if count == GROUP_SLOTS {
                self.cursor += 1;
            } else {
                return false;
            }
        }
        true
    }

    #[inline]
    pub(crate) fn is_ready(&self) -> bool {
        self.ready != 0
    }

    /// Takes the lowest ready slot, and returns its index and its new key.
    #[inline]
    pub(crate) fn take(&mut self) -> Option<(usize, Key)> {
        let rest = self.ready & self.ready.checked_sub(1)?;
        let index = self.cursor * GROUP_SLOTS + self.ready.trailing_zeros() as usize;
        self.ready = rest;
        Some((index, self.generation.key(index)))
    }

    /// Forgets all marks, including those of a collection that a panic cut short.
    pub(crate) fn unmark(&mut self) {
        self.work.clear();
        self.groups[..self.top].iter_mut().for_each(|group| group.marked = 0);
    }

    /// Marks the object with this key, if it is not marked and a slot `holds` it. Says whether it was
    /// in its own slot and newly marked.
    #[inline(always)]
    pub(crate) fn mark(&mut self, key: Key, holds: impl Fn(usize) -> bool) -> bool {
        let marked = self.mark_slot(key.index(), &holds);
        if !marked && self.may_have_moved(key) {
            self.mark_moved(key, holds);
        }
        marked
    }

    #[cold]
    #[inline(never)]
    fn mark_moved(&mut self, key: Key, holds: impl Fn(usize) -> bool) {
        if let Some(index) = self.moved(key) {
            self.mark_slot(index, &holds);
        }
    }

    #[inline(always)]
    fn mark_slot(&mut self, index: usize, holds: &impl Fn(usize) -> bool) -> bool {
        let bit = 1 << (index % GROUP_SLOTS);
        if let Some(group) = self.groups.get_mut(index / GROUP_SLOTS)
            && group.marked & bit == 0
            && holds(index)
        {
            group.marked |= bit;
            self.work.push(index as u32);
            return true;
        }
        false
    }

    pub(crate) fn is_marked(&self, index: usize) -> bool {
        self.groups
            .get(index / GROUP_SLOTS)
            .is_some_and(|group| group.marked >> (index % GROUP_SLOTS) & 1 == 1)
    }

    #[inline]
    pub(crate) fn has_work(&self) -> bool {
        !self.work.is_empty()
    }

    #[inline]
    pub(crate) fn pop_work(&mut self) -> Option<usize> {
        self.work.pop().map(|index| index as usize)
    }

    /// Starts a sweep, which moves the cursor up through all groups.
    pub(crate) fn begin_sweep(&mut self) {
        (self.cursor, self.ready, self.generation) = (0, 0, Generation::NONE);
    }

    /// Frees the unmarked slots, calling `release` for each. If that panics, another call goes on
    /// from there, and may repeat some slots.
    #[inline]
    pub(crate) fn sweep(&mut self, mut release: impl FnMut(usize)) {
        for group in &mut self.groups[self.cursor..self.top] {
            let mut dead = group.taken & !group.marked;
            while dead != 0 {
                release(self.cursor * GROUP_SLOTS + dead.trailing_zeros() as usize);
                dead &= dead - 1;
            }
            group.taken = group.marked;
            self.cursor += 1;
        }
        let last = self.groups[..self.top].iter().rposition(|group| group.taken != 0);
        (self.cursor, self.top) = (0, last.map_or(0, |last| last + 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_whose_generation_would_wrap_is_retired() {
        let (mut slots, generations) = (Slots::new(), Generations::nearly_spent(2));
        slots.grow(1000).unwrap();
        let indexes = [(); 4].map(|()| {
            assert!(slots.refill(&generations));
            let (index, _) = slots.take().unwrap();
            slots.begin_sweep();
            slots.sweep(|_| {});
            index
        });
        assert_eq!(indexes, [0, 0, 256, 256]);
    }
}
