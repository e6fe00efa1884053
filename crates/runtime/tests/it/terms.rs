//! Building, reading, comparing and printing terms.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};

use runtime::{Error, ExternalId, Fun, FunOrigin, Limit, Result, Scope, Term, View};

use crate::support::with_runtime;

fn in_scope(test: impl for<'h> FnOnce(&Scope<'h>) -> Result<()>) {
    with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.enter(test)?;
        process.verify()
    });
}

#[test]
fn integers_have_one_form_and_convert_exactly() {
    in_scope(|scope| {
        for power in 0..127 {
            for value in
                [-1, 0, 1].map(|offset| (1i128 << power) + offset).map(|n| [n, -n]).concat()
            {
                let term = scope.term(value)?;
                assert_eq!((term.to()?, term.to_string()), (value, value.to_string()));
                assert_eq!(term.as_i64(), value.try_into().ok());
                assert_eq!(term.to::<u32>().ok(), value.try_into().ok());
                let half = 1i128 << (usize::BITS - 5);
                assert_eq!(
                    scope.copy_words(term, Default::default())? == 0,
                    (-half..half).contains(&value)
                );
            }
        }
        assert_eq!(scope.term(i128::MIN)?.to(), Ok(i128::MIN));
        assert_eq!(scope.term(u128::MAX)?.to(), Ok(u128::MAX));
        assert_eq!(scope.integer_from_bytes(true, &[0; 40])?.as_i64(), Some(0));
        let mut largest = vec![0xff; 4_194_240 / 8];
        assert_eq!(
            scope
                .integer_from_bytes(false, &largest)?
                .to::<runtime::Integer<'_>>()?
                .magnitude_bits(),
            4_194_240
        );
        largest.push(1);
        let refused = scope.integer_from_bytes(false, &largest);
        assert!(matches!(refused, Err(Error::LimitExceeded { limit: Limit::IntegerBits, .. })));
        Ok(())
    });
}

#[test]
fn values_convert_both_ways() {
    in_scope(|scope| {
        let term = scope.term((true, 'é', "text", vec![1.5, 2.5], (), scope.pid()))?;
        assert_eq!(term.to(), Ok((true, 'é', "text", vec![1.5, 2.5], (), scope.pid())));
        assert_eq!(term.to::<(u8,)>(), Err(Error::WrongType { expected: "a tuple of 1" }));
        assert!(scope.cons(Term::NIL, Term::OK)?.to::<Vec<Term<'_>>>().is_err());
        assert!(scope.binary(&[0xff])?.to::<String>().is_err());
        assert_eq!(scope.term(f64::NAN), Err(Error::NotFinite));
        assert_eq!(scope.set_element(term, 1, Term::OK)?.to_string().get(..9), Some("{true,ok,"));
        assert_eq!(
            scope.set_element(term, 6, Term::OK),
            Err(Error::OutOfRange { index: 6, len: 6 })
        );
        assert_eq!(term.as_tuple().map(|elements| elements[1]), Some('é'.into()));
        Ok(())
    });
}

/// Yields `len` integers and claims to yield `claimed`.
struct Liar(std::ops::Range<u8>, usize);

impl Iterator for Liar {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1, Some(self.1))
    }
}

#[test]
fn iterators_may_allocate_lie_or_panic() {
    in_scope(|scope| {
        let floats = || (0..3).map(|n| scope.term([f64::from(n)]));
        assert_eq!(scope.tuple_from_iter(floats())?.to_string(), "{[0.0],[1.0],[2.0]}");
        let unsized_list = scope.list_from_iter_with_tail(floats().filter(|_| true), Term::OK)?;
        assert_eq!(unsized_list.to_string(), "[[0.0],[1.0],[2.0]|ok]");
        assert_eq!(scope.list_from_iter_with_tail(floats(), Term::OK)?, unsized_list);

        let before = scope.stats();
        for (len, expected) in [(3, 2), (3, 4), (3, 0), (0, 3), (200, 5000)] {
            let lied = Err(Error::WrongLength { expected });
            assert_eq!(scope.tuple_from_iter(Liar(0..len, expected)), lied);
            assert_eq!(scope.list_from_iter(Liar(0..len, expected)), lied);
        }
        assert_eq!(scope.stats(), before);
        let too_wide = scope.tuple_from_iter(Liar(0..1, 1 << 24));
        assert!(matches!(too_wide, Err(Error::LimitExceeded { limit: Limit::Arity, .. })));

        let panics =
            || floats().chain(std::iter::once_with(|| std::panic::resume_unwind(Box::new(()))));
        assert!(catch_unwind(AssertUnwindSafe(|| scope.tuple_from_iter(panics()))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| scope.list_from_iter(panics()))).is_err());
        Ok(())
    });
}

