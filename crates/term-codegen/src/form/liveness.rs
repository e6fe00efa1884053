//! The order of blocks, and which values are live where. Time and memory grow with the sizes of the
//! live sets, and not with blocks times values.

use super::{Block, Body, Inst, Value};

/// The blocks that can be reached, each before all that it leads to except by a loop.
pub(crate) struct Order {
    pub(crate) blocks: Vec<Block>,
    /// By block: whether a later one leads back to it. Every cycle has such a block.
    pub(crate) is_loop_head: Vec<bool>,
}

impl Order {
    pub(crate) fn of(body: &Body) -> Order {
        let count = body.blocks.len();
        let (mut seen, mut is_open, mut is_loop_head) =
            (vec![false; count], vec![false; count], vec![false; count]);
        let edges = |block: Block| body[block].insts.iter().flat_map(|inst| &inst.edges);
        // The last edge is visited last, and so its block comes next in the order.
        let (mut blocks, mut path) = (Vec::new(), vec![(Block(0), edges(Block(0)))]);
        (seen[0], is_open[0]) = (true, true);
        while let Some((block, rest)) = path.last_mut() {
            match rest.next().map(|edge| edge.block) {
                Some(next) if seen[next.index()] => {
                    is_loop_head[next.index()] |= is_open[next.index()]
                }
                Some(next) => {
                    (seen[next.index()], is_open[next.index()]) = (true, true);
                    path.push((next, edges(next)));
                }
                None => {
                    is_open[block.index()] = false;
                    blocks.push(*block);
                    path.pop();
                }
            }
        }
        blocks.reverse();
        Order { blocks, is_loop_head }
    }
}

/// A set of small numbers, which is as quick to clear or list as it is large.
pub(crate) struct Set {
    members: Vec<u32>,
    places: Vec<u32>,
}

impl Set {
    pub(crate) fn new(universe: usize) -> Set {
        Set { members: Vec::new(), places: vec![0; universe] }
    }

    pub(crate) fn contains(&self, member: u32) -> bool {
        self.members.get(self.places[member as usize] as usize) == Some(&member)
    }

    pub(crate) fn insert(&mut self, member: u32) {
        if !self.contains(member) {
            self.places[member as usize] = self.members.len() as u32;
            self.members.push(member);
        }
    }

    pub(crate) fn remove(&mut self, member: u32) {
        if self.contains(member) {
            let place = self.places[member as usize];
            self.members.swap_remove(place as usize);
            if let Some(&moved) = self.members.get(place as usize) {
                self.places[moved as usize] = place;
            }
        }
    }

    pub(crate) fn members(&self) -> &[u32] {
        &self.members
    }
}

/// For each block, the sorted numbers that are read in or after it before they are written. `scan`
/// goes backwards through one block, given the sets so far.
pub(crate) fn solve(
    order: &Order,
    set: &mut Set,
    mut scan: impl FnMut(Block, &[Vec<u32>], &mut Set),
) -> Vec<Vec<u32>> {
    let mut live_in = vec![Vec::new(); order.is_loop_head.len()];
    loop {
        let mut changed = false;
        for &block in order.blocks.iter().rev() {
            set.members.clear();
            scan(block, &live_in, set);
            // The sets only grow, so one of the same size is the same.
            if set.members.len() != live_in[block.index()].len() {
                changed |= order.is_loop_head[block.index()];
                live_in[block.index()].clone_from(&set.members);
                live_in[block.index()].sort_unstable();
            }
        }
        if !changed {
            return live_in;
        }
    }
}

pub(crate) struct Liveness {
    live_in: Vec<Vec<u32>>,
    set: Set,
}

impl Liveness {
    pub(crate) fn of(body: &Body, order: &Order) -> Liveness {
        let mut set = Set::new(body.values.len());
        let live_in = solve(order, &mut set, |block, live_in, set| {
            scan(body, block, live_in, set, |_, _, _| {})
        });
        Liveness { live_in, set }
    }

    /// The values that are live at the start of a block, in order, without its parameters.
    pub(crate) fn at(&self, block: Block) -> impl Iterator<Item = Value> {
        self.live_in[block.index()].iter().map(|&number| Value(number))
    }

    pub(crate) fn is_live_at(&self, block: Block, value: Value) -> bool {
        self.live_in[block.index()].binary_search(&value.0).is_ok()
    }

    /// Shows each instruction of a block, last first, with its place and the values that cross it:
    /// those that are needed after it or on its edges, but for its result.
    pub(crate) fn across(
        &mut self,
        body: &Body,
        block: Block,
        visit: impl FnMut(usize, &Inst, &Set),
    ) {
        self.set.members.clear();
        scan(body, block, &self.live_in, &mut self.set, visit);
    }
}

fn scan(
    body: &Body,
    block: Block,
    live_in: &[Vec<u32>],
    set: &mut Set,
    mut visit: impl FnMut(usize, &Inst, &Set),
) {
    let read = |set: &mut Set, values: &[Value]| {
        values
            .iter()
            .filter(|&&value| body[value].constant.is_none())
            .for_each(|value| set.insert(value.0));
    };
    for (place, inst) in body[block].insts.iter().enumerate().rev() {
        inst.result.iter().for_each(|result| set.remove(result.0));
        for edge in &inst.edges {
            live_in[edge.block.index()].iter().for_each(|&number| set.insert(number));
            read(set, &edge.args);
        }
        visit(place, inst, set);
        read(set, &inst.args);
    }
    body[block].params.iter().for_each(|param| set.remove(param.0));
}
