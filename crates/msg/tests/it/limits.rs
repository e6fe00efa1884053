//! Full mailboxes, budgets and ended receivers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use heap_blocks::{Account, AllocError, Limit};
use heap_gc::Sweep;
use msg::{Delivery, SendError};
use term_abi::word;

use crate::peer::{Peer, SIZES, post};

#[test]
fn a_full_mailbox_refuses_messages_but_not_signals() {
    let (mut sender, _, account) = Peer::pair();
    let mut receiver = Peer::new(&account, Some(2));
    let (message, address) = (sender.message(7, 2), receiver.address());
    sender.deliver(&mut receiver, message).unwrap();
    sender.deliver(&mut receiver, message).unwrap();
    let (full, charged) = (SendError::from(Limit::Mailbox.exceeded(3, 2)), account.used_bytes());
    assert_eq!(sender.send(&address, message), Err(full));
    assert_eq!(sender.deliver(&mut receiver, message), Err(full));
    let (error, words) = post(&address, sender.buffer(message).unwrap())
        .map_err(|(error, buffer)| (error, buffer.as_words().len()))
        .unwrap_err();
    assert_eq!((error, words, account.used_bytes()), (full, 2, charged));

    assert_eq!(sender.send_as(&address, message, Delivery::Signal), Ok(2));
    receiver.mailbox.remove();
    assert_eq!(sender.send(&address, message), Err(full));
    receiver.mailbox.remove();
    assert_eq!(sender.send(&address, message), Ok(2));
    drop(receiver);
    assert_eq!(sender.send(&address, message), Err(SendError::Closed));
}

#[test]
fn an_ended_receiver_frees_its_messages_and_refuses_more() {
    for words in SIZES {
        let ((mut sender, mut receiver, account), value) = (Peer::pair(), Arc::new(()));
        let (message, address) = (sender.holding(value.clone(), words), receiver.address());
        // One is in the heap, one was fetched with it, and one waits in the inbox.
        (0..2).for_each(|_| _ = sender.send(&address, message).unwrap());
        receiver.peek().unwrap();
        sender.send(&address, message).unwrap();
        assert!(!address.is_closed());
        drop(receiver);
        assert!(address.is_closed());
        assert_eq!(sender.send(&address, message), Err(SendError::Closed));
        let (error, buffer) = post(&address, sender.buffer(message).unwrap()).unwrap_err();
        assert_eq!((error, buffer.as_words().len()), (SendError::Closed, words + 9));
        drop((sender, buffer));
        assert_eq!((Arc::strong_count(&value), account.used_bytes()), (1, 0));
    }
}

#[test]
fn a_message_that_does_not_fit_the_budget_stays_queued() {
    for words in [400, 600] {
        for directly in [false, true] {
            let (mut sender, mut receiver, _) = Peer::pair();
            receiver.set_budget(500);
            for (number, words) in [(1, words), (2, 2)] {
                let message = sender.message(number, words);
                let sent = match directly {
                    true => sender.deliver(&mut receiver, message),
                    false => sender.send(&receiver.address(), message),
                };
                assert_eq!(sent, Ok(words));
            }
            let refusal = Limit::Heap.exceeded((233 + words) * word::BYTES, 500 * word::BYTES);
            assert_eq!((receiver.peek(), receiver.mailbox.len()), (Err(refusal), 2));
            receiver.collect(Sweep::Wanted).unwrap();
            receiver.set_budget(900);
            assert_eq!(receiver.drain(), [1, 2]);
        }
    }
}

#[test]
fn messages_in_flight_count_against_the_account() {
    for words in SIZES {
        let account = Account::new(Some(5000 * word::BYTES)).unwrap();
        let (mut sender, mut receiver) = (Peer::new(&account, None), Peer::new(&account, None));
        let (message, address) = (sender.message(7, words), receiver.address());
        let sent = (0..5000).take_while(|_| sender.send(&address, message).is_ok()).count();
        let Err(SendError::Alloc(AllocError::LimitExceeded { limit, .. })) =
            sender.send(&address, message)
        else {
            panic!("{sent} messages passed the limit");
        };
        assert_eq!((limit, receiver.mailbox.len()), (Limit::Memory, sent));
        assert!((sent * words..=5000).contains(&(account.used_bytes() / word::BYTES)));
    }
}

#[test]
fn drops_that_panic_do_not_stop_a_mailbox_from_closing() {
    struct Panics;
    impl Drop for Panics {
        fn drop(&mut self) {
            panic!("in a resource");
        }
    }
    let (mut sender, mut receiver, account) = Peer::pair();
    let address = receiver.address();
    for words in SIZES.repeat(2) {
        let message = sender.holding(Panics, words);
        sender.send(&address, message).unwrap();
        if receiver.mailbox.len() == 3 {
            assert!(receiver.mailbox.is_ready());
        }
    }
    drop(sender);
    assert!(catch_unwind(AssertUnwindSafe(|| drop(receiver))).is_err());
    assert_eq!((address.is_closed(), account.used_bytes()), (true, 0));
}

#[test]
fn a_drop_may_send_to_the_mailbox_that_is_closing() {
    struct Sends(msg::Address, msg::MessageBuffer);
    impl Drop for Sends {
        fn drop(&mut self) {
            _ = post(&self.0, self.1.clone());
        }
    }
    for fetched in [false, true] {
        let (mut sender, mut receiver, account) = Peer::pair();
        let message = sender.message(7, 2);
        let message = sender.holding(Sends(receiver.address(), sender.buffer(message).unwrap()), 2);
        sender.send(&receiver.address(), message).unwrap();
        assert!(!fetched || receiver.mailbox.is_ready());
        drop((sender, receiver));
        assert_eq!(account.used_bytes(), 0);
    }
}
