//! The instructions, and what the passes need to know of each.

use super::builtin::Builtin;
use super::test::Test;
use super::{FunctionId, WIDE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    // Only while a function is being built.
    Get(u32),
    Set(u32),

    // Constructors. The numbers name a definition.
    Tuple,
    Cons,
    Closure(u32),
    Record(u32),
    BoxFloat,

    // Unchecked.
    Head,
    Tail,
    /// The term at this word of a boxed cell.
    Field(u32),
    AssumeSmall,
    Address,
    Load(u32),

    // These leave by their edge unless they hold.
    Test(Test),
    TestRecord(u32),
    Compare(Comparison),
    ToInt,

    Int(Operator),
    Float(Operator),
    FromInt,
    ToFloat,
    Builtin(Builtin),
    Leaf(FunctionId),
    Call(FunctionId),
    /// The fun is the last argument.
    CallFun,

    // The ends of blocks. The numbers name a list of cases.
    Jump,
    Switch(u32),
    SwitchArity(u32),
    Return,
    TailCall(FunctionId),
    TailCallFun,
    Raise,

    // Only from the passes.
    /// A constructor of a flat map, from each key and its value, in order.
    Map,
    /// Ends a block: goes to the handler with the exception that the edge to this block came with.
    Propagate,
    /// The class, reason or trace, at the start of a handler.
    Caught(u8),
    Safepoint,
    Spill(u32),
    Reload(u32),
    /// `[]`, for a value that a frame holds before it is defined.
    Blank,
    /// From a source's ownership, the source and the result of an update: the result's ownership.
    Owned,
}

impl Op {
    pub(crate) fn ends_block(self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump | Switch(_)
                | SwitchArity(_)
                | Return
                | TailCall(_)
                | TailCallFun
                | Raise
                | Propagate
        )
    }

    pub(crate) fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::CallFun)
    }

    pub(crate) fn is_tail_call(self) -> bool {
        matches!(self, Op::TailCall(_) | Op::TailCallFun)
    }

    /// Whether the function may be resumed here, after a collection.
    pub(crate) fn has_site(self) -> bool {
        self.is_call() || matches!(self, Op::Safepoint | Op::Propagate)
    }

    pub(crate) fn is_unchecked(self) -> bool {
        use Op::*;
        matches!(self, Head | Tail | Field(_) | AssumeSmall | Address | Load(_))
    }

    /// Whether it only computes its result: it cannot fail, and calls nothing.
    pub(crate) fn is_pure(self) -> bool {
        self.is_unchecked()
            || self.cell_words(0).is_some()
            || matches!(self, Op::Int(_) | Op::Owned | Op::Caught(_))
    }

    /// The size of the cell that a constructor makes from this many arguments.
    pub(crate) fn cell_words(self, args: usize) -> Option<usize> {
        match self {
            Op::Cons => Some(2),
            Op::Tuple | Op::Map => Some(1 + args),
            Op::Closure(_) | Op::Record(_) => Some(2 + args),
            Op::BoxFloat => Some(1 + WIDE),
            _ => None,
        }
    }

    /// Whether it may allocate, or take more than constant time.
    pub(crate) fn is_costly(self) -> bool {
        match self {
            Op::Builtin(builtin) => builtin.is_costly(),
            Op::Leaf(_) | Op::FromInt | Op::ToFloat => true,
            op => op.cell_words(0).is_some(),
        }
    }
}

macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$row:meta])* $variant:ident $text:literal => $builtin:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$row])* $variant,)*
        }

        impl $name {
            pub(crate) const ALL: &[$name] = &[$($name::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                [$($text),*][self as usize]
            }

            /// What does it for any terms.
            pub(crate) fn builtin(self) -> Builtin {
                [$(Builtin::$builtin),*][self as usize]
            }
        }
    };
}

named! {
    /// An operator for [`Builder::arithmetic`](crate::Builder::arithmetic).
    ///
    /// Terms have them all, as in Erlang. Floats have `Add`, `Sub`, `Mul` and `Divide`. Integers have
    /// all but the three that divide, wrap around, and shift by the low six bits of the count.
    Operator {
        /// `+`.
        Add "add" => Add,
        /// `-`.
        Sub "sub" => Sub,
        /// `*`.
        Mul "mul" => Mul,
        /// `/`, which gives a float.
        Divide "divide" => Divide,
        /// `div`.
        Quotient "quotient" => Quotient,
        /// `rem`.
        Remainder "remainder" => Remainder,
        /// `band`.
        And "and" => And,
        /// `bor`.
        Or "or" => Or,
        /// `bxor`.
        Xor "xor" => Xor,
        /// `bsl`.
        ShiftLeft "shift_left" => ShiftLeft,
        /// `bsr`.
        ShiftRight "shift_right" => ShiftRight,
    }
}

named! {
    /// A relation for [`Builder::compare`](crate::Builder::compare). On integers and floats the exact
    /// ones are the same as the others.
    Comparison {
        /// `=:=`.
        ExactEq "exact_eq" => ExactEq,
        /// `=/=`.
        ExactNe "exact_ne" => ExactNe,
        /// `==`.
        Eq "eq" => Eq,
        /// `/=`.
        Ne "ne" => Ne,
        /// `<`.
        Lt "lt" => Lt,
        /// `=<`.
        Le "le" => Le,
        /// `>`.
        Gt "gt" => Gt,
        /// `>=`.
        Ge "ge" => Ge,
    }
}

impl Comparison {
    /// Bits 0, 1 and 2 say whether it holds for less, equal and greater.
    pub(crate) fn mask(self) -> u8 {
        [0b010, 0b101, 0b010, 0b101, 0b001, 0b011, 0b100, 0b110][self as usize]
    }

    pub(crate) fn is_exact(self) -> bool {
        matches!(self, Comparison::ExactEq | Comparison::ExactNe)
    }

    pub(crate) fn is_equality(self) -> bool {
        self.is_exact() || matches!(self, Comparison::Eq | Comparison::Ne)
    }

    /// Whether comparing words decides it, if one operand is this constant.
    pub(crate) fn is_by_word(self, constant: term_abi::Word) -> bool {
        use term_abi::word::{is_immediate, is_small};
        is_immediate(constant) && (self.is_exact() || self.is_equality() && !is_small(constant))
    }
}
