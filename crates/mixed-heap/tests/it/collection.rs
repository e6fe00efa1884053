//! What each kind of collection frees, and what it visits.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use mixed_heap::{Field, MixedHeap, Trace, Tracer};
use runtime::{CollectionKind, ProcessOptions, Result, Term};

use crate::{Table, both_collectors, cycle, heap, payload, scaled};

#[test]
fn of_many_cycles_only_the_live_one_is_kept() {
    let mut heap = heap(ProcessOptions::default());
    let tables =
        Vec::from_iter((0..10_001).map(|n| heap.enter(|_, objects| cycle(objects, n)).unwrap()));
    let root = heap.enter(|scope, _| scope.root(tables[5000])).unwrap();
    let collection = heap.collect(&()).unwrap();
    assert_eq!(collection.objects.unwrap().live_objects, 2);
    // A pair, and a cell for the table in it and in the root.
    assert_eq!(collection.terms.unwrap().live_words, 3 + 2 * (1 + 8 / size_of::<usize>()));
    assert_eq!(payload(&mut heap, tables[5000]).unwrap(), "5000");
    drop(root);
    let collection = heap.collect(&()).unwrap();
    assert_eq!(
        (collection.objects.unwrap().live_objects, collection.terms.unwrap().live_words),
        (0, 0)
    );
}

struct Counted(Field, Arc<AtomicUsize>);

impl Trace for Counted {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.1.fetch_add(1, Relaxed);
        self.0.trace(tracer);
    }
}

/// Each link is an object and a term, so the chain crosses between the heaps twice for each.
fn chain(heap: &mut MixedHeap, links: usize, traced: &Arc<AtomicUsize>) -> Result<Field> {
    heap.enter(|_, objects| {
        (0..links).try_fold(objects.field(Term::NIL)?, |next, _| {
            let object = objects.alloc(Counted(next, traced.clone()))?;
            objects.field((object,))
        })
    })
}

#[test]
fn a_chain_that_crosses_a_million_times_is_traced_once() {
    let (mut heap, traced, links) =
        (heap(ProcessOptions::default()), Arc::default(), scaled(500_000));
    let first = chain(&mut heap, links, &traced).unwrap();
    let collection = heap.collect(&first).unwrap();
    let (objects, terms) = (collection.objects.unwrap(), collection.terms.unwrap());
    assert_eq!((objects.live_objects, traced.load(Relaxed)), (2 * links + 1, links));
    assert_eq!(objects.root_bytes, terms.live_words * size_of::<usize>());
}

#[test]
fn a_minor_collection_visits_only_the_fields_that_were_written() {
    for options in both_collectors() {
        let (mut heap, traced) = (heap(options), Arc::default());
        let first = chain(&mut heap, 10_000, &traced).unwrap();
        let written = heap.enter(|_, objects| objects.field(0)).unwrap();
        heap.collect(&(first, written)).unwrap();
        let mut minors = vec![];
        for round in 0..12 {
            heap.enter(|scope, objects| {
                assert!(round == 0 || objects.load(written).unwrap().to() == Ok((round - 1,)));
                objects.store(written, (round,)).map(|()| scope.request_collection()).unwrap();
            });
            traced.store(0, Relaxed);
            let terms = heap.safepoint(&(first, written)).unwrap().terms.unwrap();
            minors.push((terms.kind, terms.visited < 10, traced.load(Relaxed)));
        }
        // The first ones promote what the full collection left.
        assert_eq!(minors[2..], [(CollectionKind::Minor, true, 0); 10]);
    }
}

#[test]
fn churning_terms_seldom_marks_many_objects() {
    for options in both_collectors() {
        let (mut heap, traced) = (heap(options), Arc::<AtomicUsize>::default());
        let mut counted = || {
            heap.enter(|_, objects| {
                objects.field(0).and_then(|it| objects.alloc(Counted(it, traced.clone())))
            })
        };
        let all = Vec::from_iter((0..20_000).map(|_| counted().unwrap()));
        let steps = 20_000;
        for step in 0..steps {
            // Each lives long enough to grow old.
            heap.enter(|_, objects| objects.store(objects.get(all[step % 100])?.0, [step; 10]))
                .unwrap();
            heap.safepoint(&all);
        }
        assert!(traced.load(Relaxed) < 20 * steps, "{traced:?}");
    }
}

#[test]
fn memory_is_flat_with_no_limit() {
    for options in both_collectors() {
        let (mut heap, mut live) = (heap(options), [None; 100]);
        for step in 0..scaled(100_000) {
            let bytes = [7; 10_000];
            let bytes = &bytes[..if step % 16 == 0 { 10_000 } else { 60 }];
            live[step % 100] =
                Some(heap.enter(|scope, objects| cycle(objects, scope.binary(bytes))).unwrap());
            heap.safepoint(&live);
            assert!(heap.process().runtime().memory_bytes() < 5_000_000);
        }
    }
}

#[test]
fn a_chain_of_weak_entries_runs_through_terms() -> Result<()> {
    let (mut heap, links) = (heap(ProcessOptions::default()), scaled(20_000));
    let (map, first) = heap.enter(|_, objects| {
        let (map, last) = (objects.weak_map::<u8, Field>()?, objects.alloc(0u8)?);
        let first = (0..links).try_fold(last, |next, _| {
            let (key, value) = (objects.alloc(0u8)?, objects.field([next])?);
            objects.get_mut(map)?.insert(key, value)?;
            Result::<_>::Ok(key)
        });
        Result::<_>::Ok((map, first?))
    })?;
    heap.collect(&(map, first))?;
    assert_eq!(heap.objects().get(map)?.len(), links);
    assert_eq!(heap.collect(&map)?.terms.unwrap().live_words, 0);
    assert!(heap.objects().get(map)?.is_empty());
    Ok(())
}

#[test]
fn a_finaliser_that_is_a_term_comes_after_its_cycle_is_gone() -> Result<()> {
    let mut heap = heap(ProcessOptions::default());
    let (finalisers, table) = heap.enter(|_, objects| {
        let (finalisers, table, note) =
            (objects.finalisers::<Table, _>()?, cycle(objects, 1)?, objects.field((7, 2.5))?);
        objects.get_mut(finalisers)?.watch(table, note)?;
        Result::<_>::Ok((finalisers, table))
    })?;
    (0..2).try_for_each(|_| heap.collect(&finalisers).map(drop))?;
    heap.enter(|_, objects| {
        let note = objects.get_mut(finalisers)?.pop().unwrap();
        assert_eq!(objects.load(note)?.to_string(), "{7,2.5}");
        assert!(objects.get(table).is_err());
        Ok(())
    })
}

#[test]
fn with_bounded_pauses_cycles_free_what_dead_objects_held_and_nothing_is_copied_whole() {
    let (mut heap, mut live) = (heap(ProcessOptions::default().bounded_pauses(true)), [None; 400]);
    let mut cycles = 0;
    for step in 0..6000 {
        let table =
            heap.enter(|scope, objects| cycle(objects, (step, scope.tuple(&[Term::NIL; 300]))));
        live[step % 400] = Some(table.unwrap());
        if let Some(terms) = heap.safepoint(&live).and_then(|it| it.terms).filter(|_| step > 400) {
            assert_eq!(terms.kind, CollectionKind::Minor);
            assert!(terms.live_words < 3 * 400 * 300 && terms.copied_words < 400 * 300 / 2);
            cycles += usize::from(terms.ended_cycle);
        }
    }
    assert!(cycles > 3);
    assert!(payload(&mut heap, live[0].unwrap()).unwrap().starts_with("{5600,"));
}
