//! Ephemerons, weak maps and finalisers.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use slot_arena::{Handle, Heap, Trace, Tracer, impl_trace};
use testkit::fail_each_allocation;

use crate::{Link, chain};

#[test]
fn entries_live_exactly_as_long_as_their_keys_and_their_containers() {
    /// Each edge is a link, an entry of one of two maps, or an ephemeron; each container has an owner.
    fn property(edges: Vec<(u8, u8, u8)>, owners: (u8, u8)) {
        const NODES: usize = 24;
        type Node = Vec<Box<dyn Trace + Send>>;
        let mut heap = Heap::new().unwrap();
        let nodes = [(); NODES].map(|()| heap.alloc(Node::new()).unwrap());
        let hold =
            |heap: &mut Heap, owner: usize, held| heap.get_mut(nodes[owner]).unwrap().push(held);
        let maps = [0, usize::from(owners.1) % NODES].map(|owner| {
            let map = heap.weak_map::<Node, Vec<Handle<Node>>>().unwrap();
            hold(&mut heap, owner, Box::new(map));
            (map, owner)
        });
        let (mut rules, mut ephemerons) = (vec![], vec![]);
        for (kind, key, value) in edges {
            let [kind, key, value] = [kind, key, value].map(|it| usize::from(it) % NODES);
            let owner = if let Some(&(map, owner)) = maps.get(kind % 4) {
                let map = heap.get_mut(map).unwrap();
                let older = map.remove(nodes[key]).unwrap_or_default();
                map.insert(nodes[key], [older, vec![nodes[value]]].concat()).unwrap();
                owner
            } else if kind % 4 == 2 {
                let (ephemeron, owner) = (
                    heap.ephemeron(nodes[key], nodes[value]).unwrap(),
                    (kind + usize::from(owners.0)) % NODES,
                );
                hold(&mut heap, owner, Box::new(ephemeron));
                ephemerons.push((ephemeron, key));
                owner
            } else {
                hold(&mut heap, key, Box::new(nodes[value]));
                key
            };
            rules.push((owner, key, value));
        }
        let mut live = BTreeSet::from([0]);
        for &(owner, key, value) in rules.iter().cycle().take(NODES * rules.len()) {
            if live.contains(&owner) && live.contains(&key) {
                live.insert(value);
            }
        }
        heap.collect(&nodes[0]);
        assert_eq!(BTreeSet::from_iter((0..NODES).filter(|&id| heap.contains(nodes[id]))), live);
        for map in maps.iter().flat_map(|map| heap.get(map.0)) {
            assert!(map.iter().all(|(key, _)| heap.contains(key)));
        }
        for (ephemeron, key) in ephemerons {
            assert!(heap.get(ephemeron).iter().all(|it| it.get().is_some() == live.contains(&key)));
        }
    }
    testkit::check(300, 100, property as fn(_, _));
}

struct Counted(Handle<u8>, Arc<AtomicUsize>);

impl Trace for Counted {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.1.fetch_add(1, Relaxed);
        self.0.trace(tracer);
    }
}

/// A pass over all entries for each link would not end in any test's time.
#[test]
fn a_long_chain_traces_each_value_once_and_leaves_no_large_table() {
    let (mut heap, traced) = (Heap::new().unwrap(), Arc::<AtomicUsize>::default());
    let links = if cfg!(termheap_slow) { 10_000 } else { 100_000 };
    let (map, mut ephemerons) = (heap.weak_map().unwrap(), vec![]);
    let first = (0..links).fold(heap.alloc(0u8).unwrap(), |next, link| {
        let (key, value) = (heap.alloc(0u8).unwrap(), Counted(next, traced.clone()));
        match link % 3 {
            0 => ephemerons.push(heap.ephemeron(key, value).unwrap()),
            _ => _ = heap.get_mut(map).unwrap().insert(key, value).unwrap(),
        }
        key
    });
    assert_eq!(heap.collect(&(map, &ephemerons, first)).freed_objects, 0);
    assert_eq!(traced.load(Relaxed), links);
    assert_eq!(heap.collect(&(map, &ephemerons)).freed_objects, links + 1);
    assert_eq!((traced.load(Relaxed), Arc::strong_count(&traced)), (links, 1));
    assert!(heap.collect(&map).live_bytes < 2000);
}

