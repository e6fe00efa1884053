//! The host functions that every engine has. They are the meaning of the checked operations: a back
//! end does the common case inline, and calls one of these for the rest.

use super::FunctionId;

/// What a built-in function takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Exactly(usize),
    /// So many, and then any number of groups of so many.
    Groups(usize, usize),
}

/// Who may name a built-in function, and what it may cost.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Cheap,
    Costly,
    /// Only the passes and back ends. Some of these trust their arguments.
    Internal,
}

macro_rules! builtins {
    ($($variant:ident $name:literal $takes:expr, $use:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Builtin {
            $($variant,)*
        }

        impl Builtin {
            pub(crate) const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            fn row(self) -> (&'static str, Takes, Use) {
                use Takes::{Exactly, Groups};
                const ROWS: &[(&str, Takes, Use)] = &[$(($name, $takes, Use::$use)),*];
                ROWS[self as usize]
            }
        }
    };
}

builtins! {
    Add "+" Exactly(2), Costly;
    Sub "-" Exactly(2), Costly;
    Mul "*" Exactly(2), Costly;
    Divide "/" Exactly(2), Costly;
    Quotient "div" Exactly(2), Costly;
    Remainder "rem" Exactly(2), Costly;
    And "band" Exactly(2), Costly;
    Or "bor" Exactly(2), Costly;
    Xor "bxor" Exactly(2), Costly;
    ShiftLeft "bsl" Exactly(2), Costly;
    ShiftRight "bsr" Exactly(2), Costly;
    ExactEq "=:=" Exactly(2), Internal;
    ExactNe "=/=" Exactly(2), Internal;
    Eq "==" Exactly(2), Internal;
    Ne "/=" Exactly(2), Internal;
    Lt "<" Exactly(2), Internal;
    Le "=<" Exactly(2), Internal;
    Gt ">" Exactly(2), Internal;
    Ge ">=" Exactly(2), Internal;
    Is "is" Exactly(2), Internal;
    Float "float" Exactly(1), Internal;
    BadArith "badarith" Exactly(0), Internal;
    Raise "raise" Groups(2, 1), Internal;
    Head "hd" Exactly(1), Cheap;
    Tail "tl" Exactly(1), Cheap;
    Element "element" Exactly(2), Cheap;
    TupleSize "tuple_size" Exactly(1), Cheap;
    SetElement "setelement" Exactly(3), Costly;
    MapNew "map_new" Groups(0, 2), Costly;
    MapSize "map_size" Exactly(1), Cheap;
    MapGet "map_get" Exactly(2), Cheap;
    MapPut "map_put" Groups(1, 2), Costly;
    MapUpdate "map_update" Groups(1, 2), Costly;
    MapRemove "map_remove" Exactly(2), Costly;
    OwnedPut "owned_map_put" Groups(2, 2), Internal;
    OwnedUpdate "owned_map_update" Groups(2, 2), Internal;
    OwnedRemove "owned_map_remove" Exactly(3), Internal;
    BitsBuild "bits_build" Groups(0, 3), Costly;
    BitsAppend "bits_append" Groups(1, 3), Costly;
    BitSize "bit_size" Exactly(1), Cheap;
    MatchStart "match_start" Exactly(1), Costly;
    MatchTake "match_take" Exactly(3), Costly;
    MatchSkip "match_skip" Exactly(3), Cheap;
    MatchLeft "match_left" Exactly(1), Cheap;
    MatchPosition "match_position" Exactly(1), Cheap;
    MatchSeek "match_seek" Exactly(2), Cheap;
    MatchRest "match_rest" Exactly(1), Costly;
    Peek "receive_peek" Exactly(0), Costly;
    Skip "receive_skip" Exactly(0), Cheap;
    Remove "receive_remove" Exactly(0), Cheap;
    Mark "receive_mark" Exactly(0), Cheap;
    Bind "receive_bind" Exactly(2), Cheap;
    Seek "receive_seek" Exactly(1), Cheap;
    Wait "receive_wait" Exactly(1), Costly;
    Sleep "sleep" Exactly(1), Costly;
    Apply "apply" Exactly(2), Costly;
}

impl Builtin {
    pub(crate) fn name(self) -> &'static str {
        self.row().0
    }

    pub(crate) fn takes(self) -> Takes {
        self.row().1
    }

    pub(crate) fn is_costly(self) -> bool {
        self.row().2 != Use::Cheap
    }

    pub(crate) fn is_internal(self) -> bool {
        self.row().2 == Use::Internal
    }

    /// Whether it is called in full, and not as a leaf.
    pub(crate) fn is_called(self) -> bool {
        matches!(self, Builtin::Wait | Builtin::Sleep | Builtin::Apply)
    }

    /// Each engine declares them first, in order.
    pub(crate) fn id(self) -> FunctionId {
        FunctionId(self as u32 + 1)
    }

    pub(crate) fn of(id: FunctionId) -> Option<Builtin> {
        Builtin::ALL.get((id.0 as usize).wrapping_sub(1)).copied()
    }

    /// The form of a map update that takes its source's ownership as a last argument.
    pub(crate) fn owned(self) -> Option<Builtin> {
        match self {
            Builtin::MapPut => Some(Builtin::OwnedPut),
            Builtin::MapUpdate => Some(Builtin::OwnedUpdate),
            Builtin::MapRemove => Some(Builtin::OwnedRemove),
            _ => None,
        }
    }
}

impl Takes {
    pub(crate) fn allows(self, count: usize) -> bool {
        match self {
            Takes::Exactly(exactly) => count == exactly,
            Takes::Groups(first, each) => count >= first && (count - first).is_multiple_of(each),
        }
    }
}
