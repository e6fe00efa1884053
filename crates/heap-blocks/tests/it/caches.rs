//! What each thread's caches keep, and which request gets it.

use std::thread;

use heap_blocks::{Block, ByteBuffer, cached_bytes, trim_caches};
use testkit::count_allocations;

use crate::WORD;

const MEGA: usize = 1 << 20;

/// Leaves just these blocks in the cache, or as many as it keeps.
fn offer_blocks(sizes: impl IntoIterator<Item = usize>) {
    trim_caches();
    for words in sizes {
        drop(Block::exact(words).unwrap());
    }
}

/// Leaves just these buffers in the cache, or as many as it keeps.
fn offer_buffers(sizes: impl IntoIterator<Item = usize>) {
    trim_caches();
    drop(sizes.into_iter().map(buffer).collect::<Vec<_>>());
}

fn buffer(bytes: usize) -> ByteBuffer {
    ByteBuffer::with_capacity(bytes).unwrap()
}

/// The size of the block that the cache gives for `words`, if it gives one.
fn cached_block(words: usize) -> Option<usize> {
    // Large blocks bypass the global allocator, so its count cannot tell.
    let cached = cached_bytes();
    let block = Block::new(words).unwrap();
    let (size, was_cached) = (block.words(), cached - cached_bytes() == block.words() * WORD);
    block.free();
    assert!(was_cached || size == words, "new memory has exactly the size asked for");
    was_cached.then_some(size)
}

fn has_buffer(bytes: usize) -> bool {
    let (buffer, allocations) = count_allocations(|| buffer(bytes));
    assert_eq!((buffer.len(), buffer.capacity()), (0, bytes));
    allocations == 0
}

#[test]
fn a_block_serves_requests_from_half_its_size_to_all_of_it() {
    for (words, served) in [(2047, false), (2048, true), (4096, true), (4097, false)] {
        offer_blocks([4096]);
        assert_eq!(cached_block(words), served.then_some(4096), "{words} words");
    }
}

#[test]
fn the_smallest_block_that_fits_is_taken() {
    offer_blocks([9000, 6000, 4999, 7000]);
    let taken = [(); 4].map(|()| cached_block(5000));
    assert_eq!(taken, [Some(6000), Some(7000), Some(9000), None]);
}

#[test]
fn blocks_under_4096_words_are_not_kept() {
    offer_blocks([4095, 1, 0, 4096]);
    assert_eq!(cached_bytes(), 4096 * WORD);
}

#[test]
fn a_ninth_block_evicts_the_oldest() {
    offer_blocks(5000..5009);
    assert_eq!(cached_bytes(), (5001..5009).sum::<usize>() * WORD);
    assert_eq!(cached_block(5000), Some(5001));
}

#[test]
fn at_most_16m_words_are_kept() {
    offer_blocks([6 * MEGA, 10 * MEGA]);
    assert_eq!(cached_bytes(), 16 * MEGA * WORD);
    offer_blocks([6 * MEGA, 10 * MEGA, 4096]);
    assert_eq!(cached_bytes(), (10 * MEGA + 4096) * WORD);
    offer_blocks([4096, 16 * MEGA + 1]);
    assert_eq!(cached_bytes(), 4096 * WORD, "a block that can never be kept evicts nothing");
}

#[test]
fn the_cache_can_be_bypassed() {
    offer_blocks([5000]);
    Block::exact(5000).unwrap().free();
    let mut uncached = ByteBuffer::uncached(256).unwrap();
    uncached.resize(1000, 0).unwrap();
    drop(uncached);
    assert_eq!(cached_bytes(), 5000 * WORD);
}

#[test]
fn any_sequence_of_blocks_follows_the_model() {
    fn property(steps: Vec<(bool, u8)>) {
        trim_caches();
        let mut model: Vec<usize> = Vec::new();
        for (is_request, size) in steps {
            let words = 2000 + 61 * usize::from(size);
            if is_request {
                let fitting = model.iter().copied().filter(|it| (words..=2 * words).contains(it));
                let best = fitting.min();
                assert_eq!(cached_block(words), best);
                if let Some(newest) = model.iter().rposition(|&it| Some(it) == best) {
                    model.remove(newest);
                }
            } else {
                drop(Block::exact(words).unwrap());
                model.extend((words >= 4096).then_some(words));
                model.drain(..model.len().saturating_sub(8));
            }
            assert_eq!(cached_bytes(), model.iter().sum::<usize>() * WORD);
        }
    }
    testkit::check(200, 200, property as fn(_));
}

#[test]
fn only_buffers_of_a_power_of_two_from_256_are_kept() {
    offer_buffers([0, 128, 255, 256, 257, 768, 1024]);
    assert_eq!(cached_bytes(), 256 + 1024);
}

#[test]
fn a_buffer_serves_only_its_own_size() {
    offer_buffers([1024]);
    assert_eq!([512, 1023, 2048, 1024].map(has_buffer), [false, false, false, true]);
}

#[test]
fn at_most_32_buffers_and_8_mb_are_kept() {
    offer_buffers([512].into_iter().chain([256; 32]));
    assert_eq!(cached_bytes(), 32 * 256);
    offer_buffers([4 * MEGA, 4 * MEGA, 16 * MEGA]);
    assert_eq!(cached_bytes(), 8 * MEGA);
    offer_buffers([4 * MEGA, 4 * MEGA, 256]);
    assert_eq!(cached_bytes(), 4 * MEGA + 256);
}

#[test]
fn memory_stays_with_the_thread_that_dropped_it() {
    trim_caches();
    let memory = (Block::new(4096).unwrap(), buffer(256));
    let there = thread::spawn(|| {
        drop(memory);
        cached_bytes()
    });
    assert_eq!((there.join().unwrap(), cached_bytes()), (4096 * WORD + 256, 0));
}

#[test]
fn a_large_request_that_misses_frees_as_much_in_smaller_blocks() {
    offer_blocks([5 * MEGA, MEGA / 2, MEGA / 2, MEGA / 4]);
    Block::new(MEGA).unwrap().free();
    assert_eq!(cached_bytes(), (5 * MEGA + MEGA / 4) * WORD);
}

#[test]
fn small_blocks_are_reused_up_to_a_bound_handed_to_a_busy_thread_and_trimmed() {
    use heap_blocks::small;

    const LIST: usize = 2048;
    /// Takes `count` blocks and frees them. Gives how many came from the allocator.
    fn churn(count: usize) -> u64 {
        let mut blocks = Vec::with_capacity(count);
        let take = || blocks.extend((0..count).map(|_| small::allocate().unwrap()));
        let ((), allocations) = count_allocations(take);
        // SAFETY: each is freed once, and not used again.
        blocks.into_iter().for_each(|block| unsafe { small::free(block) });
        allocations
    }
    let elsewhere = |count| thread::spawn(move || churn(count)).join().unwrap();

    trim_caches();
    churn(3 * LIST);
    assert_eq!((cached_bytes(), churn(LIST)), (LIST * small::WORDS * WORD, 0));
    assert_eq!(elsewhere(LIST), LIST as u64);
    assert_eq!(elsewhere(4 * LIST), 3 * LIST as u64);
    assert_eq!(elsewhere(4 * LIST), 4 * LIST as u64, "a thread's end frees what it handed over");
    churn(3 * LIST);
    trim_caches();
    assert_eq!((cached_bytes(), elsewhere(4 * LIST)), (0, 4 * LIST as u64));
}
