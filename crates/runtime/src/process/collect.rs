//! Gives the collector a process's roots, and does what must follow a collection.

use heap_gc::{CollectionKind, CollectionStats, Roots, Sweep};
use term_abi::{FrameDescriptor, Word};

use super::root_table::RootTable;
use crate::error::{Error, Result};
use crate::process::Process;
use crate::process::scope::Scope;

/// Everything outside the `FrameState` that holds terms.
pub(super) struct ProcessRoots<'a> {
    scope: &'a Scope<'static>,
    /// Read beforehand, as the collector borrows the `FrameState`.
    stack_top: *mut Word,
    stack_words: usize,
    table: Option<&'a RootTable>,
    mailbox: &'a mut msg::Mailbox,
}

impl Process {
    pub(super) fn roots(&mut self) -> ProcessRoots<'_> {
        let scope = self.scope();
        // SAFETY: the process is borrowed mutably and not entered, so nothing else uses these.
        unsafe {
            let table = (*scope.roots.get()).as_deref_mut().map(|table| {
                table.prune();
                &*table
            });
            let (stack_top, stack_words) = ((*scope.frame()).stack_top, scope.stack_words());
            ProcessRoots { scope, stack_top, stack_words, table, mailbox: scope.mailbox_mut() }
        }
    }

    pub(crate) fn sweep(&mut self, sweep: Sweep) -> Result<Option<CollectionStats>> {
        let mut roots = self.roots();
        let scope = roots.scope;
        // SAFETY: the process is not entered, so its only terms are the roots. Tokens expire first,
        // because dropping a resource can panic once the cells have moved.
        let (stats, stress) = unsafe {
            let (heap, tokens) = (scope.gc_mut(), scope.tokens());
            tokens.expire_all();
            let stats = heap.collect(sweep, &mut roots, scope.core())?;
            if tokens.is_exhausted()
                && stats.is_some_and(|stats| stats.kind == CollectionKind::Full)
            {
                heap.clear_edit_tokens();
                tokens.restart();
            }
            (stats, heap.options().stress)
        };
        if let Some(corrupt @ Err(Error::CorruptHeap(_))) = stress.map(|_| self.verify_maps()) {
            corrupt?;
        }
        if let Some((stats, observer)) =
            stats.as_ref().zip(self.runtime().0.options.observer.as_ref())
        {
            observer(self.pid(), stats);
        }
        Ok(stats)
    }
}

impl ProcessRoots<'_> {
    pub(super) fn verify(mut self) -> Result<()> {
        let scope = self.scope;
        // SAFETY: the process is not entered, and verifying changes nothing.
        Ok(unsafe { scope.gc() }.verify(&mut self, scope.core())?)
    }
}

// SAFETY: the stack's frames, the two saved words, the table and the mailbox share no slot.
unsafe impl Roots for ProcessRoots<'_> {
    fn slots(&self) -> usize {
        self.stack_words + self.table.map_or(0, RootTable::len) + self.mailbox.slots()
    }

    #[inline]
    fn visit(&mut self, mut visitor: impl FnMut(&mut Word)) {
        let mut index = 0;
        while index < self.stack_words {
            // SAFETY: the index is that of a descriptor, which its term slots follow.
            unsafe {
                let frame = self.stack_top.add(index);
                let descriptor = FrameDescriptor::from_word(*frame);
                (1..=usize::from(descriptor.terms)).for_each(|slot| visitor(&mut *frame.add(slot)));
                index += descriptor.words();
            }
        }
        for saved in [&self.scope.dictionary, &self.scope.suspended] {
            let mut word = saved.get();
            if word != 0 {
                visitor(&mut word);
                saved.set(word);
            }
        }
        self.table.iter().for_each(|table| table.visit(&mut visitor));
        self.mailbox.visit(visitor);
    }

    fn stack_capacity_words(&self) -> usize {
        self.scope.stack_capacity_words()
    }

    fn may_be_node(&self, root: Word) -> bool {
        self.table.is_some_and(|table| table.is_unfinished(root))
    }
}

#[cfg(test)]
mod tests {
    use map_tree::Tokens;

    use crate::{Map, Result, Runtime, Term};

    #[test]
    fn tokens_that_ran_out_restart_at_a_full_sweep_and_old_maps_keep_their_values() -> Result<()> {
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
        // SAFETY: the process is not entered, and the borrow ends at once.
        let is_exhausted =
            |process: &crate::Process| unsafe { process.scope().tokens() }.is_exhausted();

        // This map carries the token that the first builder after a restart gets.
        fill(&mut process, 1)?;
        // SAFETY: as above; no token is issued twice.
        *unsafe { process.scope().tokens() } = Tokens::with_remaining(0);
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
