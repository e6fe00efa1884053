//! The account under every schedule of two threads. Run with `cargo xtask loom`.

#![cfg(loom)]

use heap_blocks::{Account, Charge};
use loom::thread::{self, JoinHandle};

fn charge_elsewhere(account: &Account, bytes: usize) -> JoinHandle<Option<Charge>> {
    let account = account.clone();
    thread::spawn(move || Charge::new(&account, bytes).ok())
}

#[test]
fn exactly_one_of_two_charges_gets_the_last_room() {
    loom::model(|| {
        let account = Account::new(Some(100)).unwrap();
        let theirs = charge_elsewhere(&account, 60);
        let ours = Charge::new(&account, 60).ok();
        assert!(account.used_bytes() <= 100);
        let theirs = theirs.join().unwrap();
        assert_ne!(ours.is_some(), theirs.is_some());
        assert_eq!(account.used_bytes(), 60);
    });
}

#[test]
fn a_refused_charge_never_makes_another_fail() {
    loom::model(|| {
        let account = Account::new(Some(100)).unwrap();
        let theirs = charge_elsewhere(&account, 101);
        assert!(Charge::new(&account, 100).is_ok());
        assert!(theirs.join().unwrap().is_none());
    });
}

#[test]
fn no_release_or_forced_charge_is_lost() {
    loom::model(|| {
        let account = Account::new(Some(100)).unwrap();
        let mut ours = Charge::new(&account, 80).unwrap();
        let theirs = charge_elsewhere(&account, 50);
        ours.force_resize(10);
        ours.force_resize(200);
        let theirs = theirs.join().unwrap();
        assert_eq!(account.used_bytes(), 200 + theirs.as_ref().map_or(0, Charge::bytes));
        drop((ours, theirs));
        assert_eq!(account.used_bytes(), 0);
    });
}
