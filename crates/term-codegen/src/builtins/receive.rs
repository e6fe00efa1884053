//! Selective receive.

use std::time::Duration;

use runtime::clock::Instant;
use runtime::{Term, View};
use term_ops::Error::BadArg;

use super::Result;
use crate::error::Error;
use crate::run::call::{Call, Reason, Stop};
use crate::run::task::Outcome;

#[inline(always)]
fn next_message<'h>(call: &mut Call<'_, 'h>) -> Result<'h, Option<Term<'h>>> {
    call.engine().0.on_receive.get().map_or(Ok(()), |hook| hook(call))?;
    Ok(call.scope().mailbox().peek().map_err(Error::from)?)
}

pub(super) fn peek<'h>(call: &mut Call<'_, 'h>, _: &[Term<'h>]) -> Result<'h> {
    Ok(next_message(call)?.ok_or(BadArg)?)
}

pub(super) fn skip<'h>(call: &mut Call<'_, 'h>, _: &[Term<'h>]) -> Result<'h> {
    call.scope().mailbox().skip();
    Ok(Term::OK)
}

pub(super) fn remove<'h>(call: &mut Call<'_, 'h>, _: &[Term<'h>]) -> Result<'h> {
    call.receiving.deadline = None;
    Ok(call.scope().mailbox().remove().unwrap_or(Term::UNDEFINED))
}

pub(super) fn mark<'h>(call: &mut Call<'_, 'h>, _: &[Term<'h>]) -> Result<'h> {
    let number = call.receiving.remember(call.scope().mailbox().mark()?)?;
    Ok(call.scope().term(number)?)
}

pub(super) fn bind<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    if let (Some(number), View::Reference(reference)) = (args[0].as_i64(), args[1].view()) {
        call.receiving.bind(number, reference.number());
    }
    Ok(Term::OK)
}

pub(super) fn seek<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    let marker = match args[0].view() {
        View::Reference(reference) => call.receiving.by_reference(reference.number()),
        _ => args[0].as_i64().and_then(|number| call.receiving.by_number(number)),
    };
    marker.map_or(Ok(()), |marker| call.scope().mailbox().seek(marker))?;
    Ok(Term::OK)
}

/// `true` once there is a message, and `false` once the timeout has passed.
pub(super) fn wait<'h>(
    call: &mut Call<'_, 'h>,
    timeout: Term<'h>,
    for_message: bool,
) -> Result<'h> {
    let end = |call: &mut Call<'_, 'h>| {
        call.receiving.deadline = None;
        call.scope().mailbox().rewind();
    };
    let milliseconds = match timeout.to::<u64>() {
        Ok(milliseconds) => Some(milliseconds),
        Err(_) if timeout.as_atom() == Some("infinity") => None,
        Err(_) => {
            end(call);
            return Err(Stop::error(call.scope().atom("timeout_value")?));
        }
    };
    if milliseconds == Some(0) {
        end(call);
        return Ok(Term::FALSE);
    }
    // A message that came in time is seen, however late the task is run.
    if next_message(call)?.is_some() && for_message {
        return Ok(Term::TRUE);
    }
    if let Some(milliseconds) = milliseconds {
        let now = Instant::now();
        if call.receiving.deadline.is_some_and(|deadline| deadline <= now) {
            end(call);
            return Ok(Term::FALSE);
        }
        call.receiving.deadline =
            call.receiving.deadline.or(now.checked_add(Duration::from_millis(milliseconds)));
    }
    let outcome = if for_message { Outcome::Waiting } else { Outcome::Sleeping };
    Err(Stop(Reason::Again(outcome(call.receiving.deadline))))
}
