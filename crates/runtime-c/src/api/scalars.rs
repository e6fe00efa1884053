//! Numbers and atoms.

use std::ffi::c_char;

use runtime::raw;
use term_abi::Word;

use crate::context::{answer, in_scope};
use crate::pointers::{Buffer, checked, items, text};
use crate::status::wrong_type;
use crate::{th_process, th_status};

/// An integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_integer(
    process: *mut th_process,
    value: i64,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(scope.integer(value)?.to_word()))
}

/// The value of an integer that fits 64 bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_integer(
    process: *mut th_process,
    term: Word,
    out: *mut i64,
) -> th_status {
    answer(process, out, |scope| Ok(raw::term(scope, term)?.to()?))
}

/// An integer of any size, from its absolute value, least significant byte first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_big_integer(
    process: *mut th_process,
    negative: bool,
    magnitude: *const u8,
    len: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(scope.integer_from_bytes(negative, items(magnitude, len)?)?.to_word())
    })
}

/// The sign of any integer and the length of its absolute value, of which it copies as much as fits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_big_integer(
    process: *mut th_process,
    term: Word,
    negative: *mut bool,
    magnitude: *mut u8,
    capacity: usize,
    len: *mut usize,
) -> th_status {
    answer(process, len, |scope| {
        let (negative, magnitude) = (checked(negative)?, Buffer::new(magnitude, capacity)?);
        let integer =
            raw::term(scope, term)?.as_integer().ok_or_else(|| wrong_type("an integer"))?;
        negative.write(integer.is_negative());
        magnitude.fill(integer.magnitude_bytes());
        Ok(integer.magnitude_bits().div_ceil(8))
    })
}

/// A float, which must be finite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_float(
    process: *mut th_process,
    value: f64,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(scope.float(value)?.to_word()))
}

/// The value of a float.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_float(
    process: *mut th_process,
    term: Word,
    out: *mut f64,
) -> th_status {
    answer(process, out, |scope| {
        raw::term(scope, term)?.as_float().ok_or_else(|| wrong_type("a float"))
    })
}

/// The atom named by `len` bytes of UTF-8. It is a term of every process of the runtime, and never goes stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_atom(
    process: *mut th_process,
    name: *const c_char,
    len: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(scope.atom(text(name, len)?)?.to_word()))
}

/// The name of an atom, in UTF-8 with no terminator. It stays while the runtime lives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_atom(
    process: *mut th_process,
    term: Word,
    name: *mut *const c_char,
    len: *mut usize,
) -> th_status {
    in_scope(process, |scope| {
        let (name, len) = (checked(name)?, checked(len)?);
        let text = raw::term(scope, term)?.as_atom().ok_or_else(|| wrong_type("an atom"))?;
        name.write(text.as_ptr().cast());
        len.write(text.len());
        Ok(())
    })
}
