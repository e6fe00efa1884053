//! What native code does without the driver or a host function, at the edges where it must stop doing so.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use runtime::{Scope, Term};
use term_abi::layout::{heap_binary, tuple};
use term_abi::word::{self, MAX_SMALL, MIN_SMALL};
use term_abi::{Kind, Word};
use term_codegen::{
    Block, Builder, FunctionId, Operator, Outcome, Segment, Task, Test, Trace, Value,
};
use term_ops::{Context, erlang};

use crate::support::{Program, check, lowered};

fn term<'h>(scope: &Scope<'h>, text: &str) -> Term<'h> {
    term_codec::text::parse(scope, text).unwrap()
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(",")
}

/// Defines a function that returns `false` from the block that `build` is given.
fn define<const N: usize>(
    program: &Program,
    build: impl FnOnce(&mut Builder<'_>, [Value; N], Block) -> Value,
) -> FunctionId {
    let function = program.engine.declare("f", N as u8).unwrap();
    let mut b = program.engine.builder(function).unwrap();
    let (params, failed) = (std::array::from_fn(|index| b.param(index)), b.block(&[]));
    let (result, no) = (build(&mut b, params, failed), b.boolean(false));
    b.ret(result);
    b.switch_to(failed);
    b.ret(no);
    program.engine.define(b.finish().unwrap()).unwrap();
    function
}

fn constant(program: &Program, b: &mut Builder<'_>, text: &str) -> Value {
    let mut process = program.engine.runtime().spawn().unwrap();
    b.literal(process.enter(|scope| scope.literal(term(scope, text))).unwrap())
}

fn call(program: &mut Program, function: FunctionId, args: &str) -> String {
    let task = program.start(function, args);
    program.finish(task)
}

/// The task's result is equal to `expected`, and has its hash and its text.
fn assert_gives(
    program: &mut Program,
    mut task: Task,
    case: &str,
    expected: impl for<'h> FnOnce(&Scope<'h>) -> Term<'h>,
) {
    let (case, hasher) = (format!("for {case} in {:?}", program.engine), RandomState::new());
    assert_eq!(program.settle(&mut task).unwrap().0, Outcome::Returned, "{case}");
    program.process.enter(|scope| {
        let [found, expected] = [scope.registers().get(0).unwrap(), expected(scope)]
            .map(|term| (term, hasher.hash_one(term), term.to_string()));
        assert_eq!(found, expected, "{case}");
    });
}

#[test]
fn a_record_test_accepts_its_definition_alone() {
    for mut program in Program::each_way() {
        let runtime = program.engine.runtime().clone();
        let [m, r, s, a] = ["m", "r", "s", "a"].map(|name| runtime.atom(name).unwrap());
        let definitions = [(r, a), (s, a), (r, s)]
            .map(|(name, field)| runtime.define_record(m, name, true, &[field]).unwrap());
        let function = define(&program, |b, [term], failed| {
            b.test_record(definitions[0], term, failed);
            b.boolean(true)
        });
        for (definition, expected) in definitions.into_iter().zip(["true", "false", "false"]) {
            let task = Task::start(&program.engine, &mut program.process, function, |scope| {
                Ok(vec![scope.record(definition, &[Term::NIL])?])
            });
            assert_eq!(program.finish(task.unwrap()), expected);
        }
        for other in ["r", "1", "{}", "[r]", "{r, []}", "1.0", "<<>>", "#{}", "fun m:r/1"] {
            assert_eq!(call(&mut program, function, &format!("[{other}]")), "false", "{other}");
        }
    }
}

#[test]
fn only_a_small_integer_is_unboxed() {
    let (least, most) = (MIN_SMALL as i64, MAX_SMALL as i64);
    for mut program in Program::each_way() {
        let double = define(&program, |b, [term], failed| {
            let int = b.unbox_int(term, failed);
            let sum = b.arithmetic(Operator::Add, int, int, None);
            b.box_number(sum)
        });
        for small in [least, -1, 0, 1, most] {
            assert_eq!(call(&mut program, double, &format!("[{small}]")), (2 * small).to_string());
        }
        for other in [&(least - 1).to_string(), &(most + 1).to_string(), "1.0", "a", "[]", "[1]"] {
            assert_eq!(call(&mut program, double, &format!("[{other}]")), "false", "{other}");
        }
    }
}

