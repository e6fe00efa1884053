//! The definitions of funs and native records, which their cells name by address.
//!
//! Invariant: an entry never changes or moves, holds only its runtime's atoms, and lives as long as
//! that runtime. Defining the same thing twice gives the same entry.

use std::ptr;
use std::sync::RwLock;

use hashbrown::{HashMap, HashSet};
use heap_blocks::{Limit, Shared};
use term_abi::layout::tuple::MAX_ARITY;
use term_abi::{Kind, Word};

use crate::error::no_room;
use crate::runtime::{locked, random_bits};
use crate::{Atom, Error, Result, Runtime};

/// A fun's code, outside any scope. [`Heap::fun`](crate::Heap::fun) makes terms of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunDefinition {
    pub(crate) runtime: usize,
    pub(crate) address: usize,
}

/// A native record's name and fields, outside any scope. [`Heap::record`](crate::Heap::record)
/// makes terms of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordDefinition {
    pub(crate) runtime: usize,
    pub(crate) address: usize,
}

/// What identifies a closure's code within its module, in the External Term Format's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunOrigin {
    /// The number of the fun in its module.
    pub index: u32,
    /// A short hash of the module.
    pub old_uniq: u32,
    /// The number of the fun by an older scheme.
    pub old_index: u32,
    /// A hash of the module's code.
    pub uniq: [u8; 16],
    /// How many values it captures.
    pub captured: u32,
}

/// What funs compare by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) module: Word,
    pub(crate) code: Code,
    pub(crate) arity: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Code {
    Closure(FunOrigin),
    Export(Word),
}

#[repr(C)]
pub(crate) struct FunEntry {
    /// First, where generated code reads it.
    pub(crate) host: u64,
    pub(crate) runtime: usize,
    pub(crate) name: Word,
    pub(crate) identity: Identity,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct RecordEntry {
    pub(crate) runtime: usize,
    pub(crate) module: Word,
    pub(crate) name: Word,
    pub(crate) exported: bool,
    pub(crate) fields: Vec<Word>,
}

/// All that the host said of a fun. A closure of its own has no code until it is numbered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FunKey {
    module: Word,
    name: Word,
    arity: u8,
    host: u64,
    captured: u32,
    code: Option<Code>,
}

/// This many fields count as one more definition, so that the limit on those bounds their memory.
const FIELDS_PER_DEFINITION: usize = 32;

struct RecordKey(Shared<RecordEntry>);

pub(crate) struct Definitions {
    /// The module hash of the closures that the host defines.
    uniq: [u8; 16],
    tables: RwLock<Tables>,
}

#[derive(Default)]
struct Tables {
    funs: HashMap<FunKey, Shared<FunEntry>>,
    /// The latest definition of each identity.
    by_identity: HashMap<Identity, usize>,
    records: HashSet<RecordKey>,
    /// The kind of cell that may name each address, and its number of values.
    by_address: HashMap<usize, (Kind, usize)>,
    /// Of all the records together.
    fields: usize,
}

fn address_of<T>(entry: &Shared<T>) -> usize {
    ptr::from_ref::<T>(entry).expose_provenance()
}

impl Definitions {
    pub(crate) fn new() -> Definitions {
        let uniq = bytemuck::cast([random_bits(), random_bits()]);
        Definitions { uniq, tables: RwLock::default() }
    }

    /// How many values a cell of this kind has after this address, if it may name it.
    pub(crate) fn values(&self, kind: Kind, address: usize) -> Option<usize> {
        let &(known, values) = locked(self.tables.read()).by_address.get(&address)?;
        (known == kind).then_some(values)
    }
}

impl Tables {
    fn make_room(&mut self, runtime: &Runtime, fields: usize) -> Result<()> {
        let most = runtime.0.options.max_definitions.min(u32::MAX as usize);
        let weight = self.by_address.len() + 1 + (self.fields + fields) / FIELDS_PER_DEFINITION;
        Limit::Definitions.check(weight, most)?;
        self.by_address.try_reserve(1).map_err(no_room)
    }
}

impl Runtime {
    /// Defines a closure's code. `host` is yours, to find the code by. Every closure of it has
    /// exactly `captured` values, a decoded one too.
    pub fn define_fun(
        &self,
        module: Atom,
        name: Atom,
        arity: u8,
        captured: u32,
        host: u64,
    ) -> Result<FunDefinition> {
        self.define(module, name, arity, captured, Some(host), None)
    }

    /// Defines a closure's code with the identity that it has in encoded terms.
    pub fn define_fun_with_origin(
        &self,
        module: Atom,
        name: Atom,
        arity: u8,
        host: u64,
        origin: FunOrigin,
    ) -> Result<FunDefinition> {
        self.define(module, name, arity, origin.captured, Some(host), Some(Code::Closure(origin)))
    }

    /// Defines `fun module:name/arity`, which captures nothing. `host` plays no part in comparing.
    pub fn define_export(
        &self,
        module: Atom,
        name: Atom,
        arity: u8,
        host: u64,
    ) -> Result<FunDefinition> {
        self.define(module, name, arity, 0, Some(host), Some(Code::Export(self.atom_word(name)?)))
    }

    /// The latest definition of a closure with this identity, or else a new one with the name
    /// `undefined` and a host of 0. A term keeps the definition that it was made with.
    pub fn declare_fun(&self, module: Atom, arity: u8, origin: FunOrigin) -> Result<FunDefinition> {
        let (name, code) = (self.atom("undefined")?, Code::Closure(origin));
        self.define(module, name, arity, origin.captured, None, Some(code))
    }

