//! `full-gc`: ten collections of a heap in which everything is live.

use std::hint::black_box;

use bench::{Outcome, timed_then};
use gc_arena::{Arena, Gc, Rootable};

use crate::lists::{Pairs, pairs, walk};
use crate::trees::{Node, Traced, traced_tree};

const DEPTH: u32 = 20;
const PAIRS: i64 = 250_000;
const COLLECTIONS: usize = 10;

pub(crate) fn traced() -> Outcome {
    type Live = Arena<Rootable![(Gc<'_, Traced<'_>>, Pairs<'_>)]>;
    let mut arena = Live::new(|arena| (traced_tree(arena, DEPTH), pairs(arena, PAIRS)));
    arena.finish_cycle();
    let collect = || {
        (0..COLLECTIONS).for_each(|_| arena.finish_cycle());
        arena
    };
    timed_then(collect, |arena| arena.mutate(|_, (tree, list)| tree.check() + walk(*list)))
}

/// The same cells as a heap has, with indices for pointers, so that moving them takes no more than a `memcpy`.
struct Image(Vec<u64>);

impl Image {
    const NIL: u64 = u64::MAX;
    /// Stands in for every header: the walk knows what it is reading.
    const HEADER: u64 = 0;

    fn push(&mut self, words: &[u64]) -> u64 {
        self.0.extend_from_slice(words);
        (self.0.len() - words.len()) as u64
    }

    fn word(&self, cell: u64, index: usize) -> u64 {
        self.0[cell as usize + index]
    }

    fn tree(&mut self, depth: u32) -> u64 {
        let [left, right] =
            [(); 2].map(|()| if depth == 0 { Self::NIL } else { self.tree(depth - 1) });
        self.push(&[Self::HEADER, left, right])
    }

    fn pairs(&mut self) -> u64 {
        (1..=PAIRS as u64).rev().fold(Self::NIL, |tail, index| {
            let float = self.push(&[Self::HEADER, (index as f64 * 0.5).to_bits()]);
            let pair = self.push(&[Self::HEADER, index, float]);
            self.push(&[pair, tail])
        })
    }

    fn check(&self, tree: u64) -> i64 {
        if tree == Self::NIL {
            0
        } else {
            1 + self.check(self.word(tree, 1)) + self.check(self.word(tree, 2))
        }
    }

    fn walk(&self, mut list: u64) -> i64 {
        let (mut integers, mut floats) = (0, 0.0);
        while list != Self::NIL {
            let pair = self.word(list, 0);
            integers += self.word(pair, 1) as i64;
            floats += f64::from_bits(self.word(self.word(pair, 2), 1));
            list = self.word(list, 1);
        }
        integers + floats as i64
    }
}

/// The floor for a copying collector: the words go back and forth between two blocks that are already mapped.
pub(crate) fn copied() -> Outcome {
    let mut from = Image(Vec::new());
    let (tree, list) = (from.tree(DEPTH), from.pairs());
    let mut to = Image(vec![Image::NIL; from.0.len()]);
    let copy = || {
        for _ in 0..COLLECTIONS {
            to.0.copy_from_slice(black_box(&from.0));
            std::mem::swap(&mut from, &mut to);
        }
        (from, to)
    };
    timed_then(copy, |(last, _)| last.check(tree) + last.walk(list))
}
