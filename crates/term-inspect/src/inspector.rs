//! The questions that an operator asks of a runtime.

use std::cmp::Reverse;
use std::time::Duration;

use hashbrown::HashMap;
use runtime::{Inspection, Pid, ProcessInfo, Runtime};

use crate::error::{Result, push};
use crate::snapshot::{Snapshot, SnapshotOptions};
use crate::survey::{self, Survey};
use crate::totals::Totals;

/// Looks into one runtime, from any thread.
///
/// [`top`](Self::top) and [`totals`](Self::totals) read published figures. The other methods block until
/// the processes have answered, so call them on a thread that runs none: on tokio, in `spawn_blocking`.
///
/// ```
/// use term_inspect::{Figure, Inspector};
///
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let (idle, flooded) = (runtime.spawn()?, runtime.spawn()?);
/// flooded.address().send_buffer(runtime.message(|heap| heap.term("unread"))?)?;
/// assert_eq!(Inspector::new(&runtime).top(Figure::Messages, 1)?[0].pid, flooded.pid());
/// # Ok::<(), term_inspect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Inspector {
    runtime: Runtime,
    patience: Duration,
}

/// What to [rank](Inspector::top) processes by: a field of [`ProcessInfo`], or their sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Figure {
    /// All the bytes below.
    Bytes,
    /// [`ProcessInfo::heap_bytes`].
    HeapBytes,
    /// [`ProcessInfo::stack_bytes`].
    StackBytes,
    /// [`ProcessInfo::binary_bytes`].
    BinaryBytes,
    /// [`ProcessInfo::side_table_bytes`].
    SideTableBytes,
    /// [`ProcessInfo::mailbox_bytes`].
    MailboxBytes,
    /// [`ProcessInfo::messages`].
    Messages,
    /// [`ProcessInfo::collections`].
    Collections,
    /// [`ProcessInfo::collection_time`], in nanoseconds.
    CollectionTime,
}

impl Figure {
    /// This figure of `process`.
    pub fn of(self, process: &ProcessInfo) -> u64 {
        use Figure::*;
        match self {
            Bytes => [HeapBytes, StackBytes, BinaryBytes, SideTableBytes, MailboxBytes]
                .into_iter()
                .fold(0, |sum, part| sum.saturating_add(part.of(process))),
            HeapBytes => process.heap_bytes as u64,
            StackBytes => process.stack_bytes as u64,
            BinaryBytes => process.binary_bytes as u64,
            SideTableBytes => process.side_table_bytes as u64,
            MailboxBytes => process.mailbox_bytes as u64,
            Messages => process.messages as u64,
            Collections => process.collections,
            CollectionTime => process.collection_time.as_nanos().try_into().unwrap_or(u64::MAX),
        }
    }
}

/// What a full collection took from one process. See [`Inspector::collect_all`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Released {
    /// The process afterwards.
    pub process: ProcessInfo,
    /// The size of the large binaries and resources that only its garbage held. Others may still.
    pub binary_bytes: usize,
    /// What its heap shrank by.
    pub heap_bytes: usize,
}

/// A large binary's buffer, and how much of it is in use. See [`Inspector::oversized_buffers`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferUse {
    /// Its size.
    pub capacity_bytes: usize,
    /// The bytes that live terms view, added up over its holders.
    pub viewed_bytes: usize,
    /// The processes that view it.
    pub holders: Vec<Pid>,
}

impl Inspector {
    /// An inspector with a patience of two seconds.
    pub fn new(runtime: &Runtime) -> Inspector {
        Inspector { runtime: runtime.clone(), patience: Duration::from_secs(2) }
    }

    /// How long to wait with no process at work on a question, before the rest count as
    /// [silent](Survey::silent).
    #[must_use]
    pub fn patience(self, patience: Duration) -> Inspector {
        Inspector { patience, ..self }
    }

    /// The `count` processes with the most of `figure`, largest first.
    ///
    /// # Errors
    /// If there is no memory for the list of all.
    pub fn top(&self, figure: Figure, count: usize) -> Result<Vec<ProcessInfo>> {
        let mut all = self.runtime.processes()?;
        all.sort_unstable_by_key(|process| (Reverse(figure.of(process)), process.pid));
        all.truncate(count);
        all.shrink_to_fit();
        Ok(all)
    }

    /// The runtime's memory by category, as from `erlang:memory/0`.
    ///
    /// ```
    /// let runtime = runtime::Runtime::new(Default::default())?;
    /// let totals = term_inspect::Inspector::new(&runtime).totals()?;
    /// let sum: usize = totals.categories().map(|(_, bytes)| bytes).sum();
    /// assert_eq!(sum, runtime.memory_bytes() + totals.uncharged);
    /// # Ok::<(), term_inspect::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory for the lists of processes and tables.
    pub fn totals(&self) -> Result<Totals> {
        Totals::of(&self.runtime)
    }

