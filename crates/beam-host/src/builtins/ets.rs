//! `ets` on single keys, and the traversal that the prelude's match specifications stand on.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Map, Pid, Resource, Term};
use term_table::{CounterUpdate, Rows, Table, TableKind, TableOptions};

use super::table::{Cx, Result, atom_name, badarg, require, rows};
use crate::code::locked;
use crate::tables::{Details, Ets, INSPECT, READ, WRITE};

rows! {
    |cx|
    "ets" {
        "insert"(id, rows) = match rows.as_tuple() {
            Some(_) => open(cx, id, WRITE)?.rows.insert(cx.scope, rows),
            None => open(cx, id, WRITE)?.rows.insert_all(cx.scope, rows.to::<Vec<Term<'_>>>()?),
        }.map(|()| true)?;
        "insert_new"(id, rows) = match rows.as_tuple() {
            Some(_) => open(cx, id, WRITE)?.rows.insert_new(cx.scope, rows)?,
            None => open(cx, id, WRITE)?.rows.insert_all_new(cx.scope, rows.to::<Vec<Term<'_>>>()?)?,
        };
        "lookup"(id, key) = open(cx, id, READ)?.rows.lookup(cx.scope, key)?;
        "member"(id, key) = open(cx, id, READ)?.rows.contains_key(key)?;
        "lookup_element"(id, key, place) =
            open(cx, id, READ)?.rows.lookup_element(cx.scope, key, index(place)?)?.ok_or_else(badarg)?;
        "lookup_element"(id, key, place, default) =
            open(cx, id, READ)?.rows.lookup_element(cx.scope, key, index(place)?)?.unwrap_or(default);
        "take"(id, key) = open(cx, id, WRITE)?.rows.take(cx.scope, key)?;
        "delete"(id) = { let table = open(cx, id, WRITE)?; locked(&cx.node().tables).delete(&table); true };
        "delete"(id, key) = open(cx, id, WRITE)?.rows.delete(key).map(|_| true)?;
        "delete_object"(id, row) = open(cx, id, WRITE)?.rows.delete_row(row).map(|_| true)?;
        "delete_all_objects"(id) = { open(cx, id, WRITE)?.rows.clear(); true };
        "tab2list"(id) = open(cx, id, READ)?.rows.to_list(cx.scope)?;
        "update_element"(id, key, changes) = update_element(cx, id, key, changes, None)?;
        "update_element"(id, key, changes, default) = update_element(cx, id, key, changes, Some(default))?;
        "update_counter"(id, key, steps) = update_counter(cx, id, key, steps, None)?;
        "update_counter"(id, key, steps, default) = update_counter(cx, id, key, steps, Some(default))?;
        "first"(id) = neighbour(cx, id, None, true)?;
        "last"(id) = neighbour(cx, id, None, false)?;
        "next"(id, key) = neighbour(cx, id, Some(key), true)?;
        "prev"(id, key) = neighbour(cx, id, Some(key), false)?;
        "whereis"(name) = {
            let table = locked(&cx.node().tables).by_name.get(&cx.scope.atom_handle(name)?).cloned();
            cx.or(table, Term::UNDEFINED)?
        };
        "rename"(id, name) = rename(cx, id, name)?;
    }
    "termheap" {
        "new_table"(name, is_named: bool, kind, place, notes) = new(cx, name, is_named, kind, place, notes)?;
        "tables"() = cx.list(locked(&cx.node().tables).by_owner.values().flat_map(|owned| owned.values()))?;
        "table"(id, needs: u8) = describe(cx, id, needs)?;
        "set_grants"(id, grants: u8) = { own(cx, id)?.grants.store(grants, Relaxed); true };
        "set_heir"(id, heir, data: Vec<Term<'_>>) = {
            let data = data.first().map(|&data| cx.scope.message(data)).transpose()?;
            locked(&own(cx, id)?.details).heir = heir.as_pid().map(|heir| (heir, data));
            true
        };
        "give_table"(id, to: Pid) = {
            let (table, mut tables) = (own(cx, id)?, locked(&cx.node().tables));
            // A process leaves its card before its tables, and that needs this lock.
            require(to != cx.scope.pid() && cx.node().card(to).is_some())?;
            tables.give(&table, to);
            true
        };
        "replace_row"(id, old, new) = open(cx, id, WRITE)?.rows.replace(cx.scope, old, new)?;
        "delete_row"(id, row) = open(cx, id, WRITE)?.rows.delete_row(row)?;
        "delete_rows"(id, key, rows: Map<'_>) =
            open(cx, id, WRITE)?.rows.delete_where(key, |row| Ok(rows.get(row)?.is_some()))?;
        "table_size"(id) = open(cx, id, INSPECT)?.rows.len();
        "cursor"(id, forwards: bool) = {
            let table = open(cx, id, READ)?;
            cursor(cx, if forwards { table.rows.rows() } else { table.rows.rows_reversed() })?
        };
        "next_rows"(from: Resource<Rows>, most: usize) = {
            let mut rest = Rows::clone(&from);
            let rows = rest.by_ref().take(most).collect::<runtime::Result<Vec<_>>>()?;
            cx.work += 32 * rows.len();
            (cx.list(&rows)?, cursor(cx, rest)?)
        };
    }
}

/// The table with this name or reference, if the caller may use it as it `needs`.
fn open<'h>(cx: &mut Cx<'_, 'h>, id: Term<'h>, needs: u8) -> Result<'h, Resource<Ets>> {
    cx.work += 32;
    let table: Resource<Ets> = match id.to() {
        Ok(table) => table,
        Err(_) => locked(&cx.node().tables)
            .by_name
            .get(&cx.scope.atom_handle(id)?)
            .cloned()
            .ok_or_else(badarg)?,
    };
    let may =
        table.grants.load(Relaxed) >= needs || table.owner.load(Relaxed) == cx.scope.pid().number();
    require(may && !table.is_deleted.load(Relaxed)).map(|()| table)
}

/// A table of the caller's own.
fn own<'h>(cx: &mut Cx<'_, 'h>, id: Term<'h>) -> Result<'h, Resource<Ets>> {
    open(cx, id, WRITE + 1)
}

