//! The dictionary, and what `process_info` and `process_flag` stand on.
//!
//! What needs a whole process is a request, even to the caller itself. It gives a reference, and the
//! answer comes as a message.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Map, MessageBuffer, Pid, Process, Scope, Term};
use term_signals::Ref;

use super::exceptions::frame;
use super::signals::settings;
use super::table::{Cx, Result, atom_name, badarg, rows};
use crate::code::locked;
use crate::node::Card;
use crate::process::configure;

rows! {
    |cx|
    "erlang" {
        "get"(key) = cx.scope.dictionary().get(key)?.unwrap_or(Term::UNDEFINED);
        "put"(key, value) = cx.scope.dictionary().put(key, value)?.unwrap_or(Term::UNDEFINED);
        "erase"(key) = cx.scope.dictionary().erase(key)?.unwrap_or(Term::UNDEFINED);
        "get"() = cx.list(cx.scope.dictionary().to_map()?)?;
        "erase"() = cx.list(cx.scope.dictionary().to_map()?).inspect(|_| cx.scope.dictionary().clear())?;
        "group_leader"() = *locked(&cx.me.card.group_leader);
        "group_leader"(leader: Pid, pid: Pid) = { *locked(&card(cx, pid)?.group_leader) = leader; true };
        "processes"() = {
            let mut pids: Vec<_> = locked(&cx.node().cards).keys().copied().collect();
            pids.sort_by_key(|pid| pid.number());
            pids
        };
        "yield"() = { cx.work = usize::MAX; true };
        "bump_reductions"(count: u32) = { cx.work = count as usize; true };
    }
    "termheap" {
        "notes"(pid: Pid) = cx.or(locked(&card(cx, pid)?.notes).as_ref(), cx.scope.map(&[])?.into())?;
        "set_notes"(notes: Map<'_>) = { *locked(&cx.me.card.notes) = Some(cx.scope.message(notes)?); true };
        "fact"(pid: Pid, name) = fact(cx, pid, atom_name(name)?)?;
        // The receive that must follow starts behind the messages that are there already.
        "ask"(pid: Pid, question) = {
            let (marker, request) = (cx.scope.mailbox().mark()?, ask(cx, pid, question)?);
            cx.scope.mailbox().seek(marker).map(|()| request)?
        };
        "frame"(function: u64, location: u32) = {
            let frame = cx.node().engine.function(function).map_or(Ok(None), |function| frame(cx, function, location))?;
            cx.or(frame.map(|frame| cx.scope.tuple(&frame)), Term::FALSE)?
        };
    }
}

fn card<'h>(cx: &Cx<'_, 'h>, pid: Pid) -> Result<'h, Arc<Card>> {
    cx.node().card(pid).ok_or_else(badarg)
}

/// What can be known of a process without its help. It is `badarg` if that is not alive.
fn fact<'h>(cx: &Cx<'_, 'h>, pid: Pid, name: &str) -> Result<'h> {
    let (card, info) = (card(cx, pid)?, || cx.node().signals.info(pid));
    match name {
        "parent" => cx.or(card.parent, Term::UNDEFINED),
        "group_leader" => cx.term(*locked(&card.group_leader)),
        "is_waiting" => cx.term(card.is_waiting.load(Relaxed)),
        "message_queue_len" => {
            cx.term(cx.node().runtime.address(pid).ok_or_else(badarg)?.backlog().messages)
        }
        "registered_name" => cx.or(cx.node().signals.name_and_trapping(pid)?.0, Term::NIL),
        "trap_exit" => cx.term(cx.node().signals.name_and_trapping(pid)?.1),
        "links" => cx.term(info()?.links),
        "monitors" => cx.term(info()?.monitors),
        "monitored_by" => cx.term(info()?.monitored_by),
        _ => Err(badarg()),
    }
}

fn ask<'h>(cx: &Cx<'_, 'h>, pid: Pid, question: Term<'h>) -> Result<'h, Ref> {
    let (node, card) = (cx.me.node.clone(), card(cx, pid)?);
    let answer: fn(&mut Process, &Card) -> runtime::Result<MessageBuffer> = match question.as_atom()
    {
        Some("collect") => |process, _| process.collect().and_then(|_| done(process)),
        Some("hibernate") => |process, _| process.hibernate().and_then(|_| done(process)),
        Some("dictionary") => |process, _| {
            process.enter(|scope| scope.message(scope.list_from_iter(scope.dictionary().to_map()?)))
        },
        Some("messages") => |process, _| process.enter(messages),
        Some("sizes") => sizes,
        Some("calls") => |process, card| {
            let calls =
                locked(&card.task).calls(process, 16).or(Err(runtime::Error::OutOfMemory))?;
            let calls =
                calls.into_iter().map(|(function, location)| (function.host_word(), location));
            process.runtime().message(|heap| heap.list_from_iter(calls))
        },
        _ => {
            let settings = settings(question)?;
            return Ok(cx.actor()?.request(pid, move |process| {
                configure(&node, &card, process, settings);
                done(process)
            })?);
        }
    };
    Ok(cx.actor()?.request(pid, move |process| answer(process, &card))?)
}

fn done(process: &Process) -> runtime::Result<MessageBuffer> {
    process.runtime().message(|_| Ok(Term::TRUE))
}

fn sizes(process: &mut Process, card: &Card) -> runtime::Result<MessageBuffer> {
    let (stats, word) = (process.stats(), size_of::<usize>());
    let heap = stats.heap.block_words + stats.heap.old_words + stats.heap.fragment_words;
    let bytes =
        (heap + stats.stack_capacity_words) * word + stats.table_bytes + stats.mailbox_bytes;
    let sizes = [
        ("heap_size", stats.heap.block_words as u64),
        ("total_heap_size", heap as u64),
        ("stack_size", stats.stack_words as u64),
        ("memory", bytes as u64),
        ("binary", stats.heap.off_heap_bytes as u64),
        ("minor_gcs", stats.heap.minor_collections),
        ("reductions", locked(&card.task).work()),
    ];
    process.runtime().message(|heap| {
        Ok(heap.map_from_iter(sizes.map(|(name, size)| (heap.atom(name), size)))?.into())
    })
}

/// All messages. The process may be in the middle of a receive, so its cursor is put back.
fn messages(scope: &Scope<'_>) -> runtime::Result<MessageBuffer> {
    let (mailbox, mut rest, mut all) = (scope.mailbox(), 0, Vec::new());
    let before_cursor = loop {
        let len = mailbox.len();
        while mailbox.peek()?.is_some() {
            mailbox.skip();
            rest += 1;
        }
        if mailbox.len() == len {
            break len - rest;
        }
    };
    mailbox.rewind();
    while let Some(message) = mailbox.peek()? {
        all.try_reserve(1)?;
        all.push(message);
        mailbox.skip();
    }
    mailbox.rewind();
    (0..before_cursor).try_for_each(|_| mailbox.peek().map(|_| mailbox.skip()))?;
    mailbox.peek()?;
    scope.message(all)
}
