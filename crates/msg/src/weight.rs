//! What a message counts for among the bytes of its mailbox.

use std::num::NonZeroUsize;

use hashbrown::HashSet;
use heap_blocks::units::Bytes;
use heap_blocks::{AllocError, small};
use off_heap::Chain;
use term_abi::word;

/// The bytes that a message keeps alive: its own, and each of its buffers once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Weight(NonZeroUsize);

impl Weight {
    /// One small block, which is all that most messages take.
    pub(crate) const LEAST: Weight = Weight(NonZeroUsize::new(small::WORDS * word::BYTES).unwrap());

    #[inline]
    pub(crate) fn new(bytes: Bytes) -> Weight {
        Weight(NonZeroUsize::new(bytes.0).map_or(Weight::LEAST.0, |own| own.max(Weight::LEAST.0)))
    }

    #[inline]
    pub(crate) fn bytes(self) -> usize {
        self.0.get()
    }

    /// The bytes over [`LEAST`](Self::LEAST).
    #[inline]
    pub(crate) fn excess(self) -> u64 {
        (self.bytes() - Weight::LEAST.bytes()) as u64
    }

    #[inline]
    pub(crate) fn plus(self, more: Bytes) -> Weight {
        Weight(self.0.saturating_add(more.0))
    }
}

/// The bytes of the buffers that the cells of `chain` name, each once.
#[inline]
pub(crate) fn buffer_bytes(chain: &Chain) -> Result<Bytes, AllocError> {
    if chain.is_empty() { Ok(Bytes(0)) } else { add_distinct(chain) }
}

fn add_distinct(chain: &Chain) -> Result<Bytes, AllocError> {
    // Most messages name a few buffers, and need no table. No buffer has the address 0.
    let (mut few, mut others, mut total) = ([0; 8], HashSet::new(), 0usize);
    for (buffer, Bytes(bytes)) in chain.buffers() {
        let is_new = match few.iter_mut().find(|seen| **seen == buffer || **seen == 0) {
            Some(place) => std::mem::replace(place, buffer) == 0,
            None => {
                others.try_reserve(1).or(Err(AllocError::OutOfMemory))?;
                others.insert(buffer)
            }
        };
        total = total.saturating_add(if is_new { bytes } else { 0 });
    }
    Ok(Bytes(total))
}
