//! How Erlang's `~w` writes atoms and floats.

use std::fmt::{self, Write};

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

/// A short ASCII text. A float has up to 17 digits, and is written with no more zeros than an exponent
/// would take.
#[derive(Default)]
struct Short {
    bytes: [u8; 32],
    len: usize,
}

impl Short {
    #[inline]
    fn push(&mut self, byte: u8) {
        self.bytes[self.len] = byte;
        self.len += 1;
    }
}

/// The digits of a number with no sign, with no zero at either end but for 0 itself, and the power of
/// ten of the first.
fn significant(text: &str) -> Option<(Short, isize)> {
    let (mut digits, mut whole, mut zeros, mut power) = (Short::default(), None, 0, 0);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'.' => whole = Some(index),
            b'e' => {
                (whole, power) = (whole.or(Some(index)), text[index + 1..].parse().ok()?);
                break;
            }
            b'0' if digits.len == 0 => zeros += 1,
            digit => digits.push(digit),
        }
    }
    if digits.len == 0 {
        digits.push(b'0');
        return Some((digits, 0));
    }
    digits.len = digits.bytes[..digits.len].iter().rposition(|&digit| digit != b'0')? + 1;
    Some((digits, power + whole? as isize - 1 - zeros))
}

/// Writes the fewest digits that read back as `value`, with an exponent if that is shorter or the
/// value is too large for every integer near it to be a float.
pub(super) fn float(out: &mut impl Write, value: f64) -> fmt::Result {
    // Of two numbers that are equally near, this takes the even one, as OTP does.
    let mut buffer = zmij::Buffer::new();
    let fewest = buffer.format_finite(value);
    // A fraction with no zeros to leave out is shortest as it stands.
    if (0.1..1e15).contains(&value.abs())
        && !fewest.ends_with('0')
        && !fewest.bytes().any(|byte| byte == b'e')
    {
        return out.write_str(fewest);
    }
    let (digits, exponent) = significant(fewest.trim_start_matches('-')).ok_or(fmt::Error)?;
    let decimals = digits.len as isize - 1;
    let power_len =
        exponent.unsigned_abs().max(1).ilog10() as isize + 1 + isize::from(exponent < 0);
    let scientific = 2 + decimals.max(1) + 1 + power_len;
    let plain = exponent.max(0) + 2 + (decimals - exponent).max(1);
    let has_power = plain > scientific || value.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64;

    // The digit at `units` comes before the point, and zeros stand where there is none.
    let (units, mut text) = (if has_power { 0 } else { exponent }, Short::default());
    if value.is_sign_negative() {
        text.push(b'-');
    }
    for index in units.min(0)..decimals.max(units + 1) + 1 {
        text.push(*digits.bytes[..digits.len].get(index as usize).unwrap_or(&b'0'));
        if index == units {
            text.push(b'.');
        }
    }
    out.write_str(str::from_utf8(&text.bytes[..text.len]).map_err(|_| fmt::Error)?)?;
    if has_power { write!(out, "e{exponent}") } else { Ok(()) }
}
