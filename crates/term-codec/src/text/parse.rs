//! Builds terms from tokens, with a stack of open brackets in place of recursion.

use runtime::{BitBuilder, Heap, Term, View};

use super::error::{Fault, at, push, syntax};
use super::scan::{Scanner, Token, is_space};
use super::segment::{Segments, Size, Specifiers};

/// Something that waits for its next term. A number is where its own terms start among the values.
#[derive(Clone, Copy)]
enum Open {
    Tuple(usize),
    List(usize),
    Tail(usize),
    Map(usize),
    Bitstring,
    Parenthesis,
    Sign { negative: bool },
}

/// A finished term, where it starts, and how it was written, where that matters.
#[derive(Clone, Copy)]
struct Value<'h> {
    term: Term<'h>,
    start: usize,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Signed,
    String,
}

pub(super) struct Parser<'a, 'h> {
    scanner: Scanner<'a, 'h>,
    peeked: Option<Token<'h>>,
    /// Where the latest token starts, whether it was peeked at or taken.
    start: usize,
    open: Vec<(Open, usize)>,
    values: Vec<Term<'h>>,
    /// One for each open bitstring.
    builders: Vec<BitBuilder>,
    segments: Segments<'a, 'h>,
}

impl<'a, 'h> Parser<'a, 'h> {
    pub(super) fn new(
        heap: &'a Heap<'h>,
        text: &'a str,
        position: usize,
        max_bytes: usize,
    ) -> Self {
        Parser {
            scanner: Scanner { heap, text, position },
            peeked: None,
            start: position,
            open: Vec::new(),
            values: Vec::new(),
            builders: Vec::new(),
            segments: Segments::new(heap, max_bytes),
        }
    }

    pub(super) fn position(&self) -> usize {
        self.scanner.position
    }

    pub(super) fn start(&self) -> usize {
        self.start
    }

