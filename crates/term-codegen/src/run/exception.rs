//! Takes an exception to its handler.

use runtime::Term;
use smallvec::SmallVec;
use term_abi::{Word, word};

use super::driver::Next;
use super::machine::{Exception, Halt, Machine};
use super::trace::Trace;
use crate::error::Result;
use crate::form::{CAUGHT, FunctionId};

impl<'r> Machine<'r> {
    /// Pops the frames above the nearest that has a handler, or else the bottom one, and puts the
    /// class, reason and trace in the first registers.
    pub(super) fn raise(&mut self, exception: Exception) -> Result<Next<'r>> {
        let trace = exception.trace.map_or_else(|| self.trace(&exception), Ok)?;
        self.r.x[..CAUGHT].copy_from_slice(&[exception.class, exception.reason, trace]);
        let handler = self.frames().find(|(_, point)| point.handler != 0 || point.is_bottom());
        self.r.stack_top = handler.map_or(self.r.stack_top, |(top, _)| top);
        // A recursion can allocate on its way back by handlers alone, so this is a safepoint.
        self.r.fuel -= 1;
        Ok(Next::Catch)
    }

    /// The places of the calls in the frames, newest first.
    pub(super) fn calls(&self) -> impl Iterator<Item = (FunctionId, u32)> + use<'r> {
        self.frames().filter_map(|(_, point)| point.call)
    }

    fn trace(&mut self, exception: &Exception) -> runtime::Result<Word> {
        let first = exception.source.map(|(function, _)| (function, 0));
        let places = first
            .into_iter()
            .chain(exception.request.map(|request| request.place()))
            .chain(self.calls());
        let places: SmallVec<[_; 8]> =
            places.take(self.engine.0.options.trace_depth.into()).collect();
        let arguments = exception.source.map_or(word::FALSE, |(_, list)| list);
        self.enter(&[arguments], |scope, terms| {
            Trace::build(scope, terms[0], &places).map(Term::to_word)
        })
    }

    /// Raises `undef`, for a function whose arguments are in the registers.
    pub(super) fn undefined(&mut self, function: FunctionId, count: usize) -> Result<Next<'r>> {
        let list = self.argument_list(count)?;
        let reason = self.enter(&[], |scope, _| scope.atom("undef").map(Term::to_word))?;
        Ok(self.error(reason, Some((function, list))))
    }

    pub(super) fn error(&mut self, reason: Word, source: Option<(FunctionId, Word)>) -> Next<'r> {
        self.halt = Some(Halt::Raise(Exception {
            class: word::ERROR,
            reason,
            trace: None,
            source,
            request: None,
        }));
        Next::Halt
    }

    pub(super) fn argument_list(&mut self, count: usize) -> runtime::Result<Word> {
        let words: SmallVec<[Word; 8]> = self.r.x[..count].into();
        self.enter(&words, |scope, terms| scope.list(terms).map(Term::to_word))
    }
}
