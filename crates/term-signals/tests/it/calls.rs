//! Calls and requests.

use std::sync::Arc;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use runtime::Term;
use term_signals::{Actor, Error, Ref, Result};

use crate::support::{Task, atom, drain, with_actors};

fn double(server: &mut Actor) -> Result<()> {
    server.wait(None)?;
    server.enter(|me| {
        let (_, from, number): (Term<'_>, Ref, i64) = me.receive()?.unwrap().to()?;
        me.send(from, 2 * number).and(me.send(from, 0))
    })
}

#[test]
fn calls_between_threads_leave_the_callers_backlog_alone() {
    const CALLS: i64 = if cfg!(termheap_slow) { 20 } else { 500 };
    with_actors(|_, [mut client, mut server]| {
        let pid = server.pid();
        client.enter(|me| (0..1000).try_for_each(|_| me.send(me.pid(), [1, 2, 3])))?;
        let serving = thread::spawn(move || (0..CALLS).try_for_each(|_| double(&mut server)));
        for number in 0..CALLS {
            let reply = client.call(pid, |scope| scope.term(number))?.wait(None)?;
            assert_eq!(reply.read(|term| term.to()), Ok(2 * number));
        }
        let live_words = client.process().collect()?.map(|stats| stats.live_words);
        assert_eq!((client.address().backlog().messages, live_words), (1000, Some(0)));
        serving.join().unwrap()
    });
}

#[test]
fn a_call_that_timed_out_or_was_dropped_leaves_no_late_reply() {
    with_actors(|signals, [mut client, mut server]| {
        let pid = server.pid();
        let timed_out = client.call(pid, |scope| scope.term(1))?.wait(Duration::from_millis(2));
        assert!(matches!(timed_out, Err(Error::Timeout)));
        drop(client.call(pid, |scope| scope.term(2))?);
        assert_eq!((signals.alias_count(), signals.info(pid)?.monitored_by), (0, vec![]));
        std::mem::forget(client.call(pid, |scope| scope.term(3))?);

        let (task, mut call) = (Arc::<Task>::default(), client.call(pid, |scope| scope.term(4))?);
        (0..3).try_for_each(|_| double(&mut server))?;
        assert!(task.poll(&mut call).is_pending());
        double(&mut server)?;
        let Poll::Ready(reply) = task.poll(&mut call) else { panic!("the reply has been sent") };
        assert_eq!((reply?.read(|term| term.to()), task.wakes()), (Ok(8), 1));
        drop((call, server));
        assert!(drain(&mut client).is_empty());
        Ok(())
    });
}

#[test]
fn a_call_fails_when_either_side_ends() {
    with_actors(|signals, [mut client, server, other]| {
        let own = client.pid();
        assert!(matches!(client.call(own, |_| Ok(Term::OK)), Err(Error::WrongDestination)));
        let call = client.call(server.pid(), |_| Ok(Term::OK))?;
        server.exit(&atom(signals, "why"));
        assert!(
            matches!(call.wait(None), Err(Error::Down(why)) if why.read(|why| why.to_string()) == "why")
        );

        let call = client.call(other.pid(), |_| Ok(Term::OK))?;
        thread::scope(|threads| {
            threads.spawn(|| signals.kill(own));
            assert!(matches!(call.wait(None), Err(Error::Exited)));
        });
        Ok(())
    });
}

#[test]
fn every_request_has_one_answer() {
    with_actors(|_, [mut asker, mut asked]| {
        let pid = asked.pid();
        let mut ask = |fails: bool| {
            asker.enter(|me| {
                me.request(pid, move |process| match fails {
                    true => Err(runtime::Error::NoSuchKey),
                    false => process
                        .collect()
                        .and_then(|_| process.runtime().message(|heap| heap.term([1]))),
                })
            })
        };
        let (done, failed) = (ask(false)?, ask(true)?);
        assert!(asked.identity().wants_attention());
        assert!(!asked.wait(Duration::ZERO)? && !asked.identity().wants_attention());
        let unserved = ask(false)?;
        drop(asked);
        let late = ask(false)?;
        asker.enter(|me| {
            assert_eq!(me.receive()?, Some(me.term((done, [1]))?));
            for request in [failed, unserved, late] {
                assert_eq!(me.receive()?, Some(me.term((request, Term::UNDEFINED))?));
            }
            assert!(me.mailbox().is_empty());
            Ok(())
        })
    });
}
