//! The inline forms of the operations agree with `term-ops` on values at every edge.

use runtime::{Scope, Term};
use term_abi::word::{MAX_SMALL, MIN_SMALL};
use term_codegen::{
    Builder, Comparison, FunctionId, Operator, Order, Outcome, Segment, Task, Test, Value,
};
use term_ops::{Context, bits, erlang};

use crate::support::{Program, check, lowered};

type Operation = for<'h> fn(&Context<'_, 'h>, Term<'h>, Term<'h>) -> term_ops::Result<'h>;

fn numbers() -> Vec<String> {
    let edges = [MIN_SMALL, MAX_SMALL]
        .map(|edge| edge as i128)
        .into_iter()
        .flat_map(|edge| [edge, edge + edge.signum(), edge / 2]);
    let plain = [
        "0", "1", "-1", "2", "7", "-8", "27", "59", "64", "1.0", "-2.5", "a", "[]", "{1}", "{1.0}",
    ];
    edges.map(|edge| edge.to_string()).chain(plain.map(String::from)).collect()
}

fn term<'h>(scope: &Scope<'h>, text: &str) -> Term<'h> {
    term_codec::text::parse(scope, text).unwrap()
}

/// Defines a function of two arguments that returns `false` from the block that `build` is given.
fn define(
    program: &Program,
    build: impl FnOnce(&mut Builder<'_>, [Value; 2], term_codegen::Block) -> Value,
) -> FunctionId {
    let function = program.engine.declare("f", 2).unwrap();
    let mut b = program.engine.builder(function).unwrap();
    let (params, failed, no) = ([b.param(0), b.param(1)], b.block(&[]), b.boolean(false));
    let result = build(&mut b, params, failed);
    b.ret(result);
    b.switch_to(failed);
    b.ret(no);
    program.engine.define(b.finish().unwrap()).unwrap();
    function
}

fn agrees(
    program: &mut Program,
    function: FunctionId,
    [a, b]: [&str; 2],
    operation: impl for<'h> Fn(&Context<'_, 'h>, Term<'h>, Term<'h>) -> term_ops::Result<'h>,
) {
    let mut task = Task::start(&program.engine, &mut program.process, function, |scope| {
        Ok(vec![term(scope, a), term(scope, b)])
    })
    .unwrap();
    assert_eq!(program.settle(&mut task).unwrap().0, Outcome::Returned);
    program.process.enter(|scope| {
        let expected =
            operation(&Context::new(scope), term(scope, a), term(scope, b)).unwrap_or(Term::FALSE);
        assert_eq!(scope.registers().get(0).unwrap(), expected, "for {a} and {b} in {function:?}");
    });
}

/// With the second operand as a parameter, and as some constants.
fn on_pairs(
    operation: Operation,
    build: impl Fn(&mut Builder<'_>, [Value; 2], term_codegen::Block) -> Value,
) {
    let numbers = numbers();
    for options in lowered() {
        let mut program = Program::new(options, Default::default());
        let general = define(&program, &build);
        for (index, second) in
            numbers.iter().enumerate().step_by(if cfg!(termheap_slow) { 4 } else { 1 })
        {
            let literal =
                program.process.enter(|scope| scope.literal(term(scope, second))).unwrap();
            let fixed = (index % 3 != 2).then(|| {
                define(&program, |b, [first, _], failed| {
                    let constant = b.literal(literal);
                    build(b, [first, constant], failed)
                })
            });
            for (first, function) in numbers.iter().flat_map(|first| {
                fixed.into_iter().chain([general]).map(move |function| (first, function))
            }) {
                agrees(&mut program, function, [first, second], operation);
            }
        }
    }
    #[cfg(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))]
    after_slow_calls(operation, build);
}

/// A function that the evaluator has seen with other terms than small integers is compiled for those.
#[cfg(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn after_slow_calls(
    operation: Operation,
    build: impl Fn(&mut Builder<'_>, [Value; 2], term_codegen::Block) -> Value,
) {
    let options = term_codegen::EngineOptions::default().compile(term_codegen::Compile::WhenHot(2));
    let (mut program, numbers) = (Program::new(options, Default::default()), numbers());
    let function = define(&program, build);
    (0..2).for_each(|_| agrees(&mut program, function, ["1.0", "-2.5"], operation));
    let start = std::time::Instant::now();
    while !program.engine.is_compiled(function) {
        assert!(start.elapsed().as_secs() < 120, "it was never compiled");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    for (first, second) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))) {
        agrees(&mut program, function, [first, second], operation);
    }
}

