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

/// Writes the fewest digits that read back as `value`, with an exponent if that is shorter or the
/// value is too large for every integer near it to be a float.
pub(super) fn float(out: &mut impl Write, value: f64) -> fmt::Result {
    let mut buffer = std::io::Cursor::new([0; 32]);
    write!(buffer, "{:e}", value.abs()).map_err(|_| fmt::Error)?;
    let text = str::from_utf8(&buffer.get_ref()[..buffer.position() as usize]);
    let (mantissa, power) = text.ok().and_then(|text| text.split_once('e')).ok_or(fmt::Error)?;
    let exponent: isize = power.parse().map_err(|_| fmt::Error)?;

    let decimals = mantissa.len().saturating_sub(2) as isize;
    let scientific = 2 + decimals.max(1) + 1 + power.len() as isize;
    let plain = exponent.max(0) + 2 + (decimals - exponent).max(1);
    if plain > scientific || value.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64 {
        let (sign, point) =
            (if value < 0.0 { "-" } else { "" }, if decimals > 0 { "" } else { ".0" });
        write!(out, "{sign}{mantissa}{point}e{power}")
    } else if value.fract() == 0.0 {
        write!(out, "{value:.1}")
    } else {
        write!(out, "{value}")
    }
}
