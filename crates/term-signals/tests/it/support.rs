//! What the topics share.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};

use runtime::{MessageBuffer, Runtime};
use term_signals::{Actor, Result, Signals};

pub(crate) fn new_signals() -> Signals {
    Signals::new(&Runtime::new(Default::default()).unwrap()).unwrap()
}

/// Checks that no actor, alias, name or charge is left.
pub(crate) fn check_empty(signals: Signals) {
    let left = (signals.actor_count(), signals.alias_count(), signals.registered().unwrap().len());
    let account = signals.runtime().account().clone();
    drop(signals);
    assert_eq!((left, account.used_bytes()), ((0, 0, 0), 0));
}

/// Runs `scenario` on `N` new actors, and checks that it leaves nothing behind.
pub(crate) fn with_actors<const N: usize>(
    scenario: impl FnOnce(&Signals, [Actor; N]) -> Result<()>,
) {
    let signals = new_signals();
    scenario(&signals, [(); N].map(|()| signals.spawn().unwrap())).unwrap();
    check_empty(signals);
}

pub(crate) fn atom(signals: &Signals, name: &str) -> MessageBuffer {
    signals.runtime().message(|heap| heap.atom(name)).unwrap()
}

/// Takes every message, as text. A notice is given by its first and last elements.
pub(crate) fn drain(actor: &mut Actor) -> Vec<String> {
    actor.enter(|me| {
        me.mailbox().rewind();
        let describe = |message: runtime::Term<'_>| match message.as_tuple() {
            Some([tag, .., last]) if tag.as_atom().is_some() => format!("{tag} {last}"),
            _ => message.to_string(),
        };
        std::iter::from_fn(|| me.receive().unwrap().map(describe)).collect()
    })
}

/// The reason that the actor ends with when it is finished now.
pub(crate) fn reason_of(signals: &Signals, spawn: impl FnOnce(&mut Actor) -> Actor) -> String {
    let mut watcher = signals.spawn().unwrap();
    spawn(&mut watcher).finish();
    drain(&mut watcher).pop().unwrap().replace("'DOWN' ", "")
}

#[derive(Default)]
pub(crate) struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Task>) {
        self.0.fetch_add(1, Relaxed);
    }
}

impl Task {
    pub(crate) fn poll<F: Future + Unpin>(self: &Arc<Task>, future: &mut F) -> Poll<F::Output> {
        Pin::new(future).poll(&mut Context::from_waker(&Waker::from(self.clone())))
    }

    pub(crate) fn wakes(&self) -> usize {
        self.0.load(Relaxed)
    }
}
