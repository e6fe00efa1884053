//! The caller's pointers. Null and misaligned ones are refused before anything changes.
//!
//! Results are written last and through raw pointers, so one may overwrite an argument, a register
//! or a slot of the stack.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;
use std::slice;

use crate::status::{Result, ensure, failure};
use crate::th_status::{TH_BAD_ARGUMENT, TH_NULL_POINTER};

#[inline]
pub(crate) fn checked<T>(pointer: *const T) -> Result<NonNull<T>> {
    ensure(pointer.is_aligned(), TH_BAD_ARGUMENT, "a pointer is misaligned")?;
    NonNull::new(pointer.cast_mut()).ok_or_else(|| failure(TH_NULL_POINTER, "a pointer is null"))
}

/// An array, which may be null if it is empty.
pub(crate) fn checked_array<T>(start: *const T, len: usize) -> Result<NonNull<T>> {
    ensure(len <= isize::MAX as usize / size_of::<T>(), TH_BAD_ARGUMENT, "a count is too large")?;
    if len == 0 { Ok(NonNull::dangling()) } else { checked(start) }
}

/// # Safety
/// Unless it is null, `start` has `len` items that stay as they are for `'a`.
#[inline]
pub(crate) unsafe fn items<'a, T>(start: *const T, len: usize) -> Result<&'a [T]> {
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(checked_array(start, len)?.as_ptr(), len) })
}

/// # Safety
/// As for [`items`].
pub(crate) unsafe fn text<'a>(start: *const c_char, len: usize) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    let bytes = unsafe { items(start.cast(), len) }?;
    str::from_utf8(bytes).map_err(|error| failure(TH_BAD_ARGUMENT, error))
}

/// # Safety
/// Unless it is null, `start` is a C string that stays as it is for `'a`.
pub(crate) unsafe fn c_string<'a>(start: *const c_char) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    unsafe { text(start, CStr::from_ptr(checked(start)?.as_ptr()).count_bytes()) }
}

/// The caller's room for bytes.
pub(crate) struct Buffer(NonNull<u8>, usize);

impl Buffer {
    pub(crate) fn new(start: *mut u8, capacity: usize) -> Result<Buffer> {
        Ok(Buffer(checked_array(start, capacity)?, capacity))
    }

    /// Writes as many of `bytes` as fit.
    ///
    /// # Safety
    /// The buffer is valid for its capacity.
    pub(crate) unsafe fn fill(self, bytes: impl Iterator<Item = u8>) {
        for (index, byte) in bytes.take(self.1).enumerate() {
            // SAFETY: the index is below the capacity.
            unsafe { self.0.add(index).write(byte) };
        }
    }
}
