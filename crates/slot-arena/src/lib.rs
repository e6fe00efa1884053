//! A garbage-collected heap for objects that change and form cycles.
//!
//! A [`Heap`] has one arena for each Rust type. Objects name each other by [`Handle`], which is
//! small, `Copy` and checked on every use. The heap collects only where the host calls
//! [`Heap::safepoint`] or [`Heap::collect`], by mark and sweep from the roots given there.
//!
//! ```
//! use slot_arena::{Error, Handle, Heap, impl_trace};
//!
//! struct Node {
//!     name: String,
//!     next: Option<Handle<Node>>,
//! }
//! impl_trace!(struct Node { name, next });
//!
//! let mut heap = Heap::new()?;
//! let first = heap.alloc(Node { name: "first".into(), next: None })?;
//! let second = heap.alloc(Node { name: "second".into(), next: Some(first) })?;
//! heap.get_mut(first)?.next = Some(second);
//!
//! heap.collect(&first);
//! assert_eq!(heap.get(second)?.name, "second");
//!
//! assert_eq!(heap.collect(&()).freed_objects, 2);
//! assert_eq!(heap.get(second).err(), Some(Error::InvalidHandle));
//! # Ok::<(), Error>(())
//! ```

#![deny(unsafe_code)]

mod allocate;
mod collect;
mod error;
mod handle;
mod heap;
mod impl_trace;
mod key;
mod meter;
mod objects;
mod options;
mod partner;
mod policy;
mod slots;
mod stats;
#[allow(unsafe_code)]
mod stores;
mod trace;
mod trace_std;
mod waiters;
mod weak;

pub use error::Error;
pub use handle::{Handle, Weak};
pub use heap::Heap;
pub use heap_blocks::{Account, AllocError, Charge, Limit};
pub use options::Options;
pub use partner::Partner;
pub use stats::{ArenaStats, CollectionStats, HeapStats, Trigger};
pub use stores::{Admits, Local, Sendable};
pub use trace::{RawWords, Trace, Tracer};
pub use weak::{Ephemeron, Finalisers, WeakMap};

// No heap is `Sync`, since its objects need not be, and a local one is not `Send`.
const _: () = {
    // `Lacks<_>` has one impl to infer only for a type that is not `Send`.
    trait Lacks<Which> {
        const SEND: () = ();
    }
    impl<T> Lacks<()> for T {}
    impl<T: Send> Lacks<u8> for T {}
    let () = <&Heap as Lacks<_>>::SEND;
    let () = <Heap<Local> as Lacks<_>>::SEND;
};
