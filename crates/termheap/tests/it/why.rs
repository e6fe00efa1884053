//! `termheap why`.

use runtime::{Process, Runtime};
use term_inspect::Snapshot;

use crate::tool::Tool;

/// A snapshot of `process`, once it holds a slice of a binary of this size.
fn holding(process: &mut Process, bytes: usize) -> Vec<u8> {
    let stored = process.enter(|scope| {
        let slice = scope.slice(scope.binary(&vec![0; bytes])?, 0, 100)?;
        scope.dictionary().put(scope.atom("header")?, (1, slice)).map(drop)
    });
    stored.unwrap();
    let (snapshot, mut file) = (Snapshot::new(process.runtime(), Default::default()), Vec::new());
    snapshot.add(&mut process.inspect());
    snapshot.write(&mut file).unwrap();
    file
}

fn two_snapshots(label: &str) -> (Tool, String) {
    let mut process = Runtime::new(Default::default()).unwrap().spawn().unwrap();
    process.address().set_label(label).unwrap();
    let tool = Tool::new().with("old", holding(&mut process, 1 << 20));
    (tool.with("new", holding(&mut process, 4 << 20)), process.pid().to_string())
}

#[test]
fn it_prints_the_largest_and_what_grew_with_their_paths() {
    let (tool, pid) = two_snapshots("parser");
    let path = format!("process {pid} parser > dictionary > key header > element 2");
    let largest = format!(
        "4.0 MiB in all\n\n  retained\n   4.0 MiB  binary of 100 bytes\n              {path}\n"
    );
    assert_eq!(tool.run("why new --top 1").text(), largest);
    assert_eq!(tool.feed("why - --top 1", tool.text_of("new").as_bytes()).text(), largest);
    let grown = tool.run("why old new").text();
    let lines: Vec<_> = grown.lines().map(str::trim).collect();
    assert_eq!(lines[0], "1.0 MiB before, and 4.0 MiB now");
    assert_eq!(lines[3..], ["3.0 MiB     4.0 MiB  binary of 100 bytes", &path]);
}

#[test]
fn a_label_cannot_drive_the_terminal() {
    let (tool, _) = two_snapshots("a\x1b[2J\n\"b");
    assert!(tool.run("why new").text().contains(r#"a\u{1b}[2J\n"b > dictionary"#));
}

#[test]
fn a_wrong_or_cut_file_is_named_with_the_cause() {
    let (tool, _) = two_snapshots("");
    let whole = tool.text_of("new");
    let tool = tool.with("cut", &whole[..whole.len() - 10]).with("terms", "{a, b}.");
    for (arguments, code, message) in [
        ("why old cut", 65, "termheap: cut: the snapshot is cut short"),
        ("why terms new", 65, "termheap: terms: not a heap snapshot: "),
        ("why absent", 66, "termheap: absent: cannot read it: "),
        ("why .", 66, "termheap: .: cannot read it: "),
        ("why old new cut", 2, "error: unexpected argument"),
    ] {
        let said = tool.run(arguments).failure(code);
        assert!(said.starts_with(message), "{arguments}: {said}");
    }
}
