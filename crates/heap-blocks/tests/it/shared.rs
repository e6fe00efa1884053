//! Ownership of a shared value.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;
use std::thread;

use heap_blocks::Shared;

#[test]
fn only_a_sole_owner_changes_the_value() {
    let mut first = Shared::new(1).unwrap();
    let second = first.clone();
    assert!(Shared::ptr_eq(&first, &second) && !Shared::ptr_eq(&first, &Shared::new(1).unwrap()));
    assert_eq!(Shared::get_mut(&mut first), None);
    drop(second);
    *Shared::get_mut(&mut first).unwrap() = 2;
    assert_eq!(*first, 2);
}

#[test]
fn the_last_owner_drops_the_value_on_whatever_thread() {
    let witness = Arc::new(7);
    let owners = vec![Shared::new(witness.clone()).unwrap(); 4];
    assert_eq!(Arc::strong_count(&witness), 2);
    thread::scope(|scope| {
        for owner in owners {
            scope.spawn(move || assert_eq!(**owner, 7));
        }
    });
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn a_shared_closure_wakes_and_is_dropped_with_its_last_waker() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let first = Waker::from(Shared::new(move || _ = counted.fetch_add(1, Relaxed)).unwrap());
    let (second, third) = (first.clone(), first.clone());
    first.wake_by_ref();
    drop(first);
    thread::spawn(move || second.wake()).join().unwrap();
    assert_eq!((calls.load(Relaxed), Arc::strong_count(&calls)), (2, 2));
    third.wake();
    assert_eq!((calls.load(Relaxed), Arc::strong_count(&calls)), (3, 1));
}
