//! The caller's pointers. Null and misaligned ones are refused before anything changes.
//!
//! Results are written last and through raw pointers, so one may overwrite an argument, a register
//! or a slot of the stack.

use std::ffi::c_char;
use std::marker::PhantomData;
use std::ptr::NonNull;

use runtime::{Bits, Error, Limit};

use super::Promised;
use crate::status::{Result, ensure, failure};
use crate::th_status::{TH_BAD_ARGUMENT, TH_NULL_POINTER};

/// Null, or valid for a write.
pub(crate) type Out<'call, T> = Promised<'call, (*mut T,)>;
/// Null, or valid for writes of the count beside it.
pub(crate) type Room<'call, T> = Promised<'call, (*mut T, usize)>;
/// Null, or a value that stays as it is.
pub(crate) type In<'call, T> = Promised<'call, (*const T,)>;
/// Null, or as many items as the count beside it, which stay as they are.
pub(crate) type Items<'call, T, Meaning = ()> = Promised<'call, (*const T, usize), Meaning>;

/// Of [`Items`]: the count is of bits.
pub(crate) enum FirstBits {}

/// Room that has been checked, for results.
pub(crate) struct Place<'call, T> {
    start: NonNull<T>,
    capacity: usize,
    call: PhantomData<&'call ()>,
}

#[inline]
pub(crate) fn checked<T>(pointer: *const T) -> Result<NonNull<T>> {
    ensure(pointer.is_aligned(), TH_BAD_ARGUMENT, "a pointer is misaligned")?;
    NonNull::new(pointer.cast_mut()).ok_or_else(|| failure(TH_NULL_POINTER, "a pointer is null"))
}

/// An array may be null if it is empty.
#[inline]
fn checked_array<T>(start: *const T, len: usize) -> Result<NonNull<T>> {
    ensure(len <= isize::MAX as usize / size_of::<T>(), TH_BAD_ARGUMENT, "a count is too large")?;
    if len == 0 { Ok(NonNull::dangling()) } else { checked(start) }
}

impl<'call, T> Items<'call, T> {
    #[inline]
    pub(crate) fn get(&self) -> Result<&'call [T]> {
        let (start, len) = self.0;
        let items = NonNull::slice_from_raw_parts(checked_array(start, len)?, len);
        // SAFETY: the pointer is aligned and the size fits an `isize`, as just checked, and `Items`
        // has that many that nothing writes during the call.
        Ok(unsafe { items.as_ref() })
    }
}

impl<'call, T> In<'call, T> {
    pub(crate) fn get(&self) -> Result<&'call T> {
        Ok(&Self::items((self.0.0, 1)).get()?[0])
    }
}

impl<'call> Items<'call, c_char> {
    pub(crate) fn text(&self) -> Result<&'call str> {
        let bytes = Self::items((self.0.0.cast(), self.0.1)).get()?;
        str::from_utf8(bytes).map_err(|error| failure(TH_BAD_ARGUMENT, error))
    }
}

impl<'call> Items<'call, u8, FirstBits> {
    pub(crate) fn bits(&self) -> Result<Bits<'call>> {
        let (start, bits) = self.0;
        let bytes = Self::items((start, bits.div_ceil(8))).get()?;
        let too_long = || Error::from(Limit::BinaryBytes.exceeded(bytes.len(), usize::MAX / 8));
        Ok(Bits::new(bytes).and_then(|all| all.slice(0, bits)).ok_or_else(too_long)?)
    }
}

impl<'call, T> Room<'call, T> {
    pub(crate) fn capacity(&self) -> usize {
        self.0.1
    }

    #[inline]
    pub(crate) fn checked(self) -> Result<Place<'call, T>> {
        let (start, capacity) = self.0;
        Ok(Place { start: checked_array(start, capacity)?, capacity, call: PhantomData })
    }
}

impl<'call, T> Out<'call, T> {
    #[inline]
    pub(crate) fn checked(self) -> Result<Place<'call, T>> {
        Ok(Place { start: checked(self.0.0)?, capacity: 1, call: PhantomData })
    }
}

impl<T> Place<'_, T> {
    /// Writes the next result, unless there is no room left.
    #[inline]
    pub(crate) fn push(&mut self, value: T) {
        if let Some(left) = self.capacity.checked_sub(1) {
            // SAFETY: `start` is aligned and has room for `capacity` more, which is not 0. So the
            // next item is inside that room, or is its end.
            unsafe {
                self.start.write(value);
                self.start = self.start.add(1);
            }
            self.capacity = left;
        }
    }

    /// Writes the one result.
    #[inline]
    pub(crate) fn write(mut self, value: T) {
        self.push(value);
    }

    /// Writes as many of `values` as fit.
    pub(crate) fn fill(&mut self, values: impl IntoIterator<Item = T>) {
        values.into_iter().take(self.capacity).for_each(|value| self.push(value));
    }

    /// How many more results fit.
    pub(crate) fn left(&self) -> usize {
        self.capacity
    }
}
