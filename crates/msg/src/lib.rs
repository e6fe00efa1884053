//! Messages between heaps: a [`Mailbox`] for each heap, an [`Address`] to send to it from any
//! thread, and a [`MessageBuffer`] that holds a term outside any heap.
//!
//! Terms are plain words here, with the meaning that `heap-gc` gives them. All the heaps, parcels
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

// Every call runs downward, from here to `heap-gc`. To follow one message, read in this order:
//
// | File | Step |
// |---|---|
// | `address.rs` | `Address::queue` has the sized term packed, and pushes it |
// | `arrival/mod.rs` | `pack` copies it behind a node, or from 512 words into a parcel |
// | `inbox/mod.rs` | `push` counts it and links it in; `take` gives the receiver all that has come |
// | `mailbox/receive.rs` | `Mailbox::receive` picks the arrival at the cursor and has it unpacked |
// | `arrival/mod.rs` | `unpack` hands it to `heap_gc::Heap::take_in`, which copies or adopts it |
//
// `Mailbox::place` is the short cut for a receiver that the sender holds: it goes from the sized
// term straight to `take_in`.

mod address;
mod arrival;
mod delivery;
mod envelope;
mod futures;
mod inbox;
mod mailbox;
mod parcel;
mod weight;

pub use address::Address;
pub use delivery::{Delivery, SendError, Wakeup};
pub use envelope::Envelope;
pub use futures::{Ended, Room};
pub use inbox::Backlog;
pub use mailbox::{Discarded, Mailbox, Marker};
pub use parcel::MessageBuffer;
