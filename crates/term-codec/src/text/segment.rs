//! The segments of the bit syntax, such as `1:16/little`.

use runtime::{BitBuilder, Heap, Integer, Limit, Term, View};

use super::error::{Fault, at, syntax};

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Integer,
    Float,
    Binary,
    Utf8,
    Utf16,
    Utf32,
}

#[derive(Clone, Copy, PartialEq)]
enum Endianness {
    Big,
    Little,
    Native,
}

/// A segment's size. Each atom is the same as no size, for the types that it suits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Units(u64),
    All,
    Undefined,
}

/// What follows a segment's value.
#[derive(Default)]
pub(super) struct Specifiers {
    pub(super) size: Option<Size>,
    kind: Option<Type>,
    unit: Option<u64>,
    endianness: Option<Endianness>,
    signed: Option<bool>,
}

fn set<T: PartialEq>(slot: &mut Option<T>, value: T) -> bool {
    let agrees = slot.as_ref().is_none_or(|known| *known == value);
    *slot = Some(value);
    agrees
}

impl Specifiers {
    /// Adds one specifier; `false` if there is none such, or it contradicts another.
    pub(super) fn add(&mut self, name: &str, argument: Option<i64>) -> bool {
        match (name, argument) {
            ("integer", None) => set(&mut self.kind, Type::Integer),
            ("float", None) => set(&mut self.kind, Type::Float),
            ("binary", None) => set(&mut self.kind, Type::Binary),
            ("bytes", None) => set(&mut self.kind, Type::Binary) && set(&mut self.unit, 8),
            ("bits" | "bitstring", None) => {
                set(&mut self.kind, Type::Binary) && set(&mut self.unit, 1)
            }
            ("utf8", None) => set(&mut self.kind, Type::Utf8),
            ("utf16", None) => set(&mut self.kind, Type::Utf16),
            ("utf32", None) => set(&mut self.kind, Type::Utf32),
            ("big", None) => set(&mut self.endianness, Endianness::Big),
            ("little", None) => set(&mut self.endianness, Endianness::Little),
            ("native", None) => set(&mut self.endianness, Endianness::Native),
            ("signed" | "unsigned", None) => set(&mut self.signed, name == "signed"),
            ("unit", Some(unit @ 1..=256)) => set(&mut self.unit, unit as u64),
            _ => false,
        }
    }
}

/// Adds segments to a bitstring, within a limit on the bits of all that it has added.
pub(super) struct Segments<'a, 'h> {
    heap: &'a Heap<'h>,
    max_bytes: usize,
    bits: u64,
}

impl<'a, 'h> Segments<'a, 'h> {
    pub(super) fn new(heap: &'a Heap<'h>, max_bytes: usize) -> Self {
        Segments { heap, max_bytes, bits: 0 }
    }

    pub(super) fn add(
        &mut self,
        out: &mut BitBuilder,
        value: Term<'h>,
        specifiers: &Specifiers,
        start: usize,
    ) -> Result<(), Fault> {
        let Specifiers { size, kind, unit, endianness, .. } = *specifiers;
        let (kind, wrong) = (kind.unwrap_or(Type::Integer), |cause| syntax(start, cause));
        let little = endianness == Some(Endianness::Little)
            || endianness == Some(Endianness::Native) && cfg!(target_endian = "little");
        let size = match (size, kind) {
            (Some(Size::Units(units)), _) => Some(units),
            (None, _) | (Some(Size::All), Type::Binary) => None,
            (Some(Size::Undefined), Type::Utf8 | Type::Utf16 | Type::Utf32) => None,
            _ => return Err(wrong("a segment of this type needs a number as its size")),
        };
        let unit_bits = unit.unwrap_or(if kind == Type::Binary { 8 } else { 1 });
        let bits = size.map(|size| size.saturating_mul(unit_bits));
        let bits = bits
            .map(|bits| self.check(bits).map(|()| bits as usize))
            .transpose()
            .map_err(at(start))?;
        if kind != Type::Binary && size.is_none() && unit.is_some() {
            return Err(wrong("a unit needs a size"));
        }
        let pushed = match (kind, value.view()) {
            (Type::Integer, View::Integer(integer)) => {
                self.integer(out, integer, bits.unwrap_or(8), little)
            }
            (Type::Float, View::Float(_) | View::Integer(_)) => {
                let float = as_float(value).ok_or(wrong("the integer is too large for a float"))?;
                let (code, bytes) = match bits.unwrap_or(64) {
                    64 => (float.to_bits(), 8),
                    32 => ((float as f32).to_bits().into(), 4),
                    16 => (half(float).into(), 2),
                    _ => return Err(wrong("a float has 16, 32 or 64 bits")),
                };
                self.unit(out, code, bytes, little)
            }
            (Type::Binary, View::Bitstring(all)) => {
                let whole =
                    Some(all).filter(|all| all.bit_len().is_multiple_of(unit_bits as usize));
                let part = bits.map_or(whole, |bits| all.slice(0, bits));
                let part = part.ok_or(wrong("the bitstring does not have the segment's size"))?;
                self.spend(out, part.bit_len()).and_then(|()| Ok(out.push_bits(part)?))
            }
            (Type::Utf8 | Type::Utf16 | Type::Utf32, _) if size.is_none() => {
                let c = value.to().map_err(|_| wrong("a UTF segment needs a character"))?;
                self.character(out, c, kind, little)
            }
            _ => return Err(wrong("the value does not suit the segment's type and size")),
        };
        pushed.map_err(at(start))
    }

