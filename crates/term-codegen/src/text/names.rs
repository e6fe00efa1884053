//! The names of the types, and of the instructions that carry nothing but their arguments.

use crate::form::Type;
use crate::form::builtin::Builtin;
use crate::form::op::{Comparison, Op, Operator};
use crate::form::test::SIMPLE;

pub(super) const TYPES: [(Type, &str); 4] =
    [(Type::Term, "term"), (Type::Int, "int"), (Type::Float, "float"), (Type::Address, "address")];

const PLAIN: [(Op, &str); 22] = [
    (Op::Tuple, "tuple"),
    (Op::Cons, "cons"),
    (Op::BoxFloat, "box_float"),
    (Op::Map, "flat_map"),
    (Op::FromInt, "box_int"),
    (Op::ToFloat, "unbox_float"),
    (Op::ToInt, "unbox_int"),
    (Op::Head, "head"),
    (Op::Tail, "tail"),
    (Op::AssumeSmall, "assume_small"),
    (Op::Address, "address"),
    (Op::CallFun, "call_fun"),
    (Op::TailCallFun, "tail_call_fun"),
    (Op::Jump, "jump"),
    (Op::Return, "return"),
    (Op::Raise, "raise"),
    (Op::Propagate, "propagate"),
    (Op::Safepoint, "safepoint"),
    (Op::Owned, "owned"),
    (Op::Caught(0), "caught_class"),
    (Op::Caught(1), "caught_reason"),
    (Op::Caught(2), "caught_trace"),
];

/// Where two have one name, the first is the one that a front end may use.
pub(super) fn table() -> Vec<(Op, String)> {
    let mut table: Vec<_> = PLAIN.iter().map(|&(op, name)| (op, name.to_owned())).collect();
    table.extend(SIMPLE.iter().map(|&(test, name)| (Op::Test(test), format!("is_{name}"))));
    table.extend(
        Comparison::ALL
            .iter()
            .map(|&comparison| (Op::Compare(comparison), comparison.name().into())),
    );
    for &operator in Operator::ALL {
        let name = operator.name();
        table.push((Op::Builtin(operator.builtin()), name.into()));
        table.extend([
            (Op::Int(operator), format!("int_{name}")),
            (Op::Float(operator), format!("float_{name}")),
        ]);
    }
    table.extend(Builtin::ALL.iter().map(|&builtin| (Op::Builtin(builtin), builtin.name().into())));
    table
}

/// The type of an instruction's result, if it has one.
pub(super) fn result_type(op: Op) -> Option<Type> {
    match op {
        Op::Int(_) | Op::ToInt | Op::Load(_) => Some(Type::Int),
        Op::Float(_) | Op::ToFloat => Some(Type::Float),
        Op::Address => Some(Type::Address),
        Op::Test(_) | Op::TestRecord(_) | Op::Compare(_) => None,
        op => (!op.ends_block()).then_some(Type::Term),
    }
}
