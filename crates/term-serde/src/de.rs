//! From a term to a value.

use runtime::convert::Step;
use runtime::{Bits, Entries, Integer, Map, Term, View};
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer as _, Visitor};

use crate::error::{Error, Result, nested};

/// Reads a value, which may borrow the term's binaries and the names of its atoms.
///
/// # Errors
/// If the term does not fit the type, or nests too deeply.
pub fn from_term<'h, T: Deserialize<'h>>(term: Term<'h>) -> Result<T> {
    T::deserialize(Deserializer(term)).map_err(|error| error.found(term))
}

/// Reads one term.
///
/// ```
/// use serde::Deserialize;
///
/// let name = <&str>::deserialize(term_serde::Deserializer::new(runtime::Term::OK))?;
/// assert_eq!(name, "ok");
/// # Ok::<(), term_serde::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Deserializer<'h>(Term<'h>);

impl<'h> Deserializer<'h> {
    /// One that reads `term`.
    pub fn new(term: Term<'h>) -> Self {
        Deserializer(term)
    }

    fn is_none(self) -> bool {
        matches!(self.0.as_atom(), Some("nil" | "undefined"))
    }

    fn binary(self) -> Option<Bits<'h>> {
        self.0.as_bits().filter(|bits| bits.is_binary())
    }
}

/// Reads a term one level down, which `step` leads to.
fn part<'h, T>(
    step: Step<'h>,
    term: Term<'h>,
    read: impl FnOnce(Deserializer<'h>) -> Result<T>,
) -> Result<T> {
    nested(|| read(Deserializer(term))).map_err(|error| error.found(term).within(step))
}

fn visit_integer<'h, V: Visitor<'h>>(integer: Integer<'h>, visitor: V) -> Result<V::Value> {
    let term = Term::from(integer);
    if let Ok(value) = term.to() {
        visitor.visit_u64(value)
    } else if let Some(value) = integer.to_i64() {
        visitor.visit_i64(value)
    } else if let Some(value) = integer.to_u128() {
        visitor.visit_u128(value)
    } else if let Some(value) = integer.to_i128() {
        visitor.visit_i128(value)
    } else {
        Err(Error::expected(&visitor as &dyn de::Expected))
    }
}

fn visit_parts<'h, V: Visitor<'h>>(
    terms: impl Iterator<Item = Term<'h>>,
    len: usize,
    step: fn(usize) -> Step<'h>,
    visitor: V,
) -> Result<V::Value> {
    let mut parts = Parts { terms, read: 0, len, step };
    let value = visitor.visit_seq(&mut parts)?;
    if parts.read < len {
        return Err(runtime::Error::WrongLength { expected: parts.read }.into());
    }
    Ok(value)
}

fn visit_tuple<'h, V: Visitor<'h>>(terms: &[Term<'h>], visitor: V) -> Result<V::Value> {
    visit_parts(terms.iter().copied(), terms.len(), Step::Element, visitor)
}

fn visit_map<'h, V: Visitor<'h>>(
    map: Map<'h>,
    fields: &'static [&'static str],
    visitor: V,
) -> Result<V::Value> {
    visitor.visit_map(Pairs { entries: map.iter(), fields, current: None })
}

/// The text of an atom or a binary.
fn name_of(term: Term<'_>) -> Option<&str> {
    term.as_atom().or_else(|| term.to().ok())
}

/// The step to the part with this name, as a field if it is one of `known`.
fn step_to<'h>(name: Term<'h>, known: &'static [&'static str]) -> Step<'h> {
    let field = name_of(name).and_then(|name| known.iter().find(|&&field| field == name));
    field.map_or(Step::Value(name), |field| Step::Field(field))
}

