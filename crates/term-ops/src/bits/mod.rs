//! The bit syntax: builds a bitstring from segments, and matches segments at a [`MatchCell`].
//!
//! A match cell is a term that holds a bitstring and a position, which advances in place. So a loop
//! over a binary allocates nothing, and can keep its place across calls and collections.
//!
//! ```
//! use term_ops::Context;
//! use term_ops::bits::{self, Order, Segment};
//!
//! const LENGTH: Segment = Segment::Unsigned(12, Order::Big);
//! # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
//! let cx = Context::new(scope);
//! let packet = bits::build(&cx, &[(LENGTH, 300u16.into()), (Segment::Utf8, 'é'.into())])?;
//! let cell = bits::start(&cx, packet)?.expect("a bitstring");
//! assert_eq!(bits::take(&cx, cell, LENGTH)?, Some(300u16.into()));
//! assert_eq!(bits::take(&cx, cell, Segment::Float(32, Order::Big))?, None);
//! assert_eq!(bits::take(&cx, cell, Segment::Utf8)?, Some('é'.into()));
//! # Ok(()) })?;
//! # Ok::<(), runtime::Error>(())
//! ```

mod build;
mod fields;
mod half;
pub(crate) mod integers;
mod segment;
mod take;

#[cfg(doc)]
use runtime::MatchCell;

pub use self::build::{append, build};
pub use self::segment::{Segment, size};
pub use self::take::{expect, skip, start, take};
pub use crate::encoding::Order;
