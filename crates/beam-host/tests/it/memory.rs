//! The memory contract: garbage never reaches a limit, and what is alive does.

use crate::program::run;

const MEGABYTES: u32 = if cfg!(termheap_slow) { 8 } else { 65 };

fn finishes(flags: &str, case: &str) {
    let ended = run(&format!("{flags} memory.beam {case} {MEGABYTES}"));
    assert_eq!(ended, (0, "start\ndone\nafter\n".into(), String::new()), "{case}");
}

#[test]
fn garbage_is_collected_in_every_kind_of_loop() {
    for case in ["loop", "binaries", "filter", "down", "up", "errors", "timeouts"] {
        finishes("--max-heap 1M", case);
    }
}

#[test]
fn acknowledged_messages_leave_nothing() {
    finishes("--max-heap 65536", "messages");
}

#[test]
fn retained_binaries_fit_where_there_is_no_limit() {
    finishes("--threads 1", "retain");
}

#[test]
fn a_limit_ends_the_program_and_runs_no_handler() {
    for (flag, case) in [
        ("--max-heap", "retain"),
        ("--max-heap", "mailbox"),
        ("--max-memory", "mailbox"),
        ("--max-stack", "recursion"),
        ("--max-memory", "processes"),
    ] {
        let (code, output, errors) = run(&format!("{flag} 4M memory.beam {case} 0"));
        assert_eq!((code, &*output), (70, "start\n"), "{case}: {errors}");
        assert!(errors.contains(flag) && errors.contains("process <0."), "{case}: {errors}");
    }
}

#[test]
fn a_process_has_sizes_of_its_own() {
    finishes("--max-heap 64M", "own_limit");
    finishes("--threads 1", "min_heap");
}
