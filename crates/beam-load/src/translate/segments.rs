//! The segments of the bit syntax, which building and matching share.

use term_codegen::{Order, Segment, Value};

use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Integer, Number};
use crate::error::Result;

/// The most bits of a segment whose size is a constant of its operation. It is small on every target.
const MAX_CONSTANT_BITS: u64 = 1 << 24;

/// How the bytes of a segment are read.
#[derive(Clone, Copy)]
struct Flags {
    order: Order,
    is_signed: bool,
}

impl Translator<'_, '_> {
    /// A segment, and its size unless that is a constant.
    pub(super) fn segment(
        &mut self,
        kind: &str,
        size: Operand<'_>,
        unit: u64,
        flags: Operand<'_>,
    ) -> Result<(Segment, Option<Value>)> {
        let Flags { order, is_signed } = self.flags(flags)?;
        let unit = if unit <= 256 { unit as usize } else { return Err(BAD_OPERANDS) };
        let sized: fn(usize, Order) -> Segment = match kind {
            "utf8" => return Ok((Segment::Utf8, None)),
            "utf16" => return Ok((Segment::Utf16(order), None)),
            "utf32" => return Ok((Segment::Utf32(order), None)),
            "integer" if is_signed => Segment::Signed,
            "integer" => Segment::Unsigned,
            "float" => Segment::Float,
            _ if self.name(size) == Some("all") => return Ok((Segment::All(unit.max(1)), None)),
            "binary" => |bits, _| Segment::Bits(bits),
            _ => return Err(BAD_OPERANDS),
        };
        let bits = match size {
            Integer(size @ 0..) => (size as u64).checked_mul(unit as u64),
            Number(size) => size.checked_mul(unit as u64),
            _ => None,
        };
        Ok(match bits {
            Some(bits @ ..=MAX_CONSTANT_BITS) => (sized(bits as usize, order), None),
            _ => (sized(unit, order), Some(self.read(size)?)),
        })
    }

    /// Flags are bits in the older instructions, and a list of atoms in the newer.
    fn flags(&self, flags: Operand<'_>) -> Result<Flags> {
        let [is_little, is_signed, is_native] = match flags {
            Number(bits) => [2, 4, 16].map(|bit| bits & bit != 0),
            _ => {
                let list = self.constant(flags)?;
                let has = |name| list.elements().any(|flag| flag.as_atom() == Some(name));
                ["little", "signed", "native"].map(has)
            }
        };
        let order = match (is_native, is_little) {
            (true, _) => Order::NATIVE,
            (_, true) => Order::Little,
            _ => Order::Big,
        };
        Ok(Flags { order, is_signed })
    }
}
