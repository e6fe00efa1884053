//! `binary-trees`, as `beam/workloads.erl` defines it. `slot-arena` and gc-arena may collect between
//! two trees, and boa_gc at any allocation.

use bench::{Outcome, timed};
use gc_arena::metrics::Pacing;
use gc_arena::{Arena, Collect, Gc, Mutation, Rootable};
use slot_arena::{Error, Handle, Heap, impl_trace};

use crate::{Contender, ROOMY};

const MAX_DEPTH: u32 = 18;

pub(crate) const CONTENDERS: [Contender; 4] = [
    ("slot-arena", || run(Slots { heap: Heap::new().unwrap(), kept: None })),
    ("gc-arena", || run(arena(Pacing::DEFAULT))),
    ("gc-arena-roomy", || run(arena(ROOMY))),
    ("boa_gc", || run(None::<boa_gc::Gc<BoaNode>>)),
];

trait Forest {
    /// Builds a tree, counts its nodes and forgets it.
    fn build_and_check(&mut self, depth: u32) -> i64;

    fn keep(&mut self, depth: u32);

    fn check_kept(&self) -> i64;
}

fn run(mut forest: impl Forest) -> Outcome {
    timed(|| {
        let mut nodes = forest.build_and_check(MAX_DEPTH + 1);
        forest.keep(MAX_DEPTH);
        for depth in (4..=MAX_DEPTH).step_by(2) {
            let trees = 1 << (MAX_DEPTH - depth + 4);
            nodes += (0..trees).map(|_| forest.build_and_check(depth)).sum::<i64>();
        }
        nodes + forest.check_kept()
    })
}

struct SlotNode(Option<(Handle<SlotNode>, Handle<SlotNode>)>);
impl_trace!(struct SlotNode(children));

struct Slots {
    heap: Heap,
    kept: Option<Handle<SlotNode>>,
}

impl Slots {
    fn tree(&mut self, depth: u32) -> Result<Handle<SlotNode>, Error> {
        let children = match depth {
            0 => None,
            _ => Some((self.tree(depth - 1)?, self.tree(depth - 1)?)),
        };
        self.heap.alloc(SlotNode(children))
    }

    fn check(&self, tree: Handle<SlotNode>) -> Result<i64, Error> {
        let Some((left, right)) = self.heap.get(tree)?.0 else { return Ok(1) };
        Ok(1 + self.check(left)? + self.check(right)?)
    }
}

impl Forest for Slots {
    fn build_and_check(&mut self, depth: u32) -> i64 {
        let nodes = self.tree(depth).and_then(|tree| self.check(tree)).unwrap();
        self.heap.safepoint(&self.kept);
        nodes
    }

    fn keep(&mut self, depth: u32) {
        self.kept = Some(self.tree(depth).unwrap());
    }

    fn check_kept(&self) -> i64 {
        self.kept.map_or(0, |tree| self.check(tree).unwrap())
    }
}

#[derive(Collect)]
#[collect(no_drop)]
struct ArenaNode<'gc>(Option<(Gc<'gc, ArenaNode<'gc>>, Gc<'gc, ArenaNode<'gc>>)>);

type ArenaForest = Arena<Rootable![Option<Gc<'_, ArenaNode<'_>>>]>;

fn arena(pacing: Pacing) -> ArenaForest {
    let arena = ArenaForest::new(|_| None);
    arena.metrics().set_pacing(pacing);
    arena
}

impl<'gc> ArenaNode<'gc> {
    fn tree(arena: &Mutation<'gc>, depth: u32) -> Gc<'gc, Self> {
        let child = || Self::tree(arena, depth - 1);
        Gc::new(arena, ArenaNode((depth > 0).then(|| (child(), child()))))
    }

    fn check(&self) -> i64 {
        self.0.map_or(1, |(left, right)| 1 + left.check() + right.check())
    }
}

impl Forest for ArenaForest {
    fn build_and_check(&mut self, depth: u32) -> i64 {
        let nodes = self.mutate(|arena, _| ArenaNode::tree(arena, depth).check());
        self.collect_debt();
        nodes
    }

    fn keep(&mut self, depth: u32) {
        self.mutate_root(|arena, root| *root = Some(ArenaNode::tree(arena, depth)));
    }

    fn check_kept(&self) -> i64 {
        self.mutate(|_, root| root.map_or(0, |tree| tree.check()))
    }
}

#[derive(boa_gc::Trace, boa_gc::Finalize)]
struct BoaNode(Option<(boa_gc::Gc<BoaNode>, boa_gc::Gc<BoaNode>)>);

impl BoaNode {
    fn tree(depth: u32) -> boa_gc::Gc<Self> {
        boa_gc::Gc::new(BoaNode(
            (depth > 0).then(|| (Self::tree(depth - 1), Self::tree(depth - 1))),
        ))
    }

    fn check(&self) -> i64 {
        self.0.as_ref().map_or(1, |(left, right)| 1 + left.check() + right.check())
    }
}

impl Forest for Option<boa_gc::Gc<BoaNode>> {
    fn build_and_check(&mut self, depth: u32) -> i64 {
        BoaNode::tree(depth).check()
    }

    fn keep(&mut self, depth: u32) {
        *self = Some(BoaNode::tree(depth));
    }

    fn check_kept(&self) -> i64 {
        self.as_ref().map_or(0, |tree| tree.check())
    }
}