#[test]
fn a_trace_is_as_deep_as_the_options_say() {
    let text = "
        function @main/1
        b0(v0):
          gt v0, `0` else b1
          v1 = sub v0, `1`
          v2 = call @main/1 v1 at 2
          return v2
        b1:
          raise `throw`, v0 at 1";
    for (options, depth) in lowered().into_iter().flat_map(|it| [0, 1, 9, 255].map(|n| (it, n))) {
        let mut program = Program::new(options.trace_depth(depth), Default::default()).with(text);
        for calls in [3, 300] {
            assert_eq!(program.call("main", &format!("[{calls}]")), "throw:0");
            let locations = program.process.enter(|scope| {
                let trace = Trace::read(scope.registers().get(2).unwrap()).unwrap();
                Vec::from_iter(trace.frames().map(|frame| frame.1))
            });
            let all = [1].into_iter().chain(std::iter::repeat_n(2, calls));
            assert_eq!(locations, Vec::from_iter(all.take(depth.into())));
        }
    }
}

#[test]
fn a_load_gives_a_word_of_the_cell_with_no_sign() {
    for mut program in Program::each_way() {
        let words = define(&program, |b, [pair], failed| {
            b.test(Test::TupleOf(2), pair, failed);
            // SAFETY: a pair has a header and two words after it.
            let ints = unsafe {
                let address = b.address(pair);
                [0, tuple::ELEMENTS, tuple::ELEMENTS + 1].map(|index| b.load(address, index as u32))
            };
            let terms = ints.map(|int| b.box_number(int));
            b.tuple(&terms)
        });
        // An integer has 64 bits, so only a word of 64 can fill it.
        let expected = [word::header(Kind::Tuple, 2), word::NIL, word::small(-1)];
        let expected = joined(expected.map(|word| word as u64 as i64));
        assert_eq!(call(&mut program, words, "[{[], -1}]"), format!("{{{expected}}}"));
    }
}

#[test]
fn setting_an_element_copies_the_tuple_as_the_operation_does() {
    let tuples = [0, 1, 2, 32, 33].map(|len| joined((0..len).map(|n| format!("[{n}]"))));
    let sources = tuples.map(|elements| format!("{{{elements}}}"));
    let others = ["a", "[1]", "#{1 => 2}", "<<1>>"];
    let positions =
        ["-1", "0", "1", "2", "3", "32", "33", "34", "1.0", "a", "99999999999999999999"];
    for mut program in Program::each_way() {
        // The source comes back too, to show that it has not changed.
        let set = |b: &mut Builder<'_>, position, source, fail| {
            let value = b.tuple(&[position]);
            let copy = b.set_element(position, source, value, fail);
            b.tuple(&[copy, source])
        };
        let general = define(&program, |b, [at, source], failed| set(b, at, source, Some(failed)));
        for position in positions {
            let fixed = define(&program, |b, [_, source], failed| {
                let position = constant(&program, b, position);
                set(b, position, source, Some(failed))
            });
            for source in sources.iter().map(String::as_str).chain(others) {
                for function in [general, fixed] {
                    let args = format!("[{position}, {source}]");
                    let task = program.start(function, &args);
                    assert_gives(&mut program, task, &args, |scope| {
                        let [position, source] = [position, source].map(|text| term(scope, text));
                        let value = scope.tuple(&[position]).unwrap();
                        erlang::setelement(&Context::new(scope), position, source, value)
                            .map_or(Term::FALSE, |copy| scope.tuple(&[copy, source]).unwrap())
                    });
                }
            }
        }
        let raising = define(&program, |b, [at, source], _| set(b, at, source, None));
        assert_eq!(
            ["[1, {a}]", "[2, {a}]", "[1, a]"].map(|args| call(&mut program, raising, args)),
            ["{{{1}},{a}}", "error:badarg", "error:badarg"]
        );
    }
}

/// The kind of cell that a bitstring has.
fn kind(bits: Term<'_>) -> Kind {
    // SAFETY: a bitstring is a cell with a header, which nothing moves while its term lives.
    let header: Word = unsafe { word::boxed_cell(bits.to_word()).read() };
    word::kind(header).unwrap()
}

