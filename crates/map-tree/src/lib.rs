//! Persistent ordered maps made of ordinary heap cells.
//!
//! A [`Map`] of up to 32 entries is one cell, flat or with a shared tuple of keys. A larger one is a stub that names a B+ tree,
//! and an update copies one path of it. A builder ([`Editor`]) makes many changes and copies each node once.
//! The crate makes no host allocation: the host supplies the cells ([`NodeAllocator`]) and the
//! order of keys ([`KeyOrder`]). Hosts that want a safe API use the `runtime` crate.
//!
//! # Live words
//!
//! The `unsafe` functions here trust the words that they get. A word is *live* if it is an
//! immediate, or names a well-formed cell whose traced slots are live, and nothing moves or frees
//! those cells during the call. A map that an owned update has consumed is not live. A map whose
//! stub carries a token belongs to one thread at a time.
//!
//! ```
//! use std::{cmp::Ordering, convert::Infallible, ptr::NonNull};
//! use map_tree::{KeyOrder, Map, NodeAllocator};
//! use term_abi::{Word, word::small};
//!
//! struct Integers;
//! // SAFETY: the only keys are small integers, which order as signed words.
//! unsafe impl KeyOrder for Integers {
//!     type Error = Infallible;
//!     unsafe fn compare(&self, a: Word, b: Word) -> Result<Ordering, Infallible> {
//!         Ok((a as isize).cmp(&(b as isize)))
//!     }
//!     unsafe fn atom_prefix(&self, _: Word) -> u64 { 0 }
//! }
//!
//! struct Arena(Vec<Vec<Word>>);
//! // SAFETY: each request gets a vector of its own, whose words stay where they are.
//! unsafe impl NodeAllocator for Arena {
//!     type Error = Infallible;
//!     fn allocate(&mut self, words: usize) -> Result<NonNull<Word>, Infallible> {
//!         Ok(NonNull::new(self.0.push_mut(vec![0; words]).as_mut_ptr()).unwrap())
//!     }
//! }
//!
//! let mut arena = Arena(Vec::new());
//! let squares: Vec<_> = (0..100).map(|n| [small(n), small(n * n)]).collect();
//! // SAFETY: the entries are sorted immediates, and the arena outlives the maps.
//! unsafe {
//!     let old = Map::from_sorted(&squares, &mut arena)?;
//!     let new = old.insert(small(7), small(0), &Integers, &mut arena)?;
//!     assert_eq!(old.get(small(7), &Integers)?, Some(small(49)));
//!     assert_eq!(new.get(small(7), &Integers)?, Some(small(0)));
//! }
//! # Ok::<(), Infallible>(())
//! ```

mod build;
mod builder;
mod bytes;
mod cell;
mod change;
mod construct;
mod entries;
mod host;
mod index;
mod live;
mod map;
mod merge;
mod owned;
mod persistent;
mod search;
mod small;
mod sort;
mod tokens;
mod union;
mod verify;

pub use builder::Editor;
pub use bytes::{KeyBytes, KeyWriter};
pub use entries::Entries;
pub use host::{KeyOrder, NodeAllocator};
pub use map::Map;
pub use owned::Finger;
pub use tokens::Tokens;
pub use verify::verify;
