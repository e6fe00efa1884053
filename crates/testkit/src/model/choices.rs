//! The source of every decision.

use quickcheck::{Arbitrary, Gen};

use crate::below;

/// Decisions read from bytes. Once those run out, each is the first alternative.
#[derive(Clone, Debug)]
pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    /// Whether the bytes have run out.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next byte.
    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    /// A number in `0..bound`, for a bound from 1 to 65,536.
    pub fn below(&mut self, bound: usize) -> usize {
        let high = if bound > 256 { self.byte() } else { 0 };
        usize::from(u16::from_be_bytes([high, self.byte()])) % bound
    }

    /// One of `items`.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// True one time in `times`.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }
}

/// Evenly drawn bytes, as many as the generator's size, for [`Choices`].
#[derive(Clone, Debug)]
pub struct Program(pub Vec<u8>);

impl Arbitrary for Program {
    fn arbitrary(generator: &mut Gen) -> Program {
        Program((0..generator.size()).map(|_| below(generator, 256) as u8).collect())
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Program>> {
        Box::new(self.0.shrink().map(Program))
    }
}
