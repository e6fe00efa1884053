//! From terms to JSON.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};

use runtime::convert::{Place, Step};
use runtime::{Error, Map, Term, View};
use termheap_cli::failure::{Failure, Status};

use super::{MAX_DEPTH, too_deep};

/// Appends `term` and a newline to `bytes`. A failure names the path to what JSON cannot hold.
pub(crate) fn write_line(term: Term<'_>, bytes: &mut Vec<u8>) -> Result<(), Failure> {
    let mut writer = Writer { bytes, place: Place::default() };
    writer.value(term, 0).and_then(|()| writer.put(b"\n")).map_err(|failure| {
        writer.place.note(term);
        Failure::new(failure.status(), writer.place.describe(failure.message()))
    })
}

struct Writer<'a> {
    bytes: &'a mut Vec<u8>,
    place: Place,
}

fn expected(what: &str) -> Failure {
    Failure::new(Status::BadInput, format_args!("expected {what}"))
}

/// The text of an atom, a binary or a number.
fn spelling(term: Term<'_>) -> Result<Option<Cow<'_, str>>, Failure> {
    Ok(Some(match term.view() {
        View::Atom(name) => name.into(),
        View::Float(_) => term.to_string().into(),
        View::Integer(integer) => {
            String::from_utf8(integer.digits(10)?).expect("digits are ASCII").into()
        }
        View::Bitstring(_) => {
            let copied = |_| term.to::<String>().map(Cow::from);
            term.to::<&str>().map(Cow::from).or_else(copied).map_err(|error| match error {
                Error::WrongType { expected: text } => expected(text),
                other => other.into(),
            })?
        }
        _ => return Ok(None),
    }))
}

impl Writer<'_> {
    fn put(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        Ok(self.write_all(bytes).or(Err(Error::OutOfMemory))?)
    }

    fn string(&mut self, text: &str) -> Result<(), Failure> {
        Ok(serde_json::to_writer(self, text).or(Err(Error::OutOfMemory))?)
    }

    /// Puts `step`, which leads to `part`, in the path of a failure.
    fn at<T>(
        &mut self,
        step: Step<'_>,
        part: Term<'_>,
        done: Result<T, Failure>,
    ) -> Result<T, Failure> {
        done.inspect_err(|_| {
            self.place.note(part);
            self.place.within(step);
        })
    }

    fn value(&mut self, term: Term<'_>, depth: usize) -> Result<(), Failure> {
        match (term.view(), spelling(term)?) {
            (
                View::Atom("true" | "false" | "null") | View::Integer(_) | View::Float(_),
                Some(text),
            ) => self.put(text.as_bytes()),
            (_, Some(text)) => self.string(&text),
            (View::Nil | View::Cons(..) | View::Map(_), _) if depth == MAX_DEPTH => Err(too_deep()),
            (View::Nil | View::Cons(..), _) => self.array(term, depth + 1),
            (View::Map(map), _) => self.object(map, depth + 1),
            _ => Err(expected("a number, atom, binary, list or map for JSON")),
        }
    }

    fn array(&mut self, list: Term<'_>, depth: usize) -> Result<(), Failure> {
        let mut elements = list.elements();
        self.put(b"[")?;
        for (index, element) in elements.by_ref().enumerate() {
            self.put(if index == 0 { b"" } else { b"," })?;
            let done = self.value(element, depth);
            self.at(Step::Index(index), element, done)?;
        }
        if elements.rest().is_nil() { self.put(b"]") } else { Err(expected("a proper list")) }
    }

    fn object(&mut self, map: Map<'_>, depth: usize) -> Result<(), Failure> {
        let mut names = HashSet::new();
        names.try_reserve(map.len()).map_err(Error::from)?;
        self.put(b"{")?;
        for (key, value) in map {
            self.put(if names.is_empty() { b"" } else { b"," })?;
            let name = spelling(key).and_then(|name| match name {
                None => Err(expected("a number, atom or binary for JSON")),
                Some(name) if names.contains(&name) => Err(expected("keys that differ as text")),
                Some(name) => Ok(name),
            });
            let name = self.at(Step::Key, key, name)?;
            self.string(&name)?;
            self.put(b":")?;
            names.insert(name);
            let done = self.value(value, depth);
            self.at(Step::Value(key), value, done)?;
        }
        self.put(b"}")
    }
}

/// As for a `Vec`, but that a lack of memory is an error.
impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.try_reserve(bytes.len())?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
