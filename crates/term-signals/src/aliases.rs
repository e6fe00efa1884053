//! Aliases, and sending to any destination.

use runtime::{Charge, IntoTerm, SendOptions, Term};

use crate::error::{Error, Result};
use crate::hub::AliasKind;
use crate::options::{AliasOptions, MessageOptions, Unalias};
use crate::peer::Peer;
use crate::reference::{Destination, Ref};
use crate::scope::ActorScope;
use crate::tables::{reserve, take};

/// An alias's entries in its owner's table and in the common one, each of which is half empty at worst.
const ALIAS_BYTES: usize =
    2 * (size_of::<(Ref, (Unalias, Charge))>() + size_of::<(Ref, (Peer, AliasKind))>());

impl<'h> ActorScope<'_, 'h> {
    /// A reference that others can send to until it is [deactivated](Self::unalias).
    ///
    /// ```
    /// # use term_signals::*;
    /// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
    /// signals.spawn()?.enter(|me| -> Result<()> {
    ///     let alias = me.alias()?;
    ///     me.send(alias, 1)?;
    ///     me.unalias(alias)?;
    ///     me.send(alias, 2)?;
    ///     assert_eq!([me.receive()?, me.receive()?], [Some(1u8.into()), None]);
    ///     Ok(())
    /// })?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `Exited` if the caller is doomed, or a [memory error](runtime::Error#memory-errors).
    pub fn alias(&self) -> Result<Ref> {
        self.alias_with(AliasOptions::default())
    }

    /// [`alias`](Self::alias) with options.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed, or a [memory error](runtime::Error#memory-errors).
    pub fn alias_with(&self, options: AliasOptions) -> Result<Ref> {
        let alias = Ref::new(self)?;
        self.activate(alias, options).map(|()| alias)
    }

    pub(crate) fn activate(&self, alias: Ref, options: AliasOptions) -> Result<()> {
        let charge = Charge::new(self.runtime().account(), ALIAS_BYTES)?;
        self.hub().aliases.insert(alias.0, (self.peer().clone(), AliasKind::Mailbox(options)))?;
        let activated = self.peer().while_alive(|state| {
            reserve(&mut state.aliases)?;
            state.aliases.insert(alias, (options.unalias, charge));
            Ok(())
        });
        activated.inspect_err(|_| drop(self.hub().aliases.remove(alias.0)))
    }

    /// Says whether `alias` was an active alias of the caller. No message comes through it afterwards.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed.
    pub fn unalias(&self, alias: Ref) -> Result<bool> {
        self.peer().check_alive().map(|()| self.deactivate(alias))
    }

    pub(crate) fn deactivate(&self, alias: Ref) -> bool {
        let was_active = self.peer().with(|state| take(&mut state.aliases, alias));
        was_active.inspect(|_| drop(self.hub().aliases.remove(alias.0))).is_some()
    }

    /// Sends to a pid, a name or an alias. As in Erlang, a message to a process that has ended or
    /// through an alias that is not active is dropped, and that is no error.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed, `NoSuchName` if nobody has the name, and `WrongOwner` for
    /// a pid of another runtime. A [memory error](runtime::Error#memory-errors), also for a full
    /// mailbox.
    #[inline]
    pub fn send(&self, to: impl Into<Destination>, message: impl IntoTerm<'h>) -> Result<()> {
        self.send_with(to, message, MessageOptions::default())
    }

    /// [`send`](Self::send) with options.
    ///
    /// # Errors
    /// As for `send`.
    #[inline]
    pub fn send_with(
        &self,
        to: impl Into<Destination>,
        message: impl IntoTerm<'h>,
        options: MessageOptions,
    ) -> Result<()> {
        self.peer().check_alive()?;
        let message = self.term(message)?;
        let sent = match to.into() {
            Destination::Pid(pid) => self.send_to(pid, message),
            Destination::Name(name) => {
                self.scope.send(&self.hub().named(name).ok_or(Error::NoSuchName)?.address, message)
            }
            Destination::Alias(alias) => self.send_through(alias, message, options),
        };
        match sent {
            Err(runtime::Error::ProcessEnded) => Ok(()),
            sent => Ok(sent?),
        }
    }

    fn send_through(
        &self,
        alias: Ref,
        message: Term<'h>,
        asked: MessageOptions,
    ) -> runtime::Result<()> {
        let Some((owner, kind)) = self.hub().aliases.get(alias.0) else { return Ok(()) };
        let AliasKind::Mailbox(AliasOptions { unalias, priority }) = kind else {
            let reply = self.message(message)?;
            drop(owner.with(|state| owner.answer(state, alias, Ok(reply))));
            return Ok(());
        };
        let (is_last, options) = (unalias == Unalias::OnReply, SendOptions::default());
        let options = if is_last { options.signal() } else { options };
        let mut envelope = self.envelope_with(&owner.address, message, options)?;
        envelope.set_priority(priority && asked.priority)?;
        let outcome = owner.with(|state| {
            if !state.aliases.contains_key(&alias) {
                return Err(envelope);
            }
            let ended = is_last
                .then(|| (take(&mut state.aliases, alias), take(&mut state.monitors, alias)));
            Ok((owner.post(state, envelope), ended))
        });
        let Ok((posted, ended)) = outcome else { return Ok(()) };
        if let Some((_, monitor)) = ended {
            self.hub().aliases.remove(alias.0);
            monitor
                .iter()
                .flat_map(|monitor| &monitor.watched)
                .for_each(|peer| peer.remove_watcher(alias));
        }
        Ok(posted.map(drop)?)
    }
}
