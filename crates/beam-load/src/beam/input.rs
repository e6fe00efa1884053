//! Reads numbers, operands and instructions from bytes.

use super::opcode::Opcode;
use crate::error::{Error, Result, push};

/// How many registers there are of each kind.
pub(crate) const REGISTERS: u64 = 1024;

const BAD_OPERAND: Error = Error::Damaged("an operand is malformed");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand<'a> {
    /// A count, an index or flags.
    Number(u64),
    Integer(i64),
    /// Two's complement, the most significant byte first.
    BigInteger(&'a [u8]),
    /// An index of the atoms, from 0.
    Atom(u64),
    Nil,
    Literal(u64),
    /// A register, and the index of its recorded type. Type 0 is any term.
    X(u16, u32),
    Y(u16, u32),
    FloatRegister(u16),
    /// 0 is no label.
    Label(u64),
}

/// The bytes that are left to read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    pub(crate) fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        let taken = usize::try_from(len).ok().and_then(|len| self.0.split_off(..len));
        taken.ok_or(Error::Damaged("it ends too soon"))
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&first, rest) =
            self.0.split_first_chunk().ok_or(Error::Damaged("it ends too soon"))?;
        self.0 = rest;
        Ok(first)
    }

    pub(crate) fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub(crate) fn u32(&mut self) -> Result<u64> {
        self.array().map(u32::from_be_bytes).map(u64::from)
    }

    /// `count` items. Each takes some input, so a false count costs no more than the input does.
    pub(crate) fn items<T>(
        &mut self,
        count: u64,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        (0..count).try_for_each(|_| push(&mut items, item(self)?))?;
        Ok(items)
    }

    /// An instruction, whose operands are added to `operands`. A list is always an instruction's last
    /// operand, so its elements stand in its place.
    pub(crate) fn instruction(&mut self, operands: &mut Vec<Operand<'a>>) -> Result<Opcode> {
        const LIST: u8 = 0x17;
        let number = self.byte()?;
        let (opcode, count) = Opcode::of(number).ok_or(Error::UnknownInstruction(number))?;
        for place in 1..=count {
            let mut elements = 1;
            if place == count && self.0.first() == Some(&LIST) {
                self.byte()?;
                elements = self.number()?;
            }
            (0..elements).try_for_each(|_| push(operands, self.operand()?))?;
        }
        Ok(opcode)
    }

    /// An operand that must be a plain number.
    pub(crate) fn number(&mut self) -> Result<u64> {
        match self.tagged()? {
            (0, Operand::Integer(number @ 0..)) => Ok(number as u64),
            _ => Err(BAD_OPERAND),
        }
    }

    pub(crate) fn operand(&mut self) -> Result<Operand<'a>> {
        let (tag, number) = match self.tagged()? {
            (1, integer) => return Ok(integer),
            (tag, Operand::Integer(number @ 0..)) => (tag, number as u64),
            _ => return Err(BAD_OPERAND),
        };
        Ok(match (tag, number) {
            (0, _) => Operand::Number(number),
            (2, 0) => Operand::Nil,
            (2, _) => Operand::Atom(number - 1),
            (3, _) => Operand::X(register(number)?, 0),
            (4, _) => Operand::Y(register(number)?, 0),
            (5, _) => Operand::Label(number),
            (7, 2) => Operand::FloatRegister(register(self.number()?)?),
            // What a stretch of code allocates, which the passes work out for themselves.
            (7, 3) => {
                (0..self.number()?).try_for_each(|_| self.number().and(self.number()).map(drop))?;
                Operand::Number(0)
            }
            (7, 4) => Operand::Literal(self.number()?),
            (7, 5) => match (self.tagged()?, u32::try_from(self.number()?)) {
                ((3, Operand::Integer(x)), Ok(ty)) => Operand::X(register(x as u64)?, ty),
                ((4, Operand::Integer(y)), Ok(ty)) => Operand::Y(register(y as u64)?, ty),
                _ => return Err(BAD_OPERAND),
            },
            _ => return Err(BAD_OPERAND),
        })
    }

    /// A tag of three bits, and an integer.
    #[inline]
    fn tagged(&mut self) -> Result<(u8, Operand<'a>)> {
        let first = self.byte()?;
        let (tag, high) = (first & 7, u64::from(first >> 5));
        let len = match first >> 3 & 3 {
            0 | 2 => return Ok((tag, Operand::Integer((first >> 4).into()))),
            1 => return Ok((tag, Operand::Integer((high << 8) as i64 | i64::from(self.byte()?)))),
            _ if high < 7 => high + 2,
            // Integers of 2^128 and more are literals, so a length's own form is the shortest.
            _ => match self.byte()? {
                more if more & 15 == 0 => u64::from(more >> 4) + 9,
                _ => return Err(BAD_OPERAND),
            },
        };
        let bytes = self.take(len)?;
        if len > 8 {
            return Ok((tag, Operand::BigInteger(bytes)));
        }
        let sign = i64::from(bytes[0] as i8 >> 7);
        Ok((tag, Operand::Integer(bytes.iter().fold(sign, |n, &byte| n << 8 | i64::from(byte)))))
    }
}

pub(crate) fn register(number: u64) -> Result<u16> {
    (number < REGISTERS).then_some(number as u16).ok_or(Error::Damaged("there is no such register"))
}

pub(crate) fn arity(number: u64) -> Result<u8> {
    u8::try_from(number).map_err(|_| Error::Damaged("an arity is over 255"))
}
