//! The reads that a module's compiler has shown to need no test.
//!
//! Invariant: only `Program::trusting` uses [`Trust::FULL`], and its caller vouches that each module
//! has passed the compiler's validator. That proves the type of each operand of each instruction.

#![expect(unsafe_code)]

use term_codegen::{Builder, Value};

#[derive(Clone, Copy)]
pub(crate) struct Trust(bool);

impl Trust {
    pub(crate) const NONE: Trust = Trust(false);
    pub(crate) const FULL: Trust = Trust(true);

    /// The head and the tail, for the source of `get_list`, `get_hd` or `get_tl`.
    pub(super) fn halves(self, b: &mut Builder<'_>, cons: Value) -> [Value; 2] {
        match self.0 {
            // SAFETY: the validator lets those instructions read only what it knows to be a cons.
            true => unsafe { [b.head_unchecked(cons), b.tail_unchecked(cons)] },
            false => [b.head(cons, None), b.tail(cons, None)],
        }
    }

    /// An element, from 0, for the source of `get_tuple_element` or `update_record`.
    pub(super) fn element(self, b: &mut Builder<'_>, tuple: Value, index: u32) -> Value {
        if self.0 {
            // SAFETY: the validator lets those instructions read only within a tuple's known size.
            return unsafe { b.element_unchecked(tuple, index) };
        }
        let position = b.small(i64::from(index) + 1);
        b.element(position, tuple, None)
    }

    /// The `count` captured values, for a `call_fun2` that names its closure.
    pub(super) fn captured(self, b: &mut Builder<'_>, fun: Value, count: u8) -> Option<Vec<Value>> {
        // SAFETY: the compiler names a closure only if the fun can be no other, and `count` is from
        // that closure's row of the module's table.
        let field = |index| unsafe { b.field_unchecked(fun, index) };
        self.0.then(|| (0..count.into()).map(field).collect())
    }

    /// A register whose recorded type is a range of integers that are all small on this target.
    pub(super) fn small(self, b: &mut Builder<'_>, term: Value) -> Value {
        // SAFETY: the validator checks a recorded type against the one that it infers itself.
        if self.0 { unsafe { b.assume_small(term) } } else { term }
    }
}
