//! The state of a process, as a critical section sees it.

use std::cell::Cell;
use std::fmt;
use std::mem::{MaybeUninit, offset_of};
use std::ops::Deref;

use heap_blocks::prefetch::{LINE_BYTES, prefetch};
use heap_blocks::try_box;
use term_abi::Word;

use super::dictionary_table::DictionaryTable;
use super::root_table::RootTable;
use super::stack_memory::StackMemory;
use crate::address::Address;
use crate::confined::Confined;
use crate::error::Result;
use crate::heap::Heap;
use crate::options::ProcessOptions;
use crate::runtime::Runtime;
use crate::tables::board::Board;
use crate::tables::identifiers::Pid;
use crate::tables::overhead::Seat;
use crate::term::Term;

/// A process inside [`Process::enter`](crate::Process::enter). It dereferences to its [`Heap`].
///
/// Terms survive a safepoint in the [stack](Self::stack), the [registers](Self::registers),
/// [roots](Self::root), the [dictionary](Self::dictionary), the [mailbox](Self::mailbox), the
/// [failure](Self::failure) and the [suspended state](Self::suspended).
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let mut process = runtime.spawn()?;
/// let sum = process.enter(|scope| -> runtime::Result<i64> {
///     scope.send_to(scope.pid(), [1, 2, 3])?;
///     let list = scope.mailbox().receive()?.unwrap();
///     list.elements().map(|element| element.to::<i64>()).sum()
/// })?;
/// assert_eq!(sum, 6);
/// # Ok::<(), runtime::Error>(())
/// ```
#[repr(C)]
pub struct Scope<'h> {
    /// First, because it starts with the `FrameState`.
    heap: Heap<'h>,
    pid: Pid,
    /// All that other threads reach of the scope.
    pub(super) board: Board,
    /// `None` until the process has paid for its fixed part.
    pub(super) seat: Cell<Option<Seat>>,
    /// A walk is reading the frames, or generated code has sealed them, so they must stay as they are.
    /// It shares a word with `seat`.
    pub(super) stack_is_lent: Cell<bool>,
    pub(super) dictionary: Cell<Option<Box<DictionaryTable<'h>>>>,
    /// 0 for none.
    pub(super) suspended: Cell<Word>,
    pub(super) roots: Confined<Option<Box<RootTable>>>,
    pub(super) stack: StackMemory,
    /// Last, so that whoever awaits the process's end finds its memory returned.
    pub(super) mailbox: Confined<msg::Mailbox>,
}

impl Scope<'static> {
    /// All that can fail comes first, so that the scope is built in its box and not copied there.
    #[inline]
    pub(super) fn boxed(
        runtime: &Runtime,
        options: &ProcessOptions,
    ) -> Result<Box<Scope<'static>>> {
        let place = try_box(MaybeUninit::uninit())?;
        let (messages, bytes) = (options.max_messages, options.max_mailbox_bytes);
        let mailbox = msg::Mailbox::with_limits(runtime.account(), messages, bytes)?;
        let pid = Pid(runtime.0.pids.issue()?);
        Ok(Box::write(
            place,
            Scope {
                mailbox: Confined::new(mailbox),
                pid,
                board: Board::default(),
                // SAFETY: a process lends its scope only to closures that accept every brand.
                heap: unsafe { Heap::new(runtime, options.heap) },
                dictionary: Cell::new(None),
                seat: Cell::new(None),
                stack_is_lent: Cell::new(false),
                suspended: Cell::new(0),
                roots: Confined::new(None),
                stack: StackMemory::new(options.max_stack_bytes),
            },
        ))
    }
}

impl<'h> Scope<'h> {
    /// Starts to load the scope whose board is at this address. A process that wakes after many others
    /// have run would otherwise miss the cache on one part after another.
    #[inline(always)]
    pub(super) fn prefetch_around(board: usize) {
        let start = board - offset_of!(Scope<'_>, board);
        (0..size_of::<Self>().div_ceil(LINE_BYTES))
            .for_each(|line| prefetch(start + line * LINE_BYTES));
    }

    /// The process's pid.
    #[inline]
    pub fn pid(&self) -> Pid {
        self.pid
    }

    /// The way to the process's mailbox.
    pub fn address(&self) -> Address {
        let inbox = self.mailbox.with(|mailbox| mailbox.address().clone());
        Address { pid: self.pid, inbox, runtime: self.runtime().clone() }
    }

    /// The payload of the failure that is being propagated.
    #[inline]
    pub fn failure(&self) -> Option<Term<'h>> {
        self.saved()[0]
    }

    /// The state that a builtin saved in order to go on after a safepoint.
    #[inline]
    pub fn suspended(&self) -> Option<Term<'h>> {
        self.saved()[1]
    }

    /// Saves or clears the state of a suspended builtin.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// process.enter(|scope| scope.term([3, 4]).map(|rest| scope.set_suspended(Some(rest))))?;
    /// process.collect()?;
    /// assert_eq!(process.enter(|scope| scope.suspended().unwrap().to()), Ok([3, 4]));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    #[inline]
    pub fn set_suspended(&self, state: Option<Term<'h>>) {
        self.suspended.set(state.map_or(0, Term::to_word));
    }

    /// The failure's payload and the suspended state.
    #[inline(always)]
    fn saved(&self) -> [Option<Term<'h>>; 2] {
        let words = [self.read_frame(|frame| frame.failure), self.suspended.get()];
        // SAFETY: both slots hold 0 or a term of this heap, which every collection has rewritten.
        words.map(|word| (word != 0).then(|| unsafe { Term::from_word(word) }))
    }

    /// # Safety
    /// The borrow ends before anything else uses the mailbox.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    pub(super) unsafe fn mailbox_mut(&self) -> &mut msg::Mailbox {
        // SAFETY: only this thread can reach the mailbox, and it makes no other use of it meanwhile.
        unsafe { &mut *self.mailbox.as_ptr() }
    }

    /// The scope for as long as its brand.
    #[inline(always)]
    pub(super) fn lasting(&self) -> &'h Scope<'h> {
        // SAFETY: nothing that mentions `'h` outlives the closure that was lent the scope.
        unsafe { &*std::ptr::from_ref(self) }
    }

    /// Gives back the memory of whatever is empty.
    pub(super) fn trim(&self) {
        if self.dictionary().is_empty() {
            self.dictionary().clear();
        }
        if self.stack().is_empty() {
            self.release_stack();
        }
        self.mailbox.with(|mailbox| mailbox.trim());
        self.roots
            .with_both(&self.tables, |roots, budget| roots.take_if(|roots| roots.release(budget)));
    }
}

impl<'h> Deref for Scope<'h> {
    type Target = Heap<'h>;

    #[inline(always)]
    fn deref(&self) -> &Heap<'h> {
        &self.heap
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scope({})", self.pid)
    }
}
