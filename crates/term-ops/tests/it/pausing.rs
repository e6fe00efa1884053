//! Long calls report their work, and keep to their quantum.

use runtime::{Heap, Term};
use term_ops::{Builtin, Context, Step, erlang, maps};

use crate::{parse, spawn};

const LEN: usize = if cfg!(termheap_slow) { 1000 } else { 3000 };
const QUANTUM: usize = 64;

/// Long arguments for each function that can pause.
fn arguments<'h>(heap: &Heap<'h>, builtin: &Builtin) -> Vec<Term<'h>> {
    let list = heap.list_from_iter(0..LEN).unwrap();
    let text = heap.binary(&b"one two, ".repeat(LEN)).unwrap();
    let deep = (0..LEN).fold(text, |inner, _| heap.list(&[inner, 7u8.into()]).unwrap());
    let mut arguments = match builtin.name() {
        "length" | "reverse" | "++" | "append" | "--" | "subtract" => vec![list, list],
        "member" => vec![Term::OK, list],
        "keyfind" | "keymember" | "keysearch" => vec![Term::OK, 1u8.into(), list],
        "match" => vec![text, parse(heap, "<<\"three\">>"), Term::NIL],
        "matches" => vec![text, parse(heap, "[<<\"two\">>,<<\" \">>]"), Term::NIL],
        "split" if builtin.arity() == 2 => vec![text, parse(heap, "<<\"!\">>")],
        "split" => vec![text, parse(heap, "<<\" \">>"), parse(heap, "[global,trim]")],
        _ => vec![deep],
    };
    arguments.truncate(builtin.arity());
    arguments
}

#[test]
fn steps_keep_to_the_quantum_and_add_up_to_linear_work() {
    for builtin in Builtin::all().iter().filter(|builtin| builtin.can_pause()) {
        spawn().enter(|scope| {
            let (cx, arguments) = (Context::new(scope), arguments(scope, builtin));
            let expected = builtin.call(&cx, &arguments).unwrap();
            let at_once = cx.take_work();
            assert!((LEN / 2..20 * LEN).contains(&at_once), "{builtin}: {at_once}");
            let (mut step, mut total) = (builtin.start(&cx, &arguments, QUANTUM).unwrap(), 0);
            while let Step::Paused(state) = step {
                let work = cx.take_work();
                assert!(work <= 2 * QUANTUM, "{builtin}: {work}");
                total += work.max(1);
                step = term_ops::resume(&cx, state, QUANTUM).unwrap();
            }
            assert!((at_once / 4..3 * at_once).contains(&total), "{builtin}: {total}, {at_once}");
            assert_eq!(step, Step::Done(expected), "{builtin}");
        });
    }
}

#[test]
fn work_grows_with_the_operands() {
    spawn().enter(|scope| {
        let cx = Context::new(scope);
        let work_of_squaring = |bits: u16| {
            let power = erlang::bsl(&cx, 1u8.into(), bits.into()).unwrap();
            cx.take_work();
            erlang::mul(&cx, power, power).unwrap();
            cx.take_work()
        };
        assert_eq!(work_of_squaring(3), 0);
        assert!(work_of_squaring(30_000) > 20 * work_of_squaring(3000));
    });
}

#[test]
fn a_forged_state_is_an_error_or_some_term() {
    let mut process = spawn();
    process.enter(|scope| {
        let cx = Context::new(scope);
        let parts =
            parse(scope, "{[],0,3,-1,99999999999999999999,<<1,2,3>>,[{1}|2],[<<1>>,2],#{1 => a},4294967295,9223372036854775807}");
        let (parts, mut seed, mut errors) = (parts.as_tuple().unwrap(), 1u32, 0);
        for attempt in 0..if cfg!(termheap_slow) { 500 } else { 5000 } {
            let mut state = vec![Term::from((attempt % 15) as u8)];
            state.extend((0..[2, 3, 7][attempt / 15 % 3]).map(|_| {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                parts[(seed >> 16) as usize % parts.len()]
            }));
            errors += usize::from(term_ops::resume(&cx, scope.tuple(&state).unwrap(), 0).is_err());
        }
        assert!(errors > 400);
    });
    process.verify().unwrap();
}

#[test]
fn a_map_iterator_survives_collections() {
    let mut process = spawn();
    process.enter(|scope| {
        let map = scope.map_from_iter((0..100).rev().map(|key| (key, -key))).unwrap();
        scope.set_suspended(Some(maps::iterator(&Context::new(scope), map.into()).unwrap()));
    });
    for expected in 0..=100 {
        process.collect().unwrap();
        process.enter(|scope| {
            let next = maps::next(&Context::new(scope), scope.suspended().unwrap()).unwrap();
            let Ok((key, value, rest)) = next.to::<(i32, i32, Term<'_>)>() else {
                return assert_eq!((expected, next.as_atom()), (100, Some("none")));
            };
            assert_eq!((key, value), (expected, -expected));
            scope.set_suspended(Some(rest));
        });
    }
}
