//! A stable sort of entries whose comparison can fail, in the caller's memory.

use std::cmp::Ordering;

use term_abi::layout::map::MAX_ENTRIES;

use crate::search::compare;
use crate::{KeyOrder, flat::Entry};

/// Whether the keys strictly ascend.
///
/// # Safety
///
/// The keys are live.
pub(crate) unsafe fn ascends<O: KeyOrder>(entries: &[Entry], order: &O) -> Result<bool, O::Error> {
    for pair in entries.windows(2) {
        // SAFETY: the caller's obligation.
        if unsafe { compare(pair[0][0], pair[1][0], order) }?.is_ge() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Sorts the entries and keeps the last of each key at the front. Returns how many those are.
///
/// # Safety
///
/// The keys are live.
pub(crate) unsafe fn sort_unique<O: KeyOrder>(
    entries: &mut [Entry],
    scratch: &mut [Entry],
    order: &O,
) -> Result<usize, O::Error> {
    // SAFETY: the entries are only moved about, so their keys stay live.
    let compare = |a: &Entry, b: &Entry| unsafe { compare(a[0], b[0], order) };
    for run in entries.chunks_mut(MAX_ENTRIES) {
        insertion_sort(run, compare)?;
    }
    let mut width = MAX_ENTRIES;
    while width < entries.len() {
        for runs in entries.chunks_mut(2 * width).filter(|runs| runs.len() > width) {
            merge(runs, &mut scratch[..width], compare)?;
        }
        width *= 2;
    }
    let mut kept = 0;
    for index in 0..entries.len() {
        if index + 1 == entries.len() || compare(&entries[index], &entries[index + 1])?.is_ne() {
            entries[kept] = entries[index];
            kept += 1;
        }
    }
    Ok(kept)
}

fn insertion_sort<E>(
    run: &mut [Entry],
    compare: impl Fn(&Entry, &Entry) -> Result<Ordering, E>,
) -> Result<(), E> {
    for end in 1..run.len() {
        let entry = run[end];
        if compare(&run[end - 1], &entry)?.is_le() {
            continue;
        }
        let (mut low, mut high) = (0, end - 1);
        while low < high {
            let middle = (low + high) / 2;
            if compare(&run[middle], &entry)?.is_le() {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        run.copy_within(low..end, low + 1);
        run[low] = entry;
    }
    Ok(())
}

/// Merges two sorted runs, of which the first is as long as `first`. An error loses no entry.
fn merge<E>(
    runs: &mut [Entry],
    first: &mut [Entry],
    compare: impl Fn(&Entry, &Entry) -> Result<Ordering, E>,
) -> Result<(), E> {
    let width = first.len();
    if compare(&runs[width - 1], &runs[width])?.is_le() {
        return Ok(());
    }
    first.copy_from_slice(&runs[..width]);
    let (mut left, mut right) = (0, width);
    let mut result = Ok(());
    while left < width && right < runs.len() {
        let take_left = match compare(&first[left], &runs[right]) {
            Ok(ordering) => ordering.is_le(),
            Err(error) => {
                result = Err(error);
                break;
            }
        };
        runs[left + right - width] = if take_left { first[left] } else { runs[right] };
        left += usize::from(take_left);
        right += usize::from(!take_left);
    }
    runs[left + right - width..right].copy_from_slice(&first[left..]);
    result
}
