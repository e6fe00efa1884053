//! Monitors.

use runtime::{MessageBuffer, Term};

use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::options::{AliasOptions, MonitorOptions, Unalias};
use crate::peer::{Monitor, Peer, State};
use crate::reference::{Destination, Ref};
use crate::scope::ActorScope;
use crate::tables::{reserve, take};

/// Takes out a monitor, and says whether that has ended an alias too.
fn take_monitor(state: &mut State, reference: Ref) -> Option<(Monitor, bool)> {
    let monitor = take(&mut state.monitors, reference)?;
    let is_tied = state.aliases.get(&reference).is_some_and(|(ends, _)| *ends != Unalias::Explicit);
    Some((monitor, is_tied && take(&mut state.aliases, reference).is_some()))
}

impl<'h> ActorScope<'_, 'h> {
    /// Watches a pid or a name. When that ends, the caller gets `{'DOWN', Ref, process, Target, Reason}`,
    /// where a name is given as `{Name, Node}`. If it is not alive the reason is `noproc`.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed, `WrongDestination` for an alias, `NotAnActor` for a plain
    /// process, `WrongOwner` for a pid or name of another runtime, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn monitor(&self, target: impl Into<Destination>) -> Result<Ref> {
        self.monitor_with(target, MonitorOptions::default())
    }

    /// [`monitor`](Self::monitor) with options.
    ///
    /// # Errors
    /// As for `monitor`.
    pub fn monitor_with(
        &self,
        target: impl Into<Destination>,
        options: MonitorOptions<'h>,
    ) -> Result<Ref> {
        let (hub, own, target) = (self.hub(), self.peer(), target.into());
        let (watched, reference) = (hub.target(target)?, Ref::new(self)?);
        if watched.as_ref().is_some_and(|watched| watched.pid() == self.pid()) {
            // As in OTP, this makes neither a monitor nor an alias.
            return own.check_alive().map(|()| reference);
        }
        let item = match target {
            Destination::Pid(pid) => self.term(pid)?,
            Destination::Name(name) => self.term((name, self.runtime().node().0))?,
            Destination::Alias(_) => return Err(Error::WrongDestination),
        };
        let tag = options.tag.map_or_else(|| self.term(hub.atoms.down), Ok)?;
        let message = (tag, reference, hub.atoms.process, item, Term::NIL);
        let notice = self.notice(&own.address, message, options.priority)?;
        if let Some(unalias) = options.alias {
            self.activate(reference, AliasOptions::default().unalias(unalias))?;
        }
        let held = own.while_alive(|state| {
            reserve(&mut state.monitors)?;
            state.monitors.insert(reference, Monitor { watched: watched.clone(), notice });
            Ok(())
        });
        match held.and_then(|()| watched.map_or(Ok(false), |peer| peer.add_watcher(reference, own)))
        {
            Ok(true) => {}
            Ok(false) => hub.fire(own, reference, &hub.reasons.noproc),
            Err(error) => {
                drop(own.with(|state| take(&mut state.monitors, reference)));
                self.deactivate(reference);
                return Err(error);
            }
        }
        Ok(reference)
    }

    /// Removes a monitor, and says whether it had not fired. Its message cannot come afterwards.
    ///
    /// # Errors
    /// `Exited` if the caller is doomed.
    pub fn demonitor(&self, reference: Ref) -> Result<bool> {
        let taken = self.peer().while_alive(|state| Ok(take_monitor(state, reference)))?;
        let Some((monitor, had_alias)) = taken else { return Ok(false) };
        if had_alias {
            self.hub().aliases.remove(reference.0);
        }
        monitor.watched.iter().for_each(|watched| watched.remove_watcher(reference));
        Ok(true)
    }

    /// [`demonitor`](Self::demonitor). If the monitor has fired, it also takes the first message of
    /// the form `{_, Ref, _, _, _}` out of the mailbox, and rewinds.
    ///
    /// ```
    /// # use term_signals::*;
    /// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
    /// let (mut watcher, worker) = (signals.spawn()?, signals.spawn()?);
    /// let monitor = watcher.enter(|me| me.monitor(worker.pid()))?;
    /// worker.finish();
    /// assert!(!watcher.enter(|me| me.demonitor_and_flush(monitor))?);
    /// assert!(!watcher.process().has_message());
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`peek`](Self::peek). After a [memory error](runtime::Error#memory-errors), call it
    /// again.
    pub fn demonitor_and_flush(&self, reference: Ref) -> Result<bool> {
        if self.demonitor(reference)? {
            return Ok(true);
        }
        self.mailbox().rewind();
        let flushed =
            self.select(|message| message.as_array::<5>().filter(|all| all[1] == reference));
        self.mailbox().rewind();
        flushed.map(|_| false)
    }
}

impl Hub {
    /// Fires a monitor or ends a call of `watcher`, unless it has removed that.
    pub(crate) fn fire(&self, watcher: &Peer, reference: Ref, reason: &MessageBuffer) {
        let (had_alias, _effects) = watcher.with(|state| match take_monitor(state, reference) {
            Some((Monitor { notice, .. }, had_alias)) => {
                (had_alias, Ok(watcher.notify(state, notice, reason)))
            }
            None => {
                (false, Err(watcher.answer(state, reference, Err(Error::Down(reason.clone())))))
            }
        });
        if had_alias {
            self.aliases.remove(reference.0);
        }
    }
}