/// One term of every type, and close neighbours, in key order.
fn ascending<'h>(
    scope: &Scope<'h>,
    port: runtime::Port,
    pid: runtime::Pid,
) -> Result<Vec<Term<'h>>> {
    let (runtime, atom) = (scope.runtime(), |name| scope.atom(name));
    let [zz, aa] = [runtime.atom("zz")?, runtime.atom("aa")?];
    let closure = runtime.define_fun(aa, zz, 1, 1, 7)?;
    let record = runtime.define_record(aa, zz, true, &[zz, aa])?;
    let external = |id| scope.external(atom("far@away")?, 9, id);
    let map = |entries: [(u8, f64); 2]| scope.term(scope.map_from_iter(entries));
    let large =
        |last: u8| scope.term(scope.map_from_iter((0..40).map(|key| (key, last * (key / 39)))));
    [
        scope.term(-(1i128 << 100) - 1),
        scope.term(-(1i128 << 100)),
        scope.term(-(1i128 << 62)),
        scope.term(0),
        scope.term(1),
        scope.term(1u128 << 62),
        scope.term(1u128 << 100),
        scope.term((1u128 << 100) + 1),
        scope.term(-1.0),
        scope.term(-0.0),
        scope.term(0.0),
        atom("a_long_name_1"),
        atom("a_long_name_1\0"),
        atom("a_long_name_2"),
        atom("a_very_much_longer_name_1"),
        atom("a_very_much_longer_name_2"),
        scope.term(aa),
        scope.term(zz),
        atom("é"),
        scope.reference_from_number(1 << 40),
        external(ExternalId::Reference(runtime::ReferenceNumbers::new(&[1, 2]).unwrap())),
        scope.fun(closure, &[Term::TRUE]),
        scope.fun(closure, &[Term::NIL]),
        scope.fun(runtime.define_export(aa, zz, 1, 0)?, &[]),
        scope.term(port),
        external(ExternalId::Port(1)),
        scope.term(pid),
        external(ExternalId::Pid { id: 1, serial: 0 }),
        scope.term(()),
        scope.term((9,)),
        scope.term((1, 2)),
        scope.term((1, 2.0)),
        scope.record(record, &[Term::OK, Term::OK]),
        scope.record(record, &[Term::OK, Term::NIL]),
        map([(1, 9.0), (2, 9.0)]),
        map([(1, 1.0), (3, 1.0)]),
        map([(1, 1.0), (3, 2.0)]),
        large(1),
        large(2),
        Ok(Term::NIL),
        scope.cons(1u8.into(), Term::OK),
        scope.term([1]),
        scope.term([1, 0]),
        scope.term([2]),
        scope.term(""),
        scope.slice_bits(scope.term("a")?, 0, 7),
        scope.term("a"),
        scope.term("a\0"),
        scope.term("a".repeat(64)),
        scope.term("a".repeat(100)),
    ]
    .into_iter()
    .collect()
}

