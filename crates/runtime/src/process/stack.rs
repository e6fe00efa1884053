//! The frames of the stack.
//!
//! Invariant: from `stack_top` up to `stack_base` lie whole frames, each a descriptor, its terms and
//! its raw words. Slots are read and written by value, so growing the stack leaves nothing dangling.

use std::array::from_fn;
use std::slice;

use term_abi::{FrameDescriptor, Word, word};

use crate::error::{Error, Result};
use crate::process::scope::Scope;
use crate::term::Term;

/// The stack of a process. See [`Scope::stack`].
///
/// A frame has term slots, which a collection keeps alive and rewrites, and raw slots, which it
/// never reads. Methods with a slot number work on the newest frame.
///
/// ```
/// # let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// process.enter(|scope| scope.stack().push([scope.term((1, 2.5))?], [7]))?;
/// process.collect()?;
/// process.enter(|scope| {
///     let ([pair], [return_address]) = scope.stack().pop()?;
///     assert_eq!((pair.to()?, return_address), ((1, 2.5), 7));
///     runtime::Result::<()>::Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Stack<'h>(pub(super) &'h Scope<'h>);

/// A depth of the stack, to [cut back](Stack::cut) to. It fits a raw slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackMark(pub usize);

impl<'h> Scope<'h> {
    /// The process's stack.
    #[inline(always)]
    pub fn stack(&self) -> Stack<'h> {
        Stack(self.lasting())
    }
}

const fn shape<const TERMS: usize, const RAW: usize>() -> FrameDescriptor {
    const { assert!(TERMS <= u16::MAX as usize && RAW <= u16::MAX as usize) };
    FrameDescriptor { terms: TERMS as u16, raw: RAW as u16 }
}

#[inline(always)]
fn pick<T>(slots: &mut [T], index: usize) -> Result<&mut T> {
    let len = slots.len();
    slots.get_mut(index).ok_or(Error::OutOfRange { index, len })
}

