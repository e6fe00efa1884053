//! Any bytes give a term or an error whose offset lies in them, and the same term with shared keys.
#![no_main]

use term_codec::etf::Decoder;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzz::with_process(|process| process.enter(|scope| {
    let mut decoder = Decoder::new().max_bytes(fuzz::MAX_BYTES);
    match decoder.decode_prefix(scope, bytes) {
        Ok((term, used)) => {
            let mut decoder = decoder.share_map_keys(true).existing_atoms_only(true);
            let shared = decoder.decode(scope, &bytes[..used]).unwrap();
            assert_eq!(shared, term);
            fuzz::exercise(scope, shared);
            scope.registers().store([term, shared]);
        }
        Err(error) => assert!(error.offset() <= bytes.len(), "{error}"),
    }
})));
