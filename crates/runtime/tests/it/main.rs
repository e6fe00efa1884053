//! The safe API, a module a topic.

mod actors;
mod support;

mod binaries;
mod generated;
mod handles;
mod maps;
mod copies;
mod limits;
mod literals;
mod messages;
mod persistent;
mod survival;
mod waiting;
#[cfg(not(termheap_slow))]
mod misuse;
mod owners;
mod processes;
mod survival;
mod terms;
