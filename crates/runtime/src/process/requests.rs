//! Work that any thread asks of a process, and the figures that a process publishes.
//!
//! No request is missed: the asker queues it and raises the process's flag under one lock, and then
//! wakes it. The process lowers the flag before it takes that lock.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::{discard_panic, try_box};

use crate::address::Address;
use crate::error::Result;
use crate::process::Process;
use crate::process::inspection::Inspection;

type Work = Box<dyn FnOnce(&mut Inspection<'_>) + Send>;

/// Work that a process has been [asked to do](Address::inspect). Dropping this does not cancel it.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let process = runtime.spawn()?;
/// let request = process.address().inspect(|stopped| _ = stopped.collect())?;
/// assert!(request.cancel()); // the process has reached no safepoint
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Request {
    address: Address,
    number: u64,
}

impl Request {
    /// Drops the work, unless the process has begun it. Says whether it did.
    pub fn cancel(self) -> bool {
        self.address.runtime.0.directory.withdraw(self.address.pid, Some(self.number)).is_some()
    }
}

impl Address {
    /// Has the process run `work`, on its own thread, at its next [safepoint](Process::safepoint).
    ///
    /// A process that waits for a message is woken, does the work and waits on: its caller sees no early
    /// return. If the process ends first, `work` is dropped. A panic in it does not reach the process.
    ///
    /// ```
    /// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
    /// process.enter(|scope| scope.binary(&[0; 1000]).map(drop))?;
    /// let address = process.address();
    /// address.inspect(|process| _ = process.collect())?;
    /// process.safepoint();
    /// assert_eq!((address.info()?.collections, address.info()?.binary_bytes), (1, 0));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the process has ended, or there is no memory for the request.
    pub fn inspect(
        &self,
        work: impl FnOnce(&mut Inspection<'_>) + Send + 'static,
    ) -> Result<Request> {
        let work = try_box::<Work>(try_box(work)?)?;
        let number = self.runtime.0.directory.request(self.pid, work)?;
        drop(self.inbox.call_for_attention());
        Ok(Request { address: self.clone(), number })
    }
}

impl Process {
    /// Does the requests that wait, if any do.
    #[inline(always)]
    pub(super) fn attend(&mut self) {
        if self.scope().board.is_asked.load(Relaxed) != 0 {
            self.serve_requests();
        }
    }

    /// Requests that come meanwhile wait for the next call, so they cannot starve the process.
    #[cold]
    #[inline(never)]
    pub(super) fn serve_requests(&mut self) {
        self.scope().board.is_asked.store(0, Relaxed);
        self.scope().mailbox.with(|mailbox| mailbox.give_attention());
        let (runtime, pid) = (self.runtime().clone(), self.pid());
        for _ in 0..runtime.0.directory.requests(pid) {
            let next = runtime.0.directory.withdraw(pid, None);
            let Some(Ok(work)) = next.map(|work| work.downcast::<Work>()) else { return };
            catch_unwind(AssertUnwindSafe(|| work(&mut self.inspect())))
                .unwrap_or_else(discard_panic);
        }
    }
}
