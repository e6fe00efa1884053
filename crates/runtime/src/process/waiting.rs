//! Waiting for a message.

use std::future::poll_fn;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::process::Process;

impl Process {
    /// Whether there is a message at the mailbox's cursor.
    #[inline]
    pub fn has_message(&mut self) -> bool {
        self.scope().mailbox.with(msg::Mailbox::is_ready)
    }

    /// Blocks until there is a message at the cursor, `timeout` has passed, or the wait is
    /// [interrupted](crate::Address::interrupt). Says whether there is one. Resuming is a safepoint.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// assert!(!process.wait(std::time::Duration::ZERO));
    /// process.address().send_buffer(runtime.message(|heap| heap.term(1))?)?; // from any thread
    /// assert!(process.wait(None));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> bool {
        let ready = self.has_message() || self.block(timeout.into());
        self.safepoint();
        ready
    }

    fn block(&mut self, timeout: Option<Duration>) -> bool {
        self.scope().publish_sizes();
        self.block_answering(timeout, Process::serve_requests)
    }

    /// Blocks as [`wait`](Self::wait) does, and runs `answer` each time that the process is called.
    pub(super) fn block_answering(
        &mut self,
        mut timeout: Option<Duration>,
        answer: impl Fn(&mut Process),
    ) -> bool {
        self.scope().gc.with(|gc| gc.note_wait());
        loop {
            match self.scope().mailbox.with(|mailbox| mailbox.wait_unless_called(&mut timeout)) {
                Some(ready) => return ready,
                None => answer(self),
            }
        }
    }

    /// Waits, on any executor, until there is a message at the cursor or the wait is
    /// [interrupted](crate::Address::interrupt). Resuming is a safepoint.
    ///
    /// It removes nothing, so it is safe to cancel, as a timeout does.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// use std::task::{Context, Poll, Waker};
    ///
    /// async fn next_number(process: &mut runtime::Process) -> runtime::Result<Option<i64>> {
    ///     process.ready().await;
    ///     process.enter(|scope| scope.mailbox().select(|message| message.as_i64()))
    /// }
    ///
    /// let (address, mut context) = (process.address(), Context::from_waker(Waker::noop()));
    /// let mut task = std::pin::pin!(next_number(&mut process));
    /// assert!(task.as_mut().poll(&mut context).is_pending());
    /// address.send_buffer(runtime.message(|heap| heap.term(42))?)?;
    /// assert_eq!(task.poll(&mut context), Poll::Ready(Ok(Some(42))));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn ready(&mut self) -> impl Future<Output = ()> + Send + Unpin + use<'_> {
        poll_fn(|context| self.poll_ready(context))
    }

    /// [`ready`](Self::ready), for a future or scheduler of your own.
    #[inline]
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<()> {
        // Wakers are cloned and dropped in here, but the process is borrowed, so none can reach it.
        let waker = context.waker();
        let poll = self.scope().mailbox.with(|own| own.poll_ready(&mut Context::from_waker(waker)));
        if poll.is_pending() {
            // The waker is in place, so whatever comes during a request wakes the task again.
            self.scope().publish_heap();
            self.scope().gc.with(|gc| gc.note_wait());
            self.attend();
        }
        poll.map(|()| self.safepoint())
    }
}