#[test]
fn order_equality_and_hash_agree_across_heaps() {
    in_scope(|scope| {
        let (port, hasher) = (scope.runtime().new_port()?, RandomState::new());
        let (ours, quick) = (ascending(scope, port, scope.pid())?, runtime::TermHasher::new());
        scope.runtime().spawn()?.enter(|other| {
            for (right_index, right) in ascending(other, port, scope.pid())?.into_iter().enumerate()
            {
                for (index, &left) in ours.iter().enumerate() {
                    let same = index == right_index;
                    assert_eq!(left.try_cmp(right)?, index.cmp(&right_index), "{left} and {right}");
                    assert_eq!((left == right, left.try_eq(right)?), (same, same));
                    assert_eq!(quick.hash(left)? == quick.hash(right)?, same, "{left} and {right}");
                    // Inside other terms, with something after them, and as keys.
                    let lists = (scope.term([(left, 0.5)])?, other.term([(right, 0.5)])?);
                    let maps = (
                        scope.term(scope.map(&[[left; 2]]))?,
                        other.term(other.map(&[[right; 2]]))?,
                    );
                    for (left, right) in [lists, maps] {
                        assert_eq!(
                            left.try_cmp(right)?,
                            index.cmp(&right_index),
                            "{left}, {right}"
                        );
                        assert_eq!(
                            (left == right, quick.hash(left)? == quick.hash(right)?),
                            (same, same)
                        );
                    }
                    assert_eq!(
                        hasher.hash_one(left) == hasher.hash_one(right),
                        same,
                        "{left} and {right}"
                    );
                }
            }
            Ok(())
        })
    });
}

#[test]
fn the_quick_hash_spreads_similar_keys_over_low_and_high_bits() {
    in_scope(|scope| {
        let hasher = runtime::TermHasher::new();
        let (mut low, mut high) = ([0; 64], [0; 64]);
        for number in 0..1600_u32 {
            let keys = (number, number << 16, (number, number), f64::from(number));
            for &key in scope.term(keys)?.as_tuple().unwrap() {
                low[hasher.hash(key)? as usize % 64] += 1;
                high[(hasher.hash(key)? >> 58) as usize] += 1;
            }
        }
        // Each holds 100 on average, and by chance over 200 once in far more than 10^15 runs.
        assert!(low.iter().chain(&high).all(|&count| count < 200), "{low:?} {high:?}");
        assert_ne!(hasher.hash(Term::OK)?, runtime::TermHasher::new().hash(Term::OK)?);
        Ok(())
    });
}

#[test]
fn arithmetic_order_compares_numbers_exactly_by_value() {
    in_scope(|scope| {
        for (integer, float, order) in [
            (1i128, 1.0, Ordering::Equal),
            (0, -0.0, Ordering::Equal),
            (0, -0.5, Ordering::Greater),
            (-1, -0.5, Ordering::Less),
            ((1 << 53) + 1, 2f64.powi(53), Ordering::Greater),
            (1 << 100, 2f64.powi(100), Ordering::Equal),
            (-(1 << 100) - 1, -(2f64.powi(100)), Ordering::Less),
            ((1 << 100) - 1, 2f64.powi(100), Ordering::Less),
            (1 << 100, 0.5, Ordering::Greater),
        ] {
            let (left, right) = (scope.term([integer])?, scope.term([float])?);
            assert_eq!(
                (left.arithmetic_cmp(right)?, right.arithmetic_cmp(left)?),
                (order, order.reverse())
            );
            assert!(left < right, "every integer precedes every float in key order");
        }
        let map = |key, value| scope.term(scope.map(&[[key, value]]));
        let (one, float) = (scope.term(1)?, scope.term(1.0)?);
        assert!(map(one, Term::OK)?.arithmetic_cmp(map(float, Term::OK)?)?.is_ne());
        // What follows a map's keys is compared by value again.
        let after_keys = |last| scope.term((map(scope.term([1.5])?, Term::OK), last));
        assert!(after_keys(one)?.arithmetic_cmp(after_keys(float)?)?.is_eq());
        assert!(map(Term::OK, one)?.arithmetic_cmp(map(Term::OK, float)?)?.is_eq());
        Ok(())
    });
}

