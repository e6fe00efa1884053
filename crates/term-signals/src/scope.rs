//! An actor inside a section, and how it receives.

use std::fmt;
use std::ops::Deref;

use runtime::{Address, IntoTerm, Pid, Scope, SendOptions, Term};

use crate::error::Result;
use crate::hub::{Hub, Signals};
use crate::peer::{GONE, Notice, PRIORITY, Peer, REQUESTED};

/// An actor's part in signals, apart from its process.
///
/// Code that is handed a plain [`Scope`], as the built-in functions of an interpreter are, keeps a
/// clone of this to make an [`ActorScope`] of it.
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// let mut actor = signals.spawn()?;
/// let identity = actor.identity().clone();
/// actor.process().enter(|scope| identity.scope(scope)?.trap_exits(true))?;
/// assert!(signals.info(identity.pid())?.traps_exits);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Identity {
    pub(crate) peer: Peer,
    pub(crate) signals: Signals,
}

/// An actor inside [`Actor::enter`](crate::Actor::enter). It dereferences to its [`Scope`].
///
/// Its methods fail with [`Error::Exited`](crate::Error::Exited) once the actor is doomed. Receive
/// with them, and not through [`Scope::mailbox`], which knows nothing of signals. The mailbox's other
/// methods, such as `skip`, `remove`, `mark` and `seek`, go together with these.
///
/// ```
/// # let signals = term_signals::Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// let (mut watcher, worker) = (signals.spawn()?, signals.spawn()?);
/// let monitor = watcher.enter(|me| me.monitor(worker.pid()))?;
/// worker.finish();
/// let reason = watcher.enter(|me| {
///     me.select(|message| {
///         let [_down, reference, _process, _pid, reason] = message.as_array()?;
///         (reference == monitor).then(|| reason.to_string())
///     })
/// })?;
/// assert_eq!(reason.as_deref(), Some("normal"));
/// # Ok::<(), term_signals::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ActorScope<'a, 'h> {
    pub(crate) scope: &'a Scope<'h>,
    pub(crate) identity: &'a Identity,
}

impl Identity {
    /// The actor's pid.
    pub fn pid(&self) -> Pid {
        self.peer.pid()
    }

    /// The actors that it is one of.
    pub fn signals(&self) -> &Signals {
        &self.signals
    }

    /// Whether it is doomed, or a request waits for it. This is one load, so a long computation can
    /// ask at every step, and then leave its scope for [`Actor::safepoint`](crate::Actor::safepoint).
    #[inline]
    pub fn wants_attention(&self) -> bool {
        self.peer.has(GONE | REQUESTED)
    }

    /// Joins it with a scope of its own process.
    ///
    /// # Errors
    /// `WrongOwner` for a scope of another process.
    #[inline]
    pub fn scope<'a, 'h>(&'a self, scope: &'a Scope<'h>) -> Result<ActorScope<'a, 'h>> {
        if scope.pid() != self.pid() {
            return Err(runtime::Error::WrongOwner.into());
        }
        Ok(ActorScope { scope, identity: self })
    }
}

impl<'a, 'h> ActorScope<'a, 'h> {
    /// The actor, apart from its process.
    pub fn identity(&self) -> &'a Identity {
        self.identity
    }

    /// Lets the signals that have come take effect, which admits priority messages.
    ///
    /// # Errors
    /// `Exited` if the actor is doomed, or a [memory error](runtime::Error#memory-errors).
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.peer().has(GONE | PRIORITY) { self.attend() } else { Ok(()) }
    }

    #[cold]
    fn attend(&self) -> Result<()> {
        self.peer().while_alive(|state| {
            self.mailbox().admit_priority()?;
            self.peer().set(state, PRIORITY, false);
            Ok(())
        })
    }

    /// [`Mailbox::peek`](runtime::Mailbox::peek). It never gives a message that was sent after an
    /// exit signal or a priority message which has not taken effect.
    ///
    /// # Errors
    /// `Exited` if the actor is doomed, or a [memory error](runtime::Error#memory-errors), as for a
    /// message that does not fit the budget. That stays queued.
    #[inline]
    pub fn peek(&self) -> Result<Option<Term<'h>>> {
        loop {
            // Whoever sent this message raised the flags of its earlier signals first.
            let message = self.mailbox().peek();
            if !self.peer().has(GONE | PRIORITY) {
                return Ok(message?);
            }
            self.attend()?;
        }
    }

    /// Takes out the message at the cursor, and rewinds.
    ///
    /// # Errors
    /// As for [`peek`](Self::peek).
    #[inline]
    pub fn receive(&self) -> Result<Option<Term<'h>>> {
        Ok(self.peek()?.and_then(|_| self.mailbox().remove()))
    }

    /// [`Mailbox::select`](runtime::Mailbox::select), with signals taking effect before each message.
    ///
    /// # Errors
    /// As for [`peek`](Self::peek).
    pub fn select<R>(&self, mut select: impl FnMut(Term<'h>) -> Option<R>) -> Result<Option<R>> {
        while self.peek()?.is_some() {
            if let Some(selected) = self.mailbox().examine(&mut select)? {
                return Ok(Some(selected));
            }
        }
        Ok(None)
    }

    #[inline]
    pub(crate) fn peer(&self) -> &'a Peer {
        &self.identity.peer
    }

    pub(crate) fn hub(&self) -> &'a Hub {
        &self.identity.signals.0
    }

    /// `message` is a tuple that ends in `[]`.
    pub(crate) fn notice(
        &self,
        to: &Address,
        message: impl IntoTerm<'h>,
        priority: bool,
    ) -> Result<Notice> {
        let mut notice = self.envelope_with(to, message, SendOptions::default().signal())?;
        notice.set_priority(priority)?;
        Ok(notice)
    }
}

impl<'h> Deref for ActorScope<'_, 'h> {
    type Target = Scope<'h>;

    #[inline]
    fn deref(&self) -> &Scope<'h> {
        self.scope
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", self.pid())
    }
}
