//! Each form that a type can take, and each way in which a term can miss it.

use std::collections::BTreeMap;
use std::fmt::Debug;

use runtime::{Atom, Error, FromTerm, IntoTerm, Limit, Sharing, Term, ToTerm};

use crate::{in_scope, parse};

macro_rules! types {
    ($($item:item)*) => { $(#[derive(IntoTerm, FromTerm, Debug, PartialEq)] $item)* };
}

types! {
    struct Point { y: i32, x: i32 }
    #[term(tuple)] struct Plain { a: u8, b: bool }
    #[term(record)] struct FileInfo { size: u64, #[term(none = "undefined")] owner: Option<u8> }
    #[term(record = "pt", crate = runtime)] struct Renamed(u8);
    #[term(module = "Shop.Item")] struct Item { price: f32, #[term(rename = "Z")] z: Option<Id> }
    struct Id(u16);
    struct Pair<T>(T, T);
    struct Unit;
    struct Empty {}
    struct Options {
        #[term(default)] r#type: u8,
        #[term(binary)] key: Vec<u8>,
        #[term(with = seconds)] wait: std::time::Duration,
    }
    enum Event {
        NotFound,
        Click(Point),
        Drag(u8, u8),
        Move { to: Point },
        #[term(record)] Size { width: u8 },
        #[term(rename = "EXIT")] Exit,
    }
    struct Borrowed<'a> { name: &'a str, bytes: &'a [u8] }
    struct Holder<'a, 'b> { name: &'a str, term: Term<'b>, kind: Atom }
    enum Tree { Leaf, Node(Box<Tree>) }
    struct Log { events: BTreeMap<String, Vec<Result<Event, String>>> }
}

mod seconds {
    use std::time::Duration;

    use runtime::{Heap, Result, Term};

    pub(super) fn to_term<'h>(time: &Duration, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.term(time.as_secs())
    }

    pub(super) fn from_term(term: Term<'_>) -> Result<Duration> {
        term.to().map(Duration::from_secs)
    }
}

/// Each call has a runtime of its own, which the thread's cached atoms must follow.
#[track_caller]
fn is<T: for<'h> ToTerm<'h> + for<'h> FromTerm<'h> + Debug + PartialEq>(value: T, text: &str) {
    in_scope(|scope| {
        let (parsed, built) = (parse(scope, text), scope.term(&value)?);
        assert_eq!(built, parsed);
        assert_eq!((&parsed.to::<T>()?, &built.decode::<T>()?), (&value, &value));
        Ok(())
    });
}

#[track_caller]
fn misses<T: for<'h> FromTerm<'h> + Debug>(text: &str, message: &str) {
    in_scope(|scope| {
        let term = parse(scope, text);
        let error = term.decode::<T>().unwrap_err();
        assert_eq!(error.to_string(), message);
        assert_eq!(term.to::<T>().unwrap_err(), error.cause());
        Ok(())
    });
}

#[test]
fn structs() {
    is(Point { x: 1, y: 2 }, "#{x => 1, y => 2}");
    is(Point { x: 3, y: 4 }, "#{x => 3, y => 4}");
    is(Plain { a: 1, b: true }, "{1, true}");
    is(FileInfo { size: 9, owner: None }, "{file_info, 9, undefined}");
    is(FileInfo { size: 9, owner: Some(1) }, "{file_info, 9, 1}");
    is(Renamed(1), "{pt, 1}");
    is(
        Item { price: 0.5, z: None },
        "#{'__struct__' => 'Elixir.Shop.Item', price => 0.5, 'Z' => nil}",
    );
    is(Pair(Id(1), Id(2)), "{1, 2}");
    is(Unit, "{}");
    is(Empty {}, "#{}");
    let wait = std::time::Duration::from_secs(5);
    is(Options { r#type: 1, key: vec![2], wait }, "#{type => 1, key => <<2>>, wait => 5}");
}

#[test]
fn variants() {
    is(Event::NotFound, "not_found");
    is(Event::Click(Point { x: 1, y: 2 }), "{click, #{x => 1, y => 2}}");
    is(Event::Drag(1, 2), "{drag, 1, 2}");
    is(Event::Move { to: Point { x: 1, y: 2 } }, "{move, #{to => #{x => 1, y => 2}}}");
    is(Event::Size { width: 3 }, "{size, 3}");
    is(Event::Exit, "'EXIT'");
}

#[test]
fn a_map_may_have_other_keys_and_lack_those_with_defaults() {
    in_scope(|scope| {
        assert_eq!(parse(scope, "#{a => 0, x => 1, y => 2}").to(), Ok(Point { x: 1, y: 2 }));
        assert_eq!(parse(scope, "#{key => <<>>, wait => 0}").to::<Options>()?.r#type, 0);
        Ok(())
    });
}

#[test]
fn maps_of_one_type_share_a_literal_of_keys() {
    in_scope(|scope| {
        assert_eq!(scope.copy_words(scope.term(Point { x: 1, y: 2 })?, Sharing::Keep)?, 4);
        Ok(())
    });
}

#[test]
fn a_value_borrows_from_the_heap_and_from_anywhere_when_written() {
    let name = String::from("outside");
    let value = Borrowed { name: &name, bytes: &[1] };
    in_scope(|scope| {
        let term = scope.term(&value)?;
        assert_eq!(term, parse(scope, r#"#{name => <<"outside">>, bytes => <<1>>}"#));
        assert_eq!(term.to::<Borrowed<'_>>()?, value);
        let holder = Holder { name: &name, term, kind: scope.runtime().atom("kind")? };
        assert_eq!(scope.term(&holder)?.to::<Holder<'_, '_>>()?, holder);
        Ok(())
    });
}

#[test]
fn an_error_has_the_path_what_was_expected_and_what_was_found() {
    misses::<Log>(
        r#"#{events => #{<<"a">> => [{error, <<>>}, {ok, {move, #{to => #{x => 1, y => <<"2">>}}}}]}}"#,
        r#"at .events[<<"a">>][1].ok.move.to.y: expected an integer that fits i32, found <<"2">>"#,
    );
    misses::<Pair<Point>>(
        "{#{x => 1}, 0}",
        "at .0: expected a map with the key y, found #{x => 1}",
    );
    misses::<Pair<Id>>("{1, -1}", "at .1: expected an integer that fits u16, found -1");
    misses::<Point>("[]", "expected a map, found []");
    misses::<FileInfo>("{file, 1, 2}", "expected {file_info, _, _}, found {file,1,2}");
    misses::<Item>("#{price => 1.0}", "expected %Shop.Item{}, found #{price => 1.0}");
    misses::<Item>("#{'__struct__' => a}", "expected %Shop.Item{}, found #{'__struct__' => a}");
    misses::<Event>("{drag, 1}", "expected {drag, _, _}, found {drag,1}");
    misses::<Event>("{not_found}", "expected not_found, found {not_found}");
    misses::<Tree>("{}", "expected leaf | {node, _}, found {}");
    misses::<Options>(
        "#{key => <<>>, wait => a}",
        "at .wait: expected an integer that fits u64, found a",
    );
}

#[test]
fn depth_is_an_error_both_ways() {
    let too_deep = Error::LimitExceeded { limit: Limit::Depth, asked: 129, allowed: 128 };
    let tree = |levels| (1..levels).fold(Tree::Leaf, |tree, _| Tree::Node(Box::new(tree)));
    in_scope(|scope| {
        let node = scope.atom("node")?;
        let deep = (0..100_000).try_fold(Term::NIL, |term, _| scope.term((node, term)))?;
        assert_eq!(deep.decode::<Tree>().unwrap_err().cause(), too_deep);
        assert_eq!(scope.term(tree(129)), Err(too_deep));
        assert_eq!(scope.term(tree(128))?.to(), Ok(tree(128)));
        Ok(())
    });
}

#[test]
fn depth_is_bounded_whatever_the_types_are_called() {
    types! {
        struct Term(Box<Binary>);
        struct Binary(Pair<Option<Term>>);
    }
    in_scope(|scope| {
        let nil = scope.atom("nil")?;
        let deep = (0..100_000).try_fold(nil, |term, _| scope.term((term, nil)))?;
        assert!(matches!(deep.to::<Term>(), Err(Error::LimitExceeded { limit: Limit::Depth, .. })));
        Ok(())
    });
}

#[test]
fn boxes_are_read_of_a_parameter_of_the_type_itself_and_of_standard_types() {
    #[derive(FromTerm, Debug, PartialEq)]
    struct Chain<T>(Box<T>, Option<Box<Chain<T>>>, Box<(u8, String)>);

    runtime::Runtime::new(Default::default()).unwrap().spawn().unwrap().enter(|scope| {
        let term = scope.term((1, (2, None::<u8>, (4, "b")), (3, "a"))).unwrap();
        let inner = Chain(Box::new(2), None, Box::new((4, "b".into())));
        let whole = Chain(Box::new(1), Some(Box::new(inner)), Box::new((3, "a".into())));
        assert_eq!(term.to::<Chain<u8>>(), Ok(whole));
    });
}
