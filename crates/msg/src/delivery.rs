//! How a message is sent, and what comes of it.

use std::task::Waker;

use heap_blocks::AllocError;

/// Whether a send respects the mailbox's limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// A full mailbox refuses it.
    #[default]
    Message,
    /// It is queued even in a full mailbox, as an exit or monitor notice must be.
    Signal,
}

/// Why a message was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The mailbox has been dropped.
    #[error("the receiver has ended")]
    Closed,
    /// The mailbox is full, the message is too large, or there is no memory for it.
    #[error(transparent)]
    Alloc(#[from] AllocError),
}

/// The task, if any, that waited for what has just happened. Dropping this wakes it.
///
/// A waker is the host's code and can do anything, so keep this until you hold no lock and no
/// reference to a heap or a mailbox.
#[derive(Debug, Default)]
pub struct Wakeup(pub(crate) Option<Waker>);

impl Drop for Wakeup {
    #[inline]
    fn drop(&mut self) {
        if let Some(task) = self.0.take() {
            task.wake();
        }
    }
}
