//! Terms that any process reads with no copy, and that can be replaced.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use heap_blocks::Shared;
use heap_gc::{Parcel, Sharing};

use crate::error::{Result, no_room};
use crate::heap::{Heap, IntoTerm};
use crate::tables::locked;
use crate::tables::persistent::{Entry, Store};
use crate::term::Term;

impl Store {
    fn hash(&self, key: Term<'_>) -> Result<u64> {
        let mut state = self.hasher.build_hasher();
        key.try_hash(&mut state).map(|()| state.finish())
    }
}

fn find<'a>(entries: &'a HashTable<Entry>, hash: u64, key: Term<'_>) -> Result<Option<&'a Entry>> {
    for entry in entries.iter_hash(hash).filter(|entry| entry.hash == hash) {
        // SAFETY: the parcel is borrowed while its term is compared.
        if key.try_cmp(unsafe { Term::from_word(entry.key.root()) })?.is_eq() {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

fn take(entries: &mut HashTable<Entry>, hash: u64, key: Term<'_>) -> Result<Option<Entry>> {
    let Some(found) = find(entries, hash, key)?.map(std::ptr::from_ref) else { return Ok(None) };
    let entry = entries.find_entry(hash, |entry| std::ptr::eq(entry, found)).ok();
    Ok(entry.map(|entry| entry.remove().0).inspect(|entry| entry.value.retire()))
}

/// The runtime's persistent terms, as one heap sees them. See [`Heap::persistent_terms`].
///
/// A replaced or erased value is freed once no process points into it. Each finds that out at its
/// own next full sweep, and no process is interrupted.
#[derive(Clone, Copy, Debug)]
pub struct PersistentTerms<'h>(&'h Heap<'h>);

impl<'h> Heap<'h> {
    /// The terms that all processes of the runtime can read with no copy.
    #[inline]
    pub fn persistent_terms(&self) -> PersistentTerms<'h> {
        PersistentTerms(self.for_scope())
    }
}

impl<'h> PersistentTerms<'h> {
    /// Stores a copy of `value`, with its sharing, under `key`.
    pub fn put(self, key: impl IntoTerm<'h>, value: impl IntoTerm<'h>) -> Result<()> {
        let (key, value) = (self.0.term(key)?, self.0.term(value)?);
        self.store(key, value).map_err(|error| self.0.refused(error))
    }

    fn store(self, key: Term<'h>, value: Term<'h>) -> Result<()> {
        let core = self.0.core();
        let copy = |term| {
            // SAFETY: the plan is carried out at once.
            Result::<_>::Ok(unsafe {
                Parcel::new(self.0.plan(term, Sharing::Keep)?, &core.account)
            }?)
        };
        let (value, copied_key) = (Shared::new(copy(value)?)?, copy(key)?);
        let entry = Entry { hash: core.persistent.hash(key)?, key: copied_key, value };
        let _replaced;
        let mut entries = locked(core.persistent.entries.write());
        entries.try_reserve(1, |entry| entry.hash).map_err(no_room)?;
        _replaced = take(&mut entries, entry.hash, key)?;
        entries.insert_unique(entry.hash, entry, |entry| entry.hash);
        Ok(())
    }

    /// The value under `key`, which is not copied. It stays valid after it has been replaced.
    pub fn get(self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let (store, key) = (&self.0.core().persistent, self.0.term(key)?);
        let (hash, entries) = (store.hash(key)?, locked(store.entries.read()));
        let Some(entry) = find(&entries, hash, key)? else { return Ok(None) };
        // SAFETY: the parcel is of this runtime, and the pin makes its term one of the heap's.
        unsafe { Ok(Some(Term::from_word(self.0.gc_mut().pin(&entry.value)?))) }
    }

    /// Removes `key`, and says whether it was there.
    pub fn erase(self, key: impl IntoTerm<'h>) -> Result<bool> {
        let (store, key) = (&self.0.core().persistent, self.0.term(key)?);
        let hash = store.hash(key)?;
        let mut entries = locked(store.entries.write());
        let erased = take(&mut entries, hash, key)?;
        drop(entries);
        Ok(erased.is_some())
    }
}
