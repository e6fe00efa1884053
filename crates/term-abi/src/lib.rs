//! The representation of Erlang terms that all of Termheap, and the code that a compiler
//! generates against it, agree on.
//!
//! [`word`] builds and takes apart the host's words. [`Width`] does the same for either word
//! size on any host, so that a 64-bit compiler can target a 32-bit machine. [`layout`] names the
//! slots of each [`Kind`] of cell, [`walk`] lists the cells of an area, and [`FrameState`] is
//! the part of a process that generated code reads and writes. [`literal`] is the stored
//! form of a module's constants.
//!
//! ```
//! use term_abi::{Kind, Shape, Width, walk};
//!
//! // The tuple {7, []} as a 32-bit target stores it.
//! let target = Width::W32;
//! let area = [target.header(Kind::Tuple, 2).unwrap(), target.small(7).unwrap(), 0x3b];
//! let area = area.map(|word| word as u32);
//!
//! let cell = walk(&area).next().unwrap()?;
//! assert_eq!((cell.shape, cell.words), (Shape::Boxed(Kind::Tuple), 3));
//! assert_eq!(cell.traced(), 1..3);
//! # Ok::<(), term_abi::WalkError>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod frame;
mod kind;
pub mod layout;
pub mod literal;
mod walk;
mod width;
pub mod word;

pub use frame::{ABI_VERSION, FrameDescriptor, FrameOffsets, FrameState, REGISTERS};
pub use kind::{BufferUse, Class, HostSlot, Kind, Role, Traits};
pub use walk::{AreaWord, Cell, Shape, Walk, WalkError, walk};
pub use width::Width;
pub use word::Word;
