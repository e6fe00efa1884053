//! A stable sort of entries whose comparison can fail, in the caller's memory.
//!
//! Each entry gets an *item*: a number that never contradicts the order of the keys, and the entry's
//! index. The items are sorted by number. A run of equal numbers gets new ones from further into its
//! keys, and only what is still tied after a few such rounds is compared.

use term_abi::{Word, word};

use crate::bytes::{KeyWriter, MAX_BYTES};
use crate::host::KeyOrder;
use crate::live::{Entry, Live};

/// A number, or scratch space once keys are compared, and the index of an entry.
pub(crate) type Item = [Word; 2];

/// The index in the item of an entry that a later one with an equal key replaces.
const REPLACED: Word = Word::MAX;

/// How many bytes of the keys each round looks at.
const ROUNDS: [usize; 4] = [120, MAX_BYTES, MAX_BYTES, MAX_BYTES];

/// No more keys than this are compared sooner than their bytes are made.
pub(crate) const FEW: usize = 8;

/// Whether the keys strictly ascend.
#[inline]
pub(crate) fn ascends<O: KeyOrder, const N: usize>(
    items: &[[Live; N]],
    order: &O,
) -> Result<bool, O::Error> {
    for pair in items.windows(2) {
        if pair[0][0].compare(pair[1][0], order)?.is_ge() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A number for each key if all are small integers, all are atoms or all have a cell prefix, with `first` among them.
#[inline(always)]
fn number_by_word(key: Live, first: Live, order: &impl KeyOrder) -> Option<u64> {
    if word::is_small(first.word()) {
        word::is_small(key.word())
            .then_some(((key.word() ^ isize::MIN as Word) as u64) << (64 - Word::BITS))
    } else if word::is_atom(first.word()) {
        key.atom_prefix(order)
    } else {
        key.cell_prefix(order).map(|prefix| (prefix as u64) << (64 - Word::BITS))
    }
}

/// The indices of the entries in key order, if they are [few](FEW) and their numbers by word all differ.
#[inline(always)]
pub(crate) fn permutation(
    entries: &[Entry],
    order: &impl KeyOrder,
) -> Option<impl ExactSizeIterator<Item = usize>> {
    // Each number gives its last bits to its index. Unused places sort last.
    const INDEX: u64 = FEW as u64 - 1;
    let mut all = [u64::MAX; FEW];
    if entries.len() > FEW {
        return None;
    }
    for ((to, &[key, _]), index) in all.iter_mut().zip(entries).zip(0..) {
        *to = number_by_word(key, entries[0][0], order)? & !INDEX | index;
    }
    // A sorting network, whose fixed places stay in registers and need no branch.
    macro_rules! exchange {
        ($($low:literal $high:literal),*) => {$(
            (all[$low], all[$high]) = (all[$low].min(all[$high]), all[$low].max(all[$high]));
        )*};
    }
    exchange!(0 1, 2 3, 0 2, 1 3, 1 2, 4 5);
    exchange!(6 7, 4 6, 5 7, 5 6, 0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);
    let sorted = all.into_iter().take(entries.len());
    let differ = (1..FEW).all(|at| at >= entries.len() || all[at - 1] ^ all[at] > INDEX);
    differ.then(|| sorted.map(|number| (number & INDEX) as usize))
}

/// Like [`sorted`], for [few](FEW) entries.
#[inline(always)]
pub(crate) fn insert_each<'a, O: KeyOrder>(
    entries: &[Entry],
    room: &'a mut [Entry; FEW],
    order: &O,
) -> Result<&'a [Entry], O::Error> {
    let mut len = 0;
    for &entry in entries {
        match entry[0].bisect(&room[..len], order)? {
            Ok(at) => room[at] = entry,
            Err(at) => {
                len += 1;
                room[at..len].iter_mut().fold(entry, |carried, to| std::mem::replace(to, carried));
            }
        }
    }
    Ok(&room[..len])
}

