//! What a host function is given, and how it ends without a result.

use std::any::Any;
use std::fmt;

use runtime::{Scope, Term};
use term_abi::Word;
use term_ops::Context;

use super::receiving::Receiving;
use super::registers::ARGS;
use super::task::Outcome;
use crate::engine::Engine;
use crate::error::Error;
use crate::form::FunctionId;

/// A unit of a task's work is this many of `term-ops`.
const OPS_PER_UNIT: usize = 2;

/// One call of a host function: safe Rust code that takes terms, and gives a term or a [`Stop`].
///
/// Nothing moves while it runs. The process's stack belongs to the task, so it reads as empty and has no room.
///
/// ```
/// use term_codegen::{Engine, Stop};
///
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// let engine = Engine::new(&runtime, Default::default())?;
/// engine.host("length", 1, |call, args| Ok(term_ops::erlang::length(call.ops(), args[0])?))?;
/// engine.host("throw", 1, |call, args| Err(Stop::raise(call.scope().atom("throw")?, args[0])))?;
/// engine.host("next", 0, |call, _| {
///     let counter = call.state::<u16>().ok_or(term_ops::Error::BadArg)?;
///     *counter += 1;
///     Ok((*counter).into())
/// })?;
/// # Ok::<(), term_codegen::Error>(())
/// ```
pub struct Call<'a, 'h> {
    pub(super) scope: &'a Scope<'h>,
    pub(super) ops: &'a Context<'a, 'h>,
    pub(super) engine: &'a Engine,
    pub(super) state: &'a mut dyn Any,
    pub(crate) receiving: &'a mut Receiving,
    pub(crate) finger: &'a mut runtime::raw::Finger,
    pub(super) outgoing: &'a mut [Word; ARGS],
    pub(super) function: FunctionId,
    pub(super) charged: usize,
}

impl<'a, 'h> Call<'a, 'h> {
    /// The process.
    #[inline(always)]
    pub fn scope(&self) -> &'a Scope<'h> {
        self.scope
    }

    /// The context for `term-ops`, whose work is charged to the task.
    #[inline(always)]
    pub fn ops(&self) -> &'a Context<'a, 'h> {
        self.ops
    }

    /// The engine.
    #[inline(always)]
    pub fn engine(&self) -> &'a Engine {
        self.engine
    }

    /// The function that was called.
    #[inline(always)]
    pub fn function(&self) -> FunctionId {
        self.function
    }

    /// The state that [`Task::run`](crate::Task::run) was given, if it is of this type.
    #[inline]
    pub fn state<S: Any>(&mut self) -> Option<&mut S> {
        self.state.downcast_mut()
    }

    /// Counts work, in the units of `term-ops`. The task yields at a safepoint once it has done its quantum.
    #[inline]
    pub fn charge(&mut self, work: usize) {
        self.charged = self.charged.saturating_add(work);
    }

    /// Return this to call a function in the place of this one. Only the last such stop has its arguments.
    ///
    /// The example uses [`define` and `run`](Engine#the-examples-of-this-crate).
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// let pair = define("function @pair/2\n b0(v0, v1):\n v2 = tuple v0, v1\n return v2")?;
    /// let flip = engine.host("flip", 2, move |call, args| Err(call.tail_call(pair, &[args[1], args[0]])))?;
    /// assert_eq!(run(flip, "[a, b]")?, "{b,a}");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    #[inline]
    pub fn tail_call(&mut self, function: FunctionId, args: &[Term<'h>]) -> Stop<'h> {
        match self.engine.callable(function.host_word()).map(|entry| entry.arity) {
            Some(arity) if arity == args.len() => self.with_args(Reason::Call(function), args),
            Some(expected) => Error::from(runtime::Error::WrongLength { expected }).into(),
            None => Error::UnknownFunction.into(),
        }
    }

    /// [`tail_call`](Self::tail_call) for a fun. Over 255 arguments are `system_limit`.
    #[inline]
    pub fn tail_call_fun(&mut self, fun: Term<'h>, args: &[Term<'h>]) -> Stop<'h> {
        if args.len() >= ARGS {
            return term_ops::Error::SystemLimit.into();
        }
        self.with_args(Reason::CallFun(fun, args.len()), args)
    }

    #[inline]
    fn with_args(&mut self, reason: Reason<'h>, args: &[Term<'h>]) -> Stop<'h> {
        self.outgoing.iter_mut().zip(args).for_each(|(slot, arg)| *slot = arg.to_word());
        Stop(reason)
    }

    /// The units of work that have been done.
    #[inline(always)]
    pub(super) fn spent(&self) -> usize {
        self.ops.take_work().saturating_add(self.charged) / OPS_PER_UNIT
    }
}

