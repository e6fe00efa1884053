//! Messages between heaps: a [`Mailbox`] for each heap, an [`Address`] to send to it from any
//! thread, and a [`MessageBuffer`] that holds a term outside any heap.
//!
//! Terms are plain words here, with the meaning that `heap-gc` gives them. All the heaps, buffers
//! and mailboxes that exchange terms must have the same host; the `runtime` crate checks that.
//!
//! ```
//! use heap_blocks::Account;
//! use heap_gc::{Heap, HeapOptions, Source};
//! use msg::{Delivery, Mailbox};
//! use term_abi::word;
//!
//! let account = Account::new(None)?;
//! let mut sender = Heap::new(&account, HeapOptions::default());
//! let mut receiver = Heap::new(&account, HeapOptions::default());
//! let mut mailbox = Mailbox::new(&account, None)?;
//! // SAFETY: the list is a term of the sender, and both heaps have the host `()`.
//! unsafe {
//!     let cons = sender.allocate(2)?;
//!     cons.cast::<[usize; 2]>().write([word::small(42), word::NIL]);
//!     let list = word::list(cons.as_ptr());
//!     mailbox.address().send(&Source::new(&sender, &()), list, Delivery::Message)?;
//!     drop(sender);
//!
//!     let copy = mailbox.peek(&mut receiver)?.unwrap();
//!     assert_eq!(*word::cell(copy), word::small(42));
//! }
//! assert!(mailbox.remove().is_some() && mailbox.is_empty());
//! # Ok::<(), msg::SendError>(())
//! ```

mod address;
mod arrival;
mod buffer;
mod inbox;
mod mailbox;
mod queue;
mod received;

pub use address::{Address, Delivery, Ended, SendError};
use buffer::ADOPT_FROM_WORDS;
pub use buffer::MessageBuffer;
pub use mailbox::{Discarded, Mailbox};
