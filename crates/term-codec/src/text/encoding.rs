//! A file's bytes as characters, by Erlang's rule: UTF-8 unless a comment says otherwise.

use std::borrow::Cow;

use super::error::{ParseError, at, syntax};

const NOT_UTF8: &str =
    "the text is not UTF-8: save it as UTF-8, or declare Latin-1 with `% coding: latin-1`";

const DECLARATION_BYTES: usize = 512;

pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if declares_latin1(bytes) {
        let mut text = String::new();
        let len = bytes.iter().map(|&byte| char::from(byte).len_utf8()).sum();
        text.try_reserve_exact(len).map_err(|error| at(0)(error).locate(""))?;
        text.extend(bytes.iter().copied().map(char::from));
        return Ok(Cow::Owned(text));
    }
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| {
        let valid = str::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default();
        syntax(valid.len(), NOT_UTF8).locate(valid)
    })
}

/// OTP's rule: the first `coding:` or `coding=` after a `%` decides, in the first two lines and
/// [`DECLARATION_BYTES`]. Only spaces may stand around the sign.
fn declares_latin1(bytes: &[u8]) -> bool {
    fn after_spaces(bytes: &[u8]) -> &[u8] {
        &bytes[bytes.iter().take_while(|&&byte| byte == b' ').count()..]
    }
    let start = &bytes[..bytes.len().min(DECLARATION_BYTES)];
    let declared = start.split_inclusive(|&byte| byte == b'\n').take(2).find_map(|line| {
        let comment = &line[line.iter().position(|&byte| byte == b'%')?..];
        (0..comment.len()).find_map(|at| {
            match after_spaces(comment[at..].strip_prefix(b"coding")?) {
                [b':' | b'=', rest @ ..] => Some(after_spaces(rest)),
                _ => None,
            }
        })
    });
    let rest = declared.unwrap_or_default();
    let end = rest.iter().position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-');
    // A name that runs to the last of those bytes is not known to have ended.
    let end = end.or((start.len() < DECLARATION_BYTES).then_some(rest.len()));
    let mut parts = rest[..end.unwrap_or(0)].split(|&byte| byte == b'-');
    parts.next().is_some_and(|part| part.eq_ignore_ascii_case(b"latin"))
        && parts.next() == Some(b"1")
}
