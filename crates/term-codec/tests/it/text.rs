//! Reading and writing term text.

use runtime::{Process, ProcessOptions, Runtime};
use term_codec::text::{self, ParseError, Reader, WriteError};

fn process() -> Process {
    Runtime::new(Default::default()).unwrap().spawn().unwrap()
}

/// The file's terms as they print, or the error.
fn consult(bytes: impl AsRef<[u8]>) -> String {
    let read = || -> Result<String, ParseError> {
        let (mut reader, mut process, mut terms) =
            (Reader::new(bytes.as_ref())?, process(), vec![]);
        while let Some(term) =
            process.enter(|scope| Ok(reader.read(scope)?.map(|t| t.to_string())))?
        {
            terms.push(term);
            process.safepoint();
        }
        Ok(terms.join(" "))
    };
    read().unwrap_or_else(|error| error.to_string())
}

const READ: &[(&str, &str)] = &[
    ("", ""),
    ("% only a comment", ""),
    ("a. b.%c\n'c d'.\u{a0}é@1.", "a b 'c d' é@1"),
    ("{- 1, -(2), (3), +4.0, -$a, -0.0}.", "{-1,-2,3,4.0,-97,-0.0}"),
    ("[1_000, 1_6#f_F, 36#z, 2#101].", "[1000,255,35,5]"),
    ("-340282366920938463463374607431768211456.", "-340282366920938463463374607431768211456"),
    (
        "[1_0.0_1e1_0, 1.0E-3, 1.0e-400, 2#0.1#e2, 16#f_f.8#e-1].",
        "[1.001e11,0.001,0.0,2.0,15.96875]",
    ),
    (
        r"[$\^a, $\^?, $\x41, $\x{1F600}, $\777, $\8, $\s, $ , $%].",
        "[1,127,65,128512,511,56,32,32,37]",
    ),
    (
        r#""a\tb" % between
        "\"". "#,
        "[97,9,98,34]",
    ),
    (
        r#"[~"é\n", ~B"\n", ~b(a\)), ~s[a], ~S{\}, ~<a>, ~#a#]."#,
        "[<<195,169,10>>,<<92,110>>,<<97,41>>,[97],[92],<<97>>,<<97>>]",
    ),
    ("\"\"\"\n  a\\n\n\n   b\n  \"\"\".", "[97,92,110,10,10,32,98]"),
    ("\"\"\"\"\n\"\"\"\n\"\"\"\" \"\"\"\n\"\"\".", "[34,34,34]"),
    ("~b\"\"\"\n a\\tb\\\n c\n \"\"\".", "<<97,9,98,10,99>>"),
    ("[[], [1|2], [a|[b]], {}, #{}, <<>>].", "[[],[1|2],[a,b],{},#{},<<>>]"),
    ("#{b=><<1>>,a=>1,a=>2}.", "#{a => 2,b => <<1>>}"),
    ("<<1:(+8), 1:(-0), <<1:3>>:all/bits, 1:undefined/utf8, \"\"/float>>.", "<<1,32,1:3>>"),
    ("% coding: other\n% coding: latin-1\n\"é\".", "[233]"),
    ("fun 'a b':f/255.", "fun 'a b':f/255"),
    ("<<-1:4, 257:12/little, 1:2/unit:8, 1:0, 5:(3)>>.", "<<240,17,0,1,5:3>>"),
    ("<<-256:24, -18446744073709551616:72/little>>.", "<<255,255,0,0,0,0,0,0,0,0,0,255>>"),
    (
        r#"<<"ab":16, "é"/utf8, "ā", 65/utf16-little, 128512/utf16>>."#,
        "<<0,97,0,98,195,169,1,65,0,216,61,222,0>>",
    ),
    (
        "<<1.5/float, 1:32/float-little, 1.0e300:32/float>>.",
        "<<63,248,0,0,0,0,0,0,0,0,128,63,127,128,0,0>>",
    ),
    ("<<1.5:16/float, -65520:16/float, 6.0e-8:16/float, 0:16/float>>.", "<<62,0,252,0,0,1,0,0>>"),
    ("<<<<1,2>>:1/binary, ~\"a\"/bytes, (<<1:3>>)/bits>>.", "<<1,97,1:3>>"),
];

#[test]
fn every_form_reads_however_the_file_was_saved() {
    for &(source, printed) in READ {
        assert_eq!(consult(source), printed, "{source}");
        assert_eq!(
            consult(format!("\u{feff}{source}\n").replace('\n', "\r\n")),
            printed,
            "{source}"
        );
    }
}

