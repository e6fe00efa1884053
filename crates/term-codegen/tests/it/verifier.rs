//! What is refused, and where it is said to be.

use runtime::Runtime;
use term_codegen::{Engine, EngineOptions, Error, Type};

use crate::support::Program;

fn engine() -> Engine {
    Engine::new(&Runtime::new(Default::default()).unwrap(), Default::default()).unwrap()
}

#[test]
fn a_malformed_function_is_refused_with_its_place() {
    let cases = [
        ("v1 = tuple v0", "b0:1: the block has no end"),
        ("return v0\n return v0", "b0:0: the block goes on after its end"),
        ("return v9", "b0:0: v1 is not defined on every path to here"),
        (
            "is_atom v0 else b1\n v1 = tuple v0\n jump b1\nb1:\n return v1",
            "b1:0: v2 is not defined on every path to here",
        ),
        (
            "v1 = hd v0 else b1\n return v0\nb1:\n return v1",
            "b1:0: v2 is not defined on every path to here",
        ),
        ("return 1", "b0:0: an argument has the wrong type"),
        ("v1 = cons v0\n return v1", "b0:0: the number of arguments is wrong"),
        ("tail_call @f/1 v0, v0", "b0:0: the number of arguments is wrong"),
        (
            "jump b1(1)\nb1(v1):\n return v1",
            "b0:0: an edge does not match the parameters of its block",
        ),
        (
            "call @f/1 v0 catch b1\n return v0\nb1:\n return v0",
            "b0:0: an edge does not match the parameters of its block",
        ),
        (
            "call @f/1 v0 else b1\n return v0\nb1:\n return v0",
            "b0:0: the instruction cannot have these edges",
        ),
        ("is_atom v0\n return v0", "b0:0: the instruction cannot have these edges"),
        ("jump b0(v0)", "b0:0: nothing may lead to the entry"),
        (
            "switch v0 case `a` b1 case `a` b1 else b1\nb1:\n return v0",
            "b0:0: two cases are the same",
        ),
        ("leaf @f/1 v0\n return v0", "b0:0: a leaf must be a host function that is defined"),
        ("v1 = owned_map_put v0, `true`\n return v1", "b0:0: only the passes may use this"),
        ("tail_call @owned_map_put/2 v0, `true`", "b0:0: only the passes may use this"),
        ("tail_call @receive_peek/0", "b0:0: only the passes may use this"),
        ("propagate", "b0:0: only the passes may use this"),
        ("v1 = int_quotient 1, 0\n return v0", "b0:0: integers have no such operator"),
        ("v1 = bits_build v0, `8`, `1`\n return v1", "b0:0: no such segment or unit"),
        (
            "v1 = bits_append v0, `16`, `8`, `1`, `{a}`, `8`, `1`\n return v1",
            "b0:0: no such segment or unit",
        ),
        ("v1 = match_take v0, `-1`, `8`\n return v1", "b0:0: no such segment or unit"),
        ("match_skip v0, `4112`, `8`\n return v0", "b0:0: no such segment or unit"),
        ("v1 = head v0\n return v1", "line 3: \"head\" is unchecked"),
        ("v0 = tuple v0", "line 3: v0 is defined twice"),
        ("jump b4000000000", "line 3: the block's number is too high"),
        ("frobnicate", "line 3: no instruction is called \"frobnicate\""),
    ];
    let engine = engine();
    for (body, expected) in cases {
        let error =
            engine.parse(&format!("function @f/1\nb0(v0):\n {body}")).unwrap_err().to_string();
        // The verifier numbers values as the builder made them, which the text need not.
        let unnumbered = |text: &str| {
            text.split(' ').filter(|word| !word.starts_with('v')).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(
            unnumbered(&error),
            unnumbered(&format!("in \"f\" at {expected}")),
            "for {body}"
        );
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = "function @f/1\nb0(v0):\n  return v0\n";
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(engine().parse(&saved).unwrap()[0].to_string(), text);
}

#[test]
fn an_address_may_not_cross_a_point_where_cells_move() {
    let text = |middle: &str| {
        format!(
            "function @main/1\nb0(v0):\n v1 = address v0\n {middle}\n v2 = load 0 v1\n v3 = box_int v2\n return v3"
        )
    };
    let crossings = [
        "call @main/1 v0",
        "jump b1\nb1:\n is_atom v0 else b1",
        "add v0, v0 catch b1\n return v0\nb1(v7, v8, v9):",
    ];
    for middle in crossings {
        // SAFETY: the function is never run.
        let error = unsafe { engine().parse_unchecked(&text(middle)) }.unwrap_err().to_string();
        assert!(error.ends_with("crosses a point where its cell may move"), "{error}");
    }
    for mut program in Program::each_way() {
        // SAFETY: the one call gives it a tuple, which has a header.
        let function =
            unsafe { program.engine.parse_unchecked(&text("jump b1\nb1:\n tuple_size v0")) }
                .unwrap()
                .remove(0);
        let id = function.id();
        program.engine.define(function).unwrap();
        let task = program.start(id, "[{a, b}]");
        assert_eq!(
            program.finish(task),
            term_abi::word::header(term_abi::Kind::Tuple, 2).to_string()
        );
    }
}

#[test]
fn the_builder_refuses_what_is_not_its_own() {
    let (engine, other) = (engine(), engine());
    let function = engine.declare("f", 0).unwrap();
    let refusal = |build: &dyn Fn(&mut term_codegen::Builder<'_>) -> term_codegen::Value| {
        let mut b = engine.builder(function).unwrap();
        let value = build(&mut b);
        b.ret(value);
        b.finish().unwrap_err().to_string()
    };
    let foreign = other.runtime().atom("a").unwrap();
    assert_eq!(refusal(&|b| b.atom(foreign)), runtime::Error::WrongOwner.to_string());
    let mut longer = engine.builder(function).unwrap();
    let value = (0..9).map(|_| longer.nil()).last().unwrap();
    assert!(refusal(&|_| value).ends_with("no such value"));
    assert!(refusal(&|b| b.param(0)).ends_with("b0 has no parameter 0"));
    let unset = |b: &mut term_codegen::Builder<'_>| {
        let variable = b.variable(Type::Term);
        b.get(variable)
    };
    assert!(refusal(&unset).ends_with("b0:0: variable 0 may be read before it is set"));

    let read = || engine.parse("function @f/0\nb0:\n return `ok`").unwrap().remove(0);
    assert_eq!(other.define(read()), Err(runtime::Error::WrongOwner.into()));
    assert_eq!(
        [engine.define(read()), engine.define(read())],
        [Ok(()), Err(Error::AlreadyDefined)]
    );
    let small = Engine::new(engine.runtime(), EngineOptions::default().max_functions(1)).unwrap();
    assert_eq!(
        [(); 2].map(|()| small.declare("f", 0).err()),
        [None, Some(Error::TooManyFunctions)]
    );
}