#[test]
fn a_key_that_has_moved_keeps_its_entry_and_a_stale_or_foreign_one_does_not() {
    let (mut heap, mut other) = (Heap::new().unwrap(), Heap::new().unwrap());
    let stale = chain(&mut heap, 200_000).unwrap();
    let (moved, map) = (chain(&mut heap, 1).unwrap(), heap.weak_map::<Link, u8>().unwrap());
    heap.collect(&(moved, map));
    assert!(heap.arenas().all(|arena| arena.slots < 200_000));
    for key in [stale, moved, chain(&mut other, 1).unwrap()] {
        heap.get_mut(map).unwrap().insert(key, 7).unwrap();
    }
    let holder = heap.alloc(vec![moved]).unwrap();
    heap.collect(&(map, holder));
    heap.collect(&(moved, map));
    assert_eq!(Vec::from_iter(heap.get(map).unwrap().iter()), [(moved, &7)]);
}

#[test]
fn a_note_comes_once_when_its_object_is_gone_and_keeps_what_it_holds() {
    let mut heap = Heap::new().unwrap();
    let finalisers = heap.finalisers::<Link, Handle<Link>>().unwrap();
    let [dead, note, selfish, cancelled] = [(); 4].map(|()| chain(&mut heap, 2).unwrap());
    let all = heap.get_mut(finalisers).unwrap();
    for (object, note) in [(dead, note), (selfish, selfish), (cancelled, note)] {
        all.watch(object, note).unwrap();
    }
    assert_eq!(all.cancel(cancelled), Some(note));
    assert_eq!([(); 2].map(|()| heap.collect(&finalisers).freed_objects), [4, 0]);
    assert_eq!([(); 2].map(|()| heap.get_mut(finalisers).unwrap().pop()), [Some(note), None]);
    assert_eq!([dead, note, selfish].map(|it| heap.contains(it)), [false, true, true]);
    // Giving the dead handle as a root brings nothing back.
    assert_eq!(heap.collect(&(finalisers, dead)).freed_objects, 2);
    assert!(!heap.contains(dead));
}

#[test]
fn values_whose_drop_panics_are_all_removed() {
    struct Bomb;
    impl_trace!(struct Bomb { .. });
    impl Drop for Bomb {
        fn drop(&mut self) {
            resume_unwind(Box::new(()));
        }
    }

    let mut heap = Heap::new().unwrap();
    let map = heap.weak_map().unwrap();
    for _ in 0..3 {
        let key = heap.alloc(0u8).unwrap();
        heap.get_mut(map).unwrap().insert(key, Bomb).unwrap();
    }
    assert!(catch_unwind(AssertUnwindSafe(|| heap.collect(&map))).is_err());
    assert_eq!((heap.get(map).unwrap().len(), heap.stats().objects), (0, 1));
}

#[test]
fn with_no_memory_to_wait_in_an_entry_stays_until_the_next_collection() {
    let setup = || {
        let mut heap = Heap::new().unwrap();
        let (map, finalisers) = (heap.weak_map().unwrap(), heap.finalisers().unwrap());
        let keys = [(); 20].map(|()| heap.alloc(0u8).unwrap());
        for pair in keys.windows(2) {
            heap.get_mut(map).unwrap().insert(pair[1], pair[0]).unwrap();
            heap.get_mut(finalisers).unwrap().watch(pair[1], ()).unwrap();
        }
        (heap, (map, finalisers, keys[9]))
    };
    let refused = fail_each_allocation(
        setup,
        |(heap, roots)| heap.collect(roots),
        |(mut heap, roots), _, _| {
            assert_eq!(heap.collect(&roots).live_objects, 2 + 10);
            assert_eq!(heap.get(roots.0).unwrap().len(), 9);
            assert_eq!(std::iter::from_fn(|| heap.get_mut(roots.1).unwrap().pop()).count(), 10);
        },
    );
    assert!(refused > 2);
}
