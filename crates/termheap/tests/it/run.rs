//! `termheap run`.

use serde_json::Value;

use crate::objects;
use crate::tool::Tool;

/// What each workload must give at a scale under 1, worked out without a heap.
fn checksums(scale: f64) -> Vec<(&'static str, i64)> {
    let size = |normal: i64| ((normal as f64 * scale).round() as i64).max(1);
    let depth = |normal: f64| (normal + scale.log2()).round() as u32;
    let nodes = |depth: u32| (2i64 << depth) - 1;
    let up_to = |n: i64| n * (n + 1) / 2;
    let pairs = |n: i64| up_to(n) + up_to(n) / 2;
    let max = depth(18.0);
    let short_lived: i64 =
        (4..=max).step_by(2).map(|depth| nodes(depth) << (max - depth + 4)).sum();
    let trees = nodes(max + 1) + short_lived + nodes(max);
    let (rounds, length) = (size(300_000), size(100));
    let million = size(1_000_000);
    vec![
        ("binary-trees", trees),
        ("binary-trees-scoped", trees),
        ("list-churn", 2 * length * up_to(rounds) + rounds * (2 * up_to(length) + length)),
        ("tuple-floats", size(50) * 2 * pairs(size(100_000))),
        ("full-gc", nodes(depth(20.0)) + pairs(size(250_000))),
        ("map-insert", million + up_to(million)),
        ("map-lookup", up_to(million)),
        ("map-lookup-binary", size(10) * up_to(size(100_000))),
        ("map-lookup-atom", size(150_000) * up_to(size(200))),
        ("map-small", 4 * size(20_000_000)),
        ("map-fold-update", up_to(size(100_000)) + size(20) * size(100_000)),
        ("binary-append", size(40) * (8 * million + 1)),
        ("send-small-pingpong", up_to(million) + 2 * million),
        ("send-small-oneway", up_to(size(3_000_000)) + size(3_000_000)),
        ("send-large", 3 * size(20_000)),
        ("spawn", up_to(size(100_000))),
        ("object-graph", objects::graph_checksum(size(50_000), size(5_000_000))),
        ("string-churn", objects::strings_checksum(size(10_000), size(5_000_000))),
    ]
}

fn check(workloads: &str, scale: f64, flags: &str) {
    let tool = Tool::new();
    for (name, checksum) in
        checksums(scale).into_iter().filter(|(name, _)| name.starts_with(workloads))
    {
        let line = tool.run(&format!("run {name} --scale {scale} {flags}")).text();
        let (result, milliseconds) = line.trim_end().rsplit_once(' ').unwrap();
        assert_eq!(result, format!("{name} {checksum}"));
        assert!(milliseconds.parse::<f64>().is_ok(), "{line}");
    }
}

const SMALL: f64 = if cfg!(termheap_slow) { 0.0005 } else { 0.03 };

#[test]
fn every_workload_gives_its_checksum() {
    check("", SMALL, "");
}

#[test]
fn the_checksums_hold_with_a_collection_at_every_step() {
    check("", if cfg!(termheap_slow) { 0.0001 } else { 0.0005 }, "--stress-gc");
    check("", 0.0001, "--stress-gc --bounded-pauses");
}

#[test]
fn the_checksums_hold_on_two_threads() {
    check("send-", 0.001, "--threads 2");
}

#[test]
fn the_checksums_hold_on_both_back_ends() {
    for gc in ["compacting", "system"] {
        check("string-", 0.005, &format!("--gc {gc} --max-memory 64K"));
        check("string-", 0.0005, &format!("--gc {gc} --stress-gc"));
    }
}

#[test]
fn the_checksums_hold_under_limits_that_leave_room() {
    check("", 0.002, "--max-heap 2M --max-stack 4K --max-memory 16M --min-heap-size 1K");
}

#[test]
fn the_list_names_every_workload() {
    let names: String = checksums(0.001).iter().map(|(name, _)| format!("{name}\n")).collect();
    assert_eq!(Tool::new().run("run --list").text(), names + "etf-decode\netf-encode\n");
}

