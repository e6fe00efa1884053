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
    /// run early. If `timeout` milliseconds have passed since the receive's first wait, ends the receive and goes to `timed_out`. A timeout of 0 reads
    /// no clock, and `infinity` never passes; any other term raises `timeout_value`.
    pub fn receive_wait(&mut self, timeout: Value, timed_out: Block) {
        let (ready, yes) = (self.call(Builtin::Wait.id(), &[timeout]), self.boolean(true));
        self.compare(Comparison::ExactEq, ready, yes, timed_out);
    }

    /// Suspends the task until a timeout has passed, whatever messages there are.
    pub fn sleep(&mut self, timeout: Value) {
        self.call(Builtin::Sleep.id(), &[timeout]);
    }

    /// A marker for the place behind the messages that have come. A task remembers its last eight.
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
