//! The workloads with each process as a task of tokio.

use runtime::{Pid, Process, Result, Runtime};
use tokio::task::coop;

use super::turns::send;
use super::{BROOD, WORK, Workload, turns};

/// Runs a process in a task of its own. A failure ends the program.
fn start<F>(runtime: &Runtime, run: impl FnOnce(Process) -> F) -> Result<Pid>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let process = runtime.spawn()?;
    let (pid, task) = (process.pid(), run(process));
    tokio::spawn(async {
        if let Err(error) = task.await {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    });
    Ok(pid)
}

#[inline]
async fn receive(process: &mut Process) -> Result<(Pid, i64)> {
    loop {
        match turns::receive(process)? {
            Some(message) => return Ok(message),
            None => process.ready().await,
        }
    }
}

async fn total(process: &mut Process, messages: i64) -> Result<i64> {
    let mut sum = 0;
    for _ in 0..messages {
        sum += receive(process).await?.1;
    }
    Ok(sum)
}

/// Adds up so many messages, and sends the sum on.
async fn sink(mut own: Process, messages: i64, to: Pid) -> Result<()> {
    let sum = total(&mut own, messages).await?;
    send(&mut own, to, sum)
}

pub(super) async fn run(runtime: &Runtime, workload: Workload, threads: usize) -> Result<i64> {
    let (mut own, threads) = (runtime.spawn()?, threads as i64);
    let top = own.pid();
    let reports = match workload {
        Workload::Pairs(pairs) => {
            for _ in 0..threads * pairs {
                start(runtime, |own| ping(own, WORK / pairs, top))?;
            }
            threads * pairs
        }
        Workload::FanIn(senders) => {
            let receiver = start(runtime, |own| sink(own, threads * WORK, top))?;
            for _ in 0..threads * senders {
                start(runtime, |own| stream(own, vec![receiver], WORK / senders))?;
            }
            1
        }
        Workload::FanOut(receivers) => {
            for _ in 0..threads {
                start(runtime, |own| fan_out(own, receivers, top))?;
            }
            threads
        }
        Workload::Spawn => {
            for _ in 0..threads {
                start(runtime, |own| breed(own, top))?;
            }
            threads
        }
    };
    total(&mut own, reports).await
}

async fn ping(mut own: Process, rounds: i64, top: Pid) -> Result<()> {
    let server = start(own.runtime(), |own| pong(own, rounds))?;
    let mut sum = 0;
    for number in 1..=rounds {
        send(&mut own, server, number)?;
        sum += receive(&mut own).await?.1;
    }
    send(&mut own, top, sum)
}

async fn pong(mut own: Process, rounds: i64) -> Result<()> {
    for _ in 0..rounds {
        let (from, number) = receive(&mut own).await?;
        send(&mut own, from, number + 1)?;
    }
    Ok(())
}

/// A sender gives way to other tasks now and then, as BEAM makes it.
async fn send_rounds(own: &mut Process, receivers: &[Pid], rounds: i64) -> Result<()> {
    for number in 1..=rounds {
        for &receiver in receivers {
            send(own, receiver, number)?;
            coop::consume_budget().await;
        }
    }
    Ok(())
}

async fn stream(mut own: Process, receivers: Vec<Pid>, rounds: i64) -> Result<()> {
    send_rounds(&mut own, &receivers, rounds).await
}

async fn fan_out(mut own: Process, receivers: i64, top: Pid) -> Result<()> {
    let (rounds, pid) = (WORK / receivers, own.pid());
    let all = (0..receivers).map(|_| start(own.runtime(), |own| sink(own, rounds, pid)));
    let all = all.collect::<Result<Vec<_>>>()?;
    send_rounds(&mut own, &all, rounds).await?;
    sink(own, receivers, top).await
}

async fn breed(mut own: Process, top: Pid) -> Result<()> {
    let (parent, mut sum) = (own.pid(), 0);
    for _ in 0..WORK / BROOD {
        for number in 1..=BROOD {
            start(own.runtime(), |mut child| async move { send(&mut child, parent, number) })?;
        }
        sum += total(&mut own, BROOD).await?;
    }
    send(&mut own, top, sum)
}
