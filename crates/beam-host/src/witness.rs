//! The snapshot of a program that a limit has ended.
//!
//! The process that reached the limit adds itself before its stack is unwound. Each of the others does
//! so when it finds that the program has ended, or is asked to as it waits.

use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use runtime::{Inspection, Pid};
use term_inspect::Snapshot;

/// No process runs for long without looking whether the program has ended.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Witness {
    snapshot: Snapshot,
    is_wanted: AtomicBool,
    /// The others wait for this, since their tables end with them.
    shared: Once,
}

impl Witness {
    pub(crate) fn new(snapshot: Snapshot) -> Witness {
        Witness { snapshot, is_wanted: AtomicBool::new(false), shared: Once::new() }
    }

    /// From now on each process that stops running is added.
    pub(crate) fn begin(&self) {
        self.is_wanted.store(true, SeqCst);
    }

    /// `label` names the processes and tables, before the first is added.
    pub(crate) fn add(&self, process: &mut Inspection<'_>, label: impl FnOnce()) {
        if self.is_wanted.load(SeqCst) {
            self.add_shared(label);
            self.snapshot.add(process);
        }
    }

    /// Blocks until the processes that wait have added themselves.
    pub(crate) fn finish(&self, living: &[Pid], label: impl FnOnce()) {
        self.add_shared(label);
        self.snapshot.ask(living, PATIENCE);
    }

    fn add_shared(&self, label: impl FnOnce()) {
        self.shared.call_once(|| {
            label();
            self.snapshot.add_shared();
        });
    }
}
