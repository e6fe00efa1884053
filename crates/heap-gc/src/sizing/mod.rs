//! How large each area is. These are pure functions of numbers; nothing here moves a word.
//!
//! All sizes are in words, and the arithmetic saturates.

use heap_blocks::AllocError;

pub(crate) const DEFAULT_MIN_HEAP_WORDS: usize = 233;
pub(crate) const MIN_OFF_HEAP_WORDS: usize = 46_422;
/// A smaller young block is not worth shrinking.
const SHRINK_FROM_WORDS: usize = 8000;
/// A smaller allocation is not worth copying out of.
const RECOPY_FROM_WORDS: usize = 4096;

/// The most that a block grows to merely because its process is busy. It and its successor fit a
/// typical second-level cache together.
const BUSY_MAX_WORDS: usize = 17_731;
/// A busy process gets this many words to allocate for each word of work in a collection.
const BUSY_RATIO: usize = 32;
/// The fixed cost of a collection, as the number of words that could be copied in that time.
const COLLECTION_OVERHEAD_WORDS: usize = 64;

const LAST_SUM: usize = 833_026;

/// The heap sizes up to [`LAST_SUM`]: each is the two before it plus one.
const SUMS: [usize; 23] = {
    let mut sizes = [12; 23];
    sizes[1] = 38;
    let mut index = 2;
    while index < sizes.len() {
        sizes[index] = sizes[index - 1] + sizes[index - 2] + 1;
        index += 1;
    }
    assert!(sizes[22] == LAST_SUM);
    sizes
};

/// The least heap size that holds `words`: 12, 38, 51, 90, 142, 233 and so on to 833,026, and
/// from there a fifth more each time.
#[inline]
pub fn heap_size(words: usize) -> usize {
    if let Some(&size) = SUMS.iter().find(|&&size| size >= words) {
        return size;
    }
    let mut size = LAST_SUM;
    while size < words {
        size = size.saturating_add(size / 5);
    }
    size
}

/// The least capacity that `words` fill to under 75%.
fn with_headroom(words: usize) -> usize {
    words.saturating_add(words / 3).saturating_add(1)
}

pub(crate) fn fragment(request: usize, min_heap: usize, own_fragments: usize) -> usize {
    request.max(min_heap.min(DEFAULT_MIN_HEAP_WORDS)).max(own_fragments)
}

/// Whether a refused request is worth repeating without its `spare` words. A limit is exact, and
/// another thread may have moved it, but a host that lacks a few words lacks the rest too.
pub(crate) fn may_fit_without(spare: usize, error: AllocError) -> bool {
    error != AllocError::OutOfMemory || spare >= 1 << 16
}

pub(crate) fn old_area(mature: usize) -> usize {
    mature.saturating_mul(2)
}

/// What is known before a collection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Before {
    pub(crate) min_heap: usize,
    /// The young block's capacity.
    pub(crate) block: usize,
    /// The words in use in all areas.
    pub(crate) used: usize,
    /// The root slots, which count as a stack.
    pub(crate) roots: usize,
    /// The words in the process's own fragments, less those that came in messages.
    pub(crate) overflow: usize,
    /// Whether the process filled its block by its own allocation.
    pub(crate) busy: bool,
}

impl Before {
    /// Small blocks make a busy process spend its time collecting, so its block may double at
    /// each collection until collecting is a small part of its work.
    fn busy_floor(&self, copied: usize) -> usize {
        if !self.busy {
            return 0;
        }
        let work = copied.saturating_add(self.roots).saturating_add(COLLECTION_OVERHEAD_WORDS);
        work.saturating_mul(BUSY_RATIO).min(self.block.saturating_mul(2)).min(BUSY_MAX_WORDS)
    }

    /// The block after a full sweep that `live` words survive.
    pub(crate) fn after_full(&self, live: usize) -> usize {
        let for_all = heap_size(with_headroom(self.used.saturating_add(self.roots)));
        let needed = live.saturating_add(self.roots);
        let size = if needed < for_all / 4 { with_headroom(needed) } else { for_all };
        heap_size(size.max(self.min_heap).max(self.busy_floor(live)))
    }

    /// The young block after a minor collection that leaves `survivors` in it, and an old area
    /// of capacity `old`.
    pub(crate) fn after_minor(&self, survivors: usize, old: usize) -> usize {
        let needed = survivors.saturating_add(self.roots);
        let size = if self.overflow > 0 && self.overflow >= self.block / 4 {
            self.block.saturating_add(self.overflow)
        } else if self.block > SHRINK_FROM_WORDS && needed < self.block / 4 {
            needed * 3
        } else {
            self.block
        };
        let floor = with_headroom(needed).max(old / 8).max(self.min_heap);
        heap_size(size.max(floor).max(self.busy_floor(survivors)))
    }
}

