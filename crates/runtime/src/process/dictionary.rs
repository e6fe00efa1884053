//! The process dictionary: a persistent map in a root of its own.

use crate::error::Result;
use crate::heap::IntoTerm;
use crate::process::scope::Scope;
use crate::term::Term;
use crate::term::map::Map;

/// The dictionary of a process, whose keys compare by `=:=`. See [`Scope::dictionary`].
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
    pub fn get(self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let key = self.0.term(key)?;
        self.stored().map_or(Ok(None), |map| map.get(key))
    }

    /// Stores `value` under `key`, and returns the value that it replaces.
    pub fn put(self, key: impl IntoTerm<'h>, value: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let (key, value) = (self.0.term(key)?, self.0.term(value)?);
        let map = self.to_map()?;
        let old = map.get(key)?;
        self.store(map.insert(self.0, key, value)?.into());
        Ok(old)
    }

    /// Removes `key`, and returns its value.
    pub fn erase(self, key: impl IntoTerm<'h>) -> Result<Option<Term<'h>>> {
        let key = self.0.term(key)?;
        let Some(map) = self.stored() else { return Ok(None) };
        let old = map.get(key)?;
        self.store(map.remove(self.0, key)?.into());
        Ok(old)
    }

    /// Removes every key.
    pub fn clear(self) {
        self.store(Term::NIL);
    }

    /// The dictionary as it is now. Nothing is copied.
    pub fn to_map(self) -> Result<Map<'h>> {
        self.stored().map_or_else(|| self.0.map(&[]), Ok)
    }

    fn stored(self) -> Option<Map<'h>> {
        // SAFETY: the slot is a root.
        unsafe { Term::from_word(self.0.dictionary.get()) }.as_map()
    }

    fn store(self, map: Term<'h>) {
        self.0.dictionary.set(map.to_word());
    }
}
