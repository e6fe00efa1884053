//! Type tests.

use runtime::{ExternalId, Term, View};
use term_abi::{Word, word};

/// A test for [`Builder::test`](crate::Builder::test).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Test {
    /// An integer that needs no cell.
    Small,
    /// Any integer.
    Integer,
    /// A float.
    Float,
    /// An integer or a float.
    Number,
    /// An atom.
    Atom,
    /// `true` or `false`.
    Boolean,
    /// A list that is not empty.
    Cons,
    /// A cons or `[]`.
    List,
    /// Any tuple.
    Tuple,
    /// A map.
    Map,
    /// Any bitstring.
    Bitstring,
    /// A bitstring of whole bytes.
    Binary,
    /// Any fun.
    Fun,
    /// A pid of any node.
    Pid,
    /// A port of any node.
    Port,
    /// A reference of any node.
    Reference,
    /// Any native record.
    Record,
    /// A tuple of this size.
    TupleOf(u32),
    /// A fun of this arity.
    FunOf(u8),
}

pub(crate) const SIMPLE: [(Test, &str); 17] = [
    (Test::Small, "small"),
    (Test::Integer, "integer"),
    (Test::Float, "float"),
    (Test::Number, "number"),
    (Test::Atom, "atom"),
    (Test::Boolean, "boolean"),
    (Test::Cons, "cons"),
    (Test::List, "list"),
    (Test::Tuple, "tuple"),
    (Test::Map, "map"),
    (Test::Bitstring, "bitstring"),
    (Test::Binary, "binary"),
    (Test::Fun, "fun"),
    (Test::Pid, "pid"),
    (Test::Port, "port"),
    (Test::Reference, "reference"),
    (Test::Record, "record"),
];

/// The codes of [`Test::TupleOf`] follow those of the simple tests and of [`Test::FunOf`].
const FIRST_TUPLE: usize = SIMPLE.len() + 256;

impl Test {
    /// A number that fits a small integer, if the test is one that the verifier accepts.
    pub(crate) fn code(self) -> usize {
        match self {
            Test::FunOf(arity) => SIMPLE.len() + usize::from(arity),
            Test::TupleOf(arity) => FIRST_TUPLE + arity as usize,
            test => SIMPLE.iter().take_while(|row| row.0 != test).count(),
        }
    }

    #[inline]
    pub(crate) fn from_code(code: usize) -> Test {
        match SIMPLE.get(code) {
            Some(row) => row.0,
            None if code < FIRST_TUPLE => Test::FunOf((code - SIMPLE.len()) as u8),
            None => Test::TupleOf((code - FIRST_TUPLE) as u32),
        }
    }

    #[inline]
    pub(crate) fn holds(self, term: Term<'_>) -> bool {
        let bits: Word = term.to_word();
        let external = || match term.view() {
            View::External(external) => Some(external.id()),
            _ => None,
        };
        match self {
            Test::Small => word::is_small(bits),
            Test::Integer => term.as_integer().is_some(),
            Test::Float => term.as_float().is_some(),
            Test::Number => term.as_integer().is_some() || term.as_float().is_some(),
            Test::Atom => word::is_atom(bits),
            Test::Boolean => bits == word::TRUE || bits == word::FALSE,
            Test::Cons => word::is_list(bits),
            Test::List => word::is_list(bits) || term.is_nil(),
            Test::Tuple => term.as_tuple().is_some(),
            Test::TupleOf(arity) => {
                term.as_tuple().is_some_and(|tuple| tuple.len() == arity as usize)
            }
            Test::Map => term.as_map().is_some(),
            Test::Bitstring => term.as_bits().is_some(),
            Test::Binary => term.as_bits().is_some_and(|bits| bits.bit_len().is_multiple_of(8)),
            Test::Fun => matches!(term.view(), View::Fun(_)),
            Test::FunOf(arity) => matches!(term.view(), View::Fun(fun) if fun.arity() == arity),
            Test::Record => matches!(term.view(), View::Record(_)),
            Test::Pid => word::is_pid(bits) || matches!(external(), Some(ExternalId::Pid { .. })),
            Test::Port => {
                word::is_port(bits) || matches!(external(), Some(ExternalId::Port { .. }))
            }
            Test::Reference => {
                matches!(term.view(), View::Reference(_))
                    || matches!(external(), Some(ExternalId::Reference { .. }))
            }
        }
    }
}