#[test]
fn terms_print_as_erlang_writes_them() {
    in_scope(|scope| {
        let floats = [0.1, 100.0, 1000.0, 1230.0, 0.001, 1.0e-5, -1.5e300, 9_007_199_254_740_992.0];
        let printed = "[0.1,100.0,1.0e3,1230.0,0.001,1.0e-5,-1.5e300,9.007199254740992e15]";
        assert_eq!(scope.term(floats)?.to_string(), printed);
        let atoms =
            ["é@1", "", "Up", "end", "a'\\\n\u{1b}\u{1}\u{9b}", "ā"].map(|name| scope.atom(name));
        assert_eq!(
            scope.term(atoms)?.to_string(),
            r"[é@1,'','Up','end','a\'\\\n\e\001\233','\x{101}']"
        );

        let runtime = scope.runtime();
        let [geo, point, x] = ["geo", "point", "x"].map(|name| runtime.atom(name).unwrap());
        let record =
            scope.record(runtime.define_record(geo, point, true, &[x, geo])?, &[Term::NIL; 2])?;
        assert_eq!(record.to_string(), "#geo:point{x = [],geo = []}");
        assert_eq!(record.abbreviated(4).to_string(), "#geo...");
        assert_eq!(Term::TRUE.abbreviated(4).to_string(), "true");
        let doubled = (0..64).try_fold(Term::NIL, |half, _| scope.term((half, half)))?;
        assert_eq!(doubled.abbreviated(66).to_string(), "{".repeat(64) + "[]...");
        Ok(())
    });
}

#[test]
fn nothing_recurses_on_depth() {
    fn nest<'h>(scope: &Scope<'h>, depth: usize) -> Result<Term<'h>> {
        (0..depth).try_fold(Term::NIL, |inner, level| match level % 3 {
            0 => scope.term((inner, 0)),
            1 => scope.term([inner]),
            _ => scope.term(scope.map(&[[inner, Term::OK]])),
        })
    }
    let depth = if cfg!(termheap_slow) { 9000 } else { 300_000 };
    let test = move || {
        in_scope(|scope| {
            let (term, hasher, mut other) =
                (nest(scope, depth)?, RandomState::new(), scope.runtime().spawn()?);
            let root = other.enter(|there| there.root(there.copy_from(scope, term)))?;
            other.collect()?;
            other.enter(|there| {
                let copy = there.get(&root)?;
                assert!(copy == term && hasher.hash_one(copy) == hasher.hash_one(term));
                assert_eq!(copy.to_string().len(), 2 + depth / 3 * (4 + 2 + 9));
                Ok(())
            })
        });
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_fun_made_before_its_export_is_defined_finds_it() {
    in_scope(|scope| {
        let (runtime, name) = (scope.runtime(), scope.runtime().atom("f")?);
        let early = scope.fun(runtime.declare_export(name, name, 1)?, &[])?.to::<Fun<'_>>()?;
        assert_eq!(early.host(), 0);
        let defined = runtime.define_export(name, name, 1, 99)?;
        assert_eq!(runtime.declare_export(name, name, 1), Ok(defined));
        assert_eq!(runtime.existing_export(name, name, 1), Some(defined));
        assert_eq!((early.host(), early.definition()), (99, defined));

        let again = scope.fun(runtime.define_export(name, name, 1, 100)?, &[])?.to::<Fun<'_>>()?;
        assert_eq!((early.host(), again.host()), (99, 100));
        assert_eq!(Term::from(early), Term::from(again));
        Ok(())
    });
}

#[test]
fn a_closure_made_before_its_code_is_defined_finds_it() {
    in_scope(|scope| {
        let (runtime, name) = (scope.runtime(), scope.runtime().atom("f")?);
        let origin = FunOrigin { index: 1, old_uniq: 2, old_index: 1, uniq: [3; 16], captured: 0 };
        let early = scope.fun(runtime.declare_fun(name, 1, origin)?, &[])?.to::<Fun<'_>>()?;
        assert_eq!((early.host(), early.name()), (0, Term::UNDEFINED));
        let defined = runtime.define_fun_with_origin(name, name, 1, 7, origin)?;
        assert_eq!(
            (early.host(), early.name().as_atom(), early.definition()),
            (7, Some("f"), defined)
        );
        Ok(())
    });
}

#[test]
fn funs_and_records_keep_their_definitions() {
    in_scope(|scope| {
        let runtime = scope.runtime();
        let (module, name) = (runtime.atom("m")?, runtime.atom("f")?);
        let definition = runtime.define_fun(module, name, 2, 1, 99)?;
        assert_eq!(runtime.define_fun(module, name, 2, 1, 99)?, definition);
        let View::Fun(fun) = scope.fun(definition, &[Term::OK])?.view() else { panic!("no fun") };
        assert_eq!((fun.host(), fun.arity(), fun.captured()), (99, 2, &[Term::OK][..]));
        assert!(fun.module() == module && fun.name() == name && fun.definition() == definition);
        assert_eq!(runtime.existing_fun(module, 2, fun.origin().unwrap()), Some(definition));
        let export = runtime.define_export(module, name, 2, 0)?;
        assert_eq!(scope.fun(definition, &[]), Err(Error::WrongLength { expected: 1 }));
        assert_eq!(scope.fun(export, &[Term::OK]), Err(Error::WrongLength { expected: 0 }));

        assert_eq!(
            runtime.define_record(module, name, false, &[name, name]),
            Err(Error::DuplicateField)
        );
        assert_eq!(runtime.existing_record(module, name, false, &[name, module])?, None);
        let pair = runtime.define_record(module, name, false, &[name, module])?;
        assert_eq!(scope.record(pair, &[Term::OK]), Err(Error::WrongLength { expected: 2 }));
        let changed = scope.set_element(scope.record(pair, &[Term::OK; 2])?, 1, Term::NIL)?;
        let View::Record(record) = changed.view() else { panic!("no record") };
        assert_eq!((record.get(scope.term(module)?), record.definition()), (Some(Term::NIL), pair));
        Ok(())
    });
}

#[test]
fn a_bounded_print_does_not_convert_a_huge_integer() {
    with_runtime(Default::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let (huge, mut text) =
                (scope.integer_from_bytes(false, &[7; 500_000])?, String::with_capacity(100));
            let term = scope.term((u128::MAX, huge, i128::MIN))?;
            let print = || std::fmt::write(&mut text, format_args!("{}", term.abbreviated(50)));
            assert_eq!(testkit::count_allocations(print), (Ok(()), 0));
            assert_eq!(text, "{340282366920938463463374607431768211455,...,-1701...");
            Ok(())
        })
    });
}