impl<'h> Stack<'h> {
    /// Pushes a frame with these slots.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for the stack's limit. `WrongFrame`
    /// during a [walk](Self::walk), or while generated code has sealed the stack.
    #[inline(always)]
    pub fn push<const TERMS: usize, const RAW: usize>(
        self,
        terms: [Term<'h>; TERMS],
        raw: [usize; RAW],
    ) -> Result<()> {
        self.open(shape::<TERMS, RAW>(), false, |slot| terms[slot], |slot| raw[slot])
    }

    /// The slots of the newest frame.
    ///
    /// # Errors
    /// `WrongFrame` if there is no frame, or the newest has another shape.
    #[inline(always)]
    pub fn top<const TERMS: usize, const RAW: usize>(
        self,
    ) -> Result<([Term<'h>; TERMS], [usize; RAW])> {
        if self.top_word() != shape::<TERMS, RAW>().to_word() || TERMS + RAW == 0 && self.is_empty()
        {
            return Err(Error::WrongFrame);
        }
        Ok(self.with_newest(|terms, raw| (from_fn(|slot| terms[slot]), from_fn(|slot| raw[slot]))))
    }

    /// Pops the newest frame, and returns its slots.
    ///
    /// # Errors
    /// `WrongFrame` if there is no frame, or the newest has another shape.
    #[inline(always)]
    pub fn pop<const TERMS: usize, const RAW: usize>(
        self,
    ) -> Result<([Term<'h>; TERMS], [usize; RAW])> {
        let slots = self.top()?;
        self.pop_frame().map(|()| slots)
    }

    /// Pushes a frame whose term slots are `[]` and whose raw slots are 0.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let stack = scope.stack();
    /// stack.push_frame(2, 1)?;
    /// stack.set(1, scope.term(2.5)?)?;
    /// stack.set_raw(0, 7)?;
    /// assert_eq!(stack.pop()?, ([runtime::Term::NIL, scope.term(2.5)?], [7]));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for the stack's limit. `WrongFrame`
    /// during a [walk](Self::walk), or while generated code has sealed the stack.
    #[inline]
    pub fn push_frame(self, terms: u16, raw: u16) -> Result<()> {
        self.open(FrameDescriptor { terms, raw }, false, |_| Term::NIL, |_| 0)
    }

    /// Replaces the newest frame with a blank one, for a tail call.
    ///
    /// # Errors
    /// `WrongFrame` if there is no frame, or an error of [`push_frame`](Self::push_frame). The old
    /// frame then stays.
    #[inline]
    pub fn replace_frame(self, terms: u16, raw: u16) -> Result<()> {
        self.open(FrameDescriptor { terms, raw }, true, |_| Term::NIL, |_| 0)
    }

    /// Pops the newest frame, of any shape.
    ///
    /// # Errors
    /// `WrongFrame` if there is no frame.
    #[inline(always)]
    pub fn pop_frame(self) -> Result<()> {
        let words = self.newest()?.words();
        // SAFETY: the next descriptor follows the newest frame, which has that many words.
        unsafe { (*self.0.frame()).stack_top = self.top_pointer().add(words) };
        Ok(())
    }

    /// The numbers of term slots and of raw slots in the newest frame.
    #[inline]
    pub fn frame_shape(self) -> Option<(u16, u16)> {
        self.newest().ok().map(|descriptor| (descriptor.terms, descriptor.raw))
    }

    /// The term in a slot.
    ///
    /// # Errors
    /// `OutOfRange` if there is no frame, or the newest has no such slot.
    #[inline(always)]
    pub fn get(self, slot: usize) -> Result<Term<'h>> {
        self.with_newest(|terms, _| pick(terms, slot).copied())
    }

    /// Stores a term in a slot.
    ///
    /// # Errors
    /// `OutOfRange` if there is no frame, or the newest has no such slot.
    #[inline(always)]
    pub fn set(self, slot: usize, term: Term<'h>) -> Result<()> {
        self.with_newest(|terms, _| pick(terms, slot).map(|slot| *slot = term))
    }

    /// The word in a raw slot. Raw slots are numbered from 0 too.
    ///
    /// # Errors
    /// `OutOfRange` if there is no frame, or the newest has no such slot.
    #[inline(always)]
    pub fn get_raw(self, slot: usize) -> Result<usize> {
        self.with_newest(|_, raw| pick(raw, slot).copied())
    }

    /// Stores a word in a raw slot.
    ///
    /// # Errors
    /// `OutOfRange` if there is no frame, or the newest has no such slot.
    #[inline(always)]
    pub fn set_raw(self, slot: usize, value: usize) -> Result<()> {
        self.with_newest(|_, raw| pick(raw, slot).map(|slot| *slot = value))
    }

    /// Whether there is no frame.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.stack_words() == 0
    }

    /// The present depth, in words.
    #[inline]
    pub fn mark(self) -> StackMark {
        StackMark(self.0.stack_words())
    }

    /// Pops frames until the stack is no deeper than `mark`, as a `catch` does.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let stack = scope.stack();
    /// stack.push([], [1])?;
    /// let handler = stack.mark();
    /// (2..5).try_for_each(|call| stack.push([], [call]))?;
    /// stack.cut(handler);
    /// assert_eq!(stack.get_raw(0)?, 1);
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn cut(self, mark: StackMark) {
        while self.mark() > mark && self.pop_frame().is_ok() {}
    }

    /// Gives back the room that a deep recursion has left unused. Collections do so too, in time.
    pub fn shrink(self) {
        self.0.release_stack();
    }

    #[inline(always)]
    fn top_pointer(self) -> *mut Word {
        self.0.read_frame(|frame| frame.stack_top)
    }

    /// The newest frame's descriptor. An empty stack has one with no slots.
    #[inline(always)]
    fn top_word(self) -> Word {
        // SAFETY: the top is the descriptor of a frame, or else the base, which holds 0.
        unsafe { *self.top_pointer() }
    }

    #[inline(always)]
    fn newest(self) -> Result<FrameDescriptor> {
        match self.top_word() {
            0 if self.is_empty() || self.0.stack_is_lent.get() => Err(Error::WrongFrame),
            descriptor => Ok(FrameDescriptor::from_word(descriptor)),
        }
    }

    /// `access` must only read and write the slots, as each closure of this module does.
    #[inline(always)]
    fn with_newest<R>(self, access: impl FnOnce(&mut [Term<'h>], &mut [usize]) -> R) -> R {
        let (top, shape) = (self.top_pointer(), FrameDescriptor::from_word(self.top_word()));
        let terms = usize::from(shape.terms);
        // SAFETY: the descriptor says how many terms and raw words follow it, and `access` moves none.
        unsafe {
            let raw = slice::from_raw_parts_mut(top.add(1 + terms), shape.raw.into());
            access(slice::from_raw_parts_mut(top.add(1).cast(), terms), raw)
        }
    }

    /// Pushes a frame, perhaps in the place of the newest. The closures give its slots, and do no more.
    #[inline(always)]
    fn open(
        self,
        shape: FrameDescriptor,
        replace: bool,
        term: impl Fn(usize) -> Term<'h>,
        raw: impl Fn(usize) -> usize,
    ) -> Result<()> {
        let replaced = if replace { self.newest()?.words() } else { 0 };
        let (mut top, more) = (self.top_pointer(), shape.words().saturating_sub(replaced));
        if top.addr() - self.0.read_frame(|frame| frame.stack_limit.addr()) < more * word::BYTES {
            top = self.0.grow_stack(more)?;
        }
        let terms = usize::from(shape.terms);
        // SAFETY: there is room for `more` words below the top, and the whole frame is written.
        unsafe {
            top = top.add(replaced).sub(shape.words());
            (*self.0.frame()).stack_top = top;
            top.write(shape.to_word());
            (0..terms).for_each(|slot| top.add(1 + slot).write(term(slot).to_word()));
            (0..shape.raw.into()).for_each(|slot| top.add(1 + terms + slot).write(raw(slot)));
        }
        Ok(())
    }
}
