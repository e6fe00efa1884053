//! Fresh words, and cells written to them in one go.

use std::{mem::MaybeUninit, ptr::NonNull, slice};

use term_abi::{Kind, Word, word};

use crate::{host::NodeAllocator, live::Live, tokens::Token};

/// The unwritten rest of one allocation. Its nodes get `token`.
pub(crate) struct Space {
    next: NonNull<Word>,
    left: usize,
    pub(super) token: Token,
}

impl Space {
    /// Obtains `words` words, all of which the caller must use.
    #[inline(always)]
    pub(crate) fn new<A: NodeAllocator>(
        words: usize,
        token: Token,
        heap: &mut A,
    ) -> Result<Space, A::Error> {
        let next = if words == 0 { NonNull::dangling() } else { heap.allocate(words)? };
        Ok(Space { next, left: words, token })
    }

    /// The next `words` words. They are no longer the space's.
    #[inline(always)]
    pub(super) fn take(&mut self, words: usize) -> &mut [MaybeUninit<Word>] {
        self.left = self.left.checked_sub(words).expect("an update was sized too small");
        // SAFETY: that many fresh words were left, and each is given out once.
        unsafe {
            let cell = slice::from_raw_parts_mut(self.next.as_ptr().cast(), words);
            self.next = self.next.add(words);
            cell
        }
    }

    /// Writes a cell: a header, the `untraced` words, and the runs of slots one after another.
    /// Returns the header.
    #[inline(always)]
    pub(super) fn cell<const N: usize>(
        &mut self,
        kind: Kind,
        untraced: &[Word],
        runs: [&[Live]; N],
    ) -> Word {
        let (start, slots) = (self.next.as_ptr(), runs.iter().map(|run| run.len()).sum::<usize>());
        let cell = self.take(1 + untraced.len() + slots);
        let header = *cell[0].write(word::header(kind, untraced.len() + slots));
        cell[1..][..untraced.len()].write_copy_of_slice(untraced);
        let mut to = start.wrapping_add(1 + untraced.len()).cast::<Live>();
        for run in runs {
            // SAFETY: `take` counted every run, and fresh words overlap no slice.
            unsafe { to.copy_from_nonoverlapping(run.as_ptr(), run.len()) };
            to = to.wrapping_add(run.len());
        }
        header
    }

    /// Leaves the rest to another space.
    pub(super) fn abandon(&mut self) {
        self.left = 0;
    }

    /// Where the next cell will start.
    #[inline(always)]
    pub(super) fn address(&self) -> NonNull<Word> {
        self.next
    }
}

#[cfg(debug_assertions)]
impl Drop for Space {
    fn drop(&mut self) {
        assert!(self.left == 0 || std::thread::panicking(), "an update was sized too large");
    }
}
