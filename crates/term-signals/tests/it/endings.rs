//! However an actor ends, everyone is told.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::thread;

use term_signals::{Actor, Result, Signals};

use crate::support::{atom, drain, new_signals, with_actors};

#[test]
fn each_way_to_end_has_its_reason() {
    let ways: [(fn(Actor), _); 4] = [
        (Actor::finish, "'DOWN' normal"),
        (drop, "'DOWN' dropped"),
        (|_actor| resume_unwind(Box::new(())), "'DOWN' panicked"),
        (|actor| actor.exit(&atom(&new_signals(), "foreign")), "'DOWN' badarg"),
    ];
    for (end, message) in ways {
        with_actors(|_, [mut watcher, watched]| {
            watcher.enter(|me| me.monitor(watched.pid()))?;
            _ = catch_unwind(AssertUnwindSafe(|| end(watched)));
            assert_eq!(drain(&mut watcher), [message]);
            Ok(())
        });
    }
}

#[test]
fn a_waker_finds_the_process_gone_and_its_name_free_and_may_panic() {
    struct Checks(Signals, runtime::Address);
    impl Wake for Checks {
        fn wake(self: Arc<Checks>) {
            assert!(self.1.has_ended() && self.0.registered().unwrap().is_empty());
            assert!(self.0.info(self.1.pid()).is_err());
            resume_unwind(Box::new("checked"));
        }
    }
    with_actors(|signals, [watched, first, second, third]| {
        signals.register(signals.runtime().atom("name")?, watched.pid())?;
        let mut watchers = [first, second, third];
        watchers
            .iter_mut()
            .try_for_each(|own| own.enter(|me| me.monitor(watched.pid()).map(drop)))?;
        let waker = Waker::from(Arc::new(Checks(signals.clone(), watched.address().clone())));
        assert!(watchers[1].poll_ready(&mut Context::from_waker(&waker)).is_pending());
        let panic = catch_unwind(AssertUnwindSafe(|| watched.finish())).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"checked"));
        assert!(watchers.iter_mut().all(|own| drain(own) == ["'DOWN' normal"]));
        Ok(())
    });
}

#[test]
fn a_long_chain_of_links_ends_on_a_small_stack() {
    const LENGTH: usize = if cfg!(termheap_slow) { 500 } else { 10_000 };
    with_actors(|signals, [mut watcher]| {
        let mut chain = Result::<Vec<_>>::from_iter((0..LENGTH).map(|_| signals.spawn()))?;
        for index in 1..LENGTH {
            let before = chain[index - 1].pid();
            chain[index].enter(|me| me.link(before))?;
        }
        watcher.enter(|me| me.monitor(chain[LENGTH - 1].pid()))?;
        signals.kill(chain[0].pid());
        let run = move || chain.into_iter().all(|mut actor| actor.safepoint().is_err());
        assert!(thread::Builder::new().stack_size(64 << 10).spawn(run).unwrap().join().unwrap());
        assert_eq!(drain(&mut watcher), ["'DOWN' killed"]);
        Ok(())
    });
}
