//! What a sender can await: room in a mailbox, and its end.

use std::pin::Pin;
use std::task::{Context, Poll};

use heap_blocks::Shared;
use heap_blocks::units::Bytes;

use crate::SendError;
use crate::inbox::{Inbox, Ticket};
use crate::weight::Weight;

/// The future that [`Address::ended`](crate::Address::ended) returns. It is cancel-safe.
#[derive(Debug)]
#[must_use = "a future does nothing until it is awaited"]
pub struct Ended {
    inbox: Shared<Inbox>,
    ticket: Option<Ticket>,
}

impl Ended {
    pub(crate) fn new(inbox: Shared<Inbox>) -> Ended {
        Ended { inbox, ticket: None }
    }
}

impl Future for Ended {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let this = self.get_mut();
        this.inbox.poll_end(&mut this.ticket, context.waker())
    }
}

impl Drop for Ended {
    fn drop(&mut self) {
        self.inbox.stop_waiting(&mut self.ticket);
    }
}

/// The future that [`Address::room`](crate::Address::room) returns. It is cancel-safe.
///
/// It reserves nothing, so another sender can take the room first. It fails if the mailbox ends, or
/// if not even an empty one would admit the message.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Debug)]
#[must_use = "a future does nothing until it is awaited"]
pub struct Room {
    inbox: Shared<Inbox>,
    weight: Weight,
    ticket: Option<Ticket>,
}

impl Room {
    pub(crate) fn new(inbox: Shared<Inbox>, bytes: usize) -> Room {
        Room { inbox, weight: Weight::new(Bytes(bytes)), ticket: None }
    }
}

impl Future for Room {
    type Output = Result<(), SendError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        let poll = this.inbox.poll_room(this.weight, &mut this.ticket, context.waker());
        if poll.is_ready() {
            this.inbox.stop_waiting(&mut this.ticket);
        }
        poll
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.inbox.stop_waiting(&mut self.ticket);
    }
}
