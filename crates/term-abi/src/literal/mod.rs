//! The stored form of a module's constants: one byte string, the same for both word widths.
//!
//! After [`MAGIC`] and [`VERSION`] comes postfix code for a stack machine. Each [`Op`] pops its
//! operands and pushes one term, and the terms left at the end are the constants, first pushed
//! first. A compiler makes the string with a [`Writer`]; a [`Reader`] checks and lists it.
//!
//! What takes terms to check is left to the runtime that builds them: that the names of a fun or
//! record are atoms, and that no key or field occurs twice.
//!
//! ```
//! use term_abi::literal::{Op, Reader, Writer};
//!
//! // Two constants: {ok, 42} and [].
//! let code = [Op::Atom("ok"), Op::Integer(42), Op::Tuple(2), Op::Nil];
//! let mut writer = Writer::new();
//! for op in code {
//!     writer.push(op)?;
//! }
//! let bytes = writer.finish()?;
//!
//! let reader = Reader::new(&bytes)?;
//! assert_eq!((reader.len(), reader.max_depth()), (2, 2));
//! assert!(reader.ops().eq(code));
//! # Ok::<(), term_abi::literal::Error>(())
//! ```

mod error;
mod op;
mod read;
mod write;

pub use error::{Cause, Error};
pub use op::Op;
pub use read::{Ops, Reader};
pub use write::Writer;

/// The first bytes of every string.
pub const MAGIC: [u8; 4] = *b"THLT";

/// The byte after [`MAGIC`] in what a [`Writer`] makes.
pub const VERSION: u8 = 1;

/// The first byte of each operation. These numbers are stored, so they never change.
mod tag {
    pub(super) const END: u8 = 0;
    pub(super) const INTEGER: u8 = 1;
    pub(super) const BIG_INTEGER: u8 = 2;
    pub(super) const FLOAT: u8 = 3;
    pub(super) const ATOM: u8 = 4;
    pub(super) const BITSTRING: u8 = 5;
    pub(super) const NIL: u8 = 6;
    pub(super) const TUPLE: u8 = 7;
    pub(super) const LIST: u8 = 8;
    pub(super) const MAP: u8 = 9;
    pub(super) const EXPORT_FUN: u8 = 10;
    pub(super) const RECORD: u8 = 11;
}
