//! `list-churn` and `tuple-floats`, on singly linked lists.

use std::hint::black_box;
use std::iter::successors;

use bench::{Outcome, timed};
use bumpalo::Bump;
use gc_arena::{Arena, Collect, Gc, Mutation, Rootable};

const ROUNDS: i64 = 300_000;

/// A place where lists of integers are made.
trait Lists: Copy {
    type List: Copy;
    fn cons(self, head: i64, tail: Option<Self::List>) -> Option<Self::List>;
    fn split(list: Self::List) -> (i64, Option<Self::List>);
}

/// One round: build, map by body recursion, reverse, sum.
fn churn<L: Lists>(lists: L, base: i64) -> i64 {
    fn double<L: Lists>(lists: L, list: Option<L::List>) -> Option<L::List> {
        let (head, tail) = L::split(list?);
        lists.cons(2 * head + 1, double(lists, tail))
    }
    let elements = |list: Option<L::List>| {
        successors(list.map(L::split), |cell| cell.1.map(L::split)).map(|cell| cell.0)
    };
    let built = (1..=100).rev().fold(None, |tail, index| lists.cons(base + index, tail));
    let reversed =
        elements(double(lists, black_box(built))).fold(None, |tail, head| lists.cons(head, tail));
    elements(black_box(reversed)).sum()
}

struct Bumped<'a>(i64, Option<&'a Bumped<'a>>);

impl<'a> Lists for &'a Bump {
    type List = &'a Bumped<'a>;

    fn cons(self, head: i64, tail: Option<Self::List>) -> Option<Self::List> {
        Some(self.alloc(Bumped(head, tail)))
    }

    fn split(list: Self::List) -> (i64, Option<Self::List>) {
        (list.0, list.1)
    }
}

/// Nothing is collected: the arena is reset after each round.
pub(crate) fn churn_bumped() -> Outcome {
    let mut arena = Bump::new();
    let round = |base| {
        arena.reset();
        churn(&arena, base)
    };
    timed(|| (1..=ROUNDS).rev().map(round).sum())
}

#[derive(Collect)]
#[collect(no_drop)]
pub(crate) struct Traced<'gc, T: 'gc>(T, Option<Gc<'gc, Traced<'gc, T>>>);

impl<'gc> Lists for &Mutation<'gc> {
    type List = Gc<'gc, Traced<'gc, i64>>;

    fn cons(self, head: i64, tail: Option<Self::List>) -> Option<Self::List> {
        Some(Gc::new(self, Traced(head, tail)))
    }

    fn split(list: Self::List) -> (i64, Option<Self::List>) {
        (list.0, list.1)
    }
}

pub(crate) fn churn_traced() -> Outcome {
    let mut arena = Arena::<Rootable![()]>::new(|_| ());
    let round = |base| {
        let sum = arena.mutate(|lists, _| churn(lists, base));
        arena.collect_debt();
        sum
    };
    timed(|| (1..=ROUNDS).rev().map(round).sum())
}

/// `[{I, I * 0.5}]`. As on BEAM, the list cell, the pair and the float are an object each.
pub(crate) type Pairs<'gc> = Option<Gc<'gc, Traced<'gc, Gc<'gc, (i64, Gc<'gc, f64>)>>>>;

pub(crate) fn pairs<'gc>(arena: &Mutation<'gc>, length: i64) -> Pairs<'gc> {
    (1..=length).rev().fold(None, |tail, index| {
        let pair = Gc::new(arena, (index, Gc::new(arena, index as f64 * 0.5)));
        Some(Gc::new(arena, Traced(pair, tail)))
    })
}

pub(crate) fn walk(list: Pairs<'_>) -> i64 {
    let cells = successors(list, |cell| cell.1);
    let (integers, floats) =
        cells.fold((0, 0.0), |sums, cell| (sums.0 + cell.0.0, sums.1 + *cell.0.1));
    integers + floats as i64
}

pub(crate) fn tuple_floats() -> Outcome {
    let mut arena = Arena::<Rootable![Pairs<'_>]>::new(|_| None);
    let round = |_| {
        arena.mutate_root(|arena, root| *root = pairs(arena, 100_000));
        let first = arena.mutate(|_, root| walk(*root));
        arena.finish_cycle();
        first + arena.mutate(|_, root| walk(*root))
    };
    timed(|| (0..50).map(round).sum())
}
