//! Receiving, waiting, and the sends that need a process.

use std::future::poll_fn;
use std::task::{Context, Poll};
use std::time::Duration;

use heap_gc::Sharing;

use crate::address::SendOptions;
use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm};
use crate::process::Process;
use crate::process::scope::Scope;
use crate::tables::identifiers::Pid;
use crate::term::Term;

/// The messages of a process, with a cursor for selective receive that survives collections. See
/// [`Scope::mailbox`].
#[derive(Clone, Copy, Debug)]
pub struct Mailbox<'h>(&'h Scope<'h>);

impl<'h> Mailbox<'h> {
    /// The message at the cursor. One that does not fit the budget is an error, and stays queued
    /// until it fits or is [discarded](Self::discard).
    #[inline]
    pub fn peek(self) -> Result<Option<Term<'h>>> {
        // SAFETY: the mailbox is this heap's and has senders of its runtime only.
        unsafe { Ok(self.0.mailbox_mut().peek(self.0.gc_mut())?.map(|word| Term::from_word(word))) }
    }

    /// Moves the cursor past the message that [`peek`](Self::peek) gave.
    #[inline]
    pub fn skip(self) {
        // SAFETY: the borrow ends at once.
        unsafe { self.0.mailbox_mut() }.skip();
    }

    /// Takes out the message that [`peek`](Self::peek) gave, and rewinds.
    #[inline]
    pub fn remove(self) -> Option<Term<'h>> {
        // SAFETY: a message that has been peeked at is a term of the heap.
        unsafe { self.0.mailbox_mut().remove().map(|word| Term::from_word(word)) }
    }

    /// Throws away, unread, the message that [`peek`](Self::peek) failed on, so that one too large
    /// for the budget need not block those behind it. Says whether there was one.
    pub fn discard(self) -> bool {
        // SAFETY: the borrow ends before the message is dropped.
        let discarded = unsafe { self.0.mailbox_mut() }.discard();
        discarded.is_some()
    }

    /// Moves the cursor to the oldest message, as after a timeout.
    #[inline]
    pub fn rewind(self) {
        // SAFETY: the borrow ends at once.
        unsafe { self.0.mailbox_mut() }.rewind();
    }

    /// Takes out the message at the cursor, and rewinds.
    #[inline]
    pub fn receive(self) -> Result<Option<Term<'h>>> {
        // SAFETY: as in `peek`.
        unsafe {
            Ok(self.0.mailbox_mut().receive(self.0.gc_mut())?.map(|word| Term::from_word(word)))
        }
    }

    /// Skips messages until `select` accepts one, and takes that out. If it accepts none, the cursor
    /// stays at the end, so that waiting and calling this again looks only at new messages.
    #[inline]
    pub fn select<R>(self, mut select: impl FnMut(Term<'h>) -> Option<R>) -> Result<Option<R>> {
        while let Some(message) = self.peek()? {
            if let Some(selected) = select(message) {
                self.remove();
                return Ok(Some(selected));
            }
            self.skip();
        }
        Ok(None)
    }

    /// The messages that have not been removed.
    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: the borrow ends at once.
        unsafe { self.0.mailbox_mut() }.len()
    }

    /// Whether every message has been removed.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }
}

impl<'h> Scope<'h> {
    /// The process's mailbox.
    #[inline(always)]
    pub fn mailbox(&self) -> Mailbox<'h> {
        Mailbox(self.lasting())
    }

    /// [`send`](Heap::send) to a pid.
    #[inline]
    pub fn send_to(&self, pid: Pid, message: impl IntoTerm<'h>) -> Result<()> {
        let message = self.term(message)?;
        let inbox = match self.last_receiver.take() {
            Some((last, inbox)) if last == pid => inbox,
            _ => self.find_receiver(pid)?,
        };
        // SAFETY: the inbox came from this runtime's directory.
        let sent = unsafe { self.post(&inbox, message, SendOptions::default()) };
        self.last_receiver.set(Some((pid, inbox)));
        sent.map(drop)
    }

    fn find_receiver(&self, pid: Pid) -> Result<msg::Address> {
        self.term(pid)?;
        self.core().directory.get(pid).ok_or(Error::ProcessEnded)
    }
}

impl<'h> Heap<'h> {
    /// Sends to a process that the caller holds. A small message is copied straight into its heap,
    /// unless others are waiting before it or its budget is tight.
    #[inline]
    pub fn deliver(&self, to: &mut Process, message: impl IntoTerm<'h>) -> Result<()> {
        Error::check_owner(to.runtime() == self.runtime())?;
        let (message, to) = (self.term(message)?.to_word(), to.scope());
        // SAFETY: both heaps are of one runtime, and the receiver is not entered, so it is another.
        let sent = unsafe {
            let source = self.source(Sharing::Flatten);
            to.mailbox_mut().deliver(to.gc_mut(), &source, message, msg::Delivery::Message)
        };
        sent.map(drop).map_err(|error| self.refused(error))
    }
}

impl Process {
    /// Whether there is a message at the mailbox's cursor.
    #[inline]
    pub fn has_message(&mut self) -> bool {
        // SAFETY: the process is not entered.
        unsafe { self.scope().mailbox_mut() }.is_ready()
    }

    /// Blocks until there is a message at the cursor or `timeout` has passed, and says which came
    /// first. Resuming is a safepoint.
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> bool {
        let timeout = timeout.into();
        // SAFETY: the process is not entered.
        let ready = unsafe { self.scope().mailbox_mut() }.wait(timeout);
        self.safepoint();
        ready
    }

    /// Waits, on any executor, until there is a message at the cursor. Resuming is a safepoint.
    ///
    /// It removes nothing, so it is safe to cancel, as a timeout does.
    pub fn ready(&mut self) -> impl Future<Output = ()> + Send + Unpin + use<'_> {
        poll_fn(|context| self.poll_ready(context))
    }

    /// [`ready`](Self::ready), for a future or scheduler of your own.
    #[inline]
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<()> {
        // SAFETY: the process is not entered.
        let poll = unsafe { self.scope().mailbox_mut() }.poll_ready(context);
        poll.map(|()| self.safepoint())
    }
}
