//! The functions that every program starts with.

use std::ops::Bound::{Excluded, Unbounded};

use crate::Result;
use crate::machine::Machine;
use crate::objects::{Field, Iter, Proof, Value};
use crate::show::show;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    Print,
    Str,
    Len,
    Push,
    Pop,
    Iter,
    Next,
    Field,
    Proof,
}

impl Builtin {
    pub(crate) fn named(name: &str) -> Option<Builtin> {
        Some(match name {
            "print" => Builtin::Print,
            "str" => Builtin::Str,
            "len" => Builtin::Len,
            "push" => Builtin::Push,
            "pop" => Builtin::Pop,
            "iter" => Builtin::Iter,
            "next" => Builtin::Next,
            "field" => Builtin::Field,
            "proof" => Builtin::Proof,
            _ => return None,
        })
    }
}

impl Machine<'_> {
    pub(crate) fn call_builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Result<Value> {
        let heap = &mut *self.heap;
        Ok(match (builtin, arguments) {
            (Builtin::Print, _) => {
                let shown = arguments.iter().map(|&value| show(heap, value));
                writeln!(self.output, "{}", shown.collect::<Result<Vec<_>>>()?.join(" "))?;
                Value::Nil
            }
            (Builtin::Str, &[value]) => Value::String(heap.alloc(show(heap, value)?)?),
            (Builtin::Len, &[Value::String(string)]) => Value::Int(heap.get(string)?.len() as i64),
            (Builtin::Len, &[Value::List(list)]) => Value::Int(heap.get(list)?.len() as i64),
            (Builtin::Len, &[Value::Map(map)]) => Value::Int(heap.get(map)?.len() as i64),
            (Builtin::Push, &[Value::List(list), value]) => {
                // Growth in place counts towards the next collection, and the limit, from now.
                heap.charge(size_of::<Value>())?;
                let list = heap.get_mut(list)?;
                list.try_reserve(1)?;
                list.push(value);
                Value::Nil
            }
            (Builtin::Pop, &[Value::List(list)]) => heap.get_mut(list)?.pop().unwrap_or(Value::Nil),
            (Builtin::Iter, &[collection]) => self.iterate(collection)?,
            (Builtin::Next, &[iterator]) => self.next_item(iterator)?.unwrap_or(Value::Nil),
            (Builtin::Field, &[Value::Int(number)]) => {
                let residue = i128::from(number).rem_euclid(Field::MODULUS.into());
                Value::Field(heap.alloc(Field(residue as u64))?)
            }
            (
                Builtin::Proof,
                &[Value::String(proof), Value::String(public), Value::String(key)],
            ) => {
                let [proof, public, key] = [proof, public, key].map(|part| heap.get(part).cloned());
                Value::Proof(heap.alloc(Proof { proof: proof?, public: public?, key: key? })?)
            }
            _ => return Err(format!("wrong arguments for {builtin:?}").into()),
        })
    }

    pub(crate) fn iterate(&mut self, collection: Value) -> Result<Value> {
        let iterator = match collection {
            Value::Iter(_) => return Ok(collection),
            Value::List(list) => Iter::List { list, next: 0 },
            Value::Map(map) => Iter::Map { map, last: None },
            _ => return Err("only a list or a map can be iterated".into()),
        };
        Ok(Value::Iter(self.heap.alloc(iterator)?))
    }

    /// The next item of a list, or the next key of a map.
    pub(crate) fn next_item(&mut self, iterator: Value) -> Result<Option<Value>> {
        let Value::Iter(iterator) = iterator else { return Err("not an iterator".into()) };
        let (item, advanced) = match *self.heap.get(iterator)? {
            Iter::List { list, next } => {
                let Some(&item) = self.heap.get(list)?.get(next) else { return Ok(None) };
                (item, Iter::List { list, next: next + 1 })
            }
            Iter::Map { map, ref last } => {
                let after = (last.as_deref().map_or(Unbounded, Excluded), Unbounded);
                let entry = self.heap.get(map)?.range::<str, _>(after).next();
                let Some(key) = entry.map(|(key, _)| key.clone()) else { return Ok(None) };
                (self.string(key.clone())?, Iter::Map { map, last: Some(key) })
            }
        };
        *self.heap.get_mut(iterator)? = advanced;
        Ok(Some(item))
    }
}
