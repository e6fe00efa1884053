//! The definitions of a runtime. Defining the same thing twice gives the same entry.

use std::ptr;
use std::sync::RwLock;

use hashbrown::{HashMap, HashSet};
use heap_blocks::units::{Bytes, Words};
use heap_blocks::{Limit, Shared};
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result, no_room};
use crate::tables::definition_entry::{
    Code, FunDefinition, FunEntry, FunOrigin, Identity, RecordDefinition, RecordEntry,
};
use crate::tables::overhead::{Overhead, hashed};
use crate::tables::{locked, random_bits};

/// All that the host said of a fun. A closure of its own has no code until it is numbered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FunKey {
    module: Word,
    name: Word,
    arity: u8,
    /// `None` for a declaration.
    host: Option<u64>,
    captured: u32,
    code: Option<Code>,
}

/// This many fields count as one more definition, so that the limit on those bounds their memory.
const FIELDS_PER_DEFINITION: usize = 32;

const BY_ADDRESS: usize = hashed::<(usize, Kind, usize)>();
const FUN_BYTES: Bytes = Bytes(
    size_of::<FunEntry>()
        + hashed::<(FunKey, usize)>()
        + hashed::<(Identity, usize)>()
        + BY_ADDRESS,
);
/// Without its names.
const RECORD_BYTES: Bytes = Bytes(size_of::<RecordEntry>() + hashed::<RecordKey>() + BY_ADDRESS);

struct RecordKey(Shared<RecordEntry>);

pub(crate) struct Definitions {
    runtime: usize,
    most: usize,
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
    pub(crate) fn new(runtime: usize, most: usize) -> Definitions {
        let uniq = bytemuck::cast([random_bits(), random_bits()]);
        Definitions { runtime, most: most.min(u32::MAX as usize), uniq, tables: RwLock::default() }
    }

    /// How many values a cell of this kind has after this address, if it may name it.
    pub(crate) fn values(&self, kind: Kind, address: usize) -> Option<usize> {
        let &(known, values) = locked(self.tables.read()).by_address.get(&address)?;
        (known == kind).then_some(values)
    }
}

impl Tables {
    fn make_room(&mut self, most: usize, fields: usize) -> Result<()> {
        let weight = self.by_address.len() + 1 + (self.fields + fields) / FIELDS_PER_DEFINITION;
        Limit::Definitions.check(weight, most)?;
        self.by_address.try_reserve(1).map_err(no_room)
    }
}

impl Definitions {
    /// The latest definition with this identity.
    pub(crate) fn existing(&self, identity: Identity) -> Option<FunDefinition> {
        let address = *locked(self.tables.read()).by_identity.get(&identity)?;
        Some(FunDefinition { runtime: self.runtime, address })
    }

    /// With no `host`, a definition of the same identity is taken as it is. With one, a
    /// declaration of it becomes the definition.
    pub(crate) fn define(
        &self,
        overhead: &Overhead,
        (module, name): (Word, Word),
        arity: u8,
        captured: u32,
        host: Option<u64>,
        code: Option<Code>,
    ) -> Result<FunDefinition> {
        let runtime = self.runtime;
        let mut tables = locked(self.tables.write());
        if let (None, Some(code)) = (host, code)
            && let Some(&address) = tables.by_identity.get(&Identity { module, code, arity })
        {
            return Ok(FunDefinition { runtime, address });
        }
        let key = FunKey { module, name, arity, host, captured, code };
        if let Some(entry) = tables.funs.get(&key) {
            let (identity, address) = (entry.identity, address_of(entry));
            tables.by_identity.get_mut(&identity).into_iter().for_each(|latest| *latest = address);
            return Ok(FunDefinition { runtime, address });
        }
        tables.funs.try_reserve(1).map_err(no_room)?;
        let declared_name =
            if let Some(Code::Export(name)) = code { name } else { word::UNDEFINED };
        if let Some(entry) = tables.funs.remove(&FunKey { name: declared_name, host: None, ..key })
        {
            let address = address_of(&entry);
            entry.complete(name, host.unwrap_or(0));
            tables.funs.insert(key, entry);
            return Ok(FunDefinition { runtime, address });
        }
        tables.make_room(self.most, 0)?;
        tables.by_identity.try_reserve(1).map_err(no_room)?;
        let (index, uniq) = (tables.funs.len() as u32, self.uniq);
        let numbered = FunOrigin { index, old_uniq: 0, old_index: index, uniq, captured };
        let identity = Identity { module, code: code.unwrap_or(Code::Closure(numbered)), arity };
        let entry = overhead.paying(FUN_BYTES, || {
            Ok(Shared::new(FunEntry::new(runtime, identity, name, host.unwrap_or(0)))?)
        })?;
        let address = address_of(&entry);
        tables.by_address.insert(address, (Kind::FunClosure, captured as usize));
        tables.by_identity.insert(identity, address);
        tables.funs.insert(key, entry);
        Ok(FunDefinition { runtime, address })
    }

    pub(crate) fn define_record(
        &self,
        overhead: &Overhead,
        entry: RecordEntry,
    ) -> Result<RecordDefinition> {
        let key = RecordKey(Shared::new(entry)?);
        let fields = key.0.fields();
        let mut tables = locked(self.tables.write());
        let address = address_of(&tables.records.get(&key).unwrap_or(&key).0);
        if address == address_of(&key.0) {
            let mut seen = HashSet::new();
            seen.try_reserve(fields.len()).map_err(no_room)?;
            if !fields.iter().all(|&field| seen.insert(field)) {
                return Err(Error::DuplicateField);
            }
            tables.make_room(self.most, fields.len())?;
            let bytes = RECORD_BYTES + Words(key.0.names.len()).bytes();
            overhead.paying(bytes, || tables.records.try_reserve(1).map_err(no_room))?;
            tables.by_address.insert(address, (Kind::NativeRecord, fields.len()));
            tables.fields += fields.len();
            tables.records.insert(key);
        }
        Ok(RecordDefinition { runtime: self.runtime, address })
    }

    pub(crate) fn existing_record(&self, entry: RecordEntry) -> Result<Option<RecordDefinition>> {
        let (key, tables) = (RecordKey(Shared::new(entry)?), locked(self.tables.read()));
        let address = tables.records.get(&key).map(|known| address_of(&known.0));
        Ok(address.map(|address| RecordDefinition { runtime: self.runtime, address }))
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
