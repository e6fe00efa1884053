//! Constants that every process may point to.

use runtime::{Error, Limit, ProcessOptions, Result, Runtime, RuntimeOptions, Sharing};
use term_abi::literal::{Op, Writer};
use testkit::fail_each_allocation;

use crate::actors::{ROUTES, limit_of, mixed, of_words};
use crate::support::{in_every_mode, with_runtime};

fn encode(ops: &[Op<'_>]) -> Vec<u8> {
    let mut writer = Writer::new();
    ops.iter().for_each(|&op| writer.push(op).unwrap());
    writer.finish().unwrap()
}

/// Constants of every kind, each with its text.
const MODULE: &[(&[Op<'_>], &str)] = &[
    (&[Op::Integer(-1 << 40)], "-1099511627776"),
    (
        &[Op::BigInteger { negative: false, magnitude: &[0, 0, 0, 0, 0, 0, 0, 0, 1] }],
        "18446744073709551616",
    ),
    (&[Op::Float(1.5), Op::Nil, Op::Tuple(0), Op::Tuple(3)], "{1.5,[],{}}"),
    (&[Op::Integer(1), Op::Atom("tail"), Op::List(1)], "[1|tail]"),
    (&[Op::Bitstring { bytes: &[1, 0x80], bits: 9 }], "<<1,1:1>>"),
    (
        &[Op::Atom("b"), Op::Integer(2), Op::Atom("a"), Op::Integer(1), Op::Map(2)],
        "#{a => 1,b => 2}",
    ),
    (&[Op::Atom("lists"), Op::Atom("map"), Op::ExportFun { arity: 2 }], "fun lists:map/2"),
    (
        &[
            Op::Atom("geo"),
            Op::Atom("point"),
            Op::Atom("x"),
            Op::Integer(1),
            Op::Record { exported: true, fields: 1 },
        ],
        "#geo:point{x = 1}",
    ),
];

fn module() -> Vec<u8> {
    encode(&MODULE.iter().flat_map(|(ops, _)| *ops).copied().collect::<Vec<_>>())
}

#[test]
fn a_module_is_built_once_for_each_runtime() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (literals, charged) = (runtime.load_literals(&module())?, runtime.memory_bytes());
        assert_eq!(runtime.load_literals(&module())?.as_words(), literals.as_words());
        assert_eq!((runtime.memory_bytes(), literals.len()), (charged, MODULE.len()));
        assert!(charged > 0 && literals.get(MODULE.len()).is_none());
        let mut process = runtime.spawn()?;
        for (index, (_, text)) in MODULE.iter().enumerate() {
            let literal = literals.get(index).unwrap();
            assert_eq!(
                process.enter(|scope| scope.term(literal).map(|term| term.to_string()))?,
                *text
            );
        }
        assert_eq!(process.stats().heap.charged_bytes, 0);
        let mut stranger = Runtime::new(RuntimeOptions::default())?.spawn()?;
        let foreign = stranger.enter(|scope| scope.term(literals.get(2).unwrap()).map(drop));
        assert_eq!(foreign, Err(Error::WrongOwner));
        Ok(())
    });
}

#[test]
fn a_bad_string_registers_nothing() {
    let fresh = Op::Atom("fresh");
    let whole = encode(&[fresh, Op::Float(1.0), Op::Tuple(2)]);
    let mut bad: Vec<_> = (0..whole.len()).map(|len| whole[..len].to_vec()).collect();
    bad.extend([
        encode(&[fresh, Op::Nil, fresh, Op::Nil, Op::Map(2)]),
        encode(&[fresh, Op::Integer(1), Op::ExportFun { arity: 0 }]),
        encode(&[
            fresh,
            fresh,
            fresh,
            fresh,
            Op::Nil,
            Op::Nil,
            Op::Record { exported: true, fields: 2 },
        ]),
    ]);
    with_runtime(RuntimeOptions::default(), |runtime| {
        for bytes in &bad {
            assert!(runtime.load_literals(bytes).is_err());
            assert_eq!((runtime.memory_bytes(), runtime.existing_atom("fresh")), (0, None));
        }
        runtime.load_literals(&whole)?;
        assert!(runtime.existing_atom("fresh").is_some());
        Ok(())
    });
}

