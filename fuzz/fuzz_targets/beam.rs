//! Any bytes, and any changes to a real module, give functions that verify, or an error.
#![no_main]

use beam_load::{Beam, Program};
use runtime::{Runtime, RuntimeOptions};
use term_codegen::Engine;

const MODULE: &[u8] = include_bytes!("../../crates/beam-load/tests/modules/pure.beam");

fn translate(bytes: &[u8]) -> beam_load::Result<()> {
    let beam = Beam::read(bytes)?;
    let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(64 * fuzz::MAX_BYTES))?;
    let program = Program::new(&Engine::new(&runtime, Default::default())?)?;
    let name = beam.name().to_owned();
    program.load(beam)?;
    program.translate(&name).map(drop)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut changed = MODULE.to_vec();
    for &[low, high, byte] in bytes.as_chunks().0 {
        changed[usize::from(u16::from_le_bytes([low, high])) % MODULE.len()] = byte;
    }
    _ = (translate(bytes), translate(&changed));
});
