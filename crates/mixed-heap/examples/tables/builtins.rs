//! Tables, and the functions that the language starts with.

use std::collections::HashMap;

use mixed_heap::runtime::{Error, Heap, Result, Term, TermHasher};
use mixed_heap::{Field, Handle, Objects, impl_trace};

/// The names that stand for themselves.
pub(crate) const NAMES: &[&str] =
    &["true", "false", "nil", "+", "-", "<", "=", "tuple", "nth", "table", "get", "put", "print"];

struct Table {
    hasher: TermHasher,
    /// Keys and values, by the key's hash. That stays the same when the key moves.
    entries: HashMap<u64, Vec<[Field; 2]>>,
}
impl_trace!(struct Table { hasher: _, entries });

/// The hash of `key`, and the field of its value.
fn find<'h>(
    objects: &Objects<'h>,
    table: Handle<Table>,
    key: Term<'h>,
) -> Result<(u64, Option<Field>)> {
    let table = objects.get(table)?;
    let hash = table.hasher.hash(key)?;
    for &[other, value] in table.entries.get(&hash).into_iter().flatten() {
        if objects.load(other)? == key {
            return Ok((hash, Some(value)));
        }
    }
    Ok((hash, None))
}

fn put<'h>(
    objects: &mut Objects<'h>,
    table: Handle<Table>,
    key: Term<'h>,
    value: Term<'h>,
) -> Result<()> {
    match find(objects, table, key)? {
        (_, Some(field)) => objects.store(field, value),
        (hash, None) => {
            let entry = [objects.field(key)?, objects.field(value)?];
            objects.charge(size_of::<(u64, Vec<Field>)>() + size_of_val(&entry))?;
            objects.get_mut(table)?.entries.entry(hash).or_default().push(entry);
            Ok(())
        }
    }
}

/// Each does all that can fail before it changes anything, so that a refused call can be made again.
pub(crate) fn call<'h>(
    heap: &Heap<'h>,
    objects: &mut Objects<'h>,
    (name, arguments): (&str, &[Term<'h>]),
    print: &mut dyn FnMut(String),
) -> Result<Term<'h>> {
    let wide = |term: Term<'h>| term.to::<i64>().map(i128::from);
    match (name, arguments) {
        ("+", &[a, b]) => heap.term(wide(a)? + wide(b)?),
        ("-", &[a, b]) => heap.term(wide(a)? - wide(b)?),
        ("<", [a, b]) => heap.term(a < b),
        ("=", [a, b]) => heap.term(a == b),
        ("tuple", elements) => heap.tuple(elements),
        ("nth", &[tuple, index]) => {
            let elements = tuple.as_tuple().ok_or(Error::WrongType { expected: "a tuple" })?;
            let index = index.to()?;
            elements
                .get::<usize>(index)
                .copied()
                .ok_or(Error::OutOfRange { index, len: elements.len() })
        }
        ("table", []) => {
            heap.term(objects.alloc(Table { hasher: TermHasher::new(), entries: HashMap::new() })?)
        }
        ("get", &[table, key]) => match find(objects, objects.handle(table)?, key)? {
            (_, Some(field)) => objects.load(field),
            (_, None) => heap.atom("nil"),
        },
        ("put", &[table, key, value]) => {
            put(objects, objects.handle(table)?, key, value).map(|()| value)
        }
        ("print", &[value]) => {
            print(value.to_string());
            Ok(value)
        }
        _ => Err(Error::WrongType { expected: "a function, and as many arguments as it takes" }),
    }
}
