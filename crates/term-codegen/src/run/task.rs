//! A computation in a process.

use std::any::Any;

use runtime::clock::Instant;
use runtime::{Pid, Process, Scope, StackMark, Term, raw};
use smallvec::SmallVec;
use term_abi::Word;

use super::driver::Pending;
use super::machine::Machine;
use super::receiving::Receiving;
use super::registers::with_registers;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::form::{CAUGHT, FunctionId};

/// Why [`Task::run`] has returned. After the first three the task has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The function has returned. Its result is in the process's register 0.
    Returned,
    /// An exception had no handler. Its class, reason and [trace](crate::Trace) are in registers 0 to 2.
    Raised,
    /// A host function has [aborted](crate::Stop::abort) the task.
    Aborted,
    /// The quantum is used up. Run the task again, once others have had their turn.
    Yielded,
    /// A receive has no message. Run the task again when [one is ready](Process::ready), or at this time.
    Waiting(Option<Instant>),
    /// The task [sleeps](crate::Builder::sleep). Run it again at this time, if there is one.
    Sleeping(Option<Instant>),
    /// A host function has [suspended](crate::Stop::suspend) the task.
    Suspended,
}

/// One call of a function in a process, which runs a quantum at a time, on any thread.
///
/// All its terms are in the process, which may be entered, sent to and collected between runs. Only its
/// stack is sealed until the task ends: it shows no frames, and takes none. Running a task too early
/// does no harm.
///
/// ```
/// use term_codegen::{Engine, Outcome, Task};
///
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// let engine = Engine::new(&runtime, Default::default())?;
/// let twice = engine.parse("function @twice/1\nb0(v0):\n  v1 = tuple v0, v0\n  return v1")?[0].clone();
/// let (function, mut process) = (twice.id(), runtime.spawn()?);
/// engine.define(twice)?;
/// let mut task = Task::start(&engine, &mut process, function, |scope| Ok(vec![scope.atom("hello")?]))?;
/// while task.run(&mut process, &mut ())? == Outcome::Yielded {}
/// let result = process.enter(|scope| scope.registers().get(0).map(|term| term.to_string()))?;
/// assert_eq!(result, "{hello,hello}");
/// # Ok::<(), term_codegen::Error>(())
/// ```
#[derive(Debug)]
pub struct Task {
    engine: Engine,
    pid: Pid,
    /// The depth of the stack before the task.
    bottom: StackMark,
    /// What comes next, and the limit of the sealed stack. There is none while it runs, or once it has ended.
    parked: Option<(Pending, usize)>,
    receiving: Receiving,
    work: u64,
}

type Words = SmallVec<[Word; 8]>;

