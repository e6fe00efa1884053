//! The safe API, a module a topic.

mod support;

mod survival;
