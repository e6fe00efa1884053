//! How a heap is sized, limited and checked.

use crate::sizing::HeapSize;

/// A mode for finding rooting bugs, in release builds too.
///
/// Every safepoint collects. The heap is verified before and after, freed memory is overwritten,
/// and the thread's caches are bypassed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stress {
    /// Minor collections, unless a full one is due anyway.
    Minor,
    /// Full collections.
    Full,
    /// One kind, then the other.
    Alternating,
}

/// The settings of one heap.
///
/// ```
/// # let account = heap_blocks::Account::new(None)?;
/// let mut options = heap_gc::HeapOptions::default();
/// options.max_heap_bytes = Some(100_000);
/// let mut heap = heap_gc::Heap::new(&account, options);
/// assert!(heap.check_room(1000).is_ok() && heap.check_room(100_000).is_err());
/// # Ok::<(), heap_gc::HeapError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapOptions {
    /// The least size of the young block, rounded up to a heap size. The default is 233.
    pub min_heap_words: usize,
    /// A size for the first block in place of the minimum, for a heap that may well stay tiny.
    pub first_block_words: Option<usize>,
    /// The most bytes for the block, old area, fragments and the buffers held. None by default.
    pub max_heap_bytes: Option<usize>,
    /// Fails the heap instead of letting it collect without end near its limit. Once three collections
    /// in a row have left more than this share of its budget alive, or of what the account can give
    /// it, it is refused all beyond that share with `Limit::LiveData`. None by default.
    pub max_live_percent: Option<u8>,
    /// Collects fully after this many minor collections in a row. Never, by default.
    pub fullsweep_after: Option<u32>,
    /// Keeps pauses from growing with the heap: the young block has a cap, and a large old generation
    /// stays where it is and is collected in steps. An owned update must then ask
    /// [`Heap::may_overwrite`](crate::Heap::may_overwrite). Off by default.
    pub bounded_pauses: bool,
    /// Off by default.
    pub stress: Option<Stress>,
}

impl Default for HeapOptions {
    fn default() -> HeapOptions {
        HeapOptions {
            min_heap_words: HeapSize::DEFAULT.words().0,
            first_block_words: None,
            max_heap_bytes: None,
            max_live_percent: None,
            fullsweep_after: None,
            bounded_pauses: false,
            stress: None,
        }
    }
}
