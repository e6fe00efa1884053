//! Hash tables that give memory back.

use std::hash::Hash;

use hashbrown::HashMap;

/// Moves to a smaller table if most of this one is empty, and there is memory for that.
pub(crate) fn shrink<K: Eq + Hash, V>(table: &mut HashMap<K, V>) {
    if table.capacity() > 8 * table.len().max(16) {
        let mut smaller = HashMap::new();
        if smaller.try_reserve(2 * table.len()).is_ok() {
            smaller.extend(table.drain());
            *table = smaller;
        }
    }
}
