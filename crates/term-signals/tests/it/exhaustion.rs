//! Each operation with each of its allocations refused in turn.

use std::time::Duration;

use runtime::Term;
use term_signals::{
    Actor, AliasOptions, Error, LinkOptions, MessageOptions, MonitorOptions, Ref, Result, Signals,
    Unalias,
};
use testkit::{count_allocations, fail_each_allocation};

use crate::support::{check_empty, drain, new_signals, with_actors};

struct World {
    signals: Signals,
    own: Actor,
    /// It traps exits.
    other: Actor,
    /// A priority alias of `other`.
    alias: Ref,
}

/// `operation` must do all of its work or none. `effects` are then the messages of `other`, and those
/// of `own` once `other` has ended.
fn is_whole_or_nothing(operation: fn(&mut World) -> Result<()>, effects: [&[&str]; 2]) {
    let setup = || {
        runtime::trim_caches();
        let signals = new_signals();
        let (mut own, mut other) = (signals.spawn().unwrap(), signals.spawn().unwrap());
        for actor in [&mut own, &mut other] {
            actor.enter(|me| me.trap_exits(true)).unwrap();
        }
        let alias =
            other.enter(|me| me.alias_with(AliasOptions::default().priority(true))).unwrap();
        World { signals, own, other, alias }
    };
    let refusals = fail_each_allocation(setup, operation, |world, outcome, refused| {
        let World { signals, mut own, mut other, .. } = world;
        if let Err(error) = &outcome {
            assert!(
                refused && matches!(error, Error::Runtime(runtime::Error::OutOfMemory)),
                "{error}"
            );
            let [ours, theirs] = [&own, &other].map(|actor| signals.info(actor.pid()).unwrap());
            assert!(ours.links.is_empty() && theirs.links.is_empty() && ours.name.is_none());
            assert!(ours.monitors.is_empty() && theirs.monitored_by.is_empty());
            assert_eq!((ours.aliases, signals.alias_count(), signals.actor_count()), (0, 1, 2));
        }
        other.safepoint().unwrap();
        let theirs = drain(&mut other);
        other.finish();
        let mut ours = drain(&mut own);
        ours.iter_mut().for_each(|text| *text = text.rsplit(',').next().unwrap().into());
        assert_eq!([theirs, ours], if outcome.is_ok() { effects } else { [&[][..]; 2] });
        drop(own);
        check_empty(signals);
    });
    assert!(refusals > 0);
}

#[test]
fn links_and_monitors_are_made_whole_or_not_at_all() {
    is_whole_or_nothing(
        |world| {
            world
                .own
                .enter(|me| me.link_with(world.other.pid(), LinkOptions::default().priority(true)))
        },
        [&[], &["'EXIT' normal"]],
    );
    is_whole_or_nothing(
        |world| {
            world.own.enter(|me| {
                me.monitor_with(
                    world.other.pid(),
                    MonitorOptions::default().alias(Unalias::OnReply),
                )
                .map(drop)
            })
        },
        [&[], &["'DOWN' normal"]],
    );
}

#[test]
fn messages_and_exit_signals_are_sent_whole_or_not_at_all() {
    is_whole_or_nothing(
        |world| {
            world.own.enter(|me| {
                me.send_with(world.alias, [1], MessageOptions::default().priority(true))
            })
        },
        [&["[1]"], &[]],
    );
    is_whole_or_nothing(
        |world| world.own.enter(|me| me.exit_signal(world.other.pid(), [1])),
        [&["'EXIT' [1]"], &[]],
    );
}

#[test]
fn calls_and_requests_start_whole_or_not_at_all() {
    is_whole_or_nothing(
        |world| match world.own.call(world.other.pid(), |_| Ok(Term::OK))?.wait(Duration::ZERO) {
            Err(Error::Timeout) => Ok(()),
            outcome => panic!("{outcome:?}"),
        },
        [&["call ok"], &[]],
    );
    is_whole_or_nothing(
        |world| {
            let number = 7;
            let work =
                move |own: &mut runtime::Process| own.runtime().message(|heap| heap.term(number));
            world.own.enter(|me| me.request(world.other.pid(), work).map(drop))
        },
        [&[], &["7}"]],
    );
}

#[test]
fn actors_aliases_and_names_are_made_whole_or_not_at_all() {
    let operations: [fn(&mut World) -> Result<()>; 4] = [
        |world| Signals::new(world.signals.runtime()).map(drop),
        |world| world.signals.spawn().map(drop),
        |world| world.own.enter(|me| me.alias().map(drop)),
        |world| world.signals.register(world.signals.runtime().node().0, world.own.pid()),
    ];
    operations.into_iter().for_each(|operation| is_whole_or_nothing(operation, [&[], &[]]));
}

#[test]
fn a_priority_message_that_could_not_be_admitted_comes_later() {
    let setup = || {
        let mut own = new_signals().spawn().unwrap();
        let sent = own.enter(|me| {
            let alias = me.alias_with(AliasOptions::default().priority(true))?;
            me.send(alias, [1]).and(me.send_with(
                alias,
                [2],
                MessageOptions::default().priority(true),
            ))
        });
        sent.map(|()| own).unwrap()
    };
    let peek = |own: &mut Actor| own.enter(|me| me.peek().map(drop));
    assert!(
        fail_each_allocation(setup, peek, |mut own, _, _| assert_eq!(
            drain(&mut own),
            ["[2]", "[1]"]
        )) > 0
    );
}

#[test]
fn killing_and_ending_allocate_nothing() {
    with_actors(|_, [mut watcher, mut ending, mut linked]| {
        let (pid, linked_pid) = (ending.pid(), linked.pid());
        watcher.enter(|me| {
            me.trap_exits(true)?;
            me.link(pid)?;
            me.monitor_with(pid, MonitorOptions::default().priority(true))?;
            me.request(pid, |_| Err(runtime::Error::NoSuchKey))
        })?;
        let reason = ending.enter(|me| me.link(linked_pid).map(|()| me.message([1.5])))??;
        let kill = watcher.process().runtime().atom("kill")?;
        assert_eq!(count_allocations(|| ending.exit(&reason)), ((), 0));
        assert_eq!(
            count_allocations(|| watcher.enter(|me| me.exit_signal(linked_pid, kill)).is_ok()),
            (true, 0)
        );
        let told = drain(&mut watcher);
        assert!(
            told[0] == "'DOWN' [1.5]"
                && told[1].ends_with("undefined}")
                && told[2] == "'EXIT' [1.5]"
        );
        assert!(linked.safepoint().is_err());
        Ok(())
    });
}
