//! The tests of `beam-load`, on the modules of `tests/modules`.

mod damage;
mod instructions;
mod linking;
mod support;
