//! When a process collects, and what must follow a collection.

use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::units::{Bytes, Words};
use heap_gc::{CollectionKind, CollectionStats, Roots, Sweep};

use crate::error::{Error, Result};
use crate::process::Process;

/// Of the errors of a collection that was only wanted, keeps the one that its caller must hear of.
fn only_corruption<T>(outcome: Result<T>) -> Result<()> {
    match outcome {
        Err(error @ Error::CorruptHeap(_)) => Err(error),
        _ => Ok(()),
    }
}

impl Process {
    /// Collects if the heap wants to, and does the work that the process has been [asked
    /// for](crate::Address::inspect). That is one test when there is neither. Without the memory to
    /// collect, the process carries on as it is.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// for number in 0..1000 {
    ///     process.enter(|scope| scope.term((number, 0.5)).map(drop))?;
    ///     process.safepoint();
    /// }
    /// assert!(process.stats().heap.minor_collections > 0);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Panics
    /// In stress mode, if `unsafe` code has corrupted the heap.
    #[inline(always)]
    pub fn safepoint(&mut self) {
        let wanted = self.scope().read_frame(|frame| frame.collection_wanted);
        if wanted | self.scope().board.is_asked.load(Relaxed) != 0 {
            self.collect_as_wanted();
        }
    }

    #[inline(never)]
    fn collect_as_wanted(&mut self) {
        if let Err(error) = self.checked_safepoint() {
            panic!("{error}");
        }
    }

    /// [`safepoint`](Self::safepoint), which returns what stress mode finds.
    #[inline]
    pub(crate) fn checked_safepoint(&mut self) -> Result<()> {
        if self.wants_collection() {
            only_corruption(self.collect_and_trim(Sweep::Wanted))?;
        }
        self.attend();
        Ok(())
    }

    /// The collection that is wanted, for generated code that may hold addresses in the stack.
    pub(crate) fn collect_leaving_stack(&mut self) -> Result<()> {
        only_corruption(self.collect_heap(Sweep::Wanted)).map(|()| self.attend())
    }

