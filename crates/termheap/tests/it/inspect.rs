//! `termheap inspect`.

use insta::assert_snapshot;
use serde_json::Value;

use crate::tool::{SAMPLE, Tool};

/// The report without its times.
fn steady(report: &str) -> String {
    let is_time = |word: &str| word.contains('.') && word.parse::<f64>().is_ok();
    let lines = report.lines().map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [step, time] if is_time(time) => format!("  {step} [time]\n"),
        _ => format!("{line}\n"),
    });
    lines.collect()
}

fn objects(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_report_of_the_sample() {
    assert_snapshot!(steady(
        &Tool::new().with("sample.terms", SAMPLE).run("inspect sample.terms").text()
    ));
}

#[test]
fn the_report_lists_cells() {
    assert_snapshot!(steady(
        &Tool::new().feed("inspect - --cells", b"{a, [1, 2], #{k => {}}}.").text()
    ));
}

#[test]
fn json_has_a_line_for_each_file_and_counts_the_terms_alone() {
    let long = format!("<<\"{}\">>.", "x".repeat(1000));
    let tool = Tool::new().with("a", "{1, 2}. [a, b]. 7.").with("long", long).with("empty", "");
    let output = tool.feed("inspect --json a long empty -", &[131, 104, 1, 106, 131, 106]).text();
    let figures = objects(&output).into_iter().map(|object| {
        ["file", "format", "terms", "words", "off_heap_bytes"]
            .map(|key| object[key].to_string())
            .join(" ")
    });
    assert_eq!(
        figures.collect::<Vec<_>>(),
        [
            r#""a" "text" 3 7 0"#,
            r#""long" "text" 1 9 1000"#,
            r#""empty" "text" 0 0 0"#,
            r#""-" "etf" 2 2 0"#
        ]
    );
}

#[test]
fn kinds_and_cells_add_up_to_the_words_in_every_mode() {
    let tool = Tool::new().with("sample", SAMPLE);
    let totals = ["", "--stress-gc", "--min-heap-size 64K", "--max-heap 64K"].map(|flags| {
        let report =
            &objects(&tool.run(&format!("inspect sample --json --cells {flags}")).text())[0];
        let words = |part: &Value| part["words"].as_u64().unwrap();
        assert_eq!(
            report["kinds"].as_object().unwrap().values().map(words).sum::<u64>(),
            words(report)
        );
        assert_eq!(
            report["cells"].as_array().unwrap().iter().map(words).sum::<u64>(),
            words(report)
        );
        assert!(report["minor_collections"] != 0 && report["full_collections"] != 0, "{flags}");
        words(report)
    });
    assert_eq!(totals, [totals[0]; 4]);
}

#[test]
fn a_file_that_fails_does_not_stop_the_others() {
    let ended =
        Tool::new().with("good", "a.").with("bad", "{").run("inspect --json good bad missing good");
    assert_eq!(objects(str::from_utf8(&ended.stdout).unwrap()).len(), 2);
    assert_eq!(ended.failure(65).lines().count(), 2);
}

#[test]
fn exhaustion_names_the_limit_after_the_earlier_output() {
    let tool = Tool::new().with("small", "a.").with("large", "<<0:800000>>.");
    for flag in ["--max-heap", "--max-memory"] {
        let ended = tool.run(&format!("inspect --json small large {flag} 80K"));
        assert_eq!(objects(str::from_utf8(&ended.stdout).unwrap())[0]["file"], "small");
        let message = ended.failure(70);
        assert!(
            message.starts_with("termheap: large: line 1") && message.contains(flag),
            "{message}"
        );
    }
}

#[test]
#[cfg(unix)]
fn names_and_atoms_cannot_steer_a_terminal_or_break_the_json() {
    let name = "a\"\x1b[2J\nb";
    let tool = Tool::new().with(name, r"{'\e[2J\x{9b}\x{202e}'}.");
    let report = tool.run(&format!("inspect --cells {name}")).text();
    let message = tool.run(&format!("inspect {name}-missing")).failure(66);
    assert!(!(report + &message).contains(['\x1b', '\u{9b}', '\u{202e}']));
    assert_eq!(message.lines().count(), 1);
    assert_eq!(
        objects(&tool.run(&format!("inspect --json --cells {name}")).text())[0]["file"],
        name
    );
}
