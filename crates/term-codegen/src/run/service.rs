//! How generated code calls a host function.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use runtime::{Scope, Term, raw};
use term_abi::Word;
use term_ops::Context;

use super::call::{Call, Reason, Stop};
use super::machine::{Exception, Halt, Machine};
use crate::engine::options::FUNCTION_BITS;
use crate::error::Error;
use crate::form::builtin::Builtin;
use crate::form::{FunctionId, Inst};

/// What a host function returns, in the place of a term, to take its instruction's edge. It returns 0
/// to leave for the driver.
pub(crate) const FAILED: Word = 4;

/// How a host function is called, and from where. From the low bits: the number of arguments, the mode,
/// the calling function (in a full call, the called one) and the location.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Request(pub(crate) u64);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// A leaf that raises to its caller's caller.
    Raise,
    /// A leaf with an edge, which needs no exception.
    Guard,
    /// A leaf with an edge, which propagates the exception.
    Catch,
    Full,
}

impl Request {
    pub(crate) fn leaf(caller: FunctionId, inst: &Inst, count: usize, has_edge: bool) -> Request {
        let mode = if !has_edge {
            Mode::Raise
        } else if inst.catches {
            Mode::Catch
        } else {
            Mode::Guard
        };
        Request::new(count, mode, caller, inst.location)
    }

    pub(crate) fn full(callee: FunctionId, count: usize) -> Request {
        Request::new(count, Mode::Full, callee, 0)
    }

    fn new(count: usize, mode: Mode, function: FunctionId, location: u32) -> Request {
        Request(
            u64::from(count as u8)
                | (mode as u64) << 8
                | u64::from(function.0) << 10
                | u64::from(location) << 32,
        )
    }

    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        usize::from(self.0 as u8)
    }

    #[inline(always)]
    fn is(self, mode: Mode) -> bool {
        self.0 >> 8 & 3 == mode as u64
    }

    pub(super) fn place(self) -> (FunctionId, u32) {
        (FunctionId((self.0 >> 10) as u32 & ((1 << FUNCTION_BITS) - 1)), (self.0 >> 32) as u32)
    }
}

/// A host function, behind a signature that native code can call.
pub(crate) struct Host {
    /// Takes this very `Host`.
    pub(crate) run: extern "C" fn(&mut Machine<'_>, &Host, Request) -> Word,
    id: FunctionId,
    /// The `F` of `run`.
    closure: Box<dyn Any + Send + Sync>,
}

impl Host {
    pub(crate) fn new<F>(id: FunctionId, closure: F) -> Host
    where
        F: for<'h> Fn(&mut Call<'_, 'h>, &[Term<'h>]) -> Result<Term<'h>, Stop<'h>>
            + Send
            + Sync
            + 'static,
    {
        Host { run: run::<F>, id, closure: Box::new(closure) }
    }

    /// The result, [`FAILED`], or 0 with the machine's `halt` set.
    #[inline(always)]
    pub(crate) fn call(&self, machine: &mut Machine<'_>, request: Request) -> Word {
        (self.run)(machine, self, request)
    }
}

extern "C" fn run<F>(machine: &mut Machine<'_>, host: &Host, request: Request) -> Word
where
    F: for<'h> Fn(&mut Call<'_, 'h>, &[Term<'h>]) -> Result<Term<'h>, Stop<'h>>,
{
    // SAFETY: `Host::new` pairs this function with a box of its `F`, and callers pass the same `Host`.
    let closure = unsafe { &*(&raw const *host.closure).cast::<F>() };
    machine.put_heap();
    let Machine { r, engine, process, state, receiving, finger, banked, halt, .. } = machine;
    let (function, words) = match request.is(Mode::Full) {
        true => (request.place().0, &r.x[..request.count()]),
        false => (host.id, &r.args[..request.count()]),
    };
    let (outgoing, fuel) = (&mut r.outgoing, &mut r.fuel);
    // A panic cannot unwind through native code, so the driver resumes it.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        process.enter(|scope| {
            // The context lies apart, so that the rest is never stored for a function that uses only that.
            let (ops, state) = (&Context::new(scope), &mut **state);
            let mut call = Call {
                scope,
                ops,
                engine,
                state,
                receiving,
                finger,
                outgoing,
                function,
                charged: 0,
            };
            // SAFETY: verified code has put that many terms there since the last collection, and none
            // reaches a map that an owned update has consumed.
            let args = match unsafe { raw::terms(scope, words) } {
                Ok(args) => args,
                Err(error) => {
                    return stopped(scope, Error::from(error).into(), &[], function, request, halt);
                }
            };
            let word = match closure(&mut call, args) {
                Ok(term) => term.to_word(),
                // A guard that fails, such as a peek at an empty mailbox, is common.
                Err(Stop(Reason::Operation(term_ops::Error::BadArg)))
                    if request.is(Mode::Guard) =>
                {
                    FAILED
                }
                Err(stop) => stopped(scope, stop, args, function, request, halt),
            };
            match call.spent() {
                0 => {}
                // Work past the end of the quantum is not counted, so fuel cannot overflow.
                spent => *fuel = fuel.saturating_sub_unsigned(spent).max(-1 - *banked),
            }
            word
        })
    }));
    let word = outcome.map_err(|panic| *halt = Some(Halt::Panicked(panic))).unwrap_or(0);
    machine.take_heap();
    word
}

#[inline(never)]
fn stopped<'h>(
    scope: &Scope<'h>,
    stop: Stop<'h>,
    args: &[Term<'h>],
    function: FunctionId,
    request: Request,
    halt: &mut Option<Halt>,
) -> Word {
    let raise = |class: Term<'h>, reason: runtime::Result<Term<'h>>, trace: Option<Term<'h>>| {
        // The other internal functions are no part of the program, and one may have consumed its argument.
        let is_shown =
            Builtin::of(function).is_none_or(|builtin| !builtin.is_internal()) && trace.is_none();
        let source =
            is_shown.then(|| scope.list(args)).transpose()?.map(|list| (function, list.to_word()));
        let (request, trace) =
            (Some(request).filter(|request| !request.is(Mode::Full)), trace.map(Term::to_word));
        Ok(Halt::Raise(Exception {
            class: class.to_word(),
            reason: reason?.to_word(),
            trace,
            source,
            request,
        }))
    };
    let outcome: runtime::Result<Halt> = match stop.0 {
        Reason::Operation(term_ops::Error::Exhausted(error)) => Err(error),
        Reason::Operation(_) | Reason::Raise { .. } if request.is(Mode::Guard) => return FAILED,
        Reason::Operation(error) => raise(Term::ERROR, error.reason(scope), None),
        Reason::Raise { class, reason, trace } => raise(class, Ok(reason), trace),
        Reason::Abort => Ok(Halt::Abort),
        Reason::Failed(error) => Ok(Halt::Failed(error)),
        _ if !request.is(Mode::Full) => Ok(Halt::Failed(Error::NotLeaf)),
        Reason::Call(callee) => Ok(Halt::Call(callee)),
        Reason::CallFun(fun, count) => Ok(Halt::CallFun { fun: fun.to_word(), count }),
        Reason::Again(outcome) => Ok(Halt::Again(function, outcome)),
    };
    let halt = halt.insert(outcome.unwrap_or_else(|error| Halt::Failed(error.into())));
    if request.is(Mode::Catch) && matches!(halt, Halt::Raise(_)) { FAILED } else { 0 }
}
