//! Tables, through their public API.

mod memory;
mod model;
mod rules;
mod threads;

use runtime::{Process, Runtime, RuntimeOptions, Scope, Term};
use term_table::{Table, TableKind, TableOptions};

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

const KINDS: [TableKind; 4] =
    [TableKind::Set, TableKind::OrderedSet, TableKind::Bag, TableKind::DuplicateBag];

/// A table, and a process of its runtime.
fn table_with(runtime: RuntimeOptions, options: TableOptions) -> (Table, Process) {
    let runtime = Runtime::new(runtime).unwrap();
    (Table::new(&runtime, options).unwrap(), runtime.spawn().unwrap())
}

fn table(kind: TableKind) -> (Table, Process) {
    table_with(RuntimeOptions::default(), TableOptions::default().kind(kind))
}

fn parse<'h>(scope: &Scope<'h>, text: &str) -> Term<'h> {
    term_codec::text::parse(scope, text).unwrap()
}

/// The rows as they print, sorted by that.
fn printed(table: &Table) -> Vec<String> {
    let mut rows = Vec::from_iter(table.rows().map(|row| row.unwrap().read(|row| row.to_string())));
    rows.sort();
    rows
}
