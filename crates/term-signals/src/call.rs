//! A request with one reply.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{hint, mem};

use runtime::{MessageBuffer, Scope, Term};

use crate::actor::{Actor, Deadline};
use crate::error::{Error, Result};
use crate::hub::AliasKind;
use crate::peer::{ANSWERED, Calling, GONE, REQUESTED};
use crate::reference::{Destination, Ref};
use crate::scope::{ActorScope, Identity};

/// A reply often comes sooner than a thread can fall asleep and wake, so a wait first spins this often.
const SPINS: u32 = if cfg!(loom) { 0 } else { 1000 };

/// What ends a wait for a reply.
const NEWS: u8 = ANSWERED | GONE | REQUESTED;

/// A call that has been sent. [`wait`](Self::wait) for its reply, or await it.
///
/// The reply never enters the mailbox. So waiting takes the same time behind any backlog and leaves
/// the cursor alone. Dropping the call, as a timeout does, leaves nothing behind: a reply that comes
/// later is dropped.
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// let (mut client, mut server) = (signals.spawn()?, signals.spawn()?);
/// let call = client.call(server.pid(), |scope| scope.term(21))?;
/// server.enter(|me| {
///     let (_call, from, n): (runtime::Term<'_>, Ref, i32) = me.receive()?.unwrap().to()?;
///     me.send(from, 2 * n)
/// })?;
/// assert_eq!(call.wait(None)?.read(|reply| reply.as_i64()), Some(42));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[must_use = "dropping a call cancels it"]
pub struct Call<'a>(&'a mut Actor);

impl Actor {
    /// Sends `{call, From, Request}` to a pid or a name. The reply is what is first
    /// [sent](ActorScope::send) to `From`, an alias. If the server ends first, or is not alive, the
    /// call fails with [`Error::Down`].
    ///
    /// It starts with a safepoint, and `request` runs again if memory is short.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed, `WrongDestination` for an alias or the caller itself, and
    /// `NotAnActor` for a plain process. In `Runtime`, an error of `request` or of
    /// [sending](runtime::Heap::send), but for `ProcessEnded`.
    pub fn call(
        &mut self,
        server: impl Into<Destination>,
        mut request: impl for<'h> FnMut(&Scope<'h>) -> runtime::Result<Term<'h>>,
    ) -> Result<Call<'_>> {
        self.safepoint()?;
        let (server, call) = (server.into(), Call(self));
        call.0.enter_with_retry(|me| start(me, server, request(&me)?))?;
        Ok(call)
    }
}

/// After a failure, [`replace_call`] undoes what it has done.
fn start<'h>(me: ActorScope<'_, 'h>, server: Destination, request: Term<'h>) -> Result<()> {
    let (hub, own) = (me.hub(), me.peer());
    let (server, reference) = (hub.target(server)?, Ref::new(&me)?);
    if server.as_ref().is_some_and(|server| server.pid() == own.pid()) {
        return Err(Error::WrongDestination);
    }
    let call =
        Calling { reference, server: server.clone(), outcome: None, task: None, is_blocked: false };
    replace_call(me.identity, Some(call));
    hub.aliases.insert(reference.0, (own.clone(), AliasKind::Call))?;
    match server {
        Some(server) if server.add_watcher(reference, own)? => {
            match me.scope.send(&server.address, (hub.atoms.call, reference, request)) {
                // The server is about to tell its watchers.
                Err(runtime::Error::ProcessEnded) => {}
                sent => sent?,
            }
        }
        _ => hub.fire(own, reference, &hub.reasons.noproc),
    }
    Ok(())
}

/// Withdraws the call that the actor has, which may be one that failed to start or was forgotten.
fn replace_call(Identity { peer, signals }: &Identity, new: Option<Calling>) {
    let old = peer.with(|state| {
        peer.set(state, ANSWERED, false);
        mem::replace(&mut state.call, new)
    });
    old.iter().for_each(|old| signals.0.withdraw(old));
}

impl Call<'_> {
    /// Blocks until the reply comes. Meanwhile the caller does requests.
    ///
    /// # Errors
    /// `Down` if the server ends first or was not alive, `Timeout` once `timeout` has passed, and
    /// `Exited` as soon as the caller is doomed.
    pub fn wait(self, timeout: impl Into<Option<Duration>>) -> Result<MessageBuffer> {
        let mut deadline = Deadline::new(timeout.into());
        loop {
            let peer = &self.0.identity().peer;
            (0..SPINS).take_while(|_| !peer.has(NEWS)).for_each(|_| hint::spin_loop());
            self.0.safepoint()?;
            let peer = &self.0.identity().peer;
            let mut state = peer.lock();
            let Some(call) = &mut state.call else { return Err(Error::Exited) };
            if let Some(outcome) = call.outcome.take() {
                return outcome;
            }
            call.is_blocked = true;
            match deadline.left() {
                Some(Duration::ZERO) => return Err(Error::Timeout),
                _ if peer.has(NEWS) => {}
                Some(left) if runtime::clock::IS_ALONE => runtime::clock::pass(left),
                Some(left) => drop(peer.alerted.wait_timeout(state, left)),
                None => drop(peer.alerted.wait(state)),
            }
        }
    }
}

/// Await it under your executor's timeout.
impl Future for Call<'_> {
    type Output = Result<MessageBuffer>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let actor = &mut *self.get_mut().0;
        actor.safepoint()?;
        let (peer, mut task) = (&actor.identity().peer, Some(context.waker().clone()));
        let (outcome, has_news) = peer.with(|state| {
            let outcome = state.call.as_mut().and_then(|call| {
                mem::swap(&mut call.task, &mut task);
                call.outcome.take()
            });
            (outcome, peer.has(GONE | REQUESTED))
        });
        if has_news && outcome.is_none() {
            context.waker().wake_by_ref();
        }
        outcome.map_or(Poll::Pending, Poll::Ready)
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        replace_call(self.0.identity(), None);
    }
}
