//! The part of an actor that other threads reach.
//!
//! Invariants: flags change only under the lock. Two actors that have not ended have a link to each
//! other or neither has. Nothing is added to the state of one that has ended.
//!
//! Locks: the table of names comes first, then actors in the order of their pids, then a mailbox.
//! Whatever can run the host's code when it is dropped leaves the lock as a return value.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::Waker;

use heap_blocks::Shared;
use runtime::{Address, Atom, Charge, Envelope, MessageBuffer, Pid, Process, Rejected, Wakeup};

use crate::error::{Error, Result};
use crate::options::Unalias;
use crate::reference::Ref;
use crate::tables::sync::atomic::AtomicU8;
use crate::tables::sync::{Condvar, Mutex, MutexGuard};
use crate::tables::{HashMap, lock, reserve, take};

/// An exit signal has settled that it ends, and why.
pub(crate) const DOOMED: u8 = 1;
pub(crate) const ENDED: u8 = 2;
pub(crate) const GONE: u8 = DOOMED | ENDED;
/// Priority messages wait to be admitted.
pub(crate) const PRIORITY: u8 = 4;
pub(crate) const REQUESTED: u8 = 8;
/// Its call has an outcome.
pub(crate) const ANSWERED: u8 = 16;

#[derive(Clone)]
pub(crate) struct Peer(Shared<Parts>);

pub(crate) struct Parts {
    pub(crate) address: Address,
    flags: AtomicU8,
    state: Mutex<State>,
    /// Where a thread waits for the outcome of a call.
    pub(crate) alerted: Condvar,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) traps_exits: bool,
    pub(crate) reason: Option<MessageBuffer>,
    pub(crate) name: Option<Atom>,
    /// Each with the message that this actor gets from it.
    pub(crate) links: HashMap<Pid, Link>,
    /// Those that it holds. Whoever takes one out decides whether it fires.
    pub(crate) monitors: HashMap<Ref, Monitor>,
    /// Those that are held on it.
    pub(crate) watchers: HashMap<Ref, Watcher>,
    /// The active ones.
    pub(crate) aliases: HashMap<Ref, (Unalias, Charge)>,
    pub(crate) requests: VecDeque<Request>,
    pub(crate) call: Option<Calling>,
}

/// A message that lacks only its last element, a reason.
pub(crate) type Notice = Envelope;

pub(crate) struct Link {
    pub(crate) other: Peer,
    pub(crate) notice: Notice,
}

pub(crate) struct Monitor {
    pub(crate) watched: Option<Peer>,
    pub(crate) notice: Notice,
}

pub(crate) struct Watcher {
    pub(crate) peer: Peer,
    /// It came after the doom, so it is told `noproc`.
    pub(crate) late: bool,
}

pub(crate) type Work = dyn FnOnce(&mut Process) -> runtime::Result<MessageBuffer> + Send;

pub(crate) struct Request {
    pub(crate) work: Box<Work>,
    pub(crate) answer: Answer,
}

/// Posts its envelope, ending in `value`, when it is dropped.
pub(crate) struct Answer {
    pub(crate) envelope: Option<Envelope>,
    pub(crate) value: MessageBuffer,
}

impl Drop for Answer {
    fn drop(&mut self) {
        if let Some(mut envelope) = self.envelope.take() {
            // The value has been checked to be the runtime's, and an asker that has ended needs none.
            _ = envelope.set_last(&self.value);
            _ = envelope.post();
        }
    }
}

/// A call is a monitor and an alias whose message never enters the mailbox.
pub(crate) struct Calling {
    pub(crate) reference: Ref,
    pub(crate) server: Option<Peer>,
    pub(crate) outcome: Option<Result<MessageBuffer>>,
    pub(crate) task: Option<Waker>,
    pub(crate) is_blocked: bool,
}

/// What came of posting a message under the lock.
pub(crate) type Posted = Result<Wakeup, Rejected<Envelope>>;

/// Wakes an actor, wherever it waits, when it is dropped.
pub(crate) struct Alert {
    _in_mailbox: Option<Wakeup>,
    in_call: Option<Waker>,
}

impl Drop for Alert {
    fn drop(&mut self) {
        self.in_call.take().into_iter().for_each(Waker::wake);
    }
}

