//! Ownership of a shared value.

use std::sync::Arc;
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
