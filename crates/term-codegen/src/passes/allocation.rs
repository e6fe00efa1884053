//! Gives neighbouring constructors one test of the heap's limit.
//!
//! The first takes the words of all. They must be whole cells before anything else can see the heap, so
//! only pure instructions may stand between them.

use crate::form::Body;

/// The most words that are taken at once for more than one cell.
const MAX_WORDS: usize = 1024;

pub(super) fn run(body: &mut Body) {
    for block in &mut body.blocks {
        let mut first: Option<usize> = None;
        for place in 0..block.insts.len() {
            let inst = &block.insts[place];
            if let Some(words) = inst.op.cell_words(inst.args.len()) {
                let taker = first
                    .filter(|&first| block.insts[first].room as usize + words <= MAX_WORDS)
                    .unwrap_or(place);
                block.insts[taker].room += words as u32;
                first = Some(taker);
            } else if !inst.op.is_pure() {
                first = None;
            }
        }
    }
}
