//! The module `records`, which reads and makes native records by the names of their fields.

use runtime::{Map, Record, Term, View};
use term_codegen::Stop;
use term_ops::Error::BadMap;

use super::table::{Cx, Fail, Result, badarg, each, rows};

rows! {
    |cx|
    "records" {
        "get"(field, term) = record(term).and_then(|record| record.get(field)).ok_or_else(badarg)?;
        "get_module"(term) = record(term).ok_or_else(badarg)?.module();
        "get_name"(term) = record(term).ok_or_else(badarg)?.name();
        "get_field_names"(term) = record(term).ok_or_else(|| error(cx, "badrecord", Ok(term)))?.fields();
        "is_exported"(term) = record(term).ok_or_else(|| error(cx, "badrecord", Ok(term)))?.is_exported();
        "create"(module, name, fields, options) = create(cx, [module, name], fields, map(options)?)?;
        "update"(term, module, name, changes) = {
            let old = record(term).filter(|old| old.module() == module && old.name() == name);
            update(cx, old.ok_or_else(|| error(cx, "badrecord", Ok(term)))?, map(changes)?)?
        };
    }
}

fn record(term: Term<'_>) -> Option<Record<'_>> {
    if let View::Record(record) = term.view() { Some(record) } else { None }
}

fn map(term: Term<'_>) -> Result<'_, Map<'_>> {
    Ok(term.as_map().ok_or(BadMap(term))?)
}

fn error<'h>(cx: &Cx<'_, 'h>, tag: &str, detail: runtime::Result<Term<'h>>) -> Fail<'h> {
    cx.scope.term((cx.scope.atom(tag), detail)).map_or_else(Fail::from, |it| Fail(Stop::error(it)))
}

fn bad_field<'h>(cx: &Cx<'_, 'h>, [module, name]: [Term<'h>; 2], field: Term<'h>) -> Fail<'h> {
    error(cx, "badfield", cx.scope.term(((module, name), field)))
}

fn create<'h>(
    cx: &Cx<'_, 'h>,
    id: [Term<'h>; 2],
    fields: Term<'h>,
    options: Map<'h>,
) -> Result<'h> {
    let [Ok(module), Ok(name)] = id.map(|atom| cx.scope.atom_handle(atom)) else {
        return Err(error(cx, "badrecord", cx.scope.tuple(&id)));
    };
    let is_exported = options.get(cx.atom("is_exported")?)?.ok_or_else(badarg)?.to()?;
    let (mut names, mut values) = (Vec::new(), Vec::new());
    each(fields, |pair| {
        let [field, value] = pair.as_array().ok_or_else(badarg)?;
        names.try_reserve(1).and(values.try_reserve(1)).map_err(runtime::Error::from)?;
        names.push(cx.scope.atom_handle(field).map_err(|_| bad_field(cx, id, field))?);
        values.push(value);
        Ok(())
    })?;
    let definition = cx.node().runtime.define_record(module, name, is_exported, &names)?;
    Ok(cx.scope.record(definition, &values)?)
}

fn update<'h>(cx: &Cx<'_, 'h>, old: Record<'h>, changes: Map<'h>) -> Result<'h> {
    let mut values = old.values().to_vec();
    for (field, value) in changes {
        let place = old.fields().iter().position(|&name| name == field);
        values[place.ok_or_else(|| bad_field(cx, [old.module(), old.name()], field))?] = value;
    }
    Ok(cx.scope.record(old.definition(), &values)?)
}
