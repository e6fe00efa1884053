//! Checks a literal string whole, then lists its operations. Nothing here allocates.

use core::iter::FusedIterator;

use super::op::padding;
use super::{Cause, Error, MAGIC, Op, VERSION, tag};

/// A literal string that has passed every check that needs no terms.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    code: Input<'a>,
    len: usize,
    max_depth: usize,
}

impl<'a> Reader<'a> {
    /// Checks `bytes`, in time linear in their length.
    ///
    /// # Errors
    /// The first fault in the string, with its offset and [`Cause`].
    pub fn new(bytes: &'a [u8]) -> Result<Reader<'a>, Error> {
        let offset = |input: Input<'_>| bytes.len() - input.0.len();
        let mut input =
            Input(bytes.strip_prefix(&MAGIC).ok_or(Error { offset: 0, cause: Cause::BadMagic })?);
        input.version().map_err(|cause| Error { offset: MAGIC.len(), cause })?;

        let mut reader = Reader { code: input, len: 0, max_depth: 0 };
        loop {
            let offset = offset(input);
            let fault = |cause| Error { offset, cause };
            let Some(op) = input.op().map_err(fault)? else { break };
            if !is_canonical(op) {
                return Err(fault(Cause::NotCanonical));
            }
            reader.len = op.check(reader.len).map_err(fault)?;
            reader.max_depth = reader.max_depth.max(reader.len);
        }
        if !input.0.is_empty() {
            return Err(Error { offset: offset(input), cause: Cause::TrailingBytes });
        }
        Ok(reader)
    }

    /// The number of constants.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no constants.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The most terms that the stack holds at once, which is less than the string's length.
    pub const fn max_depth(&self) -> usize {
        self.max_depth
    }

    /// The operations, in order. None pops more than the stack then holds.
    pub const fn ops(&self) -> Ops<'a> {
        Ops(self.code)
    }
}

/// The iterator that [`Reader::ops`] returns.
#[derive(Clone, Debug)]
pub struct Ops<'a>(Input<'a>);

impl<'a> Iterator for Ops<'a> {
    type Item = Op<'a>;

    fn next(&mut self) -> Option<Op<'a>> {
        // The code has been checked, so the only error is that of reading on after the end mark.
        self.0.op().ok().flatten()
    }
}

impl FusedIterator for Ops<'_> {}

fn is_canonical(op: Op<'_>) -> bool {
    match op {
        Op::BigInteger { .. } => op.shortest() == op,
        Op::Bitstring { bytes: [.., last], bits } => last & padding(bits) == 0,
        _ => true,
    }
}

/// The bytes not yet read.
#[derive(Clone, Copy, Debug)]
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn version(&mut self) -> Result<(), Cause> {
        match self.byte()? {
            VERSION => Ok(()),
            other => Err(Cause::UnknownVersion(other)),
        }
    }

    /// The next operation, or none at the end mark.
    fn op(&mut self) -> Result<Option<Op<'a>>, Cause> {
        Ok(Some(match self.byte()? {
            tag::END => return Ok(None),
            tag::INTEGER => Op::Integer(i64::from_le_bytes(self.array()?)),
            tag::BIG_INTEGER => {
                let (negative, length) = (self.flag()?, self.count()?);
                Op::BigInteger { negative, magnitude: self.bytes(length.into())? }
            }
            tag::FLOAT => Op::Float(f64::from_le_bytes(self.array()?)),
            tag::ATOM => {
                let length = u16::from_le_bytes(self.array()?);
                let name = str::from_utf8(self.bytes(length.into())?);
                Op::Atom(name.map_err(|_| Cause::AtomNotUtf8)?)
            }
            tag::BITSTRING => {
                let bits = u64::from_le_bytes(self.array()?);
                Op::Bitstring { bytes: self.bytes(bits.div_ceil(8))?, bits }
            }
            tag::NIL => Op::Nil,
            tag::TUPLE => Op::Tuple(self.count()?),
            tag::LIST => Op::List(self.count()?),
            tag::MAP => Op::Map(self.count()?),
            tag::EXPORT_FUN => Op::ExportFun { arity: self.byte()? },
            tag::RECORD => Op::Record { exported: self.flag()?, fields: self.count()? },
            other => return Err(Cause::UnknownOp(other)),
        }))
    }

    fn bytes(&mut self, length: u64) -> Result<&'a [u8], Cause> {
        let length = usize::try_from(length).map_err(|_| Cause::Truncated)?;
        self.0.split_off(..length).ok_or(Cause::Truncated)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Cause::Truncated)?;
        self.0 = rest;
        Ok(*array)
    }

    fn byte(&mut self) -> Result<u8, Cause> {
        self.array().map(u8::from_le_bytes)
    }

    fn count(&mut self) -> Result<u32, Cause> {
        self.array().map(u32::from_le_bytes)
    }

    fn flag(&mut self) -> Result<bool, Cause> {
        bool::try_from(self.byte()?).map_err(|_| Cause::BadFlag)
    }
}
