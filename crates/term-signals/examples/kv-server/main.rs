//! A key-value service on tokio: a shared table, a worker that writes it, a supervisor that restarts
//! the worker, and an actor for each connection.
//!
//! Requests and replies are in the External Term Format, each behind a four-byte length:
//!
//! ```erlang
//! {ok, S} = gen_tcp:connect({127,0,0,1}, Port, [binary, {packet, 4}, {active, false}]),
//! ok = gen_tcp:send(S, term_to_binary({put, <<"key">>, [1, 2, 3]})),
//! {ok, Reply} = gen_tcp:recv(S, 0).
//! ```
//!
//! | Request | Reply | Answered by |
//! |---|---|---|
//! | `{get, Key}` | `{ok, Value}` or `undefined` | The connection, from the table |
//! | `{put, Key, Value}` | `ok` | The worker, as are those below |
//! | `{push, Key, Item}` | `ok`, once the item is at the head of the key's list | |
//! | `{delete, Key}` | Whether the key was there | |
//! | `{await, Key}` | `{ok, Value}`, as soon as the key has one | |
//!
//! Any other outcome is `{error, Text}`: a bad request, a full table, a call that times out, or a
//! request that takes the worker over its budget. The worker is then restarted, and the table and the
//! connections stay. Atoms are never collected, so clients may make no new ones.

// Emulated and sanitised builds leave tokio out.
#![cfg(not(any(termheap_slow, loom)))]

mod connection;
mod service;
mod supervisor;
#[cfg(test)]
mod tests;
mod worker;

use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::net::TcpListener;

use crate::service::{Failure, Service};

async fn serve(listener: TcpListener, service: Service) -> Result<(), Failure> {
    let supervisor = supervisor::start(&service)?;
    while !supervisor.is_finished() {
        match listener.accept().await {
            Ok((socket, _)) => _ = tokio::spawn(connection::run(socket, service.clone())),
            Err(error) => {
                // Running out of descriptors, say, is no reason to drop the other clients.
                eprintln!("accept: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    Ok(supervisor.await??)
}

fn main() -> Result<(), Failure> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        println!("listening on {}", listener.local_addr()?);
        serve(listener, Service::new(Duration::from_secs(5))?).await
    })
}
