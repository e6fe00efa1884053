//! The group `tables`: shared tables beside ETS. `matrix_tables.erl` defines the work.

use std::thread;

use anyhow::Result;
use runtime::{Error, Process, Term};
use term_table::{CounterUpdate, Table, TableKind, TableOptions};

use crate::cell::{Cell, Job};
use crate::inputs::{Inputs, shuffled};
use crate::loops::{fold, give, holding, sum};

type Operation = fn(Table, Process) -> Result<Job>;

const OPERATIONS: [(&str, TableKind, Operation); 10] = [
    ("set-lookup", TableKind::Set, lookup),
    ("set-element", TableKind::Set, element),
    ("set-replace", TableKind::Set, replace),
    ("set-refill", TableKind::Set, refill),
    ("set-counter", TableKind::Set, counter),
    ("set-traverse", TableKind::Set, traverse),
    ("bag-refill", TableKind::Bag, refill),
    ("ordered-lookup", TableKind::OrderedSet, lookup),
    ("ordered-refill", TableKind::OrderedSet, refill),
    ("ordered-traverse", TableKind::OrderedSet, traverse),
];

const KINDS: [&str; 4] = ["small", "atom", "binary", "tuple"];
const SIZES: [usize; 3] = [32, 1000, 100_000];
/// The lookups of each reader in a pass, so many that starting a thread does not count.
const READS: usize = 200_000;

pub(crate) fn cells() -> Vec<Cell> {
    let mut cells = Vec::new();
    for (name, table_kind, operation) in OPERATIONS {
        for (kind, size) in KINDS.into_iter().flat_map(|kind| SIZES.map(|size| (kind, size))) {
            cells.push(Cell::new(name, kind, size, move |inputs| {
                operation(filled(inputs, table_kind, kind, size)?, with_keys(inputs, kind, size)?)
            }));
        }
    }
    for (name, threads) in [("one-reader", 1), ("two-readers", 2)] {
        let cell =
            Cell::new(name, "binary", 1000, move |inputs| readers(inputs, "binary", 1000, threads));
        cells.push(Cell { threads, ..cell });
    }
    cells
}

/// Rows are `{Key, Number, [Number]}`.
fn filled(inputs: &Inputs, table_kind: TableKind, kind: &str, size: usize) -> Result<Table> {
    let table = Table::new(&inputs.runtime, TableOptions::default().kind(table_kind))?;
    inputs.runtime.spawn()?.enter(|scope| {
        (0..size).try_for_each(|index| {
            table.insert(scope, (inputs.term(scope, kind, index), index, [index]))
        })
    })?;
    Ok(table)
}

fn with_keys(inputs: &Inputs, kind: &str, size: usize) -> Result<Process> {
    holding(inputs, |scope| Ok([inputs.list(scope, kind, shuffled(size))?]))
}

fn look_up_all(table: &Table, process: &mut Process) -> runtime::Result<()> {
    sum(process, [0, 0], |scope, _, key| {
        let (row, _) = table.lookup(scope, key)?.as_cons().ok_or(Error::NoSuchKey)?;
        Ok(row.to::<(Term<'_>, i64, Term<'_>)>()?.1)
    })
}

fn lookup(table: Table, process: Process) -> Result<Job> {
    Job::new(process, move |process| look_up_all(&table, process))
}

fn element(table: Table, process: Process) -> Result<Job> {
    Job::new(process, move |process| {
        sum(process, [0, 0], |scope, _, key| {
            table.lookup_element(scope, key, 1)?.ok_or(Error::NoSuchKey)?.to()
        })
    })
}

fn insert_all(table: &Table, process: &mut Process) -> runtime::Result<()> {
    let mut number = 0;
    fold(process, [0, 0], |scope, _, key| {
        number += 1;
        table.insert(scope, (key, number, [number]))
    })?;
    give(process, table.len() as i64)
}

fn replace(table: Table, process: Process) -> Result<Job> {
    Job::new(process, move |process| insert_all(&table, process))
}

/// Deletes each key, and then inserts each.
fn refill(table: Table, process: Process) -> Result<Job> {
    Job::new(process, move |process| {
        fold(process, [0, 0], |_, _, key| table.delete(key).map(drop))?;
        insert_all(&table, process)
    })
}

fn counter(table: Table, process: Process) -> Result<Job> {
    Job::new(process, move |process| {
        sum(process, [0, 0], |scope, _, key| {
            table
                .update_counter(scope, key, CounterUpdate::new(1, 1), None)?
                .ok_or(Error::NoSuchKey)?
                .to()
        })
    })
}

/// Steps from key to key, once for each of the list's.
fn traverse(table: Table, process: Process) -> Result<Job> {
    Job::new(process, move |process| {
        let mut started = false;
        sum(process, [0, 0], |scope, key, _| {
            let after = std::mem::replace(&mut started, true).then_some(*key);
            *key = table.next_key(scope, after)?.ok_or(Error::NoSuchKey)?;
            Ok(1)
        })
    })
}

/// Each reader does the same work, so two that take as long as one do twice as much.
fn readers(inputs: &Inputs, kind: &str, size: usize, threads: usize) -> Result<Job> {
    let table = filled(inputs, TableKind::Set, kind, size)?;
    let mut readers =
        (0..threads).map(|_| with_keys(inputs, kind, size)).collect::<Result<Vec<_>>>()?;
    Job::new(inputs.runtime.spawn()?, move |process| {
        let read = |reader: &mut Process| {
            (0..READS / size).try_for_each(|_| look_up_all(&table, reader))?;
            reader.enter(|scope| scope.registers().get(0)?.to::<i64>())
        };
        let total = thread::scope(|scope| {
            let running =
                Vec::from_iter(readers.iter_mut().map(|reader| scope.spawn(|| read(reader))));
            running
                .into_iter()
                .map(|thread| thread.join().expect("a reader panicked"))
                .sum::<runtime::Result<i64>>()
        });
        give(process, total?)
    })
}
