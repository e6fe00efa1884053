//! The parts of a term outside any process, for those who keep such terms for long.

use heap_blocks::Shared;
use heap_gc::{Foreign, Sharing};
use term_abi::layout::tuple;
use term_abi::word;

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::message::MessageBuffer;
use crate::term::Term;

impl MessageBuffer {
    /// What the runtime is charged for the term, and the bytes of the large binaries and resources
    /// that it keeps alive, each counted whole for each time that it occurs.
    #[inline]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn held_bytes(&self) -> usize {
        let parcel = self.buffer.parcel();
        parcel.map_or(0, |parcel| parcel.charged_bytes().saturating_add(parcel.chain().bytes()))
    }

    /// [`held_bytes`](Self::held_bytes) without those binaries and resources.
    #[inline]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn own_bytes(&self) -> usize {
        self.buffer.parcel().map_or(0, |parcel| parcel.charged_bytes())
    }

    /// [`read`](Self::read), with a function that copies any part of the term into `heap`.
    ///
    /// ```
    /// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
    /// process.enter(|scope| -> runtime::Result<()> {
    ///     let pair = scope.message(([1, 2], [3]))?;
    ///     let second = pair.read_copying(scope, |pair, copy| copy(pair.as_array::<2>().unwrap()[1]))?;
    ///     assert_eq!(second.to_string(), "[3]");
    ///     Ok(())
    /// })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `WrongOwner` if `heap` is of another runtime, or the error of `read`. Copying a part can
    /// give a [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn read_copying<'h, R>(
        &self,
        heap: &Heap<'h>,
        read: impl for<'m> FnOnce(Term<'m>, &dyn Fn(Term<'m>) -> Result<Term<'h>>) -> Result<R>,
    ) -> Result<R> {
        Error::check_owner(self.runtime == *heap.runtime())?;
        let copy = |part: Term<'_>| {
            // SAFETY: by its brand, the part is a constant or lies in this parcel, which is borrowed
            // and has the heap's literals and atoms. A plan keeps no reference to the heap that sized it.
            unsafe {
                let part = Term::from_word(part.to_word());
                if word::is_immediate(part.to_word()) {
                    return Ok(part);
                }
                let plan =
                    heap.plan(part, Sharing::Flatten).map_err(|error| heap.refused(error))?;
                Ok(Term::from_word(heap.gc_mut().take_in(Foreign::plan(plan))?))
            }
        };
        self.read(|term| read(term, &copy))
    }

    /// Makes it a copy of `term` with no allocation, and says whether it could: the two terms must be of
    /// one size, the old one must hold no large binary or resource, and there must be no clone.
    ///
    /// # Errors
    /// `WrongOwner` if `heap` is of another runtime, or a
    /// [memory error](crate::Error#memory-errors) from sizing the copy.
    #[inline]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn overwrite<'h>(&mut self, heap: &Heap<'h>, term: Term<'h>) -> Result<bool> {
        Error::check_owner(self.runtime == *heap.runtime())?;
        // SAFETY: the plan is carried out at once, and `&mut self` has ended every read of the old term.
        let is_done =
            unsafe { heap.plan(term, Sharing::Flatten).map(|plan| self.buffer.refill(plan)) };
        is_done.map_err(|error| heap.refused(error))
    }

    /// Changes the element at `index` of a tuple where it lies, and says whether it could: both the
    /// element and `value` must need no cell, and there must be no clone to see the change.
    #[inline]
    #[doc(hidden)] // For the workspace's own crates.
    pub fn set_immediate<'h>(&mut self, heap: &Heap<'h>, index: usize, value: Term<'h>) -> bool {
        let is_immediate = |term: &Term<'_>| word::is_immediate(term.to_word());
        let can = self.runtime == *heap.runtime()
            && is_immediate(&value)
            && self.buffer.parcel().is_some_and(Shared::is_unique)
            && self.read(|term| {
                term.as_tuple().and_then(|all| all.get(index)).is_some_and(is_immediate)
            });
        if can {
            let slot = word::boxed_cell(self.buffer.root()).wrapping_add(tuple::ELEMENTS + index);
            // SAFETY: a term that has a parcel lies in it, and the one owner is borrowed mutably. One
            // immediate of the runtime replaces another, so no cell is lost or gained.
            unsafe { slot.write(value.to_word()) };
        }
        can
    }
}