    /// Refuses `bits` more if they pass the limit. Those that do not pass it fit a word.
    fn check(&self, bits: u64) -> runtime::Result<()> {
        let bytes = self.bits.saturating_add(bits).div_ceil(8).try_into().unwrap_or(usize::MAX);
        Ok(Limit::BinaryBytes.check(bytes, self.max_bytes.min(usize::MAX / 8))?)
    }

    /// Refuses `bits` more before they are allocated.
    fn spend(&mut self, out: &BitBuilder, bits: usize) -> runtime::Result<()> {
        self.check(bits as u64)?;
        self.bits += bits as u64;
        self.heap.check_room(out.as_bits().bit_len().saturating_add(bits) / usize::BITS as usize)
    }

    fn unit(
        &mut self,
        out: &mut BitBuilder,
        code: u64,
        bytes: usize,
        little: bool,
    ) -> runtime::Result<()> {
        self.spend(out, bytes * 8)?;
        let (least_first, most_first) = (code.to_le_bytes(), code.to_be_bytes());
        Ok(out.push_bytes(if little { &least_first[..bytes] } else { &most_first[8 - bytes..] })?)
    }

    fn character(
        &mut self,
        out: &mut BitBuilder,
        c: char,
        kind: Type,
        little: bool,
    ) -> runtime::Result<()> {
        let mut unit = |code, bytes| self.unit(out, code, bytes, little);
        match kind {
            Type::Utf8 => {
                c.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| unit(byte.into(), 1))
            }
            Type::Utf16 => {
                c.encode_utf16(&mut [0; 2]).iter().try_for_each(|&half| unit(half.into(), 2))
            }
            _ => unit(c.into(), 4),
        }
    }

    /// The low `bits` bits of the two's complement. A partial byte is the most significant.
    fn integer(
        &mut self,
        out: &mut BitBuilder,
        integer: Integer<'_>,
        bits: usize,
        little: bool,
    ) -> runtime::Result<()> {
        if let (Some(value), 8) = (integer.to_i64(), bits) {
            return self.unit(out, value as u64, 1, little);
        }
        self.spend(out, bits)?;
        let (negative, mut bytes) = (integer.is_negative(), Vec::new());
        bytes.try_reserve_exact(bits / 8 + 1)?;
        let mut carry = true;
        bytes.extend(integer.magnitude_bytes().take(bits / 8 + 1).map(|byte| {
            let (negated, overflow) = (!byte).overflowing_add(carry.into());
            carry = overflow;
            if negative { negated } else { byte }
        }));
        bytes.resize(bits / 8 + 1, if negative { 0xff } else { 0 });
        let (partial, partial_bits) = (bytes.pop().unwrap_or(0).into(), bits as u32 % 8);
        if little {
            out.push_bytes(&bytes)?;
            return Ok(out.push_integer(partial, partial_bits)?);
        }
        bytes.reverse();
        out.push_integer(partial, partial_bits)?;
        Ok(out.push_bytes(&bytes)?)
    }
}

fn as_float(number: Term<'_>) -> Option<f64> {
    let Some(integer) = number.as_integer() else { return number.as_float() };
    if let Some(narrow) = integer.to_i128() {
        return Some(narrow as f64);
    }
    // The top 16 bytes are rounded, and their last bit stands for all that are below them.
    let (bytes, below) = (integer.magnitude_bytes(), integer.magnitude_bytes().len() - 16);
    let top =
        integer.magnitude_bytes().skip(below).rfold(0, |top, byte| top << 8 | u128::from(byte));
    let inexact = bytes.take(below).any(|byte| byte != 0);
    let size = (top | u128::from(inexact)) as f64 * 2f64.powi(8 * below as i32);
    Some(if integer.is_negative() { -size } else { size }).filter(|float| float.is_finite())
}

/// The nearest 16-bit float, or an infinity.
fn half(value: f64) -> u16 {
    const INFINITY: f64 = 0x7c00 as f64;
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(-14, 16);
    let mantissa = (value.abs() * 2f64.powi(10 - exponent)).round_ties_even();
    // A mantissa of 1,024 or more carries into the exponent, which is what rounding up needs.
    let magnitude = (f64::from(exponent + 14) * 1024.0 + mantissa).min(INFINITY);
    u16::from(value.is_sign_negative()) << 15 | magnitude as u16
}
