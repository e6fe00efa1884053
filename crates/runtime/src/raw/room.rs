//! Room in the heap and on the stack, for code that writes the words itself.

use std::ptr::NonNull;

use heap_gc::Reservation;
use term_abi::Word;

use crate::error::Result;
use crate::heap::Heap;
use crate::process::scope::Scope;

/// Takes `words` uninitialised words, as generated code does when they do not fit below `heap_limit`.
///
/// # Safety
/// `words` is not 0. Before anything but another allocation uses the heap, the caller fills them as
/// [the rules](crate::raw) say.
#[inline]
pub unsafe fn allocate(heap: &Heap<'_>, words: usize) -> Result<NonNull<Word>> {
    // SAFETY: the caller's promise.
    Ok(unsafe { heap.gc_mut().allocate(words) }?)
}

/// Takes `words` words in one area that read as zeros, which are filler. Write cells there as for
/// [`allocate`], before the next safepoint. Dropping the reservation commits it.
pub fn reserve(heap: &Heap<'_>, words: usize) -> Result<Reservation> {
    // SAFETY: the borrow ends at once.
    Ok(unsafe { heap.gc_mut() }.reserve(words)?)
}

/// Gives a reservation back. If something has been allocated since, it becomes filler.
///
/// # Safety
/// It was made in this heap since the last safepoint, and nothing points into it.
pub unsafe fn rollback(heap: &Heap<'_>, reservation: Reservation) {
    // SAFETY: the caller's promise.
    unsafe { heap.gc_mut().rollback(reservation) }
}

/// Makes room for `words` between `stack_limit` and `stack_top`. The stack may move.
pub fn reserve_stack(scope: &Scope<'_>, words: usize) -> Result<()> {
    // SAFETY: the frame state is only read, and both pointers are in one allocation.
    let room =
        unsafe { (*scope.frame()).stack_top.offset_from_unsigned((*scope.frame()).stack_limit) };
    if words > room { scope.grow_stack(words).map(drop) } else { Ok(()) }
}
