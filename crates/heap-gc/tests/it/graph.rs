//! Reads terms back from raw words, sharing nothing with the collector but the table of slots.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use off_heap::cell;
use term_abi::layout::refc_binary;
use term_abi::{Kind, Word, word};

use crate::rig::{bits, literal, load};

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn is_cell(term: Word) -> bool {
    !word::is_immediate(term) && term != literal()
}

/// The untraced words of a cell, with its header, and the traced ones.
fn open(term: Word) -> (Vec<Word>, Vec<Word>) {
    if word::is_list(term) {
        return (vec![], vec![load(term, 0), load(term, 1)]);
    }
    let header = load(term, 0);
    let mut plain: Vec<Word> = (0..=word::count(header)).map(|index| load(term, index)).collect();
    let traced = plain.split_off(1 + word::untraced(header));
    if cell::is_owning(header) {
        plain[refc_binary::LINK] = 0;
    }
    if word::has_kind(header, Kind::RefcBinary) {
        // Trimming moves a buffer's bytes and changes its size.
        plain[refc_binary::FIRST_BYTE] = hash(bits(term)) as Word;
        plain[refc_binary::APPEND_LIMIT] = plain[refc_binary::APPEND_LIMIT].min(1);
        plain[refc_binary::OWNER + 1] = 0;
    }
    (plain, traced)
}

/// A hash of a term's value, whatever its sharing and the form of its bitstrings.
pub(crate) fn digest(term: Word) -> u64 {
    if !is_cell(term) {
        return hash(term);
    }
    let (plain, traced) = open(term);
    match plain.first().and_then(|&header| word::kind(header)) {
        Some(Kind::HeapBinary | Kind::RefcBinary | Kind::SubBinary) => hash(bits(term)),
        Some(Kind::Reference) if cell::is_owning(plain[0]) => {
            // SAFETY: the cell is a live handle.
            hash(unsafe { cell::handle_value(term) }.unwrap().downcast_ref::<usize>())
        }
        _ => hash((plain, traced.into_iter().map(digest).collect::<Vec<_>>())),
    }
}

/// The cells that some roots reach, with numbers in place of addresses.
#[derive(Debug)]
pub(crate) struct Graph {
    shape: Vec<Result<Word, usize>>,
    pub(crate) cells: Vec<Word>,
}

impl Graph {
    pub(crate) fn of(roots: &[Word]) -> Graph {
        let (mut graph, mut numbers) = (Graph { shape: vec![], cells: vec![] }, HashMap::new());
        let mut pending = roots.to_vec();
        while let Some(term) = pending.pop() {
            if !is_cell(term) {
                graph.shape.push(Ok(term));
                continue;
            }
            let number = *numbers.entry(term).or_insert(graph.cells.len());
            graph.shape.push(Err(number));
            if number == graph.cells.len() {
                let (plain, traced) = open(term);
                graph.cells.push(term);
                graph.shape.extend(plain.into_iter().map(Ok));
                pending.extend(traced);
            }
        }
        graph
    }

    pub(crate) fn same_shape(&self, other: &Graph) -> bool {
        self.shape == other.shape
    }
}

pub(crate) fn cell_words(term: Word) -> usize {
    if word::is_list(term) { 2 } else { 1 + word::count(load(term, 0)) }
}
