//! The test harness on WebAssembly, where the standard one cannot print. `cargo xtask cross` selects it,
//! and its `wasm.mjs` is the host.

extern crate test;

use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use test::{ShouldPanic, TestDescAndFn, TestFn};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    fn print(text: *const u8, len: usize);
    safe fn finish(passed: usize, failed: usize, left_out: usize);
}

fn say(text: &str) {
    // SAFETY: the host only reads these bytes, during the call.
    unsafe { print(text.as_ptr(), text.len()) }
}

/// Runs each test. One that asks for a thread or a file where there is none is left out, and named.
pub fn run(tests: &[&TestDescAndFn]) {
    static PANICS: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|info| *PANICS.lock().unwrap() += &format!("\n{info}")));
    let (mut passed, mut failed, mut left_out) = (0, 0, 0);
    for TestDescAndFn { desc, testfn } in tests.iter().filter(|test| !test.desc.ignore) {
        let TestFn::StaticTestFn(test) = testfn else { continue };
        say(&format!("test {} ... ", desc.name));
        let outcome = panic::catch_unwind(AssertUnwindSafe(test));
        let panics = std::mem::take(&mut *PANICS.lock().unwrap());
        let (count, verdict) = match (&outcome, desc.should_panic) {
            (Ok(Ok(())), ShouldPanic::No) => (&mut passed, "ok".into()),
            (Err(_), _) if panics.contains("kind: Unsupported") => {
                (&mut left_out, "left out".into())
            }
            (Err(_), ShouldPanic::Yes) => (&mut passed, "ok".into()),
            (Err(_), ShouldPanic::YesWithMessage(text)) if panics.contains(text) => {
                (&mut passed, "ok".into())
            }
            _ => (&mut failed, format!("FAILED: {outcome:?}{panics}")),
        };
        *count += 1;
        say(&(verdict + "\n"));
    }
    finish(passed, failed, left_out);
}

/// `quickcheck` asks for a random seed before it takes ours.
///
/// # Safety
/// `bytes` is valid for writing `len` bytes.
#[cfg(target_os = "unknown")]
#[unsafe(no_mangle)]
unsafe fn __getrandom_v03_custom(bytes: *mut u8, len: usize) -> Result<(), getrandom::Error> {
    // SAFETY: the caller lends these bytes.
    unsafe { bytes.write_bytes(1, len) };
    Ok(())
}