#[test]
fn the_etf_workloads_count_the_elements_and_bytes_of_their_file() {
    let tool = Tool::new().with("list", [131, 107, 0, 3, 1, 2, 3]).with("number", [131, 97, 1]);
    assert!(tool.run("run etf-decode list").text().starts_with("etf-decode 300 "));
    assert!(tool.run("run etf-encode list --stress-gc").text().starts_with("etf-encode 700 "));
    assert_eq!(
        tool.run("run etf-decode number").failure(65),
        "termheap: number: offset 1: expected a proper list\n"
    );
    tool.run("run etf-encode missing").failure(66);
}

#[test]
fn exhaustion_exits_with_70_and_names_the_limit() {
    let tool = Tool::new();
    for (arguments, limit, flag) in [
        ("binary-trees --max-heap 80K", "heap", "--max-heap"),
        ("binary-append --max-heap 80K", "heap", "--max-heap"),
        ("list-churn --max-stack 600", "stack", "--max-stack"),
        ("spawn --max-memory 1M", "memory", "--max-memory"),
        ("object-graph --max-memory 1M", "memory", "--max-memory"),
        ("string-churn --max-memory 512K", "memory", "--max-memory"),
        ("string-churn --gc system --max-memory 512K", "memory", "--max-memory"),
        ("send-large --threads 2 --max-heap 16K", "heap", "--max-heap"),
    ] {
        let message = tool.run(&format!("run {arguments}")).failure(70);
        assert!(
            message.contains(&format!("{limit} limit exceeded")) && message.contains(flag),
            "{message}"
        );
    }
}

#[test]
fn stats_trace_and_plot_show_the_same_collections() {
    let tool = Tool::new();
    let ended = tool.run("run binary-trees --scale 0.002 --stats --trace t.json --plot p.svg");
    assert_eq!(ended.code, Some(0));
    let stat =
        |key| ended.stderr.split_whitespace().find_map(|pair| pair.strip_prefix(key)).unwrap();

    let trace: Value = serde_json::from_str(&tool.text_of("t.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let slices: Vec<_> = events.iter().filter(|event| event["cat"] == "collection").collect();
    assert!(slices.len() > 2);
    assert_eq!(stat("collections="), slices.len().to_string());
    assert_eq!(
        stat("full="),
        slices.iter().filter(|slice| slice["name"] == "full").count().to_string()
    );
    let longest = slices.iter().map(|slice| slice["dur"].as_f64().unwrap()).fold(0.0, f64::max);
    assert_eq!(stat("longest_pause_us="), format!("{longest:.1}"));

    assert!(tool.text_of("p.svg").contains(&format!("binary-trees: {} collections", slices.len())));
    assert_eq!(tool.files(), ["p.svg", "t.json"]);
}

#[test]
fn a_run_that_meets_a_limit_still_writes_its_trace() {
    let tool = Tool::new();
    tool.run("run binary-trees --max-heap 80K --trace t.json").failure(70);
    let trace: Value = serde_json::from_str(&tool.text_of("t.json")).unwrap();
    assert!(
        trace["traceEvents"].as_array().unwrap().iter().any(|event| event["cat"] == "collection")
    );
}

#[test]
fn a_path_that_cannot_be_written_exits_with_74_and_leaves_nothing() {
    let tool = Tool::new();
    let message = tool.run("run spawn --trace t.json --plot missing/p.svg").failure(74);
    assert!(message.starts_with("termheap: cannot write missing/p.svg: "), "{message}");
    assert!(tool.files().is_empty());
}

#[test]
#[cfg(all(target_os = "linux", not(termheap_slow)))]
fn long_work_shows_progress_on_a_terminal() {
    use std::io::Read;
    use std::os::fd::{FromRawFd, OwnedFd};
    use std::ptr::{null, null_mut};

    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the optional arguments are null, and a success gives two descriptors that we own.
    let (mut screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null(), null()), 0);
        (std::fs::File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
    };
    let tool = Tool::new();
    let mut command = tool.command("run binary-trees");
    let mut child = command.env("TERM", "xterm").stderr(terminal).spawn().unwrap();
    drop(command);
    let (mut shown, mut bytes) = (String::new(), [0; 256]);
    while !shown.contains("binary-trees")
        && let Ok(len @ 1..) = screen.read(&mut bytes)
    {
        shown += &String::from_utf8_lossy(&bytes[..len]);
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(shown.contains("s binary-trees"), "{shown:?}");
}
