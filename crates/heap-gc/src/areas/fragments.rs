//! The areas beside the young block, which the next collection merges.
//!
//! Invariant: `own_capacity` and `adopted_words` are the sums over their lists.

use heap_blocks::AllocError;
use heap_blocks::units::Words;

use super::area::{Area, Memory};
use crate::span::ByAddress;

#[derive(Debug, Default)]
pub(super) struct Fragments {
    /// Oldest first. Their sizes grow geometrically, so there are few.
    own: Vec<Area>,
    own_capacity: Words,
    /// Each is full.
    adopted: ByAddress<Area>,
    adopted_words: Words,
    /// The two sums when a collection last found no memory. Only more than that asks for another.
    excused: (Words, Words),
}

impl Fragments {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.own.len() + self.adopted().len()
    }

    #[inline]
    pub(super) fn own(&self) -> &[Area] {
        &self.own
    }

    /// Its capacity must stay as it is.
    #[inline]
    pub(super) fn newest(&mut self) -> Option<&mut Area> {
        self.own.last_mut()
    }

    pub(super) fn adopted(&self) -> &[Area] {
        self.adopted.as_slice()
    }

    /// Their sizes must stay as they are.
    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Area> {
        self.own.iter_mut().chain(self.adopted.sorted())
    }

    #[inline]
    pub(super) fn own_capacity(&self) -> Words {
        self.own_capacity
    }

    #[inline]
    pub(super) fn adopted_words(&self) -> Words {
        self.adopted_words
    }

    /// The fragment whose capacity holds `address`.
    pub(super) fn find(&self, address: usize) -> Option<&Area> {
        let holds = |area: &&Area| (area.start().addr()..area.limit().addr()).contains(&address);
        let own = self.own.iter().rev().find(holds);
        own.or_else(|| self.adopted.find(address))
    }

    /// The own fragments, and the adopted ones by address.
    #[inline]
    pub(super) fn sorted(&mut self) -> (&[Area], &[Area]) {
        (&self.own, self.adopted.sorted())
    }

    /// Adds the area that `make` gives, which runs only once there is room for it.
    #[inline]
    pub(super) fn push_own(
        &mut self,
        make: impl FnOnce() -> Result<Area, AllocError>,
    ) -> Result<(), AllocError> {
        self.own.try_reserve(1)?;
        let area = make()?;
        self.own_capacity += area.capacity();
        self.own.push(area);
        Ok(())
    }

    pub(super) fn pop_own(&mut self) -> Option<Area> {
        self.own.pop().inspect(|area| self.own_capacity -= area.capacity())
    }

    pub(super) fn reserve_adopted(&mut self) -> Result<(), AllocError> {
        self.adopted.reserve()
    }

    pub(super) fn adopt(&mut self, area: Area) {
        self.adopted_words += area.used();
        self.adopted.insert(area);
    }

    #[inline]
    pub(super) fn has_overflowed(&self) -> bool {
        self.own_capacity > self.excused.0
    }

    /// Whether as many words have been adopted as `block`, or as had been when that was excused.
    #[inline]
    pub(super) fn has_adopted(&self, block: Words) -> bool {
        self.adopted_words - self.excused.1 >= block.max(self.excused.1).max(Words(1))
    }

    pub(super) fn excuse(&mut self) {
        self.excused = (self.own_capacity, self.adopted_words);
    }

    #[inline]
    pub(super) fn discard(&mut self, memory: Memory) {
        self.own.drain(..).chain(self.adopted.drain()).for_each(|area| area.discard(memory));
        self.adopted.shrink();
        (self.own_capacity, self.adopted_words, self.excused) = Default::default();
    }
}
