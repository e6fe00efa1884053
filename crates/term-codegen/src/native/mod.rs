//! The Cranelift back end, or else a type of which there is no value.

mod absent;

pub(crate) use self::absent::Compiler;
