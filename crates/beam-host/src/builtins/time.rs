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
use crate::node::delivered;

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
        "start_timer"(timer: Ref, milliseconds: u64, to, message) = start_timer(cx, timer, milliseconds, to, message)?;
        "read_timer"(timer: Ref, cancel: bool) = {
            let mut timers = locked(&cx.node().timers);
            let left = timers.get(&timer).map(|(at, _)| at.saturating_duration_since(Instant::now()));
            if let Some((_, task)) = cancel.then(|| timers.remove(&timer)).flatten() {
                task.abort();
            }
            cx.or(left.map(|left| left.as_millis()), Term::FALSE)?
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
    timer: Ref,
    milliseconds: u64,
    to: Term<'h>,
    message: Term<'h>,
) -> Result<'h, Ref> {
    let at = Instant::now().checked_add(Duration::from_millis(milliseconds)).ok_or_else(badarg)?;
    let (node, message) = (cx.me.node.clone(), cx.scope.message(message)?);
    let (name, address) = match Destination::of(cx.scope, to)? {
        Destination::Name(name) => (Some(name), None),
        Destination::Pid(pid) => match node.runtime.address(pid) {
            None => return Ok(timer),
            address => (None, address),
        },
        _ => return Err(badarg()),
    };
    // The task cannot look for its entry before that is there.
    let mut timers = locked(&cx.node().timers);
    let task = tokio::spawn(async move {
        // A timer for a pid ends with its process.
        let (mut due, mut ended) =
            (pin!(tokio::time::sleep_until(at.into())), address.as_ref().map(|to| to.ended()));
        poll_fn(|context| match ended.as_mut().map(|ended| pin!(ended).poll(context)) {
            Some(Poll::Ready(())) => Poll::Ready(()),
            _ => due.as_mut().poll(context),
        })
        .await;
        // Under the lock, so that whoever fails to cancel it finds its message.
        let mut timers = locked(&node.timers);
        let to = address.or_else(|| node.runtime.address(node.signals.whereis(name?)?));
        if let Some((to, _)) = to.zip(timers.remove(&timer))
            && let Err(error) = delivered(to.send_buffer(message).map_err(Into::into))
        {
            node.end(Err(crate::error::Error::Exhausted(to.pid(), error)));
        }
    });
    timers.insert(timer, (at, task.abort_handle()));
    Ok(timer)
}
