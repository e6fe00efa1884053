//! The bytes by which keys are sorted and indexed agree with the order of terms.

use quickcheck::Gen;
use runtime::{Heap, Kind, Map, Result, RuntimeOptions, Shape, Term};
use testkit::{below, check};

use super::in_scope;
use crate::support::with_runtime;

/// A term from few choices, each at an edge of the code, so that many start alike.
fn term<'h>(
    heap: &Heap<'h>,
    pick: &mut impl FnMut(usize) -> usize,
    depth: usize,
) -> Result<Term<'h>> {
    let sign = [1, -1][pick(2)];
    let text = |pick: &mut dyn FnMut(usize) -> usize, lens: &[usize]| {
        ["a", "\0"][pick(2)].repeat(lens[pick(lens.len())]) + ["", "\0", "b"][pick(3)]
    };
    let kind = pick(if depth == 0 { 8 } else { 14 });
    let len = if kind < 8 { 0 } else { pick(3) };
    let mut parts = (0..len).map(|_| term(heap, pick, depth - 1)).collect::<Result<Vec<_>>>()?;
    match kind {
        0 => heap.term(
            sign * ((1i128 << [0, 7, 8, 16, 27, 56, 59, 64, 72, 126][pick(10)]) - pick(3) as i128),
        ),
        1 => heap.float(sign as f64 * [0.0, 1e-300, 1.0, 1.5][pick(4)]),
        2 => heap.atom(&text(pick, &[0, 1, 7, 8, 15, 16, 24])),
        3 => heap.binary(text(pick, &[0, 1, 7, 8, 63, 64, 1023, 1030]).as_bytes()),
        4 => {
            let bytes = heap.binary(&[[0, b'a'][pick(2)]; 1040])?;
            heap.slice_bits(bytes, [0, 3][pick(2)], [1, 63, 64, 65, 520, 521, 8240][pick(7)])
        }
        5 => heap.reference_from_number([0, 1, 1 << 40][pick(3)]),
        6 => heap.list_from_iter(text(pick, &[0, 1, 7, 8, 130, 1030]).chars()),
        7 => heap.external(heap.atom("far@away")?, 1, runtime::ExternalId::Port(pick(2) as u64)),
        8 => heap.tuple(&parts),
        9 => {
            parts.splice(..0, vec![Term::NIL; [61, 62, 63, 256][pick(4)]]);
            heap.tuple(&parts)
        }
        10 => heap.list_with_tail(&parts, term(heap, pick, 0)?),
        11 => heap.list_with_tail(&parts, Term::NIL),
        12 => heap.term(heap.map_from_iter(parts.iter().zip(parts.iter().rev()))),
        _ => (0..[1, 11, 12, 13][pick(4)])
            .try_fold(heap.tuple(&parts)?, |inner, _| heap.term((inner, pick(2)))),
    }
}

#[test]
fn maps_of_any_keys_are_in_term_order_and_find_every_key() {
    #[derive(Clone, Debug)]
    struct Picks(Vec<u16>);
    impl quickcheck::Arbitrary for Picks {
        fn arbitrary(g: &mut Gen) -> Picks {
            Picks((0..4000).map(|_| below(g, 55_440) as u16).collect())
        }
    }
    fn property(Picks(picks): Picks, wrapped: bool) {
        with_runtime(RuntimeOptions::default(), |runtime| {
            let mut process = runtime.spawn()?;
            process.enter(|scope| {
                let keys = || {
                    let mut picks = picks.iter().cycle();
                    let mut pick = |choices: usize| usize::from(*picks.next().unwrap()) % choices;
                    let mut key = || {
                        let key = term(scope, &mut pick, 2)?;
                        if wrapped { scope.term((key, pick(2))) } else { Ok(key) }
                    };
                    (0..150).map(|_| key()).collect::<Result<Vec<_>>>()
                };
                let (keys, mut copies) = (keys()?, keys()?);
                let built = scope.map_from_iter(keys.iter().map(|key| (key, key)))?;
                let grown = keys
                    .iter()
                    .try_fold(scope.map(&[])?, |map, key| map.insert(scope, key, key))?;
                copies.sort();
                copies.dedup();
                for map in [built, grown] {
                    assert!(map.iter().map(|(key, _)| key).eq(copies.iter().copied()));
                    assert!(copies.iter().all(|&key| map.get(key) == Ok(Some(key))));
                }
                Result::<()>::Ok(())
            })?;
            process.verify()
        });
    }
    check(25, 10, property as fn(_, _));
}

#[test]
fn a_key_that_lacks_the_common_prefix_goes_to_an_edge() {
    in_scope(|scope| {
        let url = |middle: &str, n: u32| format!("https://example.com/{middle}/{n:04}");
        let map =
            scope.map_from_iter((0..600).map(|n| (scope.binary(url("m", n).as_bytes()), n)))?;
        for (middle, position) in [("a", 0), ("z", 600), ("m/0299", 300)] {
            let key = scope.binary(url(middle, 150).as_bytes())?;
            assert_eq!((map.get(key)?, map.position(key)?), (None, Err(position)));
            let longer = map.insert(scope, key, 0)?;
            assert!(
                longer.iter().enumerate().all(|(at, (key, _))| longer.position(key) == Ok(Ok(at)))
            );
        }
        Ok(())
    });
}

#[test]
fn without_indexes_a_tree_has_only_plain_nodes() {
    for indexes in [true, false] {
        with_runtime(RuntimeOptions::default().map_indexes(indexes), |runtime| {
            let mut process = runtime.spawn()?;
            process.enter(|scope| {
                let map: Map =
                    scope.map_from_iter((0..100).map(|n| (scope.atom(&format!("k{n}")), n)))?;
                let other =
                    (0..100).try_fold(scope.map(&[])?, |map, n| map.insert(scope, (n,), n))?;
                map.merge(scope, other).map(drop)
            })?;
            let mut new_kinds = std::collections::BTreeSet::new();
            process.for_each_cell(|cell| {
                if let Shape::Boxed(kind) = cell.shape {
                    new_kinds.extend(Some(kind).filter(|&kind| kind > Kind::Filler));
                }
                Result::<()>::Ok(())
            })?;
            let expected: &[_] =
                if indexes { &[Kind::IndexedNode, Kind::MapDirectory] } else { &[] };
            assert!(new_kinds.iter().eq(expected));
            Ok(())
        });
    }
}
