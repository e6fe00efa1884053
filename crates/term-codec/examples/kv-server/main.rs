//! A key-value server on tokio, with one process for each connection.
//!
//! A connection's table lives in its process, under that process's budget. A client that exceeds
//! it is dropped, and the others go on. Requests and replies are in the External Term Format, each
//! behind a four-byte length:
//!
//! ```erlang
//! {ok, S} = gen_tcp:connect({127,0,0,1}, Port, [binary, {packet, 4}, {active, false}]),
//! ok = gen_tcp:send(S, term_to_binary({put, <<"key">>, [1, 2, 3]})),
//! {ok, Reply} = gen_tcp:recv(S, 0).
//! ```
//!
//! | Request | Reply |
//! |---|---|
//! | `{put, Key, Value}` | `ok` |
//! | `{get, Key}` | `{ok, Value}` or `undefined` |
//! | `{delete, Key}` | Whether the key was there |
//! | Anything else, or one that passes a limit | `{error, Text}`, and the connection closes |
//!
//! Atoms are never collected, so clients may make no new ones.

// Emulated and sanitised builds leave tokio out.
#![cfg(not(termheap_slow))]

mod connection;
#[cfg(test)]
mod tests;

use std::net::Ipv4Addr;
use std::time::Duration;

use runtime::{ProcessOptions, Runtime, RuntimeOptions};
use tokio::net::TcpListener;

use crate::connection::{Failure, Verbs};

/// The budget of each connection.
const BUDGET_BYTES: usize = 256 * 1024;
/// The most requests that a client may send ahead of its replies.
const MAX_PIPELINED: usize = 64;

fn new_runtime() -> runtime::Result<Runtime> {
    let limits = ProcessOptions::default().max_heap_bytes(BUDGET_BYTES).max_messages(MAX_PIPELINED);
    Runtime::new(RuntimeOptions::default().process(limits))
}

async fn serve(listener: TcpListener, runtime: Runtime) -> Result<(), Failure> {
    let verbs = Verbs::new(&runtime)?;
    loop {
        match listener.accept().await {
            Ok((socket, _)) => _ = tokio::spawn(connection::run(socket, runtime.spawn()?, verbs)),
            Err(error) => {
                // Running out of descriptors, say, is no reason to drop the other clients.
                eprintln!("accept: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

fn main() -> Result<(), Failure> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        println!("listening on {}", listener.local_addr()?);
        serve(listener, new_runtime()?).await
    })
}
