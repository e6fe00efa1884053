//! Runs the programs, normally and with a collection before every instruction.

use slot_arena::{Account, Heap, Options};

use crate::interpret;

const PROGRAMS: [&str; 5] = [
    include_str!("programs/counters.txt"),
    include_str!("programs/upvalues.txt"),
    include_str!("programs/cycles.txt"),
    include_str!("programs/iterators.txt"),
    include_str!("programs/proofs.txt"),
];

/// What `source` prints, followed by its error if it has one.
fn output(source: &str, heap: &mut Heap) -> String {
    let mut output = Vec::new();
    let error = interpret(source, heap, &mut output).err().map(|error| error.to_string());
    String::from_utf8(output).unwrap() + &error.unwrap_or_default()
}

#[test]
fn every_program_prints_what_its_comments_say_in_both_modes() {
    for stress in [false, true] {
        let mut heap = Heap::with_options(Options::new().stress(stress)).unwrap();
        for source in PROGRAMS {
            let comments = source.lines().filter_map(|line| line.split_once("# prints "));
            let expected: String = comments.map(|(_, line)| format!("{line}\n")).collect();
            assert_eq!(output(source, &mut heap), expected);
        }
        assert_eq!(heap.arenas().len(), 9);
        assert_eq!(heap.stats().collections > 10_000, stress);
    }
}

#[test]
fn cyclic_garbage_fits_a_limit_and_live_data_does_not() {
    let program = |keep| {
        format!(
            "let kept = []; let n = 0;
            while n < 20000 {{ let a = [n]; push(a, fn() {{ return a; }}); {keep} n = n + 1; }}
            print(n);"
        )
    };
    let account = Account::new(Some(100_000)).unwrap();
    let mut heap = Heap::with_options(Options::new().account(&account)).unwrap();
    assert_eq!(output(&program(""), &mut heap), "20000\n");
    let refusal = output(&program("push(kept, a);"), &mut heap);
    assert!(refusal.starts_with("line 2: memory limit exceeded"), "{refusal}");
}

#[test]
fn the_stack_has_65536_slots() {
    // The top level takes a slot, each call two, and the last call three more for a moment.
    let descend = |depth| {
        let source = format!("fn f(n) {{ if n > 1 {{ f(n - 1); }} }} f({depth});");
        output(&source, &mut Heap::new().unwrap())
    };
    assert_eq!([descend(32_766), descend(32_767)], ["", "line 1: stack overflow"]);
}

#[test]
fn a_deeply_nested_list_is_printed() {
    let source =
        "let l = []; let n = 1; while n < 50000 { l = [l]; n = n + 1; } print(len(str(l)));";
    assert_eq!(output(source, &mut Heap::new().unwrap()), "100000\n");
}

#[test]
fn a_wrong_program_gets_its_line_and_the_cause() {
    for (source, error) in [
        ("\u{feff}print(1);\r\nprint(x);", "1\nline 2: `x` is not defined"),
        ("print(1 +);", "line 1: expected an expression"),
        ("fn f() {", "line 1: expected an expression"),
        ("\n'open", "line 2: a string has no end"),
        ("1 = 2;", "line 1: cannot assign to this"),
        ("[1][1];", "line 1: the list has no item 1"),
        ("1 / 0;", "line 1: overflow or division by zero"),
        ("fn f(a) {} f();", "line 1: expected 1 arguments, not 0"),
        (&"[".repeat(100_000), "line 1: nested too deeply"),
    ] {
        assert_eq!(output(source, &mut Heap::new().unwrap()), error);
    }
}
