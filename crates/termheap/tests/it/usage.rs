//! Help, wrong usage and a closed pipe.

use insta::assert_snapshot;

use crate::tool::{Tool, finish};

#[test]
fn help_explains_every_command() {
    let tool = Tool::new();
    let pages = ["--help", "inspect --help", "convert --help", "run --help", "why --help"]
        .map(|arguments| tool.run(arguments).text());
    assert_snapshot!(pages.join("\n"));
}

#[test]
fn wrong_usage_exits_with_2_and_says_why() {
    let tool = Tool::new();
    for (arguments, cause) in [
        ("", "Usage:"),
        ("inspect", "<FILE>"),
        ("convert a", "--to <FORMAT>"),
        ("convert a --to yaml", "etf, text, json"),
        ("run etf-decode", "a FILE is required"),
        ("run spawn a", "only the etf-* workloads"),
        ("run", "<WORKLOAD>"),
        ("run binary-tree", "a similar value exists: 'binary-trees'"),
        ("run spawn --max-heap 1.5G", "a whole number"),
        ("run spawn --scale 0", "above 0"),
        ("run spawn --threads 2", "--threads is for the send-* workloads"),
        ("run send-large --threads 3", "1..=2"),
    ] {
        let message = tool.run(arguments).failure(2);
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let tool = Tool::new().with("a", "a.");
    for arguments in ["run --list", "inspect a a", "convert a --to text"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(finish(tool.command(arguments).stdout(writer), b"").text(), "");
    }
}
