//! The engine's function for each name.

use std::sync::{Arc, PoisonError, RwLock};

use hashbrown::HashMap;
use runtime::{Atom, FunDefinition, Term, raw};
use term_codegen::{Engine, FunctionId};

use crate::error::Result;

/// What a function is called in Erlang.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Name {
    /// Its module.
    pub module: Arc<str>,
    /// Its own name.
    pub function: Arc<str>,
    /// How many arguments it takes. For a closure that counts the captured values.
    pub arity: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Module,
    Host,
    /// The host, as a function that only returns or raises.
    Leaf,
}

/// What `Module:Function/Arity` means, whether or not there is such a function.
#[derive(Clone, Copy)]
pub(crate) struct Export {
    pub(crate) id: FunctionId,
    pub(crate) fun: FunDefinition,
    pub(crate) source: Source,
}

/// The words of two atoms, and an arity.
type Key = (usize, usize, u8);

#[derive(Default)]
struct Tables {
    exports: HashMap<Key, Export>,
    /// With each name, the function's index in its module if it is not exported.
    names: HashMap<FunctionId, (Name, Option<usize>)>,
}

pub(crate) struct Registry {
    pub(crate) engine: Engine,
    tables: RwLock<Tables>,
}

/// A lock's guard. What the locks of this crate hold is whole at every step, so a panic spoils nothing.
pub(crate) fn locked<G>(result: std::result::Result<G, PoisonError<G>>) -> G {
    result.unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    pub(crate) fn new(engine: &Engine) -> Registry {
        Registry { engine: engine.clone(), tables: RwLock::default() }
    }

    /// An export that has been named before.
    #[inline]
    pub(crate) fn known(&self, module: Term<'_>, function: Term<'_>, arity: u8) -> Option<Export> {
        self.by_key((module.to_word(), function.to_word(), arity))
    }

    pub(crate) fn provided(&self, module: Atom, function: Atom, arity: u8) -> Option<Export> {
        let export = self.by_key(self.key(module, function, arity).ok()?);
        export.filter(|export| export.source != Source::Module)
    }

    pub(crate) fn named(&self, module: &str, function: &str, arity: u8) -> Result<Export> {
        let runtime = self.engine.runtime();
        self.export(runtime.atom(module)?, runtime.atom(function)?, arity)
    }

    pub(crate) fn export(&self, module: Atom, function: Atom, arity: u8) -> Result<Export> {
        let key = self.key(module, function, arity)?;
        if let Some(export) = self.by_key(key) {
            return Ok(export);
        }
        let mut tables = locked(self.tables.write());
        if let Some(&export) = tables.exports.get(&key) {
            return Ok(export);
        }
        let id = self.declare(&mut tables, (module, function, arity), None)?;
        // This also gives their code to the funs of this name that were decoded, before or after.
        let fun = self.engine.runtime().define_export(module, function, arity, id.host_word())?;
        Ok(*tables.exports.entry(key).or_insert(Export { id, fun, source: Source::Module }))
    }

    pub(crate) fn provide(&self, name: (Atom, Atom, u8), source: Source) -> Result<FunctionId> {
        let (export, key) =
            (self.export(name.0, name.1, name.2)?, self.key(name.0, name.1, name.2)?);
        locked(self.tables.write()).exports.insert(key, Export { source, ..export });
        Ok(export.id)
    }

    /// Declares the function with this index in its module, which does not export it.
    pub(crate) fn local(&self, name: (Atom, Atom, u8), index: usize) -> Result<FunctionId> {
        let mut tables = locked(self.tables.write());
        self.declare(&mut tables, name, Some(index))
    }

    pub(crate) fn name(&self, id: FunctionId) -> Option<(Name, Option<usize>)> {
        locked(self.tables.read()).names.get(&id).cloned()
    }

    fn declare(
        &self,
        tables: &mut Tables,
        (module, function, arity): (Atom, Atom, u8),
        index: Option<usize>,
    ) -> Result<FunctionId> {
        let runtime = self.engine.runtime();
        let (module, function) = (runtime.atom_name(module)?, runtime.atom_name(function)?);
        let id = self.engine.declare(&format!("{module}:{function}/{arity}"), arity)?;
        let name = Name { module: module.into(), function: function.into(), arity };
        tables.names.insert(id, (name, index));
        Ok(id)
    }

    #[inline]
    fn by_key(&self, key: Key) -> Option<Export> {
        locked(self.tables.read()).exports.get(&key).copied()
    }

    fn key(&self, module: Atom, function: Atom, arity: u8) -> Result<Key> {
        let runtime = self.engine.runtime();
        Ok((raw::atom_word(runtime, module)?, raw::atom_word(runtime, function)?, arity))
    }
}
