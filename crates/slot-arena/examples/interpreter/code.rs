//! The instructions of a stack machine.

use slot_arena::{Handle, impl_trace};

use crate::objects::Function;

pub(crate) struct Program {
    /// Every function. The last is the top level.
    pub(crate) prototypes: Vec<Handle<Function>>,
    pub(crate) global_names: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Variable {
    /// A slot of the running frame.
    Local(usize),
    /// One of the running closure's upvalues.
    Upvalue(usize),
    Global(usize),
}

/// Where a new closure finds an upvalue, in the function that makes it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Capture {
    Local(usize),
    Upvalue(usize),
}
impl_trace! { enum Capture { Local(_), Upvalue(_) } }

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy)]
pub(crate) enum Op {
    Constant(usize),
    Get(Variable),
    /// Pops a value into a variable that exists.
    Set(Variable),
    DefineGlobal(usize),
    /// Pops this many values, and closes the upvalues that name them.
    Pop(usize),
    Binary(Operator),
    /// Makes a list of this many values.
    List(usize),
    /// Makes a map of this many keys and values.
    Map(usize),
    GetIndex,
    SetIndex,
    /// Makes a closure of this prototype.
    Closure(usize),
    /// Calls the value below this many arguments.
    Call(usize),
    Return,
    Jump(usize),
    JumpUnless(usize),
    /// Replaces a collection by an iterator over it.
    Iterate,
    /// Pushes the next item of the iterator on top, or jumps if there is none.
    Next(usize),
}

impl slot_arena::Trace for Op {
    fn trace(&self, _: &mut slot_arena::Tracer<'_>) {}
}
