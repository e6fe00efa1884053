//! When to collect and how much to grow, as pure functions of numbers.

pub(crate) const MIN_THRESHOLD_BYTES: usize = 1 << 20;
const FIRST_CHUNK_BYTES: usize = 1024;

/// The threshold after a collection. Growing it by half spares a growing program collections
/// that find nothing; the cap on that keeps a steady program bounded. The next collection
/// will look through the roots too, so at least as many bytes are allocated first.
pub(crate) fn next_threshold(last: usize, live_bytes: usize, root_bytes: usize) -> usize {
    let grown = last.saturating_add(last / 2).min(live_bytes.saturating_mul(8));
    MIN_THRESHOLD_BYTES.max(live_bytes.saturating_add(live_bytes.max(root_bytes))).max(grown)
}

/// The slots to add to a full arena: more than last time, but within a 16th of what a limit
/// has left, because a small arena is never given back.
pub(crate) fn next_chunk(slots: usize, slot_bytes: usize, free_bytes: Option<usize>) -> usize {
    let wanted = slots / 2 + (FIRST_CHUNK_BYTES / slot_bytes).max(2);
    wanted.min(free_bytes.map_or(usize::MAX, |free| free / 16 / slot_bytes)).max(1)
}

/// The slots to shrink an arena to, if it has over three times as many as it could use before the
/// next collection. The threshold is twice the live bytes or more, so its objects fit.
pub(crate) fn shrunk(slots: usize, slot_bytes: usize, threshold: usize) -> Option<usize> {
    Some(threshold.div_ceil(slot_bytes)).filter(|&usable| usable < slots / 3)
}

/// Whether an arena that ran out of slots asks for a collection.
pub(crate) fn slots_ask_for_collection(allocations: usize, survivors: usize) -> bool {
    allocations >= survivors.div_ceil(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: usize = 1 << 20;

    #[test]
    fn each_term_of_the_threshold_can_win() {
        assert_eq!(next_threshold(MB, 1000, 0), MB);
        assert_eq!(next_threshold(MB, 3 * MB, 0), 6 * MB);
        assert_eq!(next_threshold(6 * MB, 3 * MB, 0), 9 * MB);
        assert_eq!(next_threshold(100 * MB, 3 * MB, 0), 24 * MB);
        assert_eq!(next_threshold(MB, MB, 80 * MB), 81 * MB);
        assert_eq!(next_threshold(usize::MAX, usize::MAX, 0), usize::MAX);
    }

    #[test]
    fn each_chunk_is_larger_than_the_last() {
        for slot_bytes in [9, 32, 1000, MB] {
            let (mut slots, mut last) = (0, 0);
            for _ in 0..30 {
                let chunk = next_chunk(slots, slot_bytes, None);
                assert!(chunk > last, "{chunk} after {last}");
                (slots, last) = (slots + chunk, chunk);
            }
        }
    }

    #[test]
    fn a_limit_cuts_a_chunk_but_never_to_nothing() {
        assert_eq!(next_chunk(10_000, 32, Some(5120)), 10);
        assert_eq!(next_chunk(10_000, 32, Some(0)), 1);
    }
}
