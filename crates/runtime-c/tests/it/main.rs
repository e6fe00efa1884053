//! Compiles the C client in `tests/c` against the libraries, and runs it.
//!
//! `TERMHEAP_CC` names the compiler, `TERMHEAP_LINK` one more option for it, and `TERMHEAP_RUNNER` what
//! goes before a program for the target.

#![cfg(target_os = "linux")]

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use runtime_c::{TH_STRESS_ALTERNATING, TH_STRESS_FULL, TH_STRESS_MINOR};
use term_abi::literal::{Op, Writer};

const STRESS: [u32; 3] = [TH_STRESS_MINOR, TH_STRESS_FULL, TH_STRESS_ALTERNATING];

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// Cargo puts both libraries beside this test.
fn compile(library: &str) -> PathBuf {
    let test = env::current_exe().unwrap();
    let (libraries, program) =
        (test.parent().unwrap(), test.with_file_name(format!("client-{library}.out")));
    let sources =
        ["main", "generated", "terms", "processes", "events", "segments", "kinds", "misuse"];
    let admits = cfg!(any(debug_assertions, feature = "checked-admission"));
    output(
        Command::new(env::var_os("TERMHEAP_CC").unwrap_or("cc".into()))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["-std=c11", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Iinclude"])
            .args(admits.then_some("-DADMISSION"))
            .args(sources.map(|name| format!("tests/c/{name}.c")))
            .args(env::var_os("TERMHEAP_LINK"))
            .arg(libraries.join(library))
            .args(["-pthread", "-ldl", "-lm", "-Wl,--gc-sections,--strip-debug", "-o"])
            .arg(&program),
    );
    program
}

static STATIC: LazyLock<PathBuf> = LazyLock::new(|| compile("libruntime_c.a"));

fn run(program: &Path, stress: u32, more: &[&str]) -> String {
    let runner = env::var("TERMHEAP_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().map(OsStr::new).chain([program.as_os_str()]);
    output(Command::new(words.next().unwrap()).args(words).arg(stress.to_string()).args(more))
}

fn passes(program: &Path, stress: u32) {
    let expected = format!("passed with words of {} bytes\n", size_of::<usize>());
    assert_eq!(run(program, stress, &[]), expected);
}

#[test]
fn the_client_passes_normally_and_under_stress() {
    [0].into_iter().chain(STRESS).for_each(|stress| passes(&STATIC, stress));
}

#[test]
fn the_client_passes_with_the_shared_library() {
    passes(&compile("libruntime_c.so"), 0);
}

#[test]
fn stress_mode_catches_a_forgotten_reload() {
    assert_eq!(run(&STATIC, 0, &["forgetful"]), "unnoticed\n");
    for stress in STRESS {
        let verdict = run(&STATIC, stress, &["forgetful"]);
        assert!(verdict.starts_with("corrupt heap: a pointer outside the heap"), "{verdict}");
    }
}

/// So the bytes that the client loads on a 32-bit target are those that a 64-bit host writes.
#[test]
fn the_clients_literals_are_what_this_machine_encodes() {
    let mut writer = Writer::new();
    let list = [Op::Float(1.5), Op::Bitstring { bytes: b"hi", bits: 16 }, Op::Nil, Op::List(2)];
    for op in [&[Op::Integer(1 << 40), Op::Atom("k")][..], &list, &[Op::Map(1)]].concat() {
        writer.push(op).unwrap();
    }
    let numbers = include_str!("../c/literals.inc")
        .lines()
        .skip(1)
        .flat_map(|line| line.split_terminator(','));
    let stored: Vec<u8> = numbers.map(|number| number.trim().parse().unwrap()).collect();
    assert_eq!(writer.finish().unwrap(), stored);
}
