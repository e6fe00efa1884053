//! Leaves out what is known already: tests that a block has just made, boxing that is undone at once,
//! the order of constant keys, and results that nothing uses.

use runtime::raw;
use term_abi::layout::{map, tuple};
use term_abi::word;
use term_ops::bits::Segment;

use crate::form::builtin::Builtin;
use crate::form::liveness::Order;
use crate::form::op::Op;
use crate::form::test::Test;
use crate::form::{Block, BlockData, Body, Inst, Value, segment};

pub(super) fn run(body: &mut Body) {
    let count = body.values.len();
    // By value: what it is the same as, what it is a box of, and its last test with the block of that.
    let mut same: Vec<Value> = (0..count as u32).map(Value).collect();
    let (mut unboxed, mut tested) = (vec![None; count], vec![None::<(Block, Test)>; count]);
    for block in Order::of(body).blocks {
        let mut insts = std::mem::take(&mut body[block].insts);
        insts.retain_mut(|inst| {
            inst.uses_mut().for_each(|value| *value = same[value.index()]);
            let known = |value: Value| {
                tested[value.index()].filter(|pair| pair.0 == block).map(|pair| pair.1)
            };
            if let Some((op, source)) = unchecked(body, inst, known) {
                *inst = Inst::new(op, &[source], inst.result);
            }
            if let Some(entries) = sorted_entries(body, inst) {
                *inst = Inst::new(Op::Map, entries.as_flattened(), inst.result);
            }
            match (inst.op, inst.result) {
                (Op::Test(test), _) if known(inst.args[0]) == Some(test) => return false,
                (Op::Test(test), _) => tested[inst.args[0].index()] = Some((block, test)),
                (Op::BoxFloat, Some(result)) => unboxed[result.index()] = Some(inst.args[0]),
                (Op::ToFloat, Some(result)) if let Some(float) = unboxed[inst.args[0].index()] => {
                    same[result.index()] = float;
                    return false;
                }
                (_, Some(result)) => body[result].is_small = gives_small(body, inst),
                _ => {}
            }
            true
        });
        body[block].insts = insts;
    }
    drop_unused(body);
}

/// The read that a checked one is, after the tests that are `known`.
fn unchecked(
    body: &Body,
    inst: &Inst,
    known: impl Fn(Value) -> Option<Test>,
) -> Option<(Op, Value)> {
    let source = *inst.args.last()?;
    let op = match (inst.op, known(source)?) {
        (Op::Builtin(Builtin::Head), Test::Cons) => Op::Head,
        (Op::Builtin(Builtin::Tail), Test::Cons) => Op::Tail,
        (Op::Builtin(Builtin::Element), Test::TupleOf(arity)) => {
            let position = u32::try_from(body.small(inst.args[0])?).ok()?;
            (1..=arity)
                .contains(&position)
                .then(|| Op::Field(tuple::ELEMENTS as u32 + position - 1))?
        }
        _ => return None,
    };
    Some((op, source))
}

/// The entries of a new map in their order, if it is flat and its keys are different constants with no cell.
fn sorted_entries(body: &Body, inst: &Inst) -> Option<Vec<[Value; 2]>> {
    if inst.op != Op::Builtin(Builtin::MapNew) || inst.args.len() > 2 * map::MAX_ENTRIES {
        return None;
    }
    let keyed = |&entry: &[Value; 2]| {
        let key = body.word(entry[0]).filter(|&key| word::is_immediate(key))?;
        // SAFETY: a constant is a term of the runtime, which the engine keeps, and it is only compared.
        Some((unsafe { raw::term_in_place(key) }, entry))
    };
    let mut entries = inst.args.as_chunks().0.iter().map(keyed).collect::<Option<Vec<_>>>()?;
    entries.sort_unstable_by_key(|pair| pair.0);
    let differ = entries.is_sorted_by(|a, b| a.0 != b.0);
    differ.then(|| entries.into_iter().map(|pair| pair.1).collect())
}

fn gives_small(body: &Body, inst: &Inst) -> bool {
    let is_small = |index: usize| body[inst.args[index]].is_small;
    let is_natural = |index: usize| body.small(inst.args[index]).is_some_and(|value| value >= 0);
    let Op::Builtin(builtin) = inst.op else { return inst.op == Op::AssumeSmall };
    match builtin {
        Builtin::And => is_natural(0) || is_natural(1) || is_small(0) && is_small(1),
        Builtin::Or | Builtin::Xor => is_small(0) && is_small(1),
        Builtin::Remainder => is_small(1),
        Builtin::ShiftRight => is_small(0) && is_natural(1),
        Builtin::TupleSize => true,
        Builtin::MapSize | Builtin::MatchLeft | Builtin::MatchPosition => word::BYTES == 8,
        Builtin::MatchTake => match segment::constant(body, inst.args[1], inst.args[2]) {
            Some(Segment::Unsigned(bits, _) | Segment::Signed(bits, _)) => {
                bits <= word::MAX_SMALL.count_ones() as usize
            }
            Some(Segment::Utf8 | Segment::Utf16(_) | Segment::Utf32(_)) => true,
            _ => false,
        },
        _ => false,
    }
}

/// Drops the blocks that cannot be reached, and the pure instructions whose results are not used.
fn drop_unused(body: &mut Body) {
    let order = Order::of(body);
    let mut blocks = vec![BlockData::default(); body.blocks.len()];
    // Backwards, every use of a result comes before its definition.
    let mut is_used = vec![false; body.values.len()];
    for &block in order.blocks.iter().rev() {
        let mut data = std::mem::take(&mut body[block]);
        data.insts.reverse();
        data.insts.retain(|inst| {
            let stays =
                !inst.op.is_pure() || inst.result.is_some_and(|result| is_used[result.index()]);
            inst.uses().for_each(|value| is_used[value.index()] |= stays);
            stays
        });
        data.insts.reverse();
        blocks[block.index()] = data;
    }
    body.blocks = blocks;
}
