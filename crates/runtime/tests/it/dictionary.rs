//! The process dictionary, against a map.

use std::collections::BTreeMap;

use runtime::{Error, Heap, Limit, ProcessOptions, Result, RuntimeOptions, Term};

use crate::support::{in_every_mode, with_runtime};

const MANY: usize = if cfg!(termheap_slow) { 2000 } else { 20_000 };

/// A fresh copy of one of many keys of several types.
fn key<'h>(heap: &Heap<'h>, number: usize) -> Result<Term<'h>> {
    match number % 6 {
        0 => heap.term(number),
        1 => heap.term((number - 1) as f64),
        2 => heap.atom(&format!("key{number}")),
        3 => heap.term(format!("{number:100}")),
        4 => heap.term((Term::OK, [number, 1])),
        _ => heap.term(heap.map_from_iter([(number, 0.5)])),
    }
}

#[test]
fn it_agrees_with_a_model_across_collections() {
    in_every_mode(|runtime| {
        let (mut process, mut model, mut random) = (runtime.spawn()?, BTreeMap::new(), 1_u32);
        for step in 0..600 {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let (number, choice) = ((random >> 8) as usize % 90, random >> 28);
            process.enter(|scope| {
                let (dictionary, probe) = (scope.dictionary(), key(scope, number)?);
                // Now and then the change also goes to a map that was taken before it.
                let before = (step % 7 == 0).then(|| dictionary.to_map()).transpose()?;
                let len = model.len();
                let (ours, expected) = match choice {
                    0..4 => (dictionary.get(probe)?, model.get(&number).copied()),
                    _ if (choice < 7) == (step < 400) => {
                        (dictionary.erase(probe)?, model.remove(&number))
                    }
                    _ => (dictionary.put(probe, (step,))?, model.insert(number, (step,))),
                };
                assert_eq!(ours.map(Term::to).transpose()?, expected);
                assert_eq!(dictionary.len(), model.len());
                if let Some(before) = before {
                    let entries = model.iter().map(|(&number, &value)| (key(scope, number), value));
                    assert_eq!(dictionary.to_map()?, scope.map_from_iter(entries)?);
                    assert_eq!(before.len(), len);
                }
                Ok::<_, Error>(())
            })?;
            process.safepoint();
        }
        process.verify()
    });
}

#[test]
fn its_table_is_charged_and_comes_back() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        let idle = runtime.memory_bytes();
        process.enter(|scope| {
            let dictionary = scope.dictionary();
            (0..MANY).try_for_each(|key| dictionary.put(key, 1).map(drop))?;
            assert!(runtime.memory_bytes() > idle + MANY * 2 * size_of::<usize>());
            (1..MANY).try_for_each(|key| dictionary.erase(key).map(drop))?;
            assert!(runtime.memory_bytes() < idle + 1024);
            dictionary.erase(0).map(drop)
        })?;
        process.hibernate()?;
        assert_eq!((runtime.memory_bytes(), process.stats().table_bytes), (idle, 0));
        Ok(())
    });
}

#[test]
fn either_limit_stops_it_and_loses_nothing() {
    let (options, bytes) = (ProcessOptions::default(), 1000 * 2 * size_of::<usize>());
    for (options, expected, least) in [
        (options.max_heap_bytes(bytes), Limit::Heap, 1000),
        (options.max_table_bytes(bytes), Limit::Tables, 200),
    ] {
        with_runtime(RuntimeOptions::default(), |runtime| {
            runtime.spawn_with(options)?.enter(|scope| {
                let dictionary = scope.dictionary();
                let error = (0..MANY).find_map(|key| dictionary.put(key, key).err());
                assert!(
                    matches!(error, Some(Error::LimitExceeded { limit, .. }) if limit == expected)
                );
                assert!((least..=1000).contains(&dictionary.len()), "{}", dictionary.len());
                for key in 0..dictionary.len() {
                    assert_eq!(dictionary.put(key, 0)?, Some(scope.term(key)?));
                }
                Ok(())
            })
        });
    }
}

#[test]
fn collections_visit_fewer_entries_than_words_are_allocated() {
    for keys in [MANY / 10, MANY] {
        let mut collections = 0;
        with_runtime(RuntimeOptions::default(), |runtime| {
            let mut process = runtime.spawn()?;
            process.enter(|scope| {
                (0..keys).try_for_each(|key| scope.dictionary().put(key, 1).map(drop))
            })?;
            for _ in 0..MANY {
                process.enter(|scope| scope.tuple(&[Term::NIL; 40]).map(drop))?;
                collections += usize::from(process.wants_collection());
                process.safepoint();
            }
            Ok(())
        });
        assert!(collections * keys < 40 * MANY, "{collections} collections of {keys} keys");
    }
}

#[test]
fn a_map_of_it_after_each_change_costs_one_update() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let dictionary = scope.dictionary();
            (0..2000).try_for_each(|key| dictionary.put(key, 1).map(drop))?;
            dictionary.to_map()?;
            let before = scope.stats().heap.used_words;
            dictionary.put(7, 2)?;
            assert_eq!(dictionary.to_map()?.get(7_u8.into())?, Some(2_u8.into()));
            assert!(scope.stats().heap.used_words < before + 500);
            Ok(())
        })
    });
}
