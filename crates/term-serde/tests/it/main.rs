//! serde's data model as terms.

use std::collections::BTreeMap;
use std::fmt::Debug;

use runtime::{Limit, Runtime, Scope, Sharing, Term};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use term_serde::{from_term, to_term};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(Serialize, Deserialize, Debug, PartialEq)] $item)* };
}

types! {
    struct Point { y: i32, x: Option<i32> }
    struct Id(u8);
    struct Pair(char, f32);
    struct Unit;
    #[serde(rename_all = "snake_case")]
    enum Event { NotFound, Click(Point), Drag(u8, f64), Move { to: Point } }
    #[serde(untagged)]
    enum Any { Nothing, Flag(bool), Number(i64), Text(String), List(Vec<Any>) }
    #[serde(deny_unknown_fields)]
    struct Strict { a: u8 }
    struct Chain(Vec<Chain>);
    struct Endless(Option<Box<Endless>>);
    struct Borrowed<'a> { name: &'a str, bytes: &'a [u8] }
}

fn in_scope(test: impl for<'h> FnOnce(&Scope<'h>)) {
    Runtime::new(Default::default()).unwrap().spawn().unwrap().enter(|scope| test(scope));
}

fn parse<'h>(scope: &Scope<'h>, text: &str) -> Term<'h> {
    let text = format!("{text}.");
    term_codec::text::Reader::new(text.as_bytes()).unwrap().read(scope).unwrap().unwrap()
}

#[track_caller]
fn reads<T: DeserializeOwned + Debug + PartialEq>(text: &str, value: T) {
    in_scope(|scope| assert_eq!(from_term(parse(scope, text)), Ok(value)));
}

#[track_caller]
fn is<T: Serialize + DeserializeOwned + Debug + PartialEq>(value: T, text: &str) {
    in_scope(|scope| assert_eq!(to_term(scope, &value), Ok(parse(scope, text))));
    reads(text, value);
}

#[track_caller]
fn misses<T: DeserializeOwned + Debug>(text: &str, message: &str) {
    in_scope(|scope| {
        assert_eq!(from_term::<T>(parse(scope, text)).unwrap_err().to_string(), message);
    });
}

#[test]
fn each_kind_of_value_goes_there_and_back() {
    is((u128::MAX, i128::MIN), &format!("{{{}, {}}}", u128::MAX, i128::MIN));
    is((Id(1), Pair('é', 0.5), Unit, (), true), "{1, {233, 0.5}, nil, nil, true}");
    is(BTreeMap::from([("a".to_owned(), vec![1, -2])]), r#"#{<<"a">> => [1, -2]}"#);
    is([Ok(1), Err(false)], "{{ok, 1}, {error, false}}");
    is(Event::NotFound, "not_found");
    is(Event::Click(Point { x: None, y: 2 }), "{click, #{x => nil, y => 2}}");
    is(Event::Drag(1, 2.0), "{drag, 1, 2.0}");
    is(Event::Move { to: Point { x: Some(1), y: 2 } }, "{move, #{to => #{x => 1, y => 2}}}");
    let any = vec![Any::Nothing, Any::Flag(true), Any::Number(-1), Any::Text("a".into())];
    is(Any::List(any), r#"[nil, true, -1, <<"a">>]"#);
}

#[test]
fn other_spellings_are_read() {
    reads(r#"#{<<"y">> => 1, '__struct__' => fun a:b/0}"#, Point { x: None, y: 1 });
    reads("{1, undefined}", Point { x: None, y: 1 });
    reads(r#"[<<"not_found">>, #{drag => [1, 2]}]"#, vec![Event::NotFound, Event::Drag(1, 2.0)]);
    reads("{<<1, 2>>, <<3>>, true, {}}", (vec![1u8, 2], [3u8], "true".to_owned(), ()));
}

#[test]
fn binaries_are_borrowed_unless_they_start_inside_a_byte() {
    in_scope(|scope| {
        let binary = scope.binary(&[b'0'; 100]).unwrap();
        let value: Borrowed<'_> = from_term(scope.term((binary, binary)).unwrap()).unwrap();
        let start = binary.to::<&[u8]>().unwrap().as_ptr();
        assert_eq!((value.name.as_ptr(), value.bytes.as_ptr()), (start, start));
        assert_eq!(from_term(scope.slice_bits(binary, 1, 8 * 99).unwrap()), Ok("`".repeat(99)));
    });
}

#[test]
fn structs_share_their_keys() {
    in_scope(|scope| {
        let pair = to_term(scope, &[Point { x: None, y: 1 }, Point { x: None, y: 2 }]).unwrap();
        assert_eq!(scope.copy_words(pair, Sharing::Keep), Ok(3 + 2 * 4 + 3));
    });
}

#[test]
fn an_error_has_the_path_what_was_expected_and_what_was_found() {
    misses::<Vec<Event>>(
        "[not_found, {move, #{to => #{y => a}}}]",
        "at [1].move.to.y: expected i32, found a",
    );
    misses::<Event>("{drag, 256, 0}", "at .drag.0: expected u8, found 256");
    misses::<Event>("{drag, 1, 2, 3}", "at .drag: expected exactly 2 items, found {drag,1,2,3}");
    misses::<Event>("click", "expected a tag and one value, found click");
    misses::<Event>("0", "expected one of the variants not_found | click | drag | move, found 0");
    misses::<Point>("#{}", "expected a map with the key y, found #{}");
    misses::<Point>("#{0 => 1}", "at .(key): expected an atom or a binary, found 0");
    misses::<Strict>("#{b => 1}", "at .(key): expected one of the fields a, found b");
    misses::<Vec<u8>>("[1|2]", "expected a proper list, found [1|2]");
    misses::<String>("nil", "expected a string, found nil");
    misses::<f32>("1.0e300", "expected a float that fits f32, found 1.0e300");
    in_scope(|scope| {
        let error = to_term(scope, &vec![Event::Drag(0, f64::NAN)]).unwrap_err();
        assert_eq!(error.to_string(), "at [0].drag.1: a float must be finite");
    });
}

#[test]
fn depth_is_an_error_both_ways() {
    fn is_too_deep<T: Debug>(outcome: Result<T, term_serde::Error>) -> bool {
        let cause = outcome.unwrap_err().runtime_error();
        matches!(cause, Some(runtime::Error::LimitExceeded { limit: Limit::Depth, .. }))
    }
    in_scope(|scope| {
        let deep = (0..100_000).try_fold(Term::NIL, |term, _| scope.list(&[term])).unwrap();
        assert!(is_too_deep(from_term::<Chain>(deep)) && is_too_deep(from_term::<Any>(deep)));
        assert!(is_too_deep(from_term::<Endless>(Term::OK)));
        let chain = (0..200).fold(Chain(Vec::new()), |chain, _| Chain(vec![chain]));
        assert!(is_too_deep(to_term(scope, &chain)));
        assert!(from_term::<serde::de::IgnoredAny>(deep).is_ok());
    });
}

#[test]
fn arbitrary_values_go_there_and_back() {
    type Value = BTreeMap<(i64, String), Vec<Result<Option<u128>, char>>>;
    fn property(value: Value) {
        in_scope(|scope| assert_eq!(from_term(to_term(scope, &value).unwrap()), Ok(value)));
    }
    testkit::check(100, 12, property as fn(Value));
}
