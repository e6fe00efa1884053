//! One character as bytes, and back.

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

#[inline(always)]
fn character(code: u32, len: usize) -> Decoded {
    char::from_u32(code).map_or(Decoded::Invalid, |character| Decoded::Character(character, len))
}

#[inline(always)]
fn decode_utf8(bytes: &[u8]) -> Decoded {
    let joined = |lead: u8, rest: &[u8]| {
        rest.iter().fold(u32::from(lead), |code, &byte| code << 6 | u32::from(byte & 0x3f))
    };
    let (code, len, least) = match *bytes {
        [ascii @ ..0x80, ..] => return Decoded::Character(ascii.into(), 1),
        [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => (joined(a & 0x1f, &[b]), 2, 0x80),
        [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
            (joined(a & 0xf, &[b, c]), 3, 0x800)
        }
        [a @ 0xf0..0xf8, b @ 0x80..0xc0, c @ 0x80..0xc0, d @ 0x80..0xc0, ..] => {
            (joined(a & 0x7, &[b, c, d]), 4, 0x10000)
        }
        // As in OTP, a sequence that is cut short is incomplete even if no ending could make it valid.
        [] | [0xc0..0xf8] | [0xe0..0xf8, 0x80..0xc0] | [0xf0..0xf8, 0x80..0xc0, 0x80..0xc0] => {
            return Decoded::Incomplete;
        }
        _ => return Decoded::Invalid,
    };
    if code < least { Decoded::Invalid } else { character(code, len) }
}

impl Encoding {
    #[inline(always)]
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

    /// The character's bytes as a big-endian number, and its width in bits. Latin-1 takes only the
    /// low byte.
    #[inline(always)]
    pub(crate) fn encode(self, character: char) -> (u64, usize) {
        let code = u64::from(character);
        // The six bits of a continuation byte, in the place of that byte.
        let six = |place: u32| (code >> (6 * place) & 0x3f | 0x80) << (8 * place);
        match (self, code) {
            (Encoding::Latin1, _) | (Encoding::Utf8, ..0x80) => (code & 0xff, 8),
            (Encoding::Utf8, ..0x800) => (0xc000 | six(1) | six(0), 16),
            (Encoding::Utf8, ..0x10000) => (0xe0_0000 | six(2) | six(1) | six(0), 24),
            (Encoding::Utf8, _) => (0xf000_0000 | six(3) | six(2) | six(1) | six(0), 32),
            (Encoding::Utf16(order), ..0x10000) => (order.encode(code, 16), 16),
            (Encoding::Utf16(order), _) => {
                let (high, low) = (0xd800 | (code - 0x10000) >> 10, 0xdc00 | code & 0x3ff);
                (order.encode(high, 16) << 16 | order.encode(low, 16), 32)
            }
            (Encoding::Utf32(order), _) => (order.encode(code, 32), 32),
        }
    }
}
