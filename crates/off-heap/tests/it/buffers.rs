//! Wrapping a host's bytes, and what that charges.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::{Account, AllocError, ByteBuffer, Limit};
use off_heap::{Buffer, cell};
use testkit::fail_each_allocation;

use crate::cells::{Cells, account, buffer};

/// Holds its bytes inline, and gives fewer each time that it is asked.
#[derive(Debug)]
struct Fickle([u8; 100], Arc<AtomicUsize>);

impl AsRef<[u8]> for Fickle {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1.fetch_add(1, Relaxed)..]
    }
}

#[test]
fn wrapping_copies_nothing_and_charges_the_capacity_once() {
    let account = account();
    let mut vec = Vec::with_capacity(300);
    vec.extend([1; 100]);
    let mut bytes = ByteBuffer::with_capacity(500).unwrap();
    bytes.extend_from_slice(&[1; 100]).unwrap();
    let fixed: &'static [u8] = &[1; 100];
    let starts = [vec.as_ptr(), bytes.as_ptr(), fixed.as_ptr()];
    let buffers = [
        Buffer::from_vec(vec, &account).unwrap(),
        Buffer::from_bytes(bytes, &account).unwrap(),
        Buffer::from_owner(fixed, &account).unwrap(),
    ];
    let clones = buffers.clone();
    drop(buffers);
    assert_eq!(clones.each_ref().map(|buffer| buffer.as_bytes().as_ptr()), starts);
    assert_eq!(clones.each_ref().map(Buffer::as_bytes), [fixed; 3]);
    assert_eq!(account.used_bytes(), 900);
    drop(clones);
    assert_eq!(account.used_bytes(), 0);
}

#[test]
fn an_owner_is_boxed_first_and_asked_once() {
    let asked = Arc::new(AtomicUsize::new(0));
    let buffer = Buffer::from_owner(Fickle([9; 100], asked.clone()), &account()).unwrap();
    let mut cells = Cells::default();
    let view = cells.view(&buffer, 0, 800);
    drop(buffer);
    assert_eq!(cells.bits(view), (&[9; 100]).into());
    assert_eq!((asked.load(Relaxed), Arc::strong_count(&asked)), (1, 2));
    drop(cells);
    assert_eq!(Arc::strong_count(&asked), 1);
}

#[test]
fn an_owner_that_panics_is_dropped_and_charges_nothing() {
    let (account, past_the_end) = (account(), Arc::new(AtomicUsize::new(101)));
    let wrap = || Buffer::from_owner(Fickle([9; 100], past_the_end.clone()), &account).is_ok();
    assert!(catch_unwind(wrap).is_err());
    assert_eq!((account.used_bytes(), Arc::strong_count(&past_the_end)), (0, 1));
}

#[test]
fn a_limit_gives_the_bytes_back() {
    let account = Account::new(Some(99)).unwrap();
    let refusal = Limit::Memory.exceeded(100, 99);
    assert_eq!(Buffer::from_vec(vec![3; 100], &account).unwrap_err(), (refusal, vec![3; 100]));
    let bytes = ByteBuffer::with_capacity(100).unwrap();
    let (error, bytes) = Buffer::from_bytes(bytes, &account).unwrap_err();
    assert_eq!((error, bytes.capacity(), account.used_bytes()), (refusal, 100, 0));
}

#[test]
fn exhaustion_gives_the_bytes_back() {
    let account = account();
    let refused = fail_each_allocation(
        || vec![3; 100],
        |bytes| Buffer::from_vec(std::mem::take(bytes), &account),
        |_, result, refused| {
            assert_eq!(result.err(), refused.then(|| (AllocError::OutOfMemory, vec![3; 100])));
        },
    );
    assert_eq!((refused, account.used_bytes()), (1, 0));
}

#[test]
fn a_slice_takes_no_count_and_its_copy_does() {
    let (mut cells, mut other, account) = (Cells::default(), Cells::default(), account());
    let bytes = Buffer::from_vec((0..200).collect(), &account).unwrap();
    let whole = cells.view(&bytes, 8, 1500);
    let outer = cells.slice(whole, 16, 1000);
    let inner = cells.slice(outer, 24, 520);
    assert_eq!(cells.chain.cells().count(), 1);
    let copy = other.copy(inner);
    drop((cells, bytes));
    assert_eq!(other.bits(copy).as_bytes().unwrap(), Vec::from_iter(6..71));
    // SAFETY: the copy is alive.
    let (shared, offset) = unsafe { cell::buffer(copy) }.unwrap();
    drop(other);
    assert_eq!((shared.as_bytes().len(), offset, account.used_bytes()), (200, 48, 200));
}

#[test]
fn the_last_of_many_threads_frees_a_buffer() {
    let account = account();
    let clones = vec![buffer(100, &account); 4];
    std::thread::scope(|scope| {
        for buffer in clones {
            scope
                .spawn(move || (0..1000).for_each(|_| assert_eq!(buffer.clone().as_bytes()[0], 7)));
        }
    });
    assert_eq!(account.used_bytes(), 0);
}
