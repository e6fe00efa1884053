//! Collecting both heaps.
//!
//! A collection has up to two halves. The first marks through both heaps, moving nothing, and frees the
//! dead objects and fields. All of the user's `Trace` and `Drop` runs there. The second is an ordinary
//! collection of the process, whose roots include the fields that are left. Each leaves both heaps whole,
//! so either can fail, panic or be left out.

use runtime::raw::outside::{self, Outlook, Reach, Roots, Sweep};
use runtime::{AllocError, Error, Result, Scope};
use slot_arena::{Partner, RawWords, Trace, Tracer};
use term_abi::word;

use crate::fields::Slot;
use crate::heap::MixedHeap;
use crate::objects::Objects;

/// What one collection did.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CollectionStats {
    /// The marking through both heaps and the sweep of objects, if that ran. Each field counts as an object.
    pub objects: Option<slot_arena::CollectionStats>,
    /// The collection of terms, if one ran.
    pub terms: Option<runtime::CollectionStats>,
}

/// Invariant: the walk is of the process that the slots being marked belong to.
struct Terms(Reach);

impl Partner for Terms {
    type Edge = Slot;

    #[inline]
    fn trace_roots(&mut self, tracer: &mut Tracer<'_>) -> Result<(), AllocError> {
        self.0.run(|number| RawWords(&[number]).trace(tracer))
    }

    #[inline]
    fn trace_edge(&mut self, slot: &Slot, tracer: &mut Tracer<'_>) -> Result<(), AllocError> {
        // SAFETY: a slot holds a term of the process.
        unsafe { self.0.add(slot.term()) }?;
        self.trace_roots(tracer)
    }

    fn traced_bytes(&self) -> usize {
        self.0.words() * word::BYTES
    }
}

impl MixedHeap {
    /// Whether a [`safepoint`](Self::safepoint) would collect.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.process.wants_collection() || self.store.heap.wants_collection()
    }

    /// Collects what either heap wants to, which is two tests when neither does. Without the memory to
    /// collect, it carries on as it is.
    ///
    /// `roots` has the handles and fields that you keep outside the heap. Pass several as a tuple of
    /// references, and none as `&()`.
    ///
    /// # Panics
    ///
    /// As [`collect`](Self::collect) does, and in stress mode if `unsafe` code has corrupted the heap.
    #[inline(always)]
    pub fn safepoint<R: Trace + ?Sized>(&mut self, roots: &R) -> Option<CollectionStats> {
        if self.wants_collection() { self.collect_as_wanted(&roots) } else { None }
    }

    #[cold]
    #[inline(never)]
    fn collect_as_wanted(&mut self, roots: &dyn Trace) -> Option<CollectionStats> {
        match self.run(Sweep::Wanted, roots) {
            Err(error @ Error::CorruptHeap(_)) => panic!("{error}"),
            outcome => outcome.ok(),
        }
    }

    /// Frees exactly the objects, fields and terms that neither `roots` nor the process's own lead to.
    ///
    /// # Errors
    /// If the host has no memory to collect with. Nothing that is alive is lost.
    ///
    /// # Panics
    ///
    /// Only by passing on a panic of your `Trace`, `Drop` or observer. Both heaps are as usable as before.
    pub fn collect<R: Trace + ?Sized>(&mut self, roots: &R) -> Result<CollectionStats> {
        self.run(Sweep::Full, &roots)
    }

    /// [`enter`](Self::enter), and if that fails for lack of memory in either heap, once more after a
    /// [`collect`](Self::collect) from `roots`, which the section may change.
    ///
    /// As in [`Process::enter_with_retry`](runtime::Process::enter_with_retry), the failed run puts back
    /// its messages, and **its writes to objects and fields stay done**. So allocate first, and write last.
    ///
    /// ```
    /// use runtime::{ProcessOptions, Runtime};
    ///
    /// let options = ProcessOptions::default().max_heap_bytes(1 << 20);
    /// let mut heap = mixed_heap::MixedHeap::new(Runtime::new(Default::default())?.spawn_with(options)?)?;
    /// let mut newest = None;
    /// for _ in 0..100 {
    ///     heap.enter_with_retry(&mut newest, |scope, objects, newest| {
    ///         let field = objects.field(scope.binary(&[0; 200_000])?)?; // either may be refused
    ///         *newest = Some(objects.alloc((field, vec![0u8; 200_000]))?);
    ///         Ok(())
    ///     })?;
    /// }
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// The section's, or the collection's.
    pub fn enter_with_retry<S: Trace + ?Sized, R>(
        &mut self,
        roots: &mut S,
        mut section: impl for<'h> FnMut(&Scope<'h>, &mut Objects<'h>, &mut S) -> Result<R>,
    ) -> Result<R> {
        match self.attempt(|scope, objects| section(scope, objects, roots)) {
            Err(error) if error.is_memory() => {
                // Either heap may need the room, so neither keeps any spare.
                self.run(Sweep::Hibernate, &&*roots)?;
                self.attempt(|scope, objects| section(scope, objects, roots))
            }
            outcome => outcome,
        }
    }

    fn run(&mut self, mut sweep: Sweep, roots: &dyn Trace) -> Result<CollectionStats> {
        if std::mem::take(&mut self.store.was_refused) {
            sweep = Sweep::Hibernate;
        }
        let outlook = outside::outlook(&mut self.process, sweep, self.store.slots());
        // Dead objects hold old terms, so they go before any look at those.
        let marks =
            self.store.heap.wants_collection() || outlook.is_some_and(|it| it != Outlook::Minor);
        let objects = match marks.then(|| self.collect_objects(roots)).transpose() {
            Err(error) if sweep == Sweep::Full => return Err(error),
            outcome => outcome.unwrap_or_default(),
        };
        if sweep == Sweep::Hibernate || outlook == Some(Outlook::Requested) {
            self.store.heap.trim();
        }
        if marks {
            self.process.enter(|scope| self.store.charge_process(scope))?;
        }
        if outlook == Some(Outlook::Cycle) {
            sweep = Sweep::Step;
            self.store.widen();
        }
        if objects.is_some_and(|stats| stats.trigger == slot_arena::Trigger::Limit) {
            self.process.enter(|scope| scope.request_full_sweep());
        }
        let terms = self.collect_terms(sweep);
        if marks {
            self.store.forget_freed(terms.is_ok_and(|stats| stats.is_some()));
        }
        self.share_budget()?;
        Ok(CollectionStats { objects, terms: terms? })
    }

    fn collect_objects(&mut self, roots: &dyn Trace) -> Result<slot_arena::CollectionStats> {
        // Dead terms are still charged, and must not bring the objects' next collection forward.
        let budget = self.process.enter(|scope| outside::budget(scope));
        self.store.heap.set_budget(budget.map(|(max, _)| max), 0);
        // SAFETY: the process is borrowed, so the user's code cannot reach it, and the walk ends here.
        let mut terms = Terms(unsafe { outside::reach(&mut self.process) }?);
        Ok(self.store.heap.collect_with(roots, &mut terms)?)
    }

    fn collect_terms(&mut self, sweep: Sweep) -> Result<Option<runtime::CollectionStats>> {
        // SAFETY: the store's slots hold terms of this process, and it has no way to the process.
        let stats = unsafe { outside::collect(&mut self.process, sweep, &mut self.store) }?;
        if stats.is_some() {
            // SAFETY: the process has just been collected.
            unsafe { self.store.relist(outside::young_addresses(&self.process)) };
        }
        Ok(stats)
    }

    fn share_budget(&mut self) -> Result<()> {
        self.process.enter(|scope| self.store.share_budget(scope))
    }
}
