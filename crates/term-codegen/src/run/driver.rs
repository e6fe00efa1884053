//! The driver: starts and resumes code, and does whatever needs all values in the process's stack.

use std::panic::resume_unwind;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use term_abi::Word;

use super::machine::{Halt, Machine};
use super::service::Request;
use super::task::Outcome;
use crate::engine::entry::{Definition, Entry};
use crate::error::{Error, Result};
use crate::eval::evaluate;
use crate::form::{CAUGHT, FunctionId};

/// What comes next. The terms that go with it are in the first registers.
#[derive(Clone, Copy)]
pub(crate) enum Next<'r> {
    /// Its safepoint has not been counted.
    Call(&'r Entry),
    CallFun {
        fun: Word,
        count: usize,
    },
    /// A result for the top frame.
    Return,
    /// An exception for the top frame's handler.
    Catch,
    /// What the machine's `halt` says.
    Halt,
}

/// What a task does when it is next run. Its terms are in a frame of their own.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pending {
    Call(FunctionId, u8),
    Return,
    Catch,
}

impl Pending {
    pub(super) fn terms(self) -> usize {
        match self {
            Pending::Call(_, arity) => arity.into(),
            Pending::Return => 1,
            Pending::Catch => CAUGHT,
        }
    }
}

/// How a run ends: with the task's terms in the registers, or with something pending.
pub(super) type End = (Outcome, Option<Pending>);

impl<'r> Machine<'r> {
    /// Runs from `pending`, whose frame is on top.
    pub(super) fn drive(&mut self, mut pending: Pending) -> Result<End> {
        loop {
            self.collect()?;
            self.pop_registers(pending.terms());
            let mut next = match pending {
                Pending::Call(function, _) => {
                    // The call has come to its safepoint once already.
                    self.r.fuel += 1;
                    Next::Call(self.engine.entry(function)?)
                }
                Pending::Return => Next::Return,
                Pending::Catch => Next::Catch,
            };
            let mut outcome = None;
            pending = loop {
                next = match next {
                    Next::Call(entry) if self.r.fuel <= 0 => {
                        // Its unit is given back when it goes on, so it must have cost one.
                        self.r.fuel = self.r.fuel.min(-1);
                        break Pending::Call(entry.id, entry.arity as u8);
                    }
                    Next::Return if self.r.fuel < 0 => break Pending::Return,
                    Next::Catch if self.r.fuel < 0 => break Pending::Catch,
                    Next::Call(entry) => self.call(entry)?,
                    Next::CallFun { fun, count } => self.call_fun(fun, count)?,
                    Next::Return => match self.resume(false) {
                        Some(next) => next,
                        None => return Ok((Outcome::Returned, None)),
                    },
                    Next::Catch => match self.resume(true) {
                        Some(next) => next,
                        None => return Ok((Outcome::Raised, None)),
                    },
                    Next::Halt => {
                        match self.halt.take().unwrap_or_else(|| Halt::Failed(Error::Ended)) {
                            Halt::Raise(exception) => self.raise(exception)?,
                            Halt::Call(function) => {
                                let entry = self.engine.entry(function)?;
                                self.take_outgoing(entry.arity);
                                Next::Call(entry)
                            }
                            Halt::CallFun { fun, count } => {
                                self.take_outgoing(count);
                                Next::CallFun { fun, count }
                            }
                            Halt::Again(function, reason) => {
                                outcome = Some(reason);
                                break Pending::Call(
                                    function,
                                    self.engine.entry(function)?.arity as u8,
                                );
                            }
                            Halt::Abort => return Ok((Outcome::Aborted, None)),
                            Halt::Failed(error) => return Err(error),
                            Halt::Panicked(panic) => resume_unwind(panic),
                        }
                    }
                };
            };
            self.push_registers(pending.terms())?;
            self.r.fuel += std::mem::take(&mut self.banked);
            if let Some(outcome) = outcome.or((self.r.fuel <= 0).then_some(Outcome::Yielded)) {
                // A task may wait for long, and should not keep its garbage meanwhile.
                if outcome != Outcome::Yielded {
                    self.collect()?;
                }
                return Ok((outcome, Some(pending)));
            }
        }
    }

    /// A safepoint. All live terms are in frames, and the top one is from `push_registers`.
    #[inline]
    fn collect(&mut self) -> Result<()> {
        if self.process.wants_collection() {
            let room = self.r.stack_top - self.r.stack_limit;
            self.put_heap();
            self.show_stack();
            self.process.safepoint();
            self.finger = Default::default();
            self.hide_stack();
            self.take_heap();
            // A stack that has shrunk must still hold the next frame of each function that is in it.
            if self.r.stack_top - self.r.stack_limit < room {
                self.reserve(
                    room.min(self.engine.0.stack_bytes.load(Relaxed) + size_of::<Word>()),
                )?;
            }
        }
        Ok(())
    }

    fn call(&mut self, entry: &'r Entry) -> Result<Next<'r>> {
        let engine = self.engine;
        let host = match entry.definition.get() {
            Some(Definition::Code { body, code }) => {
                let start = engine.prepare(entry, body, code)?.units.as_ptr().expose_provenance();
                self.reserve(entry.stack_bytes.load(Relaxed))?;
                if let Some((compiler, code)) = engine.0.compiler.as_ref().zip(engine.native(entry))
                {
                    // SAFETY: that is the function's code, its arguments are in the registers, and the
                    // stack has room for its frames.
                    return Ok(unsafe { compiler.call(self, code) });
                }
                self.r.fuel -= 1;
                // SAFETY: that is the start of the function's encoding, with the same arguments and room.
                return Ok(unsafe { evaluate(self, start) });
            }
            Some(Definition::Host(host)) => Some(host),
            None => engine.0.on_undefined.get(),
        };
        let Some(host) = host else { return self.undefined(entry.id, entry.arity) };
        self.r.fuel -= 1;
        Ok(match host.call(self, Request::full(entry.id, entry.arity)) {
            0 => Next::Halt,
            result => {
                self.r.x[0] = result;
                Next::Return
            }
        })
    }

    /// Goes on in the top frame, unless it is the bottom one.
    fn resume(&mut self, catches: bool) -> Option<Next<'r>> {
        let (_, point) = self.frames().next().filter(|(_, point)| !point.is_bottom())?;
        self.r.stack_top += point.frame_bytes;
        if catches {
            self.r.caught.copy_from_slice(&self.r.x[..CAUGHT]);
        }
        // Native code is announced before the evaluator's address is withdrawn.
        let resume = point.resume.load(Acquire);
        if let Some((compiler, code @ 1..)) =
            self.engine.0.compiler.as_ref().zip(Some(point.native.load(Acquire)))
        {
            // SAFETY: the frame that has just been popped is of that code and that number.
            return Some(unsafe {
                compiler.resume(self, code, point.number + usize::from(catches))
            });
        }
        self.r.x[usize::from(point.result)] = self.r.x[0];
        // SAFETY: the frame that has just been popped is of that place, and its slots are untouched.
        Some(unsafe { evaluate(self, if catches { point.handler } else { resume }) })
    }
}
