//! Building bitstrings.

use term_codegen::{Block, Order, Segment, Test, Value};

use super::packing::Part;
use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Integer, Label, Number};
use crate::beam::opcode::Family;
use crate::beam::opcode::Opcode::{self, *};
use crate::error::{Result, push};

/// A bitstring that is being described.
#[derive(Default)]
struct Parts {
    /// What it is appended to.
    start: Option<Value>,
    rest: Vec<Part>,
}

impl Translator<'_, '_> {
    pub(super) fn building(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        let (fail, to, first, segments) = match (opcode, operands) {
            (BsInitWritable, []) => {
                let empty = self.literal(self.cx.scope.binary(&[])?)?;
                return self.write(Operand::X(0, 0), empty);
            }
            // The older instructions add up a size first. Building finds and checks that itself.
            (BsAdd | BsUtf8Size | BsUtf16Size, &[.., to]) => {
                let zero = self.b.small(0);
                return self.write(to, zero);
            }
            (BsCreateBin, &[Label(fail), _, _, _, to, ref segments @ ..]) => {
                (fail, to, None, segments)
            }
            (BsInit2 | BsInitBits, &[Label(fail), .., to]) => (fail, to, None, &[][..]),
            (BsAppend, &[Label(fail), .., Number(unit), source, _, to]) => {
                (fail, to, Some((source, unit)), &[][..])
            }
            (BsPrivateAppend, &[Label(fail), .., source, _, to]) => {
                (fail, to, Some((source, 1)), &[][..])
            }
            _ => return Err(BAD_OPERANDS),
        };
        let (fail, mut parts) = (self.fail(fail), Parts::default());
        if let Some((source, unit)) = first {
            self.append_to(source, unit, fail, &mut parts)?;
        }
        for (&[kind, _number, unit, flags, source, size], place) in
            segments.as_chunks().0.iter().zip(0..)
        {
            match (self.name(kind), unit, source, size) {
                (Some("string"), _, Number(offset), Integer(len)) => {
                    self.string(offset, len as u64, &mut parts)?
                }
                (Some("private_append"), ..) if place == 0 => {
                    self.append_to(source, 1, fail, &mut parts)?
                }
                (Some("append"), Number(unit), ..) if place == 0 => {
                    self.append_to(source, unit, fail, &mut parts)?
                }
                (Some(kind), Number(unit), ..) => {
                    self.part(kind, [size, flags, source], unit, &mut parts)?
                }
                _ => return Err(BAD_OPERANDS),
            }
        }
        self.following_parts(&mut parts)?;
        let packed = self.pack(&parts.rest, fail)?;
        let bits = match parts.start {
            Some(start) => self.b.bits_append(start, &packed, fail),
            None => self.b.bits(&packed, fail),
        };
        self.write(to, bits)
    }

    /// Adds the segments that are instructions of their own, as with the option `no_bs_create_bin`.
    fn following_parts(&mut self, parts: &mut Parts) -> Result<()> {
        while let Some((opcode, operands, _)) = self.code.get(self.next)
            && opcode.family() == Family::Parts
        {
            self.next += 1;
            let kind = match opcode {
                BsPutInteger => "integer",
                BsPutFloat => "float",
                BsPutUtf8 => "utf8",
                BsPutUtf16 => "utf16",
                BsPutUtf32 => "utf32",
                _ => "binary",
            };
            match *operands {
                [Number(len), Number(offset)] => self.string(offset, len, parts)?,
                [_, size, Number(unit), flags, source] => {
                    self.part(kind, [size, flags, source], unit, parts)?
                }
                [_, flags, source] => self.part(kind, [Operand::Nil, flags, source], 0, parts)?,
                _ => return Err(BAD_OPERANDS),
            }
        }
        Ok(())
    }

    fn part(
        &mut self,
        kind: &str,
        [size, flags, source]: [Operand<'_>; 3],
        unit: u64,
        parts: &mut Parts,
    ) -> Result<()> {
        let (segment, size) = self.segment(kind, size, unit, flags)?;
        push(&mut parts.rest, (segment, size, self.read(source)?))
    }

    /// Starts with all of a bitstring, whose length must be a multiple of `unit`.
    fn append_to(
        &mut self,
        source: Operand<'_>,
        unit: u64,
        fail: Option<Block>,
        parts: &mut Parts,
    ) -> Result<()> {
        let term = self.read(source)?;
        match unit {
            0 | 1 => {}
            8 => {
                let otherwise = self.bad_argument(fail)?;
                self.b.test(Test::Binary, term, otherwise);
            }
            _ => return push(&mut parts.rest, (Segment::All(unit as usize), None, term)),
        }
        parts.start = Some(term);
        Ok(())
    }

    /// Adds some bytes of the module's strings. A few are quickest as an integer.
    fn string(&mut self, offset: u64, len: u64, parts: &mut Parts) -> Result<()> {
        let bytes = self.cx.module.beam.string(offset, len)?;
        let (segment, value) = if len <= 7 {
            let value = bytes.iter().fold(0, |value, &byte| value << 8 | i64::from(byte));
            (Segment::Unsigned(8 * bytes.len(), Order::Big), self.read(Integer(value))?)
        } else {
            (Segment::All(8), self.literal(self.cx.scope.binary(bytes)?)?)
        };
        push(&mut parts.rest, (segment, None, value))
    }
}