    /// Whether a [`safepoint`](Self::safepoint) would collect.
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.scope().wants_collection()
    }

    /// Collects the whole heap, and shrinks a large stack that is mostly unused. Returns `None` if
    /// the process has never allocated.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let _kept = process.enter(|scope| scope.term([1, 2, 3]).and(scope.root((1, 2))))?;
    /// assert_eq!(process.collect()?.unwrap().live_words, 3);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors) if there is no memory to collect with, which
    /// leaves the heap untouched. In stress mode, `CorruptHeap` for a fault that it finds.
    pub fn collect(&mut self) -> Result<Option<CollectionStats>> {
        self.scope().mailbox.with(|mailbox| mailbox.trim());
        self.collect_and_trim(Sweep::Full)
    }

    /// Collects the whole heap into a block of exactly the live words, for a process that will be idle.
    /// An empty stack and an empty mailbox give their memory back too.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let _state = process.enter(|scope| scope.root((1, 2)))?;
    /// process.hibernate()?;
    /// assert_eq!(process.stats().heap.block_words, 3);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`collect`](Self::collect).
    pub fn hibernate(&mut self) -> Result<Option<CollectionStats>> {
        let stats = self.collect_and_trim(Sweep::Hibernate)?;
        self.scope().trim();
        self.scope().publish_sizes();
        Ok(stats)
    }

    /// Gives an idle process one short pause of collecting, and says whether there is more to do.
    /// Calling it until it says no finishes the cycle that is under way, or else runs a whole one.
    /// Without [bounded pauses](crate::ProcessOptions::bounded_pauses), and in a small heap, the first
    /// call is a full collection.
    ///
    /// # Errors
    /// As for [`collect`](Self::collect).
    pub fn collect_step(&mut self) -> Result<bool> {
        self.collect_and_trim(Sweep::Step)?;
        Ok(self.scope().gc.with(|gc| gc.is_in_cycle()))
    }

    fn collect_and_trim(&mut self, sweep: Sweep) -> Result<Option<CollectionStats>> {
        // SAFETY: there are no other roots.
        unsafe { self.collect_and_trim_with(sweep, &mut ()) }
    }

    /// # Safety
    /// As for [`outside::collect`](crate::raw::outside::collect).
    #[inline(always)]
    pub(super) unsafe fn collect_and_trim_with(
        &mut self,
        sweep: Sweep,
        outside: &mut (impl Roots + Send),
    ) -> Result<Option<CollectionStats>> {
        // SAFETY: the same is asked of the caller.
        let mut collect = |this: &mut Process| unsafe { this.collect_heap_with(sweep, outside) };
        if !self.scope().stack_is_slack() {
            self.scope().stack.idle.set(Words(0));
            return collect(self);
        }
        let buffers = Bytes(self.stats().heap.off_heap_bytes).words();
        let stats = collect(self)?;
        let freed = match stats {
            Some(stats) if sweep == Sweep::Wanted => {
                let before = stats.words_before.saturating_add(buffers.0);
                before.saturating_sub(stats.live_words.saturating_add(stats.off_heap_words))
            }
            _ => usize::MAX,
        };
        self.scope().age_stack(Words(freed));
        Ok(stats)
    }

    pub(super) fn collect_heap(&mut self, sweep: Sweep) -> Result<Option<CollectionStats>> {
        // SAFETY: there are no other roots.
        unsafe { self.collect_heap_with(sweep, &mut ()) }
    }

    /// # Safety
    /// As for [`outside::collect`](crate::raw::outside::collect).
    unsafe fn collect_heap_with(
        &mut self,
        sweep: Sweep,
        outside: &mut (impl Roots + Send),
    ) -> Result<Option<CollectionStats>> {
        let (stats, stress) = self.with_roots(|gc, roots, tokens| {
            // Tokens expire first, because dropping a resource can panic once the cells have moved.
            tokens.expire_all();
            let core = roots.core();
            // SAFETY: the process is not entered, so the roots are all its terms. No builder has a
            // token that is still good, so after a full collection no cell needs to keep one.
            unsafe {
                let stats = gc.collect(sweep, &mut (roots, outside), core)?;
                if tokens.is_exhausted()
                    && stats.is_some_and(|stats| stats.kind == CollectionKind::Full)
                {
                    gc.clear_edit_tokens();
                    tokens.restart();
                }
                Result::<_>::Ok((stats, gc.options().stress))
            }
        })?;
        self.scope().count_pins();
        self.scope().publish_collection();
        if stress.is_some() {
            only_corruption(self.verify_maps())?;
        }
        if let Some((stats, observer)) =
            stats.as_ref().zip(self.runtime().0.options.observer.as_ref())
        {
            observer(self.pid(), stats);
        }
        Ok(stats)
    }
}

#[cfg(test)]
mod tests {
    use map_tree::Tokens;

    use crate::{Map, Result, Runtime, Term};

    #[test]
    fn tokens_that_ran_out_restart_at_a_full_collection_and_old_maps_keep_their_values()
    -> Result<()> {
        let mut process = Runtime::new(Default::default())?.spawn()?;
        let fill = |process: &mut crate::Process, value: i32| {
            process.enter(|scope| {
                let newest = scope.stack().top::<1, 0>().map(|([map], [])| map);
                let newest = newest.or_else(|_| scope.map(&[]).map(Term::from))?;
                let mut builder = newest.to::<Map<'_>>()?.builder(scope);
                (0..100).try_for_each(|key| builder.insert(key, value).map(drop))?;
                scope.stack().push([builder.finish()?.into()], [])
            })
        };
        let is_exhausted =
            |process: &crate::Process| process.scope().tokens.with(|tokens| tokens.is_exhausted());

        // This map carries the token that the first builder after a restart gets.
        fill(&mut process, 1)?;
        process.scope().tokens.with(|tokens| *tokens = Tokens::with_remaining(0));
        process.enter(|scope| scope.request_collection());
        process.safepoint();
        assert!(is_exhausted(&process));
        process.collect()?;
        assert!(!is_exhausted(&process));
        fill(&mut process, 2)?;
        process.enter(|scope| {
            for expected in [2, 1] {
                let ([map], []) = scope.stack().pop()?;
                assert!(map.to::<Map<'_>>()?.iter().all(|(_, value)| value.to() == Ok(expected)));
            }
            Ok(())
        })
    }
}
