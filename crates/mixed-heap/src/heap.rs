//! The pair of heaps, and entering it.
//!
//! Invariant: `store` belongs to `process`, which is collected only with the store among its roots. So
//! neither is ever lent mutably, and nothing here calls a method of the process that has a safepoint.

use std::fmt;
use std::task::{Context, Poll};
use std::time::Duration;

use runtime::raw::outside;
use runtime::{Process, Result, Scope};

use crate::fields::Store;
use crate::objects::Objects;

/// A process and its mutable objects, collected as one. It can move between threads.
///
/// The process's settings cover both: its budget, its stress mode and its bounded pauses. The roots are
/// those of the process, and the handles and fields that you pass to a safepoint.
///
/// ```
/// let process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let mut heap = mixed_heap::MixedHeap::new(process)?;
/// let (kept, lost) = heap.enter(|_, objects| (objects.alloc("kept"), objects.alloc("lost")));
/// let (kept, lost) = (kept?, lost?);
/// heap.collect(&kept)?;
/// assert!(heap.objects().contains(kept) && !heap.objects().contains(lost));
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct MixedHeap {
    pub(crate) store: Store,
    pub(crate) process: Process,
}

impl MixedHeap {
    /// Gives `process` a heap of objects, which is charged to its budget and to its runtime.
    ///
    /// # Errors
    /// If the host has no memory. The process then ends.
    pub fn new(mut process: Process) -> Result<MixedHeap> {
        let mut store = Store::new(process.runtime().account())?;
        process.enter(|scope| store.share_budget(scope))?;
        Ok(MixedHeap { store, process })
    }

    /// Runs `section` with the terms and the objects at hand. Nothing is moved or freed until it returns.
    #[inline(always)]
    pub fn enter<R>(
        &mut self,
        section: impl for<'h> FnOnce(&Scope<'h>, &mut Objects<'h>) -> R,
    ) -> R {
        // SAFETY: the store is this process's, and `self` is borrowed for the whole call.
        self.process
            .enter(|scope| section(scope, &mut unsafe { Objects::new(scope, &mut self.store) }))
    }

    /// [`enter`](Self::enter), which puts messages back if it fails for lack of memory.
    #[inline]
    pub(crate) fn attempt<R>(
        &mut self,
        section: impl for<'h> FnOnce(&Scope<'h>, &mut Objects<'h>) -> Result<R>,
    ) -> Result<R> {
        outside::attempt(&mut self.process, |scope| {
            // SAFETY: the store is this process's, and `self` is borrowed for the whole call.
            section(scope, &mut unsafe { Objects::new(scope, &mut self.store) })
        })
    }

    /// The process, for its pid, its address and its figures.
    #[inline]
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The heap of objects, to read. Each field counts as an object there.
    #[inline]
    pub fn objects(&self) -> &slot_arena::Heap {
        &self.store.heap
    }

    /// Whether there is a message at the mailbox's cursor.
    #[inline]
    pub fn has_message(&mut self) -> bool {
        self.process.has_message()
    }

    /// [`Process::wait`], except that resuming is no safepoint.
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> bool {
        outside::wait(&mut self.process, timeout.into())
    }

    /// [`Process::poll_ready`], except that resuming is no safepoint. `std::future::poll_fn` makes it a future.
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<()> {
        outside::poll_ready(&mut self.process, context)
    }
}

impl fmt::Debug for MixedHeap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MixedHeap").field(&self.process).field(self.objects()).finish()
    }
}
