//! Property tests that run the same cases every time.

use quickcheck::{Arbitrary, Gen, QuickCheck, Testable};

/// Runs `cases` cases of `property` on inputs of about `size`, and shrinks a failing one. A discarded case does not
/// count, so a property that discards nearly all of them fails.
///
/// The seed is fixed. The variable `TERMHEAP_SEED` chooses another, and `TERMHEAP_TIMES` multiplies the cases. An
/// emulated or sanitized build runs a tenth of them.
pub fn check(cases: u64, size: usize, property: impl Testable) {
    let seed = setting("TERMHEAP_SEED").unwrap_or(0x7e53);
    let cases = if cfg!(termheap_slow) { cases.div_ceil(10) } else { cases };
    let cases = cases * setting("TERMHEAP_TIMES").unwrap_or(1);
    // The harness shows this if the test fails.
    println!("{cases} cases with TERMHEAP_SEED={seed}");
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(size, seed))
        .tests(cases)
        .min_tests_passed(cases)
        .max_tests(100 * cases)
        .quickcheck(property);
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a number, and is {text:?}")))
}

/// An evenly drawn number in `0..bound`.
pub fn below(generator: &mut Gen, bound: usize) -> usize {
    // Arbitrary integers favour edge values, so mix two of them.
    let bits = u64::arbitrary(generator) ^ u64::arbitrary(generator).rotate_left(29);
    ((bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % bound as u64) as usize
}
