//! From values to terms and back. Building makes no host allocation of its own, so that any which
//! is refused meanwhile is the library's.

use std::rc::Rc;
use std::sync::Arc;

use runtime::{
    Bits, ExternalId, FunDefinition, FunOrigin, Heap, IntoTerm, RecordDefinition, Result, Term,
    View,
};

use super::Value;
use super::value::{Bitstring, Float};

/// Above the number of any resource.
const FIRST_REFERENCE: u64 = 1 << 62;

/// The resource of a [`Value::Handle`]. The count of its `Arc` says how many are alive.
pub(super) struct Tracked(pub(super) u32, #[expect(dead_code)] pub(super) Arc<()>);

pub(super) fn closure(heap: &Heap<'_>, captured: usize) -> Result<FunDefinition> {
    let runtime = heap.runtime();
    let origin =
        FunOrigin { index: 0, old_uniq: 0, old_index: 0, uniq: [0; _], captured: captured as u32 };
    runtime.define_fun_with_origin(runtime.atom("m")?, runtime.atom("closure")?, 1, 7, origin)
}

pub(super) fn record(heap: &Heap<'_>) -> Result<RecordDefinition> {
    let atom = |name| heap.runtime().atom(name);
    heap.runtime().define_record(atom("m")?, atom("pair")?, true, &[atom("y")?, atom("x")?])
}

impl Bitstring {
    pub(super) fn view(&self) -> Bits<'_> {
        Bits::new(&self.0).and_then(|bits| bits.slice(0, self.1)).expect("the bytes hold the bits")
    }
}

impl<'h> IntoTerm<'h> for &Value {
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        let runtime = heap.runtime();
        match self {
            Value::Integer(integer) => heap.term(*integer),
            Value::Float(float) => heap.float(f64::from_bits(float.0)),
            Value::Atom(name) => heap.atom(name),
            Value::Handle(_) => unreachable!("a handle is made by a step of its own"),
            Value::Reference(number) => {
                heap.reference_from_number(FIRST_REFERENCE + u64::from(*number))
            }
            Value::Closure(captured) => {
                let captured = heap.tuple_from_iter(&*captured.1)?.as_tuple().unwrap_or_default();
                heap.fun(closure(heap, captured.len())?, captured)
            }
            Value::Export(arity) => heap.fun(
                runtime.define_export(runtime.atom("m")?, runtime.atom("f")?, *arity, 0)?,
                &[],
            ),
            Value::Pid(pid) => heap.term(*pid),
            Value::RemotePid(id) => heap.external(
                heap.atom("far@away")?,
                9,
                ExternalId::Pid { id: (*id).into(), serial: 0 },
            ),
            Value::Tuple(elements) => heap.tuple_from_iter(&*elements.1),
            Value::Record(pair) => {
                heap.record(record(heap)?, &[heap.term(&pair[0])?, heap.term(&pair[1])?])
            }
            // Backwards, so that they need sorting.
            Value::Map(entries) => heap.term(heap.map_from_iter(entries.0.iter().rev())),
            Value::Nil => Ok(Term::NIL),
            Value::Cons(_) => {
                let cells = || std::iter::successors(self.as_cons(), |[_, tail]| tail.as_cons());
                let tail = heap.term(cells().last().map_or(self, |[_, tail]| tail))?;
                heap.list_from_iter_with_tail(cells().map(|[head, _]| head), tail)
            }
            Value::Bitstring(bits) => heap.term(bits.view()),
        }
    }
}

impl Value {
    fn as_cons(&self) -> Option<&[Value; 2]> {
        if let Value::Cons(pair) = self { Some(pair) } else { None }
    }

    /// The value of a term that was built from values.
    pub fn read(term: Term<'_>) -> Value {
        let each = |terms: &[Term<'_>]| terms.iter().map(|&term| Value::read(term)).collect();
        match term.view() {
            View::Integer(integer) => {
                Value::Integer(integer.to_i128().expect("no larger is drawn"))
            }
            View::Float(float) => Value::Float(Float(float.to_bits())),
            View::Atom(name) => Value::Atom(name.into()),
            View::Reference(reference) => match reference.resource::<Tracked>() {
                Some(tracked) => Value::Handle(tracked.0),
                None => Value::Reference((reference.number() - FIRST_REFERENCE) as u8),
            },
            View::Fun(fun) if fun.origin().is_none() => Value::Export(fun.arity()),
            View::Fun(fun) => Value::Closure(each(fun.captured())),
            View::Pid(pid) => Value::Pid(pid),
            View::External(external) if let ExternalId::Pid { id, .. } = external.id() => {
                Value::RemotePid(id as u8)
            }
            View::Tuple(elements) => Value::Tuple(each(elements)),
            View::Record(record) => {
                Value::Record(Rc::new([0, 1].map(|at| Value::read(record.values()[at]))))
            }
            View::Map(map) => {
                let entries: Vec<_> =
                    map.iter().map(|(key, value)| (Value::read(key), Value::read(value))).collect();
                assert!(
                    entries.len() == map.len() && entries.is_sorted_by(|a, b| a.0 < b.0),
                    "{map}"
                );
                Value::map(entries)
            }
            View::Nil => Value::Nil,
            View::Cons(..) => {
                let mut elements = term.elements();
                Value::list(
                    elements.by_ref().map(Value::read).collect(),
                    Value::read(elements.rest()),
                )
            }
            View::Bitstring(bits) => {
                Value::Bitstring(Bitstring(bits.bytes().collect(), bits.bit_len()))
            }
            _ => panic!("{term} has no model"),
        }
    }
}
