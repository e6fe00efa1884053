//! The rules in the table of kinds that depend on a cell's contents.

use crate::layout::{bignum, external, float, heap_binary, map_node, refc_binary, tree_map};
use crate::layout::{indexed_node, match_cell};
use crate::{Word, word};

pub(super) fn is_finite(cell: &[Word]) -> bool {
    let mut value = [0; 8];
    let bytes = cell[float::VALUE..].iter().flat_map(|word| word.to_ne_bytes());
    value.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
    f64::from_ne_bytes(value).is_finite()
}

pub(super) fn is_not_small(cell: &[Word]) -> bool {
    match (cell[bignum::SIGN], &cell[bignum::LIMBS..]) {
        (sign @ (0 | 1), &[limb]) => limb > word::MAX_SMALL as usize + sign,
        (0 | 1, [.., top]) => *top != 0,
        _ => false,
    }
}

pub(super) fn is_padded_with_zeros(cell: &[Word]) -> bool {
    let (bits, words) = (cell[heap_binary::BITS], &cell[heap_binary::BYTES..]);
    let used_of_last = (bits % Word::BITS as usize) as u32;
    bits.div_ceil(Word::BITS as usize) == words.len()
        && (used_of_last == 0 || Word::from_be(words[words.len() - 1]) << used_of_last == 0)
}

pub(super) fn needs_a_buffer(cell: &[Word]) -> bool {
    cell[refc_binary::BITS] > heap_binary::MAX_BYTES * 8
}

pub(super) fn has_its_numbers(cell: &[Word]) -> bool {
    match cell[external::CLASS] {
        external::PID | external::PORT => cell.len() == external::NUMBERS + 2,
        class => class == external::REFERENCE,
    }
}

pub(super) fn is_within_its_limit(cell: &[Word]) -> bool {
    let (position, limit) = (cell[match_cell::POSITION], cell[match_cell::LIMIT]);
    cell[1..match_cell::POSITION] == [0, 0] && (limit == 0 || position < limit)
}

pub(super) fn has_no_root(cell: &[Word]) -> bool {
    cell[tree_map::ROOT] == word::NIL
}

pub(super) fn children(cell: &[Word]) -> usize {
    let is_leaf = cell[map_node::EDIT] & map_node::LEAF_BIT != 0;
    if is_leaf { 0 } else { (cell.len() - map_node::KEYS) / 2 }
}

pub(super) fn children_and_directory(cell: &[Word]) -> usize {
    let is_leaf = cell[map_node::EDIT] & map_node::LEAF_BIT != 0;
    if is_leaf { 0 } else { (cell.len() - indexed_node::KEYS).div_ceil(2) }
}