    /// The latest definition of `fun module:name/arity`, or else a new one with a host of 0. A term
    /// keeps the definition that it was made with, so find the code of such a fun by its name.
    pub fn declare_export(&self, module: Atom, name: Atom, arity: u8) -> Result<FunDefinition> {
        let code = Code::Export(self.atom_word(name)?);
        // A known export needs only the read lock.
        let known = self.existing(module, arity, code);
        known.map_or_else(|| self.define(module, name, arity, 0, None, Some(code)), Ok)
    }

    /// The latest definition of a closure with this identity.
    pub fn existing_fun(
        &self,
        module: Atom,
        arity: u8,
        origin: FunOrigin,
    ) -> Option<FunDefinition> {
        self.existing(module, arity, Code::Closure(origin))
    }

    /// The latest definition of `fun module:name/arity`.
    pub fn existing_export(&self, module: Atom, name: Atom, arity: u8) -> Option<FunDefinition> {
        self.existing(module, arity, Code::Export(self.atom_word(name).ok()?))
    }

    fn existing(&self, module: Atom, arity: u8, code: Code) -> Option<FunDefinition> {
        let identity = Identity { module: self.atom_word(module).ok()?, code, arity };
        let address = *locked(self.0.definitions.tables.read()).by_identity.get(&identity)?;
        Some(FunDefinition { runtime: self.0.id, address })
    }

    /// With no `host`, a definition of the same identity is taken as it is.
    fn define(
        &self,
        module: Atom,
        name: Atom,
        arity: u8,
        captured: u32,
        host: Option<u64>,
        code: Option<Code>,
    ) -> Result<FunDefinition> {
        let (module, name, runtime) = (self.atom_word(module)?, self.atom_word(name)?, self.0.id);
        let mut tables = locked(self.0.definitions.tables.write());
        if let (None, Some(code)) = (host, code)
            && let Some(&address) = tables.by_identity.get(&Identity { module, code, arity })
        {
            return Ok(FunDefinition { runtime, address });
        }
        let host = host.unwrap_or(0);
        let key = FunKey { module, name, arity, host, captured, code };
        if let Some(entry) = tables.funs.get(&key) {
            let (identity, address) = (entry.identity, address_of(entry));
            tables.by_identity.get_mut(&identity).into_iter().for_each(|latest| *latest = address);
            return Ok(FunDefinition { runtime, address });
        }
        tables.make_room(self, 0)?;
        tables.funs.try_reserve(1).map_err(no_room)?;
        tables.by_identity.try_reserve(1).map_err(no_room)?;
        let (index, uniq) = (tables.funs.len() as u32, self.0.definitions.uniq);
        let numbered = FunOrigin { index, old_uniq: 0, old_index: index, uniq, captured };
        let identity = Identity { module, code: code.unwrap_or(Code::Closure(numbered)), arity };
        let entry = Shared::new(FunEntry { host, runtime, name, identity })?;
        let address = address_of(&entry);
        tables.by_address.insert(address, (Kind::FunClosure, captured as usize));
        tables.by_identity.insert(identity, address);
        tables.funs.insert(key, entry);
        Ok(FunDefinition { runtime, address })
    }

    /// Defines a native record. No field may be named twice.
    pub fn define_record(
        &self,
        module: Atom,
        name: Atom,
        exported: bool,
        fields: &[Atom],
    ) -> Result<RecordDefinition> {
        let key = self.record_key(module, name, exported, fields)?;
        let mut tables = locked(self.0.definitions.tables.write());
        let address = address_of(&tables.records.get(&key).unwrap_or(&key).0);
        if address == address_of(&key.0) {
            let mut seen = HashSet::new();
            seen.try_reserve(fields.len()).map_err(no_room)?;
            if !fields.iter().all(|field| seen.insert(field)) {
                return Err(Error::DuplicateField);
            }
            tables.make_room(self, fields.len())?;
            tables.records.try_reserve(1).map_err(no_room)?;
            tables.by_address.insert(address, (Kind::NativeRecord, fields.len()));
            tables.fields += fields.len();
            tables.records.insert(key);
        }
        Ok(RecordDefinition { runtime: self.0.id, address })
    }

    /// The definition of this record, if the runtime has it already.
    pub fn existing_record(
        &self,
        module: Atom,
        name: Atom,
        exported: bool,
        fields: &[Atom],
    ) -> Result<Option<RecordDefinition>> {
        let key = self.record_key(module, name, exported, fields)?;
        let tables = locked(self.0.definitions.tables.read());
        let address = tables.records.get(&key).map(|known| address_of(&known.0));
        Ok(address.map(|address| RecordDefinition { runtime: self.0.id, address }))
    }

    fn record_key(
        &self,
        module: Atom,
        name: Atom,
        exported: bool,
        names: &[Atom],
    ) -> Result<RecordKey> {
        Limit::Arity.check(names.len(), MAX_ARITY)?;
        let (module, name, runtime) = (self.atom_word(module)?, self.atom_word(name)?, self.0.id);
        let mut fields = Vec::new();
        fields.try_reserve_exact(names.len())?;
        for &field in names {
            fields.push(self.atom_word(field)?);
        }
        Ok(RecordKey(Shared::new(RecordEntry { runtime, module, name, exported, fields })?))
    }
}

impl PartialEq for RecordKey {
    fn eq(&self, other: &RecordKey) -> bool {
        *self.0 == *other.0
    }
}

impl Eq for RecordKey {}

impl std::hash::Hash for RecordKey {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        RecordEntry::hash(&self.0, state);
    }
}
