//! A match cell advances in place, survives collections, and is inert anywhere else.

use std::hash::{BuildHasher, RandomState};

use runtime::{Sharing, Term};
use term_ops::Context;
use term_ops::bits::{self, Order, Segment};
use testkit::count_allocations;

use crate::spawn;

const BYTE: Segment = Segment::Unsigned(8, Order::Big);

#[test]
fn a_loop_over_a_binary_allocates_nothing() {
    let mut process = spawn();
    process.enter(|scope| {
        let source = scope.binary(&[3; 1000]).unwrap();
        scope.set_suspended(Some(scope.match_cell(source).unwrap().into()));
    });
    let before = process.stats();
    let (sum, allocations) = count_allocations(|| {
        process.enter(|scope| {
            let cx = Context::new(scope);
            let next = || {
                let cell = bits::start(&cx, scope.suspended()?).unwrap()?;
                bits::take(&cx, cell, BYTE).unwrap()?.as_i64()
            };
            std::iter::from_fn(next).sum::<i64>()
        })
    });
    assert_eq!((sum, allocations, process.stats()), (3000, 0, before));
}

#[test]
fn the_position_survives_collections_of_both_kinds() {
    for len in [40, 200] {
        let mut process = spawn();
        process.enter(|scope| {
            let source = scope.binary(&(0..len).collect::<Vec<u8>>()).unwrap();
            scope.set_suspended(Some(scope.match_cell(source).unwrap().into()));
        });
        for expected in 0..len {
            process.enter(|scope| {
                let cell = scope.as_match_cell(scope.suspended().unwrap()).unwrap();
                assert_eq!(bits::take(&Context::new(scope), cell, BYTE), Ok(Some(expected.into())));
                scope.request_collection();
                if expected % 7 == 6 {
                    scope.request_full_sweep();
                }
            });
            process.safepoint();
            process.verify().unwrap();
        }
        process.enter(|scope| {
            let cell = scope.as_match_cell(scope.suspended().unwrap()).unwrap();
            assert!(!bits::skip(cell, BYTE) && cell.set_position(cell.position() + 1).is_err());
            cell.set_position(12).unwrap();
            assert_eq!(bits::take(&Context::new(scope), cell, BYTE), Ok(Some(16u8.into())));
        });
    }
}

#[test]
fn a_copy_is_only_a_reference() {
    let mut process = spawn();
    let mut other = process.runtime().spawn().unwrap();
    process.enter(|scope| {
        let cell = scope.match_cell(scope.binary(b"abc").unwrap()).unwrap();
        let (term, plain) = (Term::from(cell), scope.reference_from_number(0).unwrap());
        let hasher = RandomState::new();
        assert!(
            cell.advance(8) && term == plain && hasher.hash_one(term) == hasher.hash_one(plain)
        );

        let is_inert = |copy| scope.as_match_cell(copy).is_none() && plain == copy;
        assert!(is_inert(scope.term(&scope.message(term).unwrap()).unwrap()));
        assert!(is_inert(scope.term(scope.literal(term).unwrap()).unwrap()));
        scope.persistent_terms().put(Term::OK, term).unwrap();
        assert!(is_inert(scope.persistent_terms().get(Term::OK).unwrap().unwrap()));
        for sharing in [Sharing::Flatten, Sharing::Keep] {
            other.enter(|to| {
                let (copy, _) = to.copy_from_with(scope, term, sharing).unwrap();
                assert!(copy == plain && to.as_match_cell(copy).is_none());
            });
        }
        assert_eq!(cell.remaining(), 16);
    });
    other.verify().unwrap();
}
