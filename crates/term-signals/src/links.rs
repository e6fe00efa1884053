//! Links and exit signals.

use std::mem;

use runtime::{IntoTerm, MessageBuffer, Pid, Term};

use crate::error::{Error, Result};
use crate::hub::{AliasKind, Hub, Signals};
use crate::options::{LinkOptions, MessageOptions};
use crate::peer::{GONE, Link, Notice, Peer};
use crate::reference::Destination;
use crate::scope::ActorScope;
use crate::tables::{reserve, take};

impl<'h> ActorScope<'_, 'h> {
    /// Sets whether exit signals become messages `{'EXIT', From, Reason}`, and returns the old setting.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed.
    pub fn trap_exits(&self, trap: bool) -> Result<bool> {
        self.peer().while_alive(|state| Ok(mem::replace(&mut state.traps_exits, trap)))
    }

    /// Links the caller and `pid`: when either ends, the other gets an exit signal with its reason.
    ///
    /// If `pid` is not alive, a caller that traps exits gets the reason `noproc`.
    ///
    /// ```
    /// # use term_signals::*;
    /// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
    /// let (mut parent, child) = (signals.spawn()?, signals.spawn()?);
    /// parent.enter(|me| me.link(child.pid()))?;
    /// child.exit(&signals.runtime().message(|heap| heap.atom("crashed"))?);
    /// assert!(matches!(parent.safepoint(), Err(Error::Exited)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `NoProcess` if `pid` is not alive and the caller does not trap exits, `Exited` if the caller
    /// is doomed, `NotAnActor` for a plain process, `WrongOwner` for a pid of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn link(&self, pid: Pid) -> Result<()> {
        self.link_with(pid, LinkOptions::default())
    }

    /// [`link`](Self::link) with options, which replace those of a link that exists.
    ///
    /// # Errors
    /// As for `link`.
    pub fn link_with(&self, pid: Pid, options: LinkOptions) -> Result<()> {
        let (own, exit) = (self.peer(), self.hub().atoms.exit);
        if pid == self.pid() {
            return own.check_alive();
        }
        let notice = self.notice(&own.address, (exit, pid, Term::NIL), options.priority)?;
        let Some(other) = self.hub().find(pid)? else { return self.link_to_nothing(notice) };
        let their_notice = self.notice(&other.address, (exit, self.pid(), Term::NIL), false)?;
        let unused = own.while_alive_with(&other, |ours, theirs| {
            if let Some(link) = ours.links.get_mut(&pid) {
                link.notice = notice;
            } else if other.has(GONE) {
                return Ok(Some(notice));
            } else {
                reserve(&mut ours.links).and(reserve(&mut theirs.links))?;
                ours.links.insert(pid, Link { other: other.clone(), notice });
                theirs.links.insert(self.pid(), Link { other: own.clone(), notice: their_notice });
            }
            Ok(None)
        })?;
        unused.map_or(Ok(()), |notice| self.link_to_nothing(notice))
    }

    fn link_to_nothing(&self, notice: Notice) -> Result<()> {
        let posted = self.peer().while_alive(|state| match state.traps_exits {
            true => Ok(self.peer().notify(state, notice, &self.hub().reasons.noproc)),
            false => Err(Error::NoProcess),
        });
        posted.map(drop)
    }

    /// Removes the link with `pid`, if there is one. It has no effect afterwards, but its message may
    /// be in the mailbox already.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed.
    pub fn unlink(&self, pid: Pid) -> Result<()> {
        let own = self.peer();
        let linked =
            own.while_alive(|state| Ok(state.links.get(&pid).map(|link| link.other.clone())))?;
        let Some(other) = linked else { return Ok(()) };
        let removed = own.while_alive_with(&other, |ours, theirs| {
            Ok([take(&mut ours.links, pid), take(&mut theirs.links, self.pid())])
        });
        removed.map(drop)
    }

    /// Sends an exit signal to a pid or an alias, as `erlang:exit_signal/2` does.
    ///
    /// | Reason | A receiver that traps exits | Any other |
    /// |---|---|---|
    /// | `kill` | Ends with `killed` | Ends with `killed` |
    /// | `normal` | Gets a message | Ignores it |
    /// | Any other | Gets a message | Ends with that reason |
    ///
    /// ```
    /// # use term_signals::*;
    /// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
    /// let (mut boss, worker) = (signals.spawn()?, signals.spawn()?);
    /// boss.enter(|me| me.exit_signal(worker.pid(), me.atom("normal")))?;
    /// assert!(signals.is_alive(worker.pid()));
    /// boss.enter(|me| me.exit_signal(worker.pid(), me.atom("shutdown")))?;
    /// assert!(!signals.is_alive(worker.pid()));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `Exited` if the caller is doomed, also by this very signal. `WrongDestination` for a name,
    /// `NotAnActor` for a plain process, `WrongOwner` for a pid of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn exit_signal(&self, to: impl Into<Destination>, reason: impl IntoTerm<'h>) -> Result<()> {
        self.exit_signal_with(to, reason, MessageOptions::default())
    }

    /// [`exit_signal`](Self::exit_signal) with options.
    ///
    /// # Errors
    /// As for `exit_signal`.
    pub fn exit_signal_with(
        &self,
        to: impl Into<Destination>,
        reason: impl IntoTerm<'h>,
        options: MessageOptions,
    ) -> Result<()> {
        self.peer().check_alive()?;
        let (hub, to, reason) = (self.hub(), to.into(), self.term(reason)?);
        let receiver = match to {
            Destination::Pid(pid) => hub.find(pid)?.map(|peer| (peer, None, false)),
            Destination::Alias(alias) => hub.aliases.get(alias.0).map(|(peer, kind)| match kind {
                AliasKind::Mailbox(own) => (peer, Some(alias), own.priority && options.priority),
                AliasKind::Call => (peer, None, false),
            }),
            Destination::Name(_) => return Err(Error::WrongDestination),
        };
        let Some((peer, alias, priority)) = receiver else { return Ok(()) };
        // Killing takes no memory, since it is the cure for a lack of it.
        let (is_normal, trappable) = (reason == hub.atoms.normal, reason != hub.atoms.kill);
        let mut notice = None;
        let reason = if trappable {
            let message = (hub.atoms.exit, self.pid(), Term::NIL);
            notice = Some(self.notice(&peer.address, message, priority)?);
            self.message(reason)?
        } else {
            hub.reasons.killed.clone()
        };
        drop(peer.with(|state| {
            if alias.is_some_and(|alias| !state.aliases.contains_key(&alias)) {
                return (None, None);
            }
            match notice.take_if(|_| state.traps_exits) {
                Some(notice) => (Some(peer.notify(state, notice, &reason)), None),
                None => (None, (!is_normal).then(|| peer.doom(state, &reason))),
            }
        }));
        self.peer().check_alive()
    }
}

impl Signals {
    /// Dooms an actor with the reason `killed`, from outside any. Says whether it was alive.
    pub fn kill(&self, pid: Pid) -> bool {
        let peer = self.0.actors.get(pid.number());
        peer.and_then(|peer| peer.with(|state| peer.doom(state, &self.0.reasons.killed))).is_some()
    }
}

impl Hub {
    /// Gives `peer` the exit signal of its link with `ended`, unless it has removed that.
    pub(crate) fn break_link(&self, peer: &Peer, ended: Pid, reason: &MessageBuffer) {
        let is_normal = reason.read(|reason| reason == self.atoms.normal);
        drop(peer.with(|state| {
            let link = take(&mut state.links, ended)?;
            Some(match state.traps_exits {
                true => (Some(peer.notify(state, link.notice, reason)), None),
                false => (None, (!is_normal).then(|| peer.doom(state, reason))),
            })
        }));
    }
}
