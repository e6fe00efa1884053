//! Cuts text into tokens.

use runtime::{Heap, Term};

use super::error::{Fault, at, syntax};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'h> {
    /// A number, character, atom or binary sigil.
    Constant(Term<'h>),
    /// The list of a string's characters.
    String(Term<'h>),
    Fun,
    /// Punctuation.
    Mark(&'static str),
    /// A full stop before white space, a comment or the end.
    Stop,
    End,
}

const MARKS: [&str; 17] =
    ["{", "}", ",", "[", "]", "<<", ">>", "=>", "#", "|", "(", ")", ":", "/", "-", "+", "."];

pub(super) struct Scanner<'a, 'h> {
    pub(super) heap: &'a Heap<'h>,
    pub(super) text: &'a str,
    pub(super) position: usize,
}

/// OTP takes NUL for white space too. Here it is an error, as it means a damaged or UTF-16 file.
pub(super) fn is_space(c: char) -> bool {
    matches!(c, '\u{1}'..=' ' | '\u{80}'..='\u{a0}')
}

/// An atom can hold these two, but Erlang's text cannot, as they are or by an escape.
pub(super) fn is_noncharacter(c: char) -> bool {
    matches!(c, '\u{fffe}' | '\u{ffff}')
}

pub(super) const NONCHARACTER: &str = "U+FFFE and U+FFFF are not allowed in term text";

fn is_lower(c: char) -> bool {
    matches!(c, 'a'..='z' | 'ß'..='ÿ') && c != '÷'
}

pub(super) fn is_name(c: char) -> bool {
    is_lower(c) || matches!(c, 'A'..='Z' | '0'..='9' | '_' | '@' | 'À'..='Þ') && c != '×'
}

impl<'a, 'h> Scanner<'a, 'h> {
    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    /// The next character, with CRLF as one LF.
    pub(super) fn bump(&mut self) -> Option<char> {
        if self.eat("\r\n") {
            return Some('\n');
        }
        self.peek().inspect(|c| self.position += c.len_utf8())
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.position += if found { prefix.len() } else { 0 };
        found
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.position += taken.len();
        taken
    }

    /// Skips white space and comments.
    pub(super) fn skip(&mut self) {
        self.take_while(is_space);
        while self.eat("%") {
            self.take_while(|c| c != '\n' && !is_noncharacter(c));
            self.take_while(is_space);
        }
    }

    /// The token that starts here.
    pub(super) fn token(&mut self) -> Result<Token<'h>, Fault> {
        let start = self.position;
        let Some(first) = self.peek() else { return Ok(Token::End) };
        match first {
            '0'..='9' => self.number().map(Token::Constant),
            '"' => self.strings(),
            '\'' => self.quoted_atom().map(Token::Constant),
            '$' => self.character().map(|c| Token::Constant(c.into())),
            '~' => self.sigil(),
            _ if is_lower(first) => match self.take_while(is_name) {
                "fun" => Ok(Token::Fun),
                name if is_reserved(name) => {
                    Err(syntax(start, "a reserved word is an atom only in single quotes"))
                }
                name => self.heap.atom(name).map(Token::Constant).map_err(at(start)),
            },
            _ => match MARKS.into_iter().find(|mark| self.eat(mark)) {
                Some(".") if self.peek().is_none_or(|c| is_space(c) || c == '%') => Ok(Token::Stop),
                Some(".") => Err(syntax(start, "a full stop needs white space after it")),
                Some(mark) => Ok(Token::Mark(mark)),
                None => Err(syntax(start, stray(first))),
            },
        }
    }
}

fn stray(c: char) -> &'static str {
    match c {
        '\0' => "a NUL character: the file is damaged, or is UTF-16 and must be saved as UTF-8",
        '\u{feff}' => "a byte-order mark that is not at the start of the file",
        '‘' | '’' | '“' | '”' => "a typographic quotation mark: use ' or \"",
        '@' => "an atom that starts with `@` needs single quotes",
        _ if is_noncharacter(c) => NONCHARACTER,
        _ if is_name(c) => {
            "a variable cannot be part of a term; an atom like this needs single quotes"
        }
        _ if c.is_ascii() => "an operator cannot be part of a term",
        _ => "this character is allowed only in quotes",
    }
}

fn is_reserved(name: &str) -> bool {
    matches!(name, "after" | "begin" | "case" | "catch" | "cond" | "else" | "end" | "if" | "let")
        || matches!(name, "maybe" | "of" | "receive" | "try" | "when" | "div" | "rem" | "not")
        || matches!(name, "and" | "andalso" | "or" | "orelse" | "xor")
        || matches!(name, "band" | "bnot" | "bor" | "bsl" | "bsr" | "bxor")
}
