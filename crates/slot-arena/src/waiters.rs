//! The entries of weak containers whose keys a collection has not reached yet.
//!
//! Each waits under its key, and is woken when that object is traced. So an entry is looked at twice at
//! most, in whatever order a chain of them is found. Those that still wait at the end have dead keys.

use hashbrown::HashMap;

use crate::key::Key;

/// The slot of a container.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) arena: usize,
    pub(crate) index: usize,
}

struct Waiter {
    /// `None` once it is woken.
    key: Option<Key>,
    container: Place,
    /// The one that waited for the same key before.
    earlier: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Waiters {
    all: Vec<Waiter>,
    /// The last that waits for each key.
    last: HashMap<Key, usize>,
}

impl Waiters {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.last.is_empty()
    }

    /// Says whether there was memory for it.
    pub(crate) fn add(&mut self, key: Key, container: Place) -> bool {
        let has_room = self.all.try_reserve(1).is_ok() && self.last.try_reserve(1).is_ok();
        if has_room {
            let earlier = self.last.insert(key, self.all.len());
            self.all.push(Waiter { key: Some(key), container, earlier });
        }
        has_room
    }

    /// Takes one container that waits for `key`.
    pub(crate) fn wake(&mut self, key: Key) -> Option<Place> {
        let last = self.last.get_mut(&key)?;
        let waiter = &mut self.all[*last];
        waiter.key = None;
        match waiter.earlier {
            Some(earlier) => *last = earlier,
            None => _ = self.last.remove(&key),
        }
        Some(waiter.container)
    }

    pub(crate) fn never_woken(&self) -> impl Iterator<Item = (Key, Place)> {
        self.all.iter().filter_map(|waiter| Some((waiter.key?, waiter.container)))
    }
}
