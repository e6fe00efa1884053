//! A process: who may enter it, and when it collects.
//!
//! Invariant: a [`Process`] is the one owner of a boxed [`Scope`], which never moves and is only
//! ever shared. Terms exist only while `enter` borrows the process mutably.

mod collect;
mod deliver;
pub(crate) mod dictionary;
mod dictionary_table;
pub(crate) mod frames;
pub(crate) mod inspect;
pub(crate) mod inspection;
pub(crate) mod mailbox;
pub mod outside;
pub(crate) mod parked_builder;
mod publish;
pub(crate) mod registers;
pub(crate) mod requests;
mod retry;
mod root_set;
mod root_table;
pub(crate) mod roots;
pub(crate) mod scope;
mod settings;
pub(crate) mod stack;
mod stack_growth;
mod stack_memory;
mod verify;
mod waiting;

use std::fmt;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use heap_blocks::units::{Bytes, Words};

use crate::address::Address;
use crate::error::Result;
use crate::figures::SharedBytes;
use crate::options::ProcessOptions;
use crate::process::scope::Scope;
use crate::runtime::Runtime;
use crate::tables::board::BoardRef;
use crate::tables::identifiers::Pid;

/// The scope, and about what its inbox and its entry in the directory take.
const FIXED_BYTES: Bytes = Bytes(size_of::<Scope<'_>>() + 264);

/// A heap with its stack, registers and mailbox. Dropping it ends the process.
///
/// It is one pointer, can move between threads, and is collected only by its own methods.
///
/// ```
/// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let kept = process.enter(|scope| scope.root([1, 2, 3]))?;
/// process.collect()?;
/// let length = std::thread::spawn(move || process.enter(|scope| scope.get(&kept).ok()?.list_len()));
/// assert_eq!(length.join().unwrap(), Some(3));
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct Process(NonNull<Scope<'static>>);

// SAFETY: the scope is owned, holds nothing tied to a thread, and is lent out only under `&mut self`.
unsafe impl Send for Process {}

impl Runtime {
    /// A new process with [the runtime's settings](Self::process_options).
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also once the runtime has no pid left.
    #[inline]
    pub fn spawn(&self) -> Result<Process> {
        Process::new(self, self.0.options.process)
    }

    /// A new process with its own settings.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also once the runtime has no pid left.
    pub fn spawn_with(&self, options: ProcessOptions) -> Result<Process> {
        Process::new(self, options)
    }

    /// The bytes that belong to no single process, by their use. It visits each persistent term.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// let _binary = runtime.binary_from_vec(vec![0; 1000])?;
    /// assert_eq!(runtime.shared_bytes().binaries, 1000);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn shared_bytes(&self) -> SharedBytes {
        let [atoms, entries, free_entries] = self.0.overhead.bytes();
        SharedBytes {
            binaries: self.account().buffer_bytes(),
            literals: self.0.literals.bytes(),
            persistent_terms: self.0.persistent.parcel_bytes(),
            atoms: atoms.0,
            side_tables: (entries + FIXED_BYTES * self.process_count()).0,
            uncharged: (free_entries + FIXED_BYTES * self.0.seats.free()).0,
            caches: heap_blocks::all_cached_bytes(),
        }
    }
}

impl Process {
    fn new(runtime: &Runtime, mut options: ProcessOptions) -> Result<Process> {
        let least = runtime.process_options().heap;
        options.heap.min_heap_words = options.heap.min_heap_words.max(least.min_heap_words);
        options.heap.first_block_words =
            least.first_block_words.and(options.heap.first_block_words);
        let mut process = Process(NonNull::from(Box::leak(Scope::boxed(runtime, &options)?)));
        process.set_max_table_bytes(options.max_table_bytes);
        let scope = process.scope();
        scope.anchor_stack();
        scope.seat.set(Some(runtime.0.seats.take(runtime.account(), FIXED_BYTES)?));
        let pid = scope.pid();
        // SAFETY: the scope never moves, and dropping the process takes it out of the directory first.
        let board = unsafe { BoardRef::new(&scope.board) };
        scope.mailbox.with(|mailbox| runtime.0.directory.insert(pid, mailbox.address(), board))?;
        Ok(process)
    }

    /// Runs `section` with the process's terms at hand. Nothing moves until it returns, and no term
    /// can leave it. Entering costs nothing.
    #[inline(always)]
    pub fn enter<R>(&mut self, section: impl for<'h> FnOnce(&Scope<'h>) -> R) -> R {
        section(self.scope())
    }

    /// The process's pid.
    #[inline]
    pub fn pid(&self) -> Pid {
        self.scope().pid()
    }

    /// The way to the process's mailbox.
    pub fn address(&self) -> Address {
        self.scope().address()
    }

    /// The runtime that the process belongs to.
    #[inline]
    pub fn runtime(&self) -> &Runtime {
        self.scope().runtime()
    }

    /// The brand is `'static` only inside this crate: users get it through a closure.
    #[inline(always)]
    pub(crate) fn scope(&self) -> &Scope<'static> {
        // SAFETY: the box lives until the process is dropped, and is never borrowed mutably.
        unsafe { self.0.as_ref() }
    }

    pub(crate) fn as_ptr(&self) -> NonNull<Scope<'static>> {
        self.0
    }

    /// # Safety
    /// The pointer came from [`as_ptr`](Self::as_ptr), and nothing else uses its process meanwhile.
    pub(crate) unsafe fn borrowed(scope: NonNull<Scope<'static>>) -> ManuallyDrop<Process> {
        ManuallyDrop::new(Process(scope))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let core = self.scope().core();
        core.directory.remove(self.pid());
        self.scope().lower_stack_charge(Words(0));
        if let Some(seat) = self.scope().seat.get() {
            core.seats.leave(seat, &core.account, FIXED_BYTES);
        }
        // SAFETY: the pointer came from a box, and this is its one owner.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Process({})", self.pid())
    }
}
