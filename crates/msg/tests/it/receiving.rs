//! Order, selective receive, and how a message gets into a heap.

use heap_gc::{AreaKind, Sweep};
use msg::{Address, Ended, Mailbox, MessageBuffer, SendError};
use term_abi::word;
use testkit::{check, count_allocations};

use crate::peer::{Peer, SIZES, post};

const _: () = {
    const fn shareable<T: Send + Sync + 'static>() {}
    const fn movable<T: Send>() {}
    shareable::<(Address, Ended, MessageBuffer, SendError)>();
    movable::<(Mailbox, heap_gc::Heap)>();
};

fn has_adopted(peer: &Peer) -> bool {
    peer.heap.areas().any(|(kind, _)| kind == AreaKind::Adopted)
}

#[test]
fn a_mailbox_behaves_as_a_list_with_a_cursor() {
    fn property(steps: Vec<(u8, u8)>) {
        let (mut sender, mut receiver, account) = Peer::pair();
        let (address, mut model, mut cursor) = (receiver.address(), Vec::new(), 0);
        for (number, (step, choice)) in (0..).zip(steps) {
            let words = [2, 2, 3, 40, 511, 512, 900][usize::from(choice % 7)];
            if step % 11 < 4 {
                let message = sender.message(number, words);
                match step % 11 {
                    0 => assert_eq!(sender.send(&address, message), Ok(words)),
                    1 => post(&address, sender.buffer(message).unwrap()).unwrap(),
                    _ => assert_eq!(sender.deliver(&mut receiver, message), Ok(words)),
                }
                model.push(number);
                continue;
            }
            assert_eq!(receiver.mailbox.is_ready(), cursor < model.len());
            assert_eq!(receiver.peek_number(), model.get(cursor).copied());
            match step % 11 {
                4..7 => {
                    receiver.mailbox.skip();
                    cursor = model.len().min(cursor + 1);
                }
                7 if cursor == model.len() => assert_eq!(receiver.mailbox.remove(), None),
                7 => {
                    assert_eq!(receiver.peek().unwrap(), receiver.mailbox.remove());
                    model.remove(std::mem::take(&mut cursor));
                }
                8 => {
                    receiver.mailbox.rewind();
                    receiver.mailbox.trim();
                    cursor = 0;
                }
                _ => _ = receiver.collect([Sweep::Wanted, Sweep::Full][words % 2]),
            }
            assert_eq!(receiver.mailbox.len(), model.len());
        }
        receiver.mailbox.rewind();
        assert_eq!(receiver.drain(), model);
        drop((sender, receiver));
        assert_eq!(account.used_bytes(), 0);
    }
    check(300, 150, property as fn(_));
}

#[test]
fn a_message_of_512_words_is_adopted_and_outlives_its_sender() {
    for (words, adopted) in SIZES.into_iter().zip([false, false, true]) {
        let (mut sender, mut receiver, _) = Peer::pair();
        let message = sender.message(7, words);
        sender.send(&receiver.address(), message).unwrap();
        drop(sender);
        assert_eq!((receiver.peek_number(), has_adopted(&receiver)), (Some(7), adopted));
        assert_eq!(receiver.collect(Sweep::Full).unwrap().live_words, words);
    }
}

#[test]
fn a_buffer_with_another_owner_is_copied_and_its_last_owner_adopted() {
    let (mut sender, mut receiver, _) = Peer::pair();
    let message = sender.message(7, 512);
    let buffer = sender.buffer(message).unwrap();
    let root = buffer.root();
    post(&receiver.address(), buffer.clone()).unwrap();
    post(&receiver.address(), buffer).unwrap();
    assert_ne!(receiver.peek(), Ok(Some(root)));
    receiver.mailbox.skip();
    assert_eq!(receiver.peek(), Ok(Some(root)));
}

#[test]
fn unseen_messages_leave_the_heap_alone() {
    let (mut sender, mut receiver, _) = Peer::pair();
    for words in SIZES.repeat(10) {
        let message = sender.message(0, words);
        sender.send(&receiver.address(), message).unwrap();
    }
    assert!(receiver.mailbox.is_ready());
    assert_eq!((receiver.heap.used_words(), receiver.heap.wants_collection()), (1, false));
}

#[test]
fn a_small_message_costs_one_host_allocation_by_address_and_none_directly() {
    let (mut sender, mut receiver, _) = Peer::pair();
    let (message, address) = (sender.message(7, 10), receiver.address());
    sender.deliver(&mut receiver, message).unwrap();
    assert_eq!(count_allocations(|| sender.deliver(&mut receiver, message)), (Ok(10), 0));
    assert_eq!(receiver.heap.used_words(), 21);
    assert_eq!(count_allocations(|| sender.send(&address, message)), (Ok(10), 1));
}

#[test]
fn a_receiver_that_allocates_nothing_stays_small() {
    for words in SIZES {
        let (mut sender, mut receiver, _) = Peer::pair();
        let message = sender.message(7, words);
        for _ in 0..2000 {
            sender.send(&receiver.address(), message).unwrap();
            assert_eq!(receiver.drain(), [7]);
            receiver.collect(Sweep::Wanted);
            assert_eq!(receiver.heap.stats().charged_bytes, 233 * word::BYTES);
        }
    }
}

#[test]
fn trimming_returns_the_table_of_an_empty_mailbox() {
    let (sender, mut receiver, account) = Peer::pair();
    let before = account.used_bytes();
    (0..100).for_each(|_| _ = sender.deliver(&mut receiver, word::OK).unwrap());
    assert!(account.used_bytes() >= before + 100 * word::BYTES);
    while receiver.mailbox.remove().is_some() {}
    receiver.mailbox.trim();
    assert_eq!(account.used_bytes(), before);
}
