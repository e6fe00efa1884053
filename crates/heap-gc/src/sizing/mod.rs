//! How large each area is. These are pure functions of numbers; nothing here moves a word.

use heap_blocks::AllocError;
use heap_blocks::units::Words;

/// The off-heap words that a heap may hold before they first cause a collection.
pub(crate) const MIN_OFF_HEAP: Words = Words(46_422);
/// A smaller young block is not worth shrinking.
const SHRINK_FROM: Words = Words(8000);
/// A smaller allocation is not worth copying out of.
const RECOPY_FROM: Words = Words(4096);

/// The most that a block grows to merely because its process is busy. It and its successor fit a
/// typical second-level cache together.
const BUSY_MAX: Words = Words(17_731);
/// A busy process gets this many words to allocate for each word of work in a collection.
const BUSY_RATIO: usize = 32;
/// The fixed cost of a collection, as the number of words that could be copied in that time.
const COLLECTION_OVERHEAD: Words = Words(64);
/// Waiting and being woken takes at least as long as a program does to allocate this much.
const WAIT: Words = Words(96);
/// Filling this many words of a buffer takes about as long as visiting a root.
const BUFFER_WORDS_PER_ROOT: usize = 4;

const LAST_SUM: usize = 833_026;

/// Each is the two before it plus one up to [`LAST_SUM`], and then a fifth more, until it saturates.
const HEAP_SIZES: &[usize; 256] = &{
    let (mut sizes, mut index) = ([12usize; 256], 2);
    sizes[1] = 38;
    while index < sizes.len() {
        let last = sizes[index - 1];
        sizes[index] =
            last.saturating_add(if last < LAST_SUM { sizes[index - 2] + 1 } else { last / 5 });
        index += 1;
    }
    assert!(sizes[22] == LAST_SUM && sizes[255] == usize::MAX);
    sizes
};

/// A heap size, in one byte.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeapSize(u8);

impl HeapSize {
    pub(crate) const DEFAULT: HeapSize = HeapSize(5);

    #[inline]
    pub(crate) fn holding(words: Words) -> HeapSize {
        HeapSize(HEAP_SIZES.iter().position(|&size| size >= words.0).map_or(u8::MAX, |at| at as u8))
    }

    #[inline]
    pub(crate) const fn words(self) -> Words {
        Words(HEAP_SIZES[self.0 as usize])
    }
}

/// The least heap size that holds `words`: 12, 38, 51, 90, 142, 233 and so on to 833,026, and
/// from there a fifth more each time.
///
/// ```
/// assert_eq!([1, 200, 233].map(heap_gc::heap_size), [12, 233, 233]);
/// ```
#[inline]
pub fn heap_size(words: usize) -> usize {
    HeapSize::holding(Words(words)).words().0
}

fn rounded(words: Words) -> Words {
    Words(heap_size(words.0))
}

/// The least capacity that `words` fill to under 75%.
fn with_headroom(words: Words) -> Words {
    words + words / 3 + Words(1)
}

/// The least sizes of a heap's block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Minimum {
    pub(crate) heap: Words,
    /// Until the first collection; 0 for the same.
    pub(crate) first: Words,
}

impl Minimum {
    pub(crate) fn first_block(self, request: Words, free: Option<Words>) -> Words {
        let size = if self.first > Words(0) { self.first } else { self.heap };
        size.min(free.map_or(Words::MAX, |free| budget_cap(request, free))).max(request)
    }

    /// Fragments double, `so_far` being the capacity of those before.
    pub(crate) fn fragment(self, request: Words, so_far: Words, free: Option<Words>) -> Words {
        let size = self.heap.min(HeapSize::DEFAULT.words()).max(so_far);
        size.min(free.unwrap_or(Words::MAX)).max(request)
    }
}

/// The size to try after a fragment of `refused` was. When the system is out of memory it is never
/// under an eighth of those `so_far`: ever smaller ones would only put off the failure, at a crawl.
pub(crate) fn smaller_fragment(
    refused: Words,
    request: Words,
    so_far: Words,
    error: AllocError,
) -> Option<Words> {
    let smaller = match error {
        AllocError::OutOfMemory => (refused / 2).max(so_far / 8).max(request),
        _ => request,
    };
    (smaller < refused && may_fit_without(refused - smaller, error)).then_some(smaller)
}

