//! Raw words and reservations, for generated code. Everything here that trusts its caller is `unsafe`.
//!
//! A [`Context`] is the address of a process's [`FrameState`], which generated code reads and writes
//! at the offsets that `term-abi` gives. Between calls into the library it must keep these rules:
//!
//! - `heap_top` only advances, up to `heap_limit`, over whole tuples, conses, floats and closures
//!   whose slots are terms of the process.
//! - From `stack_top` to `stack_base` lie whole frames, whose term slots hold terms of the process.
//! - The first `live` registers hold terms of the process, and so does `failure` unless it is 0.
//! - No word that was read before a safepoint is used after it.
//!
//! The words that these functions are given are admitted in debug builds and with the feature
//! `checked-admission`, which catches most wrong ones. Otherwise they are trusted.

mod calls;
mod definitions;
mod literal_cache;
mod owned;

use std::ptr::NonNull;

pub use calls::{enter_function, leave_function, loop_head, tail_call, unwind};
pub use definitions::{fun, fun_word, record, record_word};
pub use heap_gc::Reservation;
use heap_gc::Sweep;
pub use literal_cache::LiteralCache;
pub(crate) use literal_cache::Modules;
pub use owned::{insert_owned, remove_owned, update_owned};
pub use term_abi::{FrameDescriptor, FrameState, Word};

use crate::{Error, Heap, Process, Result, Scope, Term};

const ADMITS: bool = cfg!(any(debug_assertions, feature = "checked-admission"));

/// A process as generated code sees it. Moving the [`Process`] does not change it.
pub type Context = NonNull<FrameState>;

/// The context of a process, which is valid until the process is dropped.
#[inline]
pub fn context(process: &mut Process) -> Context {
    process.as_ptr().cast()
}

/// [`Process::enter`], for a service that generated code calls.
///
/// # Safety
/// The process is alive, its `FrameState` keeps [the rules](self), and nothing else uses it, from any
/// thread, until this returns.
#[inline(always)]
pub unsafe fn enter<R>(context: Context, section: impl for<'h> FnOnce(&Scope<'h>) -> R) -> R {
    // SAFETY: the caller's promise.
    unsafe { Process::borrowed(context.cast()) }.enter(section)
}

/// [`Process::safepoint`], which returns what stress mode finds instead of panicking.
///
/// # Safety
/// As for [`enter`]. No scope of the process is open, and no reservation.
#[inline]
pub unsafe fn safepoint(context: Context) -> Result<()> {
    // SAFETY: the caller's promise.
    let mut process = unsafe { Process::borrowed(context.cast()) };
    match process.wants_collection().then(|| process.sweep(Sweep::Wanted)) {
        Some(Err(error @ Error::CorruptHeap(_))) => Err(error),
        _ => Ok(()),
    }
}

/// The term that a word is. [`Heap::admit`] is the safe and slow way.
///
/// # Safety
/// The word is a term of `heap`, and reaches no map that an owned update has consumed.
#[inline(always)]
pub unsafe fn term<'h>(heap: &Heap<'h>, word: Word) -> Result<Term<'h>> {
    if ADMITS {
        check(heap, word)?;
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { Term::from_word(word) })
}

/// [`term`] for each of `words`, in place.
///
/// # Safety
/// As for [`term`]. The words do not lie in the `FrameState`, which allocating borrows.
#[inline]
pub unsafe fn terms<'w, 'h>(heap: &Heap<'h>, words: &'w [Word]) -> Result<&'w [Term<'h>]> {
    if ADMITS {
        words.iter().try_for_each(|&word| check(heap, word))?;
    }
    // SAFETY: the caller's promise; a term is a transparent word.
    Ok(unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) })
}

/// Checks quickly that a word looks like a term of `heap`. It cannot see a pointer into the middle of
/// a cell, or a stale one whose memory is in use again.
pub fn check(heap: &Heap<'_>, word: Word) -> Result<()> {
    // SAFETY: the borrow ends at once.
    unsafe { heap.gc() }.admit(word, heap.core()).map_err(Error::CorruptHeap)
}

/// Takes `words` uninitialised words, as generated code does when they do not fit below `heap_limit`.
///
/// # Safety
/// `words` is not 0. Before anything but another allocation uses the heap, the caller fills them as
/// [the rules](self) say.
#[inline]
pub unsafe fn allocate(heap: &Heap<'_>, words: usize) -> Result<NonNull<Word>> {
    // SAFETY: the caller's promise.
    Ok(unsafe { heap.gc_mut().allocate(words) }?)
}

/// Takes `words` words in one area that read as zeros, which are filler. Write cells there as for
/// [`allocate`], before the next safepoint. Dropping the reservation commits it.
pub fn reserve(heap: &Heap<'_>, words: usize) -> Result<Reservation> {
    // SAFETY: the borrow ends at once.
    Ok(unsafe { heap.gc_mut() }.reserve(words)?)
}

/// Gives a reservation back. If something has been allocated since, it becomes filler.
///
/// # Safety
/// It was made in this heap since the last safepoint, and nothing points into it.
pub unsafe fn rollback(heap: &Heap<'_>, reservation: Reservation) {
    // SAFETY: the caller's promise.
    unsafe { heap.gc_mut().rollback(reservation) }
}

/// Makes room for `words` between `stack_limit` and `stack_top`. The stack may move.
pub fn reserve_stack(scope: &Scope<'_>, words: usize) -> Result<()> {
    // SAFETY: the frame state is only read, and both pointers are in one allocation.
    let room =
        unsafe { (*scope.frame()).stack_top.offset_from_unsigned((*scope.frame()).stack_limit) };
    if words > room { scope.grow_stack(words).map(drop) } else { Ok(()) }
}
