//! Terms that any process reads with no copy, and that can be replaced.

use heap_blocks::Shared;
use heap_gc::{Parcel, Sharing};

use crate::error::Result;
use crate::heap::{Heap, IntoTerm};
use crate::message::MessageBuffer;
use crate::runtime::Runtime;
use crate::tables::persistent::{Entry, Probe, Store};
use crate::term::Term;

struct Key<'h> {
    term: Term<'h>,
    hash: u64,
}

impl Probe for Key<'_> {
    #[inline]
    fn hash(&self) -> u64 {
        self.hash
    }

    #[inline]
    fn equals(&self, key: &Parcel) -> Result<bool> {
        // SAFETY: the parcel is of this runtime, and is borrowed while its term is compared.
        self.term.try_eq(unsafe { Term::from_word(key.root()) })
    }
}

/// The runtime's persistent terms, as one heap sees them. See [`Heap::persistent_terms`].
///
/// A replaced or erased value is freed once no process points into it. Each finds that out at its
/// own next full collection, and no process is interrupted.
///
/// ```
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     let terms = scope.persistent_terms();
///     assert!(terms.put_new(1, [80, 443])? && !terms.put_new(1, [8080])?);
///     assert_eq!(terms.to_list()?.to_string(), "[{1,[80,443]}]");
///     assert_eq!((terms.len(), terms.bytes_of(1)?), (1, Some(terms.bytes())));
///     runtime::Result::<()>::Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PersistentTerms<'h>(&'h Heap<'h>);

impl<'h> Heap<'h> {
    /// The terms that all processes of the runtime can read with no copy.
    #[inline]
    pub fn persistent_terms(&self) -> PersistentTerms<'h> {
        PersistentTerms(self.for_scope())
    }
}

impl Runtime {
    /// The key and value of each persistent term at one moment, in no order. Neither is copied.
    ///
    /// # Errors
    /// If there is no memory for the list.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn persistent_entries(&self) -> Result<Vec<[MessageBuffer; 2]>> {
        let (entries, mut pairs) = (self.0.persistent.snapshot()?, Vec::new());
        pairs.try_reserve_exact(entries.len())?;
        let lend =
            |parcel: Shared<Parcel>| MessageBuffer { buffer: parcel.into(), runtime: self.clone() };
        pairs.extend(entries.into_iter().map(|entry| [entry.key, entry.value].map(lend)));
        Ok(pairs)
    }
}

impl<'h> PersistentTerms<'h> {
    /// Stores a copy of `value`, with its sharing, under `key`.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a term over the size limit of a
    /// message.
    pub fn put(self, key: impl IntoTerm<'h>, value: impl IntoTerm<'h>) -> Result<()> {
        self.copy_in(self.key(key)?, self.0.term(value)?, true).map(drop)
    }

    /// [`put`](Self::put), unless `key` has a value. Says whether it stored one: of several
    /// processes that try at once, exactly one does.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a term over the size limit of a
    /// message.
    pub fn put_new(self, key: impl IntoTerm<'h>, value: impl IntoTerm<'h>) -> Result<bool> {
        let (key, value) = (self.key(key)?, self.0.term(value)?);
        Ok(self.store().read(&key, |_| ())?.is_none() && self.copy_in(key, value, false)?)
    }

    /// The value under `key`, which is not copied. It stays valid after it has been replaced.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for the process's
    /// [limit on tables](crate::ProcessOptions::max_table_bytes).
    pub fn get(self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        self.store().read(&self.key(key)?, |entry| self.pin(&entry.value))?.transpose()
    }

    /// Removes `key`, and says whether it was there.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    pub fn erase(self, key: impl IntoTerm<'h>) -> Result<bool> {
        self.store().erase(&self.0.core().overhead, &self.key(key)?)
    }

    /// A list of `{Key, Value}` for the terms of one moment, in no order. Neither is copied.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn to_list(self) -> Result<Term<'h>> {
        let entries = self.store().snapshot().map_err(|error| self.0.refused(error))?;
        let pair = |entry: &Entry| (self.pin(&entry.key), self.pin(&entry.value));
        self.0.list_from_iter(entries.iter().map(pair))
    }

    /// The number of keys.
    pub fn len(self) -> usize {
        self.store().len()
    }

    /// Whether there is no key.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The bytes of `key`, its value and their entry, without the buffers that they share.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    pub fn bytes_of(self, key: impl IntoTerm<'h>) -> Result<Option<usize>> {
        self.store().read(&self.key(key)?, |entry| entry.bytes().0)
    }

    /// The sum of [`bytes_of`](Self::bytes_of) over all keys, which it visits.
    pub fn bytes(self) -> usize {
        self.store().bytes().0
    }

    fn store(self) -> &'h Store {
        &self.0.core().persistent
    }

    fn key(self, key: impl IntoTerm<'h>) -> Result<Key<'h>> {
        let term = self.0.term(key)?;
        let hash = self.0.core().hasher.hash(term).map_err(|error| self.0.refused(error))?;
        Ok(Key { term, hash })
    }

    fn copy_in(self, key: Key<'h>, value: Term<'h>, replace: bool) -> Result<bool> {
        let core = self.0.core();
        let copy = |term| -> Result<_> {
            // SAFETY: nothing runs between sizing the term and copying it.
            let parcel = unsafe { Parcel::new(self.0.plan(term, Sharing::Keep)?, &core.account) }?;
            Ok(Shared::new(parcel)?)
        };
        let stored = copy(value).and_then(|value| {
            let entry = Entry { hash: key.hash, key: copy(key.term)?, value };
            core.persistent.put(&core.overhead, &key, entry, replace)
        });
        stored.map_err(|error| self.0.refused(error))
    }

    /// `parcel` is one of the store's.
    fn pin(self, parcel: &Shared<Parcel>) -> Result<Term<'h>> {
        if !parcel.as_words().is_empty() {
            self.0.tables.with(|tables| tables.check()).map_err(|error| self.0.refused(error))?;
        }
        // SAFETY: the parcel is of this runtime, and the pin makes its term one of the heap's.
        let term = unsafe { Term::from_word(self.0.gc_mut().pin(parcel)?) };
        self.0.count_pins();
        Ok(term)
    }
}
