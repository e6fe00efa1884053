//! Starts the program.

use std::env;
use std::process::Command;

/// The exit code, standard output and standard error of a run. `arguments` are split at spaces. A build
/// for another machine starts through `TERMHEAP_RUNNER`.
pub(crate) fn run(arguments: &str) -> (i32, String, String) {
    let runner = env::var("TERMHEAP_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().chain([env!("CARGO_BIN_EXE_termheap-exec")]);
    // A folder whose `lib` is empty of modules stands for OTP, so that an installed one is not found.
    let otp = tempfile::tempdir().unwrap();
    std::fs::create_dir(otp.path().join("lib")).unwrap();
    let output = Command::new(words.next().unwrap())
        .args(words)
        .arg("--otp")
        .arg(otp.path())
        .args(arguments.split(' '))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/modules"))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
