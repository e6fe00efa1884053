//! Floats as text, and back.

use std::io::{Cursor, Write};

use runtime::Term;

use super::binaries::list_of_bytes;
use super::integer_text::{with_bytes_of_list, write_digits};
use crate::arguments::{binary, bytes, each, small};
use crate::context::Context;
use crate::error::{Error, Result, require};

/// A longer text is `badarg`.
const MAX_CHARACTERS: usize = 255;

type Text = Cursor<[u8; MAX_CHARACTERS]>;

#[derive(Clone, Copy)]
enum Format {
    Scientific(isize),
    Decimals(isize),
    Short,
}

fn written(text: &Text) -> &[u8] {
    &text.get_ref()[..text.position() as usize]
}

fn scientific(text: &mut Text, value: f64, decimals: usize) -> Option<()> {
    write!(text, "{value:.decimals$e}").ok()?;
    let marker = written(text).iter().rposition(|&character| character == b'e')?;
    let exponent: i16 = str::from_utf8(&written(text)[marker + 1..]).ok()?.parse().ok()?;
    text.set_position(marker as u64 + 1);
    write!(text, "{exponent:+03}").ok()
}

/// With few decimals and an exact whole part, OTP scales the fraction and rounds a half up.
fn fixed(text: &mut Text, value: f64, decimals: usize) -> Option<()> {
    let size = value.abs();
    if decimals > 18 || size > (1u64 << f64::MANTISSA_DIGITS) as f64 {
        return write!(text, "{value:.decimals$}").ok();
    }
    let (whole, scale) = (size as i64, 10i64.pow(decimals as u32));
    let scaled = (size - whole as f64) * scale as f64;
    let fraction = scaled as i64 + i64::from(scaled - scaled as i64 as f64 >= 0.5);
    let carry = i64::from(fraction >= scale);
    let mut digits = [b'0'; 40];
    let point = digits.len() - decimals - usize::from(decimals > 0);
    if decimals > 0 {
        write_digits(&mut digits[point + 1..], (fraction - carry * scale) as u64, 10);
        digits[point] = b'.';
    }
    let start = write_digits(&mut digits[..point], (whole + carry) as u64, 10);
    digits[start - 1] = b'-';
    text.write_all(&digits[start - usize::from(value.is_sign_negative())..]).ok()
}

fn print<'h>(
    cx: &Context<'_, 'h>,
    float: Term<'h>,
    options: Term<'h>,
    build: impl FnOnce(&[u8]) -> Result<'h>,
) -> Result<'h> {
    let value = float.as_float().ok_or(Error::BadArg)?;
    let (mut format, mut compact) = (Format::Scientific(20), false);
    each(cx, options, |option| {
        let pair = option.as_array().map(|[name, count]| (name.as_atom(), small(count)));
        match (option.as_atom(), pair) {
            (Some("compact"), _) => compact = true,
            (Some("short"), _) => format = Format::Short,
            (_, Some((Some("decimals"), Some(count)))) => format = Format::Decimals(count),
            (_, Some((Some("scientific"), Some(count)))) => format = Format::Scientific(count),
            _ => return Err(Error::BadArg),
        }
        Ok(())
    })?;
    let mut text = Text::new([0; _]);
    let bounded =
        |count: isize| usize::try_from(count).ok().filter(|&count| count < MAX_CHARACTERS);
    let printed = match format {
        Format::Short => write!(text, "{float}").ok(),
        Format::Scientific(..0) => scientific(&mut text, value, 6),
        Format::Scientific(count) => bounded(count).and_then(|n| scientific(&mut text, value, n)),
        Format::Decimals(count) => bounded(count).and_then(|n| fixed(&mut text, value, n)),
    };
    require(printed.is_some())?;
    let mut text = written(&text);
    if compact && matches!(format, Format::Decimals(1..)) {
        while let [rest @ .., b'0'] = text
            && rest.last() != Some(&b'.')
        {
            text = rest;
        }
    }
    build(text)
}

/// The text after one or more digits.
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let digits = text.iter().take_while(|character| character.is_ascii_digit()).count();
    (digits > 0).then(|| &text[digits..])
}

fn after_sign(text: &[u8]) -> &[u8] {
    if let [b'+' | b'-', rest @ ..] = text { rest } else { text }
}

/// As in OTP, a comma does for the point, and a zero byte ends the text.
fn parse<'h>(cx: &Context<'_, 'h>, text: &[u8]) -> Result<'h> {
    cx.charge(text.len());
    let Some([point @ (b'.' | b','), fraction @ ..]) = after_digits(after_sign(text)) else {
        return Err(Error::BadArg);
    };
    let rest = match after_digits(fraction) {
        Some([b'e' | b'E', exponent @ ..]) => after_digits(after_sign(exponent)),
        rest => rest,
    };
    let Some(rest @ ([] | [0, ..])) = rest else { return Err(Error::BadArg) };
    let (mut number, mut copy) = (&text[..text.len() - rest.len()], Vec::new());
    if *point == b',' {
        copy.try_reserve_exact(number.len())?;
        copy.extend(
            number.iter().map(|&character| if character == b',' { b'.' } else { character }),
        );
        number = &copy;
    }
    let value = str::from_utf8(number).ok().and_then(|number| number.parse::<f64>().ok());
    cx.term(value.filter(|value| value.is_finite()).ok_or(Error::BadArg)?)
}

/// `float_to_list/2`.
///
/// # Errors
/// `badarg` for no float, an unknown option, or a text of over 255 characters.
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn float_to_list<'h>(cx: &Context<'_, 'h>, float: Term<'h>, options: Term<'h>) -> Result<'h> {
    print(cx, float, options, |text| list_of_bytes(cx, text, Term::NIL))
}

/// `float_to_binary/2`.
///
/// ```
/// # use term_ops::*;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// # let cx = Context::new(scope);
/// let options = scope.term([(scope.atom("decimals")?, 2)])?;
/// assert_eq!(erlang::float_to_binary(&cx, scope.term(0.5)?, options)?.to::<&str>()?, "0.50");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// `badarg` for no float, an unknown option, or a text of over 255 characters.
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn float_to_binary<'h>(cx: &Context<'_, 'h>, float: Term<'h>, options: Term<'h>) -> Result<'h> {
    print(cx, float, options, |text| Ok(cx.heap.binary(text)?))
}

/// `list_to_float/1`.
///
/// # Errors
/// `badarg` unless `text` is a list of bytes that spell a finite float, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn list_to_float<'h>(cx: &Context<'_, 'h>, text: Term<'h>) -> Result<'h> {
    with_bytes_of_list(cx, text, |text| parse(cx, text))
}

/// `binary_to_float/1`.
///
/// # Errors
/// `badarg` unless `text` is a binary that spells a finite float, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn binary_to_float<'h>(cx: &Context<'_, 'h>, text: Term<'h>) -> Result<'h> {
    parse(cx, &bytes(binary(text)?)?)
}
