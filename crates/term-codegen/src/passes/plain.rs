//! Frames with no liveness: every block has a safepoint, and every resume point keeps every value.

use crate::form::op::Op;
use crate::form::{Body, Inst, Site, Type, Value};

pub(super) fn run(body: &mut Body) {
    let (mut site, mut blanks) = (Site::default(), Vec::new());
    for value in (0..body.values.len() as u32)
        .map(Value)
        .filter(|&value| body.values[value.index()].constant.is_none())
    {
        let is_term = body.values[value.index()].ty == Type::Term;
        let count = if is_term { &mut site.terms } else { &mut body.raw_slots };
        site.saves.push((value, *count));
        *count += 1;
        if is_term && !body.blocks[0].params.contains(&value) {
            blanks.push(Inst::new(Op::Blank, &[], Some(value)));
        }
    }
    site.reloads.clone_from(&site.saves);
    // An address lives only between the points where the passes would let its cell move.
    let heads = crate::form::liveness::Order::of(body).is_loop_head;
    let has_addresses = body.values.iter().any(|info| info.ty == Type::Address);
    for (block, is_head) in
        body.blocks.iter_mut().zip(heads).filter(|pair| !pair.0.insts.is_empty())
    {
        if is_head || !has_addresses && !matches!(block.insts[0].op, Op::Propagate | Op::Caught(_))
        {
            block.insts.insert(0, Inst::new(Op::Safepoint, &[], None));
        }
        for inst in &mut block.insts {
            inst.polls = inst.op == Op::Return || inst.op.is_tail_call();
            inst.room = inst.op.cell_words(inst.args.len()).unwrap_or(0) as u32;
            if inst.op.has_site() {
                inst.site = body.sites.len() as u32;
                body.sites.push(site.clone());
            }
        }
    }
    body.blocks[0].insts.splice(0..0, blanks);
    body.polls = true;
}
