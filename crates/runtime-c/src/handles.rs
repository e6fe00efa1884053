//! A table that lends out its values by handle, and knows a stale handle from a live one.
//!
//! A handle is a generation, a slot's index, and a low bit of 0. Invariant: a slot's state is 0 when
//! it is vacant, its handle when it is idle, and its handle plus [`LENT`] while one [`Loan`] has the
//! value. Slots are never freed, and a slot whose generations have run out is never used again.

use std::cell::UnsafeCell;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use heap_blocks::{Limit, try_box};
use runtime::Error;

use crate::status::{Result, ensure, failure};
use crate::th_status::{TH_BUSY, TH_NULL_POINTER};

const LENT: usize = 1;
const INDEX_BITS: usize = if usize::BITS == 32 { 21 } else { 31 };
const GENERATION: usize = 2 << INDEX_BITS;

struct Slot<T> {
    state: AtomicUsize,
    value: UnsafeCell<Option<Box<T>>>,
}

// SAFETY: the value is reached only by the one thread that took the slot, through `state` or `Free`.
unsafe impl<T: Send> Sync for Slot<T> {}

pub(crate) struct Table<T> {
    /// Segment `n` has the indices from `2^n` up to `2^(n+1)`.
    segments: [OnceLock<Vec<Slot<T>>>; INDEX_BITS],
    free: Mutex<Free>,
}

struct Free {
    /// The next handle of each vacant slot. It has room for all slots, so removing cannot fail.
    handles: Vec<usize>,
    /// The first index that has never been used.
    next: usize,
}

/// The only access to a value, until it is dropped.
pub(crate) struct Loan<'t, T> {
    slot: &'t Slot<T>,
    /// The slot's state afterwards.
    handle: usize,
    /// It is out of the slot meanwhile. Only `remove` takes it.
    value: Option<Box<T>>,
}

impl<T> Table<T> {
    pub(crate) const fn new() -> Table<T> {
        let free = Mutex::new(Free { handles: Vec::new(), next: 1 });
        Table { segments: [const { OnceLock::new() }; _], free }
    }

    /// Stores a value under a handle that nothing has had, and lends it.
    pub(crate) fn insert(&self, value: T) -> Result<Loan<'_, T>> {
        let (value, handle) = (try_box(value)?, self.vacancy()?);
        let slot = self.slot(handle).ok_or(Error::ExpiredContext)?;
        Ok(Loan { slot, handle, value: Some(value) })
    }

    #[inline]
    pub(crate) fn lend(&self, handle: usize) -> Result<Loan<'_, T>> {
        ensure(handle != 0, TH_NULL_POINTER, "a handle is null")?;
        let slot = self.slot(handle).filter(|_| handle & LENT == 0).ok_or(Error::ExpiredContext)?;
        match slot.state.compare_exchange(handle, handle | LENT, Acquire, Relaxed) {
            Ok(_) => {
                let mut loan = Loan { slot, handle, value: None };
                loan.exchange();
                Ok(loan)
            }
            Err(state) if state == handle | LENT => {
                Err(failure(TH_BUSY, "another call is using the process"))
            }
            Err(_) => Err(Error::ExpiredContext.into()),
        }
    }

    /// Ends a handle. The value is dropped last, so its drop may use the table.
    pub(crate) fn remove(&self, handle: usize) -> Result<()> {
        let mut loan = self.lend(handle)?;
        let value = loan.value.take();
        loan.handle = 0;
        drop(loan);
        self.free().handles.extend(handle.checked_add(GENERATION));
        drop(value);
        Ok(())
    }

    #[inline]
    fn slot(&self, handle: usize) -> Option<&Slot<T>> {
        let index = (handle % GENERATION) >> 1;
        let segment = index.checked_ilog2()?;
        self.segments[segment as usize].get()?.get(index - (1 << segment))
    }

    fn vacancy(&self) -> Result<usize> {
        let mut free = self.free();
        if let Some(handle) = free.handles.pop() {
            return Ok(handle);
        }
        let index = free.next;
        Limit::Identifiers.check(index, (1 << INDEX_BITS) - 1)?;
        if index.is_power_of_two() {
            let mut slots = Vec::new();
            free.handles.try_reserve_exact(2 * index)?;
            slots.try_reserve_exact(index)?;
            slots.resize_with(index, || Slot { state: 0.into(), value: None.into() });
            self.segments[index.ilog2() as usize].get_or_init(|| slots);
        }
        free.next += 1;
        Ok(GENERATION | index << 1)
    }

    fn free(&self) -> MutexGuard<'_, Free> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Loan<'_, T> {
    pub(crate) fn handle(&self) -> usize {
        self.handle
    }

    #[inline]
    fn exchange(&mut self) {
        // SAFETY: a slot has one loan at a time, which won it from `Free` or by the swap of its state.
        mem::swap(&mut self.value, unsafe { &mut *self.slot.value.get() });
    }
}

impl<T> Deref for Loan<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.as_deref().expect("a loan has its value")
    }
}

impl<T> DerefMut for Loan<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_deref_mut().expect("a loan has its value")
    }
}

impl<T> Drop for Loan<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.exchange();
        self.slot.state.store(self.handle, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_reused_under_a_new_handle_until_its_generations_run_out() {
        let table = Table::new();
        let first = table.insert('a').unwrap().handle();
        table.remove(first).unwrap();
        assert_eq!(table.free().handles, [first + GENERATION]);

        let last = first | !(GENERATION - 1);
        table.free().handles[0] = last;
        assert_eq!(table.insert('b').unwrap().handle(), last);
        assert!(table.lend(first).is_err() && *table.lend(last).unwrap() == 'b');
        table.remove(last).unwrap();
        assert_eq!(table.insert('c').unwrap().handle(), first + 2);
    }

    #[test]
    fn one_thread_at_a_time_has_a_value() {
        let table = Table::new();
        let handle = table.insert(0).unwrap().handle();
        let count =
            || (0..5000).filter(|_| table.lend(handle).map(|mut it| *it += 1).is_ok()).count();
        let granted = std::thread::scope(|threads| {
            let other = threads.spawn(count);
            count() + other.join().unwrap()
        });
        let loan = table.lend(handle).unwrap();
        assert_eq!(*loan, granted);
        assert!([handle, handle | LENT].iter().all(|&again| table.lend(again).is_err()));
    }
}
