//! JSON in and out of `termheap convert`. The expected terms and texts are those of OTP 29's `json`.

use crate::tool::Tool;

fn read(json: impl AsRef<[u8]>) -> String {
    Tool::new().feed("convert - --from json --to text", json.as_ref()).text()
}

fn refusal(arguments: &str, input: impl AsRef<[u8]>, code: i32) -> String {
    let message = Tool::new().feed(&format!("convert - {arguments}"), input.as_ref()).failure(code);
    message.trim_end().strip_prefix("termheap: standard input: ").unwrap().to_owned()
}

#[test]
fn values_become_the_terms_that_otp_makes() {
    let json = r#"null [true, false, []] {} -0 -0.0 1e2 1E-400 0.1
        18446744073709551616 -9223372036854775809 "\u00e9\ud83d\ude00" {"a": 1, "a": 2}
        {"$serde_json::private::Number": "1"}"#;
    let terms = r#"null. [true,false,[]]. #{}. 0. -0.0. 100.0. 0.0. 0.1.
        18446744073709551616. -9223372036854775809. <<"é😀"/utf8>>. #{<<"a">> => 1}.
        #{<<"$serde_json::private::Number">> => <<"1">>}."#;
    assert_eq!(read(json), Tool::new().feed("convert - --to text", terms.as_bytes()).text());
}

#[test]
fn terms_become_the_json_that_otp_makes() {
    let terms = r#"#{1 => "ab", 1.0e10 => 1.0e10, null => nil, <<"\e\"">> => [null,true]}.
        -18446744073709551616. <<"é"/utf8>>. []."#;
    let json = "{\"1\":[97,98],\"1.0e10\":1.0e10,\"null\":\"nil\",\"\\u001b\\\"\":[null,true]}\n\
                -18446744073709551616\n\"é\"\n[]\n";
    assert_eq!(Tool::new().feed("convert - --to json", terms.as_bytes()).text(), json);
}

#[test]
fn a_file_is_the_same_however_it_was_saved() {
    assert_eq!(read("\u{feff}[1,\r\n 2]\r\n\r\n[3]\r\n"), "[1,2].\n[3].\n");
    assert_eq!(read(" \n"), "");
    assert!(refusal("--from json --to text", b"\xff\xfe1\0", 65).contains("UTF-16"));
    assert!(refusal("--to text", r#"[{"a": 1}]"#, 65).ends_with("it is JSON, so use --from json"));
}

#[test]
fn bad_json_is_named_by_its_line_and_column() {
    for (json, message) in [
        ("1\n[\"é\", NaN]".as_bytes(), "line 2, column 7: expected a JSON value, found NaN]"),
        (b"{\"a\":1,}", "line 1, column 8: trailing comma"),
        (b"[]\n[] [1e400]", "line 2, column 9: the float is too large"),
        (b"{\"a\":\n", "line 2, column 1: EOF while parsing a value"),
        (b"\"\xe9\"", "line 1, column 2: invalid unicode code point"),
    ] {
        assert_eq!(refusal("--from json --to etf -o out", json, 65), message);
    }
}

#[test]
fn what_json_cannot_hold_is_named_by_its_path() {
    for (term, message) in [
        (
            r#"#{<<"rows">> => [1, #{at => {0,0}}]}."#,
            r#"at [<<"rows">>][1][at]: expected a number, atom, binary, list or map for JSON, found {0,0}"#,
        ),
        ("[<<255>>].", "at [0]: expected a binary in UTF-8, found <<255>>"),
        ("[a|b].", "expected a proper list, found [a|b]"),
        ("#{[] => 1}.", "at .(key): expected a number, atom or binary for JSON, found []"),
        (
            r#"#{a => 1, <<"a">> => 2}."#,
            r#"at .(key): expected keys that differ as text, found <<"a">>"#,
        ),
    ] {
        assert_eq!(refusal("--to json", term, 65), format!("term 1: {message}"));
    }
}

#[test]
fn both_directions_stop_at_one_depth() {
    let nest = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let deepest = Tool::new().feed("convert - --from json --to json", nest(127).as_bytes());
    assert_eq!(deepest.text(), nest(127) + "\n");
    for depth in [128, 20_000] {
        assert!(refusal("--from json --to etf", nest(depth), 70).contains("127 levels"));
        assert!(refusal("--to json", nest(depth) + ".", 70).contains("127 levels"));
    }
}

#[test]
fn json_keeps_to_the_memory_limit() {
    let json = format!("[{}0]", "0,".repeat(20_000));
    assert!(refusal("--from json --to etf --max-heap 40K", json, 70).contains("--max-heap"));
}
