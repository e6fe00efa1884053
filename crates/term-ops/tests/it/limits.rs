//! What is too large is refused quickly, and depth costs no machine stack.

use runtime::{Heap, Limit, ProcessOptions, Runtime, Term};
use term_ops::bits::{self, Order, Segment};
use term_ops::{Context, Error, IoVec, atomics, binary, erlang, unicode};
use testkit::peak_bytes;

use crate::spawn;

#[test]
fn what_no_term_can_hold_is_system_limit() {
    spawn().enter(|scope| {
        let (cx, one) = (Context::new(scope), Term::from(1u8));
        let greatest = erlang::bsl(&cx, one, scope.term(4_194_239).unwrap()).unwrap();
        let half = erlang::bsr(&cx, greatest, one).unwrap();
        assert_eq!(erlang::mul(&cx, half, 2u8.into()), Ok(greatest));
        let (refused, bytes) = peak_bytes(|| {
            [
                erlang::mul(&cx, greatest, greatest),
                erlang::bsl(&cx, greatest, greatest),
                erlang::bsl(&cx, greatest, 200u8.into()),
                binary::copy(&cx, scope.binary(b"ab").unwrap(), scope.term(u64::MAX).unwrap()),
                bits::build(&cx, &[(Segment::Unsigned(usize::MAX, Order::Big), one); 2]),
                atomics::new(&cx, greatest, Term::NIL),
            ]
        });
        assert_eq!(refused, [Err(Error::SystemLimit); _]);
        assert!(bytes < 4 << 20, "{bytes}");
        assert_eq!(erlang::add(&cx, greatest, greatest), Err(Error::SystemLimit));
        assert_eq!(erlang::mul(&cx, greatest, 2u8.into()), Err(Error::SystemLimit));
    });
}

/// `2^levels` times `leaf`, in a few words.
fn doubled<'h>(heap: &Heap<'h>, leaf: Term<'h>, levels: usize) -> Term<'h> {
    (0..levels).fold(leaf, |inner, _| heap.list(&[inner, inner]).unwrap())
}

#[test]
fn a_result_past_the_budget_is_refused_before_it_is_made() {
    const BUDGET: usize = 1 << 16;
    let options = ProcessOptions::default().max_heap_bytes(BUDGET);
    let mut process = Runtime::new(Default::default()).unwrap().spawn_with(options).unwrap();
    process.enter(|scope| {
        let (cx, utf8) = (Context::new(scope), scope.atom("utf8").unwrap());
        let (leaf, many) = (scope.binary(&[b'a'; 60]).unwrap(), scope.term(1 << 22).unwrap());
        let endless = doubled(scope, leaf, 60);
        let (refused, bytes) = peak_bytes(|| {
            [
                erlang::iolist_to_binary(&cx, endless),
                erlang::iolist_to_iovec(&cx, endless),
                unicode::characters_to_binary(&cx, endless, utf8, utf8),
                unicode::characters_to_list(&cx, endless, utf8),
                binary::copy(&cx, leaf, many),
                erlang::make_tuple(&cx, many, leaf, Term::NIL),
                atomics::new(&cx, many, Term::NIL),
                bits::append(&cx, leaf, &[(Segment::Unsigned(1 << 30, Order::Big), many)]),
            ]
        });
        for (index, refused) in refused.into_iter().enumerate() {
            let Err(Error::Exhausted(runtime::Error::LimitExceeded { limit, .. })) = refused else {
                panic!("{index}: {refused:?}");
            };
            assert_eq!(limit, Limit::Heap);
        }
        assert!(bytes < 8 * BUDGET, "{bytes}");
    });
}

#[test]
fn nothing_recurses_on_depth() {
    const DEPTH: usize = if cfg!(termheap_slow) { 10_000 } else { 50_000 };
    let run = || {
        spawn().enter(|scope| {
            let (cx, utf8) = (Context::new(scope), scope.atom("utf8").unwrap());
            let nest = |inner, _| scope.list(&[inner, b'a'.into()]).unwrap();
            let (deep, flat) =
                ((0..DEPTH).fold(Term::NIL, nest), scope.binary(&vec![b'a'; DEPTH]).unwrap());
            assert_eq!(erlang::iolist_to_binary(&cx, deep), Ok(flat));
            assert_eq!(unicode::characters_to_binary(&cx, deep, utf8, utf8), Ok(flat));
            assert!(IoVec::new(&cx, deep).unwrap().slices().eq([vec![b'a'; DEPTH]]));
            assert_eq!(erlang::phash2(&cx, deep, 1u8.into()), Ok(0u8.into()));
        })
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}
