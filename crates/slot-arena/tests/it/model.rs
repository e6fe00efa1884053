//! Random programs on a heap and on a plain graph: exactly the unreachable objects are freed, once.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, Sender, channel};

use quickcheck::{Arbitrary, Gen};
use slot_arena::{Error, Handle, Heap, Options, RawWords, impl_trace};
use testkit::below;

/// Reports its object's number when dropped.
struct Witness(usize, Sender<usize>);

impl Drop for Witness {
    fn drop(&mut self) {
        self.1.send(self.0).unwrap();
    }
}

struct Node(Witness, Vec<Any>);
impl_trace!(struct Node(_, edges));

/// Has no `Drop`, which a sweep treats differently.
struct Plain(usize, Option<Any>);
impl_trace!(struct Plain(_, edge));

#[derive(Clone, Copy)]
enum Any {
    Node(Handle<Node>),
    Plain(Handle<Plain>),
}
impl_trace!(
    enum Any {
        Node(node),
        Plain(plain),
    }
);

#[derive(Clone, Debug)]
enum Op {
    Alloc { plain: bool, count: usize },
    Link(usize, usize),
    Unlink(usize),
    Root(usize),
    Unroot(usize),
    Safepoint,
    Collect { by_words: bool },
}

impl Arbitrary for Op {
    fn arbitrary(generator: &mut Gen) -> Op {
        let (a, b) = (below(generator, 1 << 16), below(generator, 1 << 16));
        match below(generator, 16) {
            0..=3 => Op::Alloc { plain: a % 2 == 0, count: if b % 8 == 0 { b % 100 } else { 1 } },
            4..=8 => Op::Link(a, b),
            9 => Op::Unlink(a),
            10 | 11 => Op::Root(a),
            12 => Op::Unroot(a),
            13 | 14 => Op::Safepoint,
            _ => Op::Collect { by_words: a % 2 == 0 },
        }
    }
}

struct World {
    heap: Heap,
    handles: Vec<Any>,
    edges: Vec<Vec<usize>>,
    live: Vec<usize>,
    roots: Vec<usize>,
    sender: Sender<usize>,
    drops: Receiver<usize>,
}

impl World {
    fn apply(&mut self, op: Op) {
        let pick = |seed: usize| self.live.get(seed % self.live.len().max(1)).copied();
        match op {
            Op::Alloc { plain, count } => (0..count).for_each(|_| self.alloc(plain)),
            // The target may be stale.
            Op::Link(from, to) if let Some(from) = pick(from) => {
                let to = pick(to).filter(|_| to % 8 != 0).unwrap_or(to % self.handles.len());
                self.link(from, Some(to));
            }
            Op::Unlink(from) if let Some(from) = pick(from) => self.link(from, None),
            Op::Root(seed) => self.roots.extend(pick(seed)),
            Op::Unroot(seed) if !self.roots.is_empty() => {
                self.roots.swap_remove(seed % self.roots.len());
            }
            Op::Safepoint | Op::Collect { .. } => self.collect(op),
            Op::Link(..) | Op::Unlink(_) | Op::Unroot(_) => {}
        }
    }

    fn alloc(&mut self, plain: bool) {
        let number = self.handles.len();
        self.handles.push(if plain {
            Any::Plain(self.heap.alloc(Plain(number, None)).unwrap())
        } else {
            Any::Node(self.heap.alloc(Node(Witness(number, self.sender.clone()), vec![])).unwrap())
        });
        self.edges.push(vec![]);
        self.live.push(number);
    }

    fn link(&mut self, from: usize, to: Option<usize>) {
        let (target, model) = (to.map(|to| self.handles[to]), &mut self.edges[from]);
        match (self.handles[from], target) {
            (Any::Node(node), Some(target)) => self.heap.get_mut(node).unwrap().1.push(target),
            (Any::Node(node), None) => {
                self.heap.get_mut(node).unwrap().1.pop();
                model.pop();
            }
            (Any::Plain(plain), _) => {
                self.heap.get_mut(plain).unwrap().1 = target;
                model.clear();
            }
        }
        model.extend(to);
    }

    fn collect(&mut self, op: Op) {
        let roots: Vec<Any> = self.roots.iter().map(|&number| self.handles[number]).collect();
        let word = |any: &Any| match any {
            Any::Node(node) => node.to_word(),
            Any::Plain(plain) => plain.to_word(),
        };
        let stats = match op {
            Op::Collect { by_words: true } => {
                Some(self.heap.collect(&RawWords(&roots.iter().map(word).collect::<Vec<_>>())))
            }
            Op::Collect { .. } => Some(self.heap.collect(&roots)),
            _ => self.heap.safepoint(&roots),
        };
        let Some(stats) = stats else { return self.check_drops(&[]) };

        let (mut reached, mut work) = (BTreeSet::new(), self.roots.clone());
        while let Some(number) = work.pop() {
            if self.live.binary_search(&number).is_ok() && reached.insert(number) {
                work.extend(&self.edges[number]);
            }
        }
        let dead: Vec<usize> = self.live.extract_if(.., |live| !reached.contains(live)).collect();
        assert_eq!((stats.live_objects, stats.freed_objects), (reached.len(), dead.len()));
        self.check_drops(&dead);
        self.check_objects(&reached);
    }

    fn check_drops(&self, dead: &[usize]) {
        let mut dropped: Vec<usize> = self.drops.try_iter().collect();
        dropped.sort();
        let nodes = dead.iter().filter(|&&number| matches!(self.handles[number], Any::Node(_)));
        assert_eq!(dropped, nodes.copied().collect::<Vec<_>>());
    }

    fn check_objects(&mut self, reached: &BTreeSet<usize>) {
        for (number, any) in self.handles.iter().enumerate() {
            let found = match *any {
                Any::Node(node) => self.heap.get(node).map(|node| node.0.0),
                Any::Plain(plain) => self.heap.get(plain).map(|plain| plain.0),
            };
            assert_eq!(found, reached.get(&number).copied().ok_or(Error::InvalidHandle));
        }
        let mut listed: Vec<usize> = self.heap.iter::<Node>().map(|(_, node)| node.0.0).collect();
        listed.extend(self.heap.iter_mut::<Plain>().map(|(_, plain)| plain.0));
        listed.sort();
        assert_eq!(listed, self.live);
    }
}

fn run(ops: Vec<Op>, stress: bool) {
    let heap = Heap::with_options(Options::new().stress(stress)).unwrap();
    let account = heap.account().clone();
    let (sender, drops) = channel();
    let (handles, edges, live, roots) = Default::default();
    let mut world = World { heap, handles, edges, live, roots, sender, drops };
    ops.into_iter().for_each(|op| world.apply(op));
    assert_eq!(world.heap.stats().objects, world.live.len());

    world.heap = Heap::new().unwrap();
    world.check_drops(&world.live);
    assert_eq!(account.used_bytes(), 0);
}

#[test]
fn exactly_the_unreachable_objects_are_freed() {
    testkit::check(400, 400, run as fn(Vec<Op>, bool));
}
