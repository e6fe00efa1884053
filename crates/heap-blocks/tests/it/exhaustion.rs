//! Each allocation can be refused, which is an error that changes nothing.

use std::rc::Rc;

use heap_blocks::AllocError::{self, OutOfMemory};
use heap_blocks::{Account, Block, ByteBuffer, Shared, WorkStack, trim_caches, try_box};
use testkit::{count_allocations, fail_each_allocation};

use crate::WORD;

/// Checks that `make` allocates, and fails exactly when that is refused.
fn fails_cleanly<T>(make: impl Fn() -> Result<T, AllocError>) {
    let check = |(), result: Result<T, _>, refused: bool| {
        assert_eq!(result.err(), refused.then_some(OutOfMemory));
    };
    assert_ne!(fail_each_allocation(trim_caches, |()| make(), check), 0);
}

#[test]
fn each_constructor_reports_a_refusal() {
    fails_cleanly(|| Account::new(None));
    fails_cleanly(|| Block::new(5000));
    fails_cleanly(|| Block::exact(1));
    fails_cleanly(|| ByteBuffer::with_capacity(256));
    fails_cleanly(|| ByteBuffer::uncached(3));
}

#[test]
fn a_value_that_cannot_be_boxed_is_dropped() {
    let value = Rc::new(());
    fails_cleanly(|| try_box(value.clone()));
    fails_cleanly(|| Shared::new(value.clone()));
    assert_eq!(Rc::strong_count(&value), 1);
}

#[test]
fn empty_things_allocate_nothing() {
    let make = || (Block::new(0), Block::empty(), ByteBuffer::with_capacity(0), try_box(()));
    let ((block, _, buffer, _), allocations) = count_allocations(make);
    assert_eq!(allocations, 0);
    assert!(block.unwrap().as_ptr().is_aligned() && buffer.unwrap().is_empty());
}

#[test]
fn sizes_that_overflow_are_refused() {
    let mut buffer = ByteBuffer::new();
    buffer.extend_from_slice(b"kept").unwrap();
    for size in [usize::MAX, usize::MAX - 4, usize::MAX / 2 + 1, usize::MAX / 2] {
        assert_eq!(Block::new(size).err(), Some(OutOfMemory));
        assert_eq!(ByteBuffer::with_capacity(size).err(), Some(OutOfMemory));
        assert_eq!(buffer.reserve(size), Err(OutOfMemory));
        assert_eq!(buffer.resize(size, 0), Err(OutOfMemory));
    }
    assert_eq!(Block::new(usize::MAX / WORD + 2).err(), Some(OutOfMemory));
    assert_eq!(&*buffer, b"kept");
}

#[test]
fn a_buffer_that_cannot_grow_keeps_its_bytes() {
    let setup = || {
        trim_caches();
        ByteBuffer::new()
    };
    let grow = |buffer: &mut ByteBuffer| {
        buffer.extend_from_slice(&[7; 50])?;
        buffer.extend_from_slice(&[7; 50])?;
        buffer.resize(1000, 7)
    };
    let mut lengths = Vec::new();
    fail_each_allocation(setup, grow, |buffer, result, refused| {
        assert_eq!(result.err(), refused.then_some(OutOfMemory));
        assert!(buffer.iter().all(|&byte| byte == 7));
        lengths.push(buffer.len());
    });
    assert_eq!(lengths, [0, 50, 100, 1000]);
}

#[test]
fn a_work_stack_that_cannot_grow_keeps_its_items() {
    let fill = |stack: &mut WorkStack<u32, 4>| (0..40).find(|&item| stack.push(item).is_err());
    let refusals = fail_each_allocation(WorkStack::new, fill, |mut stack, failed_at, refused| {
        assert_eq!(failed_at.is_some(), refused);
        assert!(std::iter::from_fn(|| stack.pop()).eq((0..failed_at.unwrap_or(40)).rev()));
    });
    assert!(refusals > 1);
}
