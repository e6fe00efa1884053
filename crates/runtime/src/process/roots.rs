//! Handles that keep a term alive outside any scope.
//!
//! A root and its process's table share a slot. Dropping the root touches only counts, so
//! it can happen on any thread; the process notices when it next prunes its table.
//!
//! Invariant: while the owner lives and the root has a holder, the slot is in the owner's table, and
//! only the owner reads or writes its word.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use heap_blocks::try_box;
use term_abi::Word;

use super::root_table::{Holder, RootTable};
use crate::error::{Error, Result};
use crate::heap::IntoTerm;
use crate::process::scope::Scope;
use crate::tables::identifiers::Pid;
use crate::term::Term;

/// A term of one process that is kept alive across safepoints. See [`Scope::root`].
///
/// Clones name the same slot. It can be dropped on any thread at any time, and using it with
/// another process is [`Error::WrongOwner`].
///
/// ```
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let (mut owner, mut other) = (runtime.spawn()?, runtime.spawn()?);
/// let root = owner.enter(|scope| scope.root((1, 2.5)))?;
/// owner.collect()?;
/// assert_eq!(owner.enter(|scope| scope.get(&root)?.to()), Ok((1, 2.5)));
/// assert_eq!(other.enter(|scope| scope.get(&root).err()), Some(runtime::Error::WrongOwner));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Root(Holder);

impl Root {
    /// The process whose term this is.
    pub fn owner(&self) -> Pid {
        self.0.owner()
    }
}

impl<'h> Scope<'h> {
    /// Keeps a term alive until the root and its clones are dropped.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for the process's
    /// [limit on tables](crate::ProcessOptions::max_table_bytes).
    pub fn root(&self, term: impl IntoTerm<'h>) -> Result<Root> {
        self.add_root(self.term(term)?.to_word(), false)
    }

    /// The term of one of this process's roots.
    ///
    /// # Errors
    /// `WrongOwner` for a root of another process.
    #[inline]
    pub fn get(&self, root: &Root) -> Result<Term<'h>> {
        // SAFETY: a root that users hold is a term, which every collection has rewritten.
        self.word_of(root).map(|word| unsafe { Term::from_word(word) })
    }

    /// Makes one of this process's roots, and its clones, hold another term.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let list = process.enter(|scope| scope.root([2]))?;
    /// process.enter(|scope| scope.set(&list, scope.cons(scope.term(1)?, scope.get(&list)?)))?;
    /// assert_eq!(process.enter(|scope| scope.get(&list)?.to()), Ok([1, 2]));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongOwner` for a root of another process.
    #[inline]
    pub fn set(&self, root: &Root, term: impl IntoTerm<'h>) -> Result<()> {
        self.word_of(root)?;
        root.0.word().store(self.term(term)?.to_word(), Relaxed);
        Ok(())
    }

    #[inline]
    pub(crate) fn word_of(&self, root: &Root) -> Result<Word> {
        Error::check_owner(root.0.owner() == self.pid()).map(|()| root.0.word().load(Relaxed))
    }

    /// # Safety
    /// `word` is a term of this heap. If `unfinished` it may be a map node, and users never get the root.
    pub(crate) unsafe fn root_word(&self, word: Word, unfinished: bool) -> Result<Root> {
        self.add_root(word, unfinished)
    }

    fn add_root(&self, word: Word, unfinished: bool) -> Result<Root> {
        let (pid, account) = (self.pid(), self.runtime().account());
        let added = self.roots.with_both(&self.tables, |roots, budget| {
            let table = match roots {
                Some(table) => table,
                none => none.insert(try_box(RootTable::new(pid, account)?)?),
            };
            table.add(word, unfinished, budget)
        });
        added.map(Root).map_err(|error| self.refused(error))
    }
}

/// An arena's object holds a term by a root, until a collection of the arena drops the object.
#[cfg(feature = "slot-arena")]
impl slot_arena::Trace for Root {
    #[inline]
    fn trace(&self, _: &mut slot_arena::Tracer<'_>) {}
}

impl fmt::Debug for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Root({})", self.0.owner())
    }
}
