//! The words that running code works in. Native code has their address in its pinned register.

use std::cell::Cell;

use term_abi::Word;

use crate::engine::table::zeroed;
use crate::error::Result;
use crate::form::CAUGHT;

/// More than any call has arguments.
pub(crate) const ARGS: usize = 256;

/// Every field is made of integers. No collection reads any of them.
#[repr(C)]
pub(crate) struct Registers {
    pub(crate) heap_top: usize,
    /// It stands between the heap's two words, so that they are not copied as one. A load of both would
    /// have to wait for the store of one.
    pub(crate) stack_top: usize,
    pub(crate) heap_limit: usize,
    pub(crate) stack_limit: usize,
    /// How far the stack may grow before native code must leave the machine's stack.
    pub(crate) nesting_limit: usize,
    /// Each safepoint takes 1, and pauses if that leaves less than 0.
    pub(crate) fuel: isize,
    /// The address of the [`Machine`](super::machine::Machine).
    pub(crate) machine: usize,
    /// Why native code has returned no term.
    pub(crate) event: usize,
    /// The number of the function that is being called, or else the fun.
    pub(crate) callee: usize,
    /// How many arguments that fun is given, or the number of a resume point, or a slow path's request.
    pub(crate) count: usize,
    pub(crate) result: Word,
    pub(crate) caught: [Word; CAUGHT],
    /// The arguments of a leaf.
    pub(crate) args: [Word; ARGS],
    /// The arguments of a host function's tail call.
    pub(crate) outgoing: [Word; ARGS],
    /// The arguments of a call, and then the evaluator's values. A wide one may start at the last.
    pub(crate) x: [Word; u16::MAX as usize + 3],
}

thread_local! {
    /// Spares each run an allocation, and so too the start of a task by a host function. Nothing in them
    /// outlasts a run.
    static SPARES: [Cell<Option<Box<[Registers]>>>; 2] = const { [const { Cell::new(None) }; _] };
}

pub(crate) fn with_registers<R>(run: impl FnOnce(&mut Registers) -> Result<R>) -> Result<R> {
    let mut registers = match SPARES.try_with(|[first, second]| first.replace(second.take())) {
        Ok(Some(registers)) => registers,
        // SAFETY: the fields are integers and arrays of them.
        _ => unsafe { zeroed(1) }?,
    };
    let outcome = run(&mut registers[0]);
    // A thread that is ending frees them instead.
    SPARES.try_with(|[first, second]| second.set(first.replace(Some(registers)))).unwrap_or(());
    outcome
}
