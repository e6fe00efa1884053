//! Sending and receiving with each host allocation refused.

use std::sync::Arc;

use heap_blocks::{AllocError, trim_caches};
use heap_gc::Sweep;
use msg::SendError;
use term_abi::Word;
use testkit::fail_each_allocation;

use crate::peer::{Peer, SIZES, post};

const EXHAUSTED: SendError = SendError::Alloc(AllocError::OutOfMemory);

/// Runs `operation` on a sender, its message and a receiver. Afterwards the receiver must have
/// as many messages as it returned, and nothing may leak.
fn loses_nothing(operation: impl Fn(&Peer, Word, &mut Peer) -> usize) {
    for words in SIZES {
        let value = Arc::new(());
        let setup = || {
            trim_caches();
            let (mut sender, receiver, account) = Peer::pair();
            (sender.holding(value.clone(), words), sender, receiver, account)
        };
        let refusals = fail_each_allocation(
            setup,
            |(message, sender, receiver, _)| operation(sender, *message, receiver),
            |(_, sender, mut receiver, account), expected, refused| {
                assert!(refused || expected == 1);
                assert_eq!(receiver.mailbox.len(), expected);
                assert_eq!(usize::from(receiver.peek().unwrap().is_some()), expected);
                assert_eq!(
                    receiver.collect(Sweep::Full).unwrap().live_words,
                    expected * (words + 9)
                );
                drop((sender, receiver));
                assert_eq!((Arc::strong_count(&value), account.used_bytes()), (1, 0));
            },
        );
        assert!(refusals > 0);
    }
}

fn sent<T>(result: Result<T, SendError>) -> usize {
    usize::from(result.inspect_err(|error| assert_eq!(*error, EXHAUSTED)).is_ok())
}

#[test]
fn a_send_is_whole_or_not_at_all() {
    loses_nothing(|sender, message, receiver| sent(sender.send(&receiver.address(), message)));
    loses_nothing(|sender, message, receiver| sent(sender.deliver(receiver, message)));
}

#[test]
fn a_buffer_that_was_not_queued_can_be_sent_again() {
    loses_nothing(|sender, message, receiver| {
        let Ok(buffer) = sender.buffer(message) else { return 0 };
        let address = receiver.address();
        post(&address, buffer).or_else(|(_, buffer)| post(&address, buffer)).unwrap();
        1
    });
}

#[test]
fn a_message_that_could_not_be_received_stays_queued() {
    loses_nothing(|sender, message, receiver| {
        let queued = sent(sender.send(&receiver.address(), message));
        assert!(receiver.peek().is_ok() || receiver.heap.wants_collection());
        queued
    });
}
