//! The workloads with no scheduler: each thread runs its processes in turn.

use std::panic;

use runtime::{Pid, Process, Result, Runtime, Term};

use super::{BROOD, WORK, Workload};

/// The threads are those of tokio's pool for blocking work. They stay from pass to pass, as BEAM's do.
pub(super) async fn run(runtime: &Runtime, workload: Workload, threads: usize) -> Result<i64> {
    let receiver = runtime.spawn()?;
    let (common, mut receiver) = (receiver.pid(), Some((receiver, threads as i64 * WORK)));
    let start = |_| {
        let (runtime, receiver) = (runtime.clone(), receiver.take());
        tokio::task::spawn_blocking(move || match workload {
            Workload::Pairs(pairs) => ping_pong(&runtime, pairs),
            Workload::FanIn(senders) => fan_in(&runtime, senders, common, receiver),
            Workload::FanOut(receivers) => fan_out(&runtime, receivers),
            Workload::Spawn => spawn(&runtime),
        })
    };
    let mut sum = 0;
    for share in (0..threads).map(start).collect::<Vec<_>>() {
        sum += share.await.unwrap_or_else(|why| panic::resume_unwind(why.into_panic()))?;
    }
    Ok(sum)
}

fn spawn_many(runtime: &Runtime, count: i64) -> Result<Vec<Process>> {
    (0..count).map(|_| runtime.spawn()).collect()
}

#[inline(always)]
pub(super) fn send(from: &mut Process, to: Pid, number: i64) -> Result<()> {
    from.safepoint();
    from.enter(|scope| scope.send_to(to, (scope.pid(), number)))
}

/// The next `{From, Number}`, if there is one.
#[inline(always)]
pub(super) fn receive(process: &mut Process) -> Result<Option<(Pid, i64)>> {
    process.safepoint();
    process.enter(|scope| scope.mailbox().receive()?.map(Term::to).transpose())
}

/// The number of waiting messages, and the sum of their numbers.
#[inline]
fn drain(process: &mut Process) -> Result<(i64, i64)> {
    let (mut count, mut sum) = (0, 0);
    while let Some((_, number)) = receive(process)? {
        (count, sum) = (count + 1, sum + number);
    }
    Ok((count, sum))
}

fn ping_pong(runtime: &Runtime, pairs: i64) -> Result<i64> {
    let (mut clients, mut servers, mut sum) =
        (spawn_many(runtime, pairs)?, spawn_many(runtime, pairs)?, 0);
    for number in 1..=WORK / pairs {
        for (client, server) in clients.iter_mut().zip(&mut servers) {
            send(client, server.pid(), number)?;
            if let Some((from, number)) = receive(server)? {
                send(server, from, number + 1)?;
            }
            sum += receive(client)?.map_or(0, |(_, number)| number);
        }
    }
    Ok(sum)
}

/// One thread runs the receiver too, until that has had so many messages.
fn fan_in(
    runtime: &Runtime,
    senders: i64,
    to: Pid,
    mut receiver: Option<(Process, i64)>,
) -> Result<i64> {
    let (mut all, mut sum) = (spawn_many(runtime, senders)?, 0);
    let mut take = |(receiver, left): &mut (Process, i64)| {
        drain(receiver).map(|(count, more)| (*left, sum) = (*left - count, sum + more))
    };
    for number in 1..=WORK / senders {
        all.iter_mut().try_for_each(|sender| send(sender, to, number))?;
        receiver.iter_mut().filter(|_| number % 100 == 0).try_for_each(&mut take)?;
    }
    while let Some(own) = receiver.as_mut().filter(|(_, left)| *left > 0) {
        own.0.wait(None);
        take(own)?;
    }
    Ok(sum)
}

fn fan_out(runtime: &Runtime, receivers: i64) -> Result<i64> {
    let (mut sender, mut all, mut sum) = (runtime.spawn()?, spawn_many(runtime, receivers)?, 0);
    let pids: Vec<_> = all.iter().map(Process::pid).collect();
    for number in 1..=WORK / receivers {
        pids.iter().try_for_each(|&pid| send(&mut sender, pid, number))?;
        for receiver in &mut all {
            sum += drain(receiver)?.1;
        }
    }
    Ok(sum)
}

fn spawn(runtime: &Runtime) -> Result<i64> {
    let (mut parent, mut sum) = (runtime.spawn()?, 0);
    for _ in 0..WORK / BROOD {
        for (number, mut child) in (1..).zip(spawn_many(runtime, BROOD)?) {
            send(&mut child, parent.pid(), number)?;
        }
        sum += drain(&mut parent)?.1;
    }
    Ok(sum)
}
