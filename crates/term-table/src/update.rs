//! Changing elements of a set's row.
//!
//! Where one immediate, such as a small integer or an atom, takes the place of another, and nobody
//! is reading the row in place, only that word is written. Otherwise the row is made anew, by way of
//! the caller's heap.

use runtime::{Error, Heap, IntoTerm, Result, Term};

use crate::counter::CounterUpdate;
use crate::entry::elements;
use crate::read::copy_element;
use crate::store::{Put, Store};
use crate::table::{Table, element};
use crate::write::NOT_A_SET;

/// The key of the row to change, and the row to start from if there is none.
#[derive(Clone, Copy)]
struct Target<'h> {
    key: Term<'h>,
    default: Option<Term<'h>>,
}

fn gather<T>(items: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut gathered = Vec::new();
    gathered.try_reserve_exact(items.size_hint().0)?;
    for item in items {
        gathered.try_reserve(1)?;
        gathered.push(item?);
    }
    Ok(gathered)
}

impl Table {
    /// Sets one element of the row with this key, and says whether there was one.
    ///
    /// If there is none, a `default` tuple is given the key, updated and inserted.
    ///
    /// ```
    /// # use term_table::*;
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let table = Table::new(&runtime, Default::default())?;
    /// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert!(!table.update_element(scope, 7, 2, 99, None)?);
    /// assert!(table.update_element(scope, 7, 2, 99, Some(scope.term((0, 0, 0))?))?);
    /// assert_eq!(table.to_list(scope)?.to_string(), "[{7,0,99}]");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongType` in a bag, for the key's index, or for a `default` that is no tuple. `OutOfRange`
    /// if the row lacks the element, or `default` the key. Otherwise as for
    /// [`insert`](Self::insert).
    pub fn update_element<'h>(
        &self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        index: usize,
        value: impl IntoTerm<'h>,
        default: Option<Term<'h>>,
    ) -> Result<bool> {
        let (target, value) = (self.target(heap.term(key)?, default)?, heap.term(value)?);
        Ok(self.update_one(heap, target, index, |_| Ok(value))?.is_some())
    }

    /// [`update_element`](Self::update_element) with each index and value in turn, as one step.
    ///
    /// # Errors
    /// As for `update_element`. No change is then made.
    pub fn update_elements<'h>(
        &self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        changes: &[(usize, Term<'h>)],
        default: Option<Term<'h>>,
    ) -> Result<bool> {
        let target = self.target(heap.term(key)?, default)?;
        let edit = |row: &mut [Term<'h>]| {
            changes
                .iter()
                .try_for_each(|&(index, value)| self.set(row, index, |_| Ok(value)).map(drop))
        };
        Ok(self.updating(heap, |store| self.rewrite(store, heap, target, edit))?.is_some())
    }

    /// Steps a counter in the row with this key, and returns its new value, or `None` if there is no
    /// such row. The rules of [`update_element`](Self::update_element) hold.
    ///
    /// # Errors
    /// As for `update_element`, and `WrongType` if the element or a number of the update is no
    /// integer.
    pub fn update_counter<'h>(
        &self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        update: CounterUpdate<impl IntoTerm<'h>>,
        default: Option<Term<'h>>,
    ) -> Result<Option<Term<'h>>> {
        let (target, update) = (self.target(heap.term(key)?, default)?, update.into_terms(heap)?);
        self.update_one(heap, target, update.index, |counter| update.apply(heap, counter))
    }

    /// [`update_counter`](Self::update_counter) with each update in turn, as one step. It returns the
    /// list of the values after each.
    ///
    /// ```
    /// # use term_table::*;
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let table = Table::new(&runtime, Default::default())?;
    /// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// table.insert(scope, ("/home", 1, 500))?;
    /// let (hits, bytes) = (CounterUpdate::new(1, 1), CounterUpdate::new(2, 300));
    /// let now = table.update_counters(scope, "/home", [hits, bytes], None)?;
    /// assert_eq!(now.expect("there is a row").to_string(), "[2,800]");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `update_counter`. No update is then made.
    pub fn update_counters<'h>(
        &self,
        heap: &Heap<'h>,
        key: impl IntoTerm<'h>,
        updates: impl IntoIterator<Item = CounterUpdate<impl IntoTerm<'h>>>,
        default: Option<Term<'h>>,
    ) -> Result<Option<Term<'h>>> {
        let target = self.target(heap.term(key)?, default)?;
        let updates = gather(updates.into_iter().map(|update| update.into_terms(heap)))?;
        let edit =
            |row: &mut [Term<'h>]| {
                heap.list_from_iter(updates.iter().map(|update| {
                    self.set(row, update.index, |counter| update.apply(heap, counter))
                }))
            };
        self.updating(heap, |store| self.rewrite(store, heap, target, edit))
    }

    #[inline]
    fn target<'h>(&self, key: Term<'h>, default: Option<Term<'h>>) -> Result<Target<'h>> {
        default.map(|row| self.key_of(row)).transpose().map(|_| Target { key, default })
    }

    /// Runs `update` under the lock, and frees the row that it replaced afterwards.
    #[inline]
    fn updating<R>(
        &self,
        heap: &Heap<'_>,
        update: impl FnOnce(&mut Store) -> Result<Option<(R, Put)>>,
    ) -> Result<Option<R>> {
        if self.kind().is_bag() {
            return Err(NOT_A_SET);
        }
        Ok(self.storing(heap, || self.store().write(update))?.map(|(result, _)| result))
    }

    #[inline]
    fn update_one<'h>(
        &self,
        heap: &Heap<'h>,
        target: Target<'h>,
        index: usize,
        change: impl Fn(Term<'h>) -> Result<Term<'h>>,
    ) -> Result<Option<Term<'h>>> {
        self.updating(heap, |store| {
            let (place, _) = store.index.locate(target.key)?;
            if let Some(row) = store.index.at(place).map(|entry| entry.first_mut())
                && index != self.key_index()
                && row.read(|row| elements(row).get(index).is_some_and(|old| is_immediate(*old)))
            {
                let value = change(copy_element(heap, row, index)?)?;
                if row.set_immediate(heap, index, value) {
                    return Ok(Some((value, Put::Ignored)));
                }
            }
            self.rewrite(store, heap, target, |row| self.set(row, index, change))
        })
    }

    fn set<'h>(
        &self,
        row: &mut [Term<'h>],
        index: usize,
        change: impl FnOnce(Term<'h>) -> Result<Term<'h>>,
    ) -> Result<Term<'h>> {
        if index == self.key_index() {
            return Err(Error::WrongType { expected: "an element other than the key" });
        }
        row[index] = change(element(row, index)?)?;
        Ok(row[index])
    }

    fn rewrite<'h, R>(
        &self,
        store: &mut Store,
        heap: &Heap<'h>,
        Target { key, default }: Target<'h>,
        edit: impl FnOnce(&mut [Term<'h>]) -> Result<R>,
    ) -> Result<Option<(R, Put)>> {
        let (mut place, entry) = store.index.locate(key)?;
        let row = match (entry, default) {
            (Some(entry), _) => {
                // An ordered set keeps the key `1` when it is asked for `1.0`.
                place.hint = entry.hint;
                heap.term(entry.first())?
            }
            (None, Some(default)) => heap.set_element(default, self.key_index(), key)?,
            (None, None) => return Ok(None),
        };
        let mut row = gather(elements(row).iter().copied().map(Ok))?;
        let result = edit(&mut row)?;
        Ok(Some((result, store.put(place, heap.message(heap.tuple(&row)?)?)?)))
    }
}

#[inline]
fn is_immediate(term: Term<'_>) -> bool {
    term_abi::word::is_immediate(term.to_word())
}
