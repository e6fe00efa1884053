//! Finding processes by pid from many threads, and addresses that keep nothing alive.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::thread;

use runtime::{Error, Process, Result, Runtime, RuntimeOptions, WeakAddress};
use testkit::retained_bytes;

use crate::support::with_runtime;

#[test]
fn threads_that_spawn_at_once_get_pids_of_their_own_and_no_others_are_issued() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let spawn = || Result::<Vec<Process>>::from_iter((0..300).map(|_| runtime.spawn()));
        let all = thread::scope(|threads| {
            [(); 4].map(|()| threads.spawn(spawn)).map(|own| own.join().unwrap().unwrap())
        });
        assert!(all.iter().all(|own| own.is_sorted_by_key(Process::pid)));
        let numbers =
            BTreeSet::from_iter(all.iter().flatten().map(|process| process.pid().number()));
        assert_eq!((numbers.len(), runtime.process_count()), (1200, 1200));
        for number in numbers.iter().flat_map(|&number| [number - 1, number, number + 1]) {
            let address = runtime.pid_from_number(number).map(|pid| runtime.address(pid).unwrap());
            assert_eq!(address.is_some(), numbers.contains(&number));
        }
        Ok(())
    });
}

#[test]
fn a_send_by_pid_finds_each_of_many_receivers_until_it_ends() {
    const RECEIVERS: usize = if cfg!(termheap_slow) { 300 } else { 9000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut receivers = Result::<Vec<_>>::from_iter((0..RECEIVERS).map(|_| runtime.spawn()))?;
        let (mut sender, pids) =
            (runtime.spawn()?, Vec::from_iter(receivers.iter().map(Process::pid)));
        for living in [RECEIVERS, RECEIVERS, 100, 100] {
            receivers.truncate(living);
            for (index, &pid) in pids.iter().enumerate() {
                let sent = sender.enter(|scope| scope.send_to(pid, index));
                assert_eq!(sent, if index < living { Ok(()) } else { Err(Error::ProcessEnded) });
            }
            for (index, receiver) in receivers.iter_mut().enumerate() {
                assert_eq!(
                    receiver.enter(|scope| scope.mailbox().receive()?.unwrap().to()),
                    Ok(index)
                );
            }
        }
        // The thread knows this pid by now, but not as one of another runtime.
        let mut stranger = Runtime::new(Default::default())?.spawn()?;
        assert_eq!(stranger.enter(|scope| scope.send_to(pids[0], 0)), Err(Error::WrongOwner));
        Ok(())
    });
}

#[test]
fn the_directory_shrinks_when_processes_end() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (spawned, kept) = retained_bytes(|| {
            let spawned =
                Result::<Vec<_>>::from_iter((0..10_000).map(|_| runtime.spawn())).map(drop);
            runtime::trim_caches();
            spawned
        });
        assert!(kept < 64 * 400, "{kept}");
        spawned
    });
}

#[test]
fn a_weak_address_in_a_persistent_term_lets_the_runtime_go() -> Result<()> {
    struct Notifier(WeakAddress, Arc<Mutex<Vec<bool>>>);
    impl Drop for Notifier {
        fn drop(&mut self) {
            self.1.lock().unwrap().push(self.0.upgrade().is_some());
        }
    }
    let (runtime, upgrades) = (Runtime::new(Default::default())?, Arc::default());
    let (mut process, account) = (runtime.spawn()?, runtime.account().clone());
    let address = process.address();
    let notifier = || {
        runtime
            .resource(Notifier(address.downgrade()?, Arc::clone(&upgrades)), 8)
            .map_err(Error::from)
    };
    drop(notifier()?);
    process.enter(|scope| scope.persistent_terms().put(1, notifier()?))?;
    drop(process);
    assert_eq!(address.downgrade()?.upgrade(), None);
    drop((address, runtime));
    assert_eq!((&upgrades.lock().unwrap()[..], account.used_bytes()), (&[true, false][..], 0));
    Ok(())
}
