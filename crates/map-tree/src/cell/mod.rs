//! Checked views and writers of the cells that maps are made of. No other module touches their words.

mod directory;
mod flat;
mod node;
mod space;
mod stub;

pub(crate) use directory::Directory;
pub(crate) use flat::{Flat, Shaped, Small};
pub(crate) use node::{MAX_DEPTH, Node, NodeMut, Routes, node_words};
pub(crate) use space::Space;
pub(crate) use stub::{Stub, WithStub, with_stub};
