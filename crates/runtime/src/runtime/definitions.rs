//! Defining funs and native records.

use heap_blocks::Limit;
use term_abi::layout::tuple::MAX_ARITY;

use crate::error::Result;
use crate::runtime::Runtime;
use crate::tables::definition_entry::{
    Code, FunDefinition, FunOrigin, Identity, RecordDefinition, RecordEntry,
};
use crate::term::atom::Atom;

impl Runtime {
    /// Defines a closure's code. `host` is yours, to find the code by. Every closure of it has
    /// exactly `captured` values, a decoded one too.
    ///
    /// # Errors
    /// `WrongOwner` for an atom of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for the limit on definitions.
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
    ///
    /// # Errors
    /// `WrongOwner` for an atom of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for the limit on definitions.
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
    ///
    /// # Errors
    /// `WrongOwner` for an atom of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for the limit on definitions.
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
    /// `undefined` and a host of 0. Defining the closure later completes that one, so the funs
    /// made from it find their code. Defining it again changes no existing fun.
    ///
    /// # Errors
    /// `WrongOwner` for an atom of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for the limit on definitions.
    pub fn declare_fun(&self, module: Atom, arity: u8, origin: FunOrigin) -> Result<FunDefinition> {
        let (name, code) = (self.atom("undefined")?, Code::Closure(origin));
        self.define(module, name, arity, origin.captured, None, Some(code))
    }

    /// The latest definition of `fun module:name/arity`, or else a new one with a host of 0.
    /// Defining the export later completes that one, so the funs made from it find their code.
    /// Defining it again changes no existing fun.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let (runtime, host) = (scope.runtime(), 42);
    /// let (module, name) = (runtime.atom("lists")?, runtime.atom("map")?);
    /// let early: runtime::Fun<'_> = scope.fun(runtime.declare_export(module, name, 2)?, &[])?.to()?;
    /// assert_eq!(early.host(), 0);
    /// runtime.define_export(module, name, 2, host)?;
    /// assert_eq!(early.host(), host);
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongOwner` for an atom of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for the limit on definitions.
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
        self.0.definitions.existing(Identity { module: self.atom_word(module).ok()?, code, arity })
    }

    fn define(
        &self,
        module: Atom,
        name: Atom,
        arity: u8,
        captured: u32,
        host: Option<u64>,
        code: Option<Code>,
    ) -> Result<FunDefinition> {
        let names = (self.atom_word(module)?, self.atom_word(name)?);
        self.0.definitions.define(&self.0.overhead, names, arity, captured, host, code)
    }

    /// Defines a native record.
    ///
    /// # Errors
    /// `DuplicateField` if a field is named twice, and `WrongOwner` for an atom of another runtime.
    /// A [memory error](crate::Error#memory-errors), also for too many fields or definitions.
    pub fn define_record(
        &self,
        module: Atom,
        name: Atom,
        exported: bool,
        fields: &[Atom],
    ) -> Result<RecordDefinition> {
        self.0
            .definitions
            .define_record(&self.0.overhead, self.record_entry(module, name, exported, fields)?)
    }

    /// The definition of this record, if the runtime has it already.
    ///
    /// # Errors
    /// `WrongOwner` for an atom of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for over 2^24 - 1 fields.
    pub fn existing_record(
        &self,
        module: Atom,
        name: Atom,
        exported: bool,
        fields: &[Atom],
    ) -> Result<Option<RecordDefinition>> {
        self.0.definitions.existing_record(self.record_entry(module, name, exported, fields)?)
    }

    fn record_entry(
        &self,
        module: Atom,
        name: Atom,
        exported: bool,
        names: &[Atom],
    ) -> Result<RecordEntry> {
        Limit::Arity.check(names.len(), MAX_ARITY)?;
        let mut words = Vec::new();
        words.try_reserve_exact(2 + names.len())?;
        for &atom in [module, name].iter().chain(names) {
            words.push(self.atom_word(atom)?);
        }
        Ok(RecordEntry { runtime: self.0.id, exported, names: words })
    }
}
