//! The compiler's side of Termheap's contract: write plain code on terms, and never think of frames,
//! safepoints or collection.
//!
//! A front end [builds](Builder) functions in a small SSA form and gives them to an [`Engine`]. Passes
//! add safepoints, frames, inline allocation and owned map updates. A [`Task`] runs a function in a
//! process, a quantum at a time: in an evaluator on every target, and with the feature `native` as
//! machine code once it is hot.
//!
//! ```
//! use term_codegen::{Comparison, Engine, Operator, Outcome, Task};
//!
//! let runtime = runtime::Runtime::new(Default::default())?;
//! let engine = Engine::new(&runtime, Default::default())?;
//! let factorial = engine.declare("factorial", 1)?;
//! let mut b = engine.builder(factorial)?;
//! let (n, one, last) = (b.param(0), b.small(1), b.block(&[]));
//! b.compare(Comparison::Gt, n, one, last);
//! let less = b.arithmetic(Operator::Sub, n, one, None);
//! let rest = b.call(factorial, &[less]);
//! let product = b.arithmetic(Operator::Mul, n, rest, None);
//! b.ret(product);
//! b.switch_to(last);
//! b.ret(one);
//! engine.define(b.finish()?)?;
//!
//! let mut process = runtime.spawn()?;
//! let mut task = Task::start(&engine, &mut process, factorial, |_| Ok(vec![25u8.into()]))?;
//! while task.run(&mut process, &mut ())? == Outcome::Yielded {}
//! let result = process.enter(|scope| scope.registers().get(0).map(|term| term.to_string()))?;
//! assert_eq!(result, "15511210043330985984000000");
//! # Ok::<(), term_codegen::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Write a function | [`Builder`], or [`Engine::parse`] |
//! | See what the passes made of it | [`Function::lowered`], [`Function::updates`] |
//! | Load code lazily | [`Engine::declare`], [`Engine::on_undefined`] |
//! | Call Rust | [`Engine::host`], [`Call`], [`Stop`] |
//! | Run, yield and resume | [`Task`], [`Outcome`] |
//! | Read an exception's trace | [`Trace`] |

// Some fields are only for the back end.
#![cfg_attr(
    not(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64"))),
    allow(dead_code)
)]

mod error;
mod form;

mod passes;

mod build;
mod builtins;
mod engine;
mod eval;
mod function;
mod native;
mod run;
mod text;

#[cfg(test)]
extern crate self as term_codegen;
#[cfg(test)]
mod faults;

pub use term_ops::bits::{Order, Segment};

pub use crate::build::{Builder, Variable};
pub use crate::engine::Engine;
pub use crate::engine::options::{Compile, EngineOptions};
pub use crate::error::{Error, Malformed, Result};
pub use crate::form::op::{Comparison, Operator};
pub use crate::form::test::Test;
pub use crate::form::{Block, FunctionId, Type, Value};
pub use crate::function::Function;
pub use crate::passes::ownership::{Ownership, Update};
pub use crate::run::call::{Call, Stop};
pub use crate::run::task::{Outcome, Task};
pub use crate::run::trace::Trace;

const _: () = {
    const fn shared<T: Send + Sync + 'static>() {}
    shared::<(Engine, Function, Task, Error)>();
};
