//! From JSON to terms.

use std::cell::{Cell, RefCell};
use std::fmt;

use runtime::{Error, Heap, SharedKeys, Term};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use termheap_cli::failure::{Failure, Status};

use super::too_deep;

/// The values of a file, which white space may separate.
pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Reader<'a>, Failure> {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, ..] | [0, ..] = bytes {
            let cause = "JSON is UTF-8, and this is UTF-16 or no text; save it as UTF-8";
            return Err(Failure::new(Status::BadInput, cause));
        }
        Ok(Reader { bytes: bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes), offset: 0 })
    }

    pub(crate) fn progress(&self) -> f64 {
        self.offset as f64 / self.bytes.len().max(1) as f64
    }

    /// After an error the reader is where it was.
    pub(crate) fn read<'h>(&mut self, heap: &Heap<'h>) -> Result<Option<Term<'h>>, Failure> {
        let rest = &self.bytes[self.offset..];
        if rest.trim_ascii_start().is_empty() {
            return Ok(None);
        }
        let builder = Builder { heap, shared: RefCell::default(), refusal: Cell::new(None) };
        let read = Value(&builder).deserialize(&mut serde_json::Deserializer::from_slice(rest));
        let built = read.map_err(|error| self.failure(&error, builder.refusal.get()))?;
        // Only a stream tells where a value ends, and it takes no seed.
        let mut stream = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        stream.next().transpose().map_err(|error| self.failure(&error, None))?;
        self.offset += stream.byte_offset();
        Ok(Some(built.term))
    }

    /// serde_json counts lines and columns from the start of what it was given.
    fn failure(&self, error: &serde_json::Error, refusal: Option<Error>) -> Failure {
        let before = self.bytes[..self.offset].iter().filter(|&&byte| byte == b'\n').count();
        let lines = || self.bytes.split(|&byte| byte == b'\n');
        let (line, mut end) = (before + error.line().max(1), error.column());
        if error.line() <= 1 {
            end += self.offset - lines().take(before).map(|line| line.len() + 1).sum::<usize>();
        }
        let whole = lines().nth(line - 1).unwrap_or_default();
        let column = whole.iter().take(end).filter(|&byte| byte & 0xc0 != 0x80).count().max(1);
        let text = error.to_string();
        let failure = match (refusal, text.rsplit_once(" at line ").map_or(&*text, |it| it.0)) {
            (Some(Error::NotFinite), _) => Failure::new(Status::BadInput, "the float is too large"),
            (Some(refusal), _) => refusal.into(),
            (None, "recursion limit exceeded") => too_deep(),
            (None, "expected value") => {
                let there = whole.get(end.saturating_sub(1)..).unwrap_or_default();
                let there = String::from_utf8_lossy(&there[..there.len().min(64)]);
                Failure::new(
                    Status::BadInput,
                    format_args!("expected a JSON value, found {there:.16}"),
                )
            }
            (None, cause) => Failure::new(Status::BadInput, cause),
        };
        failure.about(format_args!("line {line}, column {column}"))
    }
}

struct Builder<'a, 'h> {
    heap: &'a Heap<'h>,
    shared: RefCell<SharedKeys<'h>>,
    /// The runtime's error, which serde's cannot carry.
    refusal: Cell<Option<Error>>,
}

struct Built<'h> {
    term: Term<'h>,
    /// serde_json hands over a number that is no 64-bit integer as a map, whose one value is the number's
    /// text as an owned string. A string of the input never comes so. This marks such a value.
    is_spelled_number: bool,
}

#[derive(Clone, Copy)]
struct Value<'a, 'h>(&'a Builder<'a, 'h>);

impl<'h> Value<'_, 'h> {
    fn check<T, E: de::Error>(self, result: Result<T, Error>) -> Result<T, E> {
        result.inspect_err(|&error| self.0.refusal.set(Some(error))).map_err(E::custom)
    }

    fn built<E: de::Error>(self, term: Result<Term<'h>, Error>) -> Result<Built<'h>, E> {
        Ok(Built { term: self.check(term)?, is_spelled_number: false })
    }

    /// Stops once the heap could not hold the parts.
    fn push<T, E: de::Error>(self, parts: &mut Vec<T>, part: T) -> Result<(), E> {
        if parts.len() == parts.capacity() {
            self.check(self.0.heap.check_room(parts.len()))?;
            self.check(parts.try_reserve(4).map_err(Error::from))?;
        }
        parts.push(part);
        Ok(())
    }
}

impl<'de, 'h> DeserializeSeed<'de> for Value<'_, 'h> {
    type Value = Built<'h>;

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<Built<'h>, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de, 'h> Visitor<'de> for Value<'_, 'h> {
    type Value = Built<'h>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Built<'h>, E> {
        self.built(self.0.heap.atom("null"))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Built<'h>, E> {
        self.built(Ok(value.into()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Built<'h>, E> {
        self.built(self.0.heap.term(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Built<'h>, E> {
        self.built(self.0.heap.term(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Built<'h>, E> {
        self.built(self.0.heap.term(text))
    }

    fn visit_string<E: de::Error>(self, number: String) -> Result<Built<'h>, E> {
        let (heap, digits) = (self.0.heap, number.trim_start_matches('-').as_bytes());
        let term = if digits.iter().all(u8::is_ascii_digit) {
            heap.integer_from_digits(number.starts_with('-'), digits, 10)
        } else {
            heap.float(number.parse().map_err(E::custom)?)
        };
        Ok(Built { term: self.check(term)?, is_spelled_number: true })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Built<'h>, A::Error> {
        let mut elements = Vec::new();
        while let Some(element) = array.next_element_seed(self)? {
            self.push(&mut elements, element.term)?;
        }
        self.built(self.0.heap.list(&elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Built<'h>, A::Error> {
        let mut entries = Vec::new();
        // A key becomes a term only once its map is known to be an object.
        while let Some(key) = object.next_key::<String>()? {
            let value = object.next_value_seed(self)?;
            if value.is_spelled_number {
                return self.built(Ok(value.term));
            }
            self.push(&mut entries, [self.check(self.0.heap.term(key))?, value.term])?;
        }
        // Of equal keys OTP keeps the first.
        entries.reverse();
        self.built(self.0.shared.borrow_mut().map(self.0.heap, &entries).map(Term::from))
    }
}
