//! `--snapshot`: a limit comes with its reason.

use std::fs::File;

use term_inspect::Analysis;

use crate::program::run;

#[test]
fn a_snapshot_names_what_reached_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("why.heapsnapshot");
    for (flags, case, place) in [
        ("--max-heap 4M", "retain", "stack"),
        ("--max-heap 1M --threads 1", "mailbox", "mailbox"),
        ("--max-stack 256K", "recursion", "stack"),
    ] {
        let (code, _, errors) =
            run(&format!("--snapshot {} {flags} memory.beam {case} 0", file.display()));
        assert!(code == 70 && errors.contains("termheap why"), "{case}: {errors}");
        let findings = Analysis::read(File::open(&file).unwrap()).unwrap().largest(1).unwrap();
        let pid = findings[0].path[0].split(' ').nth(1).unwrap();
        assert!(errors.contains(pid) && findings[0].path[1] == place, "{case}: {findings:?}");
    }
}

#[test]
fn the_processes_that_wait_are_in_it_too() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("why.heapsnapshot");
    for threads in [1, 2] {
        let flags = format!("--snapshot {} --threads {threads} --max-memory 1M", file.display());
        assert_eq!(run(&format!("{flags} memory.beam processes 0")).0, 70);
        let text = std::fs::read_to_string(&file).unwrap();
        assert!(text.matches("\"process <0.").count() > 200 && !text.contains("did not answer"));
    }
}

#[test]
fn a_program_that_stays_within_its_limits_writes_none() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("why.heapsnapshot");
    let flags = format!("--snapshot {} --max-heap 64M", file.display());
    assert_eq!(run(&format!("{flags} memory.beam own_limit 0")).0, 0);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    assert_eq!(run("--snapshot absent/file memory.beam loop 0").0, 74);
}
