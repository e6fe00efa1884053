//! Any program on three processes keeps to the model, with limits and refused allocations too.
#![no_main]

use runtime::RuntimeOptions;
use testkit::model::Machine;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&limit, program)) = bytes.split_first() else { return };
    let limit = (limit >= 192).then(|| 4096 + 2048 * usize::from(limit - 192));
    Machine::new(RuntimeOptions::default().max_memory_bytes(limit)).unwrap().run(program);
});
