//! The memory system of the Erlang VM behind a safe API.
//!
//! A [`Runtime`] spawns [`Process`]es. Each has its own heap of one-word [`Term`]s, a stack,
//! registers and a mailbox. There is no scheduler: a process runs on your thread or executor.
//!
//! Terms exist only inside [`Process::enter`], where nothing moves. Collections happen only outside
//! it, at [`Process::safepoint`]. So a term that a collection has moved cannot be used: that does
//! not compile.
//!
//! ```
//! use runtime::{Runtime, RuntimeOptions, View};
//!
//! let runtime = Runtime::new(RuntimeOptions::default())?;
//! let mut process = runtime.spawn()?;
//! let root = process.enter(|scope| {
//!     let pair = scope.term((scope.atom("answer")?, 42))?;
//!     scope.root(pair) // `pair` itself cannot leave
//! })?;
//! process.safepoint(); // may collect
//! process.enter(|scope| -> runtime::Result<()> {
//!     let pair = scope.get(&root)?;
//!     assert_eq!(pair.to_string(), "{answer,42}");
//!     assert!(matches!(pair.view(), View::Tuple([_, number]) if number.as_i64() == Some(42)));
//!     Ok(())
//! })?;
//! # Ok::<(), runtime::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Build terms | [`Heap`], which a [`Scope`] dereferences to, and [`IntoTerm`] |
//! | Read them | [`Term::view`], the `as_` methods and [`FromTerm`] |
//! | Convert your own types | The feature `derive`, and [`Term::decode`] |
//! | Keep them across a safepoint | [`Stack`], [`Registers`], [`Root`], [`Dictionary`] |
//! | Send them | [`Heap::send`], [`Mailbox`], [`Address`], [`MessageBuffer`] |
//! | Share them with no copy | [`Literal`], [`PersistentTerms`], [`Binary`], [`Resource`] |
//! | Limit memory | [`RuntimeOptions`], [`ProcessOptions`] |
//! | See who holds it | [`Runtime::processes`], [`Address::inspect`], and the crate `term-inspect` |
//! | Generate native code | [`raw`] |
//! | Have mutable objects and strings too | The features `slot-arena` and `byte-pool`, which re-export those crates |

// The layers, from the bottom. A module imports only from its own group and those before it, and
// no files import each other in a circle. `tests/it/layers.rs` checks both.

mod confined;
mod error;

mod tables;

mod options;
mod term;

mod runtime;

mod heap;

mod address;
mod binary;
mod containers;
pub mod convert;
mod envelope;
mod figures;
mod literals;
mod map;
mod message;
mod message_parts;
mod persistent;
mod resource;
mod send;
#[cfg(feature = "bytes")]
mod shared_bytes;

mod process;

pub mod raw;

#[cfg(feature = "byte-pool")]
pub use byte_pool;
pub use heap_blocks::{Account, AllocError, ByteBuffer, Charge, Limit, clock};
pub use heap_gc::{
    AreaKind, CollectionKind, CollectionStats, Corruption, HeapStats, Sharing, Stress, Trigger,
};
pub use msg::{Backlog, Wakeup};
pub use off_heap::{BitBuilder, BitReader, Bits, Holding};
#[cfg(feature = "slot-arena")]
pub use slot_arena;
pub use term_abi::{Kind, Shape};
#[cfg(feature = "derive")]
pub use term_derive::{FromTerm, IntoTerm};

pub use crate::address::{Address, WeakAddress};
pub use crate::binary::Binary;
pub use crate::envelope::Envelope;
pub use crate::error::{Error, Rejected, Result};
pub use crate::figures::{ProcessInfo, SharedBytes};
pub use crate::heap::{Heap, IntoTerm, ToTerm};
pub use crate::literals::{Literal, Literals};
pub use crate::map::builder::MapBuilder;
pub use crate::map::shape::MapShape;
pub use crate::map::shared_keys::SharedKeys;
pub use crate::message::MessageBuffer;
pub use crate::options::{ProcessOptions, RuntimeOptions};
pub use crate::persistent::PersistentTerms;
pub use crate::process::Process;
pub use crate::process::dictionary::Dictionary;
pub use crate::process::frames::{Frame, FrameSlots, Frames};
pub use crate::process::inspect::{HeapCell, ProcessStats};
pub use crate::process::inspection::{Inspection, RootPlace};
pub use crate::process::mailbox::{Mailbox, Marker};
pub use crate::process::parked_builder::ParkedMapBuilder;
pub use crate::process::registers::Registers;
pub use crate::process::requests::Request;
pub use crate::process::roots::Root;
pub use crate::process::scope::Scope;
pub use crate::process::stack::{Stack, StackMark};
pub use crate::resource::{Atomics, Resource};
pub use crate::runtime::Runtime;
pub use crate::send::SendOptions;
pub use crate::tables::contacts::{cached_bytes, trim_caches};
pub use crate::tables::definition_entry::{FunDefinition, FunOrigin, RecordDefinition};
pub use crate::tables::identifiers::{Pid, Port};
pub use crate::term::Term;
pub use crate::term::atom::Atom;
pub use crate::term::entries::Entries;
pub use crate::term::hasher::TermHasher;
pub use crate::term::integer::{Integer, Magnitude};
pub use crate::term::list::Elements;
pub use crate::term::map::Map;
pub use crate::term::match_cell::MatchCell;
pub use crate::term::parts::{External, ExternalId, Fun, Record, Reference, ReferenceNumbers};
pub use crate::term::read::{ConvertError, FromTerm};
pub use crate::term::view::View;

const _: () = {
    const fn moves<T: Send + 'static>() {}
    const fn shared<T: Send + Sync + 'static>() {}
    moves::<(Process, Envelope)>();
    shared::<(WeakAddress, Marker)>();
    shared::<(Runtime, Address, Root, ParkedMapBuilder, MessageBuffer, Error)>();
    shared::<(Atom, Pid, Port, Literal, Literals, FunDefinition, RecordDefinition)>();
    shared::<(MapShape, Binary, Resource<Atomics>)>();
    assert!(size_of::<Term<'_>>() == size_of::<usize>());

    // `Local<_>` has one impl to infer only for a type that is neither `Send` nor `Sync`.
    trait Local<Which> {
        const HOLDS: () = ();
    }
    impl<T> Local<()> for T {}
    impl<T: Send> Local<u8> for T {}
    impl<T: Sync> Local<u16> for T {}
    let () = <Term<'_> as Local<_>>::HOLDS;
    let () = <Heap<'_> as Local<_>>::HOLDS;
    let () = <Scope<'_> as Local<_>>::HOLDS;
};