#[test]
fn a_slice_is_the_same_as_a_plain_copy_of_its_bits() {
    const LONG: usize = 8 * (heap_binary::MAX_BYTES + 1);
    let bytes = Vec::from_iter((0..160).map(|index| (index * 37 + 131) as u8));
    // Bit by bit, so that it shares nothing with the code under test.
    let copy = |start: usize, len: usize| {
        let bit = |at: usize| bytes[at / 8] >> (7 - at % 8) & 1;
        let field = |at: usize| {
            let width = (start + len - at).min(8);
            format!("{}:{width}", (at..at + width).fold(0, |field, at| field << 1 | bit(at)))
        };
        format!("<<{}>>", joined((start..start + len).step_by(8).map(field)))
    };
    // In bits: where the source starts in its buffer, and what it has before the slice and after it.
    let places = [(0, 0, 0), (0, 0, 8), (0, 8, 0), (0, 3, 0), (0, LONG, 0), (0, LONG + 3, 5)];
    let views = [(16, LONG, 0), (16, 0, LONG), (5, LONG, 0), (5, LONG + 3, 0)];
    for mut program in Program::each_way() {
        let mut kinds = HashSet::new();
        for len in [0, 1, 7, 8, 9, 63, 64, 65].map(|bytes| 8 * bytes).into_iter().chain([13]) {
            let function = define(&program, |b, [source, before, size], failed| {
                let (cell, failed) = (b.match_start(source, None), Some(failed));
                let segments = [
                    (Segment::Bits(len), None),
                    (Segment::Bits(1), Some(size)),
                    (Segment::All(1), None),
                ];
                let mut slices = Vec::new();
                for (segment, size) in segments {
                    b.match_seek(cell, before);
                    slices.extend([b.match_take(cell, segment, size, failed), b.match_left(cell)]);
                }
                b.match_seek(cell, before);
                slices.push(b.match_rest(cell));
                b.tuple(&slices)
            });
            for (start, before, after) in places.into_iter().chain(views) {
                let total = before + len + after;
                let task = Task::start(&program.engine, &mut program.process, function, |scope| {
                    let source = match start {
                        0 => term(scope, &copy(0, total)),
                        _ => scope.slice_bits(scope.binary(&bytes)?, start, total)?,
                    };
                    kinds.insert(kind(source));
                    Ok(vec![source, scope.term(before)?, scope.term(len)?])
                });
                let [slice, rest] = [len, len + after].map(|len| copy(start + before, len));
                let expected = format!("{{{slice},{after},{slice},{after},{rest},0,{rest}}}");
                let case = format!("{len} bits at {:?}", (start, before, after));
                assert_gives(&mut program, task.unwrap(), &case, |scope| term(scope, &expected));
            }
        }
        assert_eq!(kinds, [Kind::HeapBinary, Kind::RefcBinary, Kind::SubBinary].into());
    }
}

#[test]
fn a_map_of_constant_keys_is_the_one_that_the_runtime_builds() {
    // Atoms are made in this order, so their numbers do not follow their spelling.
    let mixed = |len: i32| {
        joined(
            (0..len).rev().map(|n| if n % 2 == 0 { format!("k{n}") } else { (9 - n).to_string() }),
        )
    };
    let lists = [
        "",
        "a",
        "zebra,apple,true,mango,false,long_prefix_b,long_prefix_a",
        "3,-1,2,0",
        "[],b,{},1,a,-7",
        "a,b,a",
        "1,1,1",
        "b,1.0,1,{a},<<1>>",
        &mixed(32),
        &mixed(33),
        &format!("{},k0", mixed(32)),
    ];
    for mut program in Program::each_way() {
        for (list, in_handler) in lists.into_iter().flat_map(|list| [(list, false), (list, true)]) {
            let keys = Vec::from_iter(list.split_terminator(','));
            let function = define(&program, |b, [param], failed| {
                // The map is built where an exception has been caught, and where another would be.
                if in_handler {
                    let [first, second] = [(); 2].map(|()| b.handler_block());
                    b.set_handler(Some(first));
                    b.raise(param, param, None);
                    b.switch_to(second);
                    b.jump(failed, &[]);
                    b.switch_to(first);
                    b.set_handler(Some(second));
                }
                let entries = Vec::from_iter(keys.iter().zip(0..).map(|(key, index)| {
                    let index = b.small(index);
                    [constant(&program, b, key), b.cons(index, param)]
                }));
                let map = b.map(&entries);
                let found = entries.iter().map(|entry| b.map_get(entry[0], map, None));
                let parts = Vec::from_iter(found.chain([map]));
                b.tuple(&parts)
            });
            let task = program.start(function, "[[x]]");
            assert_gives(&mut program, task, list, |scope| {
                let value = |index: usize| term(scope, &format!("[{index},x]"));
                let entries = keys.iter().zip(0..).map(|(key, at)| [term(scope, key), value(at)]);
                let map = scope.term(scope.map(&Vec::from_iter(entries)).unwrap()).unwrap();
                let last = |key| value(keys.iter().rposition(|other| other == key).unwrap());
                scope.tuple(&Vec::from_iter(keys.iter().map(last).chain([map]))).unwrap()
            });
        }
    }
}

