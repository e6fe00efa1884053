//! Sizes that cannot be mixed up. Their arithmetic saturates: a size that has no number is refused
//! by every limit and allocator, whereas a wrapped one would be granted.
//!
//! ```
//! use heap_blocks::units::{BitCount, Bytes, Words};
//!
//! assert_eq!(BitCount(9).bytes(), Bytes(2));
//! assert_eq!((Words(3).bytes() + Bytes(1)).words(), Words(4));
//! assert_eq!((Words(3).bytes() + Bytes(1)).whole_words(), Words(3));
//! assert_eq!(Words::MAX.bytes(), Bytes::MAX);
//! assert_eq!(Words(1) - Words(2), Words(0));
//! ```

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

const WORD: usize = size_of::<usize>();

macro_rules! units {
    ($($(#[$doc:meta])* $unit:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $unit(pub usize);

        impl $unit {
            /// More than any memory holds.
            pub const MAX: $unit = $unit(usize::MAX);
        }

        units!(@ $unit, Add add saturating_add, AddAssign add_assign);
        units!(@ $unit, Sub sub saturating_sub, SubAssign sub_assign);

        impl Mul<usize> for $unit {
            type Output = $unit;

            #[inline(always)]
            fn mul(self, factor: usize) -> $unit {
                $unit(self.0.saturating_mul(factor))
            }
        }

        impl Div<usize> for $unit {
            type Output = $unit;

            #[inline(always)]
            fn div(self, divisor: usize) -> $unit {
                $unit(self.0 / divisor)
            }
        }

        impl Sum for $unit {
            #[inline]
            fn sum<I: Iterator<Item = $unit>>(sizes: I) -> $unit {
                sizes.fold($unit(0), Add::add)
            }
        }
    )*};
    (@ $unit:ident, $op:ident $method:ident $saturating:ident, $assign:ident $assign_method:ident) => {
        impl $op for $unit {
            type Output = $unit;

            #[inline(always)]
            fn $method(self, other: $unit) -> $unit {
                $unit(self.0.$saturating(other.0))
            }
        }

        impl $assign for $unit {
            #[inline(always)]
            fn $assign_method(&mut self, other: $unit) {
                *self = self.$method(other);
            }
        }
    };
}

units! {
    /// A number of machine words.
    Words;
    /// A number of bytes.
    Bytes;
    /// A number of bits.
    BitCount;
}

impl Words {
    /// Their bytes.
    #[inline(always)]
    pub const fn bytes(self) -> Bytes {
        Bytes(self.0.saturating_mul(WORD))
    }
}

impl Bytes {
    /// The words that hold them.
    #[inline(always)]
    pub const fn words(self) -> Words {
        Words(self.0.div_ceil(WORD))
    }

    /// The words that fit in them.
    #[inline(always)]
    pub const fn whole_words(self) -> Words {
        Words(self.0 / WORD)
    }

    /// Their bits.
    #[inline(always)]
    pub const fn bits(self) -> BitCount {
        BitCount(self.0.saturating_mul(8))
    }
}

impl BitCount {
    /// The bytes that hold them.
    #[inline(always)]
    pub const fn bytes(self) -> Bytes {
        Bytes(self.0.div_ceil(8))
    }

    /// The bytes that they fill.
    #[inline(always)]
    pub const fn whole_bytes(self) -> Bytes {
        Bytes(self.0 / 8)
    }
}
