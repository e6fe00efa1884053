//! `termheap convert`.

use insta::assert_snapshot;

use crate::tool::{SAMPLE, Tool};

#[test]
fn the_sample_is_the_same_through_either_format() {
    let tool = Tool::new().with("sample", SAMPLE);
    let text = tool.run("convert sample --to text").text();
    assert_snapshot!(text);
    assert_eq!(tool.run("convert sample --to etf -o sample.etf --stress-gc").text(), "");
    assert_eq!(tool.run("convert sample.etf --to text").text(), text);
    assert_eq!(tool.feed("convert - --to text", text.as_bytes()).text(), text);
}

#[test]
fn encoded_terms_follow_one_another() {
    assert_eq!(Tool::new().feed("convert - --to etf", b"1. [].").bytes(), [131, 97, 1, 131, 106]);
}

#[test]
fn sorting_is_by_key_order_and_keeps_duplicates() {
    let sorted =
        Tool::new().feed("convert - --to text --sort", b"[]. zz. 0.5. {a}. 2. aa. 2.").text();
    assert_eq!(sorted, "2.\n2.\n0.5.\naa.\nzz.\n{a}.\n[].\n");
}

#[test]
fn only_sorting_holds_all_terms_at_once() {
    let tool = Tool::new().with("many", "<<0:200000>>.\n".repeat(20));
    assert_eq!(tool.run("convert many --to etf --max-heap 40K").bytes().len(), 20 * 25_006);
    assert!(
        tool.run("convert many --to etf --max-heap 40K --sort").failure(70).contains("--max-heap")
    );
}

#[test]
fn a_term_with_no_text_form_is_named() {
    let pid = [131, 97, 1, 131, 88, 119, 1, b'n', 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1];
    let tool = Tool::new().with("pid", pid);
    assert_eq!(tool.run("convert pid --to etf").bytes(), pid);
    assert_eq!(
        tool.run("convert pid --to text").failure(65),
        "termheap: pid: term 2: a pid, port or reference has no text form that can be read back; use --to etf\n"
    );
}

#[test]
fn the_output_appears_whole_or_not_at_all() {
    let tool = Tool::new().with("bad", "a. b. {").with("old", "{ kept }.");
    tool.run("convert bad --to text -o new").failure(65);
    tool.run("convert bad --to text -o old").failure(65);
    tool.run("convert old --to text -o .").failure(74);
    assert_eq!(tool.files(), ["bad", "old"]);
    assert_eq!(tool.text_of("old"), "{ kept }.");
    tool.run("convert old --to text -o old").text();
    assert_eq!(tool.text_of("old"), "{kept}.\n");
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link_and_a_file_keeps_its_mode() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let tool = Tool::new().with("target", "");
    fs::set_permissions(tool.path("target"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("target", tool.path("link")).unwrap();
    tool.feed("convert - --to text -o link", b"a.").text();
    assert!(tool.path("link").is_symlink());
    assert_eq!(tool.text_of("target"), "a.\n");
    assert_eq!(fs::metadata(tool.path("target")).unwrap().permissions().mode() & 0o777, 0o640);
}
