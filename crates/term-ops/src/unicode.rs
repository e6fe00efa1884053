//! The conversions of `unicode`.
//!
//! Text that is wrong gives `{error, Converted, Rest}`, and text that ends inside a character
//! `{incomplete, Converted, Bytes}`. `Rest` has OTP's characters and bytes, but where a character is
//! split between binaries, they may be nested and grouped otherwise.

use runtime::Term;
use simdutf8::compat::from_utf8;

use crate::arguments::{binary, bytes, character};
use crate::context::{Context, Name};
use crate::encoding::{Decoded, Encoding, Order};
use crate::erlang::binaries::list_of_bytes;
use crate::error::{Error, Result, require};
use crate::gather::Gather;
use crate::walk::{Tails, Visit, advance, nested_rest};
use crate::writer::Writer;

fn encoding<'h>(term: Term<'h>) -> Result<'h, Encoding> {
    let (name, order) = match term.as_array() {
        Some([name, order]) => (name, Some(order.as_atom())),
        None => (term, None),
    };
    let wide = match order {
        None | Some(Some("big")) => Order::Big,
        Some(Some("little")) => Order::Little,
        _ => return Err(Error::BadArg),
    };
    match (name.as_atom(), order) {
        (Some("unicode" | "utf8"), None) => Ok(Encoding::Utf8),
        (Some("latin1"), None) => Ok(Encoding::Latin1),
        (Some("utf16"), _) => Ok(Encoding::Utf16(wide)),
        (Some("utf32"), _) => Ok(Encoding::Utf32(wide)),
        _ => Err(Error::BadArg),
    }
}

/// Where the characters go.
trait Sink<'h> {
    fn character(&mut self, character: char) -> Result<'h, ()>;
    fn finish(&mut self) -> Result<'h>;

    #[inline]
    fn text(&mut self, text: &str) -> Result<'h, ()> {
        text.chars().try_for_each(|character| self.character(character))
    }
}

impl<'h> Sink<'h> for (Writer<'_, 'h>, Encoding) {
    #[inline(always)]
    fn character(&mut self, character: char) -> Result<'h, ()> {
        match self.1.encode(character) {
            (byte, 8) => self.0.byte(byte as u8),
            (field, bits) => self.0.integer(field, bits),
        }
    }

    fn finish(&mut self) -> Result<'h> {
        self.0.finish()
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<'h, ()> {
        match self.1 {
            Encoding::Utf8 => self.0.bytes(text.as_bytes()),
            _ => text.chars().try_for_each(|character| self.character(character)),
        }
    }
}

impl<'h> Sink<'h> for (Gather<Term<'h>>, &Context<'_, 'h>) {
    #[inline(always)]
    fn character(&mut self, character: char) -> Result<'h, ()> {
        self.0.push(self.1.heap, character.into())
    }

    fn finish(&mut self) -> Result<'h> {
        Ok(self.1.heap.list(&self.0)?)
    }
}

struct Conversion<'a, 'h, S> {
    cx: &'a Context<'a, 'h>,
    from: Encoding,
    /// A greater character is an error.
    greatest: char,
    sink: S,
    /// The first `pending` of these are the start of a character that the last binary ended in.
    split: [u8; 4],
    pending: usize,
}

impl<'a, 'h, S: Sink<'h>> Conversion<'a, 'h, S> {
    #[inline]
    fn run(
        cx: &'a Context<'a, 'h>,
        data: Term<'h>,
        from: Encoding,
        to: Encoding,
        sink: S,
    ) -> Result<'h> {
        let greatest = if [from, to].contains(&Encoding::Latin1) { '\u{ff}' } else { char::MAX };
        let mut this = Conversion { cx, from, greatest, sink, split: [0; _], pending: 0 };
        let (mut rest, mut tails, mut steps) = (data, Tails::new(), 0);
        let unconverted = loop {
            let before = rest;
            steps += 1;
            match advance(&mut rest, &mut tails)? {
                Visit::Element(element)
                    if let Some(next) = character(element)
                        && next <= greatest
                        && this.pending == 0 =>
                {
                    this.sink.character(next)?
                }
                Visit::Element(element) if element.as_integer().is_some() => break Some(before),
                Visit::Element(element) if let Some(left) = this.binary(element)? => {
                    break Some(cx.heap.cons(left, rest)?);
                }
                Visit::Tail(tail) if let Some(left) = this.binary(tail)? => break Some(left),
                Visit::End => break None,
                _ => {}
            }
        };
        cx.charge(steps);
        let split = || cx.heap.binary(&this.split[..this.pending]);
        let Some(unconverted) = unconverted else {
            let converted = this.sink.finish()?;
            return match this.pending {
                0 => Ok(converted),
                _ => cx.term((cx.atom(Name::Incomplete)?, converted, split())),
            };
        };
        let mut rest = nested_rest(cx.heap, unconverted, &mut tails)?;
        check_types(cx, rest)?;
        if this.pending > 0 {
            rest = cx.heap.list(&[split()?, rest])?;
        }
        cx.term((Term::ERROR, this.sink.finish()?, rest))
    }

    /// Converts a binary, and returns what is left of it from an error on.
    fn binary(&mut self, term: Term<'h>) -> Result<'h, Option<Term<'h>>> {
        let whole = bytes(binary(term)?)?;
        let mut rest = &whole[..];
        self.cx.charge(rest.len() / 2);
        if self.pending > 0 {
            let len = (self.pending + rest.len()).min(self.split.len());
            self.split[self.pending..len].copy_from_slice(&rest[..len - self.pending]);
            match self.from.decode(&self.split[..len]) {
                Decoded::Character(next, len) if next <= self.greatest => {
                    self.sink.character(next)?;
                    rest = &rest[len - std::mem::take(&mut self.pending)..];
                }
                Decoded::Incomplete => (self.pending, rest) = (len, &[]),
                _ => return Ok(Some(term)),
            }
        }
        if self.from == Encoding::Utf8 && self.greatest == char::MAX
            || rest.is_ascii() && matches!(self.from, Encoding::Utf8 | Encoding::Latin1)
        {
            let valid = from_utf8(rest).or_else(|error| from_utf8(&rest[..error.valid_up_to()]));
            let valid = valid.unwrap_or_default();
            self.sink.text(valid)?;
            rest = &rest[valid.len()..];
        }
        while !rest.is_empty() {
            match self.from.decode(rest) {
                Decoded::Character(next, len) if next <= self.greatest => {
                    self.sink.character(next)?;
                    rest = &rest[len..];
                }
                Decoded::Incomplete => {
                    self.pending = rest.len();
                    self.split[..rest.len()].copy_from_slice(rest);
                    break;
                }
                _ => {
                    return Ok(Some(self.cx.heap.slice(
                        term,
                        whole.len() - rest.len(),
                        rest.len(),
                    )?));
                }
            }
        }
        Ok(None)
    }
}

