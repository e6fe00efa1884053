//! Makes each way to a handler a resume point.
//!
//! An exception always goes by the frames, since its trace is read from them. A call has a frame
//! already. Any other instruction that raises first leaves for a block that pushes one.

use std::mem;

use crate::form::op::Op;
use crate::form::{BlockData, Body, CAUGHT, Edge, Inst, Type};

pub(super) fn run(body: &mut Body) {
    for block in 0..body.blocks.len() {
        let mut insts = mem::take(&mut body.blocks[block].insts);
        for inst in insts.iter_mut().filter(|inst| inst.catches) {
            let mut edge = land(body, inst.edges.remove(0));
            if !inst.op.is_call() {
                let propagate = Inst {
                    edges: vec![edge],
                    catches: true,
                    ..Inst::new(Op::Propagate, &[], None)
                };
                edge = body.block(BlockData { params: Vec::new(), insts: vec![propagate] }).into();
            }
            inst.edges.push(edge);
        }
        body.blocks[block].insts = insts;
    }
}

/// An edge with no arguments, to a new block that fetches the exception and takes `edge`.
fn land(body: &mut Body, mut edge: Edge) -> Edge {
    let caught = [(); CAUGHT].map(|()| body.value(Type::Term));
    edge.args.insert_from_slice(0, &caught);
    let fetches =
        (0..).zip(caught).map(|(part, value)| Inst::new(Op::Caught(part), &[], Some(value)));
    let insts = fetches.chain([Inst::jump(edge)]).collect();
    body.block(BlockData { params: Vec::new(), insts }).into()
}
