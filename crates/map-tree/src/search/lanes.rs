//! Comparing a small integer with all the keys of a node at once.
//!
//! The slots follow the keys, so a node that is half full has 16 words from its first key. Vector
//! code compares all 16 and ignores the lanes past the last key.

use term_abi::Word;

use crate::node::Node;

/// A way to compare words.
pub(super) trait Lanes {
    /// How many keys are at most `key`, if they ascend as signed words. Never more than there are.
    ///
    /// # Safety
    ///
    /// The processor has the instructions.
    unsafe fn count_up_to(node: Node, key: Word) -> usize;
}

pub(super) struct Portable;

impl Lanes for Portable {
    #[inline(always)]
    unsafe fn count_up_to(node: Node, key: Word) -> usize {
        node.keys().iter().map(|&other| usize::from(other as isize <= key as isize)).sum()
    }
}

/// The best that every processor of the target has.
#[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
pub(super) type Baseline = Portable;
/// The best that every processor of the target has.
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub(super) type Baseline = Neon;

#[cfg(target_arch = "x86_64")]
pub(super) struct Avx2;

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    #[inline(always)]
    pub(super) fn is_available() -> bool {
        size_of::<Word>() == 8 && is_x86_feature_detected!("avx2")
    }
}

#[cfg(target_arch = "x86_64")]
impl Lanes for Avx2 {
    #[inline(always)]
    unsafe fn count_up_to(node: Node, key: Word) -> usize {
        use std::arch::x86_64::*;
        // SAFETY: the caller's obligation, and the 16 words lie in a node that is half full.
        unsafe {
            if node.len() < term_abi::layout::map_node::MIN_KEYS {
                return Portable::count_up_to(node, key);
            }
            let (probe, keys) = (_mm256_set1_epi64x(key as i64), node.key_ptr().cast::<__m256i>());
            let low = _mm256_packs_epi32(
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys), probe),
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys.add(1)), probe),
            );
            let high = _mm256_packs_epi32(
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys.add(2)), probe),
                _mm256_cmpgt_epi64(_mm256_loadu_si256(keys.add(3)), probe),
            );
            // Packing leaves two bytes a key, and interleaves the halves of each vector.
            let in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            let bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), in_order);
            let above = u64::from(_mm256_movemask_epi8(bytes) as u32);
            (above | 1 << (2 * node.len())).trailing_zeros() as usize / 2
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub(super) struct Neon;

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
impl Lanes for Neon {
    #[inline(always)]
    unsafe fn count_up_to(node: Node, key: Word) -> usize {
        use std::arch::aarch64::*;
        // SAFETY: the target has NEON, and the 16 words lie in a node that is half full.
        unsafe {
            if size_of::<Word>() != 8 || node.len() < term_abi::layout::map_node::MIN_KEYS {
                return Portable::count_up_to(node, key);
            }
            let (probe, keys) = (vdupq_n_s64(key as i64), node.key_ptr().cast::<i64>());
            let two = |at| vmovn_u64(vcgtq_s64(vld1q_s64(keys.add(at)), probe));
            let four = |at| vmovn_u32(vcombine_u32(two(at), two(at + 2)));
            let eight = |at| vmovn_u16(vcombine_u16(four(at), four(at + 4)));
            // Narrowing once more leaves four bits a key.
            let nibbles = vshrn_n_u16::<4>(vreinterpretq_u16_u8(vcombine_u8(eight(0), eight(8))));
            let above = vget_lane_u64::<0>(vreinterpret_u64_u8(nibbles));
            node.len().min(above.trailing_zeros() as usize / 4)
        }
    }
}

/// Asks for a cache line. The address need not be valid.
#[inline(always)]
pub(super) fn prefetch(address: *const Word) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86_64 has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// Asks for the lines behind a node's keys, so that the slot arrives while they are searched.
#[inline(always)]
pub(super) fn prefetch_slots(node: Node) {
    for words in [15, 23, 31] {
        prefetch(node.key_ptr().wrapping_add(words));
    }
}

#[cfg(test)]
mod tests {
    use term_abi::layout::map_node::MAX_KEYS;
    use term_abi::word::{self, MAX_SMALL, MIN_SMALL, small};

    use super::*;

    /// Slots of both signs stand behind the keys, where vector code must ignore them.
    fn check<L: Lanes>() {
        for (len, slot) in (1..=MAX_KEYS).flat_map(|len| [(len, MIN_SMALL), (len, MAX_SMALL)]) {
            let keys: Vec<isize> = (0..len as isize).map(|n| 2 * n - 9).collect();
            let mut cell = vec![word::header(term_abi::Kind::MapNode, 2 + 2 * len), len, 1];
            cell.extend(keys.iter().chain(&vec![slot; len]).map(|&n| small(n)));
            for probe in (-11..24).chain([MIN_SMALL, MAX_SMALL]) {
                // SAFETY: the cell is a leaf, and callers name instructions that the processor has.
                let count = unsafe {
                    L::count_up_to(Node::from_word(word::boxed(cell.as_ptr())), small(probe))
                };
                assert_eq!(count, keys.partition_point(|&key| key <= probe), "{probe} in {len}");
            }
        }
    }

    #[test]
    fn every_search_counts_the_keys_up_to_the_probe() {
        check::<Portable>();
        check::<Baseline>();
        #[cfg(target_arch = "x86_64")]
        if Avx2::is_available() {
            check::<Avx2>();
        }
    }
}
