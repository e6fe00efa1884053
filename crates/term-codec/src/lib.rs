//! Terms as bytes and as text, written on the safe API of `runtime` alone.

#![forbid(unsafe_code)]

pub mod etf;
pub mod text;
