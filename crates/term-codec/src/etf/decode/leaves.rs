//! The terms that hold no others.

use runtime::{Bits, Heap, Term};

use super::{Context, Input};
use crate::etf::{Cause, tag};

impl<'h> Context<'_, 'h> {
    /// A term that holds no others, and that the reader's loop does not read itself, after its tag.
    #[inline(never)]
    pub(super) fn leaf(&mut self, tag: u8, input: &mut Input<'_>) -> Result<Term<'h>, Cause> {
        let heap = self.heap;
        let built = match tag {
            tag::ATOM | tag::SMALL_ATOM | tag::ATOM_UTF8 | tag::SMALL_ATOM_UTF8 => {
                return self.atom(tag, input);
            }
            tag::PID | tag::NEW_PID => return self.pid(tag, input),
            tag::PORT | tag::NEW_PORT | tag::V4_PORT => return self.port(tag, input),
            tag::REFERENCE | tag::NEW_REFERENCE | tag::NEWER_REFERENCE => {
                return self.reference(tag, input);
            }
            tag::EXPORT => heap.fun(self.export(input)?, &[]),
            tag::SMALL_BIG | tag::LARGE_BIG => {
                let len =
                    if tag == tag::SMALL_BIG { input.count::<1>() } else { input.count::<4>() }?;
                heap.integer_from_bytes(input.u8()? != 0, input.take(len)?)
            }
            tag::FLOAT => heap.float(float_from_text(input.take(tag::FLOAT_TEXT_BYTES)?)?),
            tag::BIT_BINARY => heap.bitstring(&[bits(input)?]),
            tag::LOCAL => return Err(Cause::LocalFormat),
            _ => return Err(Cause::UnknownTag(tag)),
        };
        built.map_err(Cause::of)
    }
}

#[inline(never)]
pub(super) fn binary<'h>(heap: &Heap<'h>, bytes: &[u8]) -> Result<Term<'h>, Cause> {
    heap.binary(bytes).map_err(Cause::of)
}

#[inline(never)]
pub(super) fn string<'h>(heap: &Heap<'h>, bytes: &[u8]) -> Result<Term<'h>, Cause> {
    let mut few = [Term::NIL; 24];
    let Some(few) = few.get_mut(..bytes.len()) else {
        return heap.list_from_iter(bytes.iter().copied()).map_err(Cause::of);
    };
    few.iter_mut().zip(bytes).for_each(|(term, &byte)| *term = byte.into());
    heap.list(few).map_err(Cause::of)
}

/// The integer in the first `len` of 16 or more bytes, by one load.
#[inline(never)]
pub(super) fn short_integer<'h>(
    heap: &Heap<'h>,
    negative: bool,
    bytes: &[u8],
    len: u8,
) -> Result<Term<'h>, Cause> {
    let all = bytes.first_chunk().copied().map_or(0, u128::from_le_bytes);
    let magnitude = all & !u128::MAX.unbounded_shl(8 * u32::from(len));
    let limbs: [usize; 16 / size_of::<usize>()] =
        std::array::from_fn(|index| (magnitude >> (index as u32 * usize::BITS)) as usize);
    heap.integer_from_limbs(negative, &limbs).map_err(Cause::of)
}

fn float_from_text(field: &[u8]) -> Result<f64, Cause> {
    let text = field.split(|&byte| byte == 0).next().and_then(|text| str::from_utf8(text).ok());
    text.and_then(|text| text.parse().ok()).ok_or(Cause::Expected("a float in decimal"))
}

fn bits<'a>(input: &mut Input<'a>) -> Result<Bits<'a>, Cause> {
    let (len, last) = (input.count::<4>()?, input.u8()?);
    let unused = match (len, last) {
        (0, 0) => 0,
        (1.., 1..=8) => 8 - usize::from(last),
        _ => return Err(Cause::Expected("1 to 8 bits in a bitstring's last byte")),
    };
    let bits = Bits::new(input.take(len)?).and_then(|all| all.slice(0, all.bit_len() - unused));
    bits.ok_or(Cause::Expected("a bitstring whose length in bits fits a word"))
}