/// The entries in key order, with the last of equal keys, in `items`, which is as long as they are.
#[inline]
pub(crate) fn sorted<'a, O: KeyOrder>(
    entries: &[Entry],
    items: &'a mut [Item],
    order: &O,
) -> Result<&'a [Entry], O::Error> {
    let sort = Sort { entries, order };
    if sort.number_by_words(items) {
        sort.by_numbers(items, &ROUNDS)?;
    } else {
        items.iter_mut().zip(0..).for_each(|(item, index)| item[1] = index);
        sort.by_bytes(items, &ROUNDS)?;
    }
    let mut kept = 0;
    for at in 0..items.len() {
        if let Some(entry) = entries.get(items[at][1]) {
            items[kept] = entry.map(Live::word);
            kept += 1;
        }
    }
    // SAFETY: the first `kept` items were just overwritten with live entries.
    Ok(unsafe { Live::entries(&items[..kept]) })
}

struct Sort<'a, O> {
    entries: &'a [Entry],
    order: &'a O,
}

impl<O: KeyOrder> Sort<'_, O> {
    fn key(&self, index: Word) -> Live {
        self.entries[index][0]
    }

    /// Numbers the entries by [word](number_by_word), if they all can be.
    #[inline(always)]
    fn number_by_words(&self, items: &mut [Item]) -> bool {
        items.iter_mut().zip(self.entries).zip(0..).all(|((item, &[key, _]), index)| {
            let number = number_by_word(key, self.key(0), self.order);
            number.map(|number| *item = [(number >> (64 - Word::BITS)) as Word, index]).is_some()
        })
    }

    /// Numbers each key by the side and offset at which it leaves the first key's bytes, and then by
    /// its own bytes from there. That passes over a common prefix without looking for it first.
    fn number_by_bytes(&self, items: &mut [Item], reach: usize) -> Option<()> {
        const OFFSET_BITS: u32 = (2 * MAX_BYTES).ilog2() + 1;
        let mut out = KeyWriter::reaching(reach);
        let pivot = self.key(items[0][1]).bytes(&mut out, self.order)?;
        for [number, index] in items {
            let mut out = KeyWriter::reaching(reach);
            let bytes = self.key(*index).bytes(&mut out, self.order)?;
            let common = bytes.common(&pivot, reach);
            let own = if common == reach { 0 } else { bytes.eight(common) };
            let offset = if own > pivot.eight(common) { 2 * MAX_BYTES - common } else { common };
            *number = offset << (Word::BITS - OFFSET_BITS)
                | (own >> (64 - Word::BITS + OFFSET_BITS)) as Word;
        }
        Some(())
    }

    #[inline(never)]
    fn by_bytes(&self, items: &mut [Item], rounds: &[usize]) -> Result<(), O::Error> {
        match rounds {
            [reach, later @ ..]
                if items.len() > FEW / 2 && self.number_by_bytes(items, *reach).is_some() =>
            {
                self.by_numbers(items, later)
            }
            _ => self.by_comparing(items),
        }
    }

    #[inline(always)]
    fn by_numbers(&self, items: &mut [Item], rounds: &[usize]) -> Result<(), O::Error> {
        items.sort_unstable_by_key(|&[number, _]| number);
        let ties = items.chunk_by_mut(|a, b| a[0] == b[0]);
        ties.filter(|run| run.len() > 1).try_for_each(|run| self.by_bytes(run, rounds))
    }

    /// A merge sort of the indices, which pass back and forth between the two words of the items.
    fn by_comparing(&self, items: &mut [Item]) -> Result<(), O::Error> {
        let compare = |a: Word, b: Word| self.key(a).compare(self.key(b), self.order);
        items.sort_unstable_by_key(|&[_, index]| index);
        let (mut width, mut from) = (1, 1);
        while width < items.len() {
            for runs in items.chunks_mut(2 * width) {
                let middle = width.min(runs.len());
                let (mut left, mut right) = (0, middle);
                for to in 0..runs.len() {
                    let is_left = right == runs.len()
                        || left < middle && compare(runs[left][from], runs[right][from])?.is_le();
                    runs[to][1 - from] = runs[if is_left { left } else { right }][from];
                    (left, right) = (left + usize::from(is_left), right + usize::from(!is_left));
                }
            }
            (width, from) = (2 * width, 1 - from);
        }
        for at in 0..items.len() {
            let index = items[at][from];
            let next = items
                .get(at + 1)
                .map(|next| self.key(index).equals(self.key(next[from]), self.order));
            items[at][1] = if next.transpose()? == Some(true) { REPLACED } else { index };
        }
        Ok(())
    }
}
