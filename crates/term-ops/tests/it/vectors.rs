//! Results and failures are OTP's.

use std::collections::HashSet;

use runtime::Term;
use term_ops::{Builtin, Context, Error, erlang, unicode};

use crate::{check, parse, spawn, vectors};

#[test]
fn every_function_agrees_with_otp() {
    let (mut process, mut succeeded) = (spawn(), HashSet::new());
    for line in vectors() {
        let case = process.enter(|scope| scope.root(parse(scope, line))).unwrap();
        succeeded.extend(check::case(&mut process, &case).unwrap().unwrap());
    }
    process.verify().unwrap();
    let names: HashSet<_> = Builtin::all().iter().map(Builtin::to_string).collect();
    assert_eq!(names.len(), Builtin::all().len());
    assert_eq!(names.difference(&succeeded).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_wrong_outcome_is_a_disagreement() {
    let mut process = spawn();
    for outcome in ["{ok,4}", "{ok,3.0}", "{error,3}", "{ok,{'$near',3.1}}", "{ok,{'$leaves',[4]}}"]
    {
        let case = format!("{{[{{erlang,'+',[1,2]}}],[{outcome}]}}");
        let case = process.enter(|scope| scope.root(parse(scope, &case))).unwrap();
        assert!(check::case(&mut process, &case).unwrap().is_err(), "{outcome}");
    }
}

#[test]
fn the_rest_of_wrong_text_is_nested_as_in_otp() {
    spawn().enter(|scope| {
        let (cx, utf8) = (Context::new(scope), scope.atom("utf8").unwrap());
        for (text, expected) in [
            ("[[[97,55296,99],100],101]", "{error,[97],[[[55296,99],100],101]}"),
            ("[[<<97,255>>,1],2]", "{error,[97],[[<<255>>,1],2]}"),
            ("[97|<<255>>]", "{error,[97],<<255>>}"),
            ("[97,[<<200>>],98]", "{error,[97],[<<200>>,[98]]}"),
            ("[<<97,226>>,<<130>>]", "{incomplete,[97],<<226,130>>}"),
        ] {
            let found = unicode::characters_to_list(&cx, parse(scope, text), utf8).unwrap();
            assert_eq!(found.to_string(), expected);
        }
    });
}

#[test]
fn records_and_funs_hash_as_in_otp() {
    spawn().enter(|scope| {
        let (cx, runtime) = (Context::new(scope), scope.runtime());
        let [module, name, x, y] = ["rec", "e", "x", "y"].map(|name| runtime.atom(name).unwrap());
        let definition = runtime.define_record(module, name, false, &[y, x]).unwrap();
        let record = scope.record(definition, &[2u8.into(), 1u8.into()]).unwrap();
        let hash = |term| erlang::phash2(&cx, term, scope.term(1u64 << 32).unwrap()).unwrap();
        assert_eq!(hash(record).as_i64(), Some(1_436_270_303));
        assert_eq!(hash(parse(scope, "fun lists:map/2")).as_i64(), Some(840287883));
    });
}

#[test]
fn a_name_is_too_long_before_it_is_wrong() {
    spawn().enter(|scope| {
        for (valid, expected) in [(254, Error::BadArg), (255, Error::SystemLimit)] {
            let name = scope.binary(&[vec![b'a'; valid], vec![255]].concat()).unwrap();
            let utf8 = scope.atom("utf8").unwrap();
            assert_eq!(erlang::binary_to_atom(&Context::new(scope), name, utf8), Err(expected));
        }
    });
}

#[test]
fn another_number_of_arguments_is_badarg() {
    spawn().enter(|scope| {
        for builtin in Builtin::all() {
            let arguments = &[Term::NIL; 5][..builtin.arity() + 1];
            assert_eq!(builtin.call(&Context::new(scope), arguments), Err(Error::BadArg));
        }
    });
}
