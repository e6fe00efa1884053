//! Calls of every kind, and host functions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use runtime::{Error::WrongFrame, Term};
use term_codegen::{
    Comparison, Compile, EngineOptions, Error, Operator, Outcome, Stop, Task, Type,
};

use crate::support::{Program, check, lowered, stressed};

pub(crate) const FIBONACCI: &str = "
    function @main/1
    b0(v0):
      ge v0, `2` else b1
      v1 = sub v0, `1`
      v2 = call @main/1 v1
      v3 = sub v0, `2`
      v4 = call @main/1 v3
      v5 = add v2, v4
      return v5
    b1:
      return v0";

#[test]
fn recursion_gives_its_result() {
    check(FIBONACCI, &[("[0]", "0"), ("[12]", "144"), ("[5.0]", "5.0"), ("[a]", "error:badarith")]);
}

#[test]
fn closures_get_their_captured_values_and_bad_calls_raise() {
    let text = "
        function @main/2
        b0(v0, v1):
          v2 = tuple v0
          v3 = closure @inner/5 v2, `b`, `c`
          switch v1 case `call` b1 case `tail` b2 case `few` b3 case `atom` b4 else b5
        b1:
          v4 = call_fun `1`, `2`, v3
          v5 = cons v4, v2
          return v5
        b2:
          tail_call_fun `3`, `4`, v3
        b3:
          v6 = call_fun `1`, v3 catch b6
          return v6
        b4:
          tail_call_fun v0
        b5:
          tail_call @apply/2 v3, v1
        b6(v7, v8, v9):
          v10 = element `1`, v8
          return v10
        function @inner/5
        b0(v0, v1, v2, v3, v4):
          v5 = tuple v0, v1, v2, v3, v4
          return v5";
    check(
        text,
        &[
            ("[a, call]", "[{1,2,{a},b,c}|{a}]"),
            ("[a, tail]", "{3,4,{a},b,c}"),
            ("[a, few]", "badarity"),
            ("[a, atom]", "error:{badfun,a}"),
            ("[fun m:f/0, atom]", "error:undef"),
            ("[a, [5, 6]]", "{5,6,{a},b,c}"),
            ("[a, [5 | 6]]", "error:badarg"),
        ],
    );
}

#[test]
fn hundreds_of_arguments_and_live_values_cross_calls_and_yields() {
    // Without the passes each resume point has every value, which only takes long.
    for mut program in
        lowered().into_iter().map(|options| Program::new(options.quantum(0), stressed()))
    {
        let engine = program.engine.clone();
        let [main, turn] =
            [("main", 0), ("turn", 255)].map(|(name, arity)| engine.declare(name, arity).unwrap());
        let mut b = engine.builder(turn).unwrap();
        let (mut args, done) =
            ((0..255).map(|index| b.param(index)).collect::<Vec<_>>(), b.block(&[]));
        let (all, one) = (b.tuple(&args[1..]), b.small(1));
        b.compare(Comparison::Ge, args[0], one, done);
        args[0] = b.arithmetic(Operator::Sub, args[0], one, None);
        args[1..].rotate_left(1);
        b.tail_call(turn, &args);
        b.switch_to(done);
        b.ret(all);
        engine.define(b.finish().unwrap()).unwrap();

        let mut b = engine.builder(main).unwrap();
        let boxed = (0..300).map(|number| {
            let (small, int, float) = (b.small(number), b.int(number), b.float(number as f64));
            (
                b.tuple(&[small]),
                b.arithmetic(Operator::Add, int, int, None),
                b.arithmetic(Operator::Add, float, float, None),
            )
        });
        let live: Vec<_> = boxed.collect();
        let args: Vec<_> =
            [b.small(3)].into_iter().chain(live[..254].iter().map(|row| row.0)).collect();
        let mut parts = vec![b.call(turn, &args)];
        parts.extend(live.iter().map(|row| row.0));
        live[..10]
            .iter()
            .for_each(|&(_, int, float)| parts.extend([b.box_number(int), b.box_number(float)]));
        let result = b.tuple(&parts);
        b.ret(result);
        engine.define(b.finish().unwrap()).unwrap();

        let turned: Vec<_> = (0..254).map(|index| format!("{{{}}}", (index + 3) % 254)).collect();
        let numbers = (0..10).map(|n| format!("{0},{0}.0", 2 * n));
        let kept: Vec<_> = (0..300).map(|n| format!("{{{n}}}")).chain(numbers).collect();
        let task = program.start(main, "[]");
        assert_eq!(
            program.finish(task),
            format!("{{{{{}}},{}}}", turned.join(","), kept.join(","))
        );
    }
}

