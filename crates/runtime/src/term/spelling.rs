//! How Erlang's `~w` writes atoms and floats.

use std::fmt::{self, Write};
use std::io::Write as _;

const RESERVED: [&str; 29] = [
    "after", "and", "andalso", "band", "begin", "bnot", "bor", "bsl", "bsr", "bxor", "case",
    "catch", "cond", "div", "else", "end", "fun", "if", "let", "maybe", "not", "of", "or",
    "orelse", "receive", "rem", "try", "when", "xor",
];

fn is_bare(name: &str) -> bool {
    let lower = |c| matches!(c, 'a'..='z' | 'ß'..='ÿ') && c != '÷';
    let other = |c| matches!(c, 'A'..='Z' | '0'..='9' | '_' | '@' | 'À'..='Þ') && c != '×';
    name.starts_with(lower)
        && name.chars().all(|c| lower(c) || other(c))
        && !RESERVED.contains(&name)
}

/// Writes an atom, in quotes if it needs them. No control character is written as it is.
pub(super) fn atom(out: &mut impl Write, name: &str) -> fmt::Result {
    if is_bare(name) {
        return out.write_str(name);
    }
    out.write_char('\'')?;
    for c in name.chars() {
        match c {
            '\'' | '\\' => write!(out, "\\{c}"),
            ' '..='~' | '\u{a0}'..='ÿ' => out.write_char(c),
            '\u{8}'..='\r' => write!(out, "\\{}", char::from(b"btnvfr"[c as usize - 8])),
            '\u{1b}' => out.write_str("\\e"),
            '\u{7f}' => out.write_str("\\d"),
            '\0'..='\u{9f}' => write!(out, "\\{:03o}", u32::from(c)),
            _ => write!(out, "\\x{{{:X}}}", u32::from(c)),
        }?;
    }
    out.write_char('\'')
}

/// The fewest digits that read back as `value`, with an exponent. Of two that are equally near, the
/// standard library takes the greater and OTP the even one.
fn shortest(value: f64, buffers: &mut [[u8; 32]; 2]) -> Option<&str> {
    fn text<'a>(buffer: &'a mut [u8], number: fmt::Arguments<'_>) -> Option<&'a str> {
        let mut cursor = std::io::Cursor::new(&mut *buffer);
        cursor.write_fmt(number).ok()?;
        let len = cursor.position() as usize;
        str::from_utf8(&buffer[..len]).ok()
    }
    let [first, second] = buffers;
    let fewest = text(first, format_args!("{value:e}"))?;
    let decimals = fewest.find('e')?.saturating_sub(2);
    if decimals < f64::DIGITS as usize {
        return Some(fewest);
    }
    let even = text(second, format_args!("{value:.decimals$e}"))?;
    Some(if even.parse() == Ok(value) { even } else { fewest })
}

/// Writes the fewest digits that read back as `value`, with an exponent if that is shorter or the
/// value is too large for every integer near it to be a float.
pub(super) fn float(out: &mut impl Write, value: f64) -> fmt::Result {
    let mut buffers = [[0; _]; _];
    let text = shortest(value.abs(), &mut buffers);
    let (mantissa, power) = text.and_then(|text| text.split_once('e')).ok_or(fmt::Error)?;
    let (first, rest) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: isize = power.parse().map_err(|_| fmt::Error)?;
    let sign = if value.is_sign_negative() { "-" } else { "" };

    let decimals = rest.len() as isize;
    let scientific = 2 + decimals.max(1) + 1 + power.len() as isize;
    let plain = exponent.max(0) + 2 + (decimals - exponent).max(1);
    let places = exponent.unsigned_abs();
    if plain > scientific || value.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64 {
        write!(out, "{sign}{first}.{rest:0<1}e{power}")
    } else if exponent < 0 {
        write!(out, "{sign}0.{first:0>places$}{rest}")
    } else {
        let (whole, fraction) = rest.split_at(places.min(rest.len()));
        write!(out, "{sign}{first}{whole:0<places$}.{fraction:0<1}")
    }
}
