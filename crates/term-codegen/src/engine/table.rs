//! The functions of an engine, by number.
//!
//! Invariant: each word of the table is null or a leaked box, which is set once and freed only with the
//! table. So it is read with no lock, by native code too.

use std::alloc::{Layout, alloc_zeroed};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::error::{Error, Result};

/// `count` values that are all zeros, in memory that the system provides as it is touched.
///
/// # Safety
/// All zeros is a valid `T`.
pub(crate) unsafe fn zeroed<T>(count: usize) -> Result<Box<[T]>> {
    let layout = Layout::array::<T>(count).ok().filter(|layout| layout.size() > 0);
    let layout = layout.ok_or(runtime::Error::OutOfMemory)?;
    // SAFETY: the layout is not empty, and is that of a boxed slice of `count` values of `T`.
    unsafe {
        let start = NonNull::new(alloc_zeroed(layout)).ok_or(runtime::Error::OutOfMemory)?;
        Ok(Box::from_raw(ptr::slice_from_raw_parts_mut(start.as_ptr().cast(), count)))
    }
}

/// Number 0 is never given out.
pub(crate) struct Table<T: Send + Sync> {
    items: Box<[AtomicPtr<T>]>,
    next: AtomicUsize,
}

impl<T: Send + Sync> Table<T> {
    pub(crate) fn new(capacity: usize) -> Result<Table<T>> {
        // SAFETY: an atomic pointer that is all zeros is null.
        Ok(Table { items: unsafe { zeroed(capacity + 1) }?, next: AtomicUsize::new(1) })
    }

    pub(crate) fn push(&self, item: impl FnOnce(usize) -> T) -> Result<usize> {
        let take = |next| (next < self.items.len()).then_some(next + 1);
        let number =
            self.next.fetch_update(Relaxed, Relaxed, take).map_err(|_| Error::TooManyFunctions)?;
        let item = Box::into_raw(Box::new(item(number)));
        item.expose_provenance();
        self.items[number].store(item, Release);
        Ok(number)
    }

    #[inline(always)]
    pub(crate) fn get(&self, number: usize) -> Option<&T> {
        // SAFETY: a word that is not null is a box that was whole before it was stored, and that lives
        // as long as the table.
        unsafe { self.items.get(number)?.load(Acquire).as_ref() }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        (1..self.next.load(Relaxed)).filter_map(|number| self.get(number))
    }

    /// The address and the number of the table's words.
    pub(crate) fn words(&self) -> (usize, usize) {
        (self.items.as_ptr().expose_provenance(), self.items.len())
    }
}

impl<T: Send + Sync> Drop for Table<T> {
    fn drop(&mut self) {
        let items = self.items[..*self.next.get_mut()].iter_mut().map(|item| *item.get_mut());
        // SAFETY: each is a box that only this word owns, and no borrow of the table is left.
        items.filter(|item| !item.is_null()).for_each(|item| drop(unsafe { Box::from_raw(item) }));
    }
}
