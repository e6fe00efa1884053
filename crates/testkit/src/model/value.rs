//! A term as a plain value. The derived order is the order of map keys.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use runtime::Pid;

/// The model of a term.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each variant is the term of its name")]
pub enum Value {
    Integer(i128),
    Float(Float),
    Atom(Rc<str>),
    /// A reference that holds a resource, by the order of their making.
    Handle(u32),
    Reference(u8),
    Closure(Elements),
    /// `fun m:f/Arity`.
    Export(u8),
    Pid(Pid),
    /// A pid of another node.
    RemotePid(u8),
    Tuple(Elements),
    Record(Rc<[Value; 2]>),
    Map(Entries),
    Nil,
    Cons(Rc<[Value; 2]>),
    Bitstring(Bitstring),
}

/// A finite float, by its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float(pub(super) u64);

/// Values that order by their number first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Elements(usize, pub(super) Rc<[Value]>);

/// The entries of a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entries(pub(super) Rc<BTreeMap<Value, Value>>);

/// Bytes whose last is padded with zeros, and the number of bits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bitstring(pub(super) Rc<[u8]>, pub(super) usize);

impl Ord for Float {
    fn cmp(&self, other: &Float) -> Ordering {
        f64::from_bits(self.0).total_cmp(&f64::from_bits(other.0))
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Float) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Entries {
    fn cmp(&self, Entries(other): &Entries) -> Ordering {
        (self.0.len().cmp(&other.len()))
            .then_with(|| self.0.keys().cmp(other.keys()))
            .then_with(|| self.0.values().cmp(other.values()))
    }
}

impl PartialOrd for Entries {
    fn partial_cmp(&self, other: &Entries) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromIterator<Value> for Elements {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Elements {
        let values: Rc<[Value]> = values.into_iter().collect();
        Elements(values.len(), values)
    }
}

impl FromIterator<bool> for Bitstring {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Bitstring {
        let bits: Vec<bool> = bits.into_iter().collect();
        let byte = |bits: &[bool]| bits.iter().rfold(0, |low, &bit| u8::from(bit) << 7 | low >> 1);
        Bitstring(bits.chunks(8).map(byte).collect(), bits.len())
    }
}

impl Bitstring {
    pub(super) fn bits(&self) -> impl Iterator<Item = bool> {
        (0..self.1).map(|index| self.0[index / 8] << (index % 8) >= 0x80)
    }
}

impl Value {
    pub(super) fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let mut map = BTreeMap::new();
        map.extend(entries);
        Value::Map(Entries(Rc::new(map)))
    }

    pub(super) fn list(elements: Vec<Value>, tail: Value) -> Value {
        elements.into_iter().rfold(tail, |tail, head| Value::Cons(Rc::new([head, tail])))
    }

    /// The terms directly inside: of a map, each key and then its value.
    pub(super) fn children(&self) -> Vec<&Value> {
        match self {
            Value::Closure(elements) | Value::Tuple(elements) => elements.1.iter().collect(),
            Value::Record(pair) | Value::Cons(pair) => pair.iter().collect(),
            Value::Map(entries) => entries.0.iter().flat_map(<[&Value; 2]>::from).collect(),
            _ => Vec::new(),
        }
    }

    /// The value itself and all that is inside it, as often as it occurs.
    pub(super) fn all(&self) -> impl Iterator<Item = &Value> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|value| pending.extend(value.children())))
    }

    /// About the words of a flat copy.
    pub(super) fn weight(&self) -> usize {
        self.all()
            .map(|value| if let Value::Bitstring(bits) = value { 1 + bits.1 / 64 } else { 1 })
            .sum()
    }

    /// Whether term text can spell it.
    pub fn has_text(&self) -> bool {
        use Value::{Closure, Handle, Pid, Record, Reference, RemotePid};
        !self.all().any(|value| {
            matches!(
                value,
                Handle(_) | Reference(_) | Closure(_) | Pid(_) | RemotePid(_) | Record(_)
            )
        })
    }
}
