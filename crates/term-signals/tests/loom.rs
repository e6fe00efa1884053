//! Interleavings of an actor's end with what others do to it. Loom reports a lost wake-up as a deadlock.
//!
//! Run with `RUSTFLAGS="--cfg loom" cargo test -p term-signals --test loom`.

#![cfg(loom)]

use loom::thread::{Builder, JoinHandle};
use runtime::{Runtime, Term};
use term_signals::{Actor, AliasOptions, Error, MessageOptions, Ref, Signals};

/// Loom's own stacks are too small to make a runtime on.
fn spawn<T: Send + 'static>(run: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    Builder::new().stack_size(1 << 17).spawn(run).unwrap()
}

/// Runs `scenario` on two actors in every interleaving with up to this many preemptions.
fn model(preemptions: usize, scenario: fn(&Signals, Actor, Actor)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 100_000;
    builder.check(move || {
        let whole = spawn(move || {
            let signals = Signals::new(&Runtime::new(Default::default()).unwrap()).unwrap();
            scenario(&signals, signals.spawn().unwrap(), signals.spawn().unwrap());
            assert_eq!((signals.actor_count(), signals.alias_count()), (0, 0));
        });
        whole.join().unwrap();
    });
}

/// The last element of each message.
fn drain(actor: &mut Actor) -> Vec<String> {
    let last = |message: Term<'_>| message.as_tuple().unwrap().last().unwrap().to_string();
    actor.enter(|me| std::iter::from_fn(|| me.receive().unwrap().map(last)).collect())
}

#[test]
fn a_monitor_that_races_with_the_end_fires_once() {
    model(4, |_, mut watcher, watched| {
        let pid = watched.pid();
        let ending = spawn(move || watched.finish());
        watcher.enter(|me| me.monitor(pid)).unwrap();
        assert!(watcher.wait(None).unwrap());
        ending.join().unwrap();
        let told = drain(&mut watcher);
        assert!(told == ["normal"] || told == ["noproc"], "{told:?}");
    });
}

#[test]
fn a_monitor_is_removed_or_has_fired_already() {
    model(4, |_, mut watcher, watched| {
        let monitor = watcher.enter(|me| me.monitor(watched.pid())).unwrap();
        let ending = spawn(move || watched.finish());
        let expected = usize::from(!watcher.enter(|me| me.demonitor(monitor)).unwrap());
        assert_eq!(drain(&mut watcher).len(), expected);
        ending.join().unwrap();
        assert!(drain(&mut watcher).is_empty());
    });
}

#[test]
fn a_link_that_races_with_the_end_gives_one_signal() {
    model(4, |_, mut own, other| {
        let pid = other.pid();
        own.enter(|me| me.trap_exits(true)).unwrap();
        let ending = spawn(move || other.finish());
        own.enter(|me| me.link(pid)).unwrap();
        ending.join().unwrap();
        let told = drain(&mut own);
        assert!(told == ["normal"] || told == ["noproc"], "{told:?}");
    });
}

#[test]
fn a_link_has_no_effect_once_it_has_been_removed() {
    model(4, |signals, mut own, other| {
        let pid = other.pid();
        own.enter(|me| me.link(pid)).unwrap();
        let ending = spawn(move || drop(other));
        let was_removed = own.enter(|me| me.unlink(pid)).is_ok();
        ending.join().unwrap();
        assert_eq!(signals.is_alive(own.pid()), was_removed);
    });
}

#[test]
fn both_sides_agree_on_a_link_that_one_makes_and_the_other_removes() {
    model(4, |signals, mut own, mut other| {
        let pids = [own.pid(), other.pid()];
        own.enter(|me| me.link(pids[1])).unwrap();
        let removing = spawn(move || other.enter(|me| me.unlink(pids[0])).map(|()| other).unwrap());
        own.enter(|me| me.unlink(pids[1]).and(me.link(pids[1]))).unwrap();
        let _other = removing.join().unwrap();
        let [ours, theirs] = pids.map(|pid| signals.info(pid).unwrap().links.len());
        assert_eq!(ours, theirs);
    });
}

#[test]
fn linked_actors_that_end_at_once_each_tell_their_monitor_once() {
    model(3, |signals, mut first, second| {
        let mut watcher = signals.spawn().unwrap();
        first.enter(|me| me.link(second.pid()).and(me.monitor(second.pid()))).unwrap();
        watcher.enter(|me| me.monitor(first.pid()).and(me.monitor(second.pid()))).unwrap();
        let ending = spawn(move || drop(first));
        drop(second);
        ending.join().unwrap();
        assert_eq!(drain(&mut watcher), ["dropped"; 2]);
    });
}

#[test]
fn an_actor_is_woken_by_its_doom_and_never_sees_what_was_sent_after_it() {
    model(4, |_, mut own, mut other| {
        let pid = own.pid();
        let sending = spawn(move || other.enter(|me| me.exit_signal(pid, 1).and(me.send(pid, 2))));
        let received = own.wait(None).and_then(|_| own.enter(|me| me.receive().map(drop)));
        assert!(matches!(received, Err(Error::Exited)));
        sending.join().unwrap().unwrap();
    });
}

#[test]
fn a_priority_message_is_not_overtaken() {
    model(4, |_, mut own, mut other| {
        let alias = own.enter(|me| me.alias_with(AliasOptions::default().priority(true))).unwrap();
        let first = MessageOptions::default().priority(true);
        let sending =
            spawn(move || other.enter(|me| me.send_with(alias, 1, first).and(me.send(alias, 2))));
        for expected in [1, 2] {
            own.wait(None).unwrap();
            assert_eq!(own.enter(|me| me.receive().unwrap().unwrap().as_i64()), Some(expected));
        }
        sending.join().unwrap().unwrap();
    });
}

#[test]
fn a_reply_is_not_overtaken_by_the_servers_end() {
    model(4, |_, mut client, mut server| {
        let call = client.call(server.pid(), |scope| scope.term(1)).unwrap();
        let serving = spawn(move || {
            server.enter(|me| {
                let (_, from, number): (Term<'_>, Ref, i64) = me.receive()?.unwrap().to()?;
                me.send(from, number)
            })
        });
        assert_eq!(call.wait(None).unwrap().read(|reply| reply.as_i64()), Some(1));
        serving.join().unwrap().unwrap();
        assert!(drain(&mut client).is_empty());
    });
}
