//! Room in the heap and on the stack, for code that writes the words itself.

use std::marker::PhantomData;
use std::ptr::NonNull;

use heap_gc::Reservation;
use term_abi::Word;

use crate::error::Result;
use crate::heap::Heap;
use crate::process::scope::Scope;
use crate::term::Brand;

/// Takes `words` uninitialised words, as generated code does when they do not fit below `heap_limit`.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// use runtime::raw;
/// use term_abi::word;
///
/// // SAFETY: the two words are a whole cons before anything else uses the heap.
/// let list = unsafe {
///     let cell = raw::allocate(scope, 2)?;
///     cell.cast().write([word::small(1), word::NIL]);
///     raw::term(scope, word::list(cell.as_ptr()))?
/// };
/// assert_eq!(list.to_string(), "[1]");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// A [memory error](crate::Error#memory-errors).
///
/// # Safety
/// `words` is not 0. Before anything but another allocation uses the heap, the caller fills them as
/// [the rules](crate::raw) say.
#[inline]
pub unsafe fn allocate(heap: &Heap<'_>, words: usize) -> Result<NonNull<Word>> {
    // SAFETY: the rules allow only cells that are well formed and own no buffer.
    Ok(heap.gc.with(|gc| unsafe { gc.allocate(words) })?)
}

/// A [`Reservation`] that cannot outlast its scope, and so a safepoint, nor be given back to another
/// heap. Dropping it commits it. See [`reserve_scoped`].
///
/// ```
/// use runtime::raw;
/// use term_abi::{Kind, word};
///
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     let room = raw::reserve_scoped(scope, 2)?;
///     let cell = [word::header(Kind::Tuple, 1), word::small(7)];
///     let tuple = unsafe {
///         room.as_ptr().cast::<[usize; 2]>().write(cell);
///         raw::term(scope, word::boxed(room.as_ptr()))?
///     };
///     assert_eq!(tuple.to_string(), "{7}");
///     runtime::Result::<()>::Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// ```compile_fail
/// let mut process = runtime::Runtime::new(Default::default()).unwrap().spawn().unwrap();
/// let escaped = process.enter(|scope| runtime::raw::reserve_scoped(scope, 2));
/// ```
#[derive(Debug)]
pub struct ScopedReservation<'h>(Reservation, Brand<'h>);

impl<'h> ScopedReservation<'h> {
    /// The first word.
    #[inline]
    pub fn as_ptr(&self) -> *mut Word {
        self.0.as_ptr()
    }

    /// The size.
    #[inline]
    pub fn words(&self) -> usize {
        self.0.words()
    }

    /// Gives the words back. If something has been allocated since, they become filler.
    ///
    /// # Safety
    /// Nothing points into them.
    pub unsafe fn rollback(self, heap: &Heap<'h>) {
        // SAFETY: by the brand, this heap made the reservation in the scope that is still open.
        unsafe { rollback(heap, self.0) }
    }
}

/// Takes `words` words in one area that read as zeros, which are filler. Write cells there as for
/// [`allocate`], before the scope ends.
///
/// # Errors
/// A [memory error](crate::Error#memory-errors).
pub fn reserve_scoped<'h>(heap: &Heap<'h>, words: usize) -> Result<ScopedReservation<'h>> {
    Ok(ScopedReservation(reserve(heap, words)?, PhantomData))
}

/// [`reserve_scoped`] for a reservation that must span several scopes, as generated code's does. Write
/// its cells before the next safepoint.
///
/// # Errors
/// A [memory error](crate::Error#memory-errors).
pub fn reserve(heap: &Heap<'_>, words: usize) -> Result<Reservation> {
    Ok(heap.gc.with(|gc| gc.reserve(words))?)
}

/// Gives a reservation back. If something has been allocated since, it becomes filler.
///
/// # Safety
/// It was made in this heap since the last safepoint, and nothing points into it.
pub unsafe fn rollback(heap: &Heap<'_>, reservation: Reservation) {
    // SAFETY: collections run only at safepoints, so none has since the reservation was made.
    unsafe { heap.gc_mut().rollback(reservation) }
}

/// Makes room for `words` between `stack_limit` and `stack_top`. The stack may move.
///
/// # Errors
/// A [memory error](crate::Error#memory-errors), also for the stack's limit. `WrongFrame` if the
/// stack must grow while it is walked or sealed.
pub fn reserve_stack(scope: &Scope<'_>, words: usize) -> Result<()> {
    if words > scope.stack_room() { scope.grow_stack(words).map(drop) } else { Ok(()) }
}

/// Sets whether safe code is kept from the stack's frames, so that generated code can trust their raw
/// slots. A sealed stack does not grow, shrink or move, a walk shows no frames, and a newest frame with
/// no slots cannot be popped. Collections trace the frames as always.
///
/// # Safety
/// No walk is open. A stack is sealed only with no room, and either empty or under a frame with no
/// slots. Only who sealed it opens it.
#[inline]
pub unsafe fn seal_stack(scope: &Scope<'_>, is_sealed: bool) {
    scope.seal_stack(is_sealed);
}
