//! The 64 bits that name an object: its slot and its generation.
//!
//! Invariant: no two objects, in any arenas of any heaps over the life of the program, have the
//! same key. So comparing a handle with the key in its slot rules out stale and foreign handles
//! at once.
//!
//! From the top, a key is the slot's index, the generation, and six bits that say where the index
//! starts. An index is only as wide as it needs to be, and each width has one program-wide counter
//! of generations. An arena draws from it at most once between two sweeps, and only when all
//! narrower slots are taken. A counter therefore lasts for some 2^50 collections of the smallest
//! arenas, or 2^57 objects marked in larger ones.

use std::num::NonZeroU64;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const SHIFT_BITS: u32 = 6;
const LEAST_INDEX_BITS: u32 = 8;
const WIDTHS: usize = (u32::BITS - LEAST_INDEX_BITS + 1) as usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub(crate) NonZeroU64);

impl Key {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.get().wrapping_shr(self.0.get() as u32) as usize
    }

    pub(crate) fn generation(self) -> u64 {
        (self.0.get() & !u64::MAX.wrapping_shl(self.0.get() as u32)) >> SHIFT_BITS
    }
}

/// A key with no index yet, which one arena may give once to each slot of one width.
#[derive(Clone, Copy)]
pub(crate) struct Generation(NonZeroU64);

impl Generation {
    /// Covers no slot.
    pub(crate) const NONE: Generation = Generation(NonZeroU64::MIN);

    pub(crate) fn covers(self, index: usize) -> bool {
        self.0.get() % (1 << SHIFT_BITS) == u64::from(u64::BITS - width(index))
    }

    #[inline]
    pub(crate) fn key(self, index: usize) -> Key {
        Key(self.0 | (index as u64).wrapping_shl(self.0.get() as u32))
    }
}

fn width(index: usize) -> u32 {
    (usize::BITS - index.leading_zeros()).max(LEAST_INDEX_BITS)
}

/// The generations drawn so far, for each width.
pub(crate) struct Generations([AtomicU64; WIDTHS]);

pub(crate) static GENERATIONS: Generations = Generations([const { AtomicU64::new(0) }; WIDTHS]);

impl Generations {
    /// A new generation for the slots as wide as `index`, unless it would wrap.
    pub(crate) fn draw(&self, index: usize) -> Option<Generation> {
        let shift = u64::BITS - width(index);
        let counter = &self.0[(width(index) - LEAST_INDEX_BITS) as usize];
        let next = |drawn: u64| (drawn < 1 << (shift - SHIFT_BITS)).then_some(drawn + 1);
        let number = counter.fetch_update(Relaxed, Relaxed, next).ok()?;
        NonZeroU64::new(number << SHIFT_BITS | u64::from(shift)).map(Generation)
    }

    /// Counters of which the narrowest has only `left` generations.
    #[cfg(test)]
    pub(crate) fn nearly_spent(left: u64) -> Generations {
        let counters = Generations([const { AtomicU64::new(0) }; WIDTHS]);
        counters.0[0].store((1 << (u64::BITS - LEAST_INDEX_BITS - SHIFT_BITS)) - left, Relaxed);
        counters
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_gives_back_its_index_and_generation_at_every_width() {
        let generations = Generations::nearly_spent(1);
        let last = generations.draw(0).unwrap().key(255);
        assert_eq!((last.index(), last.generation()), (255, (1 << 50) - 1));
        for bits in 9..=32 {
            let (lowest, highest) = (1 << (bits - 1), u32::MAX as usize >> (32 - bits));
            generations.draw(lowest).unwrap();
            let second = generations.draw(highest).unwrap();
            assert!(second.covers(lowest) && !second.covers(lowest - 1));
            for index in [lowest, highest] {
                assert_eq!((second.key(index).index(), second.key(index).generation()), (index, 1));
            }
        }
    }
}
