//! The bookkeeping of one arena, which is the same for every type: generations, the free list,
//! marks and the work list.
//!
//! The free list is a bitmap. It gives out the lowest slots first, so objects made together lie
//! together, and a sweep passes over 64 survivors in one step.

use heap_blocks::AllocError;

use crate::handle::{Key, Stamp};

const GROUP_SLOTS: usize = u64::BITS as usize;
/// A slot's stamp, its place on the work list, and its bits rounded up.
pub(crate) const BOOKKEEPING_BYTES: usize = 2 * size_of::<u32>() + 1;

/// One bit for each of 64 slots.
#[derive(Clone, Copy, Default)]
struct Group {
    used: u64,
    marked: u64,
    retired: u64,
}

pub(crate) struct Slots {
    first_stamp: Stamp,
    /// The slots that memory is reserved for. They are written only when first needed.
    capacity: usize,
    /// For each written slot, the stamp of its object or of its next one. `None` if retired.
    stamps: Vec<Option<Stamp>>,
    groups: Vec<Group>,
    /// No group below this has a free slot.
    cursor: usize,
    /// Free slots of the group at `cursor`, all written.
    ready: u64,
    /// No group from this one up has a used slot.
    top: usize,
    /// Marked slots that are not yet traced. It has room for all slots, so marking cannot fail.
    work: Vec<u32>,
}

#[inline]
fn locate(index: u32) -> (usize, u64) {
    (index as usize / GROUP_SLOTS, 1 << (index as usize % GROUP_SLOTS))
}

/// Makes room in `items` for `total` in all.
pub(crate) fn reserve_total<T>(items: &mut Vec<T>, total: usize) -> Result<(), AllocError> {
    Ok(items.try_reserve_exact(total - items.len())?)
}

impl Slots {
    pub(crate) fn new(first_stamp: Stamp) -> Slots {
        let (stamps, groups, work) = (Vec::new(), Vec::new(), Vec::new());
        Slots { first_stamp, capacity: 0, stamps, groups, cursor: 0, ready: 0, top: 0, work }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn written(&self) -> usize {
        self.stamps.len()
    }

    pub(crate) fn used(&self) -> usize {
        self.groups[..self.top].iter().map(|group| group.used.count_ones() as usize).sum()
    }

    pub(crate) fn retired(&self) -> usize {
        self.groups.iter().map(|group| group.retired.count_ones() as usize).sum()
    }

    pub(crate) fn grow(&mut self, capacity: usize) -> Result<(), AllocError> {
        reserve_total(&mut self.stamps, capacity)?;
        reserve_total(&mut self.groups, capacity.div_ceil(GROUP_SLOTS))?;
        reserve_total(&mut self.work, capacity)?;
        self.capacity = capacity;
        Ok(())
    }

    /// Readies the next free slots, if there are any.
    pub(crate) fn refill(&mut self) -> bool {
        loop {
            let start = self.cursor * GROUP_SLOTS;
            let count = (self.capacity - start).min(GROUP_SLOTS);
            if count == 0 {
                return false;
            }
            if self.stamps.len() < start + count {
                self.stamps.resize(start + count, Some(self.first_stamp));
                self.groups.resize(self.cursor + 1, Group::default());
            }
            let group = self.groups[self.cursor];
            self.ready = !(group.used | group.retired) & u64::MAX >> (GROUP_SLOTS - count);
            if self.ready != 0 {
                self.top = self.top.max(self.cursor + 1);
                return true;
            }
            if count < GROUP_SLOTS {
                return false;
            }
            self.cursor += 1;
        }
    }

    #[inline]
    pub(crate) fn is_ready(&self) -> bool {
        self.ready != 0
    }

    /// Takes the lowest ready slot.
    #[inline]
    pub(crate) fn take(&mut self) -> Option<Key> {
        let lowest = self.ready & self.ready.wrapping_neg();
        if lowest == 0 {
            return None;
        }
        let index = self.cursor * GROUP_SLOTS + lowest.trailing_zeros() as usize;
        let stamp = (*self.stamps.get(index)?)?;
        self.groups.get_mut(self.cursor)?.used |= lowest;
        self.ready ^= lowest;
        Some(Key { index: index as u32, stamp })
    }

    /// Whether the object that was given `key` is still there.
    #[inline]
    pub(crate) fn is_current(&self, key: Key) -> bool {
        self.stamps.get(key.index as usize) == Some(&Some(key.stamp))
    }

    /// Whether `key`, which may be any bits, names an object.
    #[inline]
    pub(crate) fn is_live(&self, key: Key) -> bool {
        self.key_at(key.index) == Some(key)
    }

    /// The key of the object in a slot, if it has one.
    #[inline]
    pub(crate) fn key_at(&self, index: u32) -> Option<Key> {
        let (group, bit) = locate(index);
        if self.groups.get(group)?.used & bit == 0 {
            return None;
        }
        Some(Key { index, stamp: self.stamps[index as usize]? })
    }

    /// No slot from this one up holds an object.
    pub(crate) fn used_bound(&self) -> usize {
        (self.top * GROUP_SLOTS).min(self.written())
    }

    /// Forgets all marks, including those of a collection that a panic cut short.
    pub(crate) fn unmark(&mut self) {
        self.work.clear();
        self.groups[..self.top].iter_mut().for_each(|group| group.marked = 0);
    }

    #[inline]
    pub(crate) fn mark(&mut self, key: Key) {
        let (group, bit) = locate(key.index);
        let unmarked = self.groups.get(group).is_some_and(|group| group.marked & bit == 0);
        if unmarked && self.is_current(key) {
            self.groups[group].marked |= bit;
            self.work.push(key.index);
        }
    }

    #[inline]
    pub(crate) fn has_work(&self) -> bool {
        !self.work.is_empty()
    }

    #[inline]
    pub(crate) fn pop_work(&mut self) -> Option<u32> {
        self.work.pop()
    }

    /// Starts a sweep, which moves the cursor from the top down to the first group.
    pub(crate) fn begin_sweep(&mut self) {
        (self.cursor, self.ready) = (self.top, 0);
    }

    /// Frees the unmarked slots, and calls `release` for each when it is already free. If that
    /// panics, another call goes on from there.
    #[inline]
    pub(crate) fn sweep(&mut self, mut release: impl FnMut(usize)) {
        while let Some(number) = self.cursor.checked_sub(1) {
            let group = &mut self.groups[number];
            let mut dead = group.used & !group.marked;
            while dead != 0 {
                let index = number * GROUP_SLOTS + dead.trailing_zeros() as usize;
                let bit = dead & dead.wrapping_neg();
                dead ^= bit;
                group.used ^= bit;
                let stamp = &mut self.stamps[index];
                *stamp = stamp.and_then(Stamp::next);
                if stamp.is_none() {
                    group.retired |= bit;
                }
                release(index);
            }
            if group.used == 0 && self.top == self.cursor {
                self.top = number;
            }
            self.cursor = number;
        }
    }
}
