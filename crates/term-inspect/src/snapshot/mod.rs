//! Heap snapshots: who is in one, and when each is stopped for it.

mod cells;
mod file;
mod holders;
mod names;
mod terms;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fmt, mem};

use file::Graph;
use hashbrown::HashSet;
use runtime::{Inspection, MessageBuffer, Pid, ProcessInfo, Runtime};
use term_table::Table;
use terms::Writer;

use crate::error::{Error, Result};
use crate::survey;

/// Processes are asked together up to about this size, and larger ones alone. So few of the host's
/// threads wait for their turn to write, and none for long.
const BATCH_BYTES: usize = 256 << 10;

/// The settings of a [`Snapshot`].
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// use term_inspect::{Snapshot, SnapshotOptions};
///
/// let mut process = runtime.spawn()?;
/// process.enter(|scope| scope.term("held by no root").map(drop))?;
/// let options = SnapshotOptions::default().garbage(true).contents(true);
/// let (snapshot, mut file) = (Snapshot::new(&runtime, options), Vec::new());
/// snapshot.add(&mut process.inspect());
/// snapshot.write(&mut file)?;
/// assert!(String::from_utf8_lossy(&file).contains("held by no root"));
/// # Ok::<(), term_inspect::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SnapshotOptions {
    contents: bool,
    garbage: bool,
    spool_folder: Option<PathBuf>,
}

impl SnapshotOptions {
    /// Shows the first 64 bytes of each binary, and keys that are binaries or lists. Off by default: the
    /// file then has atoms, sizes, and those keys that are numbers or identifiers.
    pub fn contents(self, contents: bool) -> Self {
        SnapshotOptions { contents, ..self }
    }

    /// Also lists the cells that no root reaches, with the binaries that they hold. Off by default.
    pub fn garbage(self, garbage: bool) -> Self {
        SnapshotOptions { garbage, ..self }
    }

    /// Where a snapshot of over 256 KB is kept until it is written: by default the system's temporary
    /// folder. Choose another if that one is in memory.
    pub fn spool_folder(self, folder: impl Into<PathBuf>) -> Self {
        SnapshotOptions { spool_folder: Some(folder.into()), ..self }
    }
}

/// A heap snapshot in the making, in the `.heapsnapshot` format. Clones add to the same one, on any
/// threads. [`Inspector::snapshot`](crate::Inspector::snapshot) makes that of a whole runtime.
///
/// Each process is stopped only while it adds itself, and nothing is collected. The cells go to temporary
/// files as they are visited. The first failure ends the snapshot, and [`write`](Self::write) gives it.
///
/// ```
/// use term_inspect::{Analysis, Snapshot};
///
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let mut process = runtime.spawn()?;
/// let _root = process.enter(|scope| scope.root(scope.binary(&[0; 100_000])?))?;
/// let (snapshot, mut file) = (Snapshot::new(&runtime, Default::default()), Vec::new());
/// snapshot.add(&mut process.inspect());
/// snapshot.write(&mut file)?;
/// assert_eq!(Analysis::read(&file[..])?.largest(1)?[0].name, "binary of 100000 bytes");
/// # Ok::<(), term_inspect::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    runtime: Runtime,
    state: Arc<Mutex<Result<Box<State>>>>,
}

struct State {
    writer: Writer,
    garbage: bool,
    added: HashSet<Pid>,
    /// The persistent terms, once they have been added.
    persistent: Option<Vec<[MessageBuffer; 2]>>,
}

fn ended(why: &str) -> Result<Box<State>> {
    Err(io::Error::other(why).into())
}

impl Snapshot {
    /// A snapshot with nothing in it.
    pub fn new(runtime: &Runtime, options: SnapshotOptions) -> Snapshot {
        let SnapshotOptions { contents, garbage, spool_folder } = options;
        let graph = Graph::new(&spool_folder.unwrap_or_else(env::temp_dir));
        let (persistent, buffers) = Default::default();
        let writer = Writer { runtime: runtime.clone(), graph, contents, persistent, buffers };
        let state = State { writer, garbage, added: HashSet::new(), persistent: None };
        Snapshot { runtime: runtime.clone(), state: Arc::new(Mutex::new(Ok(Box::new(state)))) }
    }