#[test]
fn variables_become_the_parameters_that_a_loop_needs() {
    for mut program in Program::each_way() {
        let main = program.engine.declare("main", 1).unwrap();
        let mut b = program.engine.builder(main).unwrap();
        let [n, list, fixed] = [(); 3].map(|()| b.variable(Type::Term));
        let ([head, done], param, nil, one) =
            ([(); 2].map(|()| b.block(&[])), b.param(0), b.nil(), b.small(1));
        [(n, param), (list, nil), (fixed, param)]
            .into_iter()
            .for_each(|(variable, value)| b.set(variable, value));
        b.jump(head, &[]);
        b.switch_to(head);
        let [count, rest] = [n, list].map(|variable| b.get(variable));
        b.compare(Comparison::Ge, count, one, done);
        let (less, longer) = (b.arithmetic(Operator::Sub, count, one, None), b.cons(count, rest));
        b.set(n, less);
        b.set(list, longer);
        b.jump(head, &[]);
        b.switch_to(done);
        let both = [fixed, list].map(|variable| b.get(variable));
        let pair = b.tuple(&both);
        b.ret(pair);
        let function = b.finish().unwrap();
        assert!(function.to_string().contains("b1(v1, v2):\n"), "{function}");
        program.engine.define(function).unwrap();
        let task = program.start(main, "[3]");
        assert_eq!(program.finish(task), "{3,[1,2,3]}");
    }
}

#[test]
fn a_function_is_defined_at_its_first_call_or_raises() {
    let text =
        "function @main/1\nb0(v0):\n v1 = call @late/1 v0\n v2 = call @never/1 v1\n return v2";
    check(text, &[("[1]", "error:undef")]);
    for program in Program::each_way() {
        let hook = program.engine.on_undefined(|call, args| {
            if call.engine().name(call.function()) != Some("late") {
                return Err(Stop::error(args[0]));
            }
            let late = call
                .engine()
                .parse("function @late/1\nb0(v0):\n v1 = tuple v0\n return v1")?
                .remove(0);
            call.engine().define(late)?;
            Err(call.tail_call(call.function(), args))
        });
        hook.unwrap();
        let mut program = program.with(text);
        assert_eq!(
            [program.call("main", "[[a]]"), program.call("main", "[b]")],
            ["error:{[a]}", "error:{b}"]
        );
    }
}

#[test]
fn a_fun_with_no_function_goes_to_the_host() {
    for program in Program::each_way() {
        let both =
            program.engine.host("both", 2, |call, args| Ok(call.scope().tuple(args)?)).unwrap();
        program.engine.on_unknown_fun(both).unwrap();
        let mut program =
            program.with("function @main/1\nb0(v0):\n v1 = call_fun `7`, v0\n return v1");
        assert_eq!(program.call("main", "[fun m:f/1]"), "{fun m:f/1,[7]}");
    }
}

#[test]
fn a_host_function_is_entered_again_with_its_arguments_and_state() {
    for program in Program::each_way() {
        let slow = program.engine.host("slow", 1, |call, args| {
            let left = call.state::<u8>().unwrap();
            *left -= 1;
            match *left {
                0 => Ok(args[0]),
                1 => Err(Stop::again()),
                _ => Err(Stop::suspend()),
            }
        });
        let slow = slow.unwrap();
        let mut program = program.with("function @main/1\nb0(v0):\n v1 = tuple v0\n v2 = call @slow/1 v1 at 9\n v3 = cons v2, v0\n return v3");
        let (main, mut left, mut suspensions) = (program.id("main"), 4u8, 0);
        let mut task = program.start(main, "[[x]]");
        loop {
            match task.run(&mut program.process, &mut left).unwrap() {
                Outcome::Suspended => {
                    assert_eq!(
                        task.calls(&mut program.process, 5).unwrap(),
                        [(slow, 0), (main, 9)]
                    );
                    suspensions += 1;
                }
                Outcome::Yielded => {}
                _ => break,
            }
            program.process.collect().unwrap();
        }
        assert_eq!((program.register(0), suspensions, left), ("[{[x]},x]".into(), 2, 0));
        assert_eq!(task.run(&mut program.process, &mut ()), Err(Error::Ended));
    }
}

#[test]
fn a_leaf_may_fail_or_abort_but_not_suspend() {
    let text = "function @main/1\nb0(v0):\n v1 = leaf @leaf/1 v0 else b1\n return v1\nb1:\n return `failed`";
    for program in Program::each_way() {
        let leaf = program.engine.host("leaf", 1, |_, args| match args[0].as_atom() {
            Some("raise") => Err(Stop::error(args[0])),
            Some("abort") => Err(Stop::abort()),
            Some("suspend") => Err(Stop::suspend()),
            _ => Ok(Term::OK),
        });
        leaf.unwrap();
        let mut program = program.with(text);
        assert_eq!(
            ["[1]", "[raise]", "[abort]"].map(|args| program.call("main", args)),
            ["ok", "failed", "Aborted"]
        );
        let mut task = program.start(program.id("main"), "[suspend]");
        assert_eq!(program.settle(&mut task), Err(Error::NotLeaf));
    }
}