    /// Has every process answer `question`, and gives the answers by pid.
    ///
    /// ```
    /// let runtime = runtime::Runtime::new(Default::default())?;
    /// let mut process = runtime.spawn()?;
    /// let address = process.address();
    /// let service = std::thread::spawn(move || process.wait(None));
    /// let depths = term_inspect::Inspector::new(&runtime).ask(|it| Ok(it.stats().stack_words))?;
    /// assert_eq!(depths.answers, [(address.pid(), 0)]);
    /// # address.interrupt();
    /// # service.join().unwrap();
    /// # Ok::<(), term_inspect::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory for the requests or the answers.
    pub fn ask<T: Send + 'static>(
        &self,
        question: impl Fn(&mut Inspection<'_>) -> runtime::Result<T> + Send + Sync + 'static,
    ) -> Result<Survey<(Pid, T)>> {
        let mut pids: Vec<_> = self.runtime.processes()?.into_iter().map(|it| it.pid).collect();
        pids.sort_unstable();
        survey::ask(&self.runtime, &pids, self.patience, question)
    }

    /// Has every process collect fully, and ranks them by the binary bytes that this released, as
    /// `recon:bin_leak/1` does. The first are those that pass large binaries on and seldom collect.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// let mut router = runtime.spawn()?;
    /// router.enter(|scope| scope.binary(&[0; 10_000]).map(drop))?;
    /// # let address = router.address();
    /// let service = std::thread::spawn(move || router.wait(None));
    /// let survey = term_inspect::Inspector::new(&runtime).collect_all()?;
    /// assert!(survey.answers[0].binary_bytes >= 10_000);
    /// # address.interrupt();
    /// # service.join().unwrap();
    /// # Ok::<(), term_inspect::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`ask`](Self::ask).
    pub fn collect_all(&self) -> Result<Survey<Released>> {
        let Survey { answers, silent } = self.ask(|inspection| {
            let before = inspection.info()?;
            let process = inspection.collect().and_then(|_| inspection.info())?;
            Ok(Released {
                binary_bytes: before.binary_bytes.saturating_sub(process.binary_bytes),
                heap_bytes: before.heap_bytes.saturating_sub(process.heap_bytes),
                process,
            })
        })?;
        let mut answers: Vec<_> = answers.into_iter().map(|(_, released)| released).collect();
        answers
            .sort_unstable_by_key(|it| (Reverse((it.binary_bytes, it.heap_bytes)), it.process.pid));
        Ok(Survey { answers, silent })
    }

    /// The buffers of which processes view only a part, ranked by capacity over bytes in view. The first
    /// are large binaries that a small slice keeps alive. Nothing is collected.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// let mut parser = runtime.spawn()?;
    /// let _header = parser.enter(|scope| scope.root(scope.slice_bits(scope.binary(&[0; 10_000])?, 0, 800)?))?;
    /// # let address = parser.address();
    /// let service = std::thread::spawn(move || parser.wait(None));
    /// let worst = &term_inspect::Inspector::new(&runtime).oversized_buffers()?.answers[0];
    /// assert_eq!((worst.capacity_bytes, worst.viewed_bytes), (10_000, 100));
    /// # address.interrupt();
    /// # service.join().unwrap();
    /// # Ok::<(), term_inspect::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`ask`](Self::ask).
    pub fn oversized_buffers(&self) -> Result<Survey<BufferUse>> {
        let Survey { answers, silent } = self.ask(|inspection| inspection.holdings())?;
        let mut by_id = HashMap::new();
        for (pid, holdings) in answers {
            // This leaves out resources, persistent terms, and what only garbage holds.
            for held in holdings.iter().filter(|held| held.cells > 0 && held.viewed_bytes > 0) {
                let capacity_bytes = held.capacity_bytes;
                let unviewed = BufferUse { capacity_bytes, viewed_bytes: 0, holders: Vec::new() };
                let buffer = by_id.entry((held.id, capacity_bytes)).or_insert(unviewed);
                buffer.viewed_bytes = buffer.viewed_bytes.saturating_add(held.viewed_bytes);
                push(&mut buffer.holders, pid)?;
            }
        }
        let mut answers: Vec<_> =
            by_id.into_values().filter(|it| it.viewed_bytes < it.capacity_bytes).collect();
        let ratio = |it: &BufferUse| it.capacity_bytes as f64 / it.viewed_bytes as f64;
        answers
            .sort_unstable_by(|a, b| ratio(b).total_cmp(&ratio(a)).then(a.holders.cmp(&b.holders)));
        Ok(Survey { answers, silent })
    }

    /// A snapshot of the whole runtime, to be [written](Snapshot::write).
    pub fn snapshot(&self, options: SnapshotOptions) -> Snapshot {
        let snapshot = Snapshot::new(&self.runtime, options);
        snapshot.add_shared();
        snapshot.ask_all(self.patience);
        snapshot
    }

    /// A snapshot of one process, which is empty if that has ended.
    pub fn snapshot_of(&self, pid: Pid, options: SnapshotOptions) -> Snapshot {
        let snapshot = Snapshot::new(&self.runtime, options);
        snapshot.ask(&[pid], self.patience);
        snapshot
    }
}
