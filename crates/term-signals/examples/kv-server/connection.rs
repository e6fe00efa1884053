//! One client: its packets become reads of the table, and calls of the worker.

use std::io::ErrorKind;

use runtime::{MessageBuffer, Term};
use term_codec::etf::{self, Decoder};
use term_signals::{Actor, Error};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::service::{Failure, Service};

pub(crate) const MAX_PACKET_BYTES: usize = 64 << 10;

pub(crate) async fn run(mut socket: TcpStream, service: Service) {
    if let Err(cause) = converse(&mut socket, &service).await
        && let Ok(farewell) = refusal(&service, &cause)
    {
        // The client may be gone already.
        _ = write_packet(&mut socket, &farewell).await;
    }
}

async fn converse(socket: &mut TcpStream, service: &Service) -> Result<(), Failure> {
    let mut own = service.signals.spawn()?;
    while let Some(packet) = read_packet(socket).await? {
        let reply =
            answer(&mut own, service, &packet).await.or_else(|cause| refusal(service, &cause))?;
        write_packet(socket, &reply).await?;
    }
    Ok(())
}

async fn answer(own: &mut Actor, service: &Service, packet: &[u8]) -> Result<Vec<u8>, Failure> {
    let request = service.signals.runtime().message(|heap| -> Result<_, Failure> {
        Ok(Decoder::new()
            .max_bytes(MAX_PACKET_BYTES)
            .existing_atoms_only(true)
            .decode(heap, packet)?)
    })?;
    let reply = match look_up(own, service, &request)? {
        Some(reply) => reply,
        None => {
            let call = own.call(service.worker, |scope| scope.term(&request))?;
            timeout(service.patience, call).await.unwrap_or(Err(Error::Timeout))?
        }
    };
    own.safepoint()?;
    let encoded = own.enter_with_retry(|me| Ok(etf::encode(&me, me.term(&reply)?)))?;
    Ok(encoded?)
}

/// The reply to a `get`, which need not wait for the worker.
fn look_up(
    own: &mut Actor,
    service: &Service,
    request: &MessageBuffer,
) -> Result<Option<MessageBuffer>, Error> {
    own.enter_with_retry(|me| match me.term(request)?.as_array() {
        Some([verb, key]) if verb.as_atom() == Some("get") => {
            let value = service.table.lookup_element(&me, key, 1)?;
            Ok(Some(
                me.message(value.map_or(Ok(Term::UNDEFINED), |value| me.term((Term::OK, value))))?,
            ))
        }
        _ => Ok(None),
    })
}

/// `{error, Text}`. A worker's reason for its end is a text too.
fn refusal(service: &Service, cause: &Failure) -> Result<Vec<u8>, Failure> {
    let text = match cause.downcast_ref() {
        Some(Error::Down(reason)) => {
            reason.read(|why| why.to().unwrap_or_else(|_| why.to_string()))
        }
        _ => cause.to_string(),
    };
    let mut process = service.signals.runtime().spawn()?;
    process.enter(|scope| Ok(etf::encode(scope, scope.term((Term::ERROR, text))?)?))
}

async fn read_packet(socket: &mut TcpStream) -> Result<Option<Vec<u8>>, Failure> {
    let length = match socket.read_u32().await {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        length => length? as usize,
    };
    if length > MAX_PACKET_BYTES {
        return Err(format!("a packet may have at most {MAX_PACKET_BYTES} bytes").into());
    }
    let mut packet = vec![0; length];
    socket.read_exact(&mut packet).await?;
    Ok(Some(packet))
}

async fn write_packet(socket: &mut TcpStream, body: &[u8]) -> Result<(), Failure> {
    let length = u32::try_from(body.len())?.to_be_bytes();
    Ok(socket.write_all(&[&length, body].concat()).await?)
}