impl Deref for Peer {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Peer {
    pub(crate) fn new(address: Address) -> Result<Peer> {
        let (flags, state) = (AtomicU8::new(0), Mutex::new(State::default()));
        Ok(Peer(Shared::new(Parts { address, flags, state, alerted: Condvar::new() })?))
    }

    pub(crate) fn pid(&self) -> Pid {
        self.address.pid()
    }

    #[inline]
    pub(crate) fn has(&self, flags: u8) -> bool {
        self.flags.load(Acquire) & flags != 0
    }

    pub(crate) fn set(&self, _: &mut State, flag: u8, on: bool) {
        let others = self.flags.load(Relaxed) & !flag;
        self.flags.store(if on { others | flag } else { others }, Release);
    }

    #[inline]
    pub(crate) fn check_alive(&self) -> Result<()> {
        if self.has(GONE) { Err(Error::Exited) } else { Ok(()) }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn with<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        change(&mut self.lock())
    }

    /// [`with`](Self::with) for the actor's own operations, which a doom stops.
    pub(crate) fn while_alive<R>(&self, change: impl FnOnce(&mut State) -> Result<R>) -> Result<R> {
        self.with(|state| self.check_alive().and_then(|()| change(state)))
    }

    /// [`while_alive`](Self::while_alive), with the state of another actor too.
    pub(crate) fn while_alive_with<R>(
        &self,
        other: &Peer,
        change: impl FnOnce(&mut State, &mut State) -> Result<R>,
    ) -> Result<R> {
        if self.pid() < other.pid() {
            self.while_alive(|own| other.with(|theirs| change(own, theirs)))
        } else {
            other.with(|theirs| self.while_alive(|own| change(own, theirs)))
        }
    }

    /// Raises a flag that must end a wait.
    pub(crate) fn alert(&self, state: &mut State, flag: u8) -> Alert {
        self.set(state, flag, true);
        if state.call.as_ref().is_some_and(|call| call.is_blocked) {
            self.alerted.notify_one();
        }
        let in_call = state.call.as_mut().and_then(|call| call.task.take());
        Alert { _in_mailbox: (flag != ANSWERED).then(|| self.address.interrupt()), in_call }
    }

    /// Settles that the actor ends for `reason`, unless an earlier reason stands.
    pub(crate) fn doom(&self, state: &mut State, reason: &MessageBuffer) -> Option<Alert> {
        (!self.has(GONE)).then(|| {
            state.reason = Some(reason.clone());
            self.alert(state, DOOMED)
        })
    }

    pub(crate) fn post(&self, state: &mut State, envelope: Envelope) -> Posted {
        if envelope.has_priority() {
            self.set(state, PRIORITY, true);
        }
        envelope.post()
    }

    pub(crate) fn notify(
        &self,
        state: &mut State,
        mut notice: Notice,
        why: &MessageBuffer,
    ) -> Posted {
        // Every notice ends in `[]`, and every reason has been checked to be the runtime's.
        _ = notice.set_last(why);
        self.post(state, notice)
    }

    /// Gives the actor's call its outcome, if it is that call and has none. Else gives that back.
    pub(crate) fn answer(
        &self,
        state: &mut State,
        reference: Ref,
        outcome: Result<MessageBuffer>,
    ) -> Result<Alert, Result<MessageBuffer>> {
        match &mut state.call {
            Some(call) if call.reference == reference && !self.has(ANSWERED) => {
                call.outcome = Some(outcome);
                Ok(self.alert(state, ANSWERED))
            }
            _ => Err(outcome),
        }
    }

    /// Says whether the watcher will be told. It will not if the actor has ended already.
    pub(crate) fn add_watcher(&self, reference: Ref, peer: &Peer) -> Result<bool> {
        self.with(|state| {
            if self.has(ENDED) {
                return Ok(false);
            }
            reserve(&mut state.watchers)?;
            state
                .watchers
                .insert(reference, Watcher { peer: peer.clone(), late: self.has(DOOMED) });
            Ok(true)
        })
    }

    pub(crate) fn remove_watcher(&self, reference: Ref) {
        self.with(|state| take(&mut state.watchers, reference));
    }
}