    fn change(&self, change: impl FnOnce(&mut State) -> Result<()>) {
        let Ok(mut state) = self.state.lock() else { return };
        if let Ok(Err(error)) = state.as_deref_mut().map(change) {
            let _failed = mem::replace(&mut *state, Err(error));
            // It may hold the last reference to a resource, whose `Drop` is the host's code.
            drop(state);
        }
    }

    /// Adds the persistent terms, the tables, and the size of the literals and atoms, unless they are
    /// there. A process that is added before this counts the persistent terms that it holds as its own.
    pub fn add_shared(&self) {
        let mut tables = Vec::new();
        self.change(|State { writer, persistent, .. }| {
            if persistent.is_none() {
                writer.add_constants(persistent.insert(self.runtime.persistent_entries()?))?;
                tables = Table::all(&self.runtime)?;
            }
            Ok(())
        });
        for table in &tables {
            // A row that is deleted meanwhile may hold a resource, so these are dropped outside the lock.
            match table.all_rows() {
                Ok(rows) => self.change(|state| state.writer.add_table(table, &rows)),
                Err(error) => self.or_end(Err(error.into())),
            }
        }
    }

    /// Adds a process that the caller has stopped, unless it is there.
    pub fn add(&self, process: &mut Inspection<'_>) {
        self.change(|state| {
            if *process.runtime() != self.runtime {
                return Err(runtime::Error::WrongOwner.into());
            }
            let is_new = state.added.insert(process.pid());
            if is_new { state.writer.add_process(process, state.garbage) } else { Ok(()) }
        });
    }

    /// Has these processes add themselves, and blocks until they have. One that is
    /// [silent](crate::Inspector::patience) is added with the sizes that it has published.
    // For the workspace's own crates.
    #[doc(hidden)]
    pub fn ask(&self, pids: &[Pid], patience: Duration) {
        self.or_end(self.ask_together(pids, patience));
    }

    /// [`ask`](Self::ask) for all processes, a few at a time, while the others run on.
    pub(crate) fn ask_all(&self, patience: Duration) {
        self.or_end(self.ask_in_batches(patience));
    }

    fn or_end(&self, outcome: Result<()>) {
        self.change(|_| outcome);
    }

    fn ask_together(&self, pids: &[Pid], patience: Duration) -> Result<()> {
        let snapshot = self.clone();
        let add = move |process: &mut Inspection<'_>| {
            snapshot.add(process);
            Ok(())
        };
        survey::ask(&self.runtime, pids, patience, add)
            .map(|survey| self.add_silent(&survey.silent))
    }

    fn ask_in_batches(&self, patience: Duration) -> Result<()> {
        let mut pids: Vec<_> = self.runtime.processes()?.into_iter().map(|it| it.pid).collect();
        pids.sort_unstable();
        // A roll call finds the silent ones at once, which would otherwise hold up each batch in turn.
        let roll = survey::ask(&self.runtime, &pids, patience, |process| {
            process.info().map(|info| [info.heap_bytes, info.stack_bytes, info.mailbox_bytes, 1024])
        })?;
        self.add_silent(&roll.silent);
        let (mut batch, mut bytes) = (Vec::new(), 0usize);
        for (pid, sizes) in roll.answers {
            let size = sizes.into_iter().fold(0, usize::saturating_add);
            if bytes.saturating_add(size) > BATCH_BYTES {
                self.ask_together(&mem::take(&mut batch), patience)?;
                bytes = 0;
            }
            batch.push(pid);
            bytes += size;
        }
        self.ask_together(&batch, patience)
    }

    fn add_silent(&self, silent: &[ProcessInfo]) {
        self.change(|State { writer, added, .. }| {
            let mut new = silent.iter().filter(|info| added.insert(info.pid));
            new.try_for_each(|info| writer.add_silent(info))
        });
    }

    /// Writes the file. What clones add afterwards is ignored.
    ///
    /// # Errors
    /// If `out` or a temporary file cannot be written, memory ran out, a process was of another runtime,
    /// or a clone has been written.
    pub fn write(self, out: impl Write) -> Result<()> {
        let written = ended("the snapshot has been written already");
        let state = match self.state.lock() {
            Ok(mut state) => mem::replace(&mut *state, written),
            Err(_) => ended("adding to the snapshot panicked"),
        };
        let mut out = io::BufWriter::with_capacity(64 << 10, out);
        state?.writer.graph.finish(&mut out).map_err(Error::Io)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}
