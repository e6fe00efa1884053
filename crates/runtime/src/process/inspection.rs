//! A process as an inspector has it: to read and to collect, but not to change.

use heap_gc::{CollectionStats, Sweep};
use off_heap::Holding;
use term_abi::Word;

use crate::error::Result;
use crate::figures::ProcessInfo;
use crate::process::Process;
use crate::process::frames::Frames;
use crate::process::inspect::{HeapCell, ProcessStats};
use crate::runtime::Runtime;
use crate::tables::identifiers::Pid;

/// A process that has stopped to be looked at. See [`Address::inspect`](crate::Address::inspect).
///
/// Nothing here changes what the process computes, so it is safe at any safepoint of any host.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let mut process = runtime.spawn()?;
/// let (reply, answer) = std::sync::mpsc::channel();
/// process.address().inspect(move |stopped| _ = reply.send(stopped.stats().stack_words))?;
/// process.enter(|scope| scope.stack().push([], [7]))?;
/// process.safepoint();
/// assert_eq!(answer.try_recv(), Ok(2));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Inspection<'p>(&'p mut Process);

/// Where a process keeps a term. See [`Inspection::for_each_root`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)] // For the workspace's own crates.
pub enum RootPlace {
    /// The register with this index.
    Register(usize),
    /// The payload of the failure that is being propagated.
    Failure,
    /// The state of a suspended builtin.
    Suspended,
    /// A term slot of the stack.
    #[non_exhaustive]
    Stack {
        /// The frame, from 0 for the oldest.
        frame: usize,
        /// The slot's index in it.
        slot: usize,
    },
    /// A key of the dictionary.
    DictionaryKey,
    /// The dictionary's value under this key.
    DictionaryValue(Word),
    /// A [`Root`](crate::Root), from 0 for the oldest that is still held.
    Root(usize),
    /// A message, or one of its two parts.
    #[non_exhaustive]
    Message {
        /// Its place in the mailbox, from 0.
        index: usize,
        /// The bytes that it takes beside its cells while it is outside the heap; else 0.
        envelope_bytes: usize,
    },
}

impl Process {
    /// What [`Address::inspect`](crate::Address::inspect) lends, for the owner of the process.
    pub fn inspect(&mut self) -> Inspection<'_> {
        self.scope().publish_sizes();
        Inspection(self)
    }
}

impl Inspection<'_> {
    /// The process's pid.
    pub fn pid(&self) -> Pid {
        self.0.pid()
    }

    /// Its runtime.
    pub fn runtime(&self) -> &Runtime {
        self.0.runtime()
    }

    /// Its label and figures, all as they are now.
    ///
    /// # Errors
    /// If there is no memory for the label.
    pub fn info(&self) -> Result<ProcessInfo> {
        self.0.address().info()
    }

    /// [`Process::stats`].
    pub fn stats(&self) -> ProcessStats {
        self.0.stats()
    }

    /// [`Process::collect`], but the stack stays where it is.
    ///
    /// # Errors
    /// If there is no memory to collect with. The heap is then untouched.
    pub fn collect(&mut self) -> Result<Option<CollectionStats>> {
        self.0.collect_heap(Sweep::Full)
    }

    /// [`Process::holdings`], without the priority messages that have not been admitted.
    ///
    /// # Errors
    /// If there is no memory to trace the heap with.
    pub fn holdings(&self) -> Result<Vec<Holding>> {
        self.0.admitted_holdings()
    }

    /// [`Process::for_each_cell`].
    ///
    /// # Errors
    /// The first of `visit`.
    pub fn for_each_cell<E>(
        &mut self,
        visit: impl for<'c> FnMut(HeapCell<'c>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.0.for_each_cell(visit)
    }

    /// Calls `visit` with each word that the process keeps alive, in the order of the variants of
    /// [`RootPlace`], but for a dictionary's key and value, which come together.
    ///
    /// A word is a term, or the map node of a parked builder. The cells that it reaches can be read in
    /// place until this inspection collects or ends.
    ///
    /// ```
    /// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
    /// let _root = process.enter(|scope| scope.root([1, 2, 3]))?;
    /// let mut places = Vec::new();
    /// process.inspect().for_each_root(|place, _word| places.push(place));
    /// assert_eq!(places, [runtime::RootPlace::Root(0)]);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    #[doc(hidden)] // For the workspace's own crates.
    pub fn for_each_root(&mut self, mut visit: impl FnMut(RootPlace, Word)) {
        // This forgets the roots that have been dropped.
        self.0.with_roots(|_, _, _| ());
        let scope = self.0.scope();
        let (x, live) = scope.read_frame(|frame| (frame.x, frame.live));
        (0..live).for_each(|index| visit(RootPlace::Register(index), x[index]));
        scope.failure().into_iter().for_each(|term| visit(RootPlace::Failure, term.to_word()));
        scope.suspended().into_iter().for_each(|term| visit(RootPlace::Suspended, term.to_word()));
        // SAFETY: these are the frames and three fields of a process that is borrowed mutably and not
        // entered, so `visit` cannot reach them.
        let (frames, dictionary, roots, mailbox) = unsafe {
            (
                Frames::of(scope),
                &*scope.dictionary.as_ptr(),
                (*scope.roots.as_ptr()).as_deref(),
                scope.mailbox_mut(),
            )
        };
        for (frame, slots) in (0..frames.clone().count()).rev().zip(frames) {
            (0..)
                .zip(slots.terms)
                .for_each(|(slot, term)| visit(RootPlace::Stack { frame, slot }, term.to_word()));
        }
        for (key, value) in dictionary.iter().flat_map(|table| table.iter()) {
            visit(RootPlace::DictionaryKey, key.to_word());
            visit(RootPlace::DictionaryValue(key.to_word()), value.to_word());
        }
        let mut index = 0..;
        roots.into_iter().for_each(|roots| {
            roots.visit(|&mut word| visit(RootPlace::Root(index.next().unwrap_or(0)), word))
        });
        mailbox.for_each_message(|index, term, envelope_bytes| {
            visit(RootPlace::Message { index, envelope_bytes }, term)
        });
    }
}
