//! Telling everyone that an actor has ended. It allocates nothing.

use std::collections::VecDeque;
use std::mem;

use hashbrown::hash_map::IntoIter;
use runtime::{Charge, MessageBuffer, Pid};

use crate::hub::Hub;
use crate::options::Unalias;
use crate::peer::{Calling, ENDED, Link, Monitor, Peer, Request, Watcher};
use crate::reference::Ref;
use crate::scope::Identity;

/// An identity that tells everyone of the end when it is dropped, after [`begin`](Self::begin).
pub(crate) struct Ending(pub(crate) Identity);

impl Ending {
    /// Closes the actor to new links, monitors and requests. An earlier reason stands.
    pub(crate) fn begin(&self, reason: &MessageBuffer) {
        let peer = &self.0.peer;
        peer.with(|state| {
            state.reason.get_or_insert_with(|| reason.clone());
            peer.set(state, ENDED, true);
        });
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        let (hub, peer) = (&*self.0.signals.0, &self.0.peer);
        let state = peer.with(mem::take);
        state.name.into_iter().for_each(|name| hub.release_name(name, peer));
        Rest {
            hub,
            peer,
            reason: state.reason.as_ref().unwrap_or(&hub.reasons.dropped),
            call: state.call,
            aliases: state.aliases.into_iter(),
            monitors: state.monitors.into_iter(),
            links: state.links.into_iter(),
            watchers: state.watchers.into_iter(),
            requests: state.requests,
        }
        .tell();
    }
}

/// Those who have not been told yet. If a waker or a resource panics, dropping this tells the rest.
struct Rest<'a> {
    hub: &'a Hub,
    peer: &'a Peer,
    reason: &'a MessageBuffer,
    call: Option<Calling>,
    aliases: IntoIter<Ref, (Unalias, Charge)>,
    monitors: IntoIter<Ref, Monitor>,
    links: IntoIter<Pid, Link>,
    watchers: IntoIter<Ref, Watcher>,
    requests: VecDeque<Request>,
}

impl Rest<'_> {
    /// What the actor held goes first, so that whoever hears of its end finds nothing left of it. Links
    /// go before monitors, so that an actor which must end with it never sees the monitor's message.
    fn tell(&mut self) {
        let Rest { hub, peer, reason, .. } = *self;
        self.call.take().into_iter().for_each(|call| hub.withdraw(&call));
        for (alias, _) in &mut self.aliases {
            hub.aliases.remove(alias.0);
        }
        for (reference, monitor) in &mut self.monitors {
            monitor.watched.iter().for_each(|watched| watched.remove_watcher(reference));
        }
        while self.requests.pop_front().is_some() {}
        for (_, link) in &mut self.links {
            hub.break_link(&link.other, peer.pid(), reason);
        }
        for (reference, Watcher { peer, late }) in &mut self.watchers {
            hub.fire(&peer, reference, if late { &hub.reasons.noproc } else { reason });
        }
    }
}

impl Drop for Rest<'_> {
    fn drop(&mut self) {
        self.tell();
        self.hub.actors.remove(self.peer.pid().number());
    }
}

impl Hub {
    /// Removes what others hold of a call that is over.
    pub(crate) fn withdraw(&self, call: &Calling) {
        self.aliases.remove(call.reference.0);
        call.server.iter().for_each(|server| server.remove_watcher(call.reference));
    }
}
