//! Any bytes load as literals, or give an error and register nothing.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzz::with_process(|process| process.enter(|scope| {
    let runtime = scope.runtime();
    let before = (runtime.atom_count(), runtime.memory_bytes());
    let Ok(literals) = runtime.load_literals(bytes) else {
        return assert_eq!((runtime.atom_count(), runtime.memory_bytes()), before);
    };
    let all = scope.list_from_iter((0..literals.len()).filter_map(|at| literals.get(at))).unwrap();
    fuzz::exercise(scope, all);
    scope.registers().store([all]);
})));