fn index<'h>(place: Term<'h>) -> Result<'h, usize> {
    place.to::<usize>()?.checked_sub(1).ok_or_else(badarg)
}

fn cursor<'h>(cx: &Cx<'_, 'h>, rows: Rows) -> Result<'h> {
    cx.term(cx.node().runtime.resource(rows, size_of::<Rows>())?)
}

fn new<'h>(
    cx: &Cx<'_, 'h>,
    name: Term<'h>,
    is_named: bool,
    kind: Term<'h>,
    place: Term<'h>,
    notes: Term<'h>,
) -> Result<'h> {
    let kind = match atom_name(kind)? {
        "set" => TableKind::Set,
        "ordered_set" => TableKind::OrderedSet,
        "bag" => TableKind::Bag,
        _ => TableKind::DuplicateBag,
    };
    let (runtime, handle) = (&cx.node().runtime, cx.scope.atom_handle(name)?);
    let table = Ets {
        rows: Table::new(runtime, TableOptions::default().kind(kind).key_index(index(place)?))?,
        owner: cx.scope.pid().number().into(),
        grants: INSPECT.into(),
        is_deleted: false.into(),
        details: Mutex::new(Details {
            name: handle,
            is_named,
            heir: None,
            notes: cx.scope.message(notes)?,
        }),
    };
    let (table, mut tables) =
        (runtime.resource(table, size_of::<Ets>())?, locked(&cx.node().tables));
    if is_named {
        require(!tables.by_name.contains_key(&handle))?;
        tables.by_name.insert(handle, table.clone());
    }
    tables.give(&table, cx.scope.pid());
    if is_named { Ok(name) } else { cx.term(table) }
}

