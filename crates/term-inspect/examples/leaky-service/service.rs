//! A session service on tokio, with three leaks. It uses nothing of `term-inspect`, and only labels its
//! processes.

use std::sync::mpsc::{self, Receiver, Sender};

use runtime::{Address, Map, Process, Result, Runtime, Scope, Term};

/// The size of an upload, which the parser keeps 100 bytes of.
pub(crate) const UPLOAD_BYTES: usize = 4 << 20;

pub(crate) struct Service {
    pub(crate) runtime: Runtime,
    sessions: Vec<Address>,
    parser: Address,
    /// Has an item for each request that has been served to its end.
    served: Receiver<()>,
    requests: usize,
    _threads: tokio::runtime::Runtime,
}

/// Turns a message and the actor's state into its next state.
trait Handler: for<'h> Fn(&Scope<'h>, Term<'h>, Term<'h>) -> Result<Term<'h>> + Send + 'static {}

impl<F> Handler for F where
    F: for<'h> Fn(&Scope<'h>, Term<'h>, Term<'h>) -> Result<Term<'h>> + Send + 'static
{
}

/// Takes the messages that are tuples with this tag, and leaves the others where they are.
async fn serve(mut process: Process, tag: &'static str, handle: impl Handler) -> Result<()> {
    let state = process.enter(|scope| scope.root((0, scope.map(&[]))))?;
    let wanted =
        |message: Term<'_>| message.as_tuple().is_some_and(|it| it[0].as_atom() == Some(tag));
    loop {
        process.ready().await;
        process.enter(|scope| match scope.mailbox().examine(|it| wanted(it).then_some(it))? {
            Some(message) => scope.set(&state, handle(scope, message, scope.get(&state)?)?),
            None => Ok(()),
        })?;
    }
}

fn start(
    runtime: &Runtime,
    label: &str,
    tag: &'static str,
    handle: impl Handler,
) -> Result<Address> {
    let process = runtime.spawn()?;
    let address = process.address();
    address.set_label(label)?;
    tokio::spawn(serve(process, tag, handle));
    Ok(address)
}

/// Keeps the first bytes of the last upload. They are a slice, so the whole upload stays.
fn parser(runtime: &Runtime, done: Sender<()>) -> Result<Address> {
    start(runtime, "parser", "upload", move |scope, message, state| {
        let (_, upload): (Term<'_>, Term<'_>) = message.to()?;
        scope.dictionary().put(scope.atom("last_header")?, scope.slice(upload, 0, 100)?)?;
        _ = done.send(());
        Ok(state)
    })
}

/// Remembers the page of each request, and forgets none.
fn renderer(runtime: &Runtime, done: Sender<()>) -> Result<Address> {
    start(runtime, "renderer", "render", move |scope, message, state| {
        let (_, id): (Term<'_>, Term<'_>) = message.to()?;
        let (count, pages): (u64, Map<'_>) = state.to()?;
        let page = scope.list_from_iter("<html>Welcome back</html>".chars())?;
        let state = scope.term((count + 1, pages.insert(scope, id, page)?))?;
        _ = done.send(());
        Ok(state)
    })
}

impl Service {
    pub(crate) fn start(sessions: usize) -> Result<Service> {
        let runtime = Runtime::new(Default::default())?;
        let threads = tokio::runtime::Builder::new_multi_thread().build().expect("threads");
        let (inside, (done, served)) = (threads.enter(), mpsc::channel());
        let (parser, renderer) = (parser(&runtime, done.clone())?, renderer(&runtime, done)?);
        // It waits for `event`, and the sessions say `audit`.
        let auditor = start(&runtime, "auditor", "event", |_, _, state| Ok(state))?;
        let session = |_| {
            let (renderer, auditor) = (renderer.clone(), auditor.clone());
            start(&runtime, "session", "request", move |scope, message, _| {
                let (_, id): (Term<'_>, Term<'_>) = message.to()?;
                scope.send(&auditor, (scope.atom("audit"), scope.pid(), id))?;
                scope.send(&renderer, (scope.atom("render"), id))?;
                Ok(id)
            })
        };
        let sessions = (0..sessions).map(session).collect::<Result<_>>()?;
        drop(inside);
        Ok(Service { runtime, sessions, parser, served, requests: 0, _threads: threads })
    }

    /// Serves one upload and this many requests.
    pub(crate) fn load(&mut self, requests: usize) -> Result<()> {
        let (runtime, upload) = (&self.runtime, vec![b'.'; UPLOAD_BYTES]);
        let upload =
            runtime.message(|heap| heap.term((heap.atom("upload"), heap.binary(&upload))))?;
        self.parser.send_buffer(upload)?;
        for id in self.requests..self.requests + requests {
            let request = runtime.message(|heap| heap.term((heap.atom("request"), id)))?;
            self.sessions[id % self.sessions.len()].send_buffer(request)?;
        }
        self.requests += requests;
        self.served.iter().take(requests + 1).for_each(drop);
        Ok(())
    }
}
