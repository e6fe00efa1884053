//! Figures and the cell walk.

use heap_gc::{AreaKind, HeapStats, Roots};
use off_heap::Holding;
use term_abi::{Shape, Word, walk, word};

use crate::error::Result;
use crate::process::Process;
use crate::process::scope::Scope;
use crate::term::Term;

/// The state and history of one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessStats {
    /// Of its heap.
    pub heap: HeapStats,
    /// The words of the frames on its stack.
    pub stack_words: usize,
    /// The words that its stack is charged for.
    pub stack_capacity_words: usize,
    /// What counts against its limit on tables.
    pub table_bytes: usize,
    /// The messages that it has not removed.
    pub messages: usize,
    /// What those keep alive, as [`Backlog::bytes`](crate::Backlog::bytes) counts it.
    pub mailbox_bytes: usize,
}

/// One cell of a heap, dead or alive. See [`Process::for_each_cell`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HeapCell<'c> {
    /// The area that it is in.
    pub area: AreaKind,
    /// The index of its first word in that area.
    pub index: usize,
    /// What kind of cell it is.
    pub shape: Shape,
    /// Its words, with the header.
    pub words: &'c [Word],
    /// The term that it is. Filler, map nodes and consumed maps are none.
    pub term: Option<Term<'c>>,
}

impl Scope<'_> {
    /// The process's sizes and history.
    pub fn stats(&self) -> ProcessStats {
        ProcessStats {
            heap: self.gc.with(|gc| gc.stats()),
            stack_words: self.stack_words(),
            stack_capacity_words: self.stack_capacity_words(),
            table_bytes: self.tables.with(|tables| tables.used().0),
            messages: self.mailbox().len(),
            mailbox_bytes: self.mailbox.with(|mailbox| mailbox.address().backlog().bytes),
        }
    }
}

impl Process {
    /// The process's sizes and history.
    pub fn stats(&self) -> ProcessStats {
        self.scope().stats()
    }

    /// The buffers and persistent terms that the process keeps alive, largest first, with those of its
    /// unread messages. Each has the bytes that its live terms view, counted once: a large capacity
    /// with few bytes in view is a slice that keeps a large binary alive.
    ///
    /// It takes time linear in the live data.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let _slice = process.enter(|scope| scope.root(scope.slice(scope.binary(&[0; 50_000])?, 0, 100)))?;
    /// let largest = &process.holdings()?[0];
    /// assert_eq!((largest.capacity_bytes, largest.viewed_bytes), (50_000, 100));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn holdings(&self) -> Result<Vec<Holding>> {
        // Priority messages that there is no room to admit are left out.
        _ = self.scope().mailbox.with(msg::Mailbox::admit_priority);
        self.admitted_holdings()
    }

    pub(super) fn admitted_holdings(&self) -> Result<Vec<Holding>> {
        self.with_roots(|gc, roots, _| {
            // The mailbox is among the roots, and is needed again for its unread messages.
            let (mut words, mut room) = (Vec::new(), Ok(()));
            roots.visit(|&mut word| {
                if room.is_ok() && !word::is_immediate(word) {
                    room = words.try_reserve(1).map(|()| words.push(word));
                }
            });
            room?;
            Ok(gc.live_holdings(&mut words[..], roots.mailbox.unread_chains())?)
        })
    }

    /// Calls `visit` for every cell, dead or alive.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// process.enter(|scope| scope.term((1, 2.5)).map(drop))?;
    /// let mut terms = Vec::new();
    /// process.for_each_cell(|cell| runtime::Result::<()>::Ok(terms.extend(cell.term.map(|it| it.to_string()))))?;
    /// assert_eq!(terms, ["2.5", "{1,2.5}"]);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// The first error of `visit`, which ends the walk.
    pub fn for_each_cell<E>(
        &mut self,
        mut visit: impl for<'c> FnMut(HeapCell<'c>) -> Result<(), E>,
    ) -> Result<(), E> {
        // SAFETY: the process is borrowed mutably, and the visitor gets no way to change it.
        for (area, all) in unsafe { self.scope().gc() }.areas() {
            for cell in walk(all).map_while(Result::ok) {
                let words = &all[cell.index..][..cell.words];
                let term = match cell.shape {
                    Shape::Cons => Some(word::list(words.as_ptr())),
                    Shape::Boxed(kind) if kind.traits().is_consumed(words) => None,
                    Shape::Boxed(kind) => kind.is_term().then(|| word::boxed(words.as_ptr())),
                };
                // SAFETY: a dead cell is as well formed as a live one until the next collection.
                let term = term.map(|word| unsafe { Term::from_word(word) });
                visit(HeapCell { area, index: cell.index, shape: cell.shape, words, term })?;
            }
        }
        Ok(())
    }
}
