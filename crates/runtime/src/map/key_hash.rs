//! The hash by which a tree's directory finds a key.
//!
//! It cannot fail, and it reads only so many parts of a key, because a key may be vast or share its
//! cells many times over. Keys that agree in those parts, or were chosen to collide, are found by order.

use term_abi::{Kind, word};

use crate::term::Term;
use crate::term::hasher::TermHasher;
use crate::term::view::View;

const MAX_PARTS: usize = 512;
const MAX_DEPTH: usize = 12;

/// The hash so far, and how many more parts it takes.
#[derive(Clone, Copy)]
struct State(u64, usize);

#[inline(always)]
pub(super) fn of(key: Term<'_>) -> u64 {
    let mixed = State(0x243f_6a88_85a3_08d3, MAX_PARTS).cell(key, MAX_DEPTH).0;
    State(mixed, 0).word(0).0
}

impl State {
    #[inline(always)]
    fn word(self, word: u64) -> State {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        State(product as u64 ^ (product >> 64) as u64, self.1)
    }

    /// A cheaper step, for all but the last words of a cell.
    #[inline(always)]
    fn gather(self, word: usize) -> State {
        State((self.0 ^ word as u64).wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(29), self.1)
    }

    #[inline(always)]
    fn terms<'h>(mut self, terms: impl Iterator<Item = Term<'h>>, depth: usize) -> State {
        for term in terms {
            let Some(left) = self.1.checked_sub(1) else { break };
            self.1 = left;
            self = if word::is_immediate(term.to_word()) {
                self.gather(term.to_word())
            } else {
                self.cell(term, depth)
            };
        }
        self
    }

    /// It recurses at most [`MAX_DEPTH`] deep.
    fn cell(self, term: Term<'_>, depth: usize) -> State {
        let Some(depth) = depth.checked_sub(1) else { return self };
        if word::is_list(term.to_word()) {
            self.terms(term.elements(), depth).gather(word::NIL)
        } else if let Some(elements) = term.terms(Kind::Tuple) {
            self.gather(elements.len()).terms(elements.iter().copied(), depth)
        } else if let Some(cell) = term.words(Kind::HeapBinary).or_else(|| term.words(Kind::Bignum))
        {
            cell[1..].iter().fold(self, |state, &word| state.gather(word))
        } else if let Some(bytes) =
            term.eight_bytes(Kind::Float).or_else(|| term.eight_bytes(Kind::Reference))
        {
            self.word(bytes)
        } else {
            self.other(term, depth)
        }
    }

    #[inline(never)]
    fn other(self, term: Term<'_>, depth: usize) -> State {
        match term.view() {
            View::Reference(reference) => self.word(reference.number()),
            View::Map(map) => self.terms(map.iter().flat_map(<[_; 2]>::from), depth),
            View::Record(record) => self.terms(record.values().iter().copied(), depth),
            View::Fun(fun) => {
                self.gather(fun.module().to_word()).terms(fun.captured().iter().copied(), depth)
            }
            // What is left has no parts, so the hasher needs no memory.
            _ => self.word(TermHasher::UNSEEDED.hash(term).unwrap_or_default()),
        }
    }
}
