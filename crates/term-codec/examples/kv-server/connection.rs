//! One connection: a task with no process turns packets into messages, and a process answers them.

use std::io::ErrorKind;

use runtime::{Address, Atom, Error, Process, Runtime, Scope, SendOptions, Term};
use term_codec::etf::{self, Decoder};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(crate) const MAX_PACKET_BYTES: usize = 64 * 1024;

/// The atoms that requests start with.
#[derive(Clone, Copy)]
pub(crate) struct Verbs {
    put: Atom,
    get: Atom,
    delete: Atom,
}

impl Verbs {
    pub(crate) fn new(runtime: &Runtime) -> runtime::Result<Verbs> {
        let [put, get, delete] = ["put", "get", "delete"].map(|name| runtime.atom(name));
        Ok(Verbs { put: put?, get: get?, delete: delete? })
    }
}

/// Serves a client until it leaves or is dropped. Its memory goes with its process.
pub(crate) async fn run(socket: TcpStream, mut process: Process, verbs: Verbs) {
    let (input, mut output) = socket.into_split();
    let runtime = process.runtime().clone();
    let reader = tokio::spawn(forward(input, process.address(), runtime.clone()));
    let outcome = answer_all(&mut process, &mut output, verbs).await;
    reader.abort();
    drop(process);
    if let Err(cause) = outcome
        && let Ok(farewell) = farewell(&runtime, &cause.to_string())
    {
        // The client may be gone already.
        _ = write_packet(&mut output, &farewell).await;
    }
}

/// Sends `{ok, Request}` for each packet, and at the end `{error, Text}` or `undefined`.
async fn forward(mut input: OwnedReadHalf, to: Address, runtime: Runtime) -> runtime::Result<()> {
    let last = match forward_requests(&mut input, &to, &runtime).await {
        Ok(()) => runtime.message(|_| Ok(Term::UNDEFINED)),
        Err(cause) => runtime.message(|heap| heap.term((Term::ERROR, cause.to_string()))),
    };
    // A signal gets into a mailbox that the client has filled.
    Ok(to.send_buffer_with(last?, SendOptions::default().signal())?)
}

async fn forward_requests(
    input: &mut OwnedReadHalf,
    to: &Address,
    runtime: &Runtime,
) -> Result<(), Failure> {
    loop {
        let length = match input.read_u32().await {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            length => length? as usize,
        };
        if length > MAX_PACKET_BYTES {
            return Err(format!("a packet may have at most {MAX_PACKET_BYTES} bytes").into());
        }
        let mut packet = vec![0; length];
        input.read_exact(&mut packet).await?;
        to.send_buffer(runtime.message(|heap| -> Result<_, Failure> {
            let mut decoder = Decoder::new().max_bytes(MAX_PACKET_BYTES).existing_atoms_only(true);
            Ok(heap.term((Term::OK, decoder.decode(heap, &packet)?))?)
        })?)?;
    }
}

async fn answer_all(
    process: &mut Process,
    output: &mut OwnedWriteHalf,
    verbs: Verbs,
) -> Result<(), Failure> {
    loop {
        process.ready().await;
        // The request stays in the mailbox until it has its answer, so a second try finds it again.
        let reply = process.enter_with_retry(|scope| {
            let reply = match scope.mailbox().peek()?.and_then(Term::as_array) {
                Some([tag, request]) if tag == Term::OK => {
                    etf::encode(scope, answer(scope, request, verbs)?)
                        .map(Some)
                        .map_err(Failure::from)
                }
                Some([_, cause]) => Err(cause.to::<String>()?.into()),
                None => Ok(None),
            };
            scope.mailbox().remove();
            Ok(reply)
        });
        let Some(reply) = reply?? else { return Ok(()) };
        write_packet(output, &reply).await?;
    }
}

fn answer<'h>(scope: &Scope<'h>, request: Term<'h>, verbs: Verbs) -> runtime::Result<Term<'h>> {
    let table = scope.dictionary();
    match *request.as_tuple().unwrap_or_default() {
        [verb, key, value] if verb == verbs.put => table.put(key, value).map(|_| Term::OK),
        [verb, key] if verb == verbs.get => {
            table.get(key)?.map_or(Ok(Term::UNDEFINED), |value| scope.term((Term::OK, value)))
        }
        [verb, key] if verb == verbs.delete => Ok(table.erase(key)?.is_some().into()),
        _ => Err(Error::WrongType { expected: "put, get or delete" }),
    }
}

fn farewell(runtime: &Runtime, cause: &str) -> Result<Vec<u8>, Failure> {
    runtime.spawn()?.enter(|scope| Ok(etf::encode(scope, scope.term((Term::ERROR, cause))?)?))
}

async fn write_packet(output: &mut OwnedWriteHalf, body: &[u8]) -> Result<(), Failure> {
    let length = u32::try_from(body.len())?.to_be_bytes();
    Ok(output.write_all(&[&length, body].concat()).await?)
}
