//! Built-in functions, exit codes and messages.

use crate::program::run;

#[test]
fn built_in_functions_hold_in_each_mode() {
    for flags in ["--threads 1", "--threads 2", "--no-jit", "--stress-gc", "--bounded-pauses"] {
        assert_eq!(
            run(&format!("{flags} builtins.beam")),
            (0, "ok\n".into(), String::new()),
            "{flags}"
        );
    }
}

#[test]
fn the_sample_counts_primes() {
    assert_eq!(run("../../samples/primes.beam 500").1, "95 primes up to 500; the last is 499\n");
}

#[test]
fn each_end_has_its_code_and_message() {
    for (arguments, code, message) in [
        ("builtins.beam halt", 42, ""),
        ("builtins.beam fail", 1, "error: {badmatch,2}\n  in builtins:main/1 (builtins.erl:8)"),
        ("builtins.beam linked", 1, "exit: broken"),
        ("builtins.beam port", 1, "notsup: erlang:open_port/2 is not provided"),
        ("--threads 0 builtins.beam", 2, "--threads"),
        ("builtins.erl", 65, "builtins.erl: damaged module"),
        ("absent.beam", 66, "absent.beam"),
    ] {
        let ended = run(arguments);
        assert!(ended.0 == code && ended.2.contains(message), "{arguments}: {ended:?}");
    }
}

#[test]
fn check_lists_what_is_not_provided() {
    assert_eq!(run("--check builtins.beam"), (1, "erlang:open_port/2\n".into(), String::new()));
    assert_eq!(run("--check ../../samples/primes.beam"), (0, String::new(), String::new()));
}
