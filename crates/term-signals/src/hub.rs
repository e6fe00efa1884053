//! What all the actors of a runtime share.

use std::fmt;

use heap_blocks::Spread;
use runtime::{Atom, MessageBuffer, Pid, Runtime};

use crate::error::{Error, Result};
use crate::options::AliasOptions;
use crate::peer::{GONE, Peer};
use crate::reference::Destination;
use crate::tables::sync::Mutex;
use crate::tables::{HashMap, Registry, gather, lock};

/// The actors of one runtime, with their names and aliases. Clones share them.
///
/// ```
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let signals = term_signals::Signals::new(&runtime)?;
/// let (logger, name) = (signals.spawn()?, runtime.atom("logger")?);
/// signals.register(name, logger.pid())?;
/// assert_eq!(signals.whereis(name), Some(logger.pid()));
/// logger.finish();
/// assert_eq!(signals.whereis(name), None);
/// # Ok::<(), term_signals::Error>(())
/// ```
#[derive(Clone)]
pub struct Signals(pub(crate) Spread<Hub>);

pub(crate) struct Hub {
    pub(crate) runtime: Runtime,
    /// An actor leaves this last, when its process is gone and everyone has been told.
    pub(crate) actors: Registry<Peer>,
    /// The way from an alias to its owner, whose own state says whether it is still active.
    pub(crate) aliases: Registry<(Peer, AliasKind)>,
    /// The entry of an actor that is doomed or has ended counts as none.
    pub(crate) names: Mutex<HashMap<Atom, Peer>>,
    pub(crate) atoms: Atoms,
    pub(crate) reasons: Reasons,
}

#[derive(Clone, Copy)]
pub(crate) enum AliasKind {
    Mailbox(AliasOptions),
    Call,
}

pub(crate) struct Atoms {
    pub(crate) exit: Atom,
    pub(crate) down: Atom,
    pub(crate) process: Atom,
    pub(crate) call: Atom,
    pub(crate) normal: Atom,
    pub(crate) kill: Atom,
}

/// The atoms that can be the last element of a notice.
pub(crate) struct Reasons {
    pub(crate) normal: MessageBuffer,
    pub(crate) killed: MessageBuffer,
    pub(crate) noproc: MessageBuffer,
    pub(crate) dropped: MessageBuffer,
    pub(crate) panicked: MessageBuffer,
    pub(crate) badarg: MessageBuffer,
    pub(crate) undefined: MessageBuffer,
}

/// The signal state of an actor. See [`Signals::info`]. The lists are in no order.
///
/// ```
/// # use term_signals::*;
/// # let signals = Signals::new(&runtime::Runtime::new(Default::default())?)?;
/// let (mut one, other) = (signals.spawn()?, signals.spawn()?);
/// one.enter(|me| me.monitor(other.pid()))?;
/// assert_eq!(signals.info(other.pid())?.monitored_by, [one.pid()]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// Its registered name.
    pub name: Option<Atom>,
    /// Whether exit signals become messages.
    pub traps_exits: bool,
    /// The actors that it is linked to.
    pub links: Vec<Pid>,
    /// The actor that each of its monitors watches.
    pub monitors: Vec<Pid>,
    /// The holder of each monitor on it, and each actor that is calling it.
    pub monitored_by: Vec<Pid>,
    /// How many active aliases it has.
    pub aliases: usize,
}

impl Signals {
    /// A set of actors, empty so far.
    ///
    /// # Errors
    /// A [memory error](runtime::Error#memory-errors).
    pub fn new(runtime: &Runtime) -> Result<Signals> {
        let atom = |name| runtime.atom(name);
        let reason = |name| runtime.message(|heap| heap.atom(name));
        Ok(Signals(Spread::new(Hub {
            runtime: runtime.clone(),
            actors: Registry::new(),
            aliases: Registry::new(),
            names: Mutex::new(HashMap::default()),
            atoms: Atoms {
                exit: atom("EXIT")?,
                down: atom("DOWN")?,
                process: atom("process")?,
                call: atom("call")?,
                normal: atom("normal")?,
                kill: atom("kill")?,
            },
            reasons: Reasons {
                normal: reason("normal")?,
                killed: reason("killed")?,
                noproc: reason("noproc")?,
                dropped: reason("dropped")?,
                panicked: reason("panicked")?,
                badarg: reason("badarg")?,
                undefined: reason("undefined")?,
            },
        })?))
    }

    /// The runtime that the actors' processes belong to.
    pub fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }

    /// How many actors there are, with those that are doomed and not yet dropped.
    pub fn actor_count(&self) -> usize {
        self.0.actors.len()
    }

    /// How many aliases are active, with one for each call under way.
    pub fn alias_count(&self) -> usize {
        self.0.aliases.len()
    }

    /// Whether `pid` is an actor that has neither ended nor been doomed.
    pub fn is_alive(&self, pid: Pid) -> bool {
        self.0.living(pid).is_some()
    }

    /// The links, monitors and name of an actor that [is alive](Self::is_alive).
    ///
    /// # Errors
    /// `NoProcess` for any other pid, or a [memory error](runtime::Error#memory-errors).
    pub fn info(&self, pid: Pid) -> Result<Info> {
        self.0.living(pid).ok_or(Error::NoProcess)?.with(|state| {
            let watched = state.monitors.values().filter_map(|monitor| monitor.watched.as_ref());
            Ok(Info {
                name: state.name,
                traps_exits: state.traps_exits,
                links: gather(state.links.keys().copied())?,
                monitors: gather(watched.map(Peer::pid))?,
                monitored_by: gather(state.watchers.values().map(|watcher| watcher.peer.pid()))?,
                aliases: state.aliases.len(),
            })
        })
    }

    /// The `name` and `traps_exits` of [`info`](Self::info), in a time that does not grow with the links.
    // For the workspace's own crates.
    #[doc(hidden)]
    pub fn name_and_trapping(&self, pid: Pid) -> Result<(Option<Atom>, bool)> {
        Ok(self
            .0
            .living(pid)
            .ok_or(Error::NoProcess)?
            .with(|state| (state.name, state.traps_exits)))
    }
}

impl Hub {
    fn living(&self, pid: Pid) -> Option<Peer> {
        self.actors.get(pid.number()).filter(|peer| !peer.has(GONE))
    }

    /// The actor with this pid, which may be ending; `None` if its process is gone.
    pub(crate) fn find(&self, pid: Pid) -> Result<Option<Peer>> {
        match self.actors.get(pid.number()) {
            Some(peer) => Ok(Some(peer)),
            None if self.runtime.address(pid).is_some() => Err(Error::NotAnActor),
            None if self.runtime.pid_from_number(pid.number()).is_some() => Ok(None),
            None => Err(runtime::Error::WrongOwner.into()),
        }
    }

    pub(crate) fn named(&self, name: Atom) -> Option<Peer> {
        lock(&self.names).get(&name).filter(|peer| !peer.has(GONE)).cloned()
    }

    /// What a monitor or a call is aimed at.
    pub(crate) fn target(&self, target: Destination) -> Result<Option<Peer>> {
        match target {
            Destination::Pid(pid) => self.find(pid),
            Destination::Name(name) => Ok(self.named(name)),
            Destination::Alias(_) => Err(Error::WrongDestination),
        }
    }
}

impl fmt::Debug for Signals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Signals").field(&self.0.runtime).finish()
    }
}