macro_rules! binary {
    ($($test:ident: $variant:ident $operation:path;)*, $($relation:ident: $comparison:ident $holds:path;)*) => {
        $(#[test]
        fn $test() {
            on_pairs(|cx, a, b| $operation(cx, a, b), |b, [x, y], failed| b.arithmetic(Operator::$variant, x, y, Some(failed)));
        })*
        $(#[test]
        fn $relation() {
            on_pairs(|cx, a, b| $holds(cx, a, b), |b, [x, y], failed| {
                b.compare(Comparison::$comparison, x, y, failed);
                b.boolean(true)
            });
        })*
    };
}

binary! {
    add: Add erlang::add; sub: Sub erlang::sub; mul: Mul erlang::mul; divide: Divide erlang::fdiv;
    quotient: Quotient erlang::div; remainder: Remainder erlang::rem;
    and: And erlang::band; or: Or erlang::bor; xor: Xor erlang::bxor;
    shift_left: ShiftLeft erlang::bsl; shift_right: ShiftRight erlang::bsr;,
    exact_eq: ExactEq erlang::exact_eq; exact_ne: ExactNe erlang::exact_ne; eq: Eq erlang::eq; ne: Ne erlang::ne;
    lt: Lt erlang::lt; le: Le erlang::le; gt: Gt erlang::gt; ge: Ge erlang::ge;
}

#[test]
fn element() {
    on_pairs(
        |cx, tuple, position| erlang::element(cx, position, tuple),
        |b, [tuple, position], failed| b.element(position, tuple, Some(failed)),
    );
}

#[test]
fn each_type_test_accepts_its_terms_alone() {
    use Test::*;
    let large = format!("<<0:{}>>", 8 * 100);
    let tree =
        format!("#{{{}}}", (0..40).map(|key| format!("{key} => 0")).collect::<Vec<_>>().join(","));
    let terms: [(&str, &[Test]); 16] = [
        ("1", &[Small, Integer, Number]),
        ("99999999999999999999", &[Integer, Number]),
        ("1.0", &[Float, Number]),
        ("a", &[Atom]),
        ("true", &[Atom, Boolean]),
        ("false", &[Atom, Boolean]),
        ("[]", &[List]),
        ("[1]", &[List, Cons]),
        ("{}", &[Tuple, TupleOf(0)]),
        ("{1, 2}", &[Tuple, TupleOf(2)]),
        ("#{}", &[Map]),
        (&tree, &[Map]),
        ("<<1>>", &[Bitstring, Binary]),
        ("<<1:3>>", &[Bitstring]),
        (&large, &[Bitstring, Binary]),
        ("fun m:f/2", &[Fun, FunOf(2)]),
    ];
    let made: [&[Test]; 4] = [&[Pid], &[Port], &[Reference], &[Record]];
    let tests =
        terms.iter().map(|row| row.1).chain(made).flatten().copied().chain([TupleOf(1), FunOf(1)]);
    for (options, test) in tests
        .collect::<std::collections::HashSet<_>>()
        .into_iter()
        .flat_map(|test| lowered().into_iter().map(move |options| (options, test)))
    {
        let mut program = Program::new(options, Default::default());
        let function = define(&program, |b, [term, _], failed| {
            b.test(test, term, failed);
            b.boolean(true)
        });
        for (index, passes) in terms.iter().map(|row| row.1).chain(made).enumerate() {
            let task = Task::start(&program.engine, &mut program.process, function, |scope| {
                let (runtime, name) = (scope.runtime(), scope.runtime().atom("r")?);
                let record = scope.record(runtime.define_record(name, name, true, &[])?, &[])?;
                let made = [
                    scope.term(scope.pid())?,
                    scope.term(runtime.new_port()?)?,
                    scope.new_reference()?,
                    record,
                ];
                Ok(vec![
                    terms
                        .get(index)
                        .map_or_else(|| made[index - terms.len()], |row| term(scope, row.0)),
                    Term::NIL,
                ])
            });
            assert_eq!(
                program.finish(task.unwrap()),
                passes.contains(&test).to_string(),
                "{test:?} of term {index}"
            );
        }
    }
}

