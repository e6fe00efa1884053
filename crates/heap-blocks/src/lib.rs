//! The memory under Termheap: word blocks, byte buffers, their thread caches, and an account
//! with a limit. Every allocation here returns an error instead of aborting.
//!
//! ```
//! use heap_blocks::{Account, AllocError, Block, ByteBuffer, Charge};
//!
//! let account = Account::new(Some(64 * 1024))?;
//! let block = Block::new(4096)?;
//! let charge = Charge::new(&account, 4096 * size_of::<usize>())?;
//! assert!(block.words() >= 4096);
//! assert!(matches!(Charge::new(&account, 1 << 20), Err(AllocError::LimitExceeded { .. })));
//! drop((block, charge));
//! assert_eq!(account.used_bytes(), 0);
//!
//! let mut buffer = ByteBuffer::with_capacity(256)?;
//! buffer.extend_from_slice(b"not zeroed first")?;
//! assert_eq!(&*buffer, b"not zeroed first");
//! # Ok::<(), AllocError>(())
//! ```
//!
//! Building with `--cfg termheap_no_cache` turns the caches off, so that a sanitizer sees every free.

mod account;
mod allocation;
mod block;
mod buffer;
mod buffer_charge;
mod cache;
pub mod clock;
mod error;
mod lane;
#[cfg(target_os = "linux")]
mod mapping;
#[doc(hidden)] // For the workspace's own crates.
pub mod prefetch;
mod shared;
pub mod small;
mod spread;
mod tally;
#[doc(hidden)] // For the workspace's own crates.
pub mod units;
mod unwind;
mod work_stack;

pub use account::{Account, Charge, Ledger};
pub use block::Block;
pub use buffer::ByteBuffer;
pub use buffer_charge::BufferCharge;
pub use cache::{all_cached_bytes, cached_bytes, trim_caches};
pub use error::{AllocError, Limit};
pub use lane::{LANES, lane};
pub use shared::{Shared, try_box};
pub use spread::Spread;
pub use unwind::discard_panic;
pub use work_stack::WorkStack;
