//! Copies from one heap to another, and out of a heap.

use heap_gc::{Plan, Sharing, Source};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::runtime::Core;
use crate::term::Term;

impl<'h> Heap<'h> {
    /// Copies a term of another heap of this runtime here, flat. Literals are not copied, and large
    /// binaries are shared. A term of this heap is returned as it is.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let mut other = runtime.spawn()?;
    /// let copy = process.enter(|from| other.enter(|to| to.root(to.copy_from(from, from.term([1, 2])?)?)))?;
    /// drop(process);
    /// assert_eq!(other.enter(|scope| scope.get(&copy)?.to()), Ok([1, 2]));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongOwner` if `source` is of another runtime. A
    /// [memory error](crate::Error#memory-errors), also for a copy over the size limit of a
    /// message.
    #[inline]
    pub fn copy_from<'s>(&self, source: &Heap<'s>, term: Term<'s>) -> Result<Term<'h>> {
        Ok(self.copy_from_with(source, term, Sharing::Flatten)?.0)
    }

    /// [`copy_from`](Self::copy_from) with a choice of sharing. Also returns the words copied.
    ///
    /// # Errors
    /// `WrongOwner` if `source` is of another runtime. A
    /// [memory error](crate::Error#memory-errors), also for a copy over the size limit of a
    /// message.
    pub fn copy_from_with<'s>(
        &self,
        source: &Heap<'s>,
        term: Term<'s>,
        sharing: Sharing,
    ) -> Result<(Term<'h>, usize)> {
        Error::check_owner(self.runtime() == source.runtime())?;
        // SAFETY: one heap is read and another written, or else the term is this heap's already.
        unsafe {
            if self.frame() == source.frame() {
                return Ok((Term::from_word(term.to_word()), 0));
            }
            let (copy, words) = self.gc_mut().copy_from(&source.source(sharing), term.to_word())?;
            Ok((Term::from_word(copy), words))
        }
    }

    /// The words that a copy of `term` would take.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// use runtime::Sharing;
    ///
    /// let inner = scope.term((1, 2))?;
    /// let twice = scope.term((inner, inner))?;
    /// assert_eq!(scope.copy_words(twice, Sharing::Flatten)?, 9);
    /// assert_eq!(scope.copy_words(twice, Sharing::Keep)?, 6);
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), where making a message would be refused for
    /// its size.
    pub fn copy_words(&self, term: Term<'h>, sharing: Sharing) -> Result<usize> {
        // SAFETY: only the plan's size is read, and nothing runs before that.
        Ok(unsafe { self.plan(term, sharing) }?.words())
    }

    /// # Safety
    /// The heap does not change while the result is in use.
    #[inline]
    pub(crate) unsafe fn source(&self, sharing: Sharing) -> Source<'_, Core> {
        let core = self.core();
        // SAFETY: the borrow lives in the result, and the heap stays as it is for that long.
        let source = Source::new(unsafe { self.gc() }, core);
        source.sharing(sharing).max_words(core.options.max_message_words)
    }

    /// Sizes a copy that will be charged to the runtime.
    ///
    /// # Safety
    /// As for [`source`](Self::source).
    #[inline(always)]
    pub(crate) unsafe fn plan(&self, term: Term<'h>, sharing: Sharing) -> Result<Plan<'_, Core>> {
        // SAFETY: by its brand the term is this heap's, which stays as it is while the plan lives.
        Ok(unsafe { self.source(sharing).plan(term.to_word(), &self.core().account) }?)
    }
}
