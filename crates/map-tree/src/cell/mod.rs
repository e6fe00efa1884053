//! Checked views and writers of the cells that maps are made of. No other module touches their words.

mod directory;
mod flat;
mod node;
mod node_mut;
mod space;
mod stub;

pub(crate) use directory::{Answer, Directory};
pub(crate) use flat::{Flat, Shaped, Small, slots};
pub(crate) use node::{MAX_DEPTH, Node, node_words};
pub(crate) use node_mut::{NodeMut, Parts, Routes};
pub(crate) use space::Space;
pub(crate) use stub::{Stub, WithStub, with_stub};
