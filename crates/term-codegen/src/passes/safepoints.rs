//! Puts a safepoint on every cycle.
//!
//! A cycle is a loop, a chain of calls, or the way back from a recursion. The first passes the head of
//! a loop, and the second the entry of a function that calls. The third passes no entry that must
//! have one, so a function that has allocated since its last safepoint has one as it leaves. That needs
//! no frame, as only the result or the arguments are live.

use crate::form::liveness::Order;
use crate::form::op::Op;
use crate::form::{Body, Inst};

/// What may have happened since the last safepoint.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Since {
    /// Nothing that a recursion could repeat on its way back.
    Nothing,
    Return,
    ReturnAndWork,
}

pub(super) fn run(body: &mut Body, order: &Order) {
    for &block in order.blocks.iter().filter(|block| order.is_loop_head[block.index()]) {
        body[block].insts.insert(0, Inst::new(Op::Safepoint, &[], None));
    }
    let calls = body.insts().any(|inst| inst.op.has_site() || inst.op.is_tail_call());
    body.polls = calls;

    // Every edge that goes back leads to a safepoint, so one pass in order sees all that matters.
    let mut at_start = vec![Since::Nothing; body.blocks.len()];
    // A function may be the tail call of one that has just been returned to.
    at_start[0] = if body.polls { Since::Nothing } else { Since::Return };
    let again = Op::TailCall(body.id);
    for &block in &order.blocks {
        let mut since = at_start[block.index()];
        for inst in &mut body[block].insts {
            since = match inst.op {
                Op::Safepoint => Since::Nothing,
                op if op.is_call() => since.max(Since::Return),
                op if op.is_costly() && since == Since::Return => Since::ReturnAndWork,
                _ => since,
            };
            let leaves = inst.op == Op::Return || inst.op.is_tail_call() && inst.op != again;
            inst.polls = leaves && since == Since::ReturnAndWork;
            for edge in &inst.edges {
                at_start[edge.block.index()] = since.max(at_start[edge.block.index()]);
            }
        }
    }
}
