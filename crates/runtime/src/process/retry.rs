//! Running a section again after a full collection.

use crate::error::Result;
use crate::process::Process;
use crate::process::scope::Scope;

/// Makes the removals of an attempt final, unless they have been undone. A panic ends it too.
struct Attempt<'a>(&'a Scope<'static>);

impl Drop for Attempt<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.mailbox.with(msg::Mailbox::commit);
    }
}

impl Process {
    /// [`enter`](Self::enter), and if that fails for lack of memory, once more after a full collection.
    ///
    /// A run that fails so **puts back the messages that it removed**, in order, and the cursor. **All
    /// else that it did stays done, and the second run does it again.** So allocate first, and change
    /// things last:
    ///
    /// | The failed run has | The second run finds | What to do |
    /// |---|---|---|
    /// | Removed or skipped messages | Them as they were | A loop that keeps its progress calls [`Mailbox::commit`](crate::Mailbox::commit) after each step |
    /// | Sent | Them sent, and sends them **twice** | Send last. For several, make [`Envelope`](crate::Envelope)s first and post them last |
    /// | Changed the stack, registers, roots, dictionary, failure or suspended state | The changes | Change them last, or go on from them as an interpreter does |
    /// | Put or erased a persistent term, or written to a shared table | The change | Nothing, unless the value depends on the old one |
    /// | Sent a signal | It sent | As for a send |
    /// | Discarded a message | It gone. A discard needs a failed peek of its own | Nothing |
    /// | Built terms, or changed a [`MapBuilder`](crate::MapBuilder) | Nothing of them | Nothing |
    /// | Resumed a [`ParkedMapBuilder`](crate::ParkedMapBuilder) | None: resuming consumes it, so the closure must take it from an `Option` | Park it again before returning the error |
    ///
    /// ```
    /// use runtime::{ProcessOptions, Runtime};
    ///
    /// let runtime = Runtime::new(Default::default())?;
    /// let mut worker = runtime.spawn_with(ProcessOptions::default().max_heap_bytes(65_536))?;
    /// for number in 0..20 {
    ///     worker.address().send_buffer(runtime.message(|heap| heap.term(number))?)?;
    ///     let received = worker.enter_with_retry(|scope| {
    ///         let message = scope.mailbox().receive()?.unwrap();
    ///         scope.binary(&[0; 20_000])?; // refused at times
    ///         message.to()
    ///     });
    ///     assert_eq!(received, Ok(number));
    /// }
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// The error of the last run of `section`, or that of the [collection](Self::collect) between
    /// the two.
    pub fn enter_with_retry<R>(
        &mut self,
        mut section: impl for<'h> FnMut(&Scope<'h>) -> Result<R>,
    ) -> Result<R> {
        match self.attempt(&mut section) {
            Err(error) if error.is_memory() => {
                self.collect()?;
                self.attempt(&mut section)
            }
            outcome => outcome,
        }
    }

    #[inline]
    fn attempt<R>(&mut self, section: impl for<'h> FnOnce(&Scope<'h>) -> Result<R>) -> Result<R> {
        self.scope().mailbox.with(msg::Mailbox::begin);
        let attempt = Attempt(self.scope());
        let outcome = section(attempt.0);
        if outcome.as_ref().is_err_and(|error| error.is_memory()) {
            attempt.0.mailbox.with(msg::Mailbox::roll_back);
        }
        outcome
    }
}