/// A term that is no character data is `badarg` even after an error.
fn check_types<'h>(cx: &Context<'_, 'h>, mut rest: Term<'h>) -> Result<'h, ()> {
    let mut tails = Tails::new();
    loop {
        cx.charge(1);
        match advance(&mut rest, &mut tails)? {
            Visit::Element(element) if element.as_integer().is_some() => {}
            Visit::Element(leaf) | Visit::Tail(leaf) => require(binary(leaf).is_ok())?,
            Visit::Nesting => {}
            Visit::End => return Ok(()),
        }
    }
}

/// `unicode:characters_to_binary/3`.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let utf8 = scope.atom("utf8")?;
/// let text = unicode::characters_to_binary(&cx, scope.term(['n', 'é'])?, utf8, utf8)?;
/// assert_eq!(text.to::<&str>()?, "né");
/// let cut = unicode::characters_to_binary(&cx, scope.binary(&[b'n', 0xc3])?, utf8, utf8)?;
/// assert_eq!(cut.as_array::<3>().and_then(|[tag, ..]| tag.as_atom()), Some("incomplete"));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` for an unknown encoding or a term that is no character data, `system_limit` for too
/// large a result, or [`Exhausted`](crate::Error::Exhausted) if memory runs out. Wrong text is a
/// result, and no error.
pub fn characters_to_binary<'h>(
    cx: &Context<'_, 'h>,
    data: Term<'h>,
    from: Term<'h>,
    to: Term<'h>,
) -> Result<'h> {
    to_binary(cx, data, encoding(from)?, encoding(to)?)
}

pub(crate) fn to_utf8<'h>(cx: &Context<'_, 'h>, data: Term<'h>, from: Term<'h>) -> Result<'h> {
    to_binary(cx, data, encoding(from)?, Encoding::Utf8)
}

pub(crate) fn to_binary<'h>(
    cx: &Context<'_, 'h>,
    data: Term<'h>,
    from: Encoding,
    to: Encoding,
) -> Result<'h> {
    if let Some(bytes) = data.as_bits().and_then(|bits| bits.as_bytes()) {
        cx.charge_bytes(bytes.len());
        match (from, to) {
            (Encoding::Latin1, Encoding::Latin1) => return Ok(data),
            (Encoding::Utf8, Encoding::Utf8) if from_utf8(bytes).is_ok() => return Ok(data),
            _ => {}
        }
    }
    Conversion::run(cx, data, from, to, (Writer::new(cx.heap, 0), to))
}

/// `unicode:characters_to_list/2`.
///
/// # Errors
/// `badarg` for an unknown encoding or a term that is no character data, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out. Wrong text is a result, and no error.
pub fn characters_to_list<'h>(cx: &Context<'_, 'h>, data: Term<'h>, from: Term<'h>) -> Result<'h> {
    to_list(cx, data, encoding(from)?)
}

pub(crate) fn to_list<'h>(cx: &Context<'_, 'h>, data: Term<'h>, from: Encoding) -> Result<'h> {
    match data.as_bits().and_then(|bits| bits.as_bytes()) {
        Some(bytes) if from == Encoding::Latin1 || from == Encoding::Utf8 && bytes.is_ascii() => {
            list_of_bytes(cx, bytes, Term::NIL)
        }
        _ => Conversion::run(cx, data, from, Encoding::Utf8, (Gather::new(Term::NIL), cx)),
    }
}

/// `unicode:bin_is_7bit/1`, on which OTP's `unicode` stands.
pub(crate) fn bin_is_7bit<'h>(cx: &Context<'_, 'h>, term: Term<'h>) -> Result<'h> {
    let Ok(bits) = binary(term) else { return Ok(Term::FALSE) };
    cx.charge_bytes(bits.byte_len());
    Ok(bytes(bits)?.is_ascii().into())
}