#[test]
fn segments_match_at_any_offset_of_any_form_of_bitstring() {
    let long = (0..90)
        .map(|byte| (byte * 37 + 130) % 256)
        .map(|byte| byte.to_string())
        .collect::<Vec<_>>()
        .join(",");
    let sources = [
        "<<>>".into(),
        "<<200,1:3>>".into(),
        "<<200,17,99,250,3,128,77,1,9>>".into(),
        format!("<<{long}>>"),
        "a".to_owned(),
    ];
    let integers = [1, 4, 8, 12, 16, 24, 32, 56, 64].into_iter().flat_map(|bits| {
        [
            Segment::Unsigned(bits, Order::Big),
            Segment::Signed(bits, Order::Big),
            Segment::Signed(bits, Order::Little),
        ]
    });
    let segments = integers.chain([
        Segment::Utf8,
        Segment::Bits(9),
        Segment::Bits(513),
        Segment::All(1),
        Segment::All(3),
        Segment::All(8),
        Segment::Float(32, Order::Big),
    ]);
    for (options, segment) in
        segments.flat_map(|segment| lowered().into_iter().map(move |options| (options, segment)))
    {
        let mut program = Program::new(options, Default::default());
        // The source is first cut, so that a long one becomes a view that starts inside a byte.
        let function = define(&program, |b, [source, offset], failed| {
            let first = b.match_start(source, Some(failed));
            b.match_skip(first, Segment::Bits(1), Some(offset), Some(failed));
            let (rest, position) = (b.match_rest(first), b.match_position(first));
            let second = b.match_start(rest, Some(failed));
            let [x, y] =
                [first, second].map(|cell| b.match_take(cell, segment, None, Some(failed)));
            let left = b.match_left(second);
            b.match_seek(first, position);
            b.match_skip(first, segment, None, Some(failed));
            let again = b.match_left(first);
            b.tuple(&[x, y, left, again])
        });
        for (source, offset) in sources
            .iter()
            .flat_map(|source| ["0", "3", "8", "16", "700", "712"].map(|offset| (source, offset)))
        {
            agrees(&mut program, function, [source, offset], |cx, source, offset| {
                let cell = bits::start(cx, source)?
                    .filter(|cell| cell.advance(offset.to().unwrap()))
                    .ok_or(term_ops::Error::BadArg)?;
                let value = bits::take(cx, cell, segment)?.ok_or(term_ops::Error::BadArg)?;
                Ok(cx.heap().term((value, value, cell.remaining(), cell.remaining()))?)
            });
        }
    }
}

#[test]
fn a_slice_of_any_size_is_the_one_that_the_operation_gives() {
    let source = format!("<<{}>>", Vec::from_iter((0..90).map(|byte| byte.to_string())).join(","));
    for options in lowered() {
        let mut program = Program::new(options, Default::default());
        let function = define(&program, |b, [source, size], failed| {
            let cell = b.match_start(source, Some(failed));
            let taken = b.match_take(cell, Segment::Bits(8), Some(size), Some(failed));
            let rest = b.match_rest(cell);
            b.tuple(&[taken, rest])
        });
        for size in ["0", "25", "26", "64", "65", "90", "91", "721", "-1", "72057594037927936", "a"]
        {
            agrees(&mut program, function, [&source, size], |cx, source, size| {
                let cell = bits::start(cx, source)?.unwrap();
                let take = |segment| bits::take(cx, cell, segment)?.ok_or(term_ops::Error::BadArg);
                let taken = take(Segment::Bits(bits::size(size, 8)?))?;
                Ok(cx.heap().term((taken, take(Segment::All(8))?))?)
            });
        }
    }
}

#[test]
fn unboxed_numbers_compute_and_fail_as_terms_do() {
    let text = "
        function @main/2
        b0(v0, v1):
          v2 = unbox_int v0 else b1
          v3 = int_shift_left v2, 60
          v4 = int_sub v3, 1
          lt v4, 0 else b2
          v5 = box_int v4
          return v5
        b1:
          v6 = unbox_float v0
          v7 = unbox_float v1
          v8 = float_divide v6, v7
          gt v8, 0.5 else b2
          v9 = box_float v8
          return v9
        b2:
          return `no`";
    check(
        text,
        &[
            ("[0, 0]", "-1"),
            ("[-3, 0]", "-3458764513820540929"),
            ("[1, 0]", "no"),
            ("[3.0, 2]", "1.5"),
            ("[1.0, 2]", "no"),
            ("[200000000000000000000, 1.0e20]", "2.0"),
            ("[1.0, 0]", "error:badarith"),
            ("[a, 1]", "error:badarith"),
        ],
    );
}

