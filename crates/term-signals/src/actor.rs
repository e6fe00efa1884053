//! A process that takes part in signals: entering it, waiting, and its end.

use std::future::poll_fn;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{fmt, thread};

use runtime::clock::Instant;
use runtime::{Address, MessageBuffer, Pid, Process, ProcessOptions};

use crate::ending::Ending;
use crate::error::{Error, Result};
use crate::hub::Signals;
use crate::peer::{Peer, REQUESTED};
use crate::requests;
use crate::scope::{ActorScope, Identity};

/// A process with links, monitors, aliases and perhaps a name.
///
/// However it ends, its links and monitors are told a reason, once its memory has been returned:
///
/// | It ends | Reason |
/// |---|---|
/// | In any way, after an exit signal has doomed it | That signal's |
/// | By [`finish`](Self::finish) | `normal` |
/// | By [`exit`](Self::exit) | The one given |
/// | By being dropped in a panic | `panicked` |
/// | By being dropped otherwise, as when its task is cancelled | `dropped` |
///
/// ```
/// # let signals = term_signals::Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// let (mut supervisor, worker) = (signals.spawn()?, signals.spawn()?);
/// let pid = worker.pid();
/// supervisor.enter(|me| me.trap_exits(true).and_then(|_| me.link(pid)))?;
/// drop(worker);
/// supervisor.wait(None)?;
/// let notice = supervisor.enter(|me| me.select(|message| Some(message.to_string())))?;
/// assert_eq!(notice, Some(format!("{{'EXIT',{pid},dropped}}")));
/// # Ok::<(), term_signals::Error>(())
/// ```
pub struct Actor {
    /// Dropped before anyone is told.
    process: Process,
    ending: Ending,
}

impl Signals {
    /// A new actor with the runtime's settings. It runs only when you run it, so it can be linked and
    /// monitored first.
    ///
    /// # Errors
    /// A [memory error](runtime::Error#memory-errors), also once the runtime has no pid left.
    pub fn spawn(&self) -> Result<Actor> {
        self.spawn_with(self.runtime().process_options())
    }

    /// A new actor with its own settings.
    ///
    /// # Errors
    /// A [memory error](runtime::Error#memory-errors), also once the runtime has no pid left.
    pub fn spawn_with(&self, options: ProcessOptions) -> Result<Actor> {
        let process = self.runtime().spawn_with(options)?;
        let peer = Peer::new(process.address())?;
        self.0.actors.insert(peer.pid().number(), peer.clone())?;
        Ok(Actor { process, ending: Ending(Identity { peer, signals: self.clone() }) })
    }
}

impl Actor {
    /// The actor's pid.
    pub fn pid(&self) -> Pid {
        self.identity().pid()
    }

    /// The way to its mailbox.
    pub fn address(&self) -> &Address {
        &self.identity().peer.address
    }

    /// Its part in signals, apart from its process.
    #[inline]
    pub fn identity(&self) -> &Identity {
        &self.ending.0
    }

    /// Its process, for settings, collections and figures. Do not put another in its place: the
    /// actor's signals would still go to this one.
    #[inline]
    pub fn process(&mut self) -> &mut Process {
        &mut self.process
    }

    /// [`Process::enter`].
    #[inline]
    pub fn enter<R>(&mut self, section: impl for<'h> FnOnce(ActorScope<'_, 'h>) -> R) -> R {
        let identity = &self.ending.0;
        self.process.enter(|scope| section(ActorScope { scope, identity }))
    }

    /// [`Process::enter_with_retry`]. Signals are like sends there: they are not undone.
    ///
    /// # Errors
    /// The error of the last run of `section`, or `Runtime` if the collection between the two
    /// fails.
    pub fn enter_with_retry<R>(
        &mut self,
        mut section: impl for<'h> FnMut(ActorScope<'_, 'h>) -> Result<R>,
    ) -> Result<R> {
        let identity = &self.ending.0;
        self.process.enter_with_retry(|scope| match section(ActorScope { scope, identity }) {
            Err(Error::Runtime(error)) => Err(error),
            outcome => Ok(outcome),
        })?
    }

    /// Does the requests that wait, and collects if the heap wants to.
    ///
    /// # Errors
    /// `Exited` if the actor is doomed. No request is then done.
    #[inline]
    pub fn safepoint(&mut self) -> Result<()> {
        let peer = &self.ending.0.peer;
        peer.check_alive()?;
        if peer.has(REQUESTED) {
            requests::serve(peer, &mut self.process);
        }
        self.process.safepoint();
        Ok(())
    }

    /// A safepoint that says whether there is a message at the cursor.
    #[inline]
    fn look(&mut self) -> Result<bool> {
        self.safepoint()?;
        self.enter(|me| me.check())?;
        Ok(self.process.has_message())
    }

    /// Blocks until there is a message at the cursor or `timeout` has passed, and says which came
    /// first. Meanwhile it does requests.
    ///
    /// # Errors
    /// `Exited` as soon as the actor is doomed, or a [memory error](runtime::Error#memory-errors)
    /// from admitting priority messages.
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> Result<bool> {
        let mut deadline = Deadline::new(timeout.into());
        while !self.look()? {
            match deadline.left() {
                Some(Duration::ZERO) => return Ok(false),
                left => self.process.wait(left),
            };
        }
        Ok(true)
    }

    /// [`wait`](Self::wait) on any executor, with no timeout. It is safe to cancel.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait).
    pub fn ready(&mut self) -> impl Future<Output = Result<()>> + Send + Unpin + use<'_> {
        poll_fn(|context| self.poll_ready(context))
    }

    /// [`ready`](Self::ready), for a future or scheduler of your own.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait).
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<()>> {
        while !self.look()? {
            ready!(self.process.poll_ready(context));
        }
        Poll::Ready(Ok(()))
    }

    /// Ends the actor with the reason `normal`.
    pub fn finish(self) {
        self.ending.begin(&self.identity().signals.0.reasons.normal);
    }

    /// Ends the actor with `reason`; with `badarg` if that is of another runtime.
    pub fn exit(self, reason: &MessageBuffer) {
        let hub = &self.identity().signals.0;
        self.ending.begin(if *reason.runtime() == hub.runtime {
            reason
        } else {
            &hub.reasons.badarg
        });
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        let reasons = &self.identity().signals.0.reasons;
        self.ending.begin(if thread::panicking() { &reasons.panicked } else { &reasons.dropped });
    }
}

impl fmt::Debug for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Actor({})", self.pid())
    }
}

/// A timeout that starts when it is first asked for, so that a wait which ends at once reads no clock.
pub(crate) struct Deadline {
    timeout: Option<Duration>,
    started: Option<Instant>,
}

impl Deadline {
    pub(crate) fn new(timeout: Option<Duration>) -> Deadline {
        Deadline { timeout, started: None }
    }

    pub(crate) fn left(&mut self) -> Option<Duration> {
        let (timeout, now) = (self.timeout?, Instant::now());
        Some(timeout.saturating_sub(now - *self.started.get_or_insert(now)))
    }
}
