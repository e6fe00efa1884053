//! One definition of a fun or native record, which its cells name by address.
//!
//! Invariant: an entry never moves, holds only its runtime's atoms, and lives as long as that runtime.
//! It never changes, except that a fun which was only declared gets its name and host once.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use term_abi::Word;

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
    host: AtomicU64,
    name: AtomicUsize,
    pub(crate) runtime: usize,
    pub(crate) identity: Identity,
}

impl FunEntry {
    pub(super) fn new(runtime: usize, identity: Identity, name: Word, host: u64) -> FunEntry {
        FunEntry { host: host.into(), name: name.into(), runtime, identity }
    }

    /// Makes a declaration a definition, for the terms that name it already too.
    pub(super) fn complete(&self, name: Word, host: u64) {
        self.name.store(name, Release);
        self.host.store(host, Release);
    }

    #[inline]
    pub(crate) fn host(&self) -> u64 {
        self.host.load(Acquire)
    }

    #[inline]
    pub(crate) fn name(&self) -> Word {
        self.name.load(Acquire)
    }

    /// How many values each of its cells has.
    #[inline]
    pub(crate) fn captured(&self) -> usize {
        match self.identity.code {
            Code::Closure(origin) => origin.captured as usize,
            Code::Export(_) => 0,
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct RecordEntry {
    pub(crate) runtime: usize,
    pub(crate) exported: bool,
    /// The module, the name and then the fields.
    pub(crate) names: Vec<Word>,
}

impl RecordEntry {
    #[inline]
    pub(crate) fn fields(&self) -> &[Word] {
        &self.names[2..]
    }
}
