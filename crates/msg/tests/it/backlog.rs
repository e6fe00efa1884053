//! What a mailbox says that it holds, and what changes that.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use heap_blocks::Limit;
use heap_gc::{Heap, HeapOptions};
use msg::{Mailbox, SendError};
use off_heap::{Buffer, Registry};
use term_abi::{Word, word};

use crate::peer::Peer;

const BUFFER_BYTES: usize = 10_000;

/// A list that names each of `count` buffers twice.
fn buffers_twice(peer: &mut Peer, count: u64) -> Word {
    let (registry, account) = (Registry::new().unwrap(), peer.heap.account().clone());
    let make = |number| Buffer::from_value((), BUFFER_BYTES, number, &registry, &account).unwrap();
    let buffers = Vec::from_iter((0..count).map(make));
    buffers.iter().chain(&buffers).fold(word::NIL, |tail, buffer| {
        let cons = [peer.heap.handle(buffer).unwrap(), tail];
        let start = peer.heap.reserve(2).unwrap().as_ptr();
        // SAFETY: the reservation has two words.
        unsafe { start.copy_from(cons.as_ptr(), 2) };
        word::list(start)
    })
}

#[test]
fn each_buffer_of_a_message_counts_once_however_many_there_are_and_however_it_is_sent() {
    for (count, directly) in [(1, false), (1, true), (20, false), (20, true)] {
        let (mut sender, mut receiver, _) = Peer::pair();
        let (message, address) = (buffers_twice(&mut sender, count), receiver.address());
        let sent = match directly {
            true => sender.deliver(&mut receiver, message),
            false => sender.send(&address, message),
        };
        sent.unwrap();
        assert_eq!(address.backlog().bytes / BUFFER_BYTES, count as usize);
        receiver.peek().unwrap();
        receiver.mailbox.remove().unwrap();
        assert_eq!(address.backlog().bytes, 0);
    }
}

#[test]
fn room_that_an_empty_mailbox_lacks_is_refused_at_once() {
    let (_, _, account) = Peer::pair();
    let mailbox = Mailbox::with_limits(&account, None, Some(1000)).unwrap();
    let poll =
        |bytes| pin!(mailbox.address().room(bytes)).poll(&mut Context::from_waker(Waker::noop()));
    let refusal = SendError::from(Limit::MailboxBytes.exceeded(1001, 1000));
    assert_eq!([poll(1000), poll(1001)], [Poll::Ready(Ok(())), Poll::Ready(Err(refusal))]);
}

#[test]
fn a_message_that_is_put_back_counts_again_even_if_its_place_has_been_taken() {
    let (mut sender, _, account) = Peer::pair();
    let mailbox = Mailbox::new(&account, Some(1)).unwrap();
    let mut receiver = Peer { heap: Heap::new(&account, HeapOptions::default()), mailbox };
    let (messages, address) = ([1, 2].map(|it| sender.message(it, 2)), receiver.address());
    sender.send(&address, messages[0]).unwrap();
    receiver.mailbox.begin();
    assert_eq!(receiver.drain(), [1]);
    sender.send(&address, messages[1]).unwrap();
    receiver.mailbox.roll_back();
    assert_eq!(address.backlog().messages, 2);
    assert_eq!((receiver.drain(), address.backlog().messages), (vec![1, 2], 0));
}

#[test]
fn a_message_that_was_never_refused_is_not_discarded() {
    let (mut sender, mut receiver, _) = Peer::pair();
    let message = sender.message(7, 2);
    sender.send(&receiver.address(), message).unwrap();
    assert!(receiver.mailbox.is_ready() && receiver.mailbox.discard().is_none());
    assert_eq!(receiver.drain(), [7]);
}

#[test]
fn the_next_unread_message_can_be_discarded_and_one_that_was_read_stays() {
    for marks in [false, true] {
        let (mut sender, mut receiver, _) = Peer::pair();
        let (messages, address) = ([1, 2, 3].map(|it| sender.message(it, 2)), receiver.address());
        sender.send(&address, messages[0]).unwrap();
        assert_eq!(receiver.peek_number(), Some(1));
        assert!(receiver.mailbox.discard_unread().is_none());
        messages[1..].iter().for_each(|&message| _ = sender.send(&address, message).unwrap());
        marks.then(|| receiver.mailbox.mark().unwrap());
        assert!(receiver.mailbox.discard_unread().is_some());
        assert_eq!((receiver.drain(), address.backlog().messages), (vec![1, 3], 0));
    }
}
