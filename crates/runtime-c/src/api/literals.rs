//! Constants that every process of a runtime reads in place.

use term_abi::Word;

use super::results::optional;
use crate::arguments::{Given, In, Items, Out, th_literal_cache};
use crate::context::{answer, find_runtime, in_scope};
use crate::status::guard;
use crate::{th_process, th_runtime, th_status};

exports!(
    /// Builds a module's encoded literals in a runtime, which claims the cache if it is the first.
    fn th_module_register(
        runtime: *mut th_runtime,
        cache: Out<th_literal_cache>,
        (literals, len): Items<u8>,
    ) -> th_status {
        guard(|| {
            let cache = cache.shared()?;
            Ok(cache.register(&find_runtime(runtime)?, literals.get()?).map(drop)?)
        })
    }

    /// A module's constants in the runtime of a process, whether or not that has claimed the cache. They
    /// stay at this address while the runtime lives.
    fn th_module_constants(
        process: *mut th_process,
        cache: In<th_literal_cache>,
        out: Out<*const Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            let cache = cache.shared()?;
            Ok(cache.constants(scope.runtime())?.as_ptr())
        })
    }

    /// Copies a term to where it never moves, and is a term of every process of the runtime.
    fn th_make_literal(process: *mut th_process, term: Given, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(scope.term(scope.literal(term.term(scope)?)?)?.to_word()))
    }

    /// Stores a copy of `value` under `key` for all processes of the runtime.
    fn th_persistent_put(process: *mut th_process, key: Given, value: Given) -> th_status {
        in_scope(process, |scope| {
            Ok(scope.persistent_terms().put(key.term(scope)?, value.term(scope)?)?)
        })
    }

    /// The persistent term under `key`, with no copy, or `TH_NONE`.
    fn th_persistent_get(process: *mut th_process, key: Given, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(optional(scope.persistent_terms().get(key.term(scope)?)?)))
    }

    /// Removes the persistent term under `key`, and says whether there was one.
    fn th_persistent_erase(process: *mut th_process, key: Given, erased: Out<bool>) -> th_status {
        answer(process, erased, |scope| Ok(scope.persistent_terms().erase(key.term(scope)?)?))
    }
);
