//! The engine's function for each name.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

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

/// The words of two atoms, and an arity. An atom has one word in all the runtimes that hold it.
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
    /// The first names to have been called as `Module:Function(...)`, which are then found with no lock.
    called: Box<[[Called; 2]]>,
}

type Called = OnceLock<(Key, FunctionId)>;

const CALLED_BITS: u32 = 9;

/// A lock's guard. What the locks of this crate hold is whole at every step, so a panic spoils nothing.
pub(crate) fn locked<G>(result: std::result::Result<G, PoisonError<G>>) -> G {
    result.unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    pub(crate) fn new(engine: &Engine) -> Registry {
        let called = (0..1 << CALLED_BITS).map(|_| Default::default()).collect();
        Registry { engine: engine.clone(), tables: RwLock::default(), called }
    }

    /// The function of a name: as it was when last asked for, or else from `find`.
    #[inline]
    pub(crate) fn called(
        &self,
        (module, function, arity): (Term<'_>, Term<'_>, u8),
        find: impl FnOnce() -> Result<FunctionId>,
    ) -> Result<FunctionId> {
        let key = (module.to_word(), function.to_word(), arity);
        let mixed = ((key.0 as u64) << 32 ^ key.1 as u64 ^ u64::from(arity) << 24)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slots = &self.called[(mixed >> (64 - CALLED_BITS)) as usize];
        if let Some(&(_, id)) = slots.iter().filter_map(OnceLock::get).find(|slot| slot.0 == key) {
            return Ok(id);
        }
        let id = find()?;
        _ = slots.iter().find(|slot| slot.set((key, id)).is_ok());
        Ok(id)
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

    pub(crate) fn provide(
        &self,
        module: &str,
        function: &str,
        arity: u8,
        source: Source,
    ) -> Result<FunctionId> {
        let runtime = self.engine.runtime();
        let (module, function) = (runtime.atom(module)?, runtime.atom(function)?);
        let (export, key) =
            (self.export(module, function, arity)?, self.key(module, function, arity)?);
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
