//! Each allocation of each function fails in turn.

use runtime::{Process, Root, RuntimeOptions, Scope, Term};
use term_ops::{Context, Error, Step};
use testkit::fail_each_allocation;

use crate::{calls, check, parse, vectors};

/// A call's arguments are gathered first, since the test's own vectors abort if they cannot grow.
struct Prepared {
    process: Process,
    name: [String; 2],
    arguments: Root,
}

fn prepare(runtime: &runtime::Runtime, call: &runtime::MessageBuffer, unalign: bool) -> Prepared {
    let mut process = runtime.spawn().unwrap();
    let (name, arguments) = process.enter(|scope| {
        let call = scope.term(call).unwrap();
        let (name, arguments) = check::prepare(scope, call, None, unalign).unwrap();
        let arguments = scope.root(scope.tuple(&arguments).unwrap()).unwrap();
        (name.map(str::to_owned), arguments)
    });
    // This leaves the block full, so the first cell of a result needs memory too.
    process.hibernate().unwrap();
    runtime::trim_caches();
    Prepared { process, name, arguments }
}

/// Runs a call to its end, and takes a step again if it was refused memory. Returns the refusals, and
/// leaves the result or reason as the failure's payload.
fn attempt(
    scope: &Scope<'_>,
    name: &[String; 2],
    arguments: &Root,
    quantum: Option<usize>,
) -> usize {
    let (cx, arguments) = (Context::new(scope), scope.get(arguments).unwrap().as_tuple().unwrap());
    let (mut state, mut refusals) = (None, 0);
    loop {
        let step = match state.zip(quantum) {
            Some((state, quantum)) => term_ops::resume(&cx, state, quantum),
            None => calls::start(&cx, [&name[0], &name[1]], arguments, quantum),
        };
        match step.or_else(|error| error.reason(scope).map(Step::Done).map_err(Error::Exhausted)) {
            Ok(Step::Paused(next)) => state = Some(next),
            Ok(Step::Done(result)) => break scope.set_failure(Some(result)),
            Err(error) => {
                assert_eq!(error, Error::Exhausted(runtime::Error::OutOfMemory));
                refusals += 1;
            }
        }
    }
    refusals
}

/// Returns how many refusals were reported.
fn fail_each(runtime: &runtime::Runtime, call: &str, quantum: Option<usize>) -> usize {
    let mut source = runtime.spawn().unwrap();
    let buffer = source.enter(|scope| scope.message(parse(scope, call))).unwrap();
    let (mut results, mut reported) = (Vec::new(), 0);
    fail_each_allocation(
        || prepare(runtime, &buffer, quantum.is_some()),
        |Prepared { process, name, arguments }| {
            process.enter(|scope| attempt(scope, name, arguments, quantum))
        },
        |mut prepared, refusals, refused| {
            assert!(refusals <= usize::from(refused), "{call}");
            reported += refusals;
            prepared.process.verify().unwrap();
            results.push(prepared.process.enter(|scope| scope.failure().unwrap().to_string()));
        },
    );
    results.dedup();
    assert!(results.len() == 1 || results[0].contains("#Ref"), "{call}: {results:?}");
    reported
}

#[test]
fn short_calls_report_a_refusal_and_then_succeed() {
    let runtime = runtime::Runtime::new(RuntimeOptions::default()).unwrap();
    let (mut source, mut reported) = (runtime.spawn().unwrap(), 0);
    for line in vectors().step_by(if cfg!(termheap_slow) { 20 } else { 2 }) {
        let call = source.enter(|scope| {
            let (calls, _): (Vec<Term<'_>>, Term<'_>) = parse(scope, line).to().unwrap();
            calls[0].to_string()
        });
        // An automaton is built by a library that aborts.
        if !(call.starts_with("{binary,") && call.matches("<<").count() > 7) {
            reported += fail_each(&runtime, &call, None);
        }
    }
    assert!(reported > if cfg!(termheap_slow) { 20 } else { 200 }, "{reported}");
}

#[test]
fn long_calls_report_a_refusal_and_then_succeed() {
    let runtime = runtime::Runtime::new(RuntimeOptions::default()).unwrap();
    let (huge, big) = ("7".repeat(2000), "3".repeat(900));
    let list = format!("{:?}", (0..150).map(|n| n % 40).collect::<Vec<_>>());
    let text = format!("<<\"{}\"/utf8>>", "añb,".repeat(40));
    let deep = format!("{}{text}{}", "[1,".repeat(40), ",2]".repeat(40));
    let calls = [
        format!("erlang,'*',[{huge},{big}]"),
        format!("erlang,'div',[{huge},{big}]"),
        format!("erlang,'band',[-{huge},{big}]"),
        format!("erlang,integer_to_list,[-{big}]"),
        format!("erlang,binary_to_integer,[<<\"{huge}\">>]"),
        format!("erlang,'++',[{list},a]"),
        format!("erlang,'--',[{list},{list}]"),
        format!("erlang,'--',[{list},[1,2]]"),
        format!("erlang,list_to_tuple,[{list}]"),
        "erlang,make_tuple,[100,a,[{1,b}]]".to_owned(),
        format!("erlang,iolist_to_binary,[[{deep},{list}]]"),
        format!("erlang,iolist_size,[{deep}]"),
        format!("erlang,iolist_to_iovec,[{deep}]"),
        format!("erlang,phash2,[{deep}]"),
        format!("erlang,binary_to_list,[{text}]"),
        format!("lists,reverse,[{list},[]]"),
        format!("maps,from_keys,[{list},a]"),
        format!("binary,copy,[{text},3]"),
        format!("binary,decode_unsigned,[{text}]"),
        format!("binary,split,[{text},<<\",\">>,[global]]"),
        format!("binary,matches,[{text},[<<\"a\">>,<<\"b,\">>]]"),
        format!("unicode,characters_to_binary,[[{deep},-1],utf8,utf16]"),
        format!("unicode,characters_to_list,[{deep}]"),
        format!("bits,append,[{text},[{{{{unsigned,3000,big}},{huge}}},{{{{all,8,big}},{text}}}]]"),
        format!("bits,match,[{text},[{{take,{{signed,999,big}}}}]]"),
    ];
    for call in calls.into_iter().step_by(if cfg!(termheap_slow) { 6 } else { 1 }) {
        for quantum in [None, Some(64)] {
            assert!(fail_each(&runtime, &format!("{{{call}}}"), quantum) > 0, "{call}");
        }
    }
}