    /// A term and its full stop; `None` at the end of the text.
    pub(super) fn form(&mut self) -> Result<Option<Term<'h>>, Fault> {
        let before = self.position();
        if self.accept(&Token::End)? {
            let last_line = self.scanner.text[before..].rsplit('\n').next().unwrap_or_default();
            let comment = last_line.trim_matches(is_space);
            if comment.contains('\r') {
                let cause =
                    "a line ends in CR alone, which ends no comment: save the file with LF or CRLF";
                return Err(syntax(self.scanner.text.len() - last_line.len(), cause));
            }
            return Ok(None);
        }
        let (term, end) = (self.term()?, self.position());
        match self.next()? {
            Token::Stop => Ok(Some(term)),
            Token::Mark("+" | "-" | "/") => {
                Err(syntax(self.start, "an operator cannot be part of a term"))
            }
            Token::Mark("}" | "]" | ")" | ">>") => Err(syntax(self.start, "this closes nothing")),
            _ => Err(syntax(end, "a full stop is missing after the term")),
        }
    }

    pub(super) fn term(&mut self) -> Result<Term<'h>, Fault> {
        loop {
            let mut finished = self.begin()?;
            while let Some(value) = finished {
                let Some((open, start)) = self.open.pop() else { return Ok(value.term) };
                finished = self.resume(open, start, value)?;
            }
        }
    }

    fn next(&mut self) -> Result<Token<'h>, Fault> {
        if let Some(token) = self.peeked.take() {
            return Ok(token);
        }
        self.scanner.skip();
        self.start = self.scanner.position;
        self.scanner.token()
    }

    pub(super) fn accept(&mut self, wanted: &Token<'h>) -> Result<bool, Fault> {
        let token = self.next()?;
        self.peeked = Some(token).filter(|token| token != wanted);
        Ok(self.peeked.is_none())
    }

    fn mark(&mut self, mark: &'static str) -> Result<bool, Fault> {
        self.accept(&Token::Mark(mark))
    }

    fn expect(&mut self, mark: &'static str, otherwise: &'static str) -> Result<(), Fault> {
        if self.mark(mark)? { Ok(()) } else { Err(syntax(self.start, otherwise)) }
    }

    /// A constant that `read` accepts.
    fn constant<T>(
        &mut self,
        read: impl FnOnce(Term<'h>) -> Option<T>,
        otherwise: &'static str,
    ) -> Result<T, Fault> {
        let constant = if let Token::Constant(term) = self.next()? { read(term) } else { None };
        constant.ok_or(syntax(self.start, otherwise))
    }

    /// An integer in digits, where Erlang's grammar takes no `$c`.
    fn numeral(&mut self, otherwise: &'static str) -> Result<i64, Fault> {
        let value = self.constant(Term::as_i64, otherwise)?;
        let is_character = self.scanner.text[self.start..].starts_with('$');
        if is_character { Err(syntax(self.start, otherwise)) } else { Ok(value) }
    }

    fn wait(&mut self, open: Open, start: usize) -> Result<Option<Value<'h>>, Fault> {
        // Each open term and each value will take a word or more, so the heap's limits bound both stacks.
        if self.open.len() == self.open.capacity() || self.values.len() == self.values.capacity() {
            self.scanner.heap.check_room(self.open.len() + self.values.len()).map_err(at(start))?;
        }
        push(&mut self.open, (open, start), start).map(|()| None)
    }

    /// Reads a whole term, or opens one.
    fn begin(&mut self) -> Result<Option<Value<'h>>, Fault> {
        let (token, start) = (self.next()?, self.start);
        let (heap, first) = (self.scanner.heap, self.values.len());
        let term = match token {
            Token::Constant(term) => Ok(term),
            Token::String(term) => return Ok(Some(Value { term, start, form: Form::String })),
            Token::Fun => Ok(self.export(start)?),
            Token::Mark("{") if self.mark("}")? => Ok(Term::EMPTY_TUPLE),
            Token::Mark("{") => return self.wait(Open::Tuple(first), start),
            Token::Mark("[") if self.mark("]")? => Ok(Term::NIL),
            Token::Mark("[") => return self.wait(Open::List(first), start),
            Token::Mark("<<") if self.mark(">>")? => heap.binary(&[]),
            Token::Mark("<<") => {
                push(&mut self.builders, BitBuilder::new(), start)?;
                return self.wait(Open::Bitstring, start);
            }
            Token::Mark("#") => {
                self.expect("{", "expected `{`: only maps start with `#` in term text")?;
                if !self.mark("}")? {
                    return self.wait(Open::Map(first), start);
                }
                heap.map(&[]).map(Term::from)
            }
            Token::Mark("(") => return self.wait(Open::Parenthesis, start),
            Token::Mark(sign @ ("-" | "+")) => {
                return self.wait(Open::Sign { negative: sign == "-" }, start);
            }
            Token::End => return Err(syntax(start, "the text ends where a term should be")),
            Token::Mark(_) | Token::Stop => return Err(syntax(start, "expected a term")),
        };
        Ok(Some(Value { term: term.map_err(at(start))?, start, form: Form::Plain }))
    }

    /// Gives `value` to what was waiting for it, which then closes or waits again.
    fn resume(
        &mut self,
        open: Open,
        start: usize,
        value: Value<'h>,
    ) -> Result<Option<Value<'h>>, Fault> {
        let heap = self.scanner.heap;
        let first = match open {
            Open::Tuple(first) | Open::List(first) | Open::Tail(first) | Open::Map(first) => first,
            Open::Bitstring => return self.segment(start, value),
            Open::Parenthesis => {
                return self.close(")", "expected `)`", start).map(|()| Some(value));
            }
            Open::Sign { negative } => return self.signed(negative, start, value).map(Some),
        };
        push(&mut self.values, value.term, start)?;
        let term = match open {
            Open::Map(_) if (self.values.len() - first) % 2 == 1 => {
                self.close("=>", "expected `=>` after a map's key", start)?;
                return self.wait(open, start);
            }
            Open::Tail(_) => {
                self.close("]", "expected `]` after a list's tail", start)?;
                heap.list_with_tail(&self.values[first..self.values.len() - 1], value.term)
            }
            _ if self.mark(",")? => return self.wait(open, start),
            Open::List(_) if self.mark("|")? => return self.wait(Open::Tail(first), start),
            Open::List(_) => {
                self.close("]", "expected `,`, `|` or `]`", start)?;
                heap.list(&self.values[first..])
            }
            Open::Map(_) => {
                self.close("}", "expected `,` or `}`", start)?;
                heap.map(self.values[first..].as_chunks().0).map(Term::from)
            }
            _ => {
                self.close("}", "expected `,` or `}`", start)?;
                heap.tuple(&self.values[first..])
            }
        };
        self.values.truncate(first);
        Ok(Some(Value { term: term.map_err(at(start))?, start, form: Form::Plain }))
    }

    /// [`expect`](Self::expect), which at the end of the text blames the bracket at `start`.
    fn close(
        &mut self,
        mark: &'static str,
        otherwise: &'static str,
        start: usize,
    ) -> Result<(), Fault> {
        if self.accept(&Token::End)? {
            return Err(syntax(start, "the text ends before this is closed"));
        }
        self.expect(mark, otherwise)
    }

    fn signed(&self, negative: bool, start: usize, value: Value<'h>) -> Result<Value<'h>, Fault> {
        let heap = self.scanner.heap;
        let term = match (value.term.view(), value.form) {
            (View::Integer(_) | View::Float(_), Form::Plain) if !negative => Ok(value.term),
            (View::Float(float), Form::Plain) => heap.float(-float),
            (View::Integer(integer), Form::Plain) => match integer.to_i64() {
                Some(small) => heap.integer(-small),
                None => heap.integer_from_limbs(true, &integer.magnitude()),
            },
            _ => return Err(syntax(start, "a sign needs a number after it")),
        };
        Ok(Value { term: term.map_err(at(start))?, start, form: Form::Signed })
    }

    fn export(&mut self, start: usize) -> Result<Term<'h>, Fault> {
        const SHAPE: &str = "a fun is written `fun Module:Function/Arity`, with an arity up to 255";
        let heap = self.scanner.heap;
        let module = self.constant(|term| heap.atom_handle(term).ok(), SHAPE)?;
        self.expect(":", SHAPE)?;
        let name = self.constant(|term| heap.atom_handle(term).ok(), SHAPE)?;
        self.expect("/", SHAPE)?;
        let arity = self.numeral(SHAPE)?.try_into().or(Err(syntax(self.start, SHAPE)))?;
        let definition = heap.runtime().declare_export(module, name, arity);
        definition.and_then(|definition| heap.fun(definition, &[])).map_err(at(start))
    }

    /// Reads what follows a segment's value, and adds the segment to the innermost bitstring.
    fn segment(&mut self, start: usize, value: Value<'h>) -> Result<Option<Value<'h>>, Fault> {
        let (specifiers, mut builder) =
            (self.specifiers()?, self.builders.pop().unwrap_or_default());
        let mut add =
            |out: &mut BitBuilder, term| self.segments.add(out, term, &specifiers, value.start);
        match value.form {
            // An empty string adds nothing, but its segment must suit a character.
            Form::String if value.term.is_nil() => add(&mut BitBuilder::new(), '\0'.into())?,
            Form::String => value.term.elements().try_for_each(|c| add(&mut builder, c))?,
            _ => add(&mut builder, value.term)?,
        }
        if self.mark(",")? {
            self.builders.push(builder);
            return self.wait(Open::Bitstring, start);
        }
        self.close(">>", "expected `,` or `>>`", start)?;
        let term = self.scanner.heap.term(builder.as_bits()).map_err(at(start))?;
        Ok(Some(Value { term, start, form: Form::Plain }))
    }

    fn specifiers(&mut self) -> Result<Specifiers, Fault> {
        const SIZE: &str = "a segment's size is an integer from 0 up";
        const UNKNOWN: &str = "an unknown type specifier, or one that contradicts another";
        let mut specifiers = Specifiers::default();
        if self.mark(":")? {
            let (mut parentheses, mut sign) = (0usize, None);
            while self.mark("(")? {
                parentheses += 1;
                for mark in ["+", "-"] {
                    if sign.is_none() && self.mark(mark)? {
                        sign = Some(mark);
                    }
                }
            }
            let size = |term: Term<'h>| match (term.view(), sign) {
                (View::Atom("all"), None) => Some(Size::All),
                (View::Atom("undefined"), None) => Some(Size::Undefined),
                (View::Integer(_), Some("-")) => {
                    (term.as_i64() == Some(0)).then_some(Size::Units(0))
                }
                // A size that 64 bits do not hold is past every limit.
                (View::Integer(_), _) => Some(Size::Units(term.to().unwrap_or(u64::MAX))),
                _ => None,
            };
            specifiers.size = Some(self.constant(size, SIZE)?);
            (0..parentheses).try_for_each(|_| self.expect(")", SIZE))?;
        }
        let mut separator = "/";
        while self.mark(separator)? {
            let (name, start) = (self.constant(Term::as_atom, UNKNOWN)?, self.start);
            let argument = self.mark(":")?.then(|| self.numeral(UNKNOWN));
            if !specifiers.add(name, argument.transpose()?) {
                return Err(syntax(start, UNKNOWN));
            }
            separator = "-";
        }
        Ok(specifiers)
    }
}
