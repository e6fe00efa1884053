//! What tells one heap's handles from another's.
//!
//! Invariant: no two living heaps share a number. A heap that inherits a number starts its
//! generations above all that earlier owners used, so 32 bits serve any number of short lives.

use std::sync::{Mutex, MutexGuard, PoisonError};

use heap_blocks::{AllocError, Limit};

/// A number is not handed on beyond this, so that each heap has nearly all 2^24 generations.
const LAST_INHERITED_GENERATION: u32 = 1 << 16;

struct Numbers {
    next: u32,
    /// Numbers of ended heaps, each with its first unused generation.
    returned: Vec<(u32, u32)>,
}

fn numbers() -> MutexGuard<'static, Numbers> {
    static NUMBERS: Mutex<Numbers> = Mutex::new(Numbers { next: 0, returned: Vec::new() });
    NUMBERS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Identity {
    pub(crate) number: u32,
    /// The generation of a slot's first object.
    pub(crate) first_generation: u32,
    /// No handle of this heap has a higher generation.
    last_generation: u32,
}

impl Identity {
    pub(crate) fn new() -> Result<Identity, AllocError> {
        let mut numbers = numbers();
        let (number, first_generation) = match numbers.returned.pop() {
            Some(inherited) => inherited,
            None => {
                let number = numbers.next;
                let exhausted = || Limit::Identifiers.exceeded(usize::MAX, number as usize);
                numbers.next = number.checked_add(1).ok_or_else(exhausted)?;
                (number, 1)
            }
        };
        Ok(Identity { number, first_generation, last_generation: first_generation })
    }

    /// A sweep raises a slot's generation by one at most.
    pub(crate) fn count_sweep(&mut self) {
        self.last_generation = self.last_generation.saturating_add(1);
    }

    #[cfg(test)]
    pub(crate) fn skip_to(&mut self, generation: u32) {
        (self.first_generation, self.last_generation) = (generation, generation);
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        let mut numbers = numbers();
        if self.last_generation < LAST_INHERITED_GENERATION
            && numbers.returned.try_reserve(1).is_ok()
        {
            numbers.returned.push((self.number, self.last_generation + 1));
        }
    }
}
