//! Binaries and other bitstrings. Bits count from the most significant one of a byte.

use std::ffi::c_void;

use runtime::{Bits, Error, Limit, raw};
use term_abi::Word;

use super::identifiers::{Foreign, hand_over};
use super::term_of;
use crate::context::answer;
use crate::pointers::{Buffer, checked, items};
use crate::status::{Result, wrong_type};
use crate::{th_process, th_release, th_status};

/// Bytes that stay as they are until their owner is dropped.
struct Adopted {
    bytes: &'static [u8],
    _owner: Foreign,
}

impl AsRef<[u8]> for Adopted {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

unsafe fn first_bits<'a>(bytes: *const u8, bits: usize) -> Result<Bits<'a>> {
    let bytes = items(bytes, bits.div_ceil(8))?;
    let too_long = || Error::from(Limit::BinaryBytes.exceeded(bytes.len(), usize::MAX / 8));
    Ok(Bits::new(bytes).and_then(|all| all.slice(0, bits)).ok_or_else(too_long)?)
}

/// A binary with a copy of `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_binary(
    process: *mut th_process,
    bytes: *const u8,
    len: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(scope.binary(items(bytes, len)?)?.to_word()))
}

/// A bitstring with a copy of the first `bits` bits at `bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_bitstring(
    process: *mut th_process,
    bytes: *const u8,
    bits: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(scope.term(first_bits(bytes, bits)?)?.to_word()))
}

/// A binary of your own bytes, with no copy if there are over 64. They must stay as they are until
/// `release`, which may be null, is called with `data`, which can be as this call ends. After an error
/// they are still yours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_adopt_binary(
    process: *mut th_process,
    bytes: *const u8,
    len: usize,
    data: *mut c_void,
    release: th_release,
    out: *mut Word,
) -> th_status {
    hand_over(process, (data, release), out, |scope, _owner| {
        let adopted = Adopted { bytes: items(bytes, len)?, _owner };
        term_of(scope, scope.runtime().binary_from_owner(adopted))
    })
}

/// The `bits` bits from bit `offset` of a bitstring. Over 64 bytes of them share its buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_slice_bits(
    process: *mut th_process,
    bitstring: Word,
    offset: usize,
    bits: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(scope.slice_bits(raw::term(scope, bitstring)?, offset, bits)?.to_word())
    })
}

/// A bitstring followed by the first `bits` bits at `bytes`. Appending to the result of the last
/// append takes amortised constant time for each byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_append_bits(
    process: *mut th_process,
    bitstring: Word,
    bytes: *const u8,
    bits: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(scope.append_bits(raw::term(scope, bitstring)?, first_bits(bytes, bits)?)?.to_word())
    })
}

/// The bytes of a binary, in place until the next safepoint. A slice that starts or ends inside a
/// byte is `TH_WRONG_TYPE`: read that with `th_get_bitstring`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_binary(
    process: *mut th_process,
    term: Word,
    bytes: *mut *const u8,
    len: *mut usize,
) -> th_status {
    answer(process, len, |scope| {
        let whole = raw::term(scope, term)?.as_bits().and_then(Bits::as_bytes);
        let whole = whole.ok_or_else(|| wrong_type("a binary that starts at a byte"))?;
        checked(bytes)?.write(whole.as_ptr());
        Ok(whole.len())
    })
}

/// The length in bits of any bitstring, of which it copies as many bytes as fit, padded with zero bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_bitstring(
    process: *mut th_process,
    term: Word,
    buffer: *mut u8,
    capacity: usize,
    bits: *mut usize,
) -> th_status {
    answer(process, bits, |scope| {
        let bits: Bits<'_> = raw::term(scope, term)?.to()?;
        Buffer::new(buffer, capacity)?.fill(bits.bytes());
        Ok(bits.bit_len())
    })
}
