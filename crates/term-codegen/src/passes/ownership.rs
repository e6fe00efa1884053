//! Finds the map updates that may change their source in place.
//!
//! A value is *unshared* if each use that could keep or pass it on is its last. An update's result is
//! *fresh* unless it is the very map that it was given. A value that is both has no other way to it, so
//! its last use may consume it. Freshness is a value at run time, which block parameters carry: so a
//! loop's accumulator is owned from its second step, with no second copy of the loop.

use std::mem;

use term_abi::word;

use crate::form::builtin::Builtin;
use crate::form::liveness::{Liveness, Order};
use crate::form::op::Op;
use crate::form::{Block, BlockData, Body, Edge, Inst, Type, Value};

/// What became of one map update. See [`Function::updates`](crate::Function::updates).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Update {
    /// The update's [location](crate::Builder::set_location).
    pub location: u32,
    /// Whether it consumes its source, and why not.
    pub ownership: Ownership,
}

/// Whether a map update consumes its source. The last three leave it as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ownership {
    /// It does: the source was made in this function, and nothing else uses it.
    Owned,
    /// It does on the paths where that is so, as in a loop from the second step.
    OwnedWhenMadeHere,
    /// The source was not made in this function, or came by a value that is shared.
    NotMadeHere,
    /// The source is stored, captured, passed on or updated while it is still needed.
    Shared,
    /// The source is needed where the update goes if it fails.
    NeededOnFailure,
}

fn owned_form(inst: &Inst) -> Option<Builtin> {
    if let Op::Builtin(builtin) = inst.op { builtin.owned() } else { None }
}

pub(super) fn run(body: &mut Body) -> Vec<Update> {
    if !body.insts().any(|inst| owned_form(inst).is_some()) {
        return Vec::new();
    }
    make_loop(body);
    let obstacles = obstacles(body);
    let flows: Vec<(Value, Value)> = (body.insts().flat_map(|inst| &inst.edges))
        .flat_map(|edge| {
            edge.args.iter().rev().copied().zip(body[edge.block].params.iter().rev().copied())
        })
        .collect();

    let (mut may_own, mut is_wanted) = (vec![false; obstacles.len()], vec![false; obstacles.len()]);
    let mut is_result = vec![false; obstacles.len()];
    for inst in body.insts() {
        let makes_map =
            owned_form(inst).is_some() || matches!(inst.op, Op::Map | Op::Builtin(Builtin::MapNew));
        if let Some(result) = inst.result.filter(|_| makes_map) {
            (may_own[result.index()], is_result[result.index()]) =
                (obstacles[result.index()].is_none(), true);
        }
        if owned_form(inst).is_some() {
            is_wanted[inst.args[0].index()] = true;
        }
    }
    spread(&mut may_own, flows.iter().copied().filter(|flow| obstacles[flow.1.index()].is_none()));
    spread(&mut is_wanted, flows.iter().map(|&(arg, param)| (param, arg)));

    let flags: Vec<_> = (0..obstacles.len())
        .map(|at| (may_own[at] && is_wanted[at]).then(|| body.value(Type::Term)))
        .collect();
    let sources = body
        .insts()
        .filter(|inst| owned_form(inst).is_some())
        .map(|inst| (inst.location, inst.args[0].index()));
    let updates = sources.map(|(location, source)| {
        let ownership = match (flags[source], obstacles[source]) {
            (Some(_), _) if is_result[source] => Ownership::Owned,
            (Some(_), _) => Ownership::OwnedWhenMadeHere,
            (None, obstacle) => obstacle.unwrap_or(Ownership::NotMadeHere),
        };
        Update { location, ownership }
    });
    let updates = updates.collect();
    rewrite(body, &flags);
    updates
}

/// Makes the function's tail calls of itself jumps, so that their arguments can carry freshness.
fn make_loop(body: &mut Body) {
    let again = Op::TailCall(body.id);
    if !body.insts().any(|inst| inst.op == again) {
        return;
    }
    let params: Vec<_> = (0..body.arity()).map(|_| body.value(Type::Term)).collect();
    let head = Block(body.blocks.len() as u32);
    let insts = vec![Inst::jump(Edge { block: head, args: params[..].into() })];
    let first = mem::replace(&mut body.blocks[0], BlockData { params, insts });
    body.block(first);
    for inst in
        body.blocks.iter_mut().flat_map(|block| &mut block.insts).filter(|inst| inst.op == again)
    {
        *inst = Inst::jump(Edge { block: head, args: mem::take(&mut inst.args) });
    }
}

