//! Host code that runs inside the library, or that never runs: drops, wakers and forgotten guards.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};
use std::thread;

use runtime::{Process, Runtime, RuntimeOptions};

use crate::support::with_runtime;

#[test]
fn a_waker_that_panics_does_not_keep_the_others_asleep() {
    struct Panicky(AtomicUsize);
    impl Wake for Panicky {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
            resume_unwind(Box::new(()));
        }
    }
    with_runtime(Default::default(), |runtime| {
        let (process, task) = (runtime.spawn()?, Arc::new(Panicky(AtomicUsize::new(0))));
        let (waker, mut ends) =
            (Waker::from(task.clone()), [(); 5].map(|()| process.address().ended()));
        assert!(
            ends.iter_mut()
                .all(|end| Pin::new(end).poll(&mut Context::from_waker(&waker)).is_pending())
        );
        assert!(catch_unwind(AssertUnwindSafe(|| drop(process))).is_err());
        assert_eq!(task.0.load(Relaxed), 5);
        Ok(())
    });
}

#[test]
fn binaries_that_a_drop_lets_go_of_are_freed_at_once() {
    struct Busy(Runtime);
    impl Drop for Busy {
        fn drop(&mut self) {
            assert!((0..20).all(|_| self.0.binary_from_vec(vec![0; 1000]).is_ok()));
        }
    }
    with_runtime(RuntimeOptions::default().max_memory_bytes(5000), |runtime| {
        Ok(runtime.resource(Busy(runtime.clone()), 0).map(drop)?)
    });
}

#[test]
fn a_process_is_freed_by_the_destructor_of_a_thread_local() {
    thread_local!(static HELD: Cell<Option<Process>> = const { Cell::new(None) });
    // The thread's caches end before it in one order, and after it in the other.
    for caches_first in [false, true] {
        with_runtime(Default::default(), |runtime| {
            let (start, mut process) = (runtime.memory_bytes(), runtime.spawn()?);
            process
                .enter(|scope| scope.term((vec![1; 5000], scope.binary(&[0; 4096]))).map(drop))?;
            let hold = move || {
                caches_first.then(runtime::cached_bytes);
                HELD.set(Some(process));
                runtime::trim_caches();
            };
            thread::spawn(hold).join().unwrap();
            assert_eq!(runtime.memory_bytes(), start);
            Ok(())
        });
    }
}

/// What is forgotten here is leaked, which a sanitizer reports.
#[test]
#[cfg(not(termheap_no_cache))]
fn a_forgotten_root_future_or_process_is_only_a_leak() -> runtime::Result<()> {
    use std::mem;

    let runtime = Runtime::new(Default::default())?;
    let (mut process, mut sender) = (runtime.spawn()?, runtime.spawn()?);
    mem::forget(process.enter(|scope| scope.root([1, 2]))?);
    let (mut context, mut end) = (Context::from_waker(Waker::noop()), process.address().ended());
    assert!(Pin::new(&mut end).poll(&mut context).is_pending());
    mem::forget(end);
    let mut ready = mem::ManuallyDrop::new(process.ready());
    assert!(Pin::new(&mut *ready).poll(&mut context).is_pending());
    sender.enter(|scope| scope.send(&process.address(), "still here"))?;
    mem::forget(sender);
    drop(runtime);
    assert_eq!(process.collect()?.map(|stats| stats.live_words), Some(4));
    assert_eq!(
        process.enter(|scope| scope.mailbox().receive()?.unwrap().to::<String>())?,
        "still here"
    );
    process.verify()
}
