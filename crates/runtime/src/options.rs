//! The settings of a runtime and of a process.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use heap_gc::{CollectionStats, DEFAULT_MAX_COPY_WORDS, HeapOptions, Stress};

use crate::tables::identifiers::Pid;

/// The settings of one process. Nothing is limited by default.
///
/// ```
/// let options = runtime::ProcessOptions::default().max_heap_bytes(4096).max_messages(1000);
/// let mut process = runtime::Runtime::new(Default::default())?.spawn_with(options)?;
/// assert!(process.enter(|scope| scope.binary(&[0; 5000]).is_err()));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ProcessOptions {
    pub(crate) heap: HeapOptions,
    pub(crate) max_stack_bytes: Option<usize>,
    pub(crate) max_table_bytes: Option<usize>,
    pub(crate) max_messages: Option<usize>,
    pub(crate) max_mailbox_bytes: Option<usize>,
}

impl Default for ProcessOptions {
    fn default() -> ProcessOptions {
        let mut heap = HeapOptions::default();
        // Many processes never hold more than a few terms, and touching new memory is most of a spawn.
        heap.first_block_words = Some(51);
        ProcessOptions {
            heap,
            max_stack_bytes: None,
            max_table_bytes: None,
            max_messages: None,
            max_mailbox_bytes: None,
        }
    }
}

impl ProcessOptions {
    /// The least size of the young block: 233 by default. It is rounded up to a heap size, and is
    /// never below the runtime's value. Unless it is set, a process has 51 words until it first collects.
    pub fn min_heap_words(mut self, words: usize) -> Self {
        (self.heap.min_heap_words, self.heap.first_block_words) = (words, None);
        self
    }

    /// The budget for the heap's areas and the buffers that it holds.
    pub fn max_heap_bytes(mut self, bytes: impl Into<Option<usize>>) -> Self {
        self.heap.max_heap_bytes = bytes.into();
        self
    }

    /// Fails a process that would otherwise collect without end near its limit. Once three collections
    /// in a row have left more than this share of its budget alive, or of what the runtime's limit
    /// leaves it, allocating beyond that share is [`Limit::LiveData`](crate::Limit::LiveData).
    pub fn max_live_percent(mut self, percent: impl Into<Option<u8>>) -> Self {
        self.heap.max_live_percent = percent.into();
        self
    }

    /// The limit of the stack.
    pub fn max_stack_bytes(self, bytes: impl Into<Option<usize>>) -> Self {
        ProcessOptions { max_stack_bytes: bytes.into(), ..self }
    }

    /// The limit of the process's tables outside its heap, which list its roots, its dictionary and the
    /// persistent terms that it has read. They are no part of [the budget](Self::max_heap_bytes).
    pub fn max_table_bytes(self, bytes: impl Into<Option<usize>>) -> Self {
        ProcessOptions { max_table_bytes: bytes.into(), ..self }
    }

    /// The most unremoved messages in the mailbox. Signals may pass it.
    pub fn max_messages(self, messages: impl Into<Option<usize>>) -> Self {
        ProcessOptions { max_messages: messages.into(), ..self }
    }

    /// The most [bytes](crate::Backlog::bytes) of unremoved messages in the mailbox, with the
    /// binaries and resources that they hold. Signals may pass it.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let receiver = runtime.spawn_with(runtime.process_options().max_mailbox_bytes(10_000))?;
    /// let mut send = || process.enter(|scope| scope.send(&receiver.address(), scope.binary(&[0; 6000])));
    /// assert!(send().is_ok() && send().is_err());
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn max_mailbox_bytes(self, bytes: impl Into<Option<usize>>) -> Self {
        ProcessOptions { max_mailbox_bytes: bytes.into(), ..self }
    }

    /// Collects fully after this many minor collections in a row.
    pub fn fullsweep_after(mut self, collections: impl Into<Option<u32>>) -> Self {
        self.heap.fullsweep_after = collections.into();
        self
    }

    /// Keeps pauses from growing with the heap. A large old generation is then collected in steps,
    /// which allocation pays for, or [the host](crate::Process::collect_step). Off by default.
    ///
    /// ```
    /// let options = runtime::ProcessOptions::default().bounded_pauses(true);
    /// let mut process = runtime::Runtime::new(Default::default())?.spawn_with(options)?;
    /// process.enter(|scope| scope.list_from_iter(0..500_000).map(drop))?;
    /// while !process.has_message() && process.collect_step()? {}
    /// assert_eq!(process.stats().heap.used_words, 0);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn bounded_pauses(mut self, bounded: bool) -> Self {
        self.heap.bounded_pauses = bounded;
        self
    }

    /// Collects and verifies at every safepoint, to find rooting bugs in `unsafe` code.
    pub fn stress(mut self, stress: impl Into<Option<Stress>>) -> Self {
        self.heap.stress = stress.into();
        self
    }
}

