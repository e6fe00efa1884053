//! Sharing, copying on write, constants and bad arguments.

use std::ops::Bound;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use byte_pool::slot_arena::{self, AllocError, Limit, impl_trace};
use byte_pool::{Error, MAX_LEN, Pool, Str};

use crate::pools;

fn address(pool: &Pool, string: Str) -> usize {
    pool.bytes(string).unwrap().as_ptr().addr()
}

#[test]
fn copies_and_substrings_share_a_body_until_a_write() {
    for mut pool in pools() {
        let original = pool.string("abcdef").unwrap();
        let copy = pool.copy(original).unwrap();
        let part = pool.substring(copy, 2..=3).unwrap();
        let start = address(&pool, original);
        assert_eq!((address(&pool, copy), address(&pool, part)), (start, start + 2));

        pool.bytes_mut(copy).unwrap()[2] = b'C';
        pool.append(part, "!").unwrap();
        pool.bytes_mut(original).unwrap()[0] = b'A';
        assert_eq!(address(&pool, original), start, "the last sharer writes in place");
        let read = [original, copy, part].map(|string| pool.bytes(string).unwrap());
        assert_eq!(read, [&b"Abcdef"[..], b"abCdef", b"cd!"]);
    }
}

#[test]
fn a_string_whose_sharers_were_collected_writes_in_place() {
    for mut pool in pools() {
        let string = pool.string("abc").unwrap();
        pool.copy(string).unwrap();
        pool.collect(&string);
        pool.bytes_mut(string).unwrap()[0] = b'A';
        assert_eq!(pool.stats().bodies, 1);
    }
}

#[test]
fn appending_a_byte_at_a_time_copies_a_constant_amount_for_each() {
    for mut pool in pools() {
        let string = pool.string("").unwrap();
        (0..100_000).for_each(|_| pool.append(string, "x").unwrap());
        assert_eq!(pool.len(string), Ok(100_000));
        assert!(pool.stats().body_bytes < 400_000);
    }
}

#[test]
fn a_constant_is_never_changed_moved_or_freed() {
    for mut pool in pools() {
        let constant = pool.constant("fixed").unwrap();
        let start = address(&pool, constant);
        (0..2000).for_each(|_| assert!(pool.constant("more than a block of them").is_ok()));
        let copy = pool.copy(constant).unwrap();
        pool.collect(&copy);
        assert_eq!(address(&pool, copy), start);
        assert_eq!(pool.bytes_mut(constant), Err(Error::Constant));
        pool.bytes_mut(copy).unwrap()[0] = b'm';
        pool.collect(&());
        assert_eq!((pool.bytes(constant), address(&pool, constant)), (Ok(&b"fixed"[..]), start));
    }
}

#[test]
fn a_bad_range_or_length_is_an_error() {
    for mut pool in pools() {
        let string = pool.string("abc").unwrap();
        let (max, from, to) = (usize::MAX, Bound::Included, Bound::Excluded);
        for range in [(from(0), to(4)), (from(2), to(1)), (from(1), from(max)), (to(max), to(3))] {
            assert_eq!(pool.substring(string, range), Err(Error::OutOfRange { len: 3 }));
        }
        for asked in [MAX_LEN + 1, max] {
            let error =
                AllocError::LimitExceeded { limit: Limit::BinaryBytes, asked, allowed: MAX_LEN };
            assert_eq!(pool.resize(string, asked, 0), Err(Error::Alloc(error)));
        }
        let megabyte = pool.string(vec![0; 1 << 20]).unwrap();
        assert!(matches!(pool.concat(&[megabyte; 4096]), Err(Error::Alloc(_))));
        assert_eq!(pool.bytes(string), Ok(&b"abc"[..]));
    }
}

#[test]
fn a_string_of_another_pool_is_an_error() {
    let [mut pool, mut other] = pools();
    let (own, foreign) = (pool.string("own").unwrap(), other.string("foreign").unwrap());
    let wrong = Error::Heap(slot_arena::Error::InvalidHandle);
    assert_eq!(pool.bytes(foreign), Err(wrong));
    assert_eq!(pool.append_str(own, foreign), Err(wrong));
    assert_eq!(pool.concat(&[own, foreign]), Err(wrong));
    assert_eq!(pool.bytes(own), Ok(&b"own"[..]));
}

#[test]
fn objects_keep_their_strings_through_a_panic_and_on_another_thread() {
    struct Bomb(Str);
    impl_trace!(struct Bomb(name));
    impl Drop for Bomb {
        fn drop(&mut self) {
            resume_unwind(Box::new(()));
        }
    }

    for mut pool in pools() {
        let name = pool.string("kept").unwrap();
        let (list, copy) = (pool.alloc(vec![name]).unwrap(), pool.copy(name).unwrap());
        pool.alloc(Bomb(copy)).unwrap();
        assert!(catch_unwind(AssertUnwindSafe(|| pool.collect(&list))).is_err());
        let thread = std::thread::spawn(move || {
            pool.append(pool.get(list).unwrap()[0], " safe").unwrap();
            pool.collect(&list);
            (pool.bytes(name).unwrap().to_vec(), pool.stats().bodies)
        });
        assert_eq!(thread.join().unwrap(), (b"kept safe".to_vec(), 1));
    }
}