/// The most that a new block may hold when `budget` words remain after the buffers.
pub(crate) fn budget_cap(live: usize, budget: usize) -> usize {
    live + budget.saturating_sub(live) / 2
}

/// Whether the survivors should leave an allocation that is far larger than its capacity.
pub(crate) fn worth_recopying(allocation: usize, capacity: usize) -> bool {
    allocation > RECOPY_FROM_WORDS && allocation > capacity.saturating_mul(4)
}

/// The off-heap words at which the next collection is wanted, with `free` words left in a budget.
pub(crate) fn off_heap_limit(survivors: usize, live: usize, free: Option<usize>) -> usize {
    let limit = survivors.saturating_add(survivors.max(live)).max(MIN_OFF_HEAP_WORDS);
    free.map_or(limit, |free| limit.min(survivors.saturating_add(free / 2)))
}

/// Whether buffers need a full sweep although they never reached their limit. Each minor collection
/// counts dead old buffers as survivors, so frequent ones keep the limit ahead of them for ever.
pub(crate) fn off_heap_has_crept(survivors: usize, settled_limit: usize) -> bool {
    survivors / 2 > settled_limit
}

#[cfg(test)]
mod tests {
    use super::*;

    fn before(block: usize) -> Before {
        Before { min_heap: 233, block, used: block, ..Before::default() }
    }

    #[test]
    fn heap_sizes_follow_the_series() {
        let series = std::iter::successors(Some(12), |&size| Some(heap_size(size + 1)));
        let sizes: Vec<usize> = series.take(25).collect();
        assert_eq!(sizes[..7], [12, 38, 51, 90, 142, 233, 376]);
        assert_eq!(sizes[22..], [833_026, 999_631, 1_199_557]);
        assert_eq!(heap_size(usize::MAX), usize::MAX);
        assert_eq!(heap_size(BUSY_MAX_WORDS), BUSY_MAX_WORDS);
    }

    #[test]
    fn fragments_double() {
        assert_eq!(fragment(3, 233, 0), 233);
        assert_eq!(fragment(3, 12, 0), 12);
        assert_eq!(fragment(3, 10_958, 0), 233);
        assert_eq!(fragment(3, 233, 5000), 5000);
        assert_eq!(fragment(9000, 233, 5000), 9000);
    }

    #[test]
    fn a_full_sweep_leaves_headroom_and_shrinks_when_little_lives() {
        assert_eq!(before(740).after_full(740), 987);
        assert_eq!(Before { roots: 1, ..before(740) }.after_full(740), 1598);
        assert_eq!(before(100_000).after_full(50_000), 196_650);
        assert_eq!(before(100_000).after_full(1000), 1598);
        assert_eq!(before(100_000).after_full(0), 233);
    }

    #[test]
    fn a_minor_collection_keeps_grows_or_shrinks_the_block() {
        assert_eq!(before(6772).after_minor(0, 0), 6772);
        assert_eq!(before(6772).after_minor(6000, 0), 10_958);
        assert_eq!(before(46_422).after_minor(20_000, 0), 46_422);
        assert_eq!(before(46_422).after_minor(500, 0), 1598);
        assert_eq!(Before { overflow: 12_000, ..before(46_422) }.after_minor(0, 0), 75_113);
        assert_eq!(Before { overflow: 11_000, ..before(46_422) }.after_minor(0, 0), 233);
    }

    #[test]
    fn floors_win_over_the_shrink() {
        assert_eq!(before(46_422).after_minor(0, 80_000), 10_958);
        assert_eq!(Before { roots: 100_000, ..before(46_422) }.after_minor(0, 0), 196_650);
        assert_eq!(Before { min_heap: 28_690, ..before(46_422) }.after_minor(0, 0), 28_690);
    }

    #[test]
    fn a_busy_block_grows_by_steps_to_a_bound() {
        let busy = |block| Before { busy: true, ..before(block) };
        assert_eq!(busy(233).after_minor(0, 0), 610);
        assert_eq!(busy(2586).after_minor(0, 0), 2586);
        assert_eq!(busy(BUSY_MAX_WORDS).after_minor(2000, 0), BUSY_MAX_WORDS);
    }

    #[test]
    fn limits_follow_the_survivors_and_the_budget() {
        assert_eq!(off_heap_limit(10, 10, None), 46_422);
        assert_eq!(off_heap_limit(50_000, 10, None), 100_000);
        assert_eq!(off_heap_limit(50_000, 70_000, None), 120_000);
        assert_eq!(off_heap_limit(50_000, 70_000, Some(1000)), 50_500);
        assert_eq!(budget_cap(100, 1100), 600);
        assert_eq!(budget_cap(100, 50), 100);
        assert!(worth_recopying(5000, 1000) && !worth_recopying(5000, 1250));
        assert!(!worth_recopying(4096, 12));
    }
}
