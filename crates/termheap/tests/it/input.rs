//! Files that are deep, damaged, oddly saved or unreadable.

use insta::assert_snapshot;
use serde_json::Value;

use crate::tool::{SAMPLE, Tool};

#[test]
fn a_term_a_million_deep_works() {
    let depth = if cfg!(termheap_slow) { 20_000 } else { 1_000_000 };
    let encoded = [&[131][..], &[104, 1].repeat(depth), &[106]].concat();
    let text = format!("{}[]{}.\n", "{".repeat(depth), "}".repeat(depth));
    let tool = Tool::new().with("etf", &encoded).with("text", &text);
    let report: Value = serde_json::from_str(&tool.run("inspect etf --json").text()).unwrap();
    assert_eq!(report["words"], 2 * depth);
    assert!(tool.run("convert etf --to text").text() == text);
    assert!(tool.run("convert text --to etf").bytes() == encoded);
}

#[test]
fn a_file_cut_anywhere_in_a_term_exits_with_65() {
    let tool = Tool::new();
    let (text, step) = (b"{a,[1.5|<<7>>]}.", if cfg!(termheap_slow) { 5 } else { 1 });
    let encoded = tool.feed("convert - --to etf", text).bytes();
    for (whole, place) in [(&encoded[..], "offset "), (text, "line 1, column ")] {
        for length in (1..whole.len()).step_by(step) {
            let message = tool.feed("inspect -", &whole[..length]).failure(65);
            assert!(
                message.starts_with(&format!("termheap: standard input: {place}")),
                "{length}: {message}"
            );
        }
    }
}

#[test]
fn bad_input_names_the_file_the_place_and_the_cause() {
    let files: [(&str, &[u8]); 7] = [
        ("no-tail", &[131, 108, 0, 0, 0, 1, 97, 1]),
        ("huge-claim", &[131, 108, 64, 0, 0, 0, 106]),
        ("second-term", &[131, 97, 1, 131, 104, 1, 255]),
        ("final-newline", &[131, 97, 1, b'\n']),
        ("no-full-stop", b"a.\n{b, c}\n"),
        ("variable", b"% x\n\n  {a, B}."),
        ("not-utf-8", b"'caf\xe9'."),
    ];
    let messages = files.map(|(name, bytes)| {
        Tool::new().with(name, bytes).run(&format!("inspect {name}")).failure(65)
    });
    assert_snapshot!(messages.concat());
}

#[test]
fn how_text_was_saved_changes_nothing() {
    let tool = Tool::new();
    let convert = |text: &str| tool.feed("convert - --to etf", text.as_bytes()).bytes();
    let clean = convert(SAMPLE);
    for saved in [&SAMPLE.replace('\n', "\r\n"), &format!("\u{feff}{SAMPLE}"), SAMPLE.trim_end()] {
        assert_eq!(convert(saved), clean);
    }
}

#[test]
fn an_unreadable_file_exits_with_66() {
    let tool = Tool::new();
    for (arguments, name) in
        [("inspect gone", "gone"), ("convert gone --to etf", "gone"), ("inspect .", ".")]
    {
        assert!(
            tool.run(arguments)
                .failure(66)
                .starts_with(&format!("termheap: {name}: cannot read it: "))
        );
    }
}

#[test]
#[cfg(unix)]
fn a_file_past_the_limit_is_refused_unread() {
    let tool = Tool::new();
    // The file is one hole, and takes no room.
    std::fs::File::create(tool.path("huge")).unwrap().set_len((4 << 30) + 1).unwrap();
    assert_eq!(
        tool.run("inspect huge").failure(70),
        "termheap: huge: file size limit exceeded: 4G allowed\n"
    );
}

/// A sanitizer or an emulator needs more address space than this for itself.
#[test]
#[cfg(all(target_os = "linux", not(termheap_slow)))]
fn input_over_a_limit_is_refused_in_little_memory() {
    let etf = |head: &[u8], rest: usize| [&[131], head, &vec![106; rest]].concat();
    for (bytes, limit) in [
        (etf(&[108, 64, 0, 0, 0], 1), "encoded size"),
        (etf(&[109, 255, 255, 255, 255], 0), "encoded size"),
        (etf(&[80, 127, 255, 255, 255], 10), "encoded size"),
        (etf(&[105, 1, 0, 0, 0], 1 << 24), "arity"),
        (etf(&[111, 0, 8, 0, 0, 0], 1 << 19), "integer size"),
        (etf(&[118, 1, 0], 256), "atom length"),
        (vec![b'a'; 1 << 20], "atom length"),
        (vec![b'9'; 2 << 20], "integer size"),
        (b"<<0:99999999999>>.".to_vec(), "binary size"),
    ] {
        let tool = Tool::new().with("input", bytes);
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            r#"ulimit -v 100000 && exec "$0" inspect "$1""#,
            env!("CARGO_BIN_EXE_termheap"),
        ]);
        let output = shell.arg(tool.path("input")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains(&format!("{limit} limit exceeded")), "{message}");
        assert_eq!(output.status.code(), Some(65));
    }
}
