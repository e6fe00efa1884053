//! Conversions between Rust values and terms.

use off_heap::Bits;

use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm, ToTerm};
use crate::tables::identifiers::{Pid, Port};
use crate::term::Term;
use crate::term::atom::Atom;
use crate::term::integer::Integer;
use crate::term::map::Map;
use crate::term::match_cell::MatchCell;
use crate::term::parts::{External, Fun, Record, Reference};
use crate::term::place::Step;
use crate::term::read::{Boxable, FromTerm, Trail, untraced};
use crate::term::view::View;

impl<'h> IntoTerm<'h> for Term<'h> {
    #[inline(always)]
    fn into_term(self, _: &Heap<'h>) -> Result<Term<'h>> {
        Ok(self)
    }
}

impl<'h, T: ToTerm<'h>> IntoTerm<'h> for &T {
    #[inline(always)]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        T::to_term(self, heap)
    }
}

impl<'h> FromTerm<'h> for Term<'h> {
    #[inline(always)]
    fn from_term(term: Term<'h>) -> Result<Self> {
        Ok(term)
    }
}

impl<'h, T: IntoTerm<'h>> IntoTerm<'h> for Result<T> {
    #[inline(always)]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        self?.into_term(heap)
    }
}

macro_rules! into_term {
    ($($source:ty => |$value:ident, $heap:pat_param| $build:expr;)*) => {$(
        impl<'h> IntoTerm<'h> for $source {
            #[inline(always)]
            fn into_term(self, $heap: &Heap<'h>) -> Result<Term<'h>> {
                let $value = self;
                $build
            }
        }
    )*};
}

into_term! {
    bool => |value, _| Ok(value.into());
    char => |value, _| Ok(value.into());
    Integer<'h> => |value, _| Ok(value.into());
    Map<'h> => |value, _| Ok(value.into());
    MatchCell<'h> => |value, _| Ok(value.into());
    f32 => |value, heap| heap.float(value.into());
    f64 => |value, heap| heap.float(value);
    &str => |text, heap| heap.binary(text.as_bytes());
    String => |text, heap| heap.binary(text.as_bytes());
    Bits<'_> => |bits, heap| heap.bitstring(&[bits]);
}

/// For the types that are `Copy`, or that lend what they convert as.
macro_rules! to_term {
    ($lend:expr => $($source:ty),*) => {$(
        impl<'h> ToTerm<'h> for $source {
            #[inline(always)]
            fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
                heap.term($lend(self))
            }
        }
    )*};
}

to_term!(Clone::clone => bool, char, f32, f64, Atom, Pid, Port, Bits<'_>);
to_term!(Clone::clone => Term<'h>, Integer<'h>, Map<'h>, MatchCell<'h>);
to_term!(AsRef::<str>::as_ref => str, String);

macro_rules! from_term {
    ($($target:ty, $expected:expr => |$term:ident| $read:expr $(, $from_byte:expr)?;)*) => {$(
        impl<'h> Boxable for $target {}

        impl<'h> FromTerm<'h> for $target {
            $(const FROM_BYTE: Option<fn(u8) -> Self> = $from_byte;)?

            #[inline(always)]
            fn from_term($term: Term<'h>) -> Result<Self> {
                $read.ok_or(Error::expected($expected))
            }
        }
    )*};
}

from_term! {
    bool, "true or false" => |term| [false, true].into_iter().find(|&b| term == Term::from(b));
    char, "a character" => |term| term.to::<u32>().ok().and_then(char::from_u32);
    f64, "a float" => |term| term.as_float();
    f32, "a float that fits f32" => |term| term.as_float().map(|wide| wide as f32).filter(|it| it.is_finite());
    &'h [u8], "a byte-aligned binary" => |term| term.as_bits().and_then(Bits::as_bytes);
    Integer<'h>, "an integer" => |term| term.as_integer();
    Map<'h>, "a map" => |term| term.as_map();
    Bits<'h>, "a bitstring" => |term| term.as_bits();
    Pid, "a local pid" => |term| term.as_pid();
    Port, "a local port" => |term| if let View::Port(port) = term.view() { Some(port) } else { None };
    &'h str, "a byte-aligned binary in UTF-8" => |term| {
        term.as_bits().and_then(Bits::as_bytes).and_then(|bytes| str::from_utf8(bytes).ok())
    };
}

