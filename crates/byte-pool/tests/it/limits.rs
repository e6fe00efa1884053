//! The account's limit, and a host allocator that fails.

use byte_pool::slot_arena::{Account, AllocError, Limit, Options};
use byte_pool::{Backend, Error, Pool, Str};
use testkit::fail_each_allocation;

use crate::BACKENDS;

fn limited(backend: Backend, bytes: usize) -> Pool {
    let account = Account::new(Some(bytes)).unwrap();
    Pool::with_options(backend, Options::new().account(&account)).unwrap()
}

#[test]
fn a_string_over_the_limit_is_refused_and_one_under_it_fits_after_a_safepoint() {
    for backend in BACKENDS {
        let mut pool = limited(backend, 100_000);
        let string = pool.string([1; 60_000]).unwrap();
        let copy = pool.copy(string).unwrap();
        let errors = [
            pool.string([2; 60_000]).err(),
            pool.constant([2; 60_000]).err(),
            pool.bytes_mut(copy).err(),
            pool.resize(string, 1 << 30, 0).err(),
        ];
        assert!(errors.iter().all(|error| matches!(
            error,
            Some(Error::Alloc(AllocError::LimitExceeded { limit: Limit::Memory, .. }))
        )));
        assert_eq!(pool.bytes(string), Ok(&[1; 60_000][..]));
        assert!(pool.safepoint(&()).is_some());
        assert!(pool.string([2; 90_000]).is_ok());
    }
}

#[test]
fn an_append_does_without_spare_room_that_the_limit_refuses() {
    for backend in BACKENDS {
        let mut pool = limited(backend, 100_000);
        let string = pool.string([1; 40_000]).unwrap();
        pool.append(string, "x").unwrap();
        assert_eq!(pool.len(string), Ok(40_001));
    }
}

#[test]
fn garbage_never_exhausts_a_limit() {
    for (backend, limit) in BACKENDS.into_iter().flat_map(|b| [(b, 50_000), (b, 1_000_000)]) {
        let mut pool = limited(backend, limit);
        let mut live = [None; 50];
        for step in 0..if cfg!(termheap_slow) { 5_000 } else { 50_000 } {
            let len = if step / 1000 % 2 == 0 { step % (limit / 100) } else { 3 };
            live[step % 50] = Some(pool.string(vec![0; len]).unwrap());
            pool.safepoint(&live);
            assert!(pool.heap().account().used_bytes() <= limit);
        }
    }
}

#[test]
fn each_refused_allocation_changes_no_string() {
    type Step = fn(&mut Pool, Str) -> Result<(), Error>;
    const LONG: &[u8] = &[7; 300_000];
    let steps: [(Step, usize); 8] = [
        (|pool, _| pool.string(LONG).map(drop), 0),
        (|pool, _| pool.constant(LONG).map(drop), 0),
        (|pool, string| (0..100).try_for_each(|_| pool.copy(string).map(drop)), 0),
        (|pool, string| pool.concat(&[string, string]).map(drop), 0),
        (|pool, string| pool.bytes_mut(string).map(drop), 0),
        (|pool, string| pool.append(string, [7]), 1),
        (|pool, string| pool.append_str(string, string), LONG.len()),
        (|pool, string| pool.resize(string, LONG.len() + 9, 7), 9),
    ];
    for (backend, (step, growth)) in BACKENDS.into_iter().flat_map(|b| steps.map(|s| (b, s))) {
        let setup = || {
            let mut pool = Pool::new(backend).unwrap();
            let string = pool.string(LONG).unwrap();
            let strings = [string, pool.copy(string).unwrap()];
            (pool, strings)
        };
        let operation = |(pool, strings): &mut (Pool, [Str; 2])| {
            let result = step(pool, strings[0]);
            pool.collect(strings);
            result
        };
        let check = |(pool, strings): (Pool, [Str; 2]), result: Result<(), Error>, refused| {
            assert!(result.is_ok() || refused && result == Err(AllocError::OutOfMemory.into()));
            let len = LONG.len() + if result.is_ok() { growth } else { 0 };
            assert!(pool.bytes(strings[0]).unwrap() == vec![7; len]);
            assert!(pool.bytes(strings[1]).unwrap() == LONG);
            assert_eq!(pool.stats().charged_bytes, pool.heap().account().used_bytes());
        };
        assert!(fail_each_allocation(setup, operation, check) > 0);
    }
}

#[test]
fn a_refusal_compacts_even_if_a_routine_collection_was_due() {
    let mut pool = limited(Backend::Compacting, 1_000_000);
    pool.string(vec![0; 700_000]).unwrap();
    while !pool.wants_collection() {
        pool.alloc(0u64).unwrap();
    }
    assert!(pool.alloc(vec![0u8; 500_000]).unwrap_err().is_memory());
    pool.safepoint(&());
    assert!(pool.alloc(vec![0u8; 500_000]).is_ok());
}
