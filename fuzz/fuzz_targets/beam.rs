//! Any bytes give an error, or functions that verify and run without harm to a heap.
#![no_main]

use beam_load::{Beam, Program};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use term_ops::Builtin;

fn run(bytes: &[u8]) -> beam_load::Result<()> {
    let beam = Beam::read(bytes)?;
    let engine = fuzz::code::engine(true);
    let program = Program::new(&engine)?;
    for (module, name, arity) in beam.imports() {
        if let Some(builtin) = Builtin::find(module, name, arity.into()) {
            let id = program.provide_leaf(module, name, arity)?;
            if !engine.is_defined(id) {
                engine.define_host(id, move |call, args| Ok(builtin.call(call.ops(), args)?))?;
            }
        }
    }
    let (name, hash) = (beam.name().to_owned(), beam.md5());
    program.load(beam)?;
    let mut ids = Vec::new();
    for function in program.translate(&name)? {
        let id = function.id();
        ids.extend(engine.define(function).is_ok().then_some(id));
    }
    // A large module would take too long whole, so each variant of it starts somewhere else.
    for &id in ids.iter().cycle().skip(hash[0].into()).take(ids.len().min(4)) {
        fuzz::code::run(&engine, id, hash[1].into());
        program.location(id, hash[2].into());
    }
    Ok(())
}

fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    fuzz::mutate::chunks(fuzzer_mutate, data, size, max, seed)
});
