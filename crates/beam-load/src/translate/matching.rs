//! Matching bitstrings.

use term_codegen::{Block, Comparison, Operator, Order, Segment, Value};

use super::packing::SMALL_BYTES;
use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Label, Nil, Number};
use crate::beam::opcode::Opcode::{self, *};
use crate::error::Result;

impl Translator<'_, '_> {
    pub(super) fn matching(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        let (to, value) = match (opcode, operands) {
            (BsStartMatch3, &[fail, source, _, to]) | (BsStartMatch4, &[fail, _, source, to]) => {
                let fail = if let Label(label) = fail { self.fail(label) } else { None };
                let term = self.read(source)?;
                (to, self.b.match_start(term, fail))
            }
            (BsGetTail, &[cell, to, _]) => (to, self.read(cell).map(|it| self.b.match_rest(it))?),
            (BsGetPosition, &[cell, to, _]) => {
                (to, self.read(cell).map(|cell| self.b.match_position(cell))?)
            }
            (BsSetPosition, &[cell, position]) => {
                let (cell, position) = (self.read(cell)?, self.read(position)?);
                self.b.match_seek(cell, position);
                return Ok(());
            }
            (_, &[Label(fail), cell, ref rest @ ..]) => {
                let (cell, fail) = (self.read(cell)?, self.fail(fail));
                return self.match_segment(opcode, cell, rest, fail);
            }
            _ => return Err(BAD_OPERANDS),
        };
        self.write(to, value)
    }

    fn match_segment(
        &mut self,
        opcode: Opcode,
        cell: Value,
        operands: &[Operand<'_>],
        fail: Option<Block>,
    ) -> Result<()> {
        let kind = match opcode {
            BsGetInteger2 => "integer",
            BsGetFloat2 => "float",
            BsGetUtf8 | BsSkipUtf8 => "utf8",
            BsGetUtf16 | BsSkipUtf16 => "utf16",
            BsGetUtf32 | BsSkipUtf32 => "utf32",
            _ => "binary",
        };
        let ((segment, size), to) = match (opcode, operands) {
            (BsMatch, commands) => return self.commands(cell, commands, fail),
            (BsTestTail2, &[bits]) => {
                return self.left(cell, Comparison::ExactEq, bits, fail).map(drop);
            }
            (BsTestUnit, &[unit]) => return self.ensure(cell, Number(0), unit, fail),
            (BsMatchString, &[Number(bits), Number(offset)]) => {
                return self.match_string(cell, bits, offset, fail.ok_or(BAD_OPERANDS)?);
            }
            (BsSkipBits2, &[size, Number(unit), flags]) => {
                (self.segment(kind, size, unit, flags)?, None)
            }
            (_, &[_live, size, Number(unit), flags, to]) => {
                (self.segment(kind, size, unit, flags)?, Some(to))
            }
            (_, &[_live, flags, ref to @ ..]) => {
                (self.segment(kind, Nil, 0, flags)?, to.first().copied())
            }
            _ => return Err(BAD_OPERANDS),
        };
        let Some(to) = to else {
            self.b.match_skip(cell, segment, size, fail);
            return Ok(());
        };
        let value = self.b.match_take(cell, segment, size, fail);
        self.write(to, value)
    }

    /// The commands of `bs_match`. One that fails leaves the position where it was before that one.
    fn commands(
        &mut self,
        cell: Value,
        mut rest: &[Operand<'_>],
        fail: Option<Block>,
    ) -> Result<()> {
        while let [command, ref operands @ ..] = *rest {
            rest = match (self.name(command).ok_or(BAD_OPERANDS)?, operands) {
                _ if let Some(sizes) = self.packed_commands(rest) => {
                    self.unpack(cell, &sizes, rest, fail)?
                }
                ("ensure_at_least", &[bits, unit, ref rest @ ..]) => {
                    if unit != Number(1) || self.next_command_takes(rest).map(Number) != Some(bits)
                    {
                        self.ensure(cell, bits, unit, fail)?;
                    }
                    rest
                }
                ("ensure_exactly", &[bits, ref rest @ ..]) => {
                    self.left(cell, Comparison::ExactEq, bits, fail)?;
                    rest
                }
                (
                    kind @ ("integer" | "binary"),
                    &[_, flags, size, Number(unit), to, ref rest @ ..],
                ) => {
                    let (segment, size) = self.segment(kind, size, unit, flags)?;
                    let value = self.b.match_take(cell, segment, size, fail);
                    self.write(to, value)?;
                    rest
                }
                ("=:=", _) => self.constants(cell, rest, fail.ok_or(BAD_OPERANDS)?)?,
                ("skip", &[bits, ref rest @ ..]) => {
                    let (segment, size) = self.segment("binary", bits, 1, Nil)?;
                    self.b.match_skip(cell, segment, size, fail);
                    rest
                }
                ("get_tail", &[_, _, to, ref rest @ ..]) => {
                    let tail = self.b.match_rest(cell);
                    self.write(to, tail)?;
                    rest
                }
                _ => return Err(BAD_OPERANDS),
            };
        }
        Ok(())
    }

    /// Matches the `=:=` commands at the start, and gives the rest. The compiler splits a long constant
    /// into several, so they fail as one.
    fn constants<'c, 'o>(
        &mut self,
        cell: Value,
        mut commands: &'c [Operand<'o>],
        fail: Block,
    ) -> Result<&'c [Operand<'o>]> {
        let mut taken = 0u64;
        while commands.first().and_then(|&command| self.name(command)) == Some("=:=") {
            let [_, _, Number(bits), wanted, ref rest @ ..] = *commands else {
                return Err(BAD_OPERANDS);
            };
            let (segment, size) = self.segment("integer", Number(bits), 1, Nil)?;
            let (value, wanted) =
                (self.b.match_take(cell, segment, size, Some(fail)), self.read(wanted)?);
            (commands, taken) = (rest, taken.saturating_add(bits));
            let undo = self.aside(|it| {
                let (end, taken) = (it.b.match_position(cell), it.read(Number(taken))?);
                let start = it.b.arithmetic(Operator::Sub, end, taken, Some(fail));
                it.b.match_seek(cell, start);
                it.b.jump(fail, &[]);
                Ok(())
            })?;
            self.b.compare(Comparison::ExactEq, value, wanted, undo);
        }
        Ok(commands)
    }

