//! Mutable byte strings that are copied on write and freed by a collector.
//!
//! A string is a fixed-size header in an arena of a [`slot_arena::Heap`]. Its bytes lie in a
//! body, which copies and substrings share until one of them is written. The host's own objects
//! live in the same [`Pool`], so they can hold strings, and one collection covers both.
//!
//! ```
//! use byte_pool::{Backend, Error, Pool};
//!
//! let mut pool = Pool::new(Backend::Compacting)?;
//! let greeting = pool.string("hello, world")?;
//! let word = pool.substring(greeting, 7..)?; // shares the body
//! pool.bytes_mut(word)?[0] = b'W'; // copies it first
//! pool.append(word, "!")?;
//! assert_eq!(pool.bytes(greeting)?, b"hello, world");
//!
//! let list = pool.alloc(vec![word])?;
//! pool.collect(&list);
//! assert_eq!(pool.bytes(word)?, b"World!");
//! assert!(pool.bytes(greeting).is_err());
//! # Ok::<(), Error>(())
//! ```

#![forbid(unsafe_code)]

mod blocks;
mod bodies;
mod collect;
mod error;
mod make;
mod pool;
mod stats;
mod string;
mod write;

pub use blocks::MAX_LEN;
pub use error::Error;
pub use pool::{Backend, Pool};
pub use slot_arena;
pub use stats::{CollectionStats, PoolStats};
pub use string::Str;
