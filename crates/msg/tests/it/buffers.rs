//! Terms outside any heap.

use std::sync::Arc;
use std::thread;

use heap_gc::Sweep;
use term_abi::word;
use testkit::count_allocations;

use crate::peer::{Peer, first};

#[test]
fn an_immediate_needs_no_storage() {
    let (sender, mut receiver, _) = Peer::pair();
    let (buffer, allocations) = count_allocations(|| sender.buffer(word::OK).unwrap());
    assert_eq!((buffer.root(), buffer.as_words().len(), allocations), (word::OK, 0, 0));
    // SAFETY: all peers have one host.
    assert_eq!(unsafe { buffer.copy_into(&mut receiver.heap) }, Ok(word::OK));
}

#[test]
fn a_buffer_is_charged_its_exact_size_and_keeps_what_it_holds() {
    let ((mut sender, receiver, account), value) = (Peer::pair(), Arc::new(()));
    let message = sender.holding(value.clone(), 11);
    let buffer = sender.buffer(message).unwrap();
    let clone = buffer.clone();
    drop((sender, receiver, buffer));
    let for_resource = account.used_bytes() - 20 * word::BYTES;
    assert!(clone.as_words().len() == 20 && (1..100).contains(&for_resource));
    // SAFETY: the buffer is alive, and its tuple starts with a handle.
    let held = unsafe { off_heap::cell::handle_value(first(clone.root())) };
    assert!(Arc::ptr_eq(held.unwrap().downcast_ref().unwrap(), &value));
    drop(clone);
    assert_eq!((Arc::strong_count(&value), account.used_bytes()), (1, 0));
}

#[test]
fn many_threads_can_copy_one_buffer() {
    let ((mut sender, _, account), value) = (Peer::pair(), Arc::new(()));
    let message = sender.holding(value.clone(), 600);
    let buffer = sender.buffer(message).unwrap();
    let copy_often = || {
        let mut peer = Peer::new(&account, None);
        for _ in 0..100 {
            // SAFETY: all peers have one host.
            let copy = unsafe { buffer.copy_into(&mut peer.heap) }.unwrap();
            assert!(peer.heap.owns(first(copy)));
            peer.collect(Sweep::Wanted);
        }
    };
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(copy_often)));
    drop((sender, buffer));
    assert_eq!((Arc::strong_count(&value), account.used_bytes()), (1, 0));
}

#[test]
fn a_long_chain_of_buffers_in_handles_is_dropped_on_a_small_stack() {
    let (mut sender, _, account) = Peer::pair();
    let chain = (0..10_000).fold(sender.buffer(word::NIL).unwrap(), |next, _| {
        let message = sender.holding(next, 2);
        sender.buffer(message).unwrap()
    });
    drop(sender);
    thread::Builder::new().stack_size(64 << 10).spawn(|| drop(chain)).unwrap().join().unwrap();
    assert_eq!(account.used_bytes(), 0);
}
