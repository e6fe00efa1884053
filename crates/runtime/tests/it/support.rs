//! What the topics share.

use runtime::{ProcessOptions, Result, Runtime, RuntimeOptions, Stress};

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

/// Runs `scenario` in a new runtime, and checks that it leaves no memory charged.
pub(crate) fn with_runtime(options: RuntimeOptions, scenario: impl FnOnce(&Runtime) -> Result<()>) {
    let runtime = Runtime::new(options).unwrap();
    let account = runtime.account().clone();
    scenario(&runtime).unwrap();
    drop(runtime);
    assert_eq!(account.used_bytes(), 0);
}

/// Runs `scenario` with normal collection, and with each kind of collection at every safepoint.
pub(crate) fn in_every_mode(scenario: impl Fn(&Runtime) -> Result<()>) {
    for stress in [None, Some(Stress::Minor), Some(Stress::Full), Some(Stress::Alternating)] {
        let process = ProcessOptions::default().stress(stress);
        with_runtime(RuntimeOptions::default().process(process), &scenario);
    }
}
