//! A random program gives one result before the passes, after them, and with the feature `native` as
//! machine code. Any text is read as functions or refused.
#![no_main]

#[path = "../../crates/term-codegen/tests/it/random/mod.rs"]
#[allow(unused_imports, dead_code, reason = "the tests use more of it")]
mod random;

use term_codegen::{Compile, EngineOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bytes = &bytes[..bytes.len().min(600)];
    random::check(bytes, Compile::Never, |_| {});
    if cfg!(feature = "native") {
        random::check(bytes, Compile::AtFirstCall, |_| {});
    }
    // A program's own text, with one byte changed, is nearly a program.
    let program =
        random::Program::new(bytes, EngineOptions::default().compile(Compile::Never)).unwrap();
    let mut text = program.functions[0].to_string().into_bytes();
    if let [.., high, low, byte] = *bytes {
        let place = usize::from(u16::from_be_bytes([high, low])) % text.len();
        text[place] = byte;
    }
    for function in program.engine.parse(&String::from_utf8_lossy(&text)).unwrap_or_default() {
        function.updates();
    }
});
