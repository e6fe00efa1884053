//! Keeping terms across a safepoint, other than on the stack and in registers.

use hashbrown::HashMap;
use runtime::Root;
use term_abi::Word;

use super::results::optional;
use crate::arguments::{Given, Out};
use crate::context::{answer, fresh_number, with_context};
use crate::status::{Failure, Result, failure};
use crate::th_process;
use crate::th_status::{self, TH_WRONG_OWNER};

/// Names a term that a process keeps alive. No two roots in a program have the same number, and none has 0.
pub type th_root = u64;

fn unknown() -> Failure {
    failure(TH_WRONG_OWNER, "the root is another process's, or has been released")
}

fn find(roots: &HashMap<th_root, Root>, root: th_root) -> Result<&Root> {
    roots.get(&root).ok_or_else(unknown)
}

exports!(
    /// Keeps a term alive until the root is released or its process ends.
    fn th_root_create(process: *mut th_process, term: Given, out: Out<th_root>) -> th_status {
        with_context(process, |context| {
            let (out, number) = (out.checked()?, fresh_number());
            context.roots.try_reserve(1)?;
            let root = context.process.enter(|scope| Result::Ok(scope.root(term.term(scope)?)?))?;
            context.roots.insert(number, root);
            out.write(number);
            Ok(())
        })
    }

    /// The term of a root, where it is now.
    fn th_root_get(process: *mut th_process, root: th_root, out: Out<Word>) -> th_status {
        with_context(process, |context| {
            let (out, root) = (out.checked()?, find(&context.roots, root)?);
            out.write(context.process.enter(|scope| scope.get(root).map(|term| term.to_word()))?);
            Ok(())
        })
    }

    /// Makes a root hold another term.
    fn th_root_set(process: *mut th_process, root: th_root, term: Given) -> th_status {
        with_context(process, |context| {
            let root = find(&context.roots, root)?;
            context.process.enter(|scope| Ok(scope.set(root, term.term(scope)?)?))
        })
    }

    /// Ends a root.
    fn th_root_release(process: *mut th_process, root: th_root) -> th_status {
        with_context(process, |context| context.roots.remove(&root).map(drop).ok_or_else(unknown))
    }

    /// The value under `key` in the process's dictionary, or `TH_NONE`.
    fn th_dictionary_get(process: *mut th_process, key: Given, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(optional(scope.dictionary().get(key.term(scope)?)?)))
    }

    /// Stores `value` under `key`, and gives the value that it replaces, or `TH_NONE`.
    fn th_dictionary_put(
        process: *mut th_process,
        key: Given,
        value: Given,
        old: Out<Word>,
    ) -> th_status {
        answer(process, old, |scope| {
            Ok(optional(scope.dictionary().put(key.term(scope)?, value.term(scope)?)?))
        })
    }

    /// Removes `key`, and gives its value, or `TH_NONE`.
    fn th_dictionary_erase(process: *mut th_process, key: Given, old: Out<Word>) -> th_status {
        answer(process, old, |scope| Ok(optional(scope.dictionary().erase(key.term(scope)?)?)))
    }
);
