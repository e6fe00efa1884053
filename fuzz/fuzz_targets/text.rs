//! Any bytes give terms that read back from their own printing, or an error.
#![no_main]

use term_codec::text::{self, Reader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzz::with_process(|process| process.enter(|scope| {
    let Ok(reader) = Reader::new(bytes) else { return };
    let mut reader = reader.max_binary_bytes(4096);
    while let Ok(Some(term)) = reader.read(scope) {
        fuzz::exercise(scope, term);
        assert_eq!(text::parse(scope, &text::display(term).unwrap().to_string()).unwrap(), term);
        scope.registers().store([term]);
    }
})));
