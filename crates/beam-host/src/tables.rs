//! What `ets` adds to a table: a name, an owner, a protection and an heir.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use hashbrown::HashMap;
use runtime::{Atom, MessageBuffer, Pid, Resource};
use term_table::Table;

use crate::code::locked;

/// What those who do not own a table may do: the values of [`Ets::grants`].
pub(crate) const INSPECT: u8 = 0;
pub(crate) const READ: u8 = 1;
pub(crate) const WRITE: u8 = 2;

pub(crate) struct Ets {
    pub(crate) rows: Table,
    /// The number of its owner's pid.
    pub(crate) owner: AtomicU64,
    pub(crate) grants: AtomicU8,
    pub(crate) is_deleted: AtomicBool,
    pub(crate) details: Mutex<Details>,
}

pub(crate) struct Details {
    pub(crate) name: Atom,
    pub(crate) is_named: bool,
    /// With the data that it is told, if it is told.
    pub(crate) heir: Option<(Pid, Option<MessageBuffer>)>,
    /// The options that only `ets:info` reads.
    pub(crate) notes: MessageBuffer,
}

/// The tables that have not been deleted. Its lock is taken before that of any table's details.
#[derive(Default)]
pub(crate) struct Tables {
    pub(crate) by_name: HashMap<Atom, Resource<Ets>>,
    pub(crate) by_owner: HashMap<u64, HashMap<usize, Resource<Ets>>>,
}

fn address(table: &Ets) -> usize {
    std::ptr::from_ref(table).addr()
}

impl Tables {
    pub(crate) fn give(&mut self, table: &Resource<Ets>, owner: Pid) {
        self.disown(table);
        table.owner.store(owner.number(), Relaxed);
        self.by_owner.entry(owner.number()).or_default().insert(address(table), table.clone());
    }

    pub(crate) fn delete(&mut self, table: &Ets) {
        if table.is_deleted.swap(true, Relaxed) {
            return;
        }
        self.disown(table);
        let details = locked(&table.details);
        if details.is_named {
            self.by_name.remove(&details.name);
        }
        table.rows.clear();
    }

    fn disown(&mut self, table: &Ets) {
        if let Some(owned) = self.by_owner.get_mut(&table.owner.load(Relaxed)) {
            owned.remove(&address(table));
        }
    }
}
