//! A mailbox keeps to its model, with markers, re-entrant selects and retried sections.
#![no_main]

libfuzzer_sys::fuzz_target!(|program: &[u8]| testkit::model::run_mailbox(program));
