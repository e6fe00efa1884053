//! Property tests that run the same cases every time.

use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};

/// Runs `cases` cases of `property` on inputs of about `size`, and shrinks a failing one.
///
/// The seed is fixed; the variable `TERMHEAP_SEED` chooses another. An emulated or sanitized build runs a tenth of
/// the cases.
pub fn check(cases: u64, size: usize, property: impl Testable) {
    let seed = std::env::var("TERMHEAP_SEED")
        .map_or(0x7e53, |seed| seed.parse().expect("TERMHEAP_SEED is a number"));
    let cases = if cfg!(termheap_slow) { cases.div_ceil(10) } else { cases };
    QuickCheck::new().rng(Gen::from_size_and_seed(size, seed)).tests(cases).quickcheck(property);
}

/// An evenly drawn number in `0..bound`.
pub fn below(generator: &mut Gen, bound: usize) -> usize {
    // Arbitrary integers favour edge values, so mix two of them.
    let bits = u64::arbitrary(generator) ^ u64::arbitrary(generator).rotate_left(29);
    ((bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % bound as u64) as usize
}
