//! Finding keys.

use std::ops::{Bound, RangeBounds};

use crate::error::Result;
use crate::map::keys::Keys;
use crate::term::Term;
use crate::term::entries::Entries;
use crate::term::map::Map;

impl<'h> Map<'h> {
    /// The value under `key`, which may be of any heap.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    #[inline(always)]
    pub fn get(self, key: Term<'_>) -> Result<Option<Term<'h>>> {
        // SAFETY: a `Map` is live for all of `'h`; a value of the map is a term of its heap.
        unsafe {
            Ok(self.tree().get(key.to_word(), Keys::ANY)?.map(|value| Term::from_word(value)))
        }
    }

    /// The position of `key` in key order, or else the position that it would get.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let map = scope.map_from_iter([(10, 0), (20, 0)])?;
    /// assert_eq!(map.position(scope.term(20)?)?, Ok(1));
    /// assert_eq!(map.position(scope.term(25)?)?, Err(2));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    pub fn position(self, key: Term<'_>) -> Result<Result<usize, usize>> {
        // SAFETY: a `Map` is live for all of `'h`.
        unsafe { self.tree().position(key.to_word(), Keys::ANY) }
    }

    /// The entries whose keys are in `range`.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let squares = scope.map_from_iter((0..10).map(|n| (n, n * n)))?;
    /// let some = squares.range(scope.term(3)?..scope.term(5)?)?;
    /// assert_eq!(scope.list_from_iter(some)?.to_string(), "[{3,9},{4,16}]");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to compare deep keys with.
    pub fn range<'k>(self, range: impl RangeBounds<Term<'k>>) -> Result<Entries<'h>> {
        // The position of the first entry that is not before `key`, or that is after it.
        let edge = |key: &Term<'k>, after: bool| {
            Result::<usize>::Ok(
                self.position(*key)?.map_or_else(|at| at, |at| at + usize::from(after)),
            )
        };
        let start = match range.start_bound() {
            Bound::Included(key) => edge(key, false)?,
            Bound::Excluded(key) => edge(key, true)?,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(key) => edge(key, true)?,
            Bound::Excluded(key) => edge(key, false)?,
            Bound::Unbounded => self.len(),
        };
        Ok(self.iter_at(start..end))
    }
}
