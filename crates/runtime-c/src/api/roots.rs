//! Keeping terms across a safepoint, other than on the stack and in registers.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use runtime::{Root, raw};
use term_abi::Word;

use super::optional;
use crate::context::{answer, with_context};
use crate::pointers::checked;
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

/// Keeps a term alive until the root is released or its process ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_root_create(
    process: *mut th_process,
    term: Word,
    out: *mut th_root,
) -> th_status {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    with_context(process, |context| {
        let (out, number) = (checked(out)?, NEXT.fetch_add(1, Relaxed));
        context.roots.try_reserve(1)?;
        let root = context.process.enter(|scope| scope.root(raw::term(scope, term)?))?;
        context.roots.insert(number, root);
        out.write(number);
        Ok(())
    })
}

/// The term of a root, where it is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_root_get(
    process: *mut th_process,
    root: th_root,
    out: *mut Word,
) -> th_status {
    with_context(process, |context| {
        let (out, root) = (checked(out)?, find(&context.roots, root)?);
        out.write(context.process.enter(|scope| scope.get(root).map(|term| term.to_word()))?);
        Ok(())
    })
}

/// Makes a root hold another term.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_root_set(
    process: *mut th_process,
    root: th_root,
    term: Word,
) -> th_status {
    with_context(process, |context| {
        let root = find(&context.roots, root)?;
        Ok(context.process.enter(|scope| scope.set(root, raw::term(scope, term)?))?)
    })
}

/// Ends a root.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_root_release(process: *mut th_process, root: th_root) -> th_status {
    with_context(process, |context| context.roots.remove(&root).map(drop).ok_or_else(unknown))
}

/// The value under `key` in the process's dictionary, or `TH_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_dictionary_get(
    process: *mut th_process,
    key: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(optional(scope.dictionary().get(raw::term(scope, key)?)?)))
}

/// Stores `value` under `key`, and gives the value that it replaces, or `TH_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_dictionary_put(
    process: *mut th_process,
    key: Word,
    value: Word,
    old: *mut Word,
) -> th_status {
    answer(process, old, |scope| {
        Ok(optional(scope.dictionary().put(raw::term(scope, key)?, raw::term(scope, value)?)?))
    })
}

/// Removes `key`, and gives its value, or `TH_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_dictionary_erase(
    process: *mut th_process,
    key: Word,
    old: *mut Word,
) -> th_status {
    answer(process, old, |scope| Ok(optional(scope.dictionary().erase(raw::term(scope, key)?)?)))
}
