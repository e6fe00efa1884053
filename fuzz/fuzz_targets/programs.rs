//! A random program gives one result before the passes, after them, and with the feature `native` as
//! machine code.
#![no_main]

#[path = "../../crates/term-codegen/tests/it/random/mod.rs"]
#[allow(unused_imports, dead_code, reason = "the tests use more of it")]
mod random;

use term_codegen::Compile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bytes = &bytes[..bytes.len().min(600)];
    random::check(bytes, Compile::Never, |_| {});
    if cfg!(feature = "native") {
        random::check(bytes, Compile::AtFirstCall, |_| {});
    }
});
