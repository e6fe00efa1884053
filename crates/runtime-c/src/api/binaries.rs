//! Binaries and other bitstrings. Bits count from the most significant one of a byte.

use std::ffi::c_void;

use runtime::Bits;
use term_abi::Word;

use super::results::{hand_over, term_of};
use crate::arguments::{FirstBits, Given, Items, Lasting, Out, Owned, Room, th_release};
use crate::context::answer;
use crate::status::wrong_type;
use crate::{th_process, th_status};

exports!(
    /// A binary with a copy of `len` bytes.
    fn th_make_binary(
        process: *mut th_process,
        (bytes, len): Items<u8>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| Ok(scope.binary(bytes.get()?)?.to_word()))
    }

    /// A bitstring with a copy of the first `bits` bits at `bytes`.
    fn th_make_bitstring(
        process: *mut th_process,
        (bytes, bits): Items<u8, FirstBits>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| Ok(scope.term(bytes.bits()?)?.to_word()))
    }

    /// A binary of your own bytes, with no copy if there are over 64. They must stay as they are until
    /// `release`, which may be null, is called with `data`, which can be as this call ends. After an error
    /// they are still yours.
    fn th_adopt_binary(
        process: *mut th_process,
        (bytes, len): Items<u8, Lasting>,
        (data, release): Owned,
        out: Out<Word>,
    ) -> th_status {
        hand_over(process, data, out, |scope, owner| {
            term_of(scope, scope.runtime().binary_from_owner(bytes.adopt(owner)?))
        })
    }

    /// The `bits` bits from bit `offset` of a bitstring. Over 64 bytes of them share its buffer.
    fn th_slice_bits(
        process: *mut th_process,
        bitstring: Given,
        offset: usize,
        bits: usize,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            Ok(scope.slice_bits(bitstring.term(scope)?, offset, bits)?.to_word())
        })
    }

    /// A bitstring followed by the first `bits` bits at `bytes`. Appending to the result of the last
    /// append takes amortised constant time for each byte.
    fn th_append_bits(
        process: *mut th_process,
        bitstring: Given,
        (bytes, bits): Items<u8, FirstBits>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            Ok(scope.append_bits(bitstring.term(scope)?, bytes.bits()?)?.to_word())
        })
    }

    /// The bytes of a binary, in place until the next safepoint. A slice that starts or ends inside a
    /// byte is `TH_WRONG_TYPE`: read that with `th_get_bitstring`.
    fn th_get_binary(
        process: *mut th_process,
        term: Given,
        bytes: Out<*const u8>,
        len: Out<usize>,
    ) -> th_status {
        answer(process, len, |scope| {
            let whole = term.term(scope)?.as_bits().and_then(Bits::as_bytes);
            let whole = whole.ok_or_else(|| wrong_type("a binary that starts at a byte"))?;
            bytes.checked()?.write(whole.as_ptr());
            Ok(whole.len())
        })
    }

    /// The length in bits of any bitstring, of which it copies as many bytes as fit, padded with zero bits.
    fn th_get_bitstring(
        process: *mut th_process,
        term: Given,
        (bytes, capacity): Room<u8>,
        bits: Out<usize>,
    ) -> th_status {
        answer(process, bits, |scope| {
            let bits: Bits<'_> = term.term(scope)?.to()?;
            bytes.checked()?.fill(bits.bytes());
            Ok(bits.bit_len())
        })
    }
);
