//! Finding a process and sending to it.

use std::fmt;

use heap_gc::Sharing;
use msg::Delivery;

use crate::error::{Error, Rejected, Result};
use crate::heap::{Heap, IntoTerm};
use crate::message::MessageBuffer;
use crate::runtime::Runtime;
use crate::tables::identifiers::Pid;
use crate::term::Term;

/// The way to a process's mailbox, from any thread. Messages from one sender arrive in order.
#[derive(Clone)]
pub struct Address {
    pub(crate) pid: Pid,
    pub(crate) inbox: msg::Address,
    pub(crate) runtime: Runtime,
}

/// How a message is copied and queued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct SendOptions {
    sharing: Sharing,
    delivery: Delivery,
}

impl SendOptions {
    /// What happens to a cell that the message reaches twice. By default it is copied twice.
    pub fn sharing(self, sharing: Sharing) -> Self {
        SendOptions { sharing, ..self }
    }

    /// Queues the message even in a full mailbox, as an exit or monitor notice must be.
    pub fn signal(self) -> Self {
        SendOptions { delivery: Delivery::Signal, ..self }
    }
}

impl Runtime {
    /// The address of a process of this runtime, while it lives.
    pub fn address(&self, pid: Pid) -> Option<Address> {
        Some(Address { pid, inbox: self.0.directory.get(pid)?, runtime: self.clone() })
    }

    /// How many processes are alive.
    pub fn process_count(&self) -> usize {
        self.0.directory.len()
    }
}

impl Address {
    /// The process's pid.
    #[inline]
    pub fn pid(&self) -> Pid {
        self.pid
    }

    /// Whether the process has been dropped.
    pub fn has_ended(&self) -> bool {
        self.inbox.is_closed()
    }

    /// A future that is ready once the process has been dropped. It is cancel-safe.
    pub fn ended(&self) -> impl Future<Output = ()> + Send + Sync + Unpin + use<> {
        self.inbox.ended()
    }

    /// Queues a buffer with no copy. The receiver adopts one of 512 words or more as part of its
    /// heap, if nobody else holds it.
    pub fn send_buffer(&self, message: MessageBuffer) -> Result<(), Rejected<MessageBuffer>> {
        self.send_buffer_with(message, SendOptions::default())
    }

    /// [`send_buffer`](Self::send_buffer), perhaps as a signal. The buffer keeps its own sharing.
    pub fn send_buffer_with(
        &self,
        message: MessageBuffer,
        options: SendOptions,
    ) -> Result<(), Rejected<MessageBuffer>> {
        if message.runtime != self.runtime {
            return Err(Rejected::new((Error::WrongOwner, message)));
        }
        let MessageBuffer { buffer, runtime } = message;
        // SAFETY: the buffer and the receiver have one runtime.
        let sent = unsafe { self.inbox.send_buffer(buffer, options.delivery) };
        sent.map_err(|(error, buffer)| Rejected::new((error, MessageBuffer { buffer, runtime })))
    }
}

impl<'h> Heap<'h> {
    /// Sends a flat copy of `message`. No lock is held while it is made.
    #[inline]
    pub fn send(&self, to: &Address, message: impl IntoTerm<'h>) -> Result<()> {
        self.send_with(to, message, SendOptions::default()).map(drop)
    }

    /// [`send`](Self::send) with options. Returns the words copied.
    #[inline]
    pub fn send_with(
        &self,
        to: &Address,
        message: impl IntoTerm<'h>,
        options: SendOptions,
    ) -> Result<usize> {
        Error::check_owner(to.runtime == *self.runtime())?;
        // SAFETY: the receiver is of this runtime.
        unsafe { self.post(&to.inbox, self.term(message)?, options) }
    }

    /// # Safety
    /// The inbox belongs to a process of this runtime.
    #[inline]
    pub(crate) unsafe fn post(
        &self,
        inbox: &msg::Address,
        message: Term<'h>,
        options: SendOptions,
    ) -> Result<usize> {
        // SAFETY: the caller's promise; the heap is only read, and before any waker runs.
        let sent = unsafe {
            inbox.send(&self.source(options.sharing), message.to_word(), options.delivery)
        };
        sent.map_err(|error| self.refused(error))
    }
}

impl<'h> IntoTerm<'h> for &Address {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.term(self.pid)
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Address) -> bool {
        self.pid == other.pid
    }
}

impl Eq for Address {}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Address({})", self.pid)
    }
}
