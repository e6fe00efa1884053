//! The account, its limit, and a host allocator that fails.

use slot_arena::{Account, AllocError, Error, Heap, Limit, Options};
use testkit::{count_allocations, fail_each_allocation};

use crate::{Link, chain};

fn limited(bytes: usize) -> Heap {
    Heap::with_options(Options::new().account(&Account::new(Some(bytes)).unwrap())).unwrap()
}

fn is_over_limit<T>(result: Result<T, Error>) -> bool {
    matches!(result, Err(Error::Alloc(AllocError::LimitExceeded { limit: Limit::Memory, .. })))
}

#[test]
fn live_objects_can_fill_the_limit_and_a_retry_succeeds_once_they_die() {
    let mut heap = limited(100_000);
    let mut head = None;
    let refusal = loop {
        match heap.alloc(Link(head)) {
            Ok(link) => head = Some(link),
            refusal => break refusal,
        }
        heap.safepoint(&head);
    };
    assert!(is_over_limit(refusal));
    assert!((99_900..=100_000).contains(&heap.stats().bytes));
    assert!(heap.safepoint(&()).is_some());
    assert!(heap.alloc(Link(None)).is_ok());
}

#[test]
fn garbage_never_exhausts_a_limit() {
    for limit in [20_000, 300_000, 3_000_000] {
        let mut heap = limited(limit);
        let live = (chain(&mut heap, limit / 100), heap.alloc(vec![0u8; limit / 4]).unwrap());
        for step in 0..if cfg!(termheap_slow) { 20_000 } else { 200_000 } {
            heap.alloc(Link(None)).unwrap();
            if step / 5_000 % 2 == 1 {
                heap.alloc(Vec::<u8>::with_capacity(step % 500)).unwrap();
            }
            heap.safepoint(&live);
            assert!(heap.account().used_bytes() <= limit);
        }
    }
}

#[test]
fn what_an_object_owns_counts_against_the_limit() {
    let mut heap = limited(100_000);
    assert!(is_over_limit(heap.alloc(vec![0u8; 100_000])));
    assert!(is_over_limit(heap.reserve::<Vec<u8>>(usize::MAX)));
    assert!(is_over_limit(heap.charge(100_000)));
    assert_eq!((heap.stats().objects, heap.stats().bytes), (0, 0));

    let buffer = heap.alloc(Vec::<u8>::new()).unwrap();
    heap.get_mut(buffer).unwrap().reserve_exact(200_000);
    heap.collect(&buffer);
    assert!(heap.account().used_bytes() > 200_000);
    assert!(is_over_limit(heap.alloc(vec![0u8])));
    heap.collect(&());
    assert!(heap.account().used_bytes() < 2_000);
}

#[test]
fn a_reserved_allocation_survives_others_taking_the_rest() {
    let mut heap = limited(100_000);
    heap.reserve::<Vec<u8>>(50_000).unwrap();
    let _rest =
        slot_arena::Charge::new(heap.account(), heap.account().free_bytes().unwrap()).unwrap();
    assert!(heap.alloc(vec![0u8; 50_000]).is_ok());
}

#[test]
fn each_refused_allocation_is_an_error_that_loses_nothing() {
    let fill = |(heap, head): &mut (Heap, _)| {
        for count in 0..500u32 {
            *head = Some(heap.alloc(Link(*head)).map_err(|error| (count, error))?);
            heap.alloc(count).map_err(|error| (count + 1, error))?;
        }
        Ok(())
    };
    let setup = || (Heap::new().unwrap(), None);
    let refusals = fail_each_allocation(setup, fill, |(mut heap, head), result, refused| {
        assert_eq!(result.is_err(), refused);
        let (links, error) = result.err().unwrap_or((500, AllocError::OutOfMemory.into()));
        assert_eq!(error, Error::Alloc(AllocError::OutOfMemory));
        assert!(heap.wants_collection());
        assert_eq!(heap.collect(&head).live_objects, links as usize);
        let chunks: usize = heap.arenas().map(|arena| arena.slots * arena.slot_bytes).sum();
        assert_eq!(heap.account().used_bytes(), chunks);
        chain(&mut heap, 1000);
    });
    assert!(refusals > 20);

    let create = |_: &mut ()| Heap::new();
    fail_each_allocation(|| (), create, |(), heap, refused| assert_eq!(heap.is_err(), refused));
}

#[test]
fn a_collection_allocates_nothing() {
    let mut heap = Heap::new().unwrap();
    let wide: Vec<_> = (0..10_000).map(|_| chain(&mut heap, 2)).collect();
    let (stats, allocations) = count_allocations(|| heap.collect(&wide[100..]));
    assert_eq!((stats.freed_objects, allocations), (200, 0));
}

#[test]
fn a_claim_of_all_memory_is_refused_under_the_largest_limit_too() {
    assert!(limited(usize::MAX).charge(usize::MAX).unwrap_err().is_memory());
}
