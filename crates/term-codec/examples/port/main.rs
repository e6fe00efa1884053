//! A port program that keeps an ordered set of terms for an Erlang node.
//!
//! ```erlang
//! Port = open_port({spawn_executable, "target/debug/examples/port"}, [binary, {packet, 4}]),
//! port_command(Port, term_to_binary({insert, make_ref()})),
//! receive {Port, {data, Reply}} -> binary_to_term(Reply) end.
//! ```
//!
//! | Request | Reply |
//! |---|---|
//! | `{insert, Term}`, `{delete, Term}` | `{ok, Size}` |
//! | `{member, Term}` | `{ok, Boolean}` |
//! | `to_list` | `{ok, Terms}`, in the order of map keys |
//! | Anything else, or one that does not fit the budget | `{error, Text}`, and the set is unchanged |

#[cfg(test)]
mod tests;

use std::io::{self, BufRead, Read, Write};

use runtime::{Error, Map, Process, ProcessOptions, Runtime, RuntimeOptions, Scope, Term};
use term_codec::etf::{self, Decoder};

type Failure = Box<dyn std::error::Error>;

const BUDGET_BYTES: usize = 4 << 20;

fn main() -> Result<(), Failure> {
    serve(io::stdin().lock(), io::stdout().lock())
}

/// Answers packets until the node closes the port.
fn serve(mut input: impl BufRead, mut output: impl Write) -> Result<(), Failure> {
    let runtime = Runtime::new(RuntimeOptions::default())?;
    let mut set = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(BUDGET_BYTES))?;
    set.enter(|scope| scope.map(&[]).map(|empty| scope.registers().store([empty.into()])))?;
    while !input.fill_buf()?.is_empty() {
        let packet = read_packet(&mut input)?;
        // A full set has no room for an error, so another process builds it.
        let reply = call(&mut set, &packet).or_else(|cause| {
            runtime.spawn()?.enter(|scope| -> Result<_, Failure> {
                Ok(etf::encode(scope, scope.term((Term::ERROR, cause.to_string()))?)?)
            })
        })?;
        output.write_all(&u32::try_from(reply.len())?.to_be_bytes())?;
        output.write_all(&reply)?;
        output.flush()?;
        set.safepoint();
    }
    Ok(())
}

/// Memory grows with the bytes that come, not with the length that is claimed.
fn read_packet(input: &mut impl Read) -> Result<Vec<u8>, Failure> {
    let (mut length, mut packet) = ([0; 4], Vec::new());
    input.read_exact(&mut length)?;
    let length = u64::from(u32::from_be_bytes(length));
    let read = input.take(length).read_to_end(&mut packet)?;
    if read as u64 == length { Ok(packet) } else { Err("the input ends inside a packet".into()) }
}

fn call(set: &mut Process, packet: &[u8]) -> Result<Vec<u8>, Failure> {
    set.enter_with_retry(|scope| {
        let request = match Decoder::new().max_bytes(BUDGET_BYTES).decode(scope, packet) {
            Ok(request) => request,
            // Only a lack of memory is worth a second try.
            Err(error) => return error.exhaustion().map_or(Ok(Err(error.into())), Err),
        };
        let (members, result) = answer(scope, scope.registers().get(0)?.to()?, request)?;
        let reply = etf::encode(scope, scope.term((Term::OK, result))?).map_err(Failure::from);
        Ok(reply.inspect(|_| scope.registers().store([members.into()])))
    })?
}

/// The set after `request`, and the result. Maps are persistent, so `members` stays as it is.
fn answer<'h>(
    scope: &Scope<'h>,
    members: Map<'h>,
    request: Term<'h>,
) -> runtime::Result<(Map<'h>, Term<'h>)> {
    let (verb, term) = request.to().map_or((request, None), |(verb, term)| (verb, Some(term)));
    let changed = match (verb.as_atom(), term) {
        (Some("insert"), Some(term)) => members.insert(scope, term, Term::NIL)?,
        (Some("delete"), Some(term)) => members.remove(scope, term)?,
        (Some("member"), Some(term)) => return Ok((members, members.get(term)?.is_some().into())),
        (Some("to_list"), None) => {
            return Ok((members, scope.list_from_iter(members.iter().map(|(key, _)| key))?));
        }
        _ => return Err(Error::WrongType { expected: "insert, delete, member or to_list" }),
    };
    Ok((changed, scope.term(changed.len())?))
}
