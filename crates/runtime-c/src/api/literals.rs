//! Constants that every process of a runtime reads in place.

use runtime::raw::{self, LiteralCache};
use term_abi::Word;

use super::optional;
use crate::context::{answer, find_runtime, in_scope};
use crate::pointers::{checked, items};
use crate::status::guard;
use crate::{th_process, th_runtime, th_status};

/// Where a module's code finds its constants. It starts as zeros, and only the library writes it.
#[derive(Debug, Default)]
#[repr(C)]
pub struct th_literal_cache {
    /// The `runtime_id` of the first runtime to register the module. Load it with acquire ordering.
    pub owner: usize,
    /// That runtime's constants.
    pub constants: *const Word,
    /// The library's number for the module.
    pub number: usize,
}

const _: () = assert!(size_of::<th_literal_cache>() == size_of::<LiteralCache>());

/// Builds a module's encoded literals in a runtime, which claims the cache if it is the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_module_register(
    runtime: *mut th_runtime,
    cache: *mut th_literal_cache,
    literals: *const u8,
    len: usize,
) -> th_status {
    guard(|| {
        let cache = checked(cache)?.cast::<LiteralCache>().as_ref();
        Ok(cache.register(&find_runtime(runtime)?, items(literals, len)?).map(drop)?)
    })
}

/// A module's constants in the runtime of a process, whether or not that has claimed the cache. They
/// stay at this address while the runtime lives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_module_constants(
    process: *mut th_process,
    cache: *const th_literal_cache,
    out: *mut *const Word,
) -> th_status {
    answer(process, out, |scope| {
        let cache = checked(cache)?.cast::<LiteralCache>().as_ref();
        Ok(cache.constants(scope.runtime())?.as_ptr())
    })
}

/// Copies a term to where it never moves, and is a term of every process of the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_literal(
    process: *mut th_process,
    term: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(scope.term(scope.literal(raw::term(scope, term)?)?)?.to_word()))
}

/// Stores a copy of `value` under `key` for all processes of the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_persistent_put(
    process: *mut th_process,
    key: Word,
    value: Word,
) -> th_status {
    in_scope(process, |scope| {
        Ok(scope.persistent_terms().put(raw::term(scope, key)?, raw::term(scope, value)?)?)
    })
}

/// The persistent term under `key`, with no copy, or `TH_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_persistent_get(
    process: *mut th_process,
    key: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(optional(scope.persistent_terms().get(raw::term(scope, key)?)?))
    })
}

/// Removes the persistent term under `key`, and says whether there was one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_persistent_erase(
    process: *mut th_process,
    key: Word,
    erased: *mut bool,
) -> th_status {
    answer(process, erased, |scope| Ok(scope.persistent_terms().erase(raw::term(scope, key)?)?))
}
