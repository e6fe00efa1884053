//! For a host that keeps terms of a process outside it, as the crate `mixed-heap` does in the fields of
//! mutable objects. Such a host owns the process, and calls nothing that could collect it but
//! [`collect`]. The functions here are what it needs in place of the rest: **none of them may have a
//! safepoint**, nor may any method that takes `&Process` or `&Scope`, nor `enter` or `has_message`.

use std::ops::Range;
use std::task::{Context, Poll};
use std::time::Duration;

use heap_gc::CollectionStats;
pub use heap_gc::{Outlook, Reach, Roots, Sweep};

use crate::error::Result;
use crate::heap::Heap;
use crate::process::Process;
use crate::process::scope::Scope;

/// Collects with the roots of the process and `outside` too.
///
/// # Errors
/// As for [`Process::collect`].
///
/// # Safety
/// Each slot of `outside` holds a term of the process, and `outside` does not use the process.
pub unsafe fn collect(
    process: &mut Process,
    sweep: Sweep,
    outside: &mut (impl Roots + Send),
) -> Result<Option<CollectionStats>> {
    // SAFETY: the same is asked of the caller.
    unsafe { process.collect_and_trim_with(sweep, outside) }
}

/// What [`collect`] would go through, with this many slots outside; `None` if it would do nothing.
pub fn outlook(process: &mut Process, sweep: Sweep, outside_slots: usize) -> Option<Outlook> {
    process
        .with_roots(|gc, roots, _| gc.outlook(sweep, roots.slots().saturating_add(outside_slots)))
}

/// Where the survivors of the last collection lie that are not old yet.
pub fn young_addresses(process: &Process) -> Range<usize> {
    process.scope().gc.with(|gc| gc.young_addresses())
}

/// A walk from the roots of the process to the mutable objects that they lead to.
///
/// # Errors
/// `OutOfMemory` if the host has no memory to walk with.
///
/// # Safety
/// The process is not entered, collected or dropped while the walk is in use.
pub unsafe fn reach(process: &mut Process) -> Result<Reach> {
    // SAFETY: the heap stays as it is, and the roots are its own.
    process.with_roots(|gc, roots, _| unsafe {
        let (mut reach, mut room) = (gc.reach()?, Ok(()));
        roots.visit(|&mut root| room = room.and_then(|()| reach.add(root)));
        Ok(room.map(|()| reach)?)
    })
}

/// Counts `bytes` against [`max_heap_bytes`](crate::ProcessOptions::max_heap_bytes), in place of the
/// last call's, even above the limit.
///
/// # Errors
/// `OutOfMemory` if those were 0, and the host has no memory.
pub fn charge(heap: &Heap<'_>, bytes: usize) -> Result<()> {
    Ok(heap.gc.with(|gc| gc.set_bytes_beside(bytes))?)
}

/// The bytes that the heap's budget allows and those charged to it, if it has one.
pub fn budget(heap: &Heap<'_>) -> Option<(usize, usize)> {
    heap.gc.with(|gc| gc.budget())
}

/// One run of [`Process::enter_with_retry`], which puts messages back if it fails for lack of memory.
///
/// # Errors
/// The section's.
#[inline]
pub fn attempt<R>(
    process: &mut Process,
    section: impl for<'h> FnOnce(&Scope<'h>) -> Result<R>,
) -> Result<R> {
    process.attempt(section)
}

/// [`Process::wait`] without its safepoint. An [inspection](crate::Address::inspect) could collect, so it
/// is left undone.
pub fn wait(process: &mut Process, timeout: Option<Duration>) -> bool {
    process.block_answering(timeout, |process| {
        process.scope().mailbox.with(|mailbox| mailbox.give_attention())
    })
}

/// [`Process::poll_ready`] without its safepoint.
pub fn poll_ready(process: &mut Process, context: &mut Context<'_>) -> Poll<()> {
    let waker = context.waker();
    process.scope().mailbox.with(|own| own.poll_ready(&mut Context::from_waker(waker)))
}
