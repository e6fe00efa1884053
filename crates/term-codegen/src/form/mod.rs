//! The SSA form: what a front end builds, the passes rewrite and the back ends read.
//!
//! A block may have side exits, as tests and operations that can fail do. A constant is a value that
//! no instruction defines, so it is never live and never takes a slot.

pub(crate) mod builtin;
pub(crate) mod liveness;
pub(crate) mod op;
pub(crate) mod segment;
pub(crate) mod test;

use runtime::{FunDefinition, RecordDefinition};
use smallvec::SmallVec;
use term_abi::{Word, word};

use self::op::Op;

/// The result of an instruction, a parameter of a block, or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

/// A run of instructions with one way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub(crate) u32);

/// A function of an [`Engine`](crate::Engine), defined or only declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub(crate) u32);

impl FunctionId {
    /// The `host` number for [`Runtime::define_fun`](runtime::Runtime::define_fun) and its like that
    /// makes a fun call this function, with its arguments and then its captured values. It is never 0.
    pub fn host_word(self) -> u64 {
        self.0.into()
    }
}

/// What a [`Value`] holds. The parameters and results of functions are terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A term.
    Term,
    /// A signed 64-bit integer, on every target.
    Int,
    /// A finite 64-bit float.
    Float,
    /// The address of a cell, which cannot cross a call or the head of a loop.
    Address,
}

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueInfo {
    pub(crate) ty: Type,
    /// A constant's bits.
    pub(crate) constant: Option<u64>,
    /// It is a small integer whenever it is defined.
    pub(crate) is_small: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub(crate) block: Block,
    pub(crate) args: Values,
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        Edge { block, args: Values::new() }
    }
}

/// The parameters that a handler gets before those of its edge: class, reason and trace.
pub(crate) const CAUGHT: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    pub(crate) args: Values,
    pub(crate) result: Option<Value>,
    /// A side exit, or all the ways on from the end of a block. The result is not defined on them.
    pub(crate) edges: Vec<Edge>,
    /// The edge is taken with an exception, and not merely on failure.
    pub(crate) catches: bool,
    pub(crate) location: u32,
    /// From the passes: a return or tail call is a safepoint.
    pub(crate) polls: bool,
    /// From the passes: the words that a constructor takes for itself and the next ones, if any.
    pub(crate) room: u32,
    /// From the passes: the number of the instruction's [`Site`].
    pub(crate) site: u32,
}

impl Inst {
    pub(crate) fn new(op: Op, args: &[Value], result: Option<Value>) -> Inst {
        let (args, edges) = (args.into(), Vec::new());
        Inst {
            op,
            args,
            result,
            edges,
            catches: false,
            location: 0,
            polls: false,
            room: 0,
            site: 0,
        }
    }

    pub(crate) fn jump(edge: Edge) -> Inst {
        Inst { edges: vec![edge], ..Inst::new(Op::Jump, &[], None) }
    }

    /// The arguments, and those of the edges.
    pub(crate) fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    pub(crate) fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub(crate) params: Vec<Value>,
    /// Empty if the block cannot be reached.
    pub(crate) insts: Vec<Inst>,
}

/// A fun's or record's definition, checked against the runtime.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    pub(crate) handle: Handle,
    pub(crate) word: Word,
    pub(crate) values: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handle {
    Fun(FunDefinition),
    Record(RecordDefinition),
}

/// A resume point. Terms and other values have separate runs of slots, each numbered from 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Site {
    /// Stored when the frame is pushed. The other live values are in their slots already.
    pub(crate) saves: Vec<(Value, u32)>,
    /// Loaded on resuming.
    pub(crate) reloads: Vec<(Value, u32)>,
    /// The term slots of the frame.
    pub(crate) terms: u32,
    /// The term slots that hold no live value, and get `[]`.
    pub(crate) holes: Vec<u32>,
}

/// A function's code. Its first block is the entry, which nothing leads to.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub(crate) id: FunctionId,
    pub(crate) values: Vec<ValueInfo>,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) definitions: Vec<Definition>,
    /// For each switch, the words or arities that take its edges after the first.
    pub(crate) cases: Vec<Vec<Word>>,
    pub(crate) sites: Vec<Site>,
    /// The slots for values that are not terms, which each frame of the function has.
    pub(crate) raw_slots: u32,
    /// The entry is a safepoint.
    pub(crate) polls: bool,
}

/// The words of an integer or a float.
pub(crate) const WIDE: usize = 8 / word::BYTES;

impl Body {
    pub(crate) fn new(id: FunctionId, arity: usize) -> Body {
        let (values, blocks, definitions, cases, sites) = Default::default();
        let mut body =
            Body { id, values, blocks, definitions, cases, sites, raw_slots: 0, polls: false };
        let params = (0..arity).map(|_| body.value(Type::Term)).collect();
        body.block(BlockData { params, insts: Vec::new() });
        body
    }

    pub(crate) fn value(&mut self, ty: Type) -> Value {
        self.values.push(ValueInfo { ty, constant: None, is_small: false });
        Value(self.values.len() as u32 - 1)
    }

    pub(crate) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let is_small = ty == Type::Term && word::is_small(bits as Word);
        self.values.push(ValueInfo { ty, constant: Some(bits), is_small });
        Value(self.values.len() as u32 - 1)
    }

    pub(crate) fn block(&mut self, data: BlockData) -> Block {
        self.blocks.push(data);
        Block(self.blocks.len() as u32 - 1)
    }

    pub(crate) fn arity(&self) -> usize {
        self.blocks[0].params.len()
    }

    pub(crate) fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// The word of a constant term.
    pub(crate) fn word(&self, value: Value) -> Option<Word> {
        self[value].constant.filter(|_| self[value].ty == Type::Term).map(|bits| bits as Word)
    }

    /// The value of a constant small integer.
    pub(crate) fn small(&self, value: Value) -> Option<isize> {
        self.word(value).filter(|&term| word::is_small(term)).map(word::small_value)
    }

    /// How many words below the function's own top of the stack a slot lies. Downwards, a frame has
    /// the raw slots, the address of its resume point, the term slots and the descriptor.
    pub(crate) fn depth(&self, ty: Type, slot: u32) -> usize {
        match ty {
            Type::Term => self.raw_words() + 1 + slot as usize,
            _ => (slot as usize + 1) * WIDE,
        }
    }

    /// The raw words of each frame, with the address of the resume point.
    pub(crate) fn raw_words(&self) -> usize {
        self.raw_slots as usize * WIDE + 1
    }

    pub(crate) fn frame_words(&self, site: &Site) -> usize {
        self.raw_words() + site.terms as usize + 1
    }

    /// The room on the stack that the function needs.
    pub(crate) fn stack_words(&self) -> usize {
        self.sites.iter().map(|site| self.frame_words(site)).max().unwrap_or(0)
    }
}

macro_rules! index {
    ($($key:ty => $field:ident: $item:ty;)*) => {$(
        impl std::ops::Index<$key> for Body {
            type Output = $item;
            fn index(&self, key: $key) -> &$item {
                &self.$field[key.index()]
            }
        }
        impl std::ops::IndexMut<$key> for Body {
            fn index_mut(&mut self, key: $key) -> &mut $item {
                &mut self.$field[key.index()]
            }
        }
        impl $key {
            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
index! {
    Value => values: ValueInfo;
    Block => blocks: BlockData;
}
