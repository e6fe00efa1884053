//! What a heap holds outside its words: reference-counted byte buffers and Rust values.
//!
//! A [`Buffer`] is the shared storage. [`cell`] reads and writes the heap cells that name one, a
//! [`Chain`] links such cells, and an [`OffHeapList`] holds a heap's chains and counts each buffer
//! once. [`Bits`], [`BitReader`] and [`BitBuilder`] handle bitstrings wherever they live.
//!
//! ```
//! use heap_blocks::{Account, AllocError};
//! use off_heap::{Buffer, Chain, OffHeapList, cell};
//! use term_abi::layout::refc_binary::WORDS;
//!
//! let account = Account::new(None)?;
//! let buffer = Buffer::from_vec(vec![7; 1000], &account).map_err(|(error, _)| error)?;
//! let mut heap = [0; 2 * WORDS];
//! let (mut list, mut chain) = (OffHeapList::new(), Chain::new());
//! // SAFETY: `heap` has room for both cells and outlives the list's use of them.
//! unsafe {
//!     let first = heap.as_mut_ptr();
//!     cell::write_binary(first, buffer.clone(), 0, 8000, &mut chain);
//!     let tail = cell::write_binary(first.add(WORDS), buffer, 800, 7200, &mut chain);
//!     list.attach(&mut chain, |_bytes| Ok(()))?;
//!     assert_eq!(cell::bits(tail).as_bytes(), Some(&[7; 900][..]));
//!     assert_eq!(list.held_bytes(), 1000);
//!     list.sweep(true, |_cell| None); // nothing survived
//! }
//! assert_eq!(account.used_bytes(), 0);
//! # Ok::<(), AllocError>(())
//! ```

mod append;
mod bit_builder;
mod bit_reader;
mod bits;
mod buffer;
pub mod cell;
mod chain;
mod counts;
mod holdings;
mod list;
mod owning;
mod table;

pub use append::Append;
pub use bit_builder::BitBuilder;
pub use bit_reader::BitReader;
pub use bits::{Bits, MAX_BYTES};
pub use buffer::{Buffer, Registry, Released, Trim};
pub use chain::Chain;
pub use holdings::{Holding, Holdings};
pub use list::{Generation, OffHeapList};