impl Task {
    /// A task that will call `function` with the terms that `args` gives. A process has one at a time.
    ///
    /// # Errors
    /// `UnknownFunction` unless it is one of yours. In `Runtime`: the error of `args`,
    /// `WrongLength` for the wrong number of them, `WrongOwner` for a process of another runtime,
    /// `WrongFrame` if it has a task, or a [memory error](runtime::Error#memory-errors).
    pub fn start(
        engine: &Engine,
        process: &mut Process,
        function: FunctionId,
        args: impl for<'h> FnOnce(&Scope<'h>) -> runtime::Result<Vec<Term<'h>>>,
    ) -> Result<Task> {
        let arity = engine.callable(function.host_word()).ok_or(Error::UnknownFunction)?.arity;
        if process.runtime() != engine.runtime() {
            return Err(runtime::Error::WrongOwner.into());
        }
        process.safepoint();
        let (words, bottom) = process.enter(|scope| {
            let words: Words = args(scope)?.into_iter().map(Term::to_word).collect();
            // A sealed stack has no room, and refuses to grow.
            raw::reserve_stack(scope, 1)?;
            let wrong = runtime::Error::WrongLength { expected: arity };
            if words.len() == arity { Ok((words, scope.stack().mark())) } else { Err(wrong) }
        })?;
        let (engine, pid, receiving) = (engine.clone(), process.pid(), Receiving::default());
        let mut task = Task { engine, pid, bottom, parked: None, receiving, work: 0 };
        task.with_machine(process, &mut (), None, |machine| {
            machine.r.x[..arity].copy_from_slice(&words);
            machine.push_bottom().and_then(|()| machine.push_registers(arity))?;
            Ok((Outcome::Yielded, Some(Pending::Call(function, arity as u8))))
        })?;
        Ok(task)
    }

    /// Runs for up to a quantum. Host functions can [reach](crate::Call::state) `state`.
    ///
    /// # Errors
    /// `Ended` if the task has ended, and `WrongOwner`, in `Runtime`, for another process. Any
    /// other error ends the task and runs no handler, and the process can then be used again: a
    /// [memory error](runtime::Error#memory-errors), an error that a host function fails with,
    /// `NotLeaf`, or `Malformed` for a function that cannot be encoded.
    ///
    /// # Panics
    /// If a host function does. The task has then ended, and the process can start no other.
    pub fn run(&mut self, process: &mut Process, state: &mut dyn Any) -> Result<Outcome> {
        let (pending, limit) = self.unpark(process)?;
        self.with_machine(process, state, Some(limit), |machine| machine.drive(pending))
    }

    /// Ends the task where it is, and runs no handler. A task that is only dropped leaves its
    /// process's stack sealed.
    ///
    /// # Errors
    /// `Ended` if the task has ended, and `WrongOwner`, in `Runtime`, for another process.
    pub fn cancel(&mut self, process: &mut Process) -> Result<()> {
        let (_, limit) = self.unpark(process)?;
        self.with_machine(process, &mut (), Some(limit), |_| Ok((Outcome::Aborted, None))).map(drop)
    }

    /// Up to `most` of the calls that have not returned, newest first, as in a [`Trace`](crate::Trace).
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Outcome, Stop, Task};
    ///
    /// let pause = engine.host("pause", 0, |_, _| Err(Stop::suspend()))?;
    /// let main = engine.declare("main", 0)?;
    /// let mut b = engine.builder(main)?;
    /// b.set_location(12);
    /// let result = b.call(pause, &[]);
    /// b.ret(result);
    /// engine.define(b.finish()?)?;
    ///
    /// let mut process = runtime.spawn()?;
    /// let mut task = Task::start(&engine, &mut process, main, |_| Ok(vec![]))?;
    /// assert_eq!(task.run(&mut process, &mut ())?, Outcome::Suspended);
    /// assert_eq!(task.calls(&mut process, 8)?, [(pause, 0), (main, 12)]);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Ended` if the task has ended, and `WrongOwner`, in `Runtime`, for another process.
    pub fn calls(&mut self, process: &mut Process, most: usize) -> Result<Vec<(FunctionId, u32)>> {
        let ((pending, limit), mut calls) = (self.unpark(process)?, Vec::new());
        self.with_machine(process, &mut (), Some(limit), |machine| {
            machine.pop_registers(pending.terms());
            let first =
                if let Pending::Call(function, _) = pending { Some((function, 0)) } else { None };
            calls.extend(first.into_iter().chain(machine.calls()).take(most));
            machine.push_registers(pending.terms())?;
            Ok((Outcome::Yielded, Some(pending)))
        })?;
        Ok(calls)
    }

    /// The work that the task has done, in the units of its quantum.
    pub fn work(&self) -> u64 {
        self.work
    }

    fn unpark(&mut self, process: &Process) -> Result<(Pending, usize)> {
        if process.pid() != self.pid || process.runtime() != self.engine.runtime() {
            return Err(runtime::Error::WrongOwner.into());
        }
        self.parked.take().map_or_else(|| Err(Error::Ended), Ok)
    }

    /// Lends the process to `run`. Its stack is parked if there is a `limit`, and else not sealed.
    fn with_machine(
        &mut self,
        process: &mut Process,
        state: &mut dyn Any,
        limit: Option<usize>,
        run: impl FnOnce(&mut Machine<'_>) -> Result<super::driver::End>,
    ) -> Result<Outcome> {
        let Task { engine, bottom, parked, receiving, work, .. } = self;
        let (quantum, context) = (engine.0.options.quantum as isize, raw::context(process));
        with_registers(|r| {
            let machine = &mut Machine {
                r,
                engine,
                process,
                context,
                state,
                receiving,
                finger: Default::default(),
                banked: 0,
                halt: None,
            };
            machine.r.fuel = quantum;
            machine.take_heap();
            match limit {
                Some(limit) => machine.unpark_stack(limit),
                None => machine.hide_stack(),
            }
            let end = run(machine);
            *work += u64::try_from(quantum - machine.r.fuel - machine.banked).unwrap_or(0);
            machine.put_heap();
            if let Ok((outcome, Some(pending))) = end {
                *parked = Some((pending, machine.park_stack()));
                return Ok(outcome);
            }
            machine.show_stack();
            if let Err(Error::Runtime(error)) = end {
                machine.report_exhaustion(error);
            }
            let count = match end {
                Ok((Outcome::Returned, _)) => 1,
                Ok((Outcome::Raised, _)) => CAUGHT,
                _ => 0,
            };
            let words: Words = machine.r.x[..count].into();
            machine.enter(&words, |scope, terms| {
                if terms.is_empty() {
                    raw::unwind(scope, *bottom)
                } else {
                    scope.stack().cut(*bottom)
                }
                scope.registers().store([]);
                terms
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, &term)| scope.registers().set(index, term))
            })?;
            end.map(|(outcome, _)| outcome)
        })
    }
}
