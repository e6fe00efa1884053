//! The sends that need a process.

use heap_gc::Sharing;

use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm};
use crate::process::Process;
use crate::process::scope::Scope;
use crate::tables::identifiers::Pid;

impl<'h> Scope<'h> {
    /// [`send`](Heap::send) to a pid.
    ///
    /// # Errors
    /// `ProcessEnded` if the receiver has ended, and `WrongOwner` for a pid of another runtime. A
    /// [memory error](crate::Error#memory-errors), also for a full mailbox or a message over the
    /// size limit.
    #[inline]
    pub fn send_to(&self, pid: Pid, message: impl IntoTerm<'h>) -> Result<()> {
        self.send_by_pid(pid, self.term(message)?, Scope::prefetch_around)
    }
}

impl<'h> Heap<'h> {
    /// Sends to a process that the caller holds. A small message is copied straight into its heap,
    /// unless others are waiting before it or its budget is tight.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let mut receiver = runtime.spawn()?;
    /// process.enter(|scope| scope.deliver(&mut receiver, (1, 2)))?;
    /// assert_eq!(receiver.enter(|scope| scope.mailbox().receive()?.unwrap().to()), Ok((1, 2)));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongOwner` if `to` is of another runtime. A [memory error](crate::Error#memory-errors),
    /// also for a full mailbox or a message over the size limit.
    #[inline]
    pub fn deliver(&self, to: &mut Process, message: impl IntoTerm<'h>) -> Result<()> {
        Error::check_owner(to.runtime() == self.runtime())?;
        let (message, to) = (self.term(message)?.to_word(), to.scope());
        // SAFETY: both heaps are of one runtime, and the receiver is not entered, so it is another. Its
        // waker runs only when the result is dropped, after these borrows have ended.
        let placed = unsafe {
            let source = self.source(Sharing::Flatten);
            to.mailbox_mut().place(to.gc_mut(), &source, message, msg::Delivery::Message)
        };
        placed.map(drop).map_err(|error| self.refused(error))
    }
}
