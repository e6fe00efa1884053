//! The state of one run of a task.
//!
//! Invariant: the machine has the only use of its process. While code runs, the heap's top and the
//! stack's are in the registers, and the process's own stack reads as empty and cannot be changed. Each
//! word that is kept here as a term is one of that process, made since its last collection.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::with_exposed_provenance_mut;

use runtime::raw::{self, Context};
use runtime::{Process, Scope, Term};
use term_abi::{FrameState, Word, word};

use super::receiving::Receiving;
use super::registers::Registers;
use super::service::Request;
use super::task::Outcome;
use crate::engine::Engine;
use crate::error::Error;
use crate::form::FunctionId;

pub(crate) struct Machine<'r> {
    pub(crate) r: &'r mut Registers,
    pub(crate) engine: &'r Engine,
    pub(crate) process: &'r mut Process,
    pub(super) context: Context,
    pub(super) state: &'r mut dyn Any,
    pub(super) receiving: &'r mut Receiving,
    /// It is made anew at each collection.
    pub(super) finger: raw::Finger,
    /// The fuel that is held back, so that the next safepoint pauses to collect.
    pub(super) banked: isize,
    /// Why a host function has given no term.
    pub(crate) halt: Option<Halt>,
}

pub(crate) enum Halt {
    Raise(Exception),
    /// Call this, whose arguments are in the registers.
    Call(FunctionId),
    CallFun {
        fun: Word,
        count: usize,
    },
    /// Return to the host, and then call this again.
    Again(FunctionId, Outcome),
    Abort,
    Failed(Error),
    Panicked(Box<dyn Any + Send>),
}

pub(crate) struct Exception {
    pub(super) class: Word,
    pub(super) reason: Word,
    pub(super) trace: Option<Word>,
    /// The function that raised it and the list of its arguments, if it has no frame.
    pub(super) source: Option<(FunctionId, Word)>,
    /// The call of that function, if it was a leaf.
    pub(super) request: Option<Request>,
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn frame(&mut self) -> &mut FrameState {
        // SAFETY: the context is that of the process, which the machine borrows mutably, and no scope
        // is open while the machine is.
        unsafe { self.context.as_mut() }
    }

    /// Tells the heap what has been allocated inline.
    #[inline(always)]
    pub(crate) fn put_heap(&mut self) {
        self.frame().heap_top = with_exposed_provenance_mut(self.r.heap_top);
    }

    /// Takes the heap's free words, and has the next safepoint pause if it wants a collection.
    #[inline(always)]
    pub(super) fn take_heap(&mut self) {
        let FrameState { heap_top, heap_limit, collection_wanted, .. } = *self.frame();
        (self.r.heap_top, self.r.heap_limit) = (heap_top.expose_provenance(), heap_limit.addr());
        if collection_wanted != 0 && self.r.fuel > 0 {
            self.banked += std::mem::take(&mut self.r.fuel);
        }
    }

    /// Enters the process, with `words` as terms.
    pub(super) fn enter<T>(
        &mut self,
        words: &[Word],
        section: impl for<'h> FnOnce(&Scope<'h>, &[Term<'h>]) -> runtime::Result<T>,
    ) -> runtime::Result<T> {
        self.put_heap();
        // SAFETY: this module's callers pass only the machine's own terms, which are the process's and
        // current, and the words lie outside the `FrameState`.
        let outcome =
            self.process.enter(|scope| section(scope, unsafe { raw::terms(scope, words) }?));
        self.take_heap();
        outcome
    }

    /// The address of `words` unwritten words that do not fit below the limit, or 0 after a failure.
    #[cold]
    pub(crate) fn allocate(&mut self, words: usize) -> usize {
        // SAFETY: a constructor asks for the words of its cell and the next ones, which are not 0, and
        // only pure instructions run until all are written.
        let cell = self.enter(&[], |scope, _| unsafe { raw::allocate(scope, words) });
        self.or_fail(cell.map(|cell| cell.as_ptr().expose_provenance()))
    }

    /// An integer as a term, or 0 after a failure.
    #[inline]
    pub(crate) fn box_int(&mut self, value: i64) -> Word {
        if let Some(small) = Term::small(value) {
            return small.to_word();
        }
        let term = self.enter(&[], |scope, _| scope.integer(value).map(Term::to_word));
        self.or_fail(term)
    }

    /// Shows the process to the engine's examiner. Its stack is shown, and the machine holds no term.
    #[cold]
    pub(super) fn report_exhaustion(&mut self, error: runtime::Error) {
        use runtime::Error::{LimitExceeded, OutOfMemory};
        if let (Some(examine), LimitExceeded { .. } | OutOfMemory) =
            (self.engine.0.on_exhaustion.get(), error)
        {
            // If it panics, safe code must not find the task's frames.
            let examined = catch_unwind(AssertUnwindSafe(|| {
                examine(&mut self.process.inspect(), error, self.state)
            }));
            self.take_heap();
            if let Err(panic) = examined {
                self.hide_stack();
                resume_unwind(panic);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn or_fail(&mut self, outcome: runtime::Result<Word>) -> Word {
        const _: () = assert!(word::is_header(0));
        outcome.unwrap_or_else(|error| self.fail(error))
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, error: runtime::Error) -> Word {
        self.halt = Some(Halt::Failed(error.into()));
        0
    }
}