#[test]
#[cfg(feature = "num-bigint")]
fn big_integers_convert_both_ways() {
    with_runtime(Default::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            for text in [
                "0",
                "-5",
                "18446744073709551616",
                "-1606938044258990275541962092341162602522202993782792835301376",
            ] {
                let big: num_bigint::BigInt = text.parse().unwrap();
                let term = scope.term(&big)?;
                assert_eq!((term.to_string().as_str(), term.to()), (text, Ok(big)));
            }
            Ok(())
        })
    });
}

#[test]
fn the_parts_of_a_view_convert_both_ways() {
    use runtime::{External, Record, Reference};

    with_runtime(Default::default(), |runtime| {
        let name = runtime.atom("f")?;
        let (code, shape) = (
            runtime.define_export(name, name, 0, 0)?,
            runtime.define_record(name, name, true, &[])?,
        );
        runtime.spawn()?.enter(|scope| {
            let far = scope.external(scope.term(name)?, 1, runtime::ExternalId::Port(2));
            let all = scope.term((
                scope.new_reference(),
                scope.fun(code, &[]),
                scope.record(shape, &[]),
                far,
            ))?;
            let views: (Reference<'_>, Fun<'_>, Record<'_>, External<'_>) = all.to()?;
            assert_eq!(scope.term(views)?, all);
            assert_eq!(
                Term::from(views.0).to::<Fun<'_>>().err(),
                Some(Error::WrongType { expected: "a fun" })
            );
            Ok(())
        })
    });
}

#[test]
fn setting_an_element_to_what_it_is_allocates_nothing() {
    in_scope(|scope| {
        let (name, list) = (scope.runtime().atom("r")?, scope.term([1])?);
        let record =
            scope.record(scope.runtime().define_record(name, name, true, &[name])?, &[list])?;
        for term in [scope.tuple(&[list, Term::OK])?, record] {
            let before = scope.stats().heap.used_words;
            assert_eq!(scope.set_element(term, 0, list)?.to_word(), term.to_word());
            assert_eq!(scope.stats().heap.used_words, before);
            assert_ne!(scope.set_element(term, 0, Term::NIL)?, term);
        }
        Ok(())
    });
}
