//! Values, and the nine types of object that they lead to. Each type gets an arena.

use std::collections::BTreeMap;

use slot_arena::{Handle, impl_trace};

use crate::builtins::Builtin;
use crate::code::{Capture, Op};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Nil,
    Bool(bool),
    Int(i64),
    Builtin(Builtin),
    String(Handle<String>),
    List(Handle<List>),
    Map(Handle<Map>),
    Closure(Handle<Closure>),
    Iter(Handle<Iter>),
    Field(Handle<Field>),
    Proof(Handle<Proof>),
}
impl_trace! {
    enum Value {
        Nil, Bool(_), Int(_), Builtin(_),
        String(string), List(list), Map(map), Closure(closure), Iter(iter), Field(field), Proof(proof),
    }
}

impl Value {
    pub(crate) fn is_true(self) -> bool {
        !matches!(self, Value::Nil | Value::Bool(false))
    }
}

pub(crate) type List = Vec<Value>;

pub(crate) type Map = BTreeMap<String, Value>;

/// The compiled code that all closures of one `fn` share.
#[derive(Default)]
pub(crate) struct Function {
    pub(crate) arity: usize,
    /// Each instruction, with its line.
    pub(crate) code: Vec<(Op, u32)>,
    pub(crate) constants: Vec<Value>,
    pub(crate) captures: Vec<Capture>,
}
impl_trace!(struct Function { arity: _, code, constants, captures });

pub(crate) struct Closure {
    pub(crate) function: Handle<Function>,
    pub(crate) upvalues: Vec<Handle<Upvalue>>,
}
impl_trace!(struct Closure { function, upvalues });

/// A captured variable: a stack slot while its scope lasts, and its own value afterwards.
pub(crate) enum Upvalue {
    Open(usize),
    Closed(Value),
}
impl_trace! { enum Upvalue { Open(_), Closed(value) } }

/// A position in a list or among the keys of a map, either of which may change meanwhile.
pub(crate) enum Iter {
    List { list: Handle<List>, next: usize },
    Map { map: Handle<Map>, last: Option<String> },
}
impl_trace! { enum Iter { List { list, next: _ }, Map { map, last } } }

/// A number modulo the prime 2^64 - 2^32 + 1.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Field(pub(crate) u64);
impl_trace!(struct Field(_));

impl Field {
    pub(crate) const MODULUS: u64 = 0xffff_ffff_0000_0001;
}

/// Three JSON texts. They are plain data here: nothing is proved or checked.
pub(crate) struct Proof {
    pub(crate) proof: String,
    pub(crate) public: String,
    pub(crate) key: String,
}
impl_trace!(struct Proof { proof, public, key });