#[test]
fn a_load_with_no_memory_keeps_no_charge_and_can_be_repeated() {
    let bytes = module();
    let refusals = fail_each_allocation(
        || Runtime::new(RuntimeOptions::default()).unwrap(),
        |runtime| runtime.load_literals(&bytes).map(drop),
        |runtime, result, _| {
            assert!(
                result.is_ok() || (result, runtime.memory_bytes()) == (Err(Error::OutOfMemory), 0)
            );
            assert_eq!(runtime.load_literals(&bytes).unwrap().len(), MODULE.len());
        },
    );
    assert!(refusals > 5);
}

#[test]
fn collections_copies_and_buffers_leave_a_literal_where_it_is() {
    in_every_mode(|runtime| {
        let literal = runtime.spawn()?.enter(|scope| scope.literal(mixed(scope, 4)))?;
        let buffer = runtime.message(|heap| heap.term(literal))?;
        let place = buffer.read(|term| term.to_word());
        assert_eq!(buffer.words(), 0);
        for (route, padding) in ROUTES.into_iter().flat_map(|route| [(route, 2), (route, 600)]) {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            route.send(&mut sender, &mut receiver, |heap| {
                heap.term((literal, of_words(heap, 0, padding)))
            })?;
            let root = receiver.enter(|scope| scope.root(scope.mailbox().receive()?.unwrap()))?;
            receiver.safepoint();
            assert_eq!(receiver.collect()?.unwrap().live_words, 3 + padding);
            receiver.enter(|scope| -> Result<()> {
                let [term, _] = scope.get(&root)?.as_array().unwrap();
                assert_eq!((term.to_word(), term), (place, mixed(scope, 4)?));
                Ok(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn a_literal_binary_is_charged_to_the_runtime_only_and_never_changes() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let literal = runtime
            .spawn()?
            .enter(|scope| scope.literal(scope.append(scope.binary(&[1; 100_000])?, &[2])?))?;
        assert!(runtime.memory_bytes() > 100_000);
        let mut small = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(4096))?;
        let slice =
            small.enter(|scope| scope.root(scope.slice(scope.term(literal)?, 1, 100_000)))?;
        small.collect()?;
        assert_eq!(small.stats().heap.off_heap_bytes, 0);
        small.enter(|scope| {
            scope.get(&slice).map(|slice| assert_eq!(slice.as_bits().unwrap().byte_len(), 100_000))
        })?;
        runtime.spawn()?.enter(|scope| {
            let [first, second] = [3, 4].map(|byte| scope.append(scope.term(literal)?, &[byte]));
            assert_eq!(
                [first?, second?].map(|term| term.as_bits().unwrap().bytes().last()),
                [Some(3), Some(4)]
            );
            Ok(())
        })
    });
}

#[test]
fn literals_added_on_several_threads_are_all_recognised() {
    const EACH: usize = if cfg!(termheap_slow) { 60 } else { 400 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let add = |serial| {
            runtime.spawn()?.enter(|scope| {
                let own = of_words(scope, serial, 2 + serial * 7 % 900)?;
                let literal = scope.term(scope.literal(own)?)?;
                assert_eq!(scope.copy_words(scope.tuple(&[literal])?, Sharing::Flatten), Ok(2));
                assert!(literal == own && scope.copy_words(own, Sharing::Flatten)? > 0);
                Result::<()>::Ok(())
            })
        };
        thread_pair(|| (0..EACH).try_for_each(add))
    });
}

fn thread_pair(work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    std::thread::scope(|threads| {
        let other = threads.spawn(&work);
        work().and(other.join().unwrap())
    })
}

#[test]
fn literals_count_against_the_runtime_limit() {
    with_runtime(
        RuntimeOptions::default().max_memory_bytes(10_000 * size_of::<usize>()),
        |runtime| {
            runtime.spawn()?.enter(|scope| {
                let term = of_words(scope, 0, 4000)?;
                scope.literal(term)?;
                let before = runtime.memory_bytes();
                assert_eq!(
                    (limit_of(scope.literal(term)), runtime.memory_bytes()),
                    (Some(Limit::Memory), before)
                );
                Ok(())
            })
        },
    );
}
