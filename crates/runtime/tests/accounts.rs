//! For each thing that a program can make many of, the bytes that the allocator gave stay within a
//! factor of the account. This is a program of one test because atom names are shared by all threads.

use runtime::{Error, Limit, Process, Result, Runtime, RuntimeOptions, Scope, Term};
use testkit::retained_bytes;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

/// Small enough that no block is mapped behind the allocator's back.
const LIMIT: usize = if cfg!(termheap_slow) { 256 << 10 } else { 1 << 20 };
const FACTOR: f64 = 2.5;
/// The first entries of the tables and the first processes, which are not charged.
const FREE: usize = 96 << 10;
/// Nothing is smaller than a word.
const MOST: usize = LIMIT / size_of::<usize>();

/// Makes things, and keeps them, until the runtime's limit refuses one. Returns what is wrong.
fn fill<T>(name: &str, mut make: impl FnMut(&mut Process, usize) -> Result<T>) -> Option<String> {
    let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(LIMIT)).unwrap();
    let (mut process, mut kept) = (runtime.spawn().unwrap(), Vec::with_capacity(MOST));
    runtime::trim_caches();
    let (outcome, real) = retained_bytes(|| {
        let outcome = (0..MOST)
            .try_for_each(|number| make(&mut process, number).map(|thing| kept.push(thing)));
        runtime::trim_caches();
        outcome
    });
    let (real, charged) = (real as usize, runtime.memory_bytes());
    let is_refused = matches!(outcome, Err(Error::LimitExceeded { limit: Limit::Memory, .. }));
    let is_close = real.saturating_sub(FREE) as f64 <= FACTOR * charged as f64
        && charged as f64 <= FACTOR * real as f64;
    let report =
        format!("{name}: {} take {real} bytes, {charged} charged, {outcome:?}", kept.len());
    println!("{report}");
    (!is_refused || !is_close).then_some(report)
}

fn in_scope<T>(
    name: &str,
    make: impl for<'h> Fn(&Scope<'h>, usize) -> Result<T>,
) -> Option<String> {
    fill(name, |process, number| process.enter(|scope| make(scope, number)))
}

fn in_runtime<T>(name: &str, make: impl Fn(&Runtime, usize) -> Result<T>) -> Option<String> {
    fill(name, |process, number| make(process.runtime(), number))
}

fn literal_string(number: usize) -> Vec<u8> {
    let mut writer = term_abi::literal::Writer::new();
    writer.push(term_abi::literal::Op::Integer(number as i64)).unwrap();
    writer.finish().unwrap()
}

#[test]
fn what_the_allocator_gave_is_within_a_factor_of_the_account() {
    let faults = [
        in_scope("conses", |scope, _| scope.cons(Term::OK, Term::NIL).map(drop)),
        in_scope("frames", |scope, _| scope.stack().push([Term::OK], [])),
        in_scope("roots", |scope, _| scope.root(1)),
        in_scope("parked builders", |scope, _| Ok(scope.map(&[])?.builder(scope).park(scope)?)),
        in_scope("dictionary keys", |scope, key| scope.dictionary().put(key, 1).map(drop)),
        in_scope("binaries", |scope, _| scope.binary(&[0; 65]).map(drop)),
        in_scope("appended binaries", |scope, _| {
            scope.append(scope.binary(&[0; 64])?, &[0]).map(drop)
        }),
        in_scope("held resources", |scope, _| {
            scope.term(scope.runtime().resource((), 0)?).map(drop)
        }),
        in_scope("persistent terms", |scope, key| scope.persistent_terms().put(key, 1)),
        in_scope("replaced and pinned terms", |scope, _| {
            scope.persistent_terms().put(0, [1])?;
            scope.persistent_terms().get(0).map(drop)
        }),
        in_scope("literals", |scope, _| scope.literal([1])),
        in_scope("unread immediates", |scope, _| scope.send_to(scope.pid(), 1)),
        in_scope("unread tuples", |scope, _| {
            scope.address().send_buffer(scope.message((1,))?).map_err(Error::from)
        }),
        in_scope("skipped messages", |scope, _| {
            scope.send_to(scope.pid(), 1)?;
            scope.mailbox().select(|_| None::<()>)
        }),
        in_runtime("message buffers", |runtime, _| runtime.message(|heap| heap.term((1,)))),
        in_runtime("empty binaries", |runtime, _| Ok(runtime.binary_from_vec(Vec::new())?)),
        in_runtime("resources", |runtime, _| Ok(runtime.resource([0u8; 200], 0)?)),
        in_runtime("atomics", |runtime, _| runtime.atomics(1)),
        in_runtime("processes", |runtime, _| runtime.spawn()),
        in_runtime("processes with a root", |runtime, _| {
            let mut process = runtime.spawn()?;
            Ok((process.enter(|scope| scope.root([1]))?, process))
        }),
        in_runtime("atoms", |runtime, number| runtime.atom(&format!("atom {number}"))),
        in_runtime("long atoms", |runtime, number| runtime.atom(&format!("{number:é>250}"))),
        in_runtime("funs", |runtime, host| {
            let name = runtime.atom("f")?;
            runtime.define_fun(name, name, 0, 0, host as u64)
        }),
        in_runtime("records", |runtime, number| {
            let [module, name] =
                [number / 200, number % 200].map(|part| runtime.atom(&part.to_string()));
            runtime.define_record(module?, name?, true, &[name?])
        }),
        in_runtime("loaded literals", |runtime, number| {
            runtime.load_literals(&literal_string(number))
        }),
        in_runtime("modules", |runtime, _| {
            runtime::raw::LiteralCache::new().register(runtime, &literal_string(0)).map(drop)
        }),
    ];
    assert_eq!(faults.into_iter().flatten().collect::<Vec<_>>(), [""; 0]);
}
