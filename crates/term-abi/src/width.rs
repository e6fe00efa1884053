//! Words and sizes for a target that need not be the host.

use crate::layout::tuple;
use crate::{Kind, word};

/// The word size of a target. Its words are `u64` here, zero-extended.
///
/// ```
/// use term_abi::Width::{W32, W64};
///
/// assert_eq!((W32.words_for(8), W64.words_for(8)), (2, 1));
/// assert!(W32.small(1 << 40).is_none() && W64.small(1 << 40).is_some());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Width {
    /// 32 bits, as on i686 and armv7.
    W32,
    /// 64 bits, as on x86_64 and aarch64.
    W64,
}

const _: () = assert!(word::BYTES == 4 || word::BYTES == 8, "words must have 32 or 64 bits");

impl Width {
    /// The width of the machine that runs this code.
    pub const HOST: Width = if word::BYTES == 8 { Width::W64 } else { Width::W32 };

    /// The bits in a word.
    pub const fn bits(self) -> u32 {
        match self {
            Width::W32 => 32,
            Width::W64 => 64,
        }
    }

    /// The bytes in a word.
    pub const fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    /// The words that hold `bytes` bytes.
    pub const fn words_for(self, bytes: usize) -> usize {
        bytes.div_ceil(self.bytes())
    }

    /// The greatest small integer.
    pub const fn max_small(self) -> i64 {
        (self.ones() >> (word::NUMBER_SHIFT + 1)) as i64
    }

    /// The least small integer.
    pub const fn min_small(self) -> i64 {
        -self.max_small() - 1
    }

    /// The greatest count in a header.
    pub const fn max_count(self) -> u64 {
        self.ones() >> word::COUNT_SHIFT
    }

    /// The small integer `value`, if it fits.
    pub const fn small(self, value: i64) -> Option<u64> {
        if value < self.min_small() || value > self.max_small() {
            return None;
        }
        Some(((value as u64) << word::NUMBER_SHIFT | word::TAG_SMALL as u64) & self.ones())
    }

    /// The atom with this number, if it fits.
    pub const fn atom(self, number: u64) -> Option<u64> {
        self.tagged(number, word::ATOM_SHIFT, word::TAG_ATOM)
    }

    /// The local pid with this number, if it fits.
    pub const fn pid(self, number: u64) -> Option<u64> {
        self.tagged(number, word::NUMBER_SHIFT, word::TAG_PID)
    }

    /// The local port with this number, if it fits.
    pub const fn port(self, number: u64) -> Option<u64> {
        self.tagged(number, word::NUMBER_SHIFT, word::TAG_PORT)
    }

    /// The header of a cell with `count` words after it, if that fits.
    pub const fn header(self, kind: Kind, count: u64) -> Option<u64> {
        self.tagged(count, word::COUNT_SHIFT, word::header(kind, 0))
    }

    /// Whether a cell of this kind may have `count` words after its header.
    ///
    /// ```
    /// use term_abi::{Kind, Width};
    ///
    /// assert!(Width::W32.allows(Kind::Float, 2) && !Width::W64.allows(Kind::Float, 2));
    /// ```
    pub const fn allows(self, kind: Kind, count: usize) -> bool {
        count as u64 <= self.max_count() && kind.allows(self, count)
    }

    const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    const fn tagged(self, value: u64, shift: u32, tag: usize) -> Option<u64> {
        if value > self.ones() >> shift { None } else { Some(value << shift | tag as u64) }
    }
}

const _: () = {
    assert!(Width::HOST.max_small() == word::MAX_SMALL as i64);
    assert!(Width::HOST.max_count() == word::MAX_COUNT as u64);
    assert!(Width::W32.max_count() == (1 << 25) - 1 && Width::W64.max_count() == (1 << 57) - 1);
    assert!(tuple::MAX_ARITY as u64 <= Width::W32.max_count());
};
