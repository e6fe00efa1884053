//! Actors that come and go around one that stays.

use std::time::Duration;

use term_signals::{Actor, Error, MonitorOptions, Result, Signals, Unalias};
use testkit::retained_bytes;

use crate::support::*;

/// Ties a new actor to `server` in every way, in both directions, and ends it with all that in place.
fn visit(signals: &Signals, server: &mut Actor, is_killed: bool) -> Result<()> {
    let mut visitor = signals.spawn()?;
    let (own, theirs) = (visitor.pid(), server.pid());
    let answer = |process: &mut runtime::Process| process.runtime().message(|heap| heap.term(1));
    signals.register(signals.runtime().atom("visitor")?, own)?;
    let reply = server.enter(|me| {
        me.monitor_with(own, MonitorOptions::default().alias(Unalias::WithMonitor))?;
        me.request(own, answer)?;
        me.monitor_with(own, MonitorOptions::default().alias(Unalias::OnReply))
    })?;
    assert!(matches!(
        visitor.call(theirs, |s| s.term(1))?.wait(Duration::ZERO),
        Err(Error::Timeout)
    ));
    std::mem::forget(visitor.call(theirs, |scope| scope.term(2))?);
    visitor.enter(|me| {
        me.link(theirs)?;
        me.monitor_with(theirs, MonitorOptions::default().alias(Unalias::Explicit))?;
        me.request(theirs, answer)?;
        me.send(reply, 3)
    })?;
    if is_killed {
        signals.kill(own);
    }
    drop(visitor);
    server.safepoint()?;
    assert_eq!(drain(server).len(), 6);
    Ok(())
}

#[test]
fn those_who_have_ended_leave_nothing_with_one_who_stays() {
    const VISITS: usize = if cfg!(termheap_slow) { 50 } else { 500 };
    with_actors(|signals, [mut server]| {
        server.enter(|me| me.trap_exits(true))?;
        let mut round = || -> Result<usize> {
            (0..VISITS).try_for_each(|count| visit(signals, &mut server, count % 2 == 0))?;
            server.process().collect()?;
            runtime::trim_caches();
            Ok(signals.runtime().memory_bytes())
        };
        let before = round()?;
        let (after, left) = retained_bytes(round);
        // Each shard of the two registries keeps its least table once it has been used.
        assert!(left < 16_000, "{left}");
        assert_eq!(after?, before);
        let info = signals.info(server.pid())?;
        assert_eq!([info.links, info.monitors, info.monitored_by], [[]; 3]);
        assert_eq!((signals.actor_count(), signals.alias_count()), (1, 0));
        Ok(())
    });
}