impl<'h> de::Deserializer<'h> for Deserializer<'h> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match self.0.view() {
            View::Integer(integer) => visit_integer(integer, visitor),
            View::Float(value) => visitor.visit_f64(value),
            View::Atom(name @ ("true" | "false")) => visitor.visit_bool(name == "true"),
            View::Atom(_) if self.is_none() => visitor.visit_unit(),
            View::Atom(name) => visitor.visit_borrowed_str(name),
            View::Tuple(elements) => visit_tuple(elements, visitor),
            View::Map(map) => visit_map(map, &[], visitor),
            View::Nil | View::Cons(..) => {
                let len = self.0.list_len().ok_or_else(|| Error::expected("a proper list"))?;
                visit_parts(self.0.elements(), len, Step::Index, visitor)
            }
            View::Bitstring(bits) if bits.is_binary() => match bits.as_bytes() {
                Some(bytes) => match str::from_utf8(bytes) {
                    Ok(text) => visitor.visit_borrowed_str(text),
                    Err(_) => visitor.visit_borrowed_bytes(bytes),
                },
                None => match String::from_utf8(self.0.to()?) {
                    Ok(text) => visitor.visit_string(text),
                    Err(other) => visitor.visit_byte_buf(other.into_bytes()),
                },
            },
            _ => Err(Error::expected(&visitor as &dyn de::Expected)),
        }
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'h>> bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f64 map
    }

    fn deserialize_f32<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match self.0.as_float() {
            Some(_) => visitor.visit_f32(self.0.to()?),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_char<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match self.0.to() {
            Ok(character) => visitor.visit_char(character),
            Err(_) => self.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match self.0.as_atom() {
            // A missing value is not the text "nil".
            Some(name) if !self.is_none() => visitor.visit_borrowed_str(name),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match (self.0.as_atom(), self.binary()) {
            (Some(name), _) => visitor.visit_borrowed_str(name),
            (_, Some(_)) => self.deserialize_any(visitor),
            // serde would take an integer for the position of a field.
            _ => Err(Error::expected("an atom or a binary")),
        }
    }

    fn deserialize_bytes<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match self.binary().map(Bits::as_bytes) {
            Some(Some(bytes)) => visitor.visit_borrowed_bytes(bytes),
            Some(None) => visitor.visit_byte_buf(self.0.to()?),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        if self.is_none() { visitor.visit_none() } else { nested(|| visitor.visit_some(self)) }
    }

    fn deserialize_unit<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match self.0.as_tuple() {
            Some([]) => visitor.visit_unit(),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'h>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'h>>(self, _: &str, visitor: V) -> Result<V::Value> {
        nested(|| visitor.visit_newtype_struct(self))
    }

    fn deserialize_seq<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        match self.binary() {
            Some(bits) => SeqDeserializer::new(bits.bytes()).deserialize_any(visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'h>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V>(self, _: &str, _: usize, visitor: V) -> Result<V::Value>
    where
        V: Visitor<'h>,
    {
        self.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'h>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.0.as_map() {
            Some(map) => visit_map(map, fields, visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'h>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let entry = self.0.as_map().filter(|map| map.len() == 1).and_then(|map| map.entry_at(0));
        let (tag, content) = match (self.0.as_tuple(), entry) {
            (Some([tag, rest @ ..]), _) => (*tag, Content::Elements(rest)),
            (_, Some((tag, value))) => (tag, Content::Value(value)),
            _ => (self.0, Content::Elements(&[])),
        };
        let (name, step) = match (name, name_of(tag)) {
            ("Result", Some("ok")) => ("Ok", Step::Field("ok")),
            ("Result", Some("error")) => ("Err", Step::Field("error")),
            (_, Some(name)) => (name, step_to(tag, variants)),
            (_, None) => return Err(de::Error::unknown_variant("", variants)),
        };
        visitor.visit_enum(Variant { name, step, content })
    }

    fn deserialize_ignored_any<V: Visitor<'h>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}

/// The elements of a list or a tuple.
struct Parts<'h, I> {
    terms: I,
    read: usize,
    len: usize,
    step: fn(usize) -> Step<'h>,
}

impl<'h, I: Iterator<Item = Term<'h>>> de::SeqAccess<'h> for Parts<'h, I> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'h>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(term) = self.terms.next() else { return Ok(None) };
        self.read += 1;
        part((self.step)(self.read - 1), term, |it| seed.deserialize(it)).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.read)
    }
}

/// The entries of a map.
struct Pairs<'h> {
    entries: Entries<'h>,
    fields: &'static [&'static str],
    current: Option<(Term<'h>, Term<'h>)>,
}

impl<'h> de::MapAccess<'h> for Pairs<'h> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'h>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.current = self.entries.next();
        self.current.map(|(key, _)| part(Step::Key, key, |it| seed.deserialize(it))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'h>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.current.ok_or_else(|| Error::expected("a key before a value"))?;
        nested(|| seed.deserialize(Deserializer(value)))
            .map_err(|error| error.found(value).within(step_to(key, self.fields)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.len())
    }
}

struct Variant<'h> {
    name: &'h str,
    step: Step<'h>,
    content: Content<'h>,
}

enum Content<'h> {
    /// What follows the tag in a tuple.
    Elements(&'h [Term<'h>]),
    /// What stands under the tag in a map.
    Value(Term<'h>),
}

impl<'h> Variant<'h> {
    fn read_one<T>(self, read: impl FnOnce(Deserializer<'h>) -> Result<T>) -> Result<T> {
        match self.content {
            Content::Elements(&[term]) | Content::Value(term) => part(self.step, term, read),
            Content::Elements(_) => Err(Error::expected("a tag and one value")),
        }
    }
}

impl<'h> de::EnumAccess<'h> for Variant<'h> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'h>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Error>::new(self.name))?, self))
    }
}

impl<'h> de::VariantAccess<'h> for Variant<'h> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        match self.content {
            Content::Elements([]) => Ok(()),
            _ => Err(Error::expected("a tag alone")),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'h>>(self, seed: S) -> Result<S::Value> {
        self.read_one(|it| seed.deserialize(it))
    }

    fn tuple_variant<V: Visitor<'h>>(self, _: usize, visitor: V) -> Result<V::Value> {
        match self.content {
            Content::Elements(terms) => {
                visit_tuple(terms, visitor).map_err(|error| error.within(self.step))
            }
            Content::Value(_) => self.read_one(|it| it.deserialize_any(visitor)),
        }
    }

    fn struct_variant<V>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value>
    where
        V: Visitor<'h>,
    {
        self.read_one(|it| it.deserialize_struct("", fields, visitor))
    }
}
