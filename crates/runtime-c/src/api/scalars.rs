//! Numbers and atoms.

use std::ffi::c_char;

use term_abi::Word;

use crate::arguments::{Given, Items, Out, Room};
use crate::context::{answer, in_scope};
use crate::status::wrong_type;
use crate::{th_process, th_status};

exports!(
    /// An integer.
    fn th_make_integer(process: *mut th_process, value: i64, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(scope.integer(value)?.to_word()))
    }

    /// The value of an integer that fits 64 bits.
    fn th_get_integer(process: *mut th_process, term: Given, out: Out<i64>) -> th_status {
        answer(process, out, |scope| Ok(term.term(scope)?.to()?))
    }

    /// An integer of any size, from its absolute value, least significant byte first.
    fn th_make_big_integer(
        process: *mut th_process,
        negative: bool,
        (magnitude, len): Items<u8>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            Ok(scope.integer_from_bytes(negative, magnitude.get()?)?.to_word())
        })
    }

    /// The sign of any integer and the length of its absolute value, of which it copies as much as fits.
    fn th_get_big_integer(
        process: *mut th_process,
        term: Given,
        negative: Out<bool>,
        (magnitude, capacity): Room<u8>,
        len: Out<usize>,
    ) -> th_status {
        answer(process, len, |scope| {
            let (negative, mut magnitude) = (negative.checked()?, magnitude.checked()?);
            let integer = term.term(scope)?.as_integer().ok_or_else(|| wrong_type("an integer"))?;
            negative.write(integer.is_negative());
            magnitude.fill(integer.magnitude_bytes());
            Ok(integer.magnitude_bits().div_ceil(8))
        })
    }

    /// A float, which must be finite.
    fn th_make_float(process: *mut th_process, value: f64, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(scope.float(value)?.to_word()))
    }

    /// The value of a float.
    fn th_get_float(process: *mut th_process, term: Given, out: Out<f64>) -> th_status {
        answer(process, out, |scope| {
            term.term(scope)?.as_float().ok_or_else(|| wrong_type("a float"))
        })
    }

    /// The atom named by `len` bytes of UTF-8. It is a term of every process of the runtime, and never goes stale.
    fn th_make_atom(
        process: *mut th_process,
        (name, len): Items<c_char>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| Ok(scope.atom(name.text()?)?.to_word()))
    }

    /// The name of an atom, in UTF-8 with no terminator. It stays while the runtime lives.
    fn th_get_atom(
        process: *mut th_process,
        term: Given,
        name: Out<*const c_char>,
        len: Out<usize>,
    ) -> th_status {
        in_scope(process, |scope| {
            let (name, len) = (name.checked()?, len.checked()?);
            let text = term.term(scope)?.as_atom().ok_or_else(|| wrong_type("an atom"))?;
            name.write(text.as_ptr().cast());
            len.write(text.len());
            Ok(())
        })
    }
);
