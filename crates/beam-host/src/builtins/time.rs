//! Clocks and timers. The native unit is a nanosecond, and the offset of system time never changes.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::{Duration, Instant, SystemTime};

use chrono::{DateTime, Local, TimeZone};
use runtime::Term;
use term_signals::{Destination, Ref};

use super::table::{Cx, Result, badarg, require, rows};
use crate::code::locked;
use crate::node::{Node, delivered};
use crate::timers::Timer;

const SECOND: u128 = 1_000_000_000;

rows! {
    |cx|
    "erlang" {
        "monotonic_time"() = cx.node().started.elapsed().as_nanos();
        "monotonic_time"(unit) = convert(cx.node().started.elapsed(), unit)?;
        "system_time"() = (cx.node().started.elapsed() + cx.node().time_offset).as_nanos();
        "system_time"(unit) = convert(cx.node().started.elapsed() + cx.node().time_offset, unit)?;
        "time_offset"() = cx.node().time_offset.as_nanos();
        "time_offset"(unit) = convert(cx.node().time_offset, unit)?;
        "unique_integer"() = cx.node().unique.fetch_add(1, Relaxed);
    }
    "os" {
        "system_time"() = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        "system_time"(unit) = convert(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), unit)?;
        "perf_counter"() = cx.node().started.elapsed().as_nanos();
    }
    "erts_internal" {
        "time_unit"() = SECOND;
        "perf_counter_unit"() = SECOND;
    }
    "termheap" {
        "zone_offset"(seconds: i64) = {
            let time = DateTime::from_timestamp(seconds, 0).ok_or_else(badarg)?;
            Local.offset_from_utc_datetime(&time.naive_utc()).local_minus_utc()
        };
        "start_timer"(timer: Ref, milliseconds: u64, is_absolute: bool, to, message) = {
            let (from, time) = (if is_absolute { cx.node().started } else { Instant::now() }, Duration::from_millis(milliseconds));
            // As in OTP, a time must fit 63 bits in the native unit.
            require(i64::try_from(time.as_nanos()).is_ok())?;
            start_timer(cx, timer, from.checked_add(time).ok_or_else(badarg)?, to, message)?
        };
        "read_timer"(reference: Ref, cancel: bool) = {
            let mut timers = locked(&cx.node().timers);
            let is_live = |timer: &Timer| !matches!(timer.to, Destination::Pid(pid) if !cx.node().signals.is_alive(pid));
            let at = timers.get(reference).filter(|(_, timer)| is_live(timer)).map(|(at, _)| at);
            if cancel {
                timers.remove(reference);
            }
            cx.or(at.map(|at| at.saturating_duration_since(Instant::now()).as_millis()), Term::FALSE)?
        };
    }
}

fn convert<'h>(time: Duration, unit: Term<'h>) -> Result<'h, u128> {
    let per_second = match unit.as_atom() {
        Some("second" | "seconds") => 1,
        Some("millisecond" | "milli_seconds") => 1_000,
        Some("microsecond" | "micro_seconds") => 1_000_000,
        Some("nanosecond" | "nano_seconds" | "native" | "perf_counter") => SECOND,
        _ => unit.to::<u64>()?.into(),
    };
    require(per_second > 0)?;
    Ok(u128::from(time.as_secs()) * per_second
        + u128::from(time.subsec_nanos()) * per_second / SECOND)
}

fn start_timer<'h>(
    cx: &Cx<'_, 'h>,
    reference: Ref,
    at: Instant,
    to: Term<'h>,
    message: Term<'h>,
) -> Result<'h, Ref> {
    let (node, message) = (cx.me.node.clone(), cx.scope.message(message)?);
    let to = Destination::of(cx.scope, to)?;
    let mut ended = match to {
        Destination::Name(_) => None,
        Destination::Pid(pid) => match node.runtime.address(pid) {
            None => return Ok(reference),
            Some(address) => Some(address.ended()),
        },
        _ => return Err(badarg()),
    };
    // The task cannot look for its entry before that is there.
    let mut timers = locked(&cx.node().timers);
    let task = tokio::spawn(async move {
        // A timer for a pid ends with its process.
        let mut due = pin!(tokio::time::sleep_until(at.into()));
        let is_due = poll_fn(|context| match ended.as_mut().map(|it| pin!(it).poll(context)) {
            Some(Poll::Ready(())) => Poll::Ready(false),
            _ => due.as_mut().poll(context).map(|()| true),
        });
        if is_due.await { fire(&node, at) } else { drop(locked(&node.timers).remove(reference)) }
    });
    timers.add(at, Timer { reference, to, message, task: task.abort_handle() });
    Ok(reference)
}

/// Sends the messages that are due by `time`: under the lock, so that whoever fails to cancel one finds it.
fn fire(node: &Node, time: Instant) {
    let mut timers = locked(&node.timers);
    while let Some(Timer { to, message, .. }) = timers.next_due(time) {
        let pid = match to {
            Destination::Pid(pid) => Some(pid),
            Destination::Name(name) => node.signals.whereis(name),
            _ => None,
        };
        if let Some(to) = pid.and_then(|pid| node.runtime.address(pid))
            && let Err(error) = delivered(to.send_buffer(message).map_err(Into::into))
        {
            node.end(Err(crate::error::Error::Exhausted(to.pid(), error)));
        }
    }
}
