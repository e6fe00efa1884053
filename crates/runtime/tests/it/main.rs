//! The safe API, a module a topic.

mod support;

mod binaries;
mod handles;
mod maps;
mod survival;
