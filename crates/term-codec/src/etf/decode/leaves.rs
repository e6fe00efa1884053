//! The terms that hold no others.

use runtime::{Bits, Term};

use super::{Context, Input};
use crate::etf::{Cause, tag};

impl<'h> Context<'_, 'h> {
    /// Any term that holds no others, after its tag. The commonest need no call.
    #[inline(always)]
    pub(super) fn common_leaf(
        &mut self,
        tag: u8,
        input: &mut Input<'_>,
    ) -> Result<Term<'h>, Cause> {
        match (tag, input.0) {
            (tag::SMALL_INTEGER, _) => return input.u8().map(Term::from),
            (tag::INTEGER, _) => {
                return self
                    .heap
                    .integer(i32::from_be_bytes(input.array()?).into())
                    .map_err(Cause::of);
            }
            (tag::NIL, _) => return Ok(Term::NIL),
            (tag::SMALL_ATOM_UTF8, [len, name @ ..]) => {
                if let Some(atom) = self.atoms.short(self.heap, name, (*len).into()) {
                    input.0 = &name[usize::from(*len)..];
                    return Ok(atom);
                }
            }
            _ => {}
        }
        // The call gets a copy, so that the loop's input can stay in registers.
        let mut rest = *input;
        let term = self.leaf(tag, &mut rest)?;
        *input = rest;
        Ok(term)
    }

    #[inline(never)]
    fn leaf(&mut self, tag: u8, input: &mut Input<'_>) -> Result<Term<'h>, Cause> {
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
            tag::NEW_FLOAT => heap.float(f64::from_be_bytes(input.array()?)),
            tag::FLOAT => heap.float(float_from_text(input.take(tag::FLOAT_TEXT_BYTES)?)?),
            tag::STRING => heap.list_from_iter(input.counted::<2>()?.iter().copied()),
            tag::BINARY => heap.binary(input.counted::<4>()?),
            tag::BIT_BINARY => heap.bitstring(&[bits(input)?]),
            tag::LOCAL => return Err(Cause::LocalFormat),
            _ => return Err(Cause::UnknownTag(tag)),
        };
        built.map_err(Cause::of)
    }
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
