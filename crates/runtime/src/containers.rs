//! Conversions of `Option`, `Result`, pointers and Rust's maps.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::sync::Arc;

use crate::binary::Binary;
use crate::convert::Names;
use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm, ToTerm};
use crate::resource::Resource;
use crate::term::Term;
use crate::term::atom::Atom;
use crate::term::map::Map;
use crate::term::place::Step;
use crate::term::read::{Boxable, FromTerm, Trail, untraced};

thread_local!(static NIL: Names<1> = const { Names::new(&["nil"]) });

impl<'h, T: IntoTerm<'h>> IntoTerm<'h> for Option<T> {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        match self {
            Some(value) => value.into_term(heap),
            None => Names::with(&NIL, |nil| nil.atom(heap, 0)),
        }
    }
}

impl<'h, T: ToTerm<'h>> ToTerm<'h> for Option<T> {
    #[inline]
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.term(self.as_ref())
    }
}

impl<'h, T: FromTerm<'h>> FromTerm<'h> for Option<T> {
    untraced!('h);

    #[inline]
    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<Self> {
        match term.as_atom() {
            Some("nil" | "undefined") => Ok(None),
            _ => T::from_term_traced(term, trail).map(Some),
        }
    }
}

// By value a result is its value or its failure. A second `IntoTerm` for it would leave the error's
// type unknown wherever a program writes `Ok(value)`.
impl<'h, T: ToTerm<'h>, E: ToTerm<'h>> ToTerm<'h> for Result<T, E> {
    #[inline]
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        match self {
            Ok(value) => heap.term((Term::OK, value)),
            Err(reason) => heap.term((Term::ERROR, reason)),
        }
    }
}

impl<'h, T: FromTerm<'h>, E: FromTerm<'h>> FromTerm<'h> for Result<T, E> {
    untraced!('h);

    #[inline]
    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<Self> {
        match term.as_array() {
            Some([tag, value]) if tag == Term::OK => trail.read(Step::Field("ok"), value).map(Ok),
            Some([tag, reason]) if tag == Term::ERROR => {
                trail.read(Step::Field("error"), reason).map(Err)
            }
            _ => Err(Error::expected("{ok, _} or {error, _}")),
        }
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<'h, T: ToTerm<'h> + ?Sized> ToTerm<'h> for $pointer {
            #[inline(always)]
            fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
                T::to_term(self, heap)
            }
        }
    )*};
}
pointers!(&T, Box<T>, Rc<T>, Arc<T>);

impl<'h, T: ToTerm<'h> + ?Sized> IntoTerm<'h> for Box<T> {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        T::to_term(&self, heap)
    }
}

impl Boxable for Term<'_> {}
impl Boxable for Atom {}
impl Boxable for Binary {}
impl Boxable for String {}
impl<T> Boxable for Resource<T> {}
impl<T> Boxable for Option<T> {}
impl<T, E> Boxable for Result<T, E> {}
impl<T> Boxable for Vec<T> {}
impl<T, const N: usize> Boxable for [T; N] {}
impl<K, V, S> Boxable for HashMap<K, V, S> {}
impl<K, V> Boxable for BTreeMap<K, V> {}
impl<T: Boxable> Boxable for Box<T> {}

// Without the second bound this would overlap a user's own conversion for a box of their type.
impl<'h, T: FromTerm<'h> + Boxable> FromTerm<'h> for Box<T> {
    untraced!('h);

    #[inline]
    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<Self> {
        T::from_term_traced(term, trail).map(Box::new)
    }
}

macro_rules! maps {
    ($($map:ident $($hasher:ident)?),*) => {$(
        impl<'h, K: IntoTerm<'h>, V: IntoTerm<'h>, $($hasher)?> IntoTerm<'h> for $map<K, V, $($hasher)?> {
            fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
                heap.map_from_iter(self).map(Term::from)
            }
        }

        impl<'h, K: ToTerm<'h>, V: ToTerm<'h>, $($hasher)?> ToTerm<'h> for $map<K, V, $($hasher)?> {
            fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
                heap.map_from_iter(self).map(Term::from)
            }
        }
    )*};
}
maps!(HashMap S, BTreeMap);

fn entries<'h, K: FromTerm<'h>, V: FromTerm<'h>>(
    map: Map<'h>,
    trail: Trail<'_>,
) -> impl Iterator<Item = Result<(K, V)>> {
    map.iter().map(move |(key, value)| {
        Ok((trail.read(Step::Key, key)?, trail.read(Step::Value(key), value)?))
    })
}

impl<'h, K, V, S> FromTerm<'h> for HashMap<K, V, S>
where
    K: FromTerm<'h> + Eq + Hash,
    V: FromTerm<'h>,
    S: BuildHasher + Default,
{
    untraced!('h);

    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<Self> {
        let (map, mut table) = (term.to::<Map<'h>>()?, HashMap::default());
        table.try_reserve(map.len())?;
        for entry in entries(map, trail) {
            let (key, value) = entry?;
            table.insert(key, value);
        }
        Ok(table)
    }
}

impl<'h, K: FromTerm<'h> + Ord, V: FromTerm<'h>> FromTerm<'h> for BTreeMap<K, V> {
    untraced!('h);

    fn from_term_traced(term: Term<'h>, trail: Trail<'_>) -> Result<Self> {
        entries(term.to()?, trail).collect()
    }
}
