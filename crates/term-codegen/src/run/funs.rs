//! Calling a fun, and the tail calls of host functions.

use runtime::{Term, View};
use term_abi::Word;

use super::driver::Next;
use super::machine::{Halt, Machine};
use crate::engine::entry::Entry;
use crate::error::Result;

impl<'r> Machine<'r> {
    /// The function of a fun whose `count` arguments are in the registers, if it takes those and the
    /// captured values. They are then put after the arguments.
    #[inline(always)]
    pub(crate) fn unpack(&mut self, fun: Word, count: usize) -> Option<&'r Entry> {
        self.put_heap();
        let (engine, registers) = (self.engine, &mut self.r.x);
        self.process.enter(|scope| {
            // SAFETY: the fun is an operand of verified code, or was a term in a host function that has
            // just returned.
            let View::Fun(fun) = unsafe { runtime::raw::term(scope, fun) }.ok()?.view() else {
                return None;
            };
            let entry = engine
                .callable(fun.host())
                .filter(|entry| entry.arity == count + fun.captured().len())?;
            registers[count..]
                .iter_mut()
                .zip(fun.captured())
                .for_each(|(register, term)| *register = term.to_word());
            Some(entry)
        })
    }

    /// The function that a host function has stopped in order to call, with its arguments in the registers.
    /// Any other halt stays, as does the call of a fun that does not fit.
    pub(crate) fn take_tail_call(&mut self) -> Option<&'r Entry> {
        let entry = match *self.halt.as_ref()? {
            Halt::Call(function) => {
                let entry = self.engine.0.functions.get(function.0 as usize)?;
                self.take_outgoing(entry.arity);
                entry
            }
            Halt::CallFun { fun, count } => {
                self.take_outgoing(count);
                self.unpack(fun, count)?
            }
            _ => return None,
        };
        self.halt = None;
        Some(entry)
    }

    #[inline]
    pub(super) fn take_outgoing(&mut self, count: usize) {
        self.r.x[..count].copy_from_slice(&self.r.outgoing[..count]);
    }

    pub(super) fn call_fun(&mut self, fun: Word, count: usize) -> Result<Next<'r>> {
        if let Some(entry) = self.unpack(fun, count) {
            return Ok(Next::Call(entry));
        }
        let (list, engine) = (self.argument_list(count)?, self.engine);
        let hook = engine.0.on_unknown_fun.get();
        let reason = self.enter(&[fun, list], |scope, terms| {
            let reason = match terms[0].view() {
                View::Fun(fun)
                    if usize::from(fun.arity()) == count
                        && engine.callable(fun.host()).is_none() =>
                {
                    hook.is_none().then(|| scope.atom("undef"))
                }
                View::Fun(_) => Some(scope.term((scope.atom("badarity"), (terms[0], terms[1])))),
                _ => Some(scope.term((scope.atom("badfun"), terms[0]))),
            };
            reason.map(|reason| reason.map(Term::to_word)).transpose()
        })?;
        match (reason, hook) {
            (None, Some(&hook)) => {
                self.r.x[..2].copy_from_slice(&[fun, list]);
                engine.entry(hook).map(Next::Call)
            }
            _ => Ok(self.error(reason.unwrap_or(list), None)),
        }
    }
}
