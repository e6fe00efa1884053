//! Runs calls of Erlang's `ets` on tables. `cargo xtask oracle` compares the results with OTP's.
//!
//! The file holds one encoded list of `{Kind, KeyPosition, Calls}`, where a call is a tuple of a
//! function's name and its arguments after the table. Standard output gets the list of each table's
//! results, with `badarg` for a call that is refused.

use std::io::Write;

use runtime::{Error, Heap, Result, Runtime, RuntimeOptions, Term};
use term_codec::etf;
use term_table::{CounterUpdate, Table, TableKind, TableOptions};

const BADARG: Error = Error::WrongType { expected: "arguments that ets takes" };

/// ETS counts from 1.
fn index(position: Term<'_>) -> Result<usize> {
    position.to::<usize>()?.checked_sub(1).ok_or(BADARG)
}

/// The elements of a proper list, or `None` for what is no list.
fn list(term: Term<'_>) -> Option<impl Iterator<Item = Term<'_>>> {
    term.list_len().map(|_| term.elements())
}

fn counter_update(update: Term<'_>) -> Result<CounterUpdate<Term<'_>>> {
    match *update.as_tuple().ok_or(BADARG)? {
        [position, step] => Ok(CounterUpdate::new(index(position)?, step)),
        [position, step, threshold, reset] => {
            Ok(CounterUpdate::new(index(position)?, step).wrapping(threshold, reset))
        }
        _ => Err(BADARG),
    }
}

fn change(change: Term<'_>) -> Result<(usize, Term<'_>)> {
    let (position, value) = change.to()?;
    Ok((index(position)?, value))
}

fn call<'h>(heap: &Heap<'h>, table: &Table, call: Term<'h>) -> Result<Term<'h>> {
    let (name, arguments) = call.as_tuple().and_then(<[_]>::split_first).ok_or(BADARG)?;
    let key_or_end = |key: Option<Term<'h>>| key.map_or_else(|| heap.atom("$end_of_table"), Ok);
    match (name.as_atom().ok_or(BADARG)?, arguments) {
        ("insert", &[rows]) => match list(rows) {
            Some(rows) => table.insert_all(heap, rows).and(Ok(Term::TRUE)),
            None => table.insert(heap, rows).and(Ok(Term::TRUE)),
        },
        ("insert_new", &[rows]) => match list(rows) {
            Some(rows) => table.insert_all_new(heap, rows).map(Term::from),
            None => table.insert_new(heap, rows).map(Term::from),
        },
        ("lookup", &[key]) => table.lookup(heap, key),
        ("member", &[key]) => table.contains_key(key).map(Term::from),
        ("lookup_element", &[key, position]) => {
            table.lookup_element(heap, key, index(position)?)?.ok_or(BADARG)
        }
        ("update_element", &[key, changes, ref default @ ..]) => {
            let default = default.first().copied();
            let Some(changes) = list(changes) else {
                let (index, value) = change(changes)?;
                return table.update_element(heap, key, index, value, default).map(Term::from);
            };
            let changes = changes.map(change).collect::<Result<Vec<_>>>()?;
            table.update_elements(heap, key, &changes, default).map(Term::from)
        }
        ("update_counter", &[key, updates, ref default @ ..]) => {
            let default = default.first().copied();
            match list(updates) {
                Some(updates) => {
                    let updates = updates.map(counter_update).collect::<Result<Vec<_>>>()?;
                    table.update_counters(heap, key, updates, default)?.ok_or(BADARG)
                }
                None => table
                    .update_counter(heap, key, counter_update(updates)?, default)?
                    .ok_or(BADARG),
            }
        }
        ("take", &[key]) => table.take(heap, key),
        ("delete", &[key]) => table.delete(key).and(Ok(Term::TRUE)),
        ("delete_object", &[row]) => table.delete_row(row).and(Ok(Term::TRUE)),
        ("delete_all_objects", []) => {
            table.clear();
            Ok(Term::TRUE)
        }
        ("first" | "next", key) => key_or_end(table.next_key(heap, key.first().copied())?),
        ("last" | "prev", key) => key_or_end(table.previous_key(heap, key.first().copied())?),
        ("tab2list", []) => table.to_list(heap),
        ("info", [_size]) => heap.term(table.len()),
        _ => Err(BADARG),
    }
}

fn run<'h>(heap: &Heap<'h>, script: Term<'h>) -> Result<Term<'h>> {
    let (kind, key_position, calls): (Term<'h>, Term<'h>, Term<'h>) = script.to()?;
    let kind = match kind.as_atom() {
        Some("set") => TableKind::Set,
        Some("ordered_set") => TableKind::OrderedSet,
        Some("bag") => TableKind::Bag,
        Some("duplicate_bag") => TableKind::DuplicateBag,
        _ => return Err(BADARG),
    };
    let options = TableOptions::default().kind(kind).key_index(index(key_position)?);
    let table = Table::new(heap.runtime(), options)?;
    heap.list_from_iter(calls.elements().map(|one| match call(heap, &table, one) {
        Err(Error::WrongType { .. } | Error::OutOfRange { .. }) => heap.atom("badarg"),
        result => result,
    }))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: ets-calls FILE")?)?;
    Runtime::new(RuntimeOptions::default())?.spawn()?.enter(|scope| {
        let scripts = etf::decode(scope, &bytes)?;
        let results = scope.list_from_iter(scripts.elements().map(|script| run(scope, script)))?;
        Ok(std::io::stdout().write_all(&etf::encode(scope, results)?)?)
    })
}
