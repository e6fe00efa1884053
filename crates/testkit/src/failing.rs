//! A host allocator that refuses a chosen allocation of the calling thread.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// Allocations that this thread has asked for.
    static ASKED: Cell<u64> = const { Cell::new(0) };
    /// The value of `ASKED` at which one is refused.
    static REFUSE_AT: Cell<u64> = const { Cell::new(u64::MAX) };
    /// The bytes that this thread has allocated, less those that it has freed.
    static HELD: Cell<isize> = const { Cell::new(0) };
    /// The greatest value of `HELD` since it was last set.
    static PEAK: Cell<isize> = const { Cell::new(0) };
    /// The address of a word, and what it held when its allocation was freed.
    static WATCHED: Cell<(usize, Option<usize>)> = const { Cell::new((0, None)) };
}

/// The system allocator, under the control of [`fail_each_allocation`]. A test binary installs it with
/// `#[global_allocator]`.
#[derive(Debug)]
pub struct FailingAllocator;

fn refuses() -> bool {
    ASKED.replace(ASKED.get() + 1) == REFUSE_AT.get()
}

fn held(memory: *mut u8, bytes: isize) -> *mut u8 {
    if !memory.is_null() {
        HELD.set(HELD.get().wrapping_add(bytes));
        PEAK.set(PEAK.get().max(HELD.get()));
    }
    memory
}

// SAFETY: every call either goes to `System` unchanged or reports failure.
unsafe impl GlobalAlloc for FailingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's obligations are `System`'s.
        let memory = if refuses() { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } };
        held(memory, layout.size() as isize)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if let (address, None) = WATCHED.get()
            && address.wrapping_sub(pointer.addr()) < layout.size()
        {
            // SAFETY: `last_contents` was promised a written word, and it is not freed yet.
            let word = unsafe { pointer.with_addr(address).cast::<usize>().read() };
            WATCHED.set((address, Some(word)));
        }
        // SAFETY: `System` made the allocation.
        unsafe { System.dealloc(held(pointer, -(layout.size() as isize)), layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if refuses() {
            std::ptr::null_mut()
        } else {
            // SAFETY: `System` made the allocation.
            held(
                unsafe { System.realloc(pointer, layout, size) },
                size as isize - layout.size() as isize,
            )
        }
    }
}

/// Runs `operation` and counts the host allocations that it makes on this thread.
pub fn count_allocations<R>(operation: impl FnOnce() -> R) -> (R, u64) {
    let before = ASKED.get();
    let result = operation();
    (result, ASKED.get() - before)
}

/// Runs `operation` and gives the host bytes that it allocates on this thread, less those that it frees.
pub fn retained_bytes<R>(operation: impl FnOnce() -> R) -> (R, isize) {
    let before = HELD.get();
    let result = operation();
    (result, HELD.get().wrapping_sub(before))
}

/// Runs `operation` and gives the most host bytes that it held at once on this thread.
pub fn peak_bytes<R>(operation: impl FnOnce() -> R) -> (R, usize) {
    let before = HELD.get();
    PEAK.set(before);
    let result = operation();
    (result, PEAK.get().abs_diff(before))
}

/// What `word` held when `operation` freed its allocation on this thread; `None` if it did not.
///
/// # Safety
/// The word is aligned and has been written.
pub unsafe fn last_contents(word: *const usize, operation: impl FnOnce()) -> Option<usize> {
    WATCHED.set((word.addr(), None));
    operation();
    WATCHED.take().1
}

/// Runs `operation` with its allocation number `nth`, from 0, refused. Also says whether it made that many.
pub(crate) fn refusing<R>(nth: u64, operation: impl FnOnce() -> R) -> (R, bool) {
    REFUSE_AT.set(ASKED.get().saturating_add(nth));
    let (result, asked) = count_allocations(operation);
    REFUSE_AT.set(u64::MAX);
    (result, asked > nth)
}

/// Refuses the first allocation of `operation`, then the second, and so on, until it runs with none refused.
///
/// Each run gets a new state from `setup`. Then `check` gets the state, the result, and whether an allocation was
/// refused. Returns the number of runs in which one was.
pub fn fail_each_allocation<S, R>(
    mut setup: impl FnMut() -> S,
    mut operation: impl FnMut(&mut S) -> R,
    mut check: impl FnMut(S, R, bool),
) -> u64 {
    let (_, seen) = count_allocations(|| std::hint::black_box(Box::new(0u8)));
    assert_eq!(seen, 1, "this test binary must install FailingAllocator");
    let mut nth = 0;
    loop {
        let mut state = setup();
        let (result, refused) = refusing(nth, || operation(&mut state));
        check(state, result, refused);
        if !refused {
            return nth;
        }
        nth += 1;
    }
}
