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
fn attend<'h>(call: &mut Call<'_, 'h>) -> Result<'h, ()> {
    call.engine().0.on_receive.get().map_or(Ok(()), |hook| hook(call))
}

pub(super) fn peek<'h>(call: &mut Call<'_, 'h>, _: &[Term<'h>]) -> Result<'h> {
    attend(call)?;
    Ok(call.scope().mailbox().peek().map_err(Error::from)?.ok_or(BadArg)?)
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

/// `true` when the task is next run, so that it looks again, and `false` once the timeout has passed.
/// A message that came in time is thus seen, however late the task is run.
pub(super) fn wait<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    if std::mem::take(&mut call.receiving.is_waiting) {
        return Ok(Term::TRUE);
    }
    if has_timed_out(call, args[0])? {
        return Ok(Term::FALSE);
    }
    call.receiving.is_waiting = true;
    Err(Stop(Reason::Again(Outcome::Waiting(call.receiving.deadline))))
}

pub(super) fn sleep<'h>(call: &mut Call<'_, 'h>, args: &[Term<'h>]) -> Result<'h> {
    if has_timed_out(call, args[0])? {
        return Ok(Term::FALSE);
    }
    attend(call)?;
    Err(Stop(Reason::Again(Outcome::Sleeping(call.receiving.deadline))))
}

/// Sets the deadline at a receive's first wait. It ends the receive if that has passed, or is invalid.
#[inline(always)]
fn has_timed_out<'h>(call: &mut Call<'_, 'h>, timeout: Term<'h>) -> Result<'h, bool> {
    if timeout.as_atom() == Some("infinity") {
        return Ok(false);
    }
    let outcome = match timeout.to::<u64>() {
        Ok(0) => Ok(true),
        Ok(milliseconds) => {
            let (now, deadline) = (Instant::now(), &mut call.receiving.deadline);
            *deadline = deadline.or_else(|| now.checked_add(Duration::from_millis(milliseconds)));
            if deadline.is_none_or(|deadline| now < deadline) {
                return Ok(false);
            }
            Ok(true)
        }
        Err(_) => Err(Stop::error(call.scope().atom("timeout_value")?)),
    };
    call.receiving.deadline = None;
    call.scope().mailbox().rewind();
    outcome
}
