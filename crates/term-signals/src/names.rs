//! Registered names.

use runtime::{Atom, Pid, Term};

use crate::error::{Error, Result};
use crate::hub::{Hub, Signals};
use crate::peer::{GONE, Peer};
use crate::tables::{gather, lock, reserve, take};

impl Signals {
    /// Gives an actor a name, which it loses when it is doomed or ends. It can have only one.
    ///
    /// # Errors
    /// `NameRefused` if the name is taken or is `undefined`, or the actor has one. `NoProcess` if
    /// it is not alive, `NotAnActor` for a plain process, `WrongOwner` for a name or pid of another
    /// runtime, or a [memory error](runtime::Error#memory-errors).
    pub fn register(&self, name: Atom, pid: Pid) -> Result<()> {
        self.runtime().atom_name(name)?;
        let peer = self.0.find(pid)?.ok_or(Error::NoProcess)?;
        let mut names = lock(&self.0.names);
        let is_taken = names.get(&name).is_some_and(|holder| !holder.has(GONE));
        peer.with(|state| {
            if peer.has(GONE) {
                return Err(Error::NoProcess);
            }
            if is_taken || state.name.is_some() || Term::UNDEFINED == name {
                return Err(Error::NameRefused);
            }
            reserve(&mut names)?;
            names.insert(name, peer.clone());
            state.name = Some(name);
            Ok(())
        })
    }

    /// Takes a name from the actor that has it.
    ///
    /// # Errors
    /// `NoSuchName` if no actor that is alive has it.
    pub fn unregister(&self, name: Atom) -> Result<()> {
        let mut names = lock(&self.0.names);
        let peer =
            take(&mut names, name).filter(|peer| !peer.has(GONE)).ok_or(Error::NoSuchName)?;
        peer.lock().name = None;
        Ok(())
    }

    /// The actor that has a name.
    pub fn whereis(&self, name: Atom) -> Option<Pid> {
        self.0.named(name).map(|peer| peer.pid())
    }

    /// All the names, in no order.
    ///
    /// # Errors
    /// A [memory error](runtime::Error#memory-errors).
    pub fn registered(&self) -> Result<Vec<Atom>> {
        gather(
            lock(&self.0.names).iter().filter(|(_, peer)| !peer.has(GONE)).map(|(name, _)| *name),
        )
    }
}

impl Hub {
    /// Removes the entry of an actor that has ended, unless another has taken its name.
    pub(crate) fn release_name(&self, name: Atom, ended: &Peer) {
        let mut names = lock(&self.names);
        if names.get(&name).is_some_and(|holder| holder.pid() == ended.pid()) {
            take(&mut names, name);
        }
    }
}
