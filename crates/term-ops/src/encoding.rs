//! One character as bytes, and back.

use crate::error::Result;
use crate::writer::Writer;

/// The order of a segment's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The most significant first.
    Big,
    /// The least significant first.
    Little,
}

impl Order {
    /// The order of the machine.
    pub const NATIVE: Order = if cfg!(target_endian = "big") { Order::Big } else { Order::Little };

    /// The `bits` low bits of `value`, at most 64, as they stand in a bitstring. In little-endian
    /// order the bits that make no whole byte come last.
    #[inline(always)]
    pub(crate) fn encode(self, value: u64, bits: usize) -> u64 {
        let (whole, odd) = (bits as u32 & !7, bits as u32 & 7);
        match self {
            Order::Big => value,
            Order::Little => {
                let top = value.unbounded_shr(whole) & ((1 << odd) - 1);
                value.swap_bytes().unbounded_shr(64 - whole) << odd | top
            }
        }
    }

    /// Undoes [`encode`](Self::encode).
    #[inline(always)]
    pub(crate) fn decode(self, field: u64, bits: usize) -> u64 {
        let (whole, odd) = (bits as u32 & !7, bits as u32 & 7);
        match self {
            Order::Big => field,
            Order::Little => {
                let top = (field & ((1 << odd) - 1)).unbounded_shl(whole);
                (field >> odd).swap_bytes().unbounded_shr(64 - whole) | top
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Latin1,
    Utf8,
    Utf16(Order),
    Utf32(Order),
}

/// What some bytes start with.
pub(crate) enum Decoded {
    /// A character, and the bytes that it takes.
    Character(char, usize),
    Incomplete,
    Invalid,
}

fn character(code: u32, len: usize) -> Decoded {
    char::from_u32(code).map_or(Decoded::Invalid, |character| Decoded::Character(character, len))
}

/// As in OTP, a sequence that is cut short is incomplete even if no ending could make it valid.
#[inline]
fn decode_utf8(bytes: &[u8]) -> Decoded {
    let Some((&lead, rest)) = bytes.split_first() else { return Decoded::Incomplete };
    let (len, least) = match lead {
        ..0x80 => return Decoded::Character(lead.into(), 1),
        0xc0..0xe0 => (2, 0x80),
        0xe0..0xf0 => (3, 0x800),
        0xf0..0xf8 => (4, 0x10000),
        _ => return Decoded::Invalid,
    };
    let code = rest.iter().take(len - 1).try_fold(u32::from(lead & 0x7f >> len), |code, &byte| {
        (byte & 0xc0 == 0x80).then(|| code << 6 | u32::from(byte & 0x3f))
    });
    match code {
        Some(_) if bytes.len() < len => Decoded::Incomplete,
        Some(code) if code >= least => character(code, len),
        _ => Decoded::Invalid,
    }
}

impl Encoding {
    #[inline]
    pub(crate) fn decode(self, bytes: &[u8]) -> Decoded {
        let unit = |order: Order, start: usize, len: usize| {
            let field = bytes.get(start..start + len)?.iter();
            let field = field.fold(0, |field, &byte| field << 8 | u64::from(byte));
            Some(order.decode(field, len * 8) as u32)
        };
        let decoded = match self {
            Encoding::Utf8 => return decode_utf8(bytes),
            Encoding::Latin1 => unit(Order::Big, 0, 1).map(|code| character(code, 1)),
            Encoding::Utf32(order) => unit(order, 0, 4).map(|code| character(code, 4)),
            Encoding::Utf16(order) => match unit(order, 0, 2) {
                Some(high @ 0xd800..0xdc00) => unit(order, 2, 2).map(|low| match low {
                    0xdc00..0xe000 => character(0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff), 4),
                    _ => Decoded::Invalid,
                }),
                code => code.map(|code| character(code, 2)),
            },
        };
        decoded.unwrap_or(Decoded::Incomplete)
    }

    /// Latin-1 takes only the low byte.
    #[inline(always)]
    pub(crate) fn encode<'h>(self, out: &mut Writer<'_, 'h>, character: char) -> Result<'h, ()> {
        let code = u64::from(character);
        match self {
            Encoding::Latin1 => out.byte(code as u8),
            Encoding::Utf8 if code < 0x80 => out.byte(code as u8),
            Encoding::Utf8 => {
                let mut bytes = [0; 4];
                let bits = character.encode_utf8(&mut bytes).len() * 8;
                out.integer(u64::from(u32::from_be_bytes(bytes) >> (32 - bits)), bits)
            }
            Encoding::Utf16(order) => (character.encode_utf16(&mut [0; 2]).iter())
                .try_for_each(|&unit| out.integer(order.encode(unit.into(), 16), 16)),
            Encoding::Utf32(order) => out.integer(order.encode(code, 32), 32),
        }
    }
}
