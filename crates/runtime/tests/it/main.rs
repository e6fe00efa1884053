//! The safe API, a module a topic.

mod actors;
mod support;

mod addresses;
mod backlog;
mod binaries;
mod callbacks;
mod comparing;
mod conversions;
mod copies;
mod dictionary;
mod generated;
mod handles;
mod holdings;
mod inspecting;
mod integers;
#[cfg(not(termheap_slow))]
mod layers;
mod limits;
mod literals;
mod maps;
mod messages;
#[cfg(not(termheap_slow))]
mod misuse;
mod model;
#[cfg(feature = "byte-pool")]
mod objects;
mod owners;
mod persistent;
mod processes;
mod retries;
mod returning;
mod settings;
mod stacks;
mod steps;
mod survival;
mod tables;
mod terms;
mod waiting;
