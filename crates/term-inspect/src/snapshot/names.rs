//! What cells and keys are called in a snapshot. With `contents` off, no name shows a byte of a binary or
//! an element of a list.

use std::fmt::{self, Display, Formatter};

use runtime::{Bits, Term, View};
use term_abi::{Kind, Shape};

use super::cells::Slot;
use super::file::NodeType;

/// The most characters of a term, or bytes of a binary, in a name.
const SHOWN: usize = 64;

pub(super) fn node_type(cell: Slot<'_>) -> NodeType {
    match cell.term().map(Term::view) {
        Some(View::Bitstring(_)) => NodeType::String,
        Some(View::Integer(_) | View::Float(_)) => NodeType::Number,
        Some(View::Fun(_)) => NodeType::Closure,
        _ => NodeType::Object,
    }
}

/// DevTools list objects by name, so one says what sort of term it is and not which.
pub(super) fn cell(cell: Slot<'_>, contents: bool) -> impl Display {
    fmt::from_fn(move |f| {
        let Some(term) = cell.term() else { return f.write_str("map node") };
        match term.view() {
            View::Cons(..) => f.write_str("list"),
            View::Tuple(all @ [tag, ..]) if tag.as_atom().is_some() => {
                write!(f, "{} tuple of {}", tag.abbreviated(SHOWN), all.len())
            }
            View::Tuple(all) => write!(f, "tuple of {}", all.len()),
            View::Map(map) if cell.shape() == Some(Shape::Boxed(Kind::TreeMap)) => {
                write!(f, "map of {} keys", map.len())
            }
            View::Map(_) => f.write_str("map"),
            View::Record(record) => write!(f, "record {}:{}", record.module(), record.name()),
            View::Fun(fun) => write!(f, "fun {}:{}/{}", fun.module(), fun.name(), fun.arity()),
            View::Bitstring(bits) => {
                write!(f, "binary of {} bytes", bits.byte_len())?;
                if contents { write!(f, " {}", quoted(bits)) } else { Ok(()) }
            }
            View::Reference(_) if cell.buffer().is_some() => f.write_str("resource"),
            _ => f.write_str(cell.shape().map_or("", Shape::name)),
        }
    })
}

fn quoted(bits: Bits<'_>) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("<<\"")?;
        bits.bytes().take(SHOWN).try_for_each(|byte| byte.escape_ascii().fmt(f))?;
        f.write_str(if bits.byte_len() > SHOWN { "\"...>>" } else { "\">>" })
    })
}

/// `key` and the term, as the edge to its value.
pub(super) fn key(key: Option<Term<'_>>, contents: bool) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str("key ")?;
        let Some(all @ [_, ..]) = key.and_then(Term::as_tuple) else {
            return key.map_or(Ok(()), |key| shallow(f, key, contents));
        };
        for (&element, before) in all.iter().zip(["{", ",", ",", ","]) {
            f.write_str(before).and_then(|()| shallow(f, element, contents))?;
        }
        f.write_str(if all.len() > 4 { ",...}" } else { "}" })
    })
}

fn shallow(f: &mut Formatter<'_>, term: Term<'_>, contents: bool) -> fmt::Result {
    match term.view() {
        View::Bitstring(bits) if contents => quoted(bits).fmt(f),
        View::Bitstring(bits) => write!(f, "<<{} bytes>>", bits.byte_len()),
        View::Cons(..) if !contents => f.write_str("[...]"),
        View::Tuple([_, ..]) if !contents => f.write_str("{...}"),
        View::Map(_) | View::Record(_) if !contents => f.write_str("#{...}"),
        _ => term.abbreviated(SHOWN).fmt(f),
    }
}
