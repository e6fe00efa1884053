//! Choices that are read from bytes, so that a fuzzer can steer them.

pub(super) struct Choices<'a>(pub(super) std::slice::Iter<'a, u8>);

impl Choices<'_> {
    /// It is 0 once the bytes have run out.
    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % bound)
    }

    pub(super) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub(super) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.len() == 0
    }
}

/// The bytes of the program with this number.
pub(crate) fn bytes_of(seed: u64) -> Vec<u8> {
    let states = std::iter::successors(Some(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407))
    });
    states.skip(2).take(480).map(|state| (state >> 56) as u8).collect()
}
