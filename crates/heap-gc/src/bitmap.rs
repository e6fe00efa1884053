//! A bit for each word of an area.

use std::ops::Range;

use heap_blocks::AllocError;

const BITS: usize = u64::BITS as usize;

#[derive(Debug, Default)]
pub(crate) struct Bitmap(Vec<u64>);

impl Bitmap {
    /// At least `len` bits, all clear.
    pub(crate) fn new(len: usize) -> Result<Bitmap, AllocError> {
        let mut groups = Vec::new();
        groups.try_reserve_exact(len.div_ceil(BITS))?;
        groups.resize(len.div_ceil(BITS), 0);
        Ok(Bitmap(groups))
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> bool {
        self.0[index / BITS] >> (index % BITS) & 1 == 1
    }

    /// Sets a bit, and says whether it was clear.
    #[inline]
    pub(crate) fn insert(&mut self, index: usize) -> bool {
        let (group, bit) = (&mut self.0[index / BITS], 1 << (index % BITS));
        let was_clear = *group & bit == 0;
        *group |= bit;
        was_clear
    }

    /// Where a bit is, to prefetch it.
    #[inline]
    pub(crate) fn address_of(&self, index: usize) -> usize {
        self.0.as_ptr().wrapping_add(index / BITS).addr()
    }

    #[inline]
    pub(crate) fn fill(&mut self, Range { start, end }: Range<usize>, value: bool) {
        if start >= end {
            return;
        }
        let (first, last) = (start / BITS, (end - 1) / BITS);
        let (head, tail) = (u64::MAX << (start % BITS), u64::MAX >> (BITS - 1 - (end - 1) % BITS));
        let apply = |group: &mut u64, mask: u64| {
            *group = if value { *group | mask } else { *group & !mask }
        };
        if first == last {
            return apply(&mut self.0[first], head & tail);
        }
        apply(&mut self.0[first], head);
        self.0[first + 1..last].fill(if value { u64::MAX } else { 0 });
        apply(&mut self.0[last], tail);
    }

    /// The first index in the range whose bit is `value`, or else its end.
    #[inline]
    pub(crate) fn find(&self, Range { start, end }: Range<usize>, value: bool) -> usize {
        let (flip, mut at) = (if value { 0 } else { u64::MAX }, start);
        while at < end {
            let matches = (self.0[at / BITS] ^ flip) >> (at % BITS);
            if matches != 0 {
                return end.min(at + matches.trailing_zeros() as usize);
            }
            at = (at / BITS + 1) * BITS;
        }
        end
    }

    /// The start of the run of set bits that holds `index`.
    pub(crate) fn run_start(&self, index: usize) -> usize {
        let below = !self.0[index / BITS] & !(u64::MAX << (index % BITS));
        let earlier = self.0[..index / BITS].iter().map(|group| !group).enumerate().rev();
        let gap = [(index / BITS, below)].into_iter().chain(earlier).find(|&(_, clear)| clear != 0);
        gap.map_or(0, |(group, clear)| (group + 1) * BITS - clear.leading_zeros() as usize)
    }

    /// The runs of bits that are `value`, within a range.
    pub(crate) fn runs(
        &self,
        mut rest: Range<usize>,
        value: bool,
    ) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.find(rest.clone(), value);
            rest.start = self.find(start..rest.end, !value);
            (start < rest.end).then_some(start..rest.start)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_vector_of_booleans() {
        fn property(fills: Vec<(u8, u8, bool)>) {
            let (mut bitmap, mut model) = (Bitmap::new(256).unwrap(), [false; 256]);
            for (a, b, value) in fills {
                let range = usize::from(a.min(b))..usize::from(a.max(b));
                bitmap.fill(range.clone(), value);
                model[range].fill(value);
                let mut from_runs = [false; 256];
                for run in bitmap.runs(0..256, true) {
                    assert!(run.clone().all(|index| bitmap.run_start(index) == run.start));
                    assert!(!model[run.end] && bitmap.get(run.start));
                    from_runs[run].fill(true);
                }
                assert_eq!(from_runs, model);
            }
        }
        testkit::check(100, 12, property as fn(_));
    }
}
