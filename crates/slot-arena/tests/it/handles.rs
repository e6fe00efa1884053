//! What a handle gives, and when it gives an error.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use slot_arena::{Error, Heap, Options, RawWords, Trace, impl_trace};

use crate::chain;

#[test]
fn a_stale_handle_is_an_error_although_its_slot_is_reused() {
    let mut heap = Heap::new().unwrap();
    let old = heap.alloc(1u32).unwrap();
    heap.collect(&());
    let new = heap.alloc(2u32).unwrap();
    assert!([old, new].iter().all(|handle| format!("{handle:?}").starts_with("Handle(slot 0,")));
    assert_eq!(heap.get(old), Err(Error::InvalidHandle));
    assert_eq!(heap.get_mut(old), Err(Error::InvalidHandle));
    assert_eq!(heap.get_pair_mut(new, old), Err(Error::InvalidHandle));
    assert_eq!(heap.collect(&old).live_objects, 0, "nor does it keep the new object");
}

#[test]
fn a_handle_of_another_heap_is_an_error_and_keeps_nothing() {
    let (mut heap, mut other) = (Heap::new().unwrap(), Heap::new().unwrap());
    heap.alloc(1u32).unwrap();
    let foreign = other.alloc(2u32).unwrap();
    assert_eq!(heap.get(foreign), Err(Error::InvalidHandle));
    assert_eq!(heap.upgrade(foreign.downgrade()), None);
    assert_eq!(heap.collect(&foreign).live_objects, 0);
}

#[test]
fn a_handle_of_an_ended_heap_is_an_error_in_every_later_one() {
    let mut handles = Vec::new();
    for round in 0..100u32 {
        let mut heap = Heap::new().unwrap();
        let earlier = handles.len();
        for _ in 0..=round % 3 {
            heap.collect(&());
            handles.push(heap.alloc(round).unwrap());
            assert!(
                handles[..earlier].iter().all(|&old| heap.get(old) == Err(Error::InvalidHandle))
            );
        }
    }
}

#[test]
fn a_weak_handle_lasts_as_long_as_its_object() {
    let mut heap = Heap::new().unwrap();
    let target = heap.alloc(1u32).unwrap();
    let watcher = heap.alloc(target.downgrade()).unwrap();
    heap.collect(&(watcher, target));
    assert_eq!(heap.upgrade(*heap.get(watcher).unwrap()), Some(target));
    heap.collect(&watcher);
    heap.alloc(2u32).unwrap();
    assert_eq!(heap.upgrade(*heap.get(watcher).unwrap()), None);
}

#[test]
fn a_word_keeps_only_the_live_object_that_it_names() {
    let mut heap = Heap::new().unwrap();
    let word = heap.alloc(1u32).unwrap().to_word();
    let near: Vec<u64> = (0..64).map(|bit| word ^ 1 << bit).chain([0, u64::MAX]).collect();
    assert!(near.iter().all(|&word| heap.handle_of::<u32>(word).is_none()));
    assert_eq!(heap.handle_of::<i32>(word), None);
    assert_eq!(heap.collect(&RawWords(&[word])).live_objects, 1);
    assert_eq!(heap.collect(&RawWords(&near)).live_objects, 0);
    heap.alloc(2u32).unwrap();
    assert_eq!(heap.handle_of::<u32>(word), None);
    assert_eq!(heap.collect(&RawWords(&[word])).live_objects, 0);
}

#[test]
fn two_objects_can_be_changed_at_once_but_not_one_twice() {
    let mut heap = Heap::new().unwrap();
    let [one, two] = [1u8, 2].map(|number| heap.alloc(number).unwrap());
    let list = heap.alloc(Vec::<u8>::new()).unwrap();
    let (first, second) = heap.get_pair_mut(one, two).unwrap();
    std::mem::swap(first, second);
    let (numbers, number) = heap.get_pair_mut(list, one).unwrap();
    numbers.push(*number);
    assert_eq!(heap.get(list), Ok(&vec![2]));
    assert_eq!(heap.get_pair_mut(one, one), Err(Error::SameObject));
}

#[test]
fn every_container_is_traced_and_counted() {
    struct Named<T> {
        held: T,
        _skipped: u8,
    }
    impl_trace!(struct Named<T> { held, _skipped: _ });

    let mut heap = Heap::new().unwrap();
    let mut new = || heap.alloc(()).unwrap();
    let roots = (
        (Some(new()), [new()], vec![new()], Box::new(new()), VecDeque::from([new()])),
        (BTreeSet::from([new()]), HashSet::from([new()]), std::cell::Cell::new(new())),
        (BTreeMap::from([(new(), new())]), HashMap::from([(new(), new())])),
        Named { held: new(), _skipped: 0 },
    );
    let stats = heap.collect(&roots);
    assert_eq!((stats.live_objects, stats.freed_objects), (13, 0));

    let nested = Named { held: vec![Box::new(String::with_capacity(100))], _skipped: 0 };
    assert_eq!(nested.owned_bytes(), size_of::<usize>() + size_of::<String>() + 100);
}

#[test]
fn a_heap_moves_between_threads_and_a_local_one_holds_anything() {
    let mut heap = Heap::new().unwrap();
    let head = chain(&mut heap, 10);
    let moved = std::thread::spawn(move || heap.collect(&head));
    assert_eq!(moved.join().unwrap().live_objects, 10);

    struct Counted(#[allow(dead_code)] Rc<()>);
    impl_trace!(struct Counted(_));
    let count = Rc::new(());
    let mut local = Heap::local(Options::new()).unwrap();
    local.alloc(Counted(count.clone())).unwrap();
    assert_eq!(Rc::strong_count(&count), 2);
    drop(local);
    assert_eq!(Rc::strong_count(&count), 1);
}

#[test]
fn each_of_many_types_has_its_arena() {
    struct Kind<const ROW: u8, const COLUMN: u8>;
    impl<const ROW: u8, const COLUMN: u8> Trace for Kind<ROW, COLUMN> {
        fn trace(&self, _: &mut slot_arena::Tracer<'_>) {}
    }
    fn add<T: Trace + Send + 'static>(heap: &mut Heap, object: T) -> Box<dyn Trace> {
        Box::new(heap.alloc(object).unwrap())
    }
    macro_rules! grid {
        ($heap:ident, $($row:literal)*) => { [$(grid!(@ $heap, $row, 0 1 2 3 4 5 6 7)),*] };
        (@ $heap:ident, $row:literal, $($column:literal)*) => {
            [$(add(&mut $heap, Kind::<$row, $column>)),*]
        };
    }
    // With this many, some types are all but certain to share a place in the heap's index.
    let mut heap = Heap::new().unwrap();
    let roots = grid!(heap, 0 1 2 3 4 5 6 7);
    assert_eq!(heap.collect(&roots).live_objects, 64);
    assert_eq!(heap.arenas().len(), 64);
}
