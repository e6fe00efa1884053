//! Sending, and selective receive.

use std::time::Duration;

use runtime::{SendOptions, Sharing};
use term_abi::Word;

use super::results::{address_of, optional};
use crate::arguments::{Given, Out};
use crate::context::{answer, in_scope, with_context};
use crate::status::{ensure, wrong_type};
use crate::th_status::TH_BAD_ARGUMENT;
use crate::{th_process, th_status};

/// A flag of `th_send_with`: a cell that the message reaches twice is copied once.
pub const TH_SEND_KEEP_SHARING: u32 = 1;
/// A flag of `th_send_with`: the message is queued even in a full mailbox.
pub const TH_SEND_SIGNAL: u32 = 2;

exports!(
    /// Sends a copy of `message` to a pid of the same runtime, whose process may be running on any thread.
    fn th_send(process: *mut th_process, pid: Given, message: Given) -> th_status {
        in_scope(process, |scope| {
            let pid = pid.term(scope)?.as_pid().ok_or_else(|| wrong_type("a local pid"))?;
            Ok(scope.send_to(pid, message.term(scope)?)?)
        })
    }

    /// `th_send` with any of the flags `TH_SEND_*`.
    fn th_send_with(process: *mut th_process, pid: Given, message: Given, flags: u32) -> th_status {
        in_scope(process, |scope| {
            ensure(
                flags & !(TH_SEND_KEEP_SHARING | TH_SEND_SIGNAL) == 0,
                TH_BAD_ARGUMENT,
                "there is no such flag",
            )?;
            let sharing =
                if flags & TH_SEND_KEEP_SHARING == 0 { Sharing::Flatten } else { Sharing::Keep };
            let options = SendOptions::default().sharing(sharing);
            let options = if flags & TH_SEND_SIGNAL == 0 { options } else { options.signal() };
            let address = address_of(scope, pid)?;
            Ok(scope.send_with(&address, message.term(scope)?, options).map(drop)?)
        })
    }

    /// Throws away, unread, the message that `th_peek` or `th_receive` failed on, and says whether there was one.
    fn th_discard_refused(process: *mut th_process, discarded: Out<bool>) -> th_status {
        answer(process, discarded, |scope| Ok(scope.mailbox().discard()))
    }

    /// Throws away the next message that has not been read, even one that nothing has failed on, and says whether
    /// there was one.
    fn th_discard(process: *mut th_process, discarded: Out<bool>) -> th_status {
        answer(process, discarded, |scope| Ok(scope.mailbox().discard_unread()))
    }

    /// Takes out the message at the mailbox's cursor, and rewinds. With no message there it gives `TH_NONE`.
    fn th_receive(process: *mut th_process, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(optional(scope.mailbox().receive()?)))
    }

    /// The message at the cursor, or `TH_NONE`. One that does not fit the budget is an error, and stays queued.
    fn th_peek(process: *mut th_process, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(optional(scope.mailbox().peek()?)))
    }

    /// Moves the cursor past the message that `th_peek` gave.
    fn th_skip(process: *mut th_process) -> th_status {
        in_scope(process, |scope| {
            scope.mailbox().skip();
            Ok(())
        })
    }

    /// Moves the cursor to the oldest message, as after a timeout.
    fn th_rewind(process: *mut th_process) -> th_status {
        in_scope(process, |scope| {
            scope.mailbox().rewind();
            Ok(())
        })
    }

    /// A safepoint that blocks until there is a message at the cursor, and says whether one came in time.
    /// A timeout of 0 only looks, and a negative one waits for ever.
    fn th_wait(process: *mut th_process, timeout_ms: i64, ready: Out<bool>) -> th_status {
        with_context(process, |context| {
            let (ready, process) = (ready.checked()?, context.safepoint()?);
            ready.write(process.wait(u64::try_from(timeout_ms).ok().map(Duration::from_millis)));
            Ok(())
        })
    }
);
