//! Immutable terms and mutable objects as one heap.
//!
//! A [`MixedHeap`] is a process of [`runtime`] and a heap of [`slot_arena`], with one safepoint and one
//! budget. A [`Handle`] to an object can be part of a term, an object holds terms in [`Field`]s, and a
//! cycle through both is collected like any other.
//!
//! ```
//! use mixed_heap::{Field, MixedHeap, impl_trace};
//!
//! struct Table {
//!     entry: Field,
//! }
//! impl_trace!(struct Table { entry });
//!
//! let mut heap = MixedHeap::new(runtime::Runtime::new(Default::default())?.spawn()?)?;
//! let table = heap.enter(|scope, objects| {
//!     let entry = objects.field(0)?;
//!     let table = objects.alloc(Table { entry })?;
//!     objects.store(entry, (scope.atom("self")?, table))?; // table → tuple → table
//!     runtime::Result::<_>::Ok(table)
//! })?;
//!
//! heap.collect(&table)?;
//! heap.enter(|_, objects| {
//!     let [_, inner] = objects.load(objects.get(table)?.entry)?.as_array().unwrap();
//!     assert_eq!(objects.handle(inner), Ok(table));
//!     runtime::Result::<_>::Ok(())
//! })?;
//!
//! heap.collect(&())?;
//! assert!(!heap.objects().contains(table));
//! # Ok::<(), runtime::Error>(())
//! ```

#![deny(unsafe_code)]

// Each module uses only those before it.
#[allow(unsafe_code)]
mod fields;

mod budget;

#[allow(unsafe_code)]
mod objects;

#[allow(unsafe_code)]
mod heap;

#[allow(unsafe_code)]
mod collect;

pub use collect::CollectionStats;
pub use fields::Field;
pub use heap::MixedHeap;
pub use objects::Objects;
pub use runtime;
pub use slot_arena::{self, Ephemeron, Finalisers, Handle, Trace, Tracer, WeakMap, impl_trace};

const _: () = {
    const fn moves<T: Send + 'static>() {}
    moves::<(MixedHeap, Field)>();
    assert!(size_of::<Option<Field>>() == 8);
};
