//! One heap of Erlang terms: bump allocation, a two-generation copying collector, limits, a
//! verifier, and copies between heaps.
//!
//! Terms are plain words here, so most of the work is `unsafe`; the `runtime` crate is the safe
//! way in. What lives above a heap comes in through two traits: [`Roots`] for the words that
//! survive a collection, and [`Host`] for atoms, definitions and literals.
//!
//! A *term of a heap* is an immediate, or a pointer to the start of a well-formed cell in one of
//! its areas, in a parcel that it has pinned or among its host's literals. It stops being one at
//! the next collection, unless a root holds it.
//!
//! ```
//! use heap_blocks::Account;
//! use heap_gc::{Heap, HeapOptions, Sweep};
//! use term_abi::word;
//!
//! let account = Account::new(None)?;
//! let mut heap = Heap::new(&account, HeapOptions::default());
//! let mut roots = [word::NIL];
//! for number in 0..10_000 {
//!     // SAFETY: both words are written with terms of this heap, and the list is rooted.
//!     unsafe {
//!         let cons = heap.allocate(2)?;
//!         cons.cast::<[usize; 2]>().write([word::small(number), roots[0]]);
//!         roots[0] = if number % 100 == 0 { word::NIL } else { word::list(cons.as_ptr()) };
//!         if heap.wants_collection() {
//!             heap.collect(Sweep::Wanted, &mut roots[..], &())?;
//!         }
//!     }
//! }
//! // SAFETY: the root is a term of this heap.
//! let stats = unsafe { heap.collect(Sweep::Full, &mut roots[..], &())? };
//! assert_eq!(stats.unwrap().live_words, 2 * 99);
//! heap.verify(&mut roots[..], &())?;
//! # Ok::<(), heap_gc::HeapError>(())
//! ```

// Each group of modules uses only those before it.
mod bitmap;
mod error;
mod host;
mod sizing;
mod span;
mod stats;

mod copy;
mod options;

mod budget;

mod areas;

mod pacing;
mod parcel;

mod external;

mod state;

mod check;
mod reach;

mod heap;

pub use areas::AreaKind;
pub use copy::{Plan, Sharing};
pub use error::{Corruption, HeapError};
pub use heap::{DEFAULT_MAX_COPY_WORDS, Foreign, Outlook, Reservation, Source, Sweep};
pub use host::{Host, Roots};
pub use options::{HeapOptions, Stress};
pub use parcel::Parcel;
pub use reach::Reach;
pub use sizing::heap_size;
pub use state::Heap;
pub use stats::{CollectionKind, CollectionStats, HeapStats, Trigger};
