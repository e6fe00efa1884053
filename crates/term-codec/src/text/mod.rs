//! Erlang term text, as `file:consult/1` reads it: terms that each end with a full stop.
//!
//! ```
//! use term_codec::text;
//!
//! let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
//! let mut reader = text::Reader::new(b"% settings\n{port, 16#1F90}.\n#{name => ~\"demo\"}.")?;
//! let mut lines = Vec::new();
//! process.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
//!     while let Some(term) = reader.read(scope)? {
//!         lines.push(text::display(term)?.to_string());
//!     }
//!     Ok(())
//! })?;
//! assert_eq!(lines, ["{port,8080}.", "#{name => <<100,101,109,111>>}."]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod encoding;
mod error;
mod number;
mod parse;
mod quoted;
mod scan;
mod segment;
mod write;

use std::borrow::Cow;

pub use error::ParseError;
use error::{Fault, syntax};
use parse::Parser;
use runtime::{Heap, Term};
use scan::Token;
pub use write::{WriteError, display};

/// The default of [`Reader::max_binary_bytes`].
const MAX_BINARY_BYTES: usize = 1 << 30;

/// Reads the terms of a file one at a time, so that the process can collect between them.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
/// let mut reader = term_codec::text::Reader::new(b"1. % the first\n2.")?;
/// assert_eq!(reader.read(scope)?, Some(scope.term(1)?));
/// assert_eq!(reader.read(scope)?, Some(scope.term(2)?));
/// assert_eq!(reader.read(scope)?, None);
/// # Ok(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Reader<'a> {
    text: Cow<'a, str>,
    position: usize,
    max_binary_bytes: usize,
}

impl<'a> Reader<'a> {
    /// A reader of a file's bytes. They are UTF-8, unless a comment on one of the first two lines says
    /// `coding: latin-1`. A byte-order mark is skipped, and CRLF reads as LF.
    ///
    /// # Errors
    /// If the bytes are not UTF-8 and declare no Latin-1, or there is no memory to convert Latin-1
    /// with.
    pub fn new(bytes: &'a [u8]) -> Result<Reader<'a>, ParseError> {
        let text = encoding::decode(bytes)?;
        Ok(Reader { text, position: 0, max_binary_bytes: MAX_BINARY_BYTES })
    }

    /// The most bytes that the bit syntax of one term may make: 1 GiB by default. A few characters
    /// can ask for any size.
    #[must_use]
    pub fn max_binary_bytes(self, max_binary_bytes: usize) -> Reader<'a> {
        Reader { max_binary_bytes, ..self }
    }

    /// The next term, or `None` at the end.
    ///
    /// # Errors
    /// If the text is no term with a full stop, no heap can hold it, or the runtime
    /// [runs out](ParseError::exhaustion). The reader stays before that term, so one that lacked
    /// memory can be read again after a collection.
    pub fn read<'h>(&mut self, heap: &Heap<'h>) -> Result<Option<Term<'h>>, ParseError> {
        let mut parser = Parser::new(heap, &self.text, self.position, self.max_binary_bytes);
        let term = parser.form().map_err(|fault| fault.locate(&self.text))?;
        self.position = parser.position();
        Ok(term)
    }

    /// How much has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.position as f64 / self.text.len().max(1) as f64
    }
}

/// Reads exactly one term, with or without a full stop.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
/// let term = term_codec::text::parse(scope, "{$a, 2#101, <<\"hi\">>}")?;
/// assert_eq!(term.to::<(char, u8, &str)>()?, ('a', 5, "hi"));
/// # Ok(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the text is not one term, no heap can hold it, or the runtime
/// [runs out](ParseError::exhaustion).
pub fn parse<'h>(heap: &Heap<'h>, text: &str) -> Result<Term<'h>, ParseError> {
    let mut parser = Parser::new(heap, text, 0, MAX_BINARY_BYTES);
    let mut whole = || -> Result<Term<'h>, Fault> {
        let term = parser.term()?;
        parser.accept(&Token::Stop)?;
        if !parser.accept(&Token::End)? {
            return Err(syntax(parser.start(), "more follows the term"));
        }
        Ok(term)
    };
    whole().map_err(|fault| fault.locate(text))
}
