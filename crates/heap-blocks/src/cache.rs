//! Each thread's freed blocks and buffers. Cached memory is charged to nobody.
//!
//! A thread that is ending may already have lost its caches; memory then goes straight to the
//! allocator.

use std::cell::RefCell;
use std::mem;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use crate::allocation::Allocation;
use crate::error::AllocError;
use crate::lane::{LANES, lane};
use crate::small;

const WORD: usize = size_of::<usize>();
const MIN_BLOCK_BYTES: usize = 4096 * WORD;
const LARGE_BLOCK_BYTES: usize = 4 << 20;
const MIN_BUFFER_BYTES: usize = 256;
const MAX_BUFFER_BYTES: usize = 8 << 20;
pub(crate) const LOAN_BYTES: usize = 16 << 20;

/// What the threads of each lane keep, in allocations that are large enough to pay for the counting.
static KEPT: [CachePadded<AtomicIsize>; LANES] =
    [const { CachePadded::new(AtomicIsize::new(0)) }; LANES];

#[inline]
fn count_kept(allocation: &Allocation, sign: isize) {
    if allocation.bytes() >= 32 << 10 {
        KEPT[lane()].fetch_add(sign * allocation.bytes().cast_signed(), Relaxed);
    }
}

/// At most `N` allocations of `MAX_BYTES` in all, oldest first. Slots from `len` up are empty.
struct Shelf<const N: usize, const MAX_BYTES: usize> {
    slots: [Allocation; N],
    len: usize,
    bytes: usize,
}

impl<const N: usize, const MAX_BYTES: usize> Shelf<N, MAX_BYTES> {
    const fn new() -> Self {
        Shelf { slots: [Allocation::EMPTY; N], len: 0, bytes: 0 }
    }

    /// The smallest allocation of `least..=most` bytes; of equals the newest, which is warmest.
    fn take(&mut self, least: usize, most: usize) -> Option<Allocation> {
        let sizes = self.slots[..self.len].iter().map(Allocation::bytes).enumerate().rev();
        let fitting = sizes.filter(|(_, bytes)| (least..=most).contains(bytes));
        let (index, _) = fitting.min_by_key(|&(_, bytes)| bytes)?;
        Some(self.remove(index))
    }

    /// Frees allocations of under `bytes`, oldest first, until they come to as many.
    fn make_way(&mut self, bytes: usize) {
        let mut freed = 0;
        while freed < bytes
            && let Some(index) = self.slots[..self.len].iter().position(|slot| slot.bytes() < bytes)
        {
            freed += self.remove(index).bytes();
        }
    }

    fn put(&mut self, allocation: Allocation) {
        if allocation.bytes() > MAX_BYTES {
            return;
        }
        while self.len == N || self.bytes + allocation.bytes() > MAX_BYTES {
            self.remove(0);
        }
        count_kept(&allocation, 1);
        self.bytes += allocation.bytes();
        self.slots[self.len] = allocation;
        self.len += 1;
    }

    fn remove(&mut self, index: usize) -> Allocation {
        let allocation = mem::replace(&mut self.slots[index], Allocation::EMPTY);
        self.slots[index..self.len].rotate_left(1);
        self.len -= 1;
        self.bytes -= allocation.bytes();
        count_kept(&allocation, -1);
        allocation
    }
}

impl<const N: usize, const MAX_BYTES: usize> Drop for Shelf<N, MAX_BYTES> {
    fn drop(&mut self) {
        self.slots[..self.len].iter().for_each(|allocation| count_kept(allocation, -1));
    }
}

struct Caches {
    blocks: Shelf<8, { (16 << 20) * WORD }>,
    buffers: Shelf<32, MAX_BUFFER_BYTES>,
    loan: Shelf<1, LOAN_BYTES>,
}

impl Caches {
    const fn new() -> Caches {
        Caches { blocks: Shelf::new(), buffers: Shelf::new(), loan: Shelf::new() }
    }
}

thread_local! {
    static CACHES: RefCell<Caches> = const { RefCell::new(Caches::new()) };
}

#[inline]
fn with_caches<R>(f: impl FnOnce(&mut Caches) -> R) -> Option<R> {
    if cfg!(termheap_no_cache) {
        return None;
    }
    CACHES.try_with(|caches| Some(f(&mut *caches.try_borrow_mut().ok()?))).ok()?
}

/// New memory. If the system refuses a large request, what this thread keeps makes way for it.
#[inline]
pub(crate) fn allocate(bytes: usize) -> Result<Allocation, AllocError> {
    Allocation::new(bytes).or_else(|error| {
        if bytes < LARGE_BLOCK_BYTES || cached_bytes() < LARGE_BLOCK_BYTES {
            return Err(error);
        }
        trim_caches();
        Allocation::new(bytes)
    })
}

#[inline]
pub(crate) fn take_block(bytes: usize) -> Option<Allocation> {
    let most = bytes.saturating_mul(2);
    let take = |caches: &mut Caches| {
        let block = caches.blocks.take(bytes, most);
        // A heap that is growing has no more use for the blocks that it grew out of.
        if block.is_none() && bytes >= LARGE_BLOCK_BYTES {
            caches.blocks.make_way(bytes);
        }
        block
    };
    (most >= MIN_BLOCK_BYTES).then(|| with_caches(take)?)?
}

#[inline]
pub(crate) fn put_block(block: Allocation) {
    if block.bytes() >= MIN_BLOCK_BYTES {
        with_caches(|caches| caches.blocks.put(block));
    }
}

fn is_buffer_size(bytes: usize) -> bool {
    bytes >= MIN_BUFFER_BYTES && bytes.is_power_of_two()
}

pub(crate) fn take_buffer(bytes: usize) -> Option<Allocation> {
    is_buffer_size(bytes).then(|| with_caches(|caches| caches.buffers.take(bytes, bytes))?)?
}

pub(crate) fn put_buffer(buffer: Allocation) {
    if is_buffer_size(buffer.bytes()) {
        with_caches(|caches| {
            // One that fills the shelf evicts nothing: a growing binary needs all the smaller
            // sizes again, and their small pages cost more to fault in than its huge ones.
            if buffer.bytes() < MAX_BUFFER_BYTES || caches.buffers.len == 0 {
                caches.buffers.put(buffer);
            }
        });
    }
}

pub(crate) fn take_loan() -> Option<Allocation> {
    with_caches(|caches| caches.loan.take(LOAN_BYTES, LOAN_BYTES))?
}

pub(crate) fn put_loan(loan: Allocation) {
    with_caches(|caches| caches.loan.put(loan));
}

/// The bytes of freed blocks and buffers that this thread keeps for reuse.
pub fn cached_bytes() -> usize {
    with_caches(|caches| caches.blocks.bytes + caches.buffers.bytes + caches.loan.bytes)
        .unwrap_or(0)
        + small::cached_bytes()
}

/// The bytes that all threads keep for reuse, in blocks and buffers of 32 KB and more.
#[doc(hidden)] // For the workspace's own crates.
pub fn all_cached_bytes() -> usize {
    KEPT.iter().map(|kept| kept.load(Relaxed).cast_unsigned()).fold(0, usize::wrapping_add)
}

/// Frees the blocks and buffers that this thread keeps for reuse. Its end does the same.
///
/// ```
/// drop(heap_blocks::Block::new(10_000)?); // this thread may keep it
/// heap_blocks::trim_caches();
/// assert_eq!(heap_blocks::cached_bytes(), 0);
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
pub fn trim_caches() {
    with_caches(|caches| *caches = Caches::new());
    small::trim();
}
