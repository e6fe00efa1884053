//! Links, exit signals, monitors and names.

use runtime::{ProcessOptions, Term};
use term_signals::{Error, MonitorOptions};

use crate::support::{atom, drain, reason_of, with_actors};

#[test]
fn an_exit_signal_is_trapped_ignored_or_fatal() {
    // Whether it comes by a link, its reason, whether it is trapped, the messages, and the final reason.
    let cases: [(_, _, _, &[&str], _); 12] = [
        (false, "normal", false, &[], "normal"),
        (false, "normal", true, &["'EXIT' normal"], "normal"),
        (false, "other", false, &[], "other"),
        (false, "other", true, &["'EXIT' other"], "normal"),
        (false, "kill", false, &[], "killed"),
        (false, "kill", true, &[], "killed"),
        (true, "normal", false, &[], "normal"),
        (true, "normal", true, &["'EXIT' normal"], "normal"),
        (true, "other", false, &[], "other"),
        (true, "other", true, &["'EXIT' other"], "normal"),
        (true, "kill", false, &[], "kill"),
        (true, "kill", true, &["'EXIT' kill"], "normal"),
    ];
    for (by_link, reason, traps, messages, end) in cases {
        with_actors(|signals, [mut sender, mut receiver]| {
            let (pid, reason) = (receiver.pid(), atom(signals, reason));
            let ended = reason_of(signals, |watcher| {
                watcher.enter(|me| me.monitor(pid)).unwrap();
                receiver.enter(|me| me.trap_exits(traps)).unwrap();
                sender
                    .enter(|me| if by_link { me.link(pid) } else { me.exit_signal(pid, &reason) })
                    .unwrap();
                sender.exit(&reason);
                assert_eq!(signals.is_alive(pid), end == "normal");
                match end {
                    "normal" => assert_eq!(drain(&mut receiver), messages),
                    _ => assert!(matches!(
                        receiver.enter(|me| me.receive().map(drop)),
                        Err(Error::Exited)
                    )),
                }
                receiver
            });
            assert_eq!(ended, end);
            Ok(())
        });
    }
}

#[test]
fn a_link_is_one_however_often_it_is_made_and_either_side_removes_it() {
    with_actors(|signals, [mut first, mut second]| {
        let pids = [first.pid(), second.pid()];
        first.enter(|me| me.link(pids[1]).and(me.link(pids[1])).and(me.link(pids[0])))?;
        second.enter(|me| me.link(pids[0]))?;
        assert_eq!(pids.map(|pid| signals.info(pid).unwrap().links), [[pids[1]], [pids[0]]]);
        second.enter(|me| me.unlink(pids[0]))?;
        drop(second);
        assert_eq!(signals.info(pids[0])?.links, []);
        Ok(())
    });
}

#[test]
fn what_is_doomed_or_has_ended_is_noproc_and_a_plain_process_is_refused() {
    with_actors(|signals, [mut own, doomed, ended]| {
        let (pids, plain) = ([doomed.pid(), ended.pid()], signals.runtime().spawn()?);
        assert!(signals.kill(pids[0]) && !signals.kill(pids[0]));
        drop(ended);
        own.enter(|me| {
            assert!(pids.iter().all(|&pid| matches!(me.link(pid), Err(Error::NoProcess))));
            assert!(matches!(me.link(plain.pid()), Err(Error::NotAnActor)));
            assert!(matches!(me.monitor(plain.pid()), Err(Error::NotAnActor)));
            me.trap_exits(true)?;
            pids.into_iter().try_for_each(|pid| me.link(pid).and(me.monitor(pid).map(drop)))
        })?;
        assert_eq!(drain(&mut own), ["'EXIT' noproc", "'EXIT' noproc", "'DOWN' noproc"]);
        drop(doomed);
        assert_eq!(drain(&mut own), ["'DOWN' noproc"]);
        Ok(())
    });
}

#[test]
fn a_monitors_message_follows_the_others_of_its_sender_even_into_a_full_mailbox() {
    with_actors(|signals, [mut watched]| {
        let mut watcher = signals.spawn_with(ProcessOptions::default().max_messages(1))?;
        let (name, pid) = (signals.runtime().atom("name")?, watched.pid());
        signals.register(name, pid)?;
        let reference = watcher
            .enter(|me| me.monitor_with(name, MonitorOptions::default().tag(me.term([1.5])?)))?;
        watched.enter(|me| me.send(watcher.pid(), 1))?;
        let reason = watched.enter(|me| me.message((Term::ERROR, me.binary(&[7; 100]))))?;
        watched.exit(&reason);
        watcher.enter(|me| {
            assert_eq!(me.receive()?, Some(me.term(1)?));
            let item = (name, me.runtime().node().0);
            assert_eq!(
                me.receive()?,
                Some(me.term(([1.5], reference, me.atom("process"), item, &reason))?)
            );
            Ok(())
        })
    });
}

#[test]
fn a_removed_monitor_leaves_nothing_behind() {
    with_actors(|signals, [mut watcher, watched]| {
        let pid = watched.pid();
        let [early, kept, flushed] = watcher.enter(|me| [(); 3].map(|()| me.monitor(pid).unwrap()));
        let charged = signals.runtime().memory_bytes();
        assert_eq!(
            watcher.enter(|me| [me.demonitor(early).unwrap(), me.demonitor(early).unwrap()]),
            [true, false]
        );
        assert!(signals.runtime().memory_bytes() < charged);
        assert_eq!(
            (signals.info(pid)?.monitored_by.len(), signals.info(watcher.pid())?.monitors),
            (2, vec![pid; 2])
        );
        drop(watched);
        watcher.enter(|me| {
            assert!(!me.demonitor_and_flush(flushed)? && !me.demonitor(kept)?);
            assert!(
                me.receive()?.unwrap().as_tuple().unwrap()[1] == kept && me.mailbox().is_empty()
            );
            Ok(())
        })
    });
}

#[test]
fn a_name_has_one_holder_until_that_is_doomed() {
    with_actors(|signals, [first, mut second]| {
        let [name, other, undefined] =
            ["name", "other", "undefined"].map(|own| signals.runtime().atom(own).unwrap());
        signals.register(name, first.pid())?;
        for (name, pid) in [(name, second.pid()), (other, first.pid()), (undefined, second.pid())] {
            assert!(matches!(signals.register(name, pid), Err(Error::NameRefused)));
        }
        assert_eq!((signals.whereis(name), signals.registered()?), (Some(first.pid()), vec![name]));
        signals.kill(first.pid());
        assert!(matches!(second.enter(|me| me.send(name, 1)), Err(Error::NoSuchName)));
        signals.register(name, second.pid())?;
        drop(first);
        second.enter(|me| me.send(name, 2))?;
        assert_eq!(drain(&mut second), ["2"]);
        signals.unregister(name)?;
        assert!(matches!(signals.unregister(name), Err(Error::NoSuchName)));
        signals.register(other, second.pid())
    });
}
