//! How a message arrives, selective receive, and the end of a receiver.

use std::sync::Arc;

use runtime::{Error, Limit, ProcessOptions, Result, RuntimeOptions, SendOptions, Trigger};
use testkit::{check, count_allocations};

use crate::actors::{ROUTES, Route, SIZES, limit_of, mixed, next_number, number, of_words};
use crate::support::{in_every_mode, with_runtime};

#[test]
fn a_message_outlives_its_sender_by_every_route() {
    in_every_mode(|runtime| {
        for (route, padding) in ROUTES.into_iter().flat_map(|route| [(route, 2), (route, 600)]) {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            route.send(&mut sender, &mut receiver, |heap| heap.term([(1.5,)]))?;
            route.send(&mut sender, &mut receiver, |heap| {
                heap.term((mixed(heap, 9), of_words(heap, 0, padding)))
            })?;
            drop(sender);
            receiver.enter(|scope| scope.mailbox().select(|_| None::<()>))?;
            receiver.verify()?;
            receiver.collect()?;
            receiver.enter(|scope| -> Result<()> {
                scope.mailbox().rewind();
                assert_eq!(scope.mailbox().receive()?.unwrap().to_string(), "[{1.5}]");
                let expected = scope.term((mixed(scope, 9), of_words(scope, 0, padding)))?;
                assert_eq!(scope.mailbox().receive()?, Some(expected));
                Ok(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn the_mailbox_is_a_list_with_a_cursor_that_survives_collections() {
    fn property(steps: Vec<(u8, u8)>) {
        in_every_mode(|runtime| {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            let (mut model, mut cursor) = (Vec::new(), 0);
            for (serial, &(step, choice)) in steps.iter().enumerate() {
                let (step, words) =
                    (usize::from(step % 9), [2, 4, 4, 30, 511, 512][usize::from(choice % 6)]);
                if let Some(route) = ROUTES.get(step) {
                    route.send(&mut sender, &mut receiver, |heap| of_words(heap, serial, words))?;
                    model.push(serial);
                    continue;
                }
                assert_eq!(receiver.has_message(), cursor < model.len());
                receiver.enter(|scope| {
                    let mailbox = scope.mailbox();
                    assert_eq!(mailbox.peek().unwrap().map(number), model.get(cursor).copied());
                    match step {
                        4 | 5 => {
                            mailbox.skip();
                            cursor = model.len().min(cursor + 1);
                        }
                        6 if cursor < model.len() => {
                            let removed = model.remove(std::mem::take(&mut cursor));
                            assert_eq!(mailbox.remove().map(number), Some(removed));
                        }
                        7 => {
                            mailbox.rewind();
                            cursor = 0;
                        }
                        _ => scope.request_collection(),
                    }
                    assert_eq!(mailbox.len(), model.len());
                });
                receiver.safepoint();
            }
            Ok(())
        });
    }
    check(40, 80, property as fn(_));
}

#[test]
fn select_looks_at_each_message_once_until_one_is_removed() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        runtime.spawn()?.enter(|scope| {
            let mut seen = Vec::new();
            for sent in 0..4 {
                scope.send_to(scope.pid(), (sent,))?;
                let found = scope.mailbox().select(|message| {
                    seen.push(number(message));
                    (number(message) == 2).then_some(())
                })?;
                assert_eq!(found.is_some(), sent == 2);
            }
            assert_eq!(seen, [0, 1, 2, 0, 1, 3]);
            Ok(())
        })
    });
}

#[test]
fn a_large_message_is_adopted_by_its_only_owner_with_a_block_and_room() {
    let tight =
        ProcessOptions::default().min_heap_words(233).max_heap_bytes(900 * size_of::<usize>());
    let roomy = ProcessOptions::default().max_heap_bytes(1 << 20);
    for (words, shared, has_block, options, adopted) in [
        (512, false, true, ProcessOptions::default(), true),
        (512, false, true, roomy, true),
        (511, false, true, roomy, false),
        (512, true, true, roomy, false),
        (512, false, false, roomy, false),
        (512, false, true, tight, false),
    ] {
        with_runtime(RuntimeOptions::default(), |runtime| {
            let mut receiver = runtime.spawn_with(options)?;
            if has_block {
                receiver.enter(|scope| scope.term((0,)).map(drop))?;
            }
            let buffer = runtime.message(|heap| of_words(heap, 1, words))?;
            let (place, _other) =
                (buffer.read(|term| term.to_word()), shared.then(|| buffer.clone()));
            receiver.address().send_buffer(buffer)?;
            let word =
                receiver.enter(|scope| scope.mailbox().peek().map(|term| term.unwrap().to_word()));
            assert_eq!(word? == place, adopted);
            assert!(receiver.stats().heap.charged_bytes >= words * size_of::<usize>());
            receiver.verify()
        });
    }
}

#[test]
fn adopted_words_ask_for_a_collection_once_received_and_as_many_as_the_block() {
    let options = RuntimeOptions::default().process(ProcessOptions::default().min_heap_words(1598));
    let triggers = Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = triggers.clone();
    with_runtime(
        options.observer(move |_, stats| log.lock().unwrap().push(stats.trigger)),
        |runtime| {
            let mut receiver = runtime.spawn()?;
            receiver.enter(|scope| scope.term((0,)).map(drop))?;
            for serial in 0..5 {
                receiver
                    .address()
                    .send_buffer(runtime.message(|heap| of_words(heap, serial, 600))?)?;
            }
            for serial in 0..3 {
                assert!(receiver.has_message() && triggers.lock().unwrap().is_empty());
                assert_eq!(next_number(&mut receiver)?, Some(serial));
            }
            assert_eq!(*triggers.lock().unwrap(), [Trigger::Messages]);
            Ok(())
        },
    );
}

#[test]
fn a_small_message_goes_straight_into_a_held_receiver_but_not_past_others() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut receiver = runtime.spawn()?;
        runtime.spawn()?.enter(|scope| -> Result<()> {
            scope.deliver(&mut receiver, (0,))?;
            assert_eq!(count_allocations(|| scope.deliver(&mut receiver, (1,))), (Ok(()), 0));
            scope.send(&receiver.address(), (2,))?;
            scope.deliver(&mut receiver, (3,))
        })?;
        assert_eq!((receiver.stats().heap.used_words, receiver.stats().messages), (4, 4));
        (0..4).for_each(|serial| assert_eq!(next_number(&mut receiver), Ok(Some(serial))));
        Ok(())
    });
}

#[test]
fn a_receiver_that_allocates_nothing_stays_near_the_minimum() {
    const MESSAGES: usize = if cfg!(termheap_slow) { 1000 } else { 20_000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        for (route, words) in [(Route::Direct, 4), (Route::Address, 4), (Route::Address, 600)] {
            let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
            for serial in 0..MESSAGES {
                route.send(&mut sender, &mut receiver, |heap| of_words(heap, serial, words))?;
                assert!(receiver.wait(None));
                let received =
                    receiver.enter(|scope| scope.mailbox().receive().map(|term| term.map(number)));
                assert_eq!(received, Ok(Some(serial)));
                assert!(
                    receiver.stats().heap.charged_bytes <= (1000 + 3 * words) * size_of::<usize>()
                );
            }
        }
        Ok(())
    });
}