macro_rules! views {
    ($($view:ident $expected:literal)*) => {$(
        impl<'h> From<$view<'h>> for Term<'h> {
            #[inline]
            fn from(view: $view<'h>) -> Term<'h> {
                view.0
            }
        }
        into_term! {
            $view<'h> => |view, _| Ok(view.0);
        }
        to_term!(Clone::clone => $view<'h>);
        from_term! {
            $view<'h>, $expected => |term| if let View::$view(view) = term.view() { Some(view) } else { None };
        }
    )*};
}

views! {
    Reference "a local reference"
    Fun "a fun"
    Record "a native record"
    External "a pid, port or reference of another node"
}

macro_rules! integers {
    ($($integer:ident $($from_byte:block)?),*) => {$(
        to_term!(Clone::clone => $integer);
        into_term! {
            $integer => |value, heap| match (i64::try_from(value), u128::try_from(value)) {
                (Ok(value), _) => heap.integer(value),
                (_, Ok(magnitude)) => heap.wide_integer(false, magnitude),
                _ => heap.wide_integer(true, (value as i128).unsigned_abs()),
            };
        }
        from_term! {
            $integer, concat!("an integer that fits ", stringify!($integer)) => |term| {
                match term.as_i64() {
                    Some(value) => Self::try_from(value).ok(),
                    None => wide(term),
                }
            } $(, $from_byte)?;
        }
    )*};
}
integers!(u8 { Some(|byte| byte) }, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

#[cold]
fn wide<T: TryFrom<u128> + TryFrom<i128>>(term: Term<'_>) -> Option<T> {
    let integer = term.as_integer()?;
    match integer.to_u128() {
        Some(value) => value.try_into().ok(),
        None => integer.to_i128()?.try_into().ok(),
    }
}

impl FromTerm<'_> for String {
    fn from_term(term: Term<'_>) -> Result<String> {
        const NOT_TEXT: Error = Error::expected("a binary in UTF-8");
        let bits = term.as_bits().filter(|bits| bits.is_binary()).ok_or(NOT_TEXT)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(bits.byte_len())?;
        match bits.as_bytes() {
            Some(aligned) => bytes.extend_from_slice(aligned),
            None => bytes.extend(bits.bytes()),
        }
        String::from_utf8(bytes).map_err(|_| NOT_TEXT)
    }
}

impl<'h, T: IntoTerm<'h> + Clone> IntoTerm<'h> for &[T] {
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.list_from_iter(self.iter().cloned())
    }
}

impl<'h, T: IntoTerm<'h>, const N: usize> IntoTerm<'h> for [T; N] {
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.list_from_iter(self)
    }
}

impl<'h, T: IntoTerm<'h>> IntoTerm<'h> for Vec<T> {
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.list_from_iter(self)
    }
}

impl<'h, T: ToTerm<'h>> ToTerm<'h> for [T] {
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.list_from_iter(self)
    }
}

impl<'h, T: ToTerm<'h>, const N: usize> ToTerm<'h> for [T; N] {
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.list_from_iter(self)
    }
}

impl<'h, T: ToTerm<'h>> ToTerm<'h> for Vec<T> {
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.list_from_iter(self)
    }
}

