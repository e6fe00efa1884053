//! Changes in place reach nothing that another term, heap or generation can see.

use runtime::{Error, Map, Process, Result, Root, RuntimeOptions, Scope, Term, raw};

use super::{evens, in_scope, used_words};
use crate::support::{in_every_mode, with_runtime};

/// An owned update of key 0 in the map that only `root` holds.
fn set_first(scope: &Scope<'_>, root: &Root, value: f64) -> Result<()> {
    let (map, value) = (scope.get(root)?.to()?, scope.float(value)?);
    // SAFETY: the result takes the place of the only holder.
    scope.set(root, unsafe { raw::update_owned(scope, map, 0u8.into(), value) })
}

fn first(map: Term<'_>) -> Result<f64> {
    map.to::<Map>()?.get(0u8.into())?.unwrap().to()
}

fn minor(process: &mut Process) {
    process.enter(|scope| scope.request_collection());
    process.safepoint();
}

#[test]
fn an_owned_update_after_promotion_leaves_no_old_cell_pointing_to_a_young_one() {
    in_every_mode(|runtime| {
        let mut process = runtime.spawn()?;
        let root = process.enter(|scope| scope.root(evens(scope, 300)))?;
        for value in [1.0, 2.0, 3.0] {
            process.enter(|scope| set_first(scope, &root, value))?;
            process.verify()?;
            minor(&mut process);
            minor(&mut process);
            assert_eq!(process.enter(|scope| first(scope.get(&root)?))?, value);
        }
        process.verify()
    });
}

#[test]
fn owned_updates_of_one_leaf_allocate_once_between_collections() {
    in_scope(|scope| {
        let root = scope.root(evens(scope, 300))?;
        set_first(scope, &root, 0.0)?;
        let before = used_words(scope);
        let float = scope.copy_words(scope.float(0.0)?, runtime::Sharing::Flatten)?;
        (1..100).try_for_each(|value| set_first(scope, &root, value.into()))?;
        assert_eq!(used_words(scope) - before, 100 * float);
        Ok(())
    });
}

#[test]
fn copies_and_literals_are_never_changed_in_place() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
        let (message, literal) = sender.enter(|scope| -> Result<_> {
            let root = scope.root(evens(scope, 300))?;
            set_first(scope, &root, 1.0)?;
            let map = scope.get(&root)?;
            let copies = (scope.message(map)?, scope.literal(map)?);
            scope.persistent_terms().put("map", map)?;
            set_first(scope, &root, 2.0)?;
            Ok(copies)
        })?;
        receiver.enter(|scope| {
            let persistent = scope.persistent_terms().get("map")?.unwrap();
            for kept in [scope.term(literal)?, persistent] {
                let root = scope.root(kept)?;
                [3.0, 4.0].into_iter().try_for_each(|value| set_first(scope, &root, value))?;
                assert_eq!((first(kept)?, first(scope.get(&root)?)?), (1.0, 4.0));
            }
            Result::<()>::Ok(())
        })?;
        // This process's first token has the number that the sender's had.
        runtime.spawn()?.enter(|scope| {
            let copy: Map = scope.term(&message)?.to()?;
            copy.builder(scope).insert(0, 5.0)?;
            assert_eq!((first(copy.into())?, message.read(first)?), (1.0, 1.0));
            Ok(())
        })
    });
}

#[test]
fn two_builders_of_one_map_do_not_see_each_other() {
    in_scope(|scope| {
        let source = evens(scope, 300)?;
        let (mut left, mut right) = (source.builder(scope), source.builder(scope));
        for (key, _) in source {
            left.update(key, true)?;
            right.update(key, false)?;
        }
        let done = left.finish()?;
        done.builder(scope).remove(0)?;
        assert!(done.len() == 300 && done.iter().all(|(_, value)| value == Term::TRUE));
        assert!(right.finish()?.iter().all(|(_, value)| value == Term::FALSE));
        assert_eq!(source, evens(scope, 300)?);
        Ok(())
    });
}

#[test]
fn a_fold_with_a_builder_copies_the_tree_once() {
    in_scope(|scope| {
        let source = evens(scope, 5000)?;
        let size = used_words(scope);
        let mut builder = source.builder(scope);
        for (key, value) in source.iter().chain(source.iter().rev()) {
            builder.update(key, Term::NIL)?;
            builder.update(key, value)?;
        }
        assert_eq!(builder.finish()?, source);
        assert_eq!(used_words(scope), 2 * size);
        Ok(())
    });
}

#[test]
fn a_parked_builder_resumes_only_in_its_own_process() {
    in_every_mode(|runtime| {
        let (mut owner, mut other) = (runtime.spawn()?, runtime.spawn()?);
        let parked = owner.enter(|scope| -> Result<_> {
            let mut builder = evens(scope, 100)?.builder(scope);
            builder.insert(0, 1.5)?;
            Ok(builder.park(scope)?)
        })?;
        let rejected = other.enter(|scope| parked.resume(scope).unwrap_err());
        assert_eq!(rejected.error, Error::WrongOwner);
        owner.hibernate()?;
        owner.verify()?;
        let value = owner.enter(|scope| first(rejected.value.resume(scope)?.finish()?.into()))?;
        assert_eq!(value, 1.5);
        Ok(())
    });
}

#[test]
fn dead_cells_that_name_a_consumed_map_still_print_and_verify() {
    for consumed in [1..2, 0..2] {
        crate::support::with_runtime(Default::default(), |runtime| {
            let mut process = runtime.spawn()?;
            process.enter(|scope| -> runtime::Result<()> {
                let keys =
                    [40, 41].map(|len| scope.map_from_iter((0..len).map(|n| (n, n))).unwrap());
                scope.map_from_iter(keys.into_iter().zip(0..2))?;
                // SAFETY: only the map above names the keys, and it is dead.
                let consume = |&key| unsafe {
                    runtime::raw::update_owned(scope, key, 0u8.into(), 1u8.into())
                };
                keys[consumed]
                    .iter()
                    .map(consume)
                    .try_for_each(|map| scope.registers().set(0, map?.into()))
            })?;
            let mut printed = String::new();
            process.for_each_cell(|cell| -> runtime::Result<()> {
                printed.extend(cell.term.map(|term| term.to_string()));
                Ok(())
            })?;
            assert!(printed.contains("#{} => 1}"));
            process.verify()
        });
    }
}

#[test]
fn the_verifier_finds_a_live_map_whose_keys_are_out_of_order() {
    crate::support::with_runtime(Default::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let map = process.enter(|scope| -> runtime::Result<usize> {
            let map = scope.term(scope.map_from_iter([(1, 0), (2, 0)]))?;
            scope.registers().set(0, scope.term([(map,)])?).map(|()| map.to_word())
        })?;
        // SAFETY: that is the first key of a cell which has not moved, and nothing searches the map.
        unsafe { term_abi::word::cell(map).add(1).write(term_abi::word::small(3)) };
        assert!(matches!(process.verify(), Err(runtime::Error::CorruptHeap(_))));
        Ok(())
    });
}