impl fmt::Debug for Call<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call({:?})", self.function)
    }
}

/// Why a host function gives no term.
///
/// `?` makes one of an error of `term-ops`, which raises as in OTP, and of an error of the runtime, as
/// `term-ops` takes it: a wrong type is `badarg`, and exhaustion ends the task and runs no handler. So
/// does any error of this crate.
#[derive(Debug)]
pub struct Stop<'h>(pub(crate) Reason<'h>);

#[derive(Debug)]
pub(crate) enum Reason<'h> {
    Operation(term_ops::Error<'h>),
    Raise { class: Term<'h>, reason: Term<'h>, trace: Option<Term<'h>> },
    Call(FunctionId),
    CallFun(Term<'h>, usize),
    Again(Outcome),
    Abort,
    Failed(Error),
}

impl<'h> Stop<'h> {
    /// Raises an exception of the class `error`.
    pub fn error(reason: Term<'h>) -> Stop<'h> {
        Stop::raise(Term::ERROR, reason)
    }

    /// Raises an exception, with a new [`Trace`](crate::Trace).
    pub fn raise(class: Term<'h>, reason: Term<'h>) -> Stop<'h> {
        Stop(Reason::Raise { class, reason, trace: None })
    }

    /// Raises an exception whose trace is this term.
    pub fn raise_with(class: Term<'h>, reason: Term<'h>, trace: Term<'h>) -> Stop<'h> {
        Stop(Reason::Raise { class, reason, trace: Some(trace) })
    }

    /// Passes a safepoint and [yields](Outcome::Yielded). The next run calls the function again, with
    /// the same arguments. Its progress can wait in [`Scope::set_suspended`].
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Outcome, Stop, Task};
    ///
    /// let in_steps = engine.host("in_steps", 0, |call, _| {
    ///     let steps = call.state::<u8>().ok_or(term_ops::Error::BadArg)?;
    ///     *steps += 1;
    ///     if *steps < 3 { Err(Stop::again()) } else { Ok((*steps).into()) }
    /// })?;
    /// let (mut process, mut steps) = (runtime.spawn()?, 0u8);
    /// let mut task = Task::start(&engine, &mut process, in_steps, |_| Ok(vec![]))?;
    /// for outcome in [Outcome::Yielded, Outcome::Yielded, Outcome::Returned] {
    ///     assert_eq!(task.run(&mut process, &mut steps)?, outcome);
    /// }
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn again() -> Stop<'h> {
        Stop(Reason::Again(Outcome::Yielded))
    }

    /// Like [`again`](Self::again), but the outcome is [`Outcome::Suspended`].
    pub fn suspend() -> Stop<'h> {
        Stop(Reason::Again(Outcome::Suspended))
    }

    /// Ends the task as [`Outcome::Aborted`], and runs no handler.
    pub fn abort() -> Stop<'h> {
        Stop(Reason::Abort)
    }
}

impl<'h> From<term_ops::Error<'h>> for Stop<'h> {
    #[inline]
    fn from(error: term_ops::Error<'h>) -> Stop<'h> {
        Stop(Reason::Operation(error))
    }
}

impl From<runtime::Error> for Stop<'_> {
    #[cold]
    fn from(error: runtime::Error) -> Self {
        term_ops::Error::from(error).into()
    }
}

impl From<Error> for Stop<'_> {
    #[cold]
    fn from(error: Error) -> Self {
        Stop(Reason::Failed(error))
    }
}
