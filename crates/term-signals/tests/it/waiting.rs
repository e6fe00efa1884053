//! Signals end a wait, on a thread or in a task.

use std::sync::Arc;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use term_signals::{AliasOptions, Error, MessageOptions};

use crate::support::{Task, drain, with_actors};

#[test]
fn a_blocked_actor_does_requests_and_is_doomed_at_once() {
    with_actors(|_, [mut sleeper, mut other]| {
        let pid = sleeper.pid();
        let sleeping = thread::spawn(move || sleeper.wait(Duration::from_secs(600)));
        other.enter(|me| {
            me.request(pid, |process| process.runtime().message(|heap| heap.term(7)))
        })?;
        assert!(other.wait(None)? && drain(&mut other)[0].ends_with(",7}"));
        other.enter(|me| me.exit_signal(pid, 1))?;
        assert!(matches!(sleeping.join().unwrap(), Err(Error::Exited)));
        Ok(())
    });
}

#[test]
fn a_task_is_woken_by_a_priority_message_and_by_its_doom() {
    with_actors(|signals, [mut own, mut other]| {
        let (task, pid) = (Arc::<Task>::default(), own.pid());
        let alias = own.enter(|me| me.alias_with(AliasOptions::default().priority(true)))?;
        assert!(task.poll(&mut own.ready()).is_pending());
        other.enter(|me| me.send_with(alias, 1, MessageOptions::default().priority(true)))?;
        assert!(task.wakes() == 1 && matches!(task.poll(&mut own.ready()), Poll::Ready(Ok(()))));
        assert_eq!(drain(&mut own), ["1"]);
        assert!(task.poll(&mut own.ready()).is_pending());
        signals.kill(pid);
        assert!(
            task.wakes() == 2
                && matches!(task.poll(&mut own.ready()), Poll::Ready(Err(Error::Exited)))
        );
        Ok(())
    });
}
