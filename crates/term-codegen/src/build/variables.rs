//! Turns variables into values, with a block parameter wherever paths bring different ones.

use std::mem;

use crate::error::Flaw;
use crate::form::liveness::{Order, Set, solve};
use crate::form::op::Op;
use crate::form::{Body, Type, Value};

pub(super) fn resolve(body: &mut Body, order: &Order, variables: &[Type]) -> Result<(), Flaw> {
    if variables.is_empty() {
        return Ok(());
    }
    let live_in = solve(order, &mut Set::new(variables.len()), |block, live_in, set| {
        for inst in body[block].insts.iter().rev() {
            for edge in &inst.edges {
                live_in[edge.block.index()].iter().for_each(|&variable| set.insert(variable));
            }
            match inst.op {
                Op::Get(variable) => set.insert(variable),
                Op::Set(variable) => set.remove(variable),
                _ => {}
            }
        }
    });
    if let Some(&unset) = live_in[0].first() {
        let reads = order.blocks.iter().filter(|block| live_in[block.index()].contains(&unset));
        let mut places = reads.filter_map(|&block| {
            Some((
                block.index(),
                body[block].insts.iter().position(|inst| inst.op == Op::Get(unset))?,
            ))
        });
        let (block, place) = places.next().unwrap_or_default();
        return Err(Flaw::at(
            block,
            place,
            format_args!("variable {unset} may be read before it is set"),
        ));
    }

    // What each block's live variables hold at its start. Only a join needs parameters for that.
    let mut ways_in = vec![0u32; body.blocks.len()];
    body.insts().flat_map(|inst| &inst.edges).for_each(|edge| ways_in[edge.block.index()] += 1);
    let mut at_start = vec![Vec::new(); body.blocks.len()];
    for block in order.blocks.iter().filter(|block| ways_in[block.index()] > 1) {
        let types = live_in[block.index()].iter().map(|&variable| variables[variable as usize]);
        at_start[block.index()] = types.map(|ty| body.value(ty)).collect();
    }

    let mut aliases = Aliases((0..body.values.len() as u32).map(Value).collect());
    let mut held = vec![Value(0); variables.len()];
    for &block in &order.blocks {
        for (&variable, &value) in live_in[block.index()].iter().zip(&at_start[block.index()]) {
            held[variable as usize] = value;
        }
        body[block].insts.retain_mut(|inst| {
            for edge in &mut inst.edges {
                let target = edge.block.index();
                let values = live_in[target].iter().map(|&variable| held[variable as usize]);
                if ways_in[target] > 1 {
                    edge.args.extend(values)
                } else {
                    at_start[target] = values.collect()
                }
            }
            match (inst.op, inst.result) {
                (Op::Get(variable), Some(result)) => aliases.join(result, held[variable as usize]),
                (Op::Set(variable), _) => held[variable as usize] = inst.args[0],
                _ => return true,
            }
            false
        });
    }
    at_start
        .iter_mut()
        .zip(&ways_in)
        .filter(|(_, ways)| **ways <= 1)
        .for_each(|(values, _)| values.clear());
    drop_needless(body, at_start, aliases);
    Ok(())
}

/// For each value, one that it is the same as, or else itself. There are no circles.
struct Aliases(Vec<Value>);

impl Aliases {
    fn find(&mut self, mut value: Value) -> Value {
        while self.0[value.index()] != value {
            let parent = self.0[value.index()];
            self.0[value.index()] = self.0[parent.index()];
            value = parent;
        }
        value
    }

    fn join(&mut self, value: Value, same: Value) {
        self.0[value.index()] = self.find(same);
    }
}

/// Gives the blocks those of the `added` parameters that can get more than one value. Each edge ends
/// with an argument for every one of them.
fn drop_needless(body: &mut Body, mut added: Vec<Vec<Value>>, mut aliases: Aliases) {
    let mut incoming: Vec<(Value, Value)> = Vec::new();
    for edge in body.insts().flat_map(|inst| &inst.edges) {
        let params = added[edge.block.index()].iter().rev();
        incoming.extend(params.copied().zip(edge.args.iter().rev().copied()));
    }
    incoming.sort_unstable();
    let mut changed = true;
    while mem::take(&mut changed) {
        for group in incoming.chunk_by(|a, b| a.0 == b.0) {
            let param = group[0].0;
            if aliases.find(param) != param {
                continue;
            }
            let mut others =
                group.iter().map(|pair| aliases.find(pair.1)).filter(|&arg| arg != param);
            if let Some(only) = others.next().filter(|&first| others.all(|arg| arg == first)) {
                aliases.join(param, only);
                changed = true;
            }
        }
    }
    for inst in body.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        for edge in &mut inst.edges {
            let params = &added[edge.block.index()];
            let given = edge.args.len() - params.len();
            let mut place = 0;
            edge.args.retain(|_| {
                place += 1;
                place <= given
                    || aliases.find(params[place - 1 - given]) == params[place - 1 - given]
            });
        }
        inst.uses_mut().for_each(|value| *value = aliases.find(*value));
    }
    for (block, params) in body.blocks.iter_mut().zip(&mut added) {
        block.params.extend(params.drain(..).filter(|&param| aliases.find(param) == param));
    }
}
