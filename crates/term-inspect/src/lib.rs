//! Who holds the memory of a running service, and why.
//!
//! An [`Inspector`] works from any thread. Its rankings and totals stop nobody; its other questions are
//! answered by each process at its next safepoint. A [`Snapshot`] is a file that Chrome's DevTools open,
//! and an [`Analysis`] of one says which terms retain the most, and by which path.
//!
//! ```
//! use term_inspect::{Analysis, Figure, Inspector, SnapshotOptions};
//!
//! let runtime = runtime::Runtime::new(Default::default())?;
//! let mut cache = runtime.spawn()?;
//! let address = cache.address();
//! address.set_label("cache")?;
//! cache.enter(|scope| {
//!     let squares = scope.map_from_iter((0..1000).map(|n| (n, n * n)))?;
//!     scope.dictionary().put(scope.atom("squares")?, squares).map(drop)
//! })?;
//! cache.safepoint();
//! let service = std::thread::spawn(move || cache.wait(None));
//!
//! let (inspector, mut file) = (Inspector::new(&runtime), Vec::new());
//! assert_eq!(inspector.top(Figure::HeapBytes, 1)?[0].label, "cache");
//! inspector.snapshot(SnapshotOptions::default()).write(&mut file)?;
//! let findings = Analysis::read(&file[..])?.largest(5)?;
//! let map = findings.iter().find(|found| found.name == "map of 1000 keys").unwrap();
//! assert_eq!(map.path[1..], ["dictionary", "key squares"]);
//! # address.interrupt();
//! # service.join().unwrap();
//! # Ok::<(), term_inspect::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `tracing` | `trace_collection`, which makes each collection an event |
//! | `metrics` | `Totals::record`, which sets gauges |

#![deny(unsafe_code)]

mod error;

mod analysis;
#[cfg(feature = "tracing")]
mod events;
mod survey;
mod totals;

mod snapshot;

mod inspector;

pub use analysis::{Analysis, Finding};
pub use error::{Error, Result};
#[cfg(feature = "tracing")]
pub use events::trace_collection;
pub use inspector::{BufferUse, Figure, Inspector, Released};
pub use snapshot::{Snapshot, SnapshotOptions};
pub use survey::Survey;
pub use totals::Totals;