#[test]
fn skipped_messages_add_no_work_for_each_word_allocated() {
    const SKIPPED: usize = if cfg!(termheap_slow) { 20_000 } else { 1_000_000 };
    with_runtime(RuntimeOptions::default(), |runtime| {
        let mut process = runtime.spawn()?;
        process.enter(|scope| {
            (0..SKIPPED).try_for_each(|serial| scope.send_to(scope.pid(), serial))?;
            scope.mailbox().select(|_| None::<()>)
        })?;
        for _ in 0..SKIPPED / 10 {
            process.enter(|scope| of_words(scope, 0, 50).map(drop))?;
            process.safepoint();
        }
        // Each collection visits every skipped message, and five words were allocated for each.
        let stats = process.stats().heap;
        assert!((2..=6).contains(&(stats.minor_collections + stats.full_collections)));
        Ok(())
    });
}

#[test]
fn an_ended_process_frees_unread_messages_and_refuses_more() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        let value = Arc::new(());
        let (mut sender, mut receiver) = (runtime.spawn()?, runtime.spawn()?);
        let (address, pid) = (receiver.address(), receiver.pid());
        assert_eq!((runtime.address(pid), address.pid()), (Some(address.clone()), pid));
        for (route, words) in
            ROUTES.into_iter().rev().flat_map(|route| SIZES.map(|words| (route, words)))
        {
            let resource = runtime.resource(value.clone(), 8)?;
            route.send(&mut sender, &mut receiver, |heap| {
                heap.term((resource, heap.binary(&[1; 1000]), of_words(heap, 0, words)))
            })?;
        }
        assert_eq!((address.has_ended(), runtime.process_count()), (false, 2));
        drop(receiver);
        assert_eq!(
            (address.has_ended(), runtime.address(pid), runtime.process_count()),
            (true, None, 1)
        );
        sender.enter(|scope| {
            for words in SIZES {
                let message = of_words(scope, 0, words)?;
                assert_eq!(scope.send(&address, message), Err(Error::ProcessEnded));
                assert_eq!(scope.send_to(pid, message), Err(Error::ProcessEnded));
                let rejected = address.send_buffer(scope.message(message)?).unwrap_err();
                assert_eq!((rejected.error, rejected.value.words()), (Error::ProcessEnded, words));
            }
            Result::<()>::Ok(())
        })?;
        drop(sender);
        assert_eq!((runtime.memory_bytes(), Arc::strong_count(&value)), (0, 1));
        Ok(())
    });
}

#[test]
fn a_full_mailbox_refuses_all_but_signals() {
    with_runtime(RuntimeOptions::default(), |runtime| {
        for route in ROUTES {
            let mut receiver = runtime.spawn_with(ProcessOptions::default().max_messages(2))?;
            let mut sender = runtime.spawn()?;
            let mut send =
                |to: &mut _, serial| route.send(&mut sender, to, |heap| heap.term((serial,)));
            (0..2).try_for_each(|serial| send(&mut receiver, serial))?;
            // A message that has been looked at still counts.
            receiver.enter(|scope| scope.mailbox().peek().map(drop))?;
            let before = runtime.memory_bytes();
            let full = Error::LimitExceeded { limit: Limit::Mailbox, asked: 3, allowed: 2 };
            assert_eq!((send(&mut receiver, 9), runtime.memory_bytes()), (Err(full), before));
            let signal = runtime.message(|heap| heap.term((2,)))?;
            receiver.address().send_buffer_with(signal, SendOptions::default().signal())?;
            assert_eq!(next_number(&mut receiver)?, Some(0));
            assert_eq!(limit_of(send(&mut receiver, 9)), Some(Limit::Mailbox));
            assert_eq!(next_number(&mut receiver)?, Some(1));
            send(&mut receiver, 3)?;
            assert_eq!(receiver.stats().messages, 2);
        }
        Ok(())
    });
}
