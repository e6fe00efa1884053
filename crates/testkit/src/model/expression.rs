//! Ways to make a term from those that a process holds, each drawn with the value that it must give.
//!
//! An operand of the wrong kind is repaired: another slot is taken, or else a fitting value is built.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::step::{KEYS, Model, Slot};
use super::value::Bitstring;
use super::{Choices, Value};

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Build(Value),
    Tuple(Vec<Slot>),
    Cons(Slot, Slot),
    Closure(Slot),
    Child(Slot, usize),
    SetElement(Slot, usize, Slot),
    /// Persistent changes, one after another.
    Change(Slot, Vec<Edit>),
    /// Changes by a builder, which is parked at a safepoint before each.
    Builder(Slot, Vec<Edit>),
    /// The positions of two keys, and their new value.
    UpdateMany(Slot, [usize; 2], Slot),
    Merge(Slot, Slot),
    Slice(Slot, usize, usize),
    Append(Slot, Bitstring),
    /// Takes a bitstring out of the heap, and puts it back.
    Detach(Slot),
    HostBytes(Bitstring),
    Resource(u32),
    Persistent(u8),
    /// A term that passes through something else and comes back equal.
    Through(Medium, Slot),
}

#[derive(Clone, Debug)]
pub(super) enum Edit {
    Insert(Key, Slot),
    Update(usize, Slot),
    Remove(Key),
}

#[derive(Clone, Debug)]
pub(super) enum Key {
    New(Value),
    Held(Slot),
    /// The key at this position of the map that the changes start from.
    At(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Medium {
    Buffer,
    Literal,
    RawWord,
    Etf,
    Text,
}

impl Expression {
    pub(super) fn draw(
        choices: &mut Choices<'_>,
        model: &Model,
        process: usize,
    ) -> (Expression, Value) {
        let held = &model.processes[process].slots;
        let [a, b] = [(); 2].map(|()| choices.below(held.len()));
        let find = |from: Slot, wanted: fn(&Value) -> bool| {
            (from..held.len())
                .chain(0..from)
                .find(|&slot| wanted(&held[slot]))
                .map(|slot| (slot, &held[slot]))
        };
        let map = |from| find(from, |value| matches!(value, Value::Map(_)));
        let bits = find(a, |value| matches!(value, Value::Bitstring(_)));
        let build = |value: Value| (Expression::Build(value.clone()), value);
        match choices.below(24) {
            0 => {
                let slots: Vec<_> =
                    (0..choices.below(5)).map(|_| choices.below(held.len())).collect();
                let value = Value::Tuple(slots.iter().map(|&slot| held[slot].clone()).collect());
                (Expression::Tuple(slots), value)
            }
            1 => (Expression::Cons(a, b), Value::Cons(Rc::new([held[a].clone(), held[b].clone()]))),
            2 => (Expression::Closure(a), Value::Closure([held[a].clone()].into_iter().collect())),
            3 if let Some((slot, value)) = find(a, |value| !value.children().is_empty()) => {
                let index = choices.below(value.children().len());
                (Expression::Child(slot, index), value.children()[index].clone())
            }
            4 if let Some((slot, Value::Tuple(elements))) = find(
                a,
                |value| matches!(value, Value::Tuple(elements) if !elements.1.is_empty()),
            ) =>
            {
                let (mut elements, index) = (elements.1.to_vec(), choices.below(elements.1.len()));
                elements[index] = held[b].clone();
                (
                    Expression::SetElement(slot, index, b),
                    Value::Tuple(elements.into_iter().collect()),
                )
            }
            kind @ 5..=8 if let Some((slot, Value::Map(entries))) = map(a) => {
                let (edits, value) = Edit::draw(choices, &entries.0, held);
                (
                    if kind < 7 { Expression::Change } else { Expression::Builder }(slot, edits),
                    value,
                )
            }
            9 if let Some((slot, Value::Map(entries))) = map(a)
                && !entries.0.is_empty() =>
            {
                let positions = [(); 2].map(|()| choices.below(entries.0.len()));
                let updated = entries.0.iter().enumerate().map(|(at, (key, old))| {
                    (key.clone(), if positions.contains(&at) { &held[b] } else { old }.clone())
                });
                (Expression::UpdateMany(slot, positions, b), Value::map(updated))
            }
            10 if let (Some((a, Value::Map(left))), Some((b, Value::Map(right)))) =
                (map(a), map(b)) =>
            {
                let entries =
                    left.0.iter().chain(&*right.0).map(|(key, value)| (key.clone(), value.clone()));
                (Expression::Merge(a, b), Value::map(entries))
            }
            5..=10 => build(Value::draw_map(choices)),
            11 if let Some((slot, Value::Bitstring(whole))) = bits => {
                let offset = choices.pick(&[0, 3, 8, 64]).min(whole.1);
                let len = (whole.1 - offset).saturating_sub(choices.pick(&[0, 5, 8, 300]));
                (
                    Expression::Slice(slot, offset, len),
                    Value::Bitstring(whole.bits().skip(offset).take(len).collect()),
                )
            }
            12 | 13 if let Some((slot, Value::Bitstring(first))) = bits => {
                let more = Bitstring::draw(choices);
                let value = Value::Bitstring(first.bits().chain(more.bits()).collect());
                (Expression::Append(slot, more), value)
            }
            14 if let Some((slot, value)) = bits => (Expression::Detach(slot), value.clone()),
            11..=15 => {
                let bits = Bitstring::draw(choices);
                (Expression::HostBytes(bits.clone()), Value::Bitstring(bits))
            }
            16 => (Expression::Resource(model.steps), Value::Handle(model.steps)),
            17 => {
                let key = choices.byte() % KEYS;
                (
                    Expression::Persistent(key),
                    model.persistent.get(&key).cloned().unwrap_or(Value::Nil),
                )
            }
            18 | 19 => {
                use Medium::{Buffer, Etf, Literal, RawWord, Text};
                let media =
                    [Buffer, Literal, RawWord, Etf, if held[a].has_text() { Text } else { Etf }];
                (Expression::Through(choices.pick(&media), a), held[a].clone())
            }
            20 => build(Value::Pid(model.processes[a % model.processes.len()].pid)),
            _ => build(Value::draw(choices, 2)),
        }
    }
}

impl Edit {
    fn draw(
        choices: &mut Choices<'_>,
        source: &BTreeMap<Value, Value>,
        held: &[Value],
    ) -> (Vec<Edit>, Value) {
        let (mut map, keys, mut edits) =
            (source.clone(), Vec::from_iter(source.keys()), Vec::new());
        for _ in 0..=choices.below(4) {
            let (key, key_value) = match choices.below(4) {
                0 | 1 if !keys.is_empty() => {
                    let at = choices.below(keys.len());
                    (Key::At(at), keys[at].clone())
                }
                2 => {
                    let slot = choices.below(held.len());
                    (Key::Held(slot), held[slot].clone())
                }
                _ => {
                    let key = Value::key(choices.below(4), choices.below(600));
                    (Key::New(key.clone()), key)
                }
            };
            let slot = choices.below(held.len());
            edits.push(match (choices.below(3), key) {
                (0, key) => {
                    map.remove(&key_value);
                    Edit::Remove(key)
                }
                (kind, key) => match (map.insert(key_value, held[slot].clone()), key) {
                    (Some(_), Key::At(at)) if kind == 1 => Edit::Update(at, slot),
                    (_, key) => Edit::Insert(key, slot),
                },
            });
        }
        (edits, Value::map(map))
    }
}
