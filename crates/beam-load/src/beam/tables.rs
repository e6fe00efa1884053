//! The chunks that are tables: atoms, imports, closures, lines and recorded types.

use super::input::{Input, Operand, arity};
use crate::error::{Error, Result, entry};

pub(crate) struct Import {
    pub(crate) module: usize,
    pub(crate) function: usize,
    pub(crate) arity: u8,
}

/// The code of a closure.
pub(crate) struct Lambda {
    pub(crate) label: u64,
    pub(crate) index: u32,
    pub(crate) captured: u8,
    pub(crate) old_uniq: u32,
}

/// Where each `line` instruction is from.
#[derive(Default)]
pub(super) struct Lines {
    /// A file and a line, for the locations from 1. File 0 is named after the module.
    pub(super) places: Vec<(u64, u32)>,
    /// The files from 1.
    pub(super) files: Vec<String>,
}

fn text(bytes: &[u8]) -> Result<String> {
    let text = str::from_utf8(bytes).map_err(|_| Error::Damaged("a name is not UTF-8"))?;
    let mut copy = String::new();
    copy.try_reserve_exact(text.len())?;
    copy.push_str(text);
    Ok(copy)
}

pub(super) fn atoms(mut input: Input<'_>) -> Result<Vec<String>> {
    // From OTP 28 the count is negated, and a length is an operand instead of a byte.
    let count = i32::from_be_bytes(input.array()?);
    input.items(count.unsigned_abs().into(), |input| {
        let len = if count < 0 { input.number()? } else { input.byte()?.into() };
        text(input.take(len)?)
    })
}

pub(super) fn imports(mut input: Input<'_>, atoms: &[String]) -> Result<Vec<Import>> {
    let atom = |number: u64| entry(atoms, number.wrapping_sub(1)).map(|_| number as usize - 1);
    let count = input.u32()?;
    input.items(count, |input| {
        let (module, function) = (atom(input.u32()?)?, atom(input.u32()?)?);
        Ok(Import { module, function, arity: arity(input.u32()?)? })
    })
}

/// The labels of the exported functions.
pub(super) fn exports(mut input: Input<'_>) -> Result<Vec<u64>> {
    let count = input.u32()?;
    input.items(count, |input| input.take(8).and_then(|_name_and_arity| input.u32()))
}

pub(super) fn lambdas(mut input: Input<'_>) -> Result<Vec<Lambda>> {
    let count = input.u32()?;
    input.items(count, |input| {
        let _name_and_arity = input.take(8)?;
        let (label, index, captured) = (input.u32()?, input.u32()? as u32, arity(input.u32()?)?);
        Ok(Lambda { label, index, captured, old_uniq: input.u32()? as u32 })
    })
}

pub(super) fn lines(mut input: Input<'_>) -> Result<Lines> {
    let (version, _flags_and_instructions) = (input.u32()?, input.take(8)?);
    if version != 0 {
        return Ok(Lines::default());
    }
    let (places, files, mut file) = (input.u32()?, input.u32()?, 0);
    let places = input.items(places, |input| {
        loop {
            match input.operand()? {
                Operand::Nil => file = 0,
                Operand::Atom(index) if index < files => file = index + 1,
                Operand::Integer(line) => return Ok((file, line.try_into().unwrap_or(0))),
                _ => return Err(Error::Damaged("the table of lines is malformed")),
            }
        }
    })?;
    let files = input.items(files, |input| {
        let len = u16::from_be_bytes(input.array()?);
        text(input.take(len.into())?)
    })?;
    Ok(Lines { places, files })
}

/// For each recorded type, its bounds if it has only integers. An unknown version records nothing.
pub(super) fn integer_ranges(mut input: Input<'_>) -> Result<Vec<Option<[i64; 2]>>> {
    // The bit for integers, and the first of three that say which of two bounds and a unit follow.
    let (integer, extras) = match input.u32()? {
        2 => (6, 13),
        3 => (5, 12),
        4 => (5, 13),
        _ => return Ok(Vec::new()),
    };
    let count = input.u32()?;
    input.items(count, |input| {
        let bits = u16::from_be_bytes(input.array()?);
        let has = |extra: u16| bits >> (extras + extra) & 1 == 1;
        let mut bound = |extra| has(extra).then(|| input.array().map(i64::from_be_bytes));
        let (low, high) = (bound(0).transpose()?, bound(1).transpose()?);
        input.take(has(2).into())?;
        Ok(low.zip(high).filter(|_| bits % (1 << extras) == 1 << integer).map(<[i64; 2]>::from))
    })
}