/// By value: why it is not unshared.
fn obstacles(body: &Body) -> Vec<Option<Ownership>> {
    let order = Order::of(body);
    let (mut liveness, mut obstacles) = (Liveness::of(body, &order), vec![None; body.values.len()]);
    let share_repeats = |values: &[Value], obstacles: &mut [Option<Ownership>]| {
        let mut sorted = values.to_vec();
        sorted.sort_unstable();
        sorted
            .windows(2)
            .filter(|pair| pair[0] == pair[1])
            .for_each(|pair| obstacles[pair[0].index()] = Some(Ownership::Shared));
    };
    for &block in &order.blocks {
        liveness.across(body, block, |_, inst, live| {
            // An exception holds the arguments of what raised it.
            let is_lookup =
                matches!(inst.op, Op::Builtin(Builtin::MapGet | Builtin::MapSize)) && !inst.catches;
            if !is_lookup
                && !matches!(
                    inst.op,
                    Op::Test(_) | Op::Compare(_) | Op::Switch(_) | Op::SwitchArity(_)
                )
            {
                inst.args
                    .iter()
                    .filter(|arg| live.contains(arg.0))
                    .for_each(|arg| obstacles[arg.index()] = Some(Ownership::Shared));
                share_repeats(&inst.args, &mut obstacles);
            }
        });
    }
    for (inst, edge) in
        body.insts().flat_map(|inst| inst.edges.iter().map(move |edge| (inst, edge)))
    {
        let is_needed = |value: &Value| liveness.is_live_at(edge.block, *value);
        edge.args
            .iter()
            .copied()
            .filter(is_needed)
            .for_each(|arg| obstacles[arg.index()] = Some(Ownership::Shared));
        share_repeats(&edge.args, &mut obstacles);
        if owned_form(inst).is_some()
            && (is_needed(&inst.args[0]) || edge.args.contains(&inst.args[0]))
        {
            obstacles[inst.args[0].index()] = Some(Ownership::NeededOnFailure);
        }
    }
    obstacles
}

/// Marks each value that a marked one flows to.
fn spread(marked: &mut [bool], flows: impl Iterator<Item = (Value, Value)>) {
    let mut flows: Vec<_> = flows.collect();
    flows.sort_unstable();
    let mut work: Vec<_> =
        (0..marked.len() as u32).map(Value).filter(|value| marked[value.index()]).collect();
    while let Some(from) = work.pop() {
        let first = flows.partition_point(|flow| flow.0 < from);
        let reached = flows[first..].iter().take_while(|flow| flow.0 == from).map(|flow| flow.1);
        work.extend(reached.filter(|to| !mem::replace(&mut marked[to.index()], true)));
    }
}

/// Defines and passes the `flags`, each of which says whether its value is fresh.
fn rewrite(body: &mut Body, flags: &[Option<Value>]) {
    let [no, yes] = [word::FALSE, word::TRUE].map(|word| body.constant(Type::Term, word as u64));
    let flag = |value: Value| flags[value.index()];
    for block in 0..body.blocks.len() {
        for mut inst in mem::take(&mut body.blocks[block].insts) {
            for edge in &mut inst.edges {
                let params = &body[edge.block].params;
                let pairs = params[params.len() - edge.args.len()..].iter().zip(edge.args.clone());
                edge.args.extend(
                    pairs
                        .filter(|pair| flag(*pair.0).is_some())
                        .map(|pair| flag(pair.1).unwrap_or(no)),
                );
            }
            let source = owned_form(&inst).map(|_| inst.args[0]);
            if let Some((form, owned)) = owned_form(&inst).zip(source.and_then(flag)) {
                inst.op = Op::Builtin(form);
                inst.args.push(owned);
            }
            let fresh = inst.result.and_then(|result| {
                let owned = source.map_or(yes, |source| flag(source).unwrap_or(no));
                Some(Inst::new(
                    Op::Owned,
                    &[owned, source.unwrap_or(result), result],
                    Some(flag(result)?),
                ))
            });
            body.blocks[block].insts.extend([inst].into_iter().chain(fresh));
        }
    }
    for block in &mut body.blocks {
        let added: Vec<_> = block.params.iter().filter_map(|&param| flag(param)).collect();
        block.params.extend(added);
    }
}
