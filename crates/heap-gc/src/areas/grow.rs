//! Adds areas between collections, and takes back reservations. Nothing here moves a cell.

use std::mem;
use std::ptr::NonNull;

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{AllocError, Charge, try_box};
use term_abi::Word;

use super::fragments::Fragments;
use super::{Area, Areas, Memory};
use crate::budget::Room;
use crate::sizing::{self, Minimum};

impl Areas {
    /// Takes `words` that the window has no room for.
    ///
    /// # Safety
    /// They are written before anything but another allocation uses the heap.
    #[inline]
    pub(crate) unsafe fn allocate_elsewhere(
        &mut self,
        words: Words,
        minimum: Minimum,
        room: Room,
    ) -> Result<NonNull<Word>, AllocError> {
        self.absorb();
        let start = self.area_with_room(words, minimum, room).map(|area| {
            let start = area.top();
            // SAFETY: the area has room for the words, which our caller writes.
            unsafe { area.set_top(start.wrapping_add(words.0)) };
            start
        });
        self.expose();
        NonNull::new(start?).ok_or(AllocError::OutOfMemory)
    }

    #[inline]
    fn area_with_room(
        &mut self,
        words: Words,
        minimum: Minimum,
        room: Room,
    ) -> Result<&mut Area, AllocError> {
        let (memory, Areas { young, fragments, charge, .. }) = (self.memory(), self);
        if young.capacity() == Words(0) {
            *young = charged(minimum.first_block(words, room.free_words()), room, charge, memory)?;
        }
        if young.free() >= words {
            return Ok(young);
        }
        let fragments = made(fragments)?;
        if fragments.newest().is_none_or(|newest| newest.free() < words) {
            let so_far = fragments.own_capacity();
            let mut size = minimum.fragment(words, so_far, room.free_words());
            fragments.push_own(|| {
                loop {
                    match charged(size, room, charge, memory) {
                        Ok(area) => return Ok(area),
                        Err(error) => {
                            size = sizing::smaller_fragment(size, words, so_far, error)
                                .ok_or(error)?;
                        }
                    }
                }
            })?;
        }
        fragments.newest().ok_or(AllocError::OutOfMemory)
    }

    /// Gives back the `words` at `start` if nothing was allocated behind them, and says whether it
    /// did. An area that was made for them is freed; `made_block` says if the young block was.
    pub(crate) fn retract(&mut self, start: *const Word, words: Words, made_block: bool) -> bool {
        self.absorb();
        let emptied = if self.young.retract(start, words) {
            let is_unused = made_block && self.young.used() == Words(0) && self.fragments().0 == 0;
            is_unused.then(|| mem::take(&mut self.young))
        } else if let Some(all) = &mut self.fragments
            && let Some(newest) = all.newest()
            && newest.retract(start, words)
        {
            if newest.used() == Words(0) { all.pop_own() } else { None }
        } else {
            return false;
        };
        if let Some(area) = emptied {
            self.charge.force_resize((self.charged() - area.capacity().bytes()).0);
            area.discard(self.memory());
        }
        self.expose();
        true
    }

    /// Makes room for one [`adopt`](Self::adopt).
    pub(crate) fn prepare_to_adopt(&mut self) -> Result<(), AllocError> {
        made(&mut self.fragments)?.reserve_adopted()
    }

    /// Takes over a full area with its charge: as a fragment, or as the block if there is none.
    pub(crate) fn adopt(&mut self, area: Area, charge: &mut Charge) {
        self.charge.absorb(charge);
        match &mut self.fragments {
            Some(fragments) if self.young.capacity() > Words(0) => fragments.adopt(area),
            _ => {
                self.young = area;
                self.expose();
            }
        }
    }
}

fn made(fragments: &mut Option<Box<Fragments>>) -> Result<&mut Fragments, AllocError> {
    match fragments {
        Some(fragments) => Ok(fragments),
        none => Ok(none.insert(try_box(Fragments::default())?)),
    }
}

fn charged(
    size: Words,
    room: Room,
    charge: &mut Charge,
    memory: Memory,
) -> Result<Area, AllocError> {
    let before = Bytes(charge.bytes());
    room.check(size.bytes())?;
    charge.resize((before + size.bytes()).0)?;
    Area::new(size, memory).inspect_err(|_| charge.force_resize(before.0))
}
