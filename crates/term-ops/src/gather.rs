//! Collects the parts of a result whose size is not known yet.

use std::ops::{Deref, DerefMut};

use runtime::{Heap, Term};

use crate::arguments::each;
use crate::context::Context;
use crate::error::Result;

const FEW: usize = 32;

/// A vector whose first items need no allocation, and which stops growing when the heap could not
/// hold what it has.
pub(crate) struct Gather<T> {
    few: [T; FEW],
    /// The number of items, or more than `FEW` once they have moved to `many`.
    len: usize,
    many: Vec<T>,
}

impl<T: Copy> Gather<T> {
    /// `unused` is any item.
    #[inline]
    pub(crate) fn new(unused: T) -> Gather<T> {
        Gather { few: [unused; _], len: 0, many: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn push<'h>(&mut self, heap: &Heap<'h>, item: T) -> Result<'h, ()> {
        if let Some(slot) = self.few.get_mut(self.len) {
            *slot = item;
            self.len += 1;
            return Ok(());
        }
        if self.many.len() == self.many.capacity() {
            self.grow(heap)?;
        }
        self.many.push(item);
        Ok(())
    }

    #[cold]
    fn grow<'h>(&mut self, heap: &Heap<'h>) -> Result<'h, ()> {
        heap.check_room(size_of_val(&self.many[..]) / size_of::<usize>())?;
        self.many.try_reserve((1024 / size_of::<T>()).max(2 * FEW))?;
        if self.len == FEW {
            self.many.extend_from_slice(&self.few);
            self.len += 1;
        }
        Ok(())
    }

    /// The converted elements of a proper list.
    #[inline(always)]
    pub(crate) fn fill<'h>(
        &mut self,
        cx: &Context<'_, 'h>,
        list: Term<'h>,
        mut convert: impl FnMut(Term<'h>) -> Result<'h, T>,
    ) -> Result<'h, ()> {
        each(cx, list, |element| self.push(cx.heap, convert(element)?))
    }
}

impl<T> Deref for Gather<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.few.get(..self.len).unwrap_or(&self.many)
    }
}

impl<T> DerefMut for Gather<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.few.get_mut(..self.len).unwrap_or(&mut self.many)
    }
}
