//! The calling convention.
//!
//! The pinned register holds the address of the [`Registers`]. The fuel and the tops of the heap and
//! the stack go in machine registers, into each call and back out of it, and so do three arguments.
//! Calls nest on the machine's stack, and the slots of their frames are written to the process's.
//!
//! To pause, raise, or go deeper than the nesting limit, code stores its state in the registers and
//! returns 0. Each caller then completes its frame with a descriptor and a resume point, and returns 0
//! too. So a call that returns plainly never writes those two words. The driver resumes the frames one by
//! one, by calling their function with [`RESUME`] for fuel.

use std::mem::offset_of;

use cranelift_codegen::ir::{AbiParam, Signature, Type, types};
use cranelift_codegen::isa::CallConv;
use term_abi::word;

use crate::run::registers::Registers;

pub(super) const WORD: Type = types::I64;
/// The arguments that go in machine registers. The others are in the registers' `x`.
pub(super) const DIRECT_ARGS: usize = 3;

/// In the place of the fuel. The registers then have the result, the resume point's number and the fuel.
pub(super) const RESUME: isize = i32::MIN as isize + 1;

/// How much of the process's stack the calls that nest may take. A frame has at least two words, so
/// with [`MAX_MACHINE_FRAME`] this bounds the machine's stack at about half a megabyte.
pub(super) const NESTING_BYTES: usize = 1024 * word::BYTES;
pub(super) const MAX_MACHINE_FRAME: u32 = 1024;

/// Why code has returned 0, if the machine has no `halt`.
#[derive(Clone, Copy)]
pub(super) enum Event {
    /// The callee is a function's number.
    Call,
    CallFun,
    Return,
}

macro_rules! offsets {
    ($($name:ident $field:ident),*) => {$(
        pub(super) const $name: usize = offset_of!(Registers, $field);
    )*};
}
offsets!(
    HEAP_TOP heap_top, HEAP_LIMIT heap_limit, STACK_TOP stack_top, STACK_LIMIT stack_limit,
    NESTING_LIMIT nesting_limit, FUEL fuel, MACHINE machine, EVENT event, CALLEE callee, COUNT count,
    RESULT result, CAUGHT caught, ARGS args, X x
);

pub(super) fn signature(call_conv: CallConv, params: usize, returns: usize) -> Signature {
    let words = |count| vec![AbiParam::new(WORD); count];
    Signature { params: words(params), returns: words(returns), call_conv }
}

/// That of a function, for a caller that has this many arguments.
///
/// It takes the first argument, the fuel, the heap's top, the stack's top and two more arguments. It
/// gives the result, the stack's top, the heap's top and the fuel. On x86_64 those orders leave all three
/// in the same registers. As nothing goes on the machine's stack, a caller may leave out the last two.
pub(super) fn function_signature(args: usize) -> Signature {
    signature(CallConv::Tail, 3 + args.clamp(1, DIRECT_ARGS), 4)
}
