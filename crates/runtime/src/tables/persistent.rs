//! A runtime's persistent terms.

use std::sync::RwLock;

use hashbrown::{DefaultHashBuilder, HashTable};
use heap_blocks::Shared;
use heap_gc::Parcel;

#[derive(Default)]
pub(crate) struct Store {
    pub(crate) hasher: DefaultHashBuilder,
    /// An entry can hold resources, so it is dropped only after the lock is released.
    pub(crate) entries: RwLock<HashTable<Entry>>,
}

pub(crate) struct Entry {
    pub(crate) hash: u64,
    pub(crate) key: Parcel,
    pub(crate) value: Shared<Parcel>,
}