#[test]
fn what_is_printed_reads_back() {
    for &(source, printed) in READ {
        let mut reader = Reader::new(source.as_bytes()).unwrap();
        let lines = process().enter(|scope| {
            let terms = std::iter::from_fn(|| reader.read(scope).unwrap());
            terms.map(|term| format!("{}\n", text::display(term).unwrap())).collect::<String>()
        });
        assert_eq!(consult(lines), printed);
    }
}

#[test]
fn a_comment_in_the_first_two_lines_declares_latin_1() {
    assert_eq!(consult(b"\n%% -*- coding: Latin-1 -*-\n\"\xe9\"."), "[233]");
    assert_eq!(consult("% coding: utf-8\n% coding: latin-1\n\"é\"."), "[233]");
    assert!(
        consult(b"\n\n% coding: latin-1\n\"\xe9\".")
            .starts_with("line 4, column 2: the text is not UTF-8")
    );
}

#[test]
fn a_declaration_is_read_as_narrowly_as_by_otp() {
    let padded = |spaces| format!("%{}coding: latin-1", " ".repeat(spaces));
    for (comment, latin1) in [
        ("% coding  =  LATIN-1-unix", true),
        ("% coding\t: x coding: latin-1", true),
        ("% coding:\tlatin-1", false),
        ("% coding\t: latin-1", false),
        ("% coding:\n% coding: latin-1", false),
        ("% coding: , coding: latin-1", false),
        ("% coding: latin-10", false),
        (&padded(495), true),
        (&padded(496), false),
    ] {
        let expected = if latin1 { "[195,169]" } else { "[233]" };
        assert_eq!(consult(format!("{comment}\n\"é\".")), expected, "{comment}");
    }
}

#[test]
fn an_atom_cannot_declare_the_encoding_of_what_is_written() {
    crate::etf_support::process().enter(|scope| {
        for source in ["{'% coding: latin-1','é é'}", "['%',fun 'coding=Latin-1':'é é'/0]"] {
            let written = text::display(text::parse(scope, source).unwrap()).unwrap().to_string();
            assert_eq!(consult(written), source);
        }
        let plain = text::display(text::parse(scope, "{'100%',encoding}").unwrap()).unwrap();
        assert_eq!(plain.to_string(), "{'100%',encoding}.");
    });
}

#[test]
fn an_error_has_its_place_and_cause() {
    for (source, message) in [
        ("a.\n{é, b}\n", "line 2, column 7: a full stop is missing"),
        ("{a}\n{b}.", "line 1, column 4: a full stop is missing"),
        ("a.b.", "line 1, column 2: a full stop needs white space"),
        ("\n [{1}, 2", "line 2, column 2: the text ends before this is closed"),
        ("{1,}.", "line 1, column 4: expected a term"),
        ("[1 2].", "line 1, column 4: expected `,`, `|` or `]`"),
        ("{a, \"b}.\n", "line 1, column 5: this quotation is never closed"),
        ("{Name}.", "line 1, column 2: a variable"),
        ("maybe.", "line 1, column 1: a reserved word"),
        ("1+2.", "line 1, column 2: an operator"),
        ("-(-1).", "line 1, column 1: a sign needs a number"),
        ("1e3.", "line 1, column 2: this is no digit"),
        ("1_.", "line 1, column 3: expected a digit"),
        ("37#1.", "line 1, column 1: a base must be"),
        ("1.0e400.", "line 1, column 1: the float is out of range"),
        (r"$\x{D800}.", "line 1, column 2: this escape names no character"),
        ("\"a\"\"b\".", "line 1, column 4: adjacent strings"),
        ("\"\"\"\n a\n  \"\"\".", "line 2, column 1: this line is indented less"),
        ("#{a := 1}.", "line 1, column 5: expected `=>`"),
        ("<<1.5>>.", "line 1, column 3: the value does not suit"),
        ("<<1/big-little>>.", "line 1, column 9: an unknown type specifier"),
        ("<< <<1:3>>/binary>>.", "line 1, column 4: the bitstring does not have"),
        ("<<0:99999999999999999999999>>.", "line 1, column 3: binary size limit exceeded"),
        ("fun f/1.", "line 1, column 6: a fun is written"),
        ("{\0a\0}\0.\0", "line 1, column 2: a NUL character"),
    ] {
        let found = consult(source);
        assert!(found.starts_with(message), "{source}: {found}");
    }
}

#[test]
fn long_integers_are_exact_and_too_long_ones_refused() {
    let digits = "123456789".repeat(400);
    assert_eq!(consult(format!("{digits}.")), digits);
    assert!(consult(format!("{}.", "9".repeat(1_300_000))).contains("integer size limit exceeded"));
}

