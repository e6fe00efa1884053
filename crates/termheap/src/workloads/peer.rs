//! A process that answers a client, taking turns with it on one thread or beside it on another.

use std::time::Duration;
use std::{panic, thread};

use runtime::{Address, Error, Process, Result, Runtime, Scope, Term};

/// How long a process that waits on its own thread takes to notice that the other has ended.
const PATIENCE: Duration = Duration::from_millis(20);

/// What a server does with each message.
pub(super) trait Handler: for<'h> FnMut(&Scope<'h>, Term<'h>) -> Result<()> + Send {}

impl<F: for<'h> FnMut(&Scope<'h>, Term<'h>) -> Result<()> + Send> Handler for F {}

/// The process that a workload runs in, and its way to the server.
pub(super) struct Client<H> {
    pub(super) process: Process,
    pub(super) server: Address,
    /// The server, if it runs on this thread whenever the client waits.
    local: Option<(Process, H)>,
}

impl<H: Handler> Client<H> {
    /// Waits for the next message, and reads it.
    #[inline]
    pub(super) fn receive<R>(
        &mut self,
        read: impl for<'h> FnOnce(Term<'h>) -> Result<R>,
    ) -> Result<R> {
        match &mut self.local {
            Some((server, handler)) => {
                serve(server, handler)?;
                self.process.safepoint();
            }
            None => wait(&mut self.process, &self.server)?,
        }
        self.process.enter(|scope| read(scope.mailbox().receive()?.ok_or(Error::ProcessEnded)?))
    }
}

/// Spawns a server and a client, and runs `work` in the client.
pub(super) fn with_server<H: Handler, R>(
    runtime: &Runtime,
    threads: u8,
    mut handler: H,
    work: impl FnOnce(&mut Client<H>) -> Result<R>,
) -> Result<R> {
    let mut server = runtime.spawn()?;
    let mut client = Client { process: runtime.spawn()?, server: server.address(), local: None };
    if threads == 1 {
        return work(&mut Client { local: Some((server, handler)), ..client });
    }
    let client_address = client.process.address();
    let serve_to_the_end = move || loop {
        if let Err(end) =
            wait(&mut server, &client_address).and_then(|()| serve(&mut server, &mut handler))
        {
            return end;
        }
    };
    thread::scope(|threads| {
        let serving = thread::Builder::new()
            .spawn_scoped(threads, serve_to_the_end)
            .or(Err(Error::OutOfMemory))?;
        let result = work(&mut client);
        drop(client);
        match serving.join().unwrap_or_else(|payload| panic::resume_unwind(payload)) {
            Error::ProcessEnded => result,
            cause => Err(cause),
        }
    })
}

/// Handles every message that has arrived, with a safepoint before each.
#[inline]
pub(super) fn serve(server: &mut Process, handler: &mut impl Handler) -> Result<()> {
    loop {
        server.safepoint();
        let drained = server.enter(|scope| -> Result<bool> {
            while let Some(message) = scope.mailbox().receive()? {
                handler(scope, message)?;
                if scope.wants_collection() {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        if drained {
            return Ok(());
        }
    }
}

fn wait(process: &mut Process, other: &Address) -> Result<()> {
    while !process.wait(PATIENCE) {
        if other.has_ended() {
            return Err(Error::ProcessEnded);
        }
    }
    Ok(())
}
