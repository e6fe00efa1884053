//! The account and its charges, on one thread.

use heap_blocks::{Account, Charge, Ledger, Limit};

#[test]
fn the_limit_itself_may_be_reached() {
    let account = Account::new(Some(100)).unwrap();
    account.charge(100).unwrap();
    assert_eq!((account.free_bytes(), account.limit_bytes()), (Some(0), Some(100)));
    let error = account.charge(1).unwrap_err();
    assert_eq!(error.to_string(), "memory limit exceeded: 101 bytes asked, 100 allowed");
    assert_eq!(account.charge(usize::MAX), Err(Limit::Memory.exceeded(usize::MAX, 100)));
    account.release(100);
    assert_eq!(account.used_bytes(), 0);
}

#[test]
fn an_account_over_its_limit_refuses_only_growth() {
    let account = Account::new(Some(100)).unwrap();
    let mut charge = Charge::empty(&account);
    charge.force_resize(300);
    assert_eq!((account.used_bytes(), account.free_bytes()), (300, Some(0)));
    assert!(Charge::new(&account, 0).is_ok());
    assert!(charge.resize(200).is_ok());
    assert_eq!(charge.resize(201), Err(Limit::Memory.exceeded(201, 100)));
    assert_eq!((charge.bytes(), account.used_bytes()), (200, 200));
}

#[test]
fn an_account_with_no_limit_only_counts() {
    let account = Account::new(None).unwrap();
    let charge = Charge::new(&account, usize::MAX / 2).unwrap();
    assert_eq!((account.used_bytes(), account.free_bytes()), (usize::MAX / 2, None));
    assert_eq!(charge.account(), &account.clone());
    assert_ne!(charge.account(), &Account::new(None).unwrap());
}

#[test]
fn each_total_is_always_the_sum_of_its_charges() {
    const LIMIT: usize = 300;
    fn property(steps: Vec<(u8, u8, u8)>) {
        let accounts = [(); 2].map(|()| Account::new(Some(LIMIT)).unwrap());
        let mut charges = [0, 1, 0, 1].map(|index| Charge::empty(&accounts[index]));
        let mut model = [0; 4];
        for (action, which, number) in steps {
            let (which, number) = (usize::from(which % 4), usize::from(number));
            match action % 4 {
                0 => {
                    let fits = number <= model[which] || number + model[which ^ 2] <= LIMIT;
                    assert_eq!(charges[which].resize(number).is_ok(), fits);
                    model[which] = if fits { number } else { model[which] };
                }
                1 => {
                    charges[which].force_resize(number);
                    model[which] = number;
                }
                2 => {
                    charges[which] = Charge::empty(&accounts[which % 2]);
                    model[which] = 0;
                }
                _ => {
                    let other = (which + 1 + number % 3) % 4;
                    let [taker, giver] = charges.get_disjoint_mut([which, other]).unwrap();
                    taker.absorb(giver);
                    model[which] += std::mem::take(&mut model[other]);
                }
            }
            assert_eq!(charges.each_ref().map(Charge::bytes), model);
            let totals = accounts.each_ref().map(Account::used_bytes);
            assert_eq!(totals, [model[0] + model[2], model[1] + model[3]]);
        }
        drop(charges);
        assert_eq!(accounts.each_ref().map(Account::used_bytes), [0, 0]);
    }
    testkit::check(300, 60, property as fn(_));
}
