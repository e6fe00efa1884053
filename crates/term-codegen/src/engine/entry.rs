//! What an engine keeps of each function and each resume point. Generated code holds their addresses.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Mutex, OnceLock};

use term_abi::Word;

use super::table::Table;
use crate::error::Result;
use crate::form::builtin::Builtin;
use crate::form::{Body, FunctionId};
use crate::run::service::Host;

/// Compiling an empty function takes about as long as this many units of code.
const FIXED_COST: u64 = 100;

pub(crate) struct Entry {
    /// What native code calls: the function, or else a stub that hands the call to the driver.
    pub(crate) native: AtomicUsize,
    /// Where the evaluator starts. It is 0 unless the function is encoded and has no native code.
    pub(crate) start: AtomicUsize,
    /// The room that it needs on the stack. It is set before either way to start is.
    pub(crate) stack_bytes: AtomicUsize,
    pub(crate) heat: AtomicU32,
    /// A bit for each built-in function whose quick form the evaluator has seen to fail here.
    slow: [AtomicU32; Builtin::ALL.len().div_ceil(32)],
    pub(crate) arity: usize,
    pub(crate) id: FunctionId,
    pub(crate) name: Box<str>,
    pub(crate) definition: OnceLock<Definition>,
}

pub(crate) enum Definition {
    Host(Host),
    Code {
        /// The body as it was built, until its first call. Then the lowered one, until it is compiled.
        body: Mutex<Option<Box<Body>>>,
        code: OnceLock<Result<Code>>,
    },
}

/// A function as the evaluator runs it.
pub(crate) struct Code {
    pub(crate) units: Box<[u16]>,
    pub(crate) points: Box<[Point]>,
}

/// A resume point. Its address is the first raw word of a frame.
pub(crate) struct Point {
    /// The function's native code, or 0.
    pub(crate) native: AtomicUsize,
    /// Where the evaluator goes on with a result. It is 0 at the bottom, and once there is native code.
    pub(crate) resume: AtomicUsize,
    /// Where the evaluator goes on with an exception, or 0 if there is no handler.
    pub(crate) handler: usize,
    pub(crate) descriptor: Word,
    pub(crate) frame_bytes: usize,
    /// What native code tells the point by. That of its handler is one more.
    pub(crate) number: usize,
    /// The register for the result.
    pub(crate) result: u16,
    /// The place of a call, for traces.
    pub(crate) call: Option<(FunctionId, u32)>,
}

impl Entry {
    pub(super) fn new(id: FunctionId, name: &str, arity: u8, stub: usize) -> Entry {
        let (start, stack_bytes, heat, slow, definition) = Default::default();
        let (native, arity, name) = (stub.into(), arity.into(), name.into());
        Entry { native, start, stack_bytes, heat, slow, arity, id, name, definition }
    }

    /// Threads may lose each other's notes, which only guide the compiler.
    #[inline]
    pub(crate) fn note_slow(&self, builtin: usize) {
        let bits = &self.slow[builtin / 32];
        bits.store(bits.load(Relaxed) | 1 << (builtin % 32), Relaxed);
    }

    pub(crate) fn has_been_slow(&self, builtin: Builtin) -> bool {
        self.slow[builtin as usize / 32].load(Relaxed) >> (builtin as usize % 32) & 1 != 0
    }

    /// What compiling it would save, for what that would cost.
    pub(crate) fn urgency(&self) -> u64 {
        let units = match self.definition.get() {
            Some(Definition::Code { code, .. }) if let Some(Ok(code)) = code.get() => {
                code.units.len()
            }
            _ => 0,
        };
        (u64::from(self.heat.load(Relaxed)) << 16) / (units as u64 + FIXED_COST)
    }

    pub(crate) fn host(&self) -> Option<&Host> {
        match self.definition.get()? {
            Definition::Host(host) => Some(host),
            Definition::Code { .. } => None,
        }
    }
}

impl Table<Entry> {
    /// A function that a verified body names.
    pub(crate) fn verified(&self, function: FunctionId) -> &Entry {
        self.get(function.0 as usize).expect("the verifier has found the function")
    }

    /// A host function that a verified body calls as a leaf.
    pub(crate) fn leaf(&self, function: FunctionId) -> &Host {
        self.verified(function).host().expect("the verifier has found the host function")
    }
}

/// The address of something that generated code reads.
pub(crate) fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).expose_provenance()
}
