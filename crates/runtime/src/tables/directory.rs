//! From a pid to its mailbox.

use std::sync::RwLock;

use hashbrown::HashMap;

use crate::error::{Result, no_room};
use crate::tables::identifiers::Pid;
use crate::tables::locked;

/// The mailboxes of a runtime's living processes.
#[derive(Default)]
pub(crate) struct Directory(RwLock<HashMap<Pid, msg::Address>>);

impl Directory {
    pub(crate) fn insert(&self, pid: Pid, inbox: &msg::Address) -> Result<()> {
        let mut all = locked(self.0.write());
        all.try_reserve(1).map_err(no_room)?;
        all.insert(pid, inbox.clone());
        Ok(())
    }

    /// The process still has its mailbox, so no message is dropped under the lock.
    pub(crate) fn remove(&self, pid: Pid) {
        locked(self.0.write()).remove(&pid);
    }

    pub(crate) fn len(&self) -> usize {
        locked(self.0.read()).len()
    }

    pub(crate) fn get(&self, pid: Pid) -> Option<msg::Address> {
        locked(self.0.read()).get(&pid).cloned()
    }
}
