//! Native records: the definitions of the loaded modules, and the leaves behind their instructions.

use std::sync::{Arc, RwLock};

use hashbrown::HashMap;
use runtime::{Atom, Literal, Record, RecordDefinition, Scope, Term, View};
use term_codegen::{Engine, FunctionId, Stop};
use term_ops::Error::BadArg;

use super::registry::locked;
use crate::error::Result;

/// A record as its module declares it.
pub(crate) struct Declaration {
    pub(crate) definition: RecordDefinition,
    pub(crate) is_exported: bool,
    /// Each field's name and default.
    pub(crate) fields: Vec<(Atom, Option<Literal>)>,
}

type Declarations = RwLock<HashMap<(Atom, Atom), Declaration>>;
type Outcome<'h, T = Term<'h>> = std::result::Result<T, Stop<'h>>;

/// Each leaf raises OTP's reason where it does not apply. `Changes` is a tuple of names and values.
pub(crate) struct Records {
    declarations: Arc<Declarations>,
    /// `(Term, Module, Name)`: requires a record of this name.
    pub(crate) named: FunctionId,
    /// `(Term, Module)`: requires a record that is exported, or is of this module.
    pub(crate) visible: FunctionId,
    /// `(Term, Field)`.
    pub(crate) get: FunctionId,
    /// `(Term, Changes)`.
    pub(crate) update: FunctionId,
    /// `(Module, Name, IsLocal, Changes)`.
    pub(crate) create: FunctionId,
}

impl Records {
    pub(crate) fn new(engine: &Engine) -> Result<Records> {
        let declarations = Arc::<Declarations>::default();
        let shared = declarations.clone();
        Ok(Records {
            declarations,
            named: engine.host("is_record", 3, |call, args| {
                let is_named = |it: &Record<'_>| it.module() == args[1] && it.name() == args[2];
                record(call.scope(), args[0], is_named).map(|_| args[0])
            })?,
            visible: engine.host("is_record_accessible", 2, |call, args| {
                let is_visible = |it: &Record<'_>| it.is_exported() || it.module() == args[1];
                record(call.scope(), args[0], is_visible).map(|_| args[0])
            })?,
            get: engine.host("get_record_field", 2, |call, args| {
                let record = record(call.scope(), args[0], |_| true)?;
                let name = [record.module(), record.name()];
                record.get(args[1]).ok_or_else(|| refusal(call.scope(), "badfield", name, args[1]))
            })?,
            update: engine.host("update_record", 2, |call, args| update(call.scope(), args))?,
            create: engine
                .host("put_record", 4, move |call, args| create(call.scope(), &shared, args))?,
        })
    }

    pub(crate) fn declare(&self, module: Atom, name: Atom, declaration: Declaration) {
        locked(self.declarations.write()).insert((module, name), declaration);
    }
}

fn error<'h>(scope: &Scope<'h>, tag: &str, detail: runtime::Result<Term<'h>>) -> Stop<'h> {
    scope.term((scope.atom(tag), detail)).map_or_else(Stop::from, Stop::error)
}

fn refusal<'h>(scope: &Scope<'h>, tag: &str, name: [Term<'h>; 2], field: Term<'h>) -> Stop<'h> {
    error(scope, tag, scope.term(((name[0], name[1]), field)))
}

fn record<'h>(
    scope: &Scope<'h>,
    term: Term<'h>,
    fits: impl Fn(&Record<'h>) -> bool,
) -> Outcome<'h, Record<'h>> {
    match term.view() {
        View::Record(record) if fits(&record) => Ok(record),
        _ => Err(error(scope, "badrecord", Ok(term))),
    }
}

/// A record whose fields are those of `changes`, and otherwise those that `fields` gives.
fn build<'h>(
    scope: &Scope<'h>,
    (definition, name): (RecordDefinition, [Term<'h>; 2]),
    mut fields: Vec<(Term<'h>, Option<Term<'h>>)>,
    changes: Term<'h>,
) -> Outcome<'h> {
    for &[field, value] in changes.as_tuple().ok_or(BadArg)?.as_chunks().0 {
        let slot = fields.iter_mut().find(|slot| slot.0 == field);
        slot.ok_or_else(|| refusal(scope, "badfield", name, field))?.1 = Some(value);
    }
    let values = fields
        .into_iter()
        .map(|(field, value)| value.ok_or_else(|| refusal(scope, "novalue", name, field)));
    Ok(scope.record(definition, &values.collect::<Outcome<'h, Vec<_>>>()?)?)
}

fn update<'h>(scope: &Scope<'h>, args: &[Term<'h>]) -> Outcome<'h> {
    let old = record(scope, args[0], |_| true)?;
    let fields = old.fields().iter().zip(old.values()).map(|(&field, &value)| (field, Some(value)));
    build(scope, (old.definition(), [old.module(), old.name()]), fields.collect(), args[1])
}

fn create<'h>(scope: &Scope<'h>, declarations: &Declarations, args: &[Term<'h>]) -> Outcome<'h> {
    let (name, declarations) = ([args[0], args[1]], locked(declarations.read()));
    let declaration = declarations
        .get(&(scope.atom_handle(name[0])?, scope.atom_handle(name[1])?))
        .filter(|declaration| declaration.is_exported || args[2] == Term::TRUE)
        .ok_or_else(|| error(scope, "badrecord", scope.tuple(&name)))?;
    let fields = declaration.fields.iter().map(|&(field, default)| {
        Ok((scope.term(field)?, default.map(|default| scope.term(default)).transpose()?))
    });
    build(scope, (declaration.definition, name), fields.collect::<runtime::Result<_>>()?, args[3])
}
