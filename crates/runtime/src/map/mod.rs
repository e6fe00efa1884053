//! Looking up, building and updating maps: the safe face of `map-tree`.

mod build;
pub(crate) mod builder;
mod key_bytes;
mod key_hash;
pub(crate) mod keys;
mod lookup;
pub(crate) mod shape;
pub(crate) mod shared_keys;
mod update;