#[test]
fn switches_records_and_maps() {
    let text = "
        function @main/1
        b0(v0):
          switch_arity v0 case 0 b1(`empty`) case 2 b2 else b3
        b1(v1):
          return v1
        b2:
          v2 = element `1`, v0
          v3 = element `2`, v0
          v4 = map_get `k`, v2 else b1(`missing`)
          v5 = map_update v2, v3, v4
          v6 = map_put v5, `new`, `1`
          v7 = map_remove v6, `k`
          return v7
        b3:
          v8 = record `{m, r, true, [a]}` v0
          v9 = record `{m, s, true, [a]}` v0
          v10 = tuple v8, v9, v0
          v11 = hd v0 else b4
          v12 = element v11, v10
          is_record_of `{m, r, true, [a]}` v12 else b4
          return v12
        b4:
          switch v0 case `1` b1(`one`) case `-1` b1(`minus`) case `[]` b1(`nil`) case `a` b1(`a`) else b1(`other`)";
    check(
        text,
        &[
            ("[{}]", "empty"),
            ("[{#{a => 0, k => 5}, a}]", "#{a => 5,new => 1}"),
            ("[{#{k => 5}, a}]", "error:{badkey,a}"),
            ("[{#{a => k}, a}]", "missing"),
            ("[{{k, 1}, a}]", "missing"),
            ("[[1]]", "#m:r{a = [1]}"),
            ("[[2]]", "other"),
            ("[[3]]", "other"),
            ("[{1}]", "other"),
            ("[1]", "one"),
            ("[-1]", "minus"),
            ("[[]]", "nil"),
            ("[a]", "a"),
            ("[1.0]", "other"),
        ],
    );
}

#[test]
fn appending_grows_one_view_and_leaves_the_others_as_they_were() {
    // 16, 24 and 21 are the codes of a big-endian integer, a little-endian one and UTF-8.
    let text = "
        function @main/2
        b0(v0, v1):
          v2 = call @grow/2 v0, `30`
          v3 = bits_append v2, `16`, `8`, `1`, `24`, `16`, `-2`, `16`, `64`, `-3`, `21`, `0`, v1
          v4 = bits_append v2, `16`, `32`, `7`
          v5 = call @end/1 v3
          v6 = call @end/1 v4
          v7 = tuple v5, v6
          return v7
        function @grow/2
        b0(v0, v1):
          gt v1, `0` else b1
          v2 = bits_append v0, `16`, `32`, v1
          v3 = sub v1, `1`
          tail_call @grow/2 v2, v3
        b1:
          return v0
        function @end/1
        b0(v0):
          v1 = match_start v0
          match_skip v1, `16`, `952`
          v2 = match_rest v1
          return v2";
    let expected =
        |last| format!("{{<<1,1,254,255,255,255,255,255,255,255,255,253,{last}>>,<<1,0,0,0,7>>}}");
    check(
        text,
        &[
            ("[<<>>, 65]", &expected("65")),
            ("[<<>>, 233]", &expected("195,169")),
            ("[<<>>, -1]", "error:badarg"),
            ("[a, 1]", "error:badarg"),
        ],
    );
}

#[test]
fn updates_of_constant_keys_copy_a_small_map() {
    let text = "
        function @main/1
        b0(v0):
          v1 = map_update v0, `a`, `1`, `c`, `2`, `a`, `3`
          v2 = map_put v1, `b`, v0
          v3 = tuple v1, v2
          return v3";
    check(
        text,
        &[
            ("[#{a => 0, c => 0}]", "{#{a => 3,c => 2},#{a => 3,b => #{a => 0,c => 0},c => 2}}"),
            (
                "[#{a => c, b => 0, c => a}]",
                "{#{a => 3,b => 0,c => 2},#{a => 3,b => #{a => c,b => 0,c => a},c => 2}}",
            ),
            ("[#{a => c}]", "error:{badkey,c}"),
            ("[#{}]", "error:{badkey,a}"),
            ("[{a, 1}]", "error:{badmap,{a,1}}"),
        ],
    );
}
