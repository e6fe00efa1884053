//! Any text is refused, or gives functions that read back from their own printing, and that have one
//! result with the passes and without.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use term_codegen::{Engine, Function, FunctionId};

fn engine(passes: bool) -> Engine {
    let engine = fuzz::code::engine(passes);
    engine.host("note", 1, |_, args| Ok(args[0])).unwrap();
    engine
}

fn print(functions: &[Function]) -> String {
    functions.iter().map(Function::to_string).collect()
}

fn define(engine: &Engine, functions: Vec<Function>) -> Vec<FunctionId> {
    let each = functions.into_iter().map(|function| (function.id(), engine.define(function)));
    each.filter_map(|(id, defined)| defined.is_ok().then_some(id)).collect()
}

fuzz_target!(|bytes: &[u8]| {
    let lowered = engine(true);
    let Ok(functions) = lowered.parse(&String::from_utf8_lossy(bytes)) else { return };
    // The constants of a larger one may print to megabytes.
    if lowered.runtime().memory_bytes() > fuzz::MAX_BYTES / 4 {
        return;
    }
    let (text, plain) = (print(&functions), engine(false));
    let again = plain.parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(print(&again), text);
    for function in &functions {
        assert!(function.lowered().to_string().starts_with("function "));
    }
    for (one, other) in define(&lowered, functions).into_iter().zip(define(&plain, again)) {
        let run = |engine, id| fuzz::code::run(engine, id, text.len() % 8);
        // References are numbered across runtimes.
        if let (Some(one), Some(other)) = (run(&lowered, one), run(&plain, other))
            && !one.contains("#Ref<")
        {
            assert_eq!(one, other, "for\n{text}");
        }
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    fuzz::mutate::words(fuzzer_mutate, data, size, max, seed)
});
