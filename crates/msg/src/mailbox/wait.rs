//! Waiting for a message.

use std::task::{Context, Poll};
use std::time::Duration;
use std::{hint, mem};

use super::Mailbox;

/// A reply often comes sooner than a thread can fall asleep and wake, so a wait first looks this many
/// times, two pauses apart.
///
/// It never yields. Two threads that yield to each other can stay on one core for seconds, whereas
/// one that sleeps is woken on an idle core.
const LOOKS: u32 = 500;

/// Each look takes a cache line from the senders. So when messages come in a stream, a wait holds off
/// for four pauses for each that came since the last wait, up to this many, and then finds a batch.
const MAX_HOLD_OFF: u32 = 320;

fn pause(times: u32) {
    (0..times).for_each(|_| hint::spin_loop());
}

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
    pub fn wait(&mut self, mut timeout: Option<Duration>) -> bool {
        self.wait_unless_called(&mut timeout).unwrap_or(false)
    }

    /// [`wait`](Self::wait), which gives `None` instead of `false` if a call for attention has ended it.
    /// `timeout` is then the time that is left.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn wait_unless_called(&mut self, timeout: &mut Option<Duration>) -> Option<bool> {
        if self.is_ready() {
            return Some(true);
        }
        if !cfg!(loom) && *timeout != Some(Duration::ZERO) {
            let followers = u32::from(mem::take(&mut self.burst).saturating_sub(1));
            pause((4 * followers).min(MAX_HOLD_OFF));
            for _ in 0..LOOKS {
                if self.has_pending() {
                    return Some(true);
                }
                pause(2);
            }
        }
        self.address.0.wait_for_arrival(timeout).then(|| self.has_pending())
    }

    /// Answers the [calls for attention](crate::Address::call_for_attention) so far, so that they end no
    /// further wait.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn give_attention(&self) {
        self.address.0.answer_call();
    }
}