#[test]
fn a_host_function_tail_calls_a_function_of_any_arity() {
    for mut program in Program::each_way() {
        for arity in [0, 1, 3, 4, 9] {
            let params = joined((0..arity).map(|index| format!("v{index}")));
            program = program.with(&format!(
                "function @code{arity}/{arity}\nb0({params}):\n v9 = tuple `ok`, {params}\n return v9"
            ));
            let host = program.engine.host("host", arity, |call, args| {
                Ok(call.scope().tuple(&[&[Term::OK], args].concat())?)
            });
            for callee in [program.id(&format!("code{arity}")), host.unwrap()] {
                let spread = program.engine.host("spread", 1, move |call, args| {
                    Err(call.tail_call(callee, &args[0].to::<Vec<Term<'_>>>()?))
                });
                let main = define(&program, |b, [list], _| {
                    let result = b.call(spread.unwrap(), &[list]);
                    b.cons(result, list)
                });
                let args = String::from_iter((0..arity).map(|index| format!(",{{{index}}}")));
                let list = format!("[[{}]]", args.trim_start_matches(','));
                // The second call finds the callee compiled.
                for _ in 0..2 {
                    assert_eq!(call(&mut program, main, &list), format!("[{{ok{args}}}{args}]"));
                }
                let mut task = program.start(main, "[[1, 2]]");
                let wrong = runtime::Error::WrongLength { expected: arity.into() };
                assert_eq!(program.settle(&mut task), Err(wrong.into()));
            }
        }
    }
}

#[test]
fn a_host_function_tail_calls_a_closure_and_a_wrong_fun_raises_in_its_caller() {
    let text = "
        function @main/2
        b0(v0, v1):
          v2 = tuple v0
          switch v0 case `none` b1 case `one` b2 case `many` b3 else b4(v0)
        b1:
          v3 = closure @six/6 v2, `b`, `c`, `d`, `e`, v2
          jump b4(v3)
        b2:
          v4 = closure @three/3 v2, `c`
          jump b4(v4)
        b3:
          v5 = closure @six/6 v2, `f`
          jump b4(v5)
        b4(v6):
          v7 = call @onward/2 v6, v1 catch b5
          v8 = cons v7, v2
          return v8
        b5(v9, v10, v11):
          v12 = element `1`, v10 else b6(v10)
          exact_eq v12, `badarity` else b6(v10)
          v13 = element `2`, v10
          v14 = element `1`, v13
          exact_eq v14, v6 else b6(v10)
          v15 = element `2`, v13
          v16 = tuple v12, v15
          return v16
        b6(v17):
          return v17
        function @three/3
        b0(v0, v1, v2):
          v3 = tuple v0, v1, v2
          return v3
        function @six/6
        b0(v0, v1, v2, v3, v4, v5):
          v6 = tuple v0, v1, v2, v3, v4, v5
          return v6";
    let cases = [
        ("[none, []]", "[{{none},b,c,d,e,{none}}|{none}]"),
        ("[one, [{1}]]", "[{{1},{one},c}|{one}]"),
        ("[many, [1, 2, 3, {4}]]", "[{1,2,3,{4},{many},f}|{many}]"),
        ("[one, []]", "{badarity,[]}"),
        ("[many, [1, 2, 3, 4, {5}]]", "{badarity,[1,2,3,4,{5}]}"),
        ("[{a}, [1]]", "{badfun,{a}}"),
        ("[7, []]", "{badfun,7}"),
        ("[fun m:f/1, [1]]", "undef"),
    ];
    for program in Program::each_way() {
        let onward = program.engine.host("onward", 2, |call, args| {
            Err(call.tail_call_fun(args[0], &args[1].to::<Vec<Term<'_>>>()?))
        });
        onward.unwrap();
        let mut program = program.with(text);
        for (args, expected) in [cases; 2].concat() {
            assert_eq!(program.call("main", args), expected, "for {args} in {:?}", program.engine);
        }
    }
}

#[test]
fn an_endless_chain_of_tail_calls_of_host_functions_yields() {
    let text = "
        function @by_function/0
        b0:
          v0 = call @spin/0
          return v0
        function @by_fun/0
        b0:
          v0 = closure @spin_fun/1
          v1 = call @spin_fun/1 v0
          return v1
        function @by_code/0
        b0:
          v0 = closure @by_code/0
          tail_call @onward/2 v0, `[]`";
    /// Ends a chain that does not yield, so that the test fails and does not hang.
    fn count<'h>(call: &mut term_codegen::Call<'_, 'h>) -> Result<(), term_codegen::Stop<'h>> {
        let left = call.state::<u32>().unwrap();
        left.checked_sub(1).map(|less| *left = less).ok_or(term_codegen::Stop::abort())
    }
    for program in Program::each_way() {
        let spin = program.engine.host("spin", 0, |call, _| {
            count(call)?;
            Err(call.tail_call(call.function(), &[]))
        });
        let spin_fun = program.engine.host("spin_fun", 1, |call, args| {
            count(call)?;
            Err(call.tail_call_fun(args[0], args))
        });
        let onward = program.engine.host("onward", 2, |call, args| {
            count(call)?;
            Err(call.tail_call_fun(args[0], &[]))
        });
        spin.and(spin_fun).and(onward).unwrap();
        let mut program = program.with(text);
        for name in ["by_function", "by_fun", "by_code"] {
            let (mut task, mut left) = (program.start(program.id(name), "[]"), 100_000u32);
            // Each of these runs may make a quantum of calls.
            let mut runs_with_calls = 0;
            for _ in 0..10 {
                let before = left;
                assert_eq!(
                    task.run(&mut program.process, &mut left),
                    Ok(Outcome::Yielded),
                    "{name}"
                );
                runs_with_calls += usize::from(left < before);
                if runs_with_calls == 2 {
                    break;
                }
            }
            assert_eq!(runs_with_calls, 2, "{name}");
            assert!(task.calls(&mut program.process, 9).unwrap().len() <= 2, "{name}");
            task.cancel(&mut program.process).unwrap();
        }
    }
}

#[test]
fn a_frame_of_about_a_thousand_words_waits_for_a_deep_recursion() {
    // Native code nests calls up to 1,024 words of frames.
    for live in [1000, 1100] {
        let numbers = 2..2 + live;
        let cells = numbers.clone().map(|n| format!("v{n} = cons `{n}`, v0\n"));
        let text = format!(
            "function @main/1
             b0(v0):
               {}
               v1 = call @depth/1 v0
               v9999 = tuple v1, {}
               return v9999
             function @depth/1
             b0(v0):
               gt v0, `0` else b1
               v1 = sub v0, `1`
               v2 = call @depth/1 v1
               v3 = add v2, `1`
               return v3
             b1:
               return v0",
            String::from_iter(cells),
            joined(numbers.clone().map(|n| format!("v{n}"))),
        );
        let expected = |depth| {
            format!("{{{depth},{}}}", joined(numbers.clone().map(|n| format!("[{n}|{depth}]"))))
        };
        // Under stress every call collects the whole frame, so the recursion is short there.
        check(&text, &[("[2]", &expected(2))]);
        for options in lowered() {
            let mut program = Program::new(options, Default::default()).with(&text);
            for depth in [0, 3000, 3000] {
                assert_eq!(program.call("main", &format!("[{depth}]")), expected(depth));
            }
        }
    }
}
