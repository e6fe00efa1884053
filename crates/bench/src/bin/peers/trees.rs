//! `binary-trees`. A leaf is a node without children, and is allocated like any other.

use std::hint::black_box;
use std::ops::Deref;
use std::rc::Rc;

use bench::{Outcome, timed};
use bumpalo::Bump;
use gc_arena::{Arena, Collect, Gc, Mutation, Rootable};

const MAX_DEPTH: u32 = 18;

/// A node that can be counted, whatever pointer holds its children.
pub(crate) trait Node {
    fn children(&self) -> Option<(&Self, &Self)>;

    fn check(&self) -> i64 {
        self.children().map_or(1, |(left, right)| 1 + left.check() + right.check())
    }
}

fn borrowed<P: Deref>(children: &Option<(P, P)>) -> Option<(&P::Target, &P::Target)> {
    children.as_ref().map(|(left, right)| (&**left, &**right))
}

/// The sum over all short-lived trees of `build_and_check(depth)`.
fn short_lived(mut build_and_check: impl FnMut(u32) -> i64) -> i64 {
    let depths = (4..=MAX_DEPTH).step_by(2);
    depths
        .map(|depth| (0..1 << (MAX_DEPTH - depth + 4)).map(|_| build_and_check(depth)).sum::<i64>())
        .sum()
}

/// The workload for trees that free themselves.
fn owned<P: Deref<Target: Node>>(tree: impl Fn(u32) -> P) -> Outcome {
    timed(|| {
        let stretch = black_box(tree(MAX_DEPTH + 1)).check();
        let long_lived = tree(MAX_DEPTH);
        stretch + short_lived(|depth| black_box(tree(depth)).check()) + long_lived.check()
    })
}

struct Boxed(Option<(Box<Boxed>, Box<Boxed>)>);

impl Node for Boxed {
    fn children(&self) -> Option<(&Self, &Self)> {
        borrowed(&self.0)
    }
}

pub(crate) fn boxed() -> Outcome {
    fn tree(depth: u32) -> Box<Boxed> {
        Box::new(Boxed((depth > 0).then(|| (tree(depth - 1), tree(depth - 1)))))
    }
    owned(tree)
}

struct Counted(Option<(Rc<Counted>, Rc<Counted>)>);

impl Node for Counted {
    fn children(&self) -> Option<(&Self, &Self)> {
        borrowed(&self.0)
    }
}

pub(crate) fn counted() -> Outcome {
    fn tree(depth: u32) -> Rc<Counted> {
        Rc::new(Counted((depth > 0).then(|| (tree(depth - 1), tree(depth - 1)))))
    }
    owned(tree)
}

struct Bumped<'a>(Option<(&'a Bumped<'a>, &'a Bumped<'a>)>);

impl Node for Bumped<'_> {
    fn children(&self) -> Option<(&Self, &Self)> {
        self.0
    }
}

/// Nothing is collected: the short-lived trees have an arena of their own, which is reset after each.
pub(crate) fn bumped() -> Outcome {
    fn tree(arena: &Bump, depth: u32) -> &Bumped<'_> {
        arena.alloc(Bumped((depth > 0).then(|| (tree(arena, depth - 1), tree(arena, depth - 1)))))
    }
    timed(|| {
        let (mut scratch, lasting) = (Bump::new(), Bump::new());
        let mut build_and_check = |depth| {
            scratch.reset();
            black_box(tree(&scratch, depth)).check()
        };
        let stretch = build_and_check(MAX_DEPTH + 1);
        let long_lived = tree(&lasting, MAX_DEPTH);
        stretch + short_lived(build_and_check) + long_lived.check()
    })
}

#[derive(Collect)]
#[collect(no_drop)]
pub(crate) struct Traced<'gc>(Option<(Gc<'gc, Traced<'gc>>, Gc<'gc, Traced<'gc>>)>);

impl Node for Traced<'_> {
    fn children(&self) -> Option<(&Self, &Self)> {
        borrowed(&self.0)
    }
}

pub(crate) fn traced_tree<'gc>(arena: &Mutation<'gc>, depth: u32) -> Gc<'gc, Traced<'gc>> {
    Gc::new(
        arena,
        Traced((depth > 0).then(|| (traced_tree(arena, depth - 1), traced_tree(arena, depth - 1)))),
    )
}

/// One mutation builds a whole tree, and the arena may collect between two of them.
pub(crate) fn traced() -> Outcome {
    type Forest = Arena<Rootable![Option<Gc<'_, Traced<'_>>>]>;
    fn build_and_check(forest: &mut Forest, depth: u32) -> i64 {
        let nodes = forest.mutate(|arena, _| traced_tree(arena, depth).check());
        forest.collect_debt();
        nodes
    }
    timed(|| {
        let mut forest = Forest::new(|_| None);
        let stretch = build_and_check(&mut forest, MAX_DEPTH + 1);
        forest.mutate_root(|arena, root| *root = Some(traced_tree(arena, MAX_DEPTH)));
        let short = short_lived(|depth| build_and_check(&mut forest, depth));
        stretch + short + forest.mutate(|_, root| root.map_or(0, |tree| tree.check()))
    })
}
