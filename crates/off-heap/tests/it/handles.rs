//! Rust values behind handles: when they are dropped, and the registry that finds them.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::Arc;
use std::thread;

use heap_blocks::{Account, AllocError, Limit};
use off_heap::{Buffer, MAX_BYTES, Registry, cell};
use testkit::{count_allocations, fail_each_allocation};

use crate::cells::{Cells, account, buffer};

struct Maker(Registry, Account);

impl Maker {
    fn new() -> Maker {
        Maker(Registry::new().unwrap(), account())
    }

    fn handle(&self, number: u64, value: impl Any + Send + Sync) -> Buffer {
        Buffer::from_value(value, 1000, number, &self.0, &self.1)
            .map_err(|(error, _)| error)
            .unwrap()
    }
}

/// Runs a function when it is dropped.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[test]
fn a_handle_cell_and_its_copy_hold_the_value() {
    let (maker, value) = (Maker::new(), Arc::new("held"));
    let (mut cells, mut other) = (Cells::default(), Cells::default());
    let copy = other.copy(cells.handle(&maker.handle(u64::MAX - 1, value.clone())));
    drop(cells);
    let binary = other.view(&buffer(100, &account()), 0, 800);
    // SAFETY: both cells are alive, and a reference's number follows its header.
    unsafe {
        assert_eq!(cell::handle_value(copy).unwrap().downcast_ref(), Some(&value));
        assert!(cell::handle_value(binary).is_none());
        assert_eq!(term_abi::word::cell(copy).add(1).cast::<u64>().read_unaligned(), u64::MAX - 1);
    }
    let released = other.chain.release();
    assert_eq!((Arc::strong_count(&value), maker.1.used_bytes()), (2, 1000));
    drop(released);
    assert_eq!((Arc::strong_count(&value), maker.1.used_bytes()), (1, 0));
}

#[test]
fn the_registry_finds_a_handle_only_while_it_lives() {
    let maker = Maker::new();
    let mut cells = Cells::default();
    cells.handle(&maker.handle(5, 'x'));
    assert_eq!(maker.0.get(5).unwrap().handle().unwrap().1.downcast_ref(), Some(&'x'));
    assert!(maker.0.get(6).is_none());
    let not_yet_freed = cells.chain.release();
    assert!(maker.0.get(5).is_none());
    drop(not_yet_freed);
    assert!(maker.0.get(5).is_none());
}

#[test]
fn a_number_used_twice_names_the_newer_handle() {
    let maker = Maker::new();
    let (older, newer) = (maker.handle(1, 'a'), maker.handle(1, 'b'));
    drop(older);
    assert_eq!(maker.0.get(1).unwrap().handle().unwrap().1.downcast_ref(), Some(&'b'));
    drop(newer);
    assert!(maker.0.get(1).is_none());
}

#[test]
fn dead_handles_do_not_grow_the_registry() {
    let maker = Maker::new();
    maker.handle(0, ());
    let ((), allocations) =
        count_allocations(|| (1..=1000).for_each(|n| drop(maker.handle(n, ()))));
    assert_eq!(allocations, 1000, "one header each");
}

#[test]
fn a_lookup_that_races_with_the_last_drop_gets_the_value_or_nothing() {
    let (maker, value) = (Maker::new(), Arc::new(()));
    thread::scope(|scope| {
        let dropper =
            scope.spawn(|| (0..20_000).for_each(|_| drop(maker.handle(1, value.clone()))));
        while !dropper.is_finished() {
            if let Some(found) = maker.0.get(1) {
                assert!(Arc::ptr_eq(found.handle().unwrap().1.downcast_ref().unwrap(), &value));
            }
        }
    });
    assert_eq!((Arc::strong_count(&value), maker.1.used_bytes()), (1, 0));
}

#[test]
fn a_drop_may_use_the_registry() {
    let maker = Arc::new(Maker::new());
    let inner = maker.clone();
    let on_drop =
        move || assert!(inner.0.get(1).is_none() && inner.handle(2, ()).handle().is_some());
    drop(maker.handle(1, OnDrop(on_drop)));
    assert_eq!((Arc::strong_count(&maker), maker.1.used_bytes()), (1, 0));
}

#[test]
fn a_long_chain_of_handles_is_dropped_on_a_small_stack() {
    let maker = Maker::new();
    let chain = (1..50_000).fold(maker.handle(0, ()), |next, number| maker.handle(number, next));
    thread::Builder::new().stack_size(64 << 10).spawn(|| drop(chain)).unwrap().join().unwrap();
    assert_eq!(maker.1.used_bytes(), 0);
}

#[test]
fn drops_that_panic_leave_nothing_unfreed() {
    let (maker, mut cells) = (Maker::new(), Cells::default());
    for number in 0..3 {
        // The payload panics when it is dropped, and so does the payload of that panic.
        let third = || panic_any(());
        let second = move || panic_any(OnDrop(third));
        cells.handle(&maker.handle(number, OnDrop(move || panic_any(OnDrop(second)))));
    }
    let mut outcome = catch_unwind(AssertUnwindSafe(|| drop(cells)));
    assert!(outcome.is_err());
    while outcome.is_err() {
        outcome = catch_unwind(AssertUnwindSafe(|| drop(outcome)));
    }
    drop(maker.handle(3, ()));
    assert_eq!(maker.1.used_bytes(), 0);
}

#[test]
fn a_refused_value_is_given_back() {
    let refused = fail_each_allocation(
        Maker::new,
        |maker| Buffer::from_value(7u8, 10, 1, &maker.0, &maker.1),
        |maker, result, refused| {
            assert_eq!(maker.0.get(1).is_none(), refused);
            assert_eq!(result.err(), refused.then_some((AllocError::OutOfMemory, 7)));
            assert_eq!(maker.1.used_bytes(), 0);
        },
    );
    assert_eq!(refused, 3);
    let Maker(registry, account) = Maker::new();
    let result = Buffer::from_value(7u8, usize::MAX, 1, &registry, &account);
    assert_eq!(result.unwrap_err(), (Limit::BinaryBytes.exceeded(usize::MAX, MAX_BYTES), 7));
}

#[test]
fn the_account_pays_for_what_is_kept_beside_a_resource_and_the_registry_shrinks() {
    let Maker(registry, account) = Maker::new();
    let make = |number| Buffer::from_value([0u8; 200], 0, number, &registry, &account).unwrap();
    let mut all = Vec::with_capacity(1000);
    let ((), real) = testkit::retained_bytes(|| all.extend((0..1000).map(make)));
    assert!(all[0].charged_bytes() == 0 && 2 * account.used_bytes() + 4000 >= real.unsigned_abs());
    let ((), freed) = testkit::retained_bytes(|| all.clear());
    assert!(account.used_bytes() == 0 && real + freed < 4000);
}
