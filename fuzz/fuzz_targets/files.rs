//! The tool reads any file, in the format that the first byte chooses, up to an error that blames the
//! file or a limit. What it writes as JSON it reads back, and it takes the JSON that serde_json takes.
#![no_main]

// The tool has no library.
#[allow(dead_code, reason = "the tool uses more of it")]
#[path = "../../crates/termheap/src/format.rs"]
mod format;
#[allow(dead_code, reason = "the tool uses more of it")]
#[path = "../../crates/termheap/src/input.rs"]
mod input;
#[path = "../../crates/termheap/src/json/mod.rs"]
mod json;

use format::InputFormat::{self, Etf, Json, Packet2, Packet4};
use indicatif::ProgressBar;
use runtime::{Heap, Process, Runtime, RuntimeOptions, Term};
use termheap_cli::failure::{Failure, Status};

const FORMATS: [Option<InputFormat>; 5] =
    [Some(Json), Some(Packet2), Some(Packet4), Some(Etf), None];

fn check_json<'h>(heap: &Heap<'h>, term: Term<'h>, was_json: bool) -> Result<(), Failure> {
    let mut line = Vec::new();
    if let Err(failure) = json::write_line(term, &mut line) {
        assert!(!was_json && failure.status() != Status::Fault, "{failure:?}");
        return Ok(());
    }
    let again = json::Reader::new(&line).unwrap().read(heap);
    let again = again.inspect_err(|failure| assert_eq!(failure.status(), Status::Exhausted))?;
    assert!(!was_json || again == Some(term));
    Ok(())
}

fn read(process: &mut Process, from: Option<InputFormat>, file: &[u8]) -> Result<(), Failure> {
    let progress = ProgressBar::hidden();
    let mut terms = input::Terms::new(file, from, &progress)?;
    while let Some(root) = terms.next(process)? {
        process.enter(|scope| check_json(scope, scope.get(&root)?, from == Some(Json)))?;
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, file)) = bytes.split_first() else { return };
    let from = FORMATS[usize::from(choice) % FORMATS.len()];
    let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(fuzz::MAX_BYTES / 4));
    let mut process = runtime.unwrap().spawn().unwrap();
    if let Err(failure) = read(&mut process, from, file) {
        assert!(matches!(failure.status(), Status::BadInput | Status::Exhausted), "{failure:?}");
        if from == Some(Json) && failure.status() == Status::BadInput {
            // serde_json keeps a number as text, so none is too large for it.
            let is_json = serde_json::from_slice::<serde_json::Value>(file).is_ok();
            assert!(!is_json || failure.message().ends_with("too large"), "{failure:?}");
        }
    }
    process.verify().unwrap();
});