/// Whether a refused request is worth repeating without its `spare` words. A limit is exact, and
/// another thread may have moved it, but a host that lacks a few words lacks the rest too.
pub(crate) fn may_fit_without(spare: Words, error: AllocError) -> bool {
    error != AllocError::OutOfMemory || spare >= Words(1 << 16)
}

pub(crate) fn old_area(mature: Words) -> Words {
    mature * 2
}

/// What is known before a collection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Before {
    pub(crate) min_heap: Words,
    /// The young block's capacity.
    pub(crate) block: Words,
    /// The words in use in all areas.
    pub(crate) used: Words,
    /// The root slots, which count as a stack.
    pub(crate) roots: Words,
    /// The words in the process's own fragments, less those that came in messages.
    pub(crate) overflow: Words,
    /// Whether the process filled its block by its own allocation.
    pub(crate) busy: bool,
    /// How often it has waited meanwhile.
    pub(crate) waits: usize,
}

impl Before {
    /// Small blocks make a busy process spend its time collecting, so its block may double at
    /// each collection until collecting is a small part of its work.
    fn busy_floor(&self, copied: Words) -> Words {
        if !self.busy {
            return Words(0);
        }
        let work = copied + self.roots + COLLECTION_OVERHEAD;
        (work * BUSY_RATIO - WAIT * self.waits).min(self.block * 2).min(BUSY_MAX)
    }

    /// The block after a full collection that `live` words survive.
    pub(crate) fn after_full(&self, live: Words) -> Words {
        let for_all = rounded(with_headroom(self.used + self.roots));
        let needed = live + self.roots;
        let size = if needed < for_all / 4 { with_headroom(needed) } else { for_all };
        rounded(size.max(self.min_heap).max(self.busy_floor(live)))
    }

    /// The young block after a minor collection that leaves `survivors` in it, and an old area
    /// of capacity `old`.
    pub(crate) fn after_minor(&self, survivors: Words, old: Words) -> Words {
        let needed = survivors + self.roots;
        let size = if self.overflow > Words(0) && self.overflow >= self.block / 4 {
            self.block + self.overflow
        } else if self.block > SHRINK_FROM && needed < self.block / 4 {
            needed * 3
        } else {
            self.block
        };
        let floor = with_headroom(needed).max(old / 8).max(self.min_heap);
        rounded(size.max(floor).max(self.busy_floor(survivors)))
    }
}

/// The most that a new block may hold when `budget` words remain after the buffers.
pub(crate) fn budget_cap(live: Words, budget: Words) -> Words {
    live + (budget - live) / 2
}

/// Whether the survivors should leave an allocation that is far larger than its capacity.
pub(crate) fn worth_recopying(allocation: Words, capacity: Words) -> bool {
    allocation > RECOPY_FROM && allocation > capacity * 4
}

/// The words of new buffers that pay for a minor collection with these survivors and roots.
pub(crate) fn collection_work(young: Words, roots: Words) -> Words {
    young.max(roots * BUFFER_WORDS_PER_ROOT)
}

/// The off-heap words that survived a collection.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Survivors {
    pub(crate) all: Words,
    /// Those that this heap answers for. Only they let it hold more garbage, or else every holder of
    /// one large buffer could hold as much again.
    pub(crate) own: Words,
}

impl Survivors {
    /// The off-heap words at which the next collection is wanted, with `free` words left in a budget.
    pub(crate) fn limit(self, work: Words, free: Option<Words>) -> Words {
        let allowance = self.own.max(work).max(MIN_OFF_HEAP - self.own);
        self.all + allowance.min(free.map_or(Words::MAX, |free| free / 2))
    }

    /// Twice the limit, counting what others answer for once.
    pub(crate) fn creep_limit(self, limit: Words) -> Words {
        limit + (limit - (self.all - self.own))
    }
}

mod pauses;
#[cfg(test)]
mod tests;

pub(crate) use pauses::Pauses;
