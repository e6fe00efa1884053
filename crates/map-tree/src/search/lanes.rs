//! Comparing a small integer with all the keys of a node at once.
//!
//! The slots follow the keys, so a node that is half full has 16 words from its first key. Vector
//! code compares all 16 and ignores the lanes past the last key.

use term_abi::layout::map_node::MAX_KEYS;
use term_abi::word;

use crate::cell::Node;
use crate::live::{Live, prefetch};

/// A way to compare words. A value of the type proves that the processor has its instructions.
pub(super) trait Lanes: Copy {
    /// How many of the first `len` words are at most `key`, if they ascend as signed words.
    fn count(self, words: &[Live; MAX_KEYS], len: usize, key: Live) -> usize;
}

/// How many of a node's `len` keys are at most `key`. Never more than there are, whatever they are.
#[inline(always)]
pub(super) fn count_up_to(lanes: impl Lanes, traced: &[Live], len: usize, key: Live) -> usize {
    match traced.first_chunk() {
        Some(words) => lanes.count(words, len, key),
        // A root may have fewer. Its length is easier to foresee than the key's place, so all are compared.
        None => traced[..len]
            .iter()
            .filter(|other| other.word() as isize <= key.word() as isize)
            .count(),
    }
}

/// The best that every processor of the target has.
#[derive(Clone, Copy)]
pub(super) struct Baseline;

impl Lanes for Baseline {
    #[cfg(not(all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_pointer_width = "64"
    )))]
    #[inline(always)]
    fn count(self, words: &[Live; MAX_KEYS], len: usize, key: Live) -> usize {
        words[..len]
            .iter()
            .map(|other| usize::from(other.word() as isize <= key.word() as isize))
            .sum()
    }

    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_pointer_width = "64"))]
    #[inline(always)]
    fn count(self, words: &[Live; MAX_KEYS], len: usize, key: Live) -> usize {
        use std::arch::aarch64::*;
        // SAFETY: the target has NEON, and the eight loads are the sixteen words.
        let above = unsafe {
            let (probe, keys) = (vdupq_n_s64(key.word() as i64), words.as_ptr().cast::<i64>());
            let two = |at| vmovn_u64(vcgtq_s64(vld1q_s64(keys.add(at)), probe));
            let four = |at| vmovn_u32(vcombine_u32(two(at), two(at + 2)));
            let eight = |at| vmovn_u16(vcombine_u16(four(at), four(at + 4)));
            // Narrowing once more leaves four bits a key.
            let nibbles = vshrn_n_u16::<4>(vreinterpretq_u16_u8(vcombine_u8(eight(0), eight(8))));
            vget_lane_u64::<0>(vreinterpret_u64_u8(nibbles))
        };
        len.min(above.trailing_zeros() as usize / 4)
    }
}

#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    /// With it comes the instruction that counts bits.
    #[inline(always)]
    pub(super) fn detect() -> Option<Avx2> {
        let has_both = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        (word::BYTES == 8 && has_both).then_some(Avx2(()))
    }
}

#[cfg(target_arch = "x86_64")]
impl Lanes for Avx2 {
    #[inline(always)]
    fn count(self, words: &[Live; MAX_KEYS], len: usize, key: Live) -> usize {
        use std::arch::x86_64::*;
        // SAFETY: `self` proves AVX2 and words of 8 bytes, so the four loads are the sixteen words.
        let above = unsafe {
            let (probe, keys) =
                (_mm256_set1_epi64x(key.word() as i64), words.as_ptr().cast::<__m256i>());
            let low = _mm256_packs_epi32(
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys), probe),
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys.add(1)), probe),
            );
            let high = _mm256_packs_epi32(
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys.add(2)), probe),
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys.add(3)), probe),
            );
            _mm256_movemask_epi8(_mm256_packs_epi16(low, high)) as u32
        };
        /// For each number of keys, one of the two bits that packing leaves of each. It interleaves
        /// the halves of the vectors.
        const KEYS: [u32; 2 * MAX_KEYS] = {
            let (mut masks, mut key) = ([0; _], 0);
            while key < MAX_KEYS {
                masks[key + 1] = masks[key] | 1 << (key / 2 % 2 * 16 + key / 4 * 4 + key % 2 * 2);
                key += 1;
            }
            masks
        };
        (!above & KEYS[len % KEYS.len()]).count_ones() as usize
    }
}

/// Asks for the last cache lines of a node, so that its slots arrive while it is searched.
#[inline(always)]
pub(super) fn prefetch_rest(node: Node) {
    for words in [15, 23, 31] {
        prefetch(node.traced().as_ptr().addr() + words * word::BYTES);
    }
}

#[cfg(test)]
mod tests {
    use term_abi::word::{MAX_SMALL, MIN_SMALL, small};

    use super::*;

    /// Slots of both signs stand behind the keys, where vector code must ignore them.
    fn check(lanes: impl Lanes) {
        // SAFETY: an immediate is always live.
        let live = |number| unsafe { Live::new(small(number)) };
        for (len, slot) in (1..=MAX_KEYS).flat_map(|len| [(len, MIN_SMALL), (len, MAX_SMALL)]) {
            let keys: Vec<isize> = (0..len as isize).map(|n| 2 * n - 9).collect();
            let traced: Vec<_> = keys.iter().chain(&vec![slot; len]).map(|&n| live(n)).collect();
            for probe in (-11..24).chain([MIN_SMALL, MAX_SMALL]) {
                let count = count_up_to(lanes, &traced, len, live(probe));
                assert_eq!(count, keys.partition_point(|&key| key <= probe), "{probe} in {len}");
            }
        }
    }

    #[test]
    fn every_search_counts_the_keys_up_to_the_probe() {
        check(Baseline);
        #[cfg(target_arch = "x86_64")]
        Avx2::detect().into_iter().for_each(check);
    }
}