#[test]
fn depth_needs_no_thread_stack() {
    let depth = if cfg!(termheap_slow) { 10_000 } else { 200_000 };
    let source = format!("{}0{}", "{[#{a => ".repeat(depth), "}]}".repeat(depth));
    let read = move || assert!(consult(format!("{source}.")) == source);
    std::thread::Builder::new().stack_size(128 << 10).spawn(read).unwrap().join().unwrap();
}

#[test]
fn terms_with_no_syntax_are_refused() {
    process().enter(|scope| {
        let nested = scope.term([(1, scope.map_from_iter([(2, scope.pid())]))]).unwrap();
        assert!(matches!(text::display(nested), Err(WriteError::NoSyntax(_))));
    });
}

#[test]
fn noncharacters_are_neither_read_nor_written() {
    for c in ['\u{fffe}', '\u{ffff}'] {
        for form in
            ["'?'.", "\"?\".", "$?.", "$\\?.", "~S(?).", "\"\"\"\n?\n\"\"\".", "% ?\na.", "?"]
        {
            let found = consult(form.replace('?', &c.to_string()));
            assert!(found.contains("U+FFFE and U+FFFF are not allowed"), "{form}: {found}");
        }
        process().enter(|scope| {
            let runtime = scope.runtime();
            let (odd, plain) = (runtime.atom(&c.to_string()).unwrap(), runtime.atom("a").unwrap());
            let fun = |module, name| {
                scope.fun(runtime.define_export(module, name, 0, 0).unwrap(), &[]).unwrap()
            };
            for term in [scope.term([odd]).unwrap(), fun(odd, plain), fun(plain, odd)] {
                assert!(matches!(text::display(term), Err(WriteError::NoSyntax(_))), "{term}");
            }
        });
    }
}

#[test]
fn exhaustion_is_told_from_bad_text_and_can_be_retried() {
    let runtime = Runtime::new(Default::default()).unwrap();
    let mut process = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(4096)).unwrap();
    let mut reader = Reader::new(b"<<0:80000>>.").unwrap();
    assert!(process.enter(|scope| reader.read(scope).unwrap_err()).exhaustion().is_some());
    process.set_max_heap_bytes(None);
    assert!(process.enter(|scope| reader.read(scope).unwrap().is_some()));
    let long = format!("'{}'", "a".repeat(256));
    assert_eq!(process.enter(|scope| text::parse(scope, &long).unwrap_err()).exhaustion(), None);
}

#[test]
fn every_failed_allocation_is_an_error() {
    let source = "{\"text\", [1.5|a], #{k => <<\"é\"/utf8, 0:800>>}, fun m:f/0, ~\"b\"}";
    let refusals = testkit::fail_each_allocation(
        process,
        |process| process.enter(|scope| text::parse(scope, source).map(drop)),
        |mut process, outcome, refused| {
            assert_eq!(
                outcome.err().map(|error| error.exhaustion().is_some()),
                refused.then_some(true)
            );
            process.verify().unwrap();
        },
    );
    assert!(refusals > 5);
}

#[test]
fn a_term_of_exponential_length_is_checked_quickly() {
    process().enter(|scope| {
        let double = |leaf| (0..64).fold(leaf, |below, _| scope.tuple(&[below, below]).unwrap());
        let (plain, pid) = (double(runtime::Term::NIL), scope.term(scope.pid()).unwrap());
        assert!(text::display(plain).is_ok());
        assert!(text::display(scope.tuple(&[pid, plain]).unwrap()).is_err());
    });
}

#[test]
fn open_brackets_and_bit_syntax_stop_at_their_limits() {
    let mut process = process();
    process.set_max_heap_bytes(80_000);
    process.enter(|scope| {
        let error = text::parse(scope, &"[".repeat(1_000_000)).unwrap_err();
        assert!(error.exhaustion().is_some() && error.column() < 50_000, "{error}");
        let read =
            |most| Reader::new(b"<<0:800>>.").unwrap().max_binary_bytes(most).read(scope).is_ok();
        assert!(read(100) && !read(99));
    });
}

#[test]
fn what_erlangs_grammar_refuses_is_refused() {
    for text in
        ["fun a:b/$a.", "<<\"\"/binary>>.", "<<1/native-little>>.", "<<1:all>>.", "<<1:(-1)>>."]
    {
        assert!(consult(text).starts_with("line 1, column "), "{text}");
    }
}

#[test]
fn a_comment_that_a_lone_cr_lets_run_to_the_end_is_an_error() {
    assert!(consult("% settings\ra.\r").starts_with("line 1, column 1: a line ends in CR alone"));
    assert_eq!(consult("a.\rb.\r% the end\r"), "a b");
}