fn rename<'h>(cx: &mut Cx<'_, 'h>, id: Term<'h>, name: Term<'h>) -> Result<'h> {
    let (table, handle) = (open(cx, id, WRITE)?, cx.scope.atom_handle(name)?);
    let (mut tables, mut details) = (locked(&cx.node().tables), locked(&table.details));
    if details.is_named {
        require(
            !tables.by_name.contains_key(&handle) && tables.by_name.remove(&details.name).is_some(),
        )?;
        tables.by_name.insert(handle, table.clone());
    }
    details.name = handle;
    Ok(if details.is_named { name } else { id })
}

/// The table's notes, with what changes added.
fn describe<'h>(cx: &mut Cx<'_, 'h>, id: Term<'h>, needs: u8) -> Result<'h> {
    let table = open(cx, id, needs)?;
    let (details, owner) =
        (locked(&table.details), cx.node().runtime.pid_from_number(table.owner.load(Relaxed)));
    let facts = [
        ("id", cx.term(&table)?),
        ("name", cx.term(details.name)?),
        ("owner", cx.or(owner, Term::UNDEFINED)?),
        ("heir", cx.or(details.heir.as_ref().map(|heir| heir.0), cx.atom("none")?)?),
        (
            "protection",
            cx.atom(
                ["private", "protected", "public"]
                    [usize::from(table.grants.load(Relaxed).min(WRITE))],
            )?,
        ),
        ("size", cx.term(table.rows.len())?),
        ("memory", cx.term(table.rows.bytes() / size_of::<usize>())?),
    ];
    let facts = cx.scope.map_from_iter(facts.map(|(name, fact)| (cx.scope.atom(name), fact)))?;
    cx.term(facts.merge(cx.scope, cx.term(&details.notes)?.to()?))
}

fn neighbour<'h>(
    cx: &mut Cx<'_, 'h>,
    id: Term<'h>,
    key: Option<Term<'h>>,
    forwards: bool,
) -> Result<'h> {
    let rows = &open(cx, id, READ)?.rows;
    let found =
        if forwards { rows.next_key(cx.scope, key) } else { rows.previous_key(cx.scope, key) };
    found?.map_or_else(|| cx.atom("$end_of_table"), Ok)
}

fn update_element<'h>(
    cx: &mut Cx<'_, 'h>,
    id: Term<'h>,
    key: Term<'h>,
    changes: Term<'h>,
    default: Option<Term<'h>>,
) -> Result<'h, bool> {
    let changes: Vec<(Term<'h>, Term<'h>)> =
        changes.to().map(|one| vec![one]).or_else(|_| changes.to())?;
    let changes = changes
        .into_iter()
        .map(|(place, value)| Ok((index(place)?, value)))
        .collect::<Result<'h, Vec<_>>>()?;
    let was_there = open(cx, id, WRITE)?.rows.update_elements(cx.scope, key, &changes, default)?;
    Ok(was_there || default.is_some())
}

fn update_counter<'h>(
    cx: &mut Cx<'_, 'h>,
    id: Term<'h>,
    key: Term<'h>,
    steps: Term<'h>,
    default: Option<Term<'h>>,
) -> Result<'h> {
    let step = |step: Term<'h>| match *step.as_tuple().unwrap_or_default() {
        [place, by] => Ok(CounterUpdate::new(index(place)?, by)),
        [place, by, threshold, reset] => {
            Ok(CounterUpdate::new(index(place)?, by).wrapping(threshold, reset))
        }
        _ => Err(badarg()),
    };
    let rows = &open(cx, id, WRITE)?.rows;
    let value = if steps.as_integer().is_some() {
        rows.update_counter(cx.scope, key, CounterUpdate::new(rows.key_index() + 1, steps), default)
    } else if steps.as_tuple().is_some() {
        rows.update_counter(cx.scope, key, step(steps)?, default)
    } else {
        let steps = steps.to::<Vec<_>>()?.into_iter().map(step).collect::<Result<'h, Vec<_>>>()?;
        rows.update_counters(cx.scope, key, steps, default)
    };
    value?.ok_or_else(badarg)
}
