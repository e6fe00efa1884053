//! Splits source text into tokens. `#` starts a comment, and strings take either kind of quote.

use crate::Result;

const KEYWORDS: [&str; 11] =
    ["else", "false", "fn", "for", "if", "in", "let", "nil", "return", "true", "while"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'s> {
    Int(i64),
    Text(&'s str),
    Name(&'s str),
    /// A keyword or punctuation.
    Symbol(&'s str),
    End,
}

/// Each token with its line. The last is `End`.
pub(crate) fn tokens(source: &str) -> Result<Vec<(Token<'_>, u32)>> {
    let (mut tokens, mut number) = (Vec::new(), 0);
    for line in source.trim_start_matches('\u{feff}').lines() {
        number += 1;
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let (token, len) = token(first, rest).map_err(|why| format!("line {number}: {why}"))?;
            tokens.push((token, number));
            rest = rest[len..].trim_start();
        }
    }
    tokens.push((Token::End, number));
    Ok(tokens)
}

/// The token at the start of `text`, and its length.
fn token(first: char, text: &str) -> Result<(Token<'_>, usize)> {
    let word = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
    Ok(match first {
        '0'..='9' => (Token::Int(word.parse()?), word.len()),
        '"' | '\'' => {
            let (inside, _) = text[1..].split_once(first).ok_or("a string has no end")?;
            (Token::Text(inside), inside.len() + 2)
        }
        _ if KEYWORDS.contains(&word) => (Token::Symbol(word), word.len()),
        _ if !word.is_empty() => (Token::Name(word), word.len()),
        '=' | '!' if text[1..].starts_with('=') => (Token::Symbol(&text[..2]), 2),
        _ if "()[]{},:;=<>+-*/%".contains(first) => (Token::Symbol(&text[..1]), 1),
        _ => return Err(format!("unexpected {first:?}").into()),
    })
}
