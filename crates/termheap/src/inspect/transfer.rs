//! Sending terms to a process on another thread, and comparing what arrived.

use std::sync::mpsc::{Receiver, channel};
use std::{panic, thread};

use runtime::{Error, Process, Result, Root};

/// Sends each term as a message. Returns the receiver, collected, with its roots of the copies.
pub(super) fn send_all(sender: &mut Process, roots: &[Root]) -> Result<(Process, Vec<Root>)> {
    let receiver = sender.runtime().spawn()?;
    let address = receiver.address();
    // A tick follows each message, so the receiver stops when the sender does, for whatever reason.
    let (tick, ticks) = channel();
    thread::scope(|threads| {
        let receiving =
            thread::Builder::new().spawn_scoped(threads, || receive_all(receiver, ticks));
        let receiving = receiving.or(Err(Error::OutOfMemory))?;
        let sent = roots.iter().try_for_each(|root| {
            sender.enter(|scope| scope.send(&address, scope.get(root)))?;
            tick.send(()).or(Err(Error::ProcessEnded))
        });
        drop(tick);
        // If the receiver failed, the sender knows only that it ended.
        let received = receiving.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        sent.map(|()| received)
    })
}

fn receive_all(mut process: Process, ticks: Receiver<()>) -> Result<(Process, Vec<Root>)> {
    let mut roots = Vec::new();
    for () in ticks {
        process.wait(None);
        roots.try_reserve(1)?;
        roots.extend(process.enter_with_retry(|scope| {
            let root = scope.mailbox().peek()?.map(|message| scope.root(message)).transpose()?;
            scope.mailbox().remove();
            Ok(root)
        })?);
    }
    process.collect()?;
    Ok((process, roots))
}

/// The index of the first term whose copy is missing or not exactly equal.
pub(super) fn first_difference(
    sender: &mut Process,
    originals: &[Root],
    receiver: &mut Process,
    copies: &[Root],
) -> Result<Option<usize>> {
    sender.enter(|here| {
        receiver.enter(|there| {
            for (index, (original, copy)) in originals.iter().zip(copies).enumerate() {
                if here.get(original)?.try_cmp(there.get(copy)?)?.is_ne() {
                    return Ok(Some(index));
                }
            }
            Ok((copies.len() < originals.len()).then_some(copies.len()))
        })
    })
}

#[cfg(test)]
mod tests {
    use runtime::Runtime;

    use super::*;

    #[test]
    fn a_changed_or_missing_copy_is_found() -> Result<()> {
        let sender = &mut Runtime::new(Default::default())?.spawn()?;
        let roots =
            sender.enter(|scope| Result::<_>::Ok([scope.root((1, 2))?, scope.root([1])?]))?;
        let (mut receiver, copies) = send_all(sender, &roots)?;
        assert_eq!(first_difference(sender, &roots, &mut receiver, &copies)?, None);
        assert_eq!(first_difference(sender, &roots, &mut receiver, &copies[..1])?, Some(1));
        receiver.enter(|scope| scope.set(&copies[0], (1, 2.0)))?;
        assert_eq!(first_difference(sender, &roots, &mut receiver, &copies)?, Some(0));
        Ok(())
    }
}
