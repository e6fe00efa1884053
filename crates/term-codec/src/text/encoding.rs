//! A file's bytes as characters, by Erlang's rule: UTF-8 unless a comment says otherwise.

use std::borrow::Cow;

use super::error::{ParseError, at, syntax};

const NOT_UTF8: &str =
    "the text is not UTF-8: save it as UTF-8, or declare Latin-1 with `% coding: latin-1`";

pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.split(|&byte| byte == b'\n').take(2).find_map(declares_latin1) == Some(true) {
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

/// Whether a comment on this line names Latin-1; `None` if it names no encoding.
fn declares_latin1(line: &[u8]) -> Option<bool> {
    let comment = &line[line.iter().position(|&byte| byte == b'%')?..];
    (0..comment.len()).find_map(|start| {
        let rest = comment[start..].strip_prefix(b"coding")?.trim_ascii_start();
        let name = rest.strip_prefix(b":").or(rest.strip_prefix(b"="))?.trim_ascii_start();
        let (first, rest) = name.split_at(name.len().min("latin-1".len()));
        let is_word = |bytes: &[u8]| bytes.first().is_some_and(u8::is_ascii_alphanumeric);
        is_word(name).then(|| first.eq_ignore_ascii_case(b"latin-1") && !is_word(rest))
    })
}