#[test]
fn work_that_a_host_function_charges_makes_the_task_yield() {
    let text = "function @main/1\nb0(v0):\n ne v0, `0` else b1\n leaf @work/0\n v1 = sub v0, `1`\n tail_call @main/1 v1\nb1:\n return v0";
    for options in lowered() {
        let program = Program::new(options.quantum(1000), Default::default());
        program
            .engine
            .host("work", 0, |call, _| {
                call.charge(1000);
                Ok(Term::OK)
            })
            .unwrap();
        let mut program = program.with(text);
        let mut task = program.start(program.id("main"), "[20]");
        assert_eq!(program.settle(&mut task).unwrap(), (Outcome::Returned, 10));
        assert!((10_000..10_100).contains(&task.work()));
    }
}

#[test]
fn a_panic_of_a_host_function_comes_out_of_the_run() {
    for options in lowered() {
        let program = Program::new(options, Default::default());
        program.engine.host("bug", 0, |_, _| std::panic::resume_unwind(Box::new(7u8))).unwrap();
        let mut program = program.with("function @main/0\nb0:\n v0 = leaf @bug/0\n return v0");
        let mut task = program.start(program.id("main"), "[]");
        let panic = catch_unwind(AssertUnwindSafe(|| program.settle(&mut task))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&7u8));
        assert_eq!(program.settle(&mut task), Err(Error::Ended));
        program.process.collect().unwrap();
    }
}

#[test]
fn safe_code_cannot_reach_the_frames_of_a_task() {
    fn meddle(scope: &runtime::Scope<'_>) {
        let stack = scope.stack();
        assert_eq!(
            [stack.pop_frame(), stack.push_frame(1, 1), stack.replace_frame(0, 0)],
            [Err(WrongFrame); 3]
        );
        assert!(
            stack.set_raw(0, 1).is_err()
                && stack.get(0).is_err()
                && stack.frames(9).unwrap().is_empty()
        );
        stack.cut(runtime::StackMark(0));
        stack.shrink();
    }
    let text = "function @main/1\nb0(v0):\n call @meddle/0\n call @meddle/0\n return v0";
    for program in Program::each_way() {
        program
            .engine
            .host("meddle", 0, |call, _| {
                meddle(call.scope());
                Ok(Term::OK)
            })
            .unwrap();
        let mut program = program.with(text);
        let (main, mut other) = (program.id("main"), program.engine.runtime().spawn().unwrap());
        program.process.enter(|scope| scope.stack().push([Term::TRUE], [5])).unwrap();
        let mut task = program.start(main, "[{a}]");
        assert!(
            Task::start(&program.engine, &mut program.process, main, |_| Ok(vec![Term::NIL]))
                .is_err()
        );
        assert_eq!(task.run(&mut other, &mut ()), Err(runtime::Error::WrongOwner.into()));
        while {
            program.process.enter(meddle);
            program.process.hibernate().unwrap();
            task.run(&mut program.process, &mut ()).unwrap() == Outcome::Yielded
        } {}
        assert_eq!(program.register(0), "{a}");
        program.start(main, "[1]").cancel(&mut program.process).unwrap();
        program.process.enter(|scope| assert_eq!(scope.stack().pop(), Ok(([Term::TRUE], [5]))));
    }
}

#[test]
fn threads_share_an_engine_and_a_task_moves_between_them() {
    let options = EngineOptions::default().quantum(50).compile(Compile::WhenHot(100));
    let program = Program::new(options, Default::default()).with(FIBONACCI);
    let (engine, main) = (&program.engine, program.id("main"));
    let run = || {
        let mut process = engine.runtime().spawn().unwrap();
        let mut task = Task::start(engine, &mut process, main, |_| Ok(vec![17u8.into()])).unwrap();
        let mut step = || task.run(&mut process, &mut ()).unwrap() == Outcome::Yielded;
        while std::thread::scope(|threads| {
            threads.spawn(|| (0..20).all(|_| step())).join().unwrap()
        }) {}
        process.enter(|scope| scope.registers().get(0).unwrap().as_i64())
    };
    std::thread::scope(|threads| {
        assert_eq!(
            [threads.spawn(run), threads.spawn(run)].map(|thread| thread.join().unwrap()),
            [Some(1597); 2]
        )
    });
}

#[test]
fn calls_use_up_the_quantum_though_each_pauses_to_collect() {
    const CHAIN: &str = "function @main/1\nb0(v0):\n exact_ne v0, `0` else b1\n \
        v1 = sub v0, `1`\n tail_call @other/1 v1\nb1:\n return v0\n\
        function @other/1\nb0(v0):\n tail_call @main/1 v0";
    for options in lowered() {
        let mut program = Program::new(options.quantum(10), stressed()).with(CHAIN);
        let mut task = program.start(program.id("main"), "[50]");
        let (outcome, yields) = program.settle(&mut task).unwrap();
        assert_eq!(outcome, Outcome::Returned);
        assert!((9..=11).contains(&yields), "{yields} with {options:?}");
    }
}
