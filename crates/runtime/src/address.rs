//! The ways to a process from outside it.

use std::fmt;

use msg::{Backlog, Wakeup};

use crate::error::Result;
use crate::heap::{Heap, ToTerm};
use crate::runtime::Runtime;
use crate::tables::directory::Anchor;
use crate::tables::identifiers::Pid;
use crate::tables::locked;
use crate::term::Term;

/// The way to a process's mailbox, from any thread. Messages from one sender arrive in order.
///
/// ```
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let (mut sender, receiver) = (runtime.spawn()?, runtime.spawn()?);
/// let address = receiver.address();
/// sender.enter(|scope| scope.send(&address, "hello"))?;
/// assert_eq!(address.backlog().messages, 1);
/// drop(receiver);
/// assert_eq!(sender.enter(|scope| scope.send(&address, "late")), Err(runtime::Error::ProcessEnded));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Address {
    pub(crate) pid: Pid,
    pub(crate) inbox: msg::Address,
    pub(crate) runtime: Runtime,
}

/// An [`Address`] that keeps its runtime alive only while its process lives.
///
/// A resource that holds an `Address` and is itself held by a persistent term or a literal keeps the
/// runtime alive for ever. Give it one of these.
///
/// ```
/// let process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let weak = process.address().downgrade()?;
/// assert_eq!(weak.upgrade(), Some(process.address()));
/// drop(process);
/// assert_eq!(weak.upgrade(), None);
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct WeakAddress {
    pid: Pid,
    inbox: msg::Address,
    runtime: Option<Anchor<Runtime>>,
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
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let process = runtime.spawn()?;
    /// use std::task::{Context, Waker};
    ///
    /// let mut ended = std::pin::pin!(process.address().ended()); // a task would `.await` it
    /// let mut context = Context::from_waker(Waker::noop());
    /// assert!(ended.as_mut().poll(&mut context).is_pending());
    /// drop(process);
    /// assert!(ended.poll(&mut context).is_ready());
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn ended(&self) -> impl Future<Output = ()> + Send + Sync + Unpin + use<> {
        self.inbox.ended()
    }

    /// The number and the bytes of the messages that the process has not removed.
    pub fn backlog(&self) -> Backlog {
        self.inbox.backlog()
    }

    /// A future that is ready once the mailbox's limits would admit a message of this many
    /// [bytes](Backlog::bytes). Those who wait are woken one by one, in order. It is cancel-safe.
    ///
    /// It reserves nothing, so the send can still be refused.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// use std::task::{Context, Poll, Waker};
    ///
    /// let mut receiver = runtime.spawn_with(runtime.process_options().max_messages(1))?;
    /// let (address, mut context) = (receiver.address(), Context::from_waker(Waker::noop()));
    /// address.send_buffer(runtime.message(|heap| heap.term(1))?)?;
    /// let mut room = std::pin::pin!(address.room(64)); // a task would `.await` it
    /// assert!(room.as_mut().poll(&mut context).is_pending());
    /// receiver.enter(|scope| scope.mailbox().receive().map(drop))?;
    /// assert_eq!(room.poll(&mut context), Poll::Ready(Ok(())));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `ProcessEnded` if the process ends, and `LimitExceeded` if not even an empty mailbox would
    /// admit the message.
    pub fn room(
        &self,
        bytes: usize,
    ) -> impl Future<Output = Result<()>> + Send + Sync + Unpin + use<> {
        let mut room = self.inbox.room(bytes);
        std::future::poll_fn(move |context| {
            std::pin::Pin::new(&mut room).poll(context).map_err(Into::into)
        })
    }

    /// Ends the process's present or next [wait](crate::Process::wait) or
    /// [`ready`](crate::Process::ready), although there may be no message. It allocates nothing.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// process.address().interrupt(); // dropping the result wakes the process
    /// assert!(!process.wait(None));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn interrupt(&self) -> Wakeup {
        self.inbox.interrupt()
    }

    /// An address that does not keep the runtime alive once the process has ended.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn downgrade(&self) -> Result<WeakAddress> {
        let runtime = self.runtime.0.directory.anchor(self.pid, &self.runtime)?;
        Ok(WeakAddress { pid: self.pid, inbox: self.inbox.clone(), runtime })
    }
}

impl WeakAddress {
    /// The process's pid.
    pub fn pid(&self) -> Pid {
        self.pid
    }

    /// The address, while the process lives.
    pub fn upgrade(&self) -> Option<Address> {
        let runtime = locked(self.runtime.as_ref()?.lock()).clone()?;
        Some(Address { pid: self.pid, inbox: self.inbox.clone(), runtime })
    }
}

impl<'h> ToTerm<'h> for Address {
    #[inline]
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.term(self.pid)
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Address) -> bool {
        self.pid == other.pid
    }
}

impl Eq for Address {}

impl std::hash::Hash for Address {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.pid.hash(state);
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Address({})", self.pid)
    }
}

impl fmt::Debug for WeakAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WeakAddress({})", self.pid)
    }
}
