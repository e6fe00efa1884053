//! What all the actors of the service share, and its limits.

use std::time::Duration;

use runtime::{Atom, ProcessOptions, Runtime, RuntimeOptions};
use term_signals::Signals;
use term_table::{Table, TableOptions};

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The budget of each actor.
pub(crate) const BUDGET_BYTES: usize = 256 << 10;
const MAILBOX_BYTES: usize = 4 << 20;
const TABLE_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(crate) struct Service {
    pub(crate) signals: Signals,
    /// Rows `{Key, Value}`. It belongs to no actor, so it outlives each.
    pub(crate) table: Table,
    /// The registered name of the worker.
    pub(crate) worker: Atom,
    /// How long a connection waits for the worker.
    pub(crate) patience: Duration,
}

impl Service {
    pub(crate) fn new(patience: Duration) -> Result<Service, Failure> {
        let limits =
            ProcessOptions::default().max_heap_bytes(BUDGET_BYTES).max_mailbox_bytes(MAILBOX_BYTES);
        let runtime = Runtime::new(RuntimeOptions::default().process(limits))?;
        for verb in ["get", "put", "push", "delete", "await"] {
            runtime.atom(verb)?;
        }
        Ok(Service {
            signals: Signals::new(&runtime)?,
            table: Table::new(&runtime, TableOptions::default().max_bytes(TABLE_BYTES))?,
            worker: runtime.atom("worker")?,
            patience,
        })
    }
}
