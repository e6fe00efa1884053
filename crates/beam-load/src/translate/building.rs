//! Building bitstrings, and the segments that building and matching share.

use term_codegen::{Block, Order, Segment, Test, Value};

use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Integer, Label, Number};
use crate::beam::opcode::Opcode::{self, BsCreateBin, BsInitWritable};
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
    pub(super) fn building(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        match (opcode, operands) {
            (BsInitWritable, []) => {
                let empty = self.literal(self.cx.scope.binary(&[])?)?;
                self.write(Operand::X(0, 0), empty)
            }
            (BsCreateBin, &[Label(fail), _room, _live, _unit, to, ref segments @ ..]) => {
                let (fail, mut start, mut parts) = (self.fail(fail), None, Vec::new());
                for &[kind, _number, unit, flags, source, size] in segments.as_chunks().0 {
                    let (Some(kind), Number(unit)) = (self.name(kind), unit) else {
                        return Err(BAD_OPERANDS);
                    };
                    let is_first = start.is_none() && parts.is_empty();
                    match (kind, unit, source, size) {
                        ("string", _, Number(offset), Integer(len)) => {
                            self.string(offset, len as u64, &mut parts)?;
                        }
                        ("private_append", ..) | ("append", 1, ..) if is_first => {
                            start = Some(self.read(source)?);
                        }
                        ("append", 8, ..) if is_first => start = Some(self.binary(source, fail)?),
                        _ => {
                            let (segment, size) = self.segment(kind, size, unit, flags)?;
                            parts.push((segment, size, self.read(source)?));
                        }
                    }
                }
                let bits = match start {
                    Some(start) => self.b.bits_append(start, &parts, fail),
                    None => self.b.bits(&parts, fail),
                };
                self.write(to, bits)
            }
            _ => Err(BAD_OPERANDS),
        }
    }

    /// Adds some bytes of the module's strings. A few are quickest as an integer.
    fn string(
        &mut self,
        offset: u64,
        len: u64,
        parts: &mut Vec<(Segment, Option<Value>, Value)>,
    ) -> Result<()> {
        let bytes = self.cx.module.beam.string(offset, len)?;
        parts.push(if len <= 7 {
            let value = bytes.iter().fold(0, |value, &byte| value << 8 | i64::from(byte));
            (Segment::Unsigned(8 * bytes.len(), Order::Big), None, self.read(Integer(value))?)
        } else {
            (Segment::All(8), None, self.literal(self.cx.scope.binary(bytes)?)?)
        });
        Ok(())
    }

    /// An operand that must be a bitstring of whole bytes.
    fn binary(&mut self, source: Operand<'_>, fail: Option<Block>) -> Result<Value> {
        let term = self.read(source)?;
        let otherwise = fail.map_or_else(|| self.aside(|it| it.error("badarg", None)), Ok)?;
        self.b.test(Test::Binary, term, otherwise);
        Ok(term)
    }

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
