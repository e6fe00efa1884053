//! The encoding. An instruction is a run of 16-bit units: its opcode, and then its operands.
//!
//! `d` is the register of the result; `a`, `b` and `c` are those of arguments; `w` is a word; `n` is a
//! small number and `m` one of 32 bits; `t` is a target, in 32 bits of units from the operand's own
//! end. A `slow` target has the instruction's general form, which comes back to the next instruction.
//! A [fused](Opcode::fused) opcode has the operands of several in turn, and saves their dispatch.

#[derive(Clone, Copy)]
#[repr(u16)]
pub(super) enum Opcode {
    /// d w
    Set,
    /// d a
    Move,
    /// m a: stores a word m bytes below the top of the stack.
    Spill,
    /// m d
    Reload,
    /// d n
    Caught,
    /// d a b c
    Owned,

    /// d a b
    Cons,
    /// d w a...: a cell with this header, which says how many follow.
    Cell,
    /// d a m: the word at this offset from `a`.
    Load,
    /// d a w, wrapping.
    Offset,

    /// t
    Jump,
    /// a n(mask) n(tag) t
    HasTag,
    /// a w t
    HasHeader,
    /// a w t
    HasDefinition,
    /// a m(code) t
    Is,
    /// a w t
    Same,
    /// a w t
    Differs,
    /// a b n(mask) t slow
    Compare,
    /// a w n(mask) t slow
    CompareSmall,
    /// a b n(1 if they should be equal) t slow
    Exact,
    /// a b n(mask) t
    CompareInts,
    /// a b n(mask) t
    CompareFloats,
    /// a m(count) t(default) (w t)..., in order of the words.
    Switch,
    /// d a: the size of a tuple, or else all ones.
    Arity,

    /// d a b slow
    Add,
    /// d a b slow
    Sub,
    /// d a w(the addend, with no tag) slow
    AddSmall,
    /// d a b n(operator) slow
    Arithmetic,
    /// d a b n(operator)
    Int,
    /// d a b n(operator) slow
    Float,
    /// d a t
    ToInt,
    /// d a
    FromInt,
    /// d a slow
    ToFloat,
    /// d a m: a word as an integer.
    LoadInt,
    /// d a(position) b slow
    Element,
    /// d w(key) b slow
    FlatGet,

    /// d w(host) request t a...
    Service,
    /// w(point) w(entry) a: `a` is moved to register 0.
    Call,
    /// w(entry) a
    TailCall,
    /// w(point) n: the fun follows its n arguments.
    CallFun,
    /// n
    TailCallFun,
    /// a
    Return,
    /// a
    PollAndReturn,
    /// t
    Poll,
    /// w(point)
    Pause,
    /// w(point)
    Propagate,
    /// w(entry)
    Count,
    /// w(entry) n(built-in function)
    NoteSlow,

    Move2,
    Move3,
    Spill2,
    Spill3,
    Reload2,
    Reload3,
    Load2,
    Load3,
    HasTagLoad,
    HasTagLoad2,
    HasHeaderLoad,
    HasHeaderLoadSame,
    MoveCall,
    SpillCall,
}

impl Opcode {
    /// The opcode that does this one and then `next`, for the pairs that OTP's compiler runs most.
    pub(super) fn fused(self, next: Opcode) -> Option<Opcode> {
        use Opcode::*;
        Some(match (self, next) {
            (Move, Move) => Move2,
            (Move2, Move) => Move3,
            (Spill, Spill) => Spill2,
            (Spill2, Spill) => Spill3,
            (Reload, Reload) => Reload2,
            (Reload2, Reload) => Reload3,
            (Load, Load) => Load2,
            (Load2, Load) => Load3,
            (HasTag, Load) => HasTagLoad,
            (HasTagLoad, Load) => HasTagLoad2,
            (HasHeader, Load) => HasHeaderLoad,
            (HasHeaderLoad, Same) => HasHeaderLoadSame,
            (Move, Call) => MoveCall,
            (Spill, Call) => SpillCall,
            _ => return None,
        })
    }
}
