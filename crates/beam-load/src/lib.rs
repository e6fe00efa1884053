//! Reads the `.beam` files of OTP 26 to 29, and translates their functions to the form of `term-codegen`.
//!
//! A [`Beam`] is a file whose container and instructions have been checked. A [`Program`] holds the
//! modules of one engine, and translates a function when it is asked to, as at its first call.
//!
//! ```
//! use beam_load::{Beam, Definition, Program};
//! use term_codegen::{Engine, Outcome, Task};
//!
//! # let bytes = include_bytes!("../tests/modules/pure.beam");
//! let runtime = runtime::Runtime::new(Default::default())?;
//! let engine = Engine::new(&runtime, Default::default())?;
//! let program = Program::new(&engine)?;
//! program.load(Beam::read(bytes)?)?;
//!
//! let mut process = runtime.spawn()?;
//! let factorial = process.enter(|s| program.export(s.atom("pure")?, s.atom("factorial")?, 1))?;
//! assert_eq!(program.define(factorial)?, Definition::Defined);
//! let mut task = Task::start(&engine, &mut process, factorial, |_| Ok(vec![20u8.into()]))?;
//! while task.run(&mut process, &mut ())? == Outcome::Yielded {}
//! let result = process.enter(|scope| scope.registers().get(0).map(|term| term.to_string()))?;
//! assert_eq!(result, "2432902008176640000");
//! # Ok::<(), beam_load::Error>(())
//! ```
//!
//! # What a host provides
//!
//! Operators, comparisons, type tests and the reading of lists, tuples and maps become operations of
//! the form. Other built-in functions are calls, which a host [provides](Program::provide). So are the
//! instructions that need a host:
//!
//! | For | It calls |
//! |---|---|
//! | `!` | `erlang:send/2` |
//! | `Module:Function(...)` | `erlang:apply/3` |
//! | No matching clause | `erlang:error(function_clause, Arguments)` |
//! | Reading a stack trace | `erts_internal:'$stacktrace'/1`, from a [raw trace](term_codegen::Trace) or a list to a list |
//!
//! A fun that was decoded, as `fun lists:sort/1` in a literal is, may have no code at its first call. In
//! [`on_unknown_fun`](term_codegen::Engine::on_unknown_fun), [`Program::export`] or
//! [`Program::resolve_fun`] gives it its code for good.
//!
//! A module's `on_load` function is not run. Updates of tuples always copy.

#![deny(unsafe_code)]

mod beam;
mod error;
mod link;
mod program;
mod translate;

pub use crate::beam::Beam;
pub use crate::error::{Error, Result};
pub use crate::link::registry::Name;
pub use crate::program::{Definition, Program};

const _: () = {
    const fn shared<T: Send + Sync + 'static>() {}
    shared::<(Beam, Program, Error)>();
};
