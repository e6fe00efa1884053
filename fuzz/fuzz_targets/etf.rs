//! Any bytes give a term or an error whose offset lies in them.
#![no_main]

use term_codec::etf::Decoder;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzz::with_process(|process| process.enter(|scope| {
    match Decoder::new().max_bytes(fuzz::MAX_BYTES).decode_prefix(scope, bytes) {
        Ok((term, used)) => {
            assert!(used <= bytes.len());
            fuzz::exercise(scope, term);
            scope.registers().store([term]);
        }
        Err(error) => assert!(error.offset() <= bytes.len(), "{error}"),
    }
})));
