//! Characters, quoted atoms, strings and sigils.

use runtime::Term;

use super::error::{Fault, at, syntax};
use super::scan::{NONCHARACTER, Scanner, Token, is_name, is_noncharacter, is_space};

/// Whether a backslash starts an escape.
#[derive(Clone, Copy, PartialEq)]
enum Backslash {
    Escapes,
    Verbatim,
}

const TRIPLE: &str = "\"\"\"";

fn add(text: &mut String, c: char, offset: usize) -> Result<(), Fault> {
    text.try_reserve(c.len_utf8()).map_err(at(offset))?;
    text.push(c);
    Ok(())
}

fn is_indent(c: char) -> bool {
    is_space(c) && c != '\n'
}

impl<'h> Scanner<'_, 'h> {
    pub(super) fn character(&mut self) -> Result<char, Fault> {
        self.position += 1;
        self.content(Backslash::Escapes)?
            .ok_or(syntax(self.position, "expected a character after `$`"))
    }

    pub(super) fn quoted_atom(&mut self) -> Result<Term<'h>, Fault> {
        let (start, mut name) = (self.position, String::new());
        self.delimited('\'', Backslash::Escapes, &mut name)?;
        self.heap.atom(&name).map_err(at(start))
    }

    /// One string, or several that only white space and comments part.
    pub(super) fn strings(&mut self) -> Result<Token<'h>, Fault> {
        let (start, mut text) = (self.position, String::new());
        loop {
            self.string(None, &mut text)?;
            let end = self.position;
            self.skip();
            if self.peek() != Some('"') {
                self.position = end;
                return self.list_of(&text, start);
            }
            if self.position == end {
                return Err(syntax(end, "adjacent strings need white space between them"));
            }
        }
    }

    pub(super) fn sigil(&mut self) -> Result<Token<'h>, Fault> {
        let (start, mut text) = (self.position, String::new());
        self.position += 1;
        let name = self.take_while(is_name);
        let backslash = match name {
            "" => None,
            "b" | "s" => Some(Backslash::Escapes),
            "B" | "S" => Some(Backslash::Verbatim),
            _ => return Err(syntax(start, "the sigils are ~, ~b, ~B, ~s and ~S")),
        };
        let closers = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')];
        let pair = closers.into_iter().find(|&(opener, _)| Some(opener) == self.peek());
        match pair.map(|(_, closer)| closer).or(self.peek().filter(|&c| "/|'`#\"".contains(c))) {
            Some('"') => self.string(backslash, &mut text)?,
            Some(closer) => {
                self.delimited(closer, backslash.unwrap_or(Backslash::Escapes), &mut text)?
            }
            None => return Err(syntax(self.position, "expected a sigil's opening delimiter")),
        }
        if self.peek().is_some_and(is_name) {
            return Err(syntax(self.position, "a sigil takes no suffix"));
        }
        if name.eq_ignore_ascii_case("s") {
            return self.list_of(&text, start);
        }
        self.heap.term(&text).map(Token::Constant).map_err(at(start))
    }

    fn list_of(&self, text: &str, start: usize) -> Result<Token<'h>, Fault> {
        self.heap.list_from_iter(text.chars()).map(Token::String).map_err(at(start))
    }

    /// Unless a sigil says otherwise, a triple-quoted string is verbatim and any other has escapes.
    fn string(&mut self, backslash: Option<Backslash>, text: &mut String) -> Result<(), Fault> {
        if self.rest().starts_with(TRIPLE) {
            self.triple_quoted(backslash.unwrap_or(Backslash::Verbatim), text)
        } else {
            self.delimited('"', backslash.unwrap_or(Backslash::Escapes), text)
        }
    }

    fn delimited(
        &mut self,
        closer: char,
        backslash: Backslash,
        text: &mut String,
    ) -> Result<(), Fault> {
        let start = self.position;
        self.position += 1;
        while self.peek() != Some(closer) {
            let next = self.content(backslash)?;
            add(text, next.ok_or(syntax(start, "this quotation is never closed"))?, start)?;
        }
        self.position += 1;
        Ok(())
    }

    fn triple_quoted(&mut self, backslash: Backslash, text: &mut String) -> Result<(), Fault> {
        let (start, quotes) = (self.position, self.take_while(|c| c == '"'));
        self.take_while(is_indent);
        if !self.eat("\n") {
            return Err(syntax(self.position, "a triple-quoted string starts on the next line"));
        }
        // The closing line's indentation is taken off every line, so find it first.
        let (mut end, mut lines) = (self.position, self.rest().split_inclusive('\n'));
        let indent = loop {
            let line =
                lines.next().ok_or(syntax(start, "this triple-quoted string is never closed"))?;
            let unindented = line.trim_start_matches(is_indent);
            if unindented.starts_with(quotes) {
                break &line[..line.len() - unindented.len()];
            }
            end += line.len();
        };
        let before = text.len();
        while self.position < end {
            let empty = self.rest().starts_with('\n') || self.rest().starts_with("\r\n");
            if !empty && !self.eat(indent) {
                return Err(syntax(
                    self.position,
                    "this line is indented less than the closing quotes",
                ));
            }
            loop {
                add(text, self.content(backslash)?.unwrap_or('\n'), start)?;
                if self.text[..self.position].ends_with('\n') {
                    break;
                }
            }
        }
        if text.len() > before {
            text.pop();
        }
        self.position = end + indent.len() + quotes.len();
        Ok(())
    }

    /// The next character of a quotation; `None` at the end of the text.
    fn content(&mut self, backslash: Backslash) -> Result<Option<char>, Fault> {
        let start = self.position;
        let mut next = self.bump();
        if next == Some('\\') && backslash == Backslash::Escapes {
            let escaped = self.escape().and_then(char::from_u32);
            next = Some(escaped.ok_or(syntax(start, "this escape names no character"))?);
        }
        if next.is_some_and(is_noncharacter) { Err(syntax(start, NONCHARACTER)) } else { Ok(next) }
    }

    fn escape(&mut self) -> Option<u32> {
        let code = match self.bump()? {
            first @ '0'..='7' => {
                let more = self.rest().chars().take(2).map_while(|c| c.to_digit(8));
                self.position += more.clone().count();
                more.fold(first.to_digit(8)?, |code, digit| code * 8 + digit)
            }
            'x' if self.eat("{") => {
                let code = u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16).ok();
                code.filter(|_| self.eat("}"))?
            }
            'x' => self.bump()?.to_digit(16)? * 16 + self.bump()?.to_digit(16)?,
            '^' => match self.bump()? {
                '?' => 0x7f,
                c @ ('@'..='_' | 'a'..='z') => u32::from(c) & 0x1f,
                _ => return None,
            },
            'b' => 0x08,
            't' => 0x09,
            'n' => 0x0a,
            'v' => 0x0b,
            'f' => 0x0c,
            'r' => 0x0d,
            'e' => 0x1b,
            's' => 0x20,
            'd' => 0x7f,
            other => other.into(),
        };
        Some(code)
    }
}