type Observer = dyn Fn(Pid, &CollectionStats) + Send + Sync;

/// The settings of a runtime.
///
/// ```
/// use runtime::{Runtime, RuntimeOptions};
///
/// let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(1 << 20))?;
/// let refused = runtime.spawn()?.enter(|scope| scope.binary(&vec![0; 2 << 20]).map(drop));
/// assert!(refused.unwrap_err().is_memory());
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct RuntimeOptions {
    pub(crate) process: ProcessOptions,
    pub(crate) max_memory_bytes: Option<usize>,
    pub(crate) max_message_words: usize,
    pub(crate) max_atoms: usize,
    pub(crate) max_definitions: usize,
    pub(crate) map_indexes: bool,
    pub(crate) node_name: Cow<'static, str>,
    pub(crate) node_creation: Option<u32>,
    pub(crate) observer: Option<Arc<Observer>>,
}

impl Default for RuntimeOptions {
    fn default() -> RuntimeOptions {
        RuntimeOptions {
            process: ProcessOptions::default(),
            max_memory_bytes: None,
            max_message_words: DEFAULT_MAX_COPY_WORDS,
            max_atoms: 1 << 20,
            max_definitions: 1 << 20,
            map_indexes: true,
            node_name: Cow::Borrowed("termheap@nohost"),
            node_creation: None,
            observer: None,
        }
    }
}

impl RuntimeOptions {
    /// The settings that [`Runtime::spawn`](crate::Runtime::spawn) uses.
    pub fn process(self, process: ProcessOptions) -> Self {
        RuntimeOptions { process, ..self }
    }

    /// The limit of [`Runtime::memory_bytes`](crate::Runtime::memory_bytes). None by default.
    pub fn max_memory_bytes(self, bytes: impl Into<Option<usize>>) -> Self {
        RuntimeOptions { max_memory_bytes: bytes.into(), ..self }
    }

    /// The largest message or copy: 2^27 words by default, and 2^24 on 32 bits.
    pub fn max_message_words(self, max_message_words: usize) -> Self {
        RuntimeOptions { max_message_words, ..self }
    }

    /// The most atoms, with the five that every runtime has and its node's name: 2^20 by default.
    pub fn max_atoms(self, max_atoms: usize) -> Self {
        RuntimeOptions { max_atoms, ..self }
    }

    /// The most fun and record definitions: 2^20 by default. Every 32 fields count as one more.
    pub fn max_definitions(self, max_definitions: usize) -> Self {
        RuntimeOptions { max_definitions, ..self }
    }

    /// Whether large maps get indexes of their keys, as they do by default. Without them a tree is made
    /// of `map_node` cells alone: it is smaller, and slower for all keys but small integers.
    pub fn map_indexes(self, map_indexes: bool) -> Self {
        RuntimeOptions { map_indexes, ..self }
    }

    /// The node that this runtime's pids, ports and references name when they are encoded.
    ///
    /// The default is `termheap@nohost` with a random creation, so that another runtime reads them
    /// as [externals](crate::External).
    ///
    /// ```
    /// let runtime = runtime::Runtime::new(runtime::RuntimeOptions::default().node("app@host", 7))?;
    /// assert_eq!(runtime.node(), (runtime.atom("app@host")?, 7));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn node(self, name: impl Into<Cow<'static, str>>, creation: u32) -> Self {
        RuntimeOptions { node_name: name.into(), node_creation: Some(creation), ..self }
    }

    /// Calls `observer` after each collection, on the thread that ran it.
    ///
    /// ```
    /// let (log, seen) = std::sync::mpsc::channel();
    /// let options = runtime::RuntimeOptions::default().observer(move |pid, stats| _ = log.send((pid, stats.kind)));
    /// let mut process = runtime::Runtime::new(options)?.spawn()?;
    /// process.enter(|scope| scope.term(2.5).map(drop))?;
    /// process.collect()?;
    /// assert_eq!(seen.try_recv(), Ok((process.pid(), runtime::CollectionKind::Full)));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn observer(
        self,
        observer: impl Fn(Pid, &CollectionStats) + Send + Sync + 'static,
    ) -> Self {
        RuntimeOptions { observer: Some(Arc::new(observer)), ..self }
    }
}

impl fmt::Debug for RuntimeOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuntimeOptions")
            .field("process", &self.process)
            .field("max_memory_bytes", &self.max_memory_bytes)
            .field("max_message_words", &self.max_message_words)
            .field("max_atoms", &self.max_atoms)
            .field("max_definitions", &self.max_definitions)
            .field("map_indexes", &self.map_indexes)
            .field("node_name", &self.node_name)
            .finish_non_exhaustive()
    }
}
