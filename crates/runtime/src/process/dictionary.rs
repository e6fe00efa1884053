//! The process dictionary.
//!
//! A process has no table until its first `put`. Each method takes the table out of its slot and puts
//! it back, and runs no code of the user's in between.

use heap_blocks::try_box;
use term_abi::Word;

use crate::error::Result;
use crate::heap::IntoTerm;
use crate::process::dictionary_table::DictionaryTable;
use crate::process::scope::Scope;
use crate::term::Term;
use crate::term::map::Map;

/// The dictionary of a process: a hash table whose keys compare by `=:=`. See [`Scope::dictionary`].
///
/// The table is charged to the runtime and counts against
/// [`max_table_bytes`](crate::ProcessOptions::max_table_bytes). A process with a
/// [budget](crate::ProcessOptions::max_heap_bytes) can have one entry for each two words of it.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let dictionary = scope.dictionary();
/// assert_eq!(dictionary.put("visits", 1)?, None);
/// assert_eq!(dictionary.put("visits", 2)?, Some(scope.term(1)?));
/// assert_eq!(dictionary.get("visits")?, Some(scope.term(2)?));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Dictionary<'h>(&'h Scope<'h>);

impl<'h> Scope<'h> {
    /// The process's dictionary.
    #[inline]
    pub fn dictionary(&self) -> Dictionary<'h> {
        Dictionary(self.lasting())
    }
}

impl<'h> Dictionary<'h> {
    /// The value under `key`.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    #[inline]
    pub fn get(self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let key = self.0.term(key)?;
        self.with(|table| table.get(key)).unwrap_or(Ok(None))
    }

    /// Stores `value` under `key`, and returns the value that it replaces.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for the process's
    /// [limit on tables](crate::ProcessOptions::max_table_bytes).
    #[inline]
    pub fn put(self, key: impl IntoTerm<'h>, value: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let (key, value) = (self.0.term(key)?, self.0.term(value)?);
        let old = self.with(|table| {
            let old = table.put(self.0, key, value)?;
            if let Some(map) = table.as_map {
                table.as_map = self.inserted(map, key, value);
            }
            Ok(old)
        });
        old.unwrap_or_else(|| self.put_first(key, value)).map_err(|error| self.0.refused(error))
    }

    #[cold]
    fn inserted(self, map: Map<'h>, key: Term<'h>, value: Term<'h>) -> Option<Map<'h>> {
        map.insert(self.0, key, value).ok()
    }

    #[cold]
    fn put_first(self, key: Term<'h>, value: Term<'h>) -> Result<Option<Term<'h>>> {
        let mut table = try_box(DictionaryTable::new(self.0))?;
        table.put(self.0, key, value)?;
        self.0.dictionary.set(Some(table));
        Ok(None)
    }

    /// Removes `key`, and returns its value.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    pub fn erase(self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let key = self.0.term(key)?;
        let old = self.with(|table| {
            let old = table.erase(self.0, key)?;
            table.as_map = table.as_map.and_then(|map| map.remove(self.0, key).ok());
            Ok(old)
        });
        old.unwrap_or(Ok(None))
    }

    /// Removes every key.
    pub fn clear(self) {
        if let Some(table) = self.0.dictionary.take() {
            table.release(self.0);
        }
    }

    /// The number of keys.
    #[inline]
    pub fn len(self) -> usize {
        self.with(|table| table.len()).unwrap_or(0)
    }

    /// Whether there is no key.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The dictionary as it is now. The first call after a collection builds the map. From then until
    /// the next collection each change updates it too, so further calls cost nothing.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// scope.dictionary().put(1, 10)?;
    /// let before = scope.dictionary().to_map()?;
    /// scope.dictionary().clear();
    /// assert_eq!(before.to_string(), "#{1 => 10}");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn to_map(self) -> Result<Map<'h>> {
        let map = self.with(|table| {
            let map = table.as_map.map_or_else(|| self.0.map_from_iter(table.iter()), Ok)?;
            Ok(*table.as_map.insert(map))
        });
        map.unwrap_or_else(|| self.0.map(&[]))
    }

    /// Gives the collector every key and value.
    #[inline]
    pub(super) fn visit(self, mut visitor: impl FnMut(&mut Word)) {
        self.with(|table| {
            table.as_map = None;
            table.for_each_slot(|slot| {
                let mut word = slot.to_word();
                visitor(&mut word);
                // SAFETY: the collector leaves in a root the same term, in its new place in this heap.
                *slot = unsafe { Term::from_word(word) };
            });
        });
    }

    /// `None` if there is no table.
    #[inline(always)]
    fn with<R>(self, work: impl FnOnce(&mut DictionaryTable<'h>) -> R) -> Option<R> {
        let mut table = self.0.dictionary.take()?;
        let result = work(&mut table);
        // The slot is still empty, so there is nothing to drop.
        std::mem::forget(self.0.dictionary.replace(Some(table)));
        Some(result)
    }
}
