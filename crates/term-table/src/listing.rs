//! The list of one runtime's tables.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use heap_blocks::Shared;
use runtime::{Error, Result};

/// Values by their numbers, and the last number that was issued.
pub(crate) struct Listed<T>(Mutex<(HashMap<u64, Shared<T>>, u64)>);

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Listed(Mutex::default())
    }
}

impl<T> Listed<T> {
    /// Lists what `make` makes of a new number.
    pub(crate) fn add(&self, make: impl FnOnce(u64) -> T) -> Result<Shared<T>> {
        let (values, issued) = &mut *lock(&self.0);
        values.try_reserve(1).or(Err(Error::OutOfMemory))?;
        *issued += 1;
        let value = Shared::new(make(*issued))?;
        values.insert(*issued, value.clone());
        Ok(value)
    }

    /// The caller has a share of the value, so it is not dropped under the lock.
    pub(crate) fn remove(&self, number: u64) {
        let (values, _) = &mut *lock(&self.0);
        values.remove(&number);
        let mut smaller = HashMap::new();
        if values.capacity() > 8 * values.len() && smaller.try_reserve(values.len()).is_ok() {
            smaller.extend(values.drain());
            *values = smaller;
        }
    }

    pub(crate) fn gather<R>(&self, take: impl FnMut(&Shared<T>) -> Option<R>) -> Result<Vec<R>> {
        let (mut all, (values, _)) = (Vec::new(), &*lock(&self.0));
        all.try_reserve_exact(values.len())?;
        all.extend(values.values().filter_map(take));
        Ok(all)
    }
}
