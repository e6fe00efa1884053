//! Makes a literal string, one operation at a time.

use alloc::vec::Vec;

use super::op::padding;
use super::{Cause, Error, MAGIC, Op, VERSION, tag};

const HEADER: [u8; 5] = [MAGIC[0], MAGIC[1], MAGIC[2], MAGIC[3], VERSION];

/// A literal string in the making. A [`Reader`](super::Reader) accepts whatever it finishes.
///
/// ```
/// use term_abi::literal::{Op, Reader, Writer};
///
/// let mut writer = Writer::new();
/// writer.push(Op::Integer(1))?;
/// assert!(writer.push(Op::Tuple(2)).is_err());
/// writer.push(Op::Tuple(1))?;
/// let bytes = writer.finish()?;
/// assert_eq!(Reader::new(&bytes)?.len(), 1);
/// assert!(Reader::new(&bytes[..bytes.len() - 1]).is_err());
/// # Ok::<(), term_abi::literal::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Writer {
    /// Empty, or the header and whole operations.
    bytes: Vec<u8>,
    /// The terms that those operations leave on the stack.
    depth: usize,
}

impl Writer {
    /// A writer with no constants. It allocates nothing yet.
    pub const fn new() -> Writer {
        Writer { bytes: Vec::new(), depth: 0 }
    }

    /// Adds an operation.
    ///
    /// # Errors
    /// `MissingOperands` if the stack holds too few terms, the cause that names a value which the
    /// format cannot hold, or `OutOfMemory`. The writer is then as it was.
    pub fn push(&mut self, op: Op<'_>) -> Result<(), Error> {
        let op = op.shortest();
        let depth = op.check(self.depth).map_err(|cause| self.error(cause))?;
        // The check has bounded the lengths that are narrowed here.
        match op {
            Op::Integer(value) => self.append(&[&[tag::INTEGER], &value.to_le_bytes()]),
            Op::BigInteger { negative, magnitude } => {
                let length = (magnitude.len() as u32).to_le_bytes();
                self.append(&[&[tag::BIG_INTEGER, negative.into()], &length, magnitude])
            }
            Op::Float(value) => self.append(&[&[tag::FLOAT], &value.to_le_bytes()]),
            Op::Atom(name) => {
                self.append(&[&[tag::ATOM], &(name.len() as u16).to_le_bytes(), name.as_bytes()])
            }
            Op::Bitstring { bytes, bits } => {
                let last = bytes.last().map(|last| last & !padding(bits));
                let whole = &bytes[..bytes.len().saturating_sub(1)];
                self.append(&[&[tag::BITSTRING], &bits.to_le_bytes(), whole, last.as_slice()])
            }
            Op::Nil => self.append(&[&[tag::NIL]]),
            Op::Tuple(elements) => self.append(&[&[tag::TUPLE], &elements.to_le_bytes()]),
            Op::List(elements) => self.append(&[&[tag::LIST], &elements.to_le_bytes()]),
            Op::Map(entries) => self.append(&[&[tag::MAP], &entries.to_le_bytes()]),
            Op::ExportFun { arity } => self.append(&[&[tag::EXPORT_FUN, arity]]),
            Op::Record { fields, exported } => {
                self.append(&[&[tag::RECORD, exported.into()], &fields.to_le_bytes()])
            }
        }?;
        self.depth = depth;
        Ok(())
    }

    /// The string, whose constants are the terms now on the stack.
    ///
    /// # Errors
    /// `OutOfMemory`, only if nothing was pushed: otherwise this allocates nothing.
    pub fn finish(mut self) -> Result<Vec<u8>, Error> {
        if self.bytes.is_empty() {
            self.append(&[])?;
        }
        self.bytes.push(tag::END);
        Ok(self.bytes)
    }

    /// Writes all of `parts` or nothing, and leaves room for the end mark.
    fn append(&mut self, parts: &[&[u8]]) -> Result<(), Error> {
        let header: &[u8] = if self.bytes.is_empty() { &HEADER } else { &[] };
        let length = header.len() + parts.iter().map(|part| part.len()).sum::<usize>() + 1;
        self.bytes.try_reserve(length).map_err(|_| self.error(Cause::OutOfMemory))?;
        self.bytes.extend_from_slice(header);
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
        Ok(())
    }

    fn error(&self, cause: Cause) -> Error {
        Error { offset: self.bytes.len().max(HEADER.len()), cause }
    }
}
