//! Finds a live handle by its number, without keeping it alive.
//!
//! Invariant: every entry's header is allocated, because a header takes its entry out, under the
//! lock, before it is freed. So there are no dead entries to prune.

use std::fmt;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use heap_blocks::{AllocError, Shared};

use crate::Buffer;
use crate::buffer::Header;

struct Entry(NonNull<Header>);

// SAFETY: an entry is used only to make a `Buffer`, which is `Send`.
unsafe impl Send for Entry {}

/// A weak table from the numbers of live handles to their buffers. Clones share the table.
#[derive(Clone)]
pub struct Registry(Shared<Mutex<HashMap<u64, Entry>>>);

/// The locked table, with room for one more entry.
pub(crate) struct Vacancy<'a>(MutexGuard<'a, HashMap<u64, Entry>>);

impl Registry {
    /// An empty table.
    pub fn new() -> Result<Registry, AllocError> {
        Shared::new(Mutex::default()).map(Registry)
    }

    /// The handle with this number, while it lives.
    pub fn get(&self, number: u64) -> Option<Buffer> {
        let entries = self.lock();
        // SAFETY: the header cannot be freed while the lock is held.
        unsafe { Buffer::upgrade(entries.get(&number)?.0) }
    }

    pub(crate) fn vacancy(&self) -> Result<Vacancy<'_>, AllocError> {
        let mut entries = self.lock();
        entries.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
        Ok(Vacancy(entries))
    }

    pub(crate) fn remove(&self, number: u64, header: NonNull<Header>) {
        let mut entries = self.lock();
        // A host that used the number twice has replaced this entry.
        if entries.get(&number).is_some_and(|entry| entry.0 == header) {
            entries.remove(&number);
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<u64, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The caller's writer must not run under the lock.
        let handles = self.lock().len();
        write!(f, "Registry({handles} handles)")
    }
}

impl Vacancy<'_> {
    pub(crate) fn insert(mut self, number: u64, header: NonNull<Header>) {
        self.0.insert(number, Entry(header));
    }
}
