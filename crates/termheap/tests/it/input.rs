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
        ("final-junk", &[131, 97, 1, b'\n', b'x']),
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
fn encoded_terms_may_have_lengths_before_them_or_white_space_after() {
    let files: [(&str, &[u8]); 5] = [
        ("", b"\x83a\n\x83j\n"),
        ("--from etf", b"\x83a\n\r\n\x83j \t\r\n"),
        ("--from packet2", b"\0\x03\x83a\n\0\x02\x83j"),
        ("--from packet4", b"\0\0\0\x03\x83a\n\0\0\0\x02\x83j\n"),
        ("--from text", b"10. []."),
    ];
    for (from, bytes) in files {
        let converted = Tool::new().feed(&format!("convert - --to text {from}"), bytes);
        assert_eq!(converted.text(), "10.\n[].\n", "{from}");
    }
}

#[test]
fn a_file_of_another_format_is_told_from_a_syntax_error() {
    let files: [(&str, &[u8]); 15] = [
        ("beam", b"FOR1\0\0\x02\x10BEAMAtU8"),
        ("gzip", b"\x1f\x8b\x08\0\0\0\0\0\0\x03"),
        ("disk-log", b"\x01\x02\x03\x04cXM\x0b\0\0\0\x02bWLA\x83j"),
        ("dets", b"\0\0\x15L\0\xab\xcd\xef\0\0\0\x01"),
        ("framed", b"\0\0\0\x03\x83a."),
        ("no-version", b"h\x02w\x02oka*"),
        ("base64", b"g2gCdwJva2Eq\n"),
        ("hex", b"83680277026f6b612a\n"),
        ("utf-16", b"\xff\xfea\0.\0"),
        ("damaged-text", b"a.\n\0"),
        ("text --from etf", b"a."),
        ("short --from packet2", b"\0\x02\x83j\0\x03\x83j"),
        ("long --from packet2", b"\0\x03\x83jj"),
        ("cut --from packet4", b"\0\0\0\x02\x83j\0"),
        ("two --from packet4", b"\0\x02\x83j"),
    ];
    let messages = files.map(|(arguments, bytes)| {
        let name = arguments.split(' ').next().unwrap();
        Tool::new().with(name, bytes).run(&format!("inspect {arguments}")).failure(65)
    });
    assert_snapshot!(messages.concat());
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

/// Somewhere among these limits the term is read, and then cannot be printed or sorted.
#[test]
#[cfg(all(target_os = "linux", not(termheap_slow)))]
fn a_lack_of_memory_at_any_step_is_a_refusal() {
    let deep = [&[131][..], &[104, 2].repeat(100_000), &[106], &[97, 1].repeat(100_000)].concat();
    let tool = Tool::new().with("deep", deep.repeat(2));
    let mut refusals = Vec::new();
    let enough = (8..200).step_by(2).find(|megabytes| {
        let script =
            format!(r#"ulimit -v {megabytes}000 && exec "$0" convert "$1" --to text --sort"#);
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_termheap")]).arg(tool.path("deep"));
        let output = shell.output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        // Under the first limits the program cannot even start.
        if output.status.code() == Some(70) || !refusals.is_empty() && !output.status.success() {
            assert!(message.ends_with(": out of memory\n"), "{megabytes}: {message}");
            refusals.push(message);
        }
        output.status.success()
    });
    assert!(enough.is_some() && refusals.iter().any(|message| !message.contains("offset")));
}
