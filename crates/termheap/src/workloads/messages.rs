//! The `send-*` workloads and `spawn`. Every message goes through an address and a mailbox.

use runtime::{Atom, Error, Pid, Process, Result, Runtime, Scope, Term};

use super::peer::{Client, Handler, serve, with_server};
use super::steps::{clear, count_down};
use super::{Outcome, Scale, timed};

/// Fails as a `receive` whose pattern has `atom` in the place of `term` would.
#[inline]
fn matches(term: Term<'_>, atom: Atom) -> Result<()> {
    if term == atom { Ok(()) } else { Err(Error::WrongType { expected: "another message" }) }
}

/// The number in `{reply, Number}`.
#[inline]
fn read_reply(message: Term<'_>, reply: Atom) -> Result<i64> {
    let (tag, number) = message.to()?;
    matches(tag, reply).map(|()| number)
}

/// Sends `{self(), X0}`, and waits for the reply.
#[inline]
fn call(client: &mut Client<impl Handler>, reply: Atom) -> Result<i64> {
    client
        .process
        .enter(|scope| scope.send(&client.server, (scope.pid(), scope.registers().get(0)?)))?;
    client.receive(|message| read_reply(message, reply))
}

pub(super) fn ping_pong(runtime: &Runtime, scale: Scale, threads: u8) -> Result<Outcome> {
    let (ping, pong, count) = (runtime.atom("ping")?, runtime.atom("pong")?, scale.size(1_000_000));
    with_server(
        runtime,
        threads,
        |scope: &Scope<'_>, message: Term<'_>| {
            let (tag, from, a, b): (_, Pid, i64, i64) = message.to()?;
            matches(tag, ping)?;
            scope.send_to(from, (pong, scope.pid(), a, b + 1))
        },
        |client| {
            timed(count, || {
                (1..=count).rev().try_fold(0, |total, number| {
                    client.process.enter(|scope| {
                        scope.send(&client.server, (ping, scope.pid(), number, 1))
                    })?;
                    client.receive(|message| {
                        let (tag, _, a, b): (_, Term<'_>, i64, i64) = message.to()?;
                        matches(tag, pong).map(|()| total + a + b)
                    })
                })
            })
        },
    )
}

/// The sender waits for the receiver every 1,000 messages, to bound the mailbox.
pub(super) fn one_way(runtime: &Runtime, scale: Scale, threads: u8) -> Result<Outcome> {
    let (item, total, reply) =
        (runtime.atom("item")?, runtime.atom("total")?, runtime.atom("reply")?);
    let (count, mut sum) = (scale.size(3_000_000), 0);
    let sink = |scope: &Scope<'_>, message: Term<'_>| {
        if let Some([tag, _, a, b]) = message.as_array() {
            matches(tag, item)?;
            sum += a.to::<i64>()? + b.to::<i64>()?;
            return Ok(());
        }
        let (from, request) = message.to()?;
        matches(request, total)?;
        scope.send_to(from, (reply, sum))
    };
    with_server(runtime, threads, sink, |client| {
        client.process.enter(|scope| scope.registers().set(0, scope.term(total)?))?;
        timed(count, || {
            for number in (1..=count).rev() {
                client.process.safepoint();
                client
                    .process
                    .enter(|scope| scope.send(&client.server, (item, scope.pid(), number, 1)))?;
                if number % 1000 == 0 {
                    call(client, reply)?;
                }
            }
            call(client, reply)
        })
    })
}

/// Each request is `[{I, I + 1} || I <- 1..2000]`, which is 10,000 words, and the server reads its head.
pub(super) fn large(runtime: &Runtime, scale: Scale, threads: u8) -> Result<Outcome> {
    let (reply, rounds, length) = (runtime.atom("reply")?, scale.rounds(20_000), scale.size(2000));
    let head_echo = |scope: &Scope<'_>, message: Term<'_>| {
        let (from, list): (Pid, Term<'_>) = message.to()?;
        let (a, b): (i64, i64) = list.elements().next().unwrap_or(Term::NIL).to()?;
        scope.send_to(from, (reply, a + b))
    };
    with_server(runtime, threads, head_echo, |client| {
        clear(&mut client.process);
        count_down(&mut client.process, length, |scope, [list], index| {
            *list = scope.cons(scope.term((index, index + 1))?, *list)?;
            Ok(())
        })?;
        client.process.collect()?;
        timed(rounds * length, || (0..rounds).map(|_| call(client, reply)).sum())
    })
}

/// Starts processes that each hold `{state, I, I + 1}`. The clock stops when the last has answered a call.
pub(super) fn spawn(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (state, index, reply) =
        (runtime.atom("state")?, runtime.atom("index")?, runtime.atom("reply")?);
    let mut idle = |scope: &Scope<'_>, message: Term<'_>| {
        let (from, request) = message.to()?;
        matches(request, index)?;
        let (_, number, _): (Term<'_>, i64, Term<'_>) = scope.registers().get(0)?.to()?;
        scope.send_to(from, (reply, number))
    };
    let mut call = |parent: &mut Process, child: &mut Process| {
        parent.enter(|scope| scope.send_to(child.pid(), (scope.pid(), index)))?;
        serve(child, &mut idle)?;
        parent.safepoint();
        parent.enter(|scope| read_reply(scope.mailbox().receive()?.unwrap_or(Term::NIL), reply))
    };

    let (parent, count, mut children) = (&mut runtime.spawn()?, scale.size(100_000), Vec::new());
    let outcome = timed(count, || {
        count_down(parent, count, |scope, [pids], number| {
            let mut child = runtime.spawn()?;
            child.enter(|own| own.registers().set(0, own.term((state, number, number + 1))?))?;
            *pids = scope.cons(scope.term(child.pid())?, *pids)?;
            children.try_reserve(1)?;
            children.push(child);
            Ok(())
        })?;
        children.last_mut().map_or(Ok(0), |last| call(parent, last))
    })?;
    let checksum = children.iter_mut().map(|child| call(parent, child)).sum::<Result<_>>()?;
    Ok(Outcome { checksum, ..outcome })
}
