//! Termheap for C, and for code that a compiler generates: a static and a shared library, declared
//! in `include/termheap.h`.
//!
//! Every function returns a [`th_status`] and writes its results through pointers. After an error it
//! has written nothing, and [`th_error_message`] says what was wrong. No panic leaves the library.
//!
//! Runtimes and processes are named by handles, which are numbers that are never reused. A null
//! pointer, or the handle of something destroyed, gets an error. A process takes one call at a time,
//! from any thread; a second call meanwhile gets [`TH_BUSY`](th_status::TH_BUSY).
//!
//! ```
//! use runtime_c::{th_status::*, *};
//!
//! let (mut runtime, mut process, mut pair) = (std::ptr::null_mut(), std::ptr::null_mut(), 0);
//! let (version, bytes) = (term_abi::ABI_VERSION, size_of::<usize>());
//! // SAFETY: the pointers are to live variables, and `[]` is a term of every process.
//! unsafe {
//!     assert_eq!(th_runtime_create(version, bytes, &Default::default(), &mut runtime), TH_OK);
//!     assert_eq!(th_process_spawn(runtime, &mut process), TH_OK);
//!     assert_eq!(th_make_tuple(process, [term_abi::word::NIL; 2].as_ptr(), 2, &mut pair), TH_OK);
//!     assert_eq!(th_process_destroy(process), TH_OK);
//!     assert_eq!(th_collect(process), TH_EXPIRED_CONTEXT);
//!     assert_eq!(th_runtime_destroy(runtime), TH_OK);
//! }
//! ```
//!
//! # Safety
//! All the functions have one contract:
//!
//! - A pointer that is not null is valid for what it points to, and for the count beside it. An
//!   array of no items may be null.
//! - A term was made by the process that it is passed with, and read since its last safepoint. A
//!   definition is of that process's runtime. Debug builds and the feature `checked-admission`
//!   refuse most words that are not.
//! - A process's frame state keeps the rules of [`runtime::raw`], and nothing reads or writes it
//!   during a call on that process.
//! - A callback does not unwind, and may be called on any thread.

#![expect(non_camel_case_types, reason = "the names are the header's")]

#[macro_use]
mod exports;

mod api;
mod arguments;
mod context;
mod handles;
mod status;

pub use api::*;
pub use arguments::{th_literal_cache, th_notify, th_release};
pub use context::{th_process, th_runtime};
pub use status::th_status;