/// The bytes of a binary, if a `T` can be made of each.
#[inline(always)]
fn bytes_as<'h, T: FromTerm<'h>>(term: Term<'h>) -> Option<Bits<'h>> {
    T::FROM_BYTE.and_then(|_| term.as_bits()).filter(|bits| bits.is_binary())
}

impl<'h, T: FromTerm<'h>> FromTerm<'h> for Vec<T> {
    untraced!('h);

    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if let (Some(from_byte), Some(bits)) = (T::FROM_BYTE, bytes_as::<T>(term)) {
            items.try_reserve_exact(bits.byte_len())?;
            match bits.as_bytes() {
                Some(aligned) => items.extend(aligned.iter().map(|&byte| from_byte(byte))),
                None => items.extend(bits.bytes().map(from_byte)),
            }
            return Ok(items);
        }
        items.try_reserve_exact(term.list_len().ok_or(Error::expected("a proper list"))?)?;
        for element in term.elements() {
            items.push(trail.read(Step::Index(items.len()), element)?);
        }
        Ok(items)
    }
}

impl<'h, T: FromTerm<'h>, const N: usize> FromTerm<'h> for [T; N] {
    untraced!('h);

    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<[T; N]> {
        let wrong_length = Error::WrongLength { expected: N };
        let len = bytes_as::<T>(term).map(Bits::byte_len).or_else(|| term.list_len());
        if len.is_some_and(|len| len != N) {
            return Err(wrong_length);
        }
        Vec::from_term_traced(term, trail)?.try_into().or(Err(wrong_length))
    }
}

macro_rules! tuples {
    ($($len:literal: $($item:ident $name:ident $index:literal),*;)*) => {$(
        impl<'h, $($item: IntoTerm<'h>),*> IntoTerm<'h> for ($($item,)*) {
            #[inline(always)]
            fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
                let ($($name,)*) = self;
                heap.tuple(&[$($name.into_term(heap)?),*])
            }
        }

        impl<'h, $($item: ToTerm<'h>),*> ToTerm<'h> for ($($item,)*) {
            #[inline(always)]
            fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
                let ($($name,)*) = self;
                heap.term(($($name,)*))
            }
        }

        impl<$($item),*> Boxable for ($($item,)*) {}

        impl<'h, $($item: FromTerm<'h>),*> FromTerm<'h> for ($($item,)*) {
            untraced!('h);

            #[inline(always)]
            fn from_term_traced(term: Term<'h>, _trail: Trail<'_>) -> Result<Self> {
                let expected = Error::expected(concat!("a tuple of ", $len));
                let [$($name),*] = term.as_array().ok_or(expected)?;
                Ok(($(_trail.read(Step::Element($index), $name)?,)*))
            }
        }
    )*};
}

tuples! {
    0: ;
    1: A a 0;
    2: A a 0, B b 1;
    3: A a 0, B b 1, C c 2;
    4: A a 0, B b 1, C c 2, D d 3;
    5: A a 0, B b 1, C c 2, D d 3, E e 4;
    6: A a 0, B b 1, C c 2, D d 3, E e 4, F f 5;
    7: A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6;
    8: A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6, H h 7;
    9: A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6, H h 7, I i 8;
    10: A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6, H h 7, I i 8, J j 9;
    11: A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6, H h 7, I i 8, J j 9, K k 10;
    12: A a 0, B b 1, C c 2, D d 3, E e 4, F f 5, G g 6, H h 7, I i 8, J j 9, K k 10, L l 11;
}

#[cfg(feature = "num-bigint")]
mod big {
    use num_bigint::{BigInt, Sign};

    use super::{Boxable, Error, FromTerm, Heap, Integer, IntoTerm, Result, Term, ToTerm};

    into_term! {
        BigInt => |value, heap| heap.term(&value);
    }

    impl<'h> ToTerm<'h> for BigInt {
        fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
            heap.integer_from_bytes(self.sign() == Sign::Minus, &self.magnitude().to_bytes_le())
        }
    }

    from_term! {
        BigInt, "an integer" => |term| term.as_integer().map(|integer: Integer<'h>| {
            let sign = if integer.is_negative() { Sign::Minus } else { Sign::Plus };
            BigInt::from_bytes_le(sign, &integer.magnitude_bytes().collect::<Vec<u8>>())
        });
    }
}
