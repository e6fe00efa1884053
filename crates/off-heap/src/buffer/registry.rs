//! Finds a live resource by its number, without keeping it alive.
//!
//! Invariant: every entry's header is allocated, because a header takes its entry out, under the
//! lock, before it is freed. So there are no dead entries to prune.

use std::fmt;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use heap_blocks::units::Bytes;
use heap_blocks::{AllocError, Shared};

use super::{Buffer, Header};
use crate::table;

struct Entry(NonNull<Header>);

// SAFETY: an entry is used only to make a `Buffer`, which is `Send`.
unsafe impl Send for Entry {}

/// A weak table from the numbers of live resources to their buffers. Clones share the table.
///
/// ```
/// use off_heap::{Buffer, Registry};
///
/// let account = heap_blocks::Account::new(None)?;
/// let registry = Registry::new()?;
/// let file = Buffer::from_value("log.txt", 4096, 7, &registry, &account).map_err(|(error, _)| error)?;
/// assert_eq!(registry.get(7).unwrap().handle().unwrap().1.downcast_ref(), Some(&"log.txt"));
/// drop(file);
/// assert!(registry.get(7).is_none());
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[derive(Clone)]
pub struct Registry(Shared<Mutex<HashMap<u64, Entry>>>);

/// The locked table, with room for one more entry.
pub(super) struct Vacancy<'a>(MutexGuard<'a, HashMap<u64, Entry>>);

impl Registry {
    /// What an entry takes in a table that is half full.
    pub(super) const ENTRY: Bytes = Bytes(2 * size_of::<(u64, Entry)>());

    /// An empty table.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    pub fn new() -> Result<Registry, AllocError> {
        Shared::new(Mutex::default()).map(Registry)
    }

    /// The resource with this number, while it lives.
    pub fn get(&self, number: u64) -> Option<Buffer> {
        let entries = self.lock();
        let header = entries.get(&number)?.0;
        // SAFETY: the header cannot be freed while the lock is held. Only its count is touched.
        let owners = unsafe { &(*header.as_ptr()).owners };
        let add = |count| (1..isize::MAX as usize).contains(&count).then(|| count + 1);
        owners.fetch_update(Acquire, Relaxed, add).ok().map(|_| Buffer(header))
    }

    pub(super) fn vacancy(&self) -> Result<Vacancy<'_>, AllocError> {
        let mut entries = self.lock();
        entries.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
        Ok(Vacancy(entries))
    }

    pub(super) fn remove(&self, number: u64, header: NonNull<Header>) {
        let mut entries = self.lock();
        // A host that used the number twice has replaced this entry.
        if entries.get(&number).is_some_and(|entry| entry.0 == header) {
            entries.remove(&number);
            table::shrink(&mut entries);
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<u64, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The caller's writer must not run under the lock.
        let resources = self.lock().len();
        write!(f, "Registry({resources} resources)")
    }
}

impl Vacancy<'_> {
    pub(super) fn insert(mut self, number: u64, buffer: &Buffer) {
        self.0.insert(number, Entry(buffer.0));
    }
}
