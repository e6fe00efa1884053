//! The message workloads with each process as a task of tokio's default, multi-threaded executor.

use std::process::ExitCode;
use std::time::Instant;

use bench::Outcome;
use runtime::{Address, Atom, Error, Pid, Process, Result, Runtime, RuntimeOptions, Scope, Term};

const NAMES: [&str; 3] = ["send-small-pingpong", "send-small-oneway", "send-large"];

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let name = std::env::args().nth(1).unwrap_or_default();
    let (executor, runtime) =
        (tokio::runtime::Runtime::new()?, Runtime::new(RuntimeOptions::default())?);
    let client = match NAMES.iter().position(|known| *known == name) {
        Some(0) => executor.spawn(ping_pong(runtime)),
        Some(1) => executor.spawn(one_way(runtime)),
        Some(_) => executor.spawn(large(runtime)),
        None if name == "--list" => {
            println!("{}", NAMES.join("\n"));
            return Ok(ExitCode::SUCCESS);
        }
        None => {
            eprintln!("usage: tokio-messages --list | {}", NAMES.join(" | "));
            return Ok(ExitCode::from(2));
        }
    };
    println!("{}", executor.block_on(client)??.line(&name));
    Ok(ExitCode::SUCCESS)
}

fn tagged(term: Term<'_>, tag: Atom) -> Result<()> {
    (term == tag).then_some(()).ok_or(Error::WrongType { expected: "another message" })
}

/// Waits for a message, and gives it to `handle`.
async fn receive<R>(
    process: &mut Process,
    handle: impl for<'h> FnOnce(&Scope<'h>, Term<'h>) -> Result<R>,
) -> Result<R> {
    process.ready().await;
    process.enter(|scope| handle(scope, scope.mailbox().receive()?.unwrap_or(Term::NIL)))
}

/// Starts a process that handles messages for ever. A failure ends the program.
fn server(
    runtime: &Runtime,
    mut handle: impl for<'h> FnMut(&Scope<'h>, Term<'h>) -> Result<()> + Send + 'static,
) -> Result<Address> {
    let mut process = runtime.spawn()?;
    let address = process.address();
    tokio::spawn(async move {
        loop {
            if let Err(error) = receive(&mut process, &mut handle).await {
                eprintln!("error: {error}");
                std::process::exit(1);
            }
        }
    });
    Ok(address)
}

/// Sends `{self(), X0}`, and gives the number in `{reply, Number}`.
async fn call(client: &mut Process, server: &Address, reply: Atom) -> Result<i64> {
    client.enter(|scope| scope.send(server, (scope.pid(), scope.registers().get(0))))?;
    receive(client, |_, message| {
        message.to().and_then(|(tag, number)| tagged(tag, reply).map(|()| number))
    })
    .await
}

async fn ping_pong(runtime: Runtime) -> Result<Outcome> {
    let (ping, pong, mut client) = (runtime.atom("ping")?, runtime.atom("pong")?, runtime.spawn()?);
    let echo = server(&runtime, move |scope, message| {
        let (tag, from, a, b): (_, Pid, i64, i64) = message.to()?;
        tagged(tag, ping).and_then(|()| scope.send_to(from, (pong, scope.pid(), a, b + 1)))
    })?;
    let (started, mut checksum) = (Instant::now(), 0);
    for number in (1..=1_000_000).rev() {
        client.enter(|scope| scope.send(&echo, (ping, scope.pid(), number, 1)))?;
        checksum += receive(&mut client, |_, message| {
            let (tag, _, a, b): (_, Pid, i64, i64) = message.to()?;
            tagged(tag, pong).map(|()| a + b)
        })
        .await?;
    }
    Ok(Outcome { checksum, elapsed: started.elapsed() })
}

async fn one_way(runtime: Runtime) -> Result<Outcome> {
    let (item, total, reply) =
        (runtime.atom("item")?, runtime.atom("total")?, runtime.atom("reply")?);
    let (mut client, mut sum) = (runtime.spawn()?, 0);
    let sink = server(&runtime, move |scope, message| match message.to::<(_, Pid, i64, i64)>() {
        Ok((tag, _, a, b)) => tagged(tag, item).map(|()| sum += a + b),
        Err(_) => {
            let (from, request) = message.to()?;
            tagged(request, total).and_then(|()| scope.send_to(from, (reply, sum)))
        }
    })?;
    client.enter(|scope| scope.term(total).map(|total| scope.registers().store([total])))?;
    let started = Instant::now();
    for number in (1..=3_000_000).rev() {
        client.safepoint();
        client.enter(|scope| scope.send(&sink, (item, scope.pid(), number, 1)))?;
        if number % 1000 == 0 {
            call(&mut client, &sink, reply).await?;
        }
    }
    Ok(Outcome { checksum: call(&mut client, &sink, reply).await?, elapsed: started.elapsed() })
}

async fn large(runtime: Runtime) -> Result<Outcome> {
    let (reply, mut client) = (runtime.atom("reply")?, runtime.spawn()?);
    let head_echo = server(&runtime, move |scope, message| {
        let (from, list): (Pid, Term<'_>) = message.to()?;
        let (a, b): (i64, i64) = list.elements().next().unwrap_or(Term::NIL).to()?;
        scope.send_to(from, (reply, a + b))
    })?;
    client.enter(|scope| {
        let pairs = scope.list_from_iter((1..=2000).map(|index| (index, index + 1)));
        pairs.map(|pairs| scope.registers().store([pairs]))
    })?;
    client.collect()?;
    let (started, mut checksum) = (Instant::now(), 0);
    for _ in 0..20_000 {
        checksum += call(&mut client, &head_echo, reply).await?;
    }
    Ok(Outcome { checksum, elapsed: started.elapsed() })
}