    /// The bits that the first of these commands takes. It tests for them itself.
    fn next_command_takes(&self, commands: &[Operand<'_>]) -> Option<u64> {
        match (self.name(*commands.first()?)?, &commands[1..]) {
            _ if let Some(sizes) = self.packed_commands(commands) => {
                Some(sizes.iter().sum::<usize>() as u64)
            }
            ("integer" | "binary", &[_, _, Number(size), Number(unit), ..]) => {
                size.checked_mul(unit)
            }
            ("=:=", &[_, Number(bits), ..]) | ("skip", &[Number(bits), ..]) => Some(bits),
            _ => None,
        }
    }

    /// Requires a relation between the number of bits that are left and `bits`, and gives both.
    fn left(
        &mut self,
        cell: Value,
        comparison: Comparison,
        bits: Operand<'_>,
        fail: Option<Block>,
    ) -> Result<[Value; 2]> {
        let (left, bits) = (self.b.match_left(cell), self.read(bits)?);
        self.b.compare(comparison, left, bits, fail.ok_or(BAD_OPERANDS)?);
        Ok([left, bits])
    }

    /// Requires `bits` to be left, and after them a multiple of `unit`.
    fn ensure(
        &mut self,
        cell: Value,
        bits: Operand<'_>,
        unit: Operand<'_>,
        fail: Option<Block>,
    ) -> Result<()> {
        let [left, bits] = self.left(cell, Comparison::Ge, bits, fail)?;
        let (operator, by) = match unit {
            Number(0 | 1) => return Ok(()),
            Number(unit) if unit.is_power_of_two() => (Operator::And, Number(unit - 1)),
            _ => (Operator::Remainder, unit),
        };
        let (beyond, by) = (self.b.arithmetic(Operator::Sub, left, bits, fail), self.read(by)?);
        let (odd, zero) = (self.b.arithmetic(operator, beyond, by, fail), self.b.small(0));
        self.b.compare(Comparison::ExactEq, odd, zero, fail.ok_or(BAD_OPERANDS)?);
        Ok(())
    }

    /// Matches bits of the module's strings. If they differ, the position stays.
    fn match_string(&mut self, cell: Value, bits: u64, offset: u64, fail: Block) -> Result<()> {
        let bytes = self.cx.module.beam.string(offset, bits.div_ceil(8))?;
        let start = self.b.match_position(cell);
        let undo = self.aside(|it| {
            it.b.match_seek(cell, start);
            it.b.jump(fail, &[]);
            Ok(())
        })?;
        let mut left = bits as usize;
        for step in bytes.chunks(SMALL_BYTES) {
            let len = left.min(8 * step.len());
            let wanted = step.iter().fold(0, |value, &byte| value << 8 | i64::from(byte));
            let wanted = self.b.small(wanted >> (8 * step.len() - len));
            let value =
                self.b.match_take(cell, Segment::Unsigned(len, Order::Big), None, Some(undo));
            self.b.compare(Comparison::ExactEq, value, wanted, undo);
            left -= len;
        }
        Ok(())
    }
}
