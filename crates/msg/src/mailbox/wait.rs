//! Waiting for a message.

use std::task::{Context, Poll};
use std::time::Duration;

use crossbeam_utils::Backoff;

use super::Mailbox;

/// A reply often comes sooner than a thread can fall asleep and wake, so a wait first spins for
/// about that long: this many steps of [`Backoff`], or some thousand pauses.
///
/// It never yields. Two threads that yield to each other can stay on one core for seconds, whereas
/// one that sleeps is woken on an idle core.
const SPINS: u32 = 20;

impl Mailbox {
    /// Whether there is a message at the cursor.
    #[inline]
    pub fn is_ready(&mut self) -> bool {
        !self.received.is_at_end() || self.has_pending()
    }

    /// Ready when there is a message at the cursor, or after an
    /// [interruption](crate::Address::interrupt). It removes nothing.
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if self.is_ready() {
            return Poll::Ready(());
        }
        self.address.0.poll_arrival(context.waker()).map(|()| self.fetch())
    }

    /// Blocks until there is a message at the cursor, `timeout` has passed, or the wait is
    /// [interrupted](crate::Address::interrupt). Says whether there is a message.
    pub fn wait(&mut self, timeout: Option<Duration>) -> bool {
        let backoff = Backoff::new();
        let mut spins = if cfg!(loom) || timeout == Some(Duration::ZERO) { 0 } else { SPINS };
        while !self.is_ready() {
            if spins == 0 {
                self.address.0.wait_for_arrival(timeout);
                return self.has_pending();
            }
            backoff.spin();
            spins -= 1;
        }
        true
    }
}
