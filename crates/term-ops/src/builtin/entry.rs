//! One row of the table of functions.

use std::fmt;

use runtime::Term;

use crate::context::Context;
use crate::error::Result;
use crate::step::{Step, UNLIMITED, finished};

/// A smaller quantum could be spent on finding the place again. A larger one could make a chunk
/// that no tuple holds.
pub(super) fn clamp(quantum: usize) -> usize {
    quantum.clamp(16, 1 << 23)
}

#[derive(Clone, Copy)]
pub(super) enum Body {
    Plain(for<'h> fn(&Context<'_, 'h>, &[Term<'h>]) -> Result<'h>),
    Pausing(for<'h> fn(&Context<'_, 'h>, &[Term<'h>], usize) -> Result<'h, Step<'h>>),
}

/// An operator or built-in function, under OTP's module, name and arity.
///
/// ```
/// # use term_ops::{Builtin, Context};
/// let plus = Builtin::find("erlang", "+", 2).expect("it is in the table");
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let sum = plus.call(&Context::new(scope), &[scope.term(u64::MAX)?, 1u8.into()])?;
/// assert_eq!(sum.to_string(), "18446744073709551616");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct Builtin {
    pub(super) module: &'static str,
    pub(super) name: &'static str,
    pub(super) arity: usize,
    pub(super) body: Body,
}

impl Builtin {
    /// The module's name.
    pub fn module(&self) -> &'static str {
        self.module
    }

    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The number of arguments. Any other number is `badarg`.
    pub fn arity(&self) -> usize {
        self.arity
    }

    /// Whether [`start`](Self::start) can return [`Step::Paused`].
    pub fn can_pause(&self) -> bool {
        matches!(self.body, Body::Pausing(_))
    }

    /// Runs the function to its end.
    ///
    /// # Errors
    /// `badarg` for the wrong number of arguments, and otherwise the errors of the function.
    #[inline]
    pub fn call<'h>(&self, cx: &Context<'_, 'h>, arguments: &[Term<'h>]) -> Result<'h> {
        match self.body {
            Body::Plain(call) => call(cx, arguments),
            Body::Pausing(start) => finished(start(cx, arguments, UNLIMITED)),
        }
    }

    /// Runs the function to its end or, if it can pause, for about `quantum` units of
    /// [work](Context::take_work). See [`resume`](crate::resume).
    ///
    /// ```
    /// # use term_ops::*;
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// # let cx = Context::new(scope);
    /// let length = Builtin::find("erlang", "length", 1).expect("it is in the table");
    /// let list = scope.list_from_iter(0..150)?;
    /// let Step::Paused(state) = length.start(&cx, &[list], 100)? else { panic!("it is too long") };
    /// assert_eq!(resume(&cx, state, 100)?, Step::Done(150u8.into()));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `badarg` for the wrong number of arguments, and otherwise the errors of the function.
    #[inline]
    pub fn start<'h>(
        &self,
        cx: &Context<'_, 'h>,
        arguments: &[Term<'h>],
        quantum: usize,
    ) -> Result<'h, Step<'h>> {
        match self.body {
            Body::Plain(call) => call(cx, arguments).map(Step::Done),
            Body::Pausing(start) => start(cx, arguments, clamp(quantum)),
        }
    }
}

/// Prints as `lists:reverse/2`.
impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}/{}", self.module, self.name, self.arity)
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
