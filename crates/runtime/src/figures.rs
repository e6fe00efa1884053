//! What any thread can know of a runtime and its processes, without stopping them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::address::Address;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::tables::board::Board;
use crate::tables::directory::copy_of;
use crate::tables::identifiers::Pid;

/// A process as any thread sees it. See [`Runtime::processes`].
///
/// The mailbox and the stack are as they are now. A process publishes the other figures when it has
/// collected or is [inspected](Address::inspect), and its heap and binary bytes also when it starts to wait.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessInfo {
    /// Its pid.
    pub pid: Pid,
    /// What the host has [called it](Address::set_label); empty by default.
    pub label: String,
    /// The capacity of its heap's areas.
    pub heap_bytes: usize,
    /// The capacity of its stack.
    pub stack_bytes: usize,
    /// The size of the large binaries and resources that its heap holds, dead or alive.
    pub binary_bytes: usize,
    /// The size of the tables of its roots, its dictionary and the persistent terms that it has read.
    pub side_table_bytes: usize,
    /// The messages that it has not removed.
    pub messages: usize,
    /// What those keep alive, as [`Backlog::bytes`](crate::Backlog::bytes) counts it.
    pub mailbox_bytes: usize,
    /// Its minor and full collections so far.
    pub collections: u64,
    /// The time that they took together.
    pub collection_time: Duration,
}

impl ProcessInfo {
    fn read(pid: Pid, inbox: &msg::Address, board: &Board, label: &str) -> Result<ProcessInfo> {
        let backlog = inbox.backlog();
        Ok(ProcessInfo {
            pid,
            label: copy_of(label)?,
            heap_bytes: board.heap_bytes.load(Relaxed),
            stack_bytes: board.stack_bytes.load(Relaxed),
            binary_bytes: board.buffer_bytes.load(Relaxed),
            side_table_bytes: board.table_bytes.load(Relaxed),
            messages: backlog.messages,
            mailbox_bytes: backlog.bytes,
            collections: board.collections.load(Relaxed),
            collection_time: Duration::from_nanos(board.collection_nanos.load(Relaxed)),
        })
    }
}

/// The bytes that belong to no single process. See [`Runtime::shared_bytes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedBytes {
    /// All large binaries and resources, each once.
    pub binaries: usize,
    /// The cells of the literals.
    pub literals: usize,
    /// The cells of the persistent terms that have not been replaced or erased.
    pub persistent_terms: usize,
    /// The atoms and their names.
    pub atoms: usize,
    /// The definitions, the index of the persistent terms, and the fixed part of each process.
    pub side_tables: usize,
    /// The part of the atoms and side tables that a runtime has for nothing.
    pub uncharged: usize,
    /// The freed blocks of 32 KB and more that the program's threads keep for reuse. No runtime is
    /// charged for them.
    pub caches: usize,
}

impl Runtime {
    /// The living processes, in no order. None is stopped or woken.
    ///
    /// ```
    /// let runtime = runtime::Runtime::new(Default::default())?;
    /// let process = runtime.spawn()?;
    /// process.address().set_label("logger")?;
    /// process.address().send_buffer(runtime.message(|heap| heap.term("started"))?)?;
    /// let all = runtime.processes()?;
    /// assert_eq!((all[0].label.as_str(), all[0].messages), ("logger", 1));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory for the list.
    pub fn processes(&self) -> Result<Vec<ProcessInfo>> {
        let mut all = Vec::new();
        self.0.directory.try_for_each(|pid, inbox, board, label| {
            all.try_reserve(1)?;
            ProcessInfo::read(pid, inbox, board, label).map(|info| all.push(info))
        })?;
        Ok(all)
    }
}

impl Address {
    /// Names the process in [lists](Runtime::processes) and snapshots. Several may have one label.
    ///
    /// # Errors
    /// If the process has ended, or there is no memory for a copy of `label`.
    pub fn set_label(&self, label: &str) -> Result<()> {
        self.runtime.0.directory.set_label(self.pid, label)
    }

    /// The process's entry in [the list](Runtime::processes).
    ///
    /// # Errors
    /// As for [`set_label`](Self::set_label).
    pub fn info(&self) -> Result<ProcessInfo> {
        self.runtime.0.directory.visit(self.pid, ProcessInfo::read)
    }
}
