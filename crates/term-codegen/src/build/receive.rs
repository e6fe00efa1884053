//! Selective receive.

use super::Builder;
use crate::form::builtin::Builtin;
use crate::form::op::Comparison;
use crate::form::{Block, Value};

impl Builder<'_> {
    /// The message at the mailbox's cursor. If there is none, goes to `empty`.
    ///
    /// A receive is a loop: peek, and then [remove](Self::receive_remove) the message, or
    /// [skip](Self::receive_skip) it and peek again. At `empty`, [wait](Self::receive_wait) and peek again.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Outcome, Task, Test};
    ///
    /// // next(Timeout) -> receive N when is_integer(N) -> N after Timeout -> false end.
    /// let next = engine.declare("next", 1)?;
    /// let mut b = engine.builder(next)?;
    /// let [peek, skip, empty, timed_out] = [(); 4].map(|()| b.block(&[]));
    /// let (timeout, no) = (b.param(0), b.boolean(false));
    /// b.jump(peek, &[]);
    /// b.switch_to(peek);
    /// let message = b.receive_peek(empty);
    /// b.test(Test::Integer, message, skip);
    /// b.receive_remove();
    /// b.ret(message);
    /// b.switch_to(skip);
    /// b.receive_skip();
    /// b.jump(peek, &[]);
    /// b.switch_to(empty);
    /// b.receive_wait(timeout, timed_out);
    /// b.jump(peek, &[]);
    /// b.switch_to(timed_out);
    /// b.ret(no);
    /// engine.define(b.finish()?)?;
    /// assert_eq!(run(next, "[0]")?, "false");
    ///
    /// let mut process = runtime.spawn()?;
    /// let mut task = Task::start(&engine, &mut process, next, |scope| Ok(vec![scope.atom("infinity")?]))?;
    /// process.enter(|scope| scope.send_to(scope.pid(), true))?;
    /// assert_eq!(task.run(&mut process, &mut ())?, Outcome::Waiting(None));
    /// process.enter(|scope| scope.send_to(scope.pid(), 42))?;
    /// assert_eq!(task.run(&mut process, &mut ())?, Outcome::Returned);
    /// assert_eq!(process.enter(|scope| scope.registers().get(0)?.to::<u8>())?, 42);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn receive_peek(&mut self, empty: Block) -> Value {
        self.builtin(Builtin::Peek, &[], Some(empty))
    }

    /// Moves the cursor past the message that was peeked at.
    pub fn receive_skip(&mut self) {
        self.builtin(Builtin::Skip, &[], None);
    }

    /// Takes out the message that was peeked at, which ends the receive.
    pub fn receive_remove(&mut self) {
        self.builtin(Builtin::Remove, &[], None);
    }

    /// Suspends the task, after a peek has found no message. Peek again afterwards, since the task may be
    /// run early. [`receive_peek`](Self::receive_peek) has an example.
    ///
    /// If `timeout` milliseconds have passed since the receive's first wait, this ends the receive and
    /// goes to `timed_out`. A timeout of 0 reads no clock, and `infinity` never passes; any other term
    /// raises `timeout_value`.
    pub fn receive_wait(&mut self, timeout: Value, timed_out: Block) {
        let (ready, yes) = (self.call(Builtin::Wait.id(), &[timeout]), self.boolean(true));
        self.compare(Comparison::ExactEq, ready, yes, timed_out);
    }

    /// Suspends the task until a timeout has passed, whatever messages there are.
    pub fn sleep(&mut self, timeout: Value) {
        self.call(Builtin::Sleep.id(), &[timeout]);
    }

    /// A marker for the place behind the messages that have come. A task remembers its last eight.
    ///
    /// A receive that [starts there](Self::receive_seek) spends no time on older messages.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// let post = engine.host("post", 1, |call, args| {
    ///     call.scope().send_to(call.scope().pid(), args[0])?;
    ///     Ok(args[0])
    /// })?;
    /// let main = engine.declare("main", 2)?;
    /// let mut b = engine.builder(main)?;
    /// let (before, after, empty, no) = (b.param(0), b.param(1), b.block(&[]), b.boolean(false));
    /// b.call(post, &[before]);
    /// let marker = b.receive_mark();
    /// b.call(post, &[after]);
    /// b.receive_seek(marker);
    /// let message = b.receive_peek(empty);
    /// b.receive_remove();
    /// b.ret(message);
    /// b.switch_to(empty);
    /// b.ret(no);
    /// engine.define(b.finish()?)?;
    /// assert_eq!(run(main, "[old, reply]")?, "reply");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    pub fn receive_mark(&mut self) -> Value {
        self.builtin(Builtin::Mark, &[], None)
    }

    /// Lets a reference, which was made after a marker, stand for it.
    pub fn receive_bind(&mut self, marker: Value, reference: Value) {
        self.builtin(Builtin::Bind, &[marker, reference], None);
    }

    /// Starts a receive at a marker, or at that of a reference. Any other term leaves the cursor at the
    /// oldest message.
    pub fn receive_seek(&mut self, marker: Value) {
        self.builtin(Builtin::Seek, &[marker], None);
    }
}
