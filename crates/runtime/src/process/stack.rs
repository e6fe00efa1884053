//! The frames of the stack.
//!
//! Invariant: from `stack_top` up to `stack_base` lie whole frames, each a descriptor, its terms and
//! its raw words. Slots are read and written by value, so growing the stack leaves nothing dangling.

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
pub struct Stack<'h>(&'h Scope<'h>);

/// A depth of the stack, to [cut back](Stack::cut) to. It fits a raw slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackMark(pub usize);

/// A copy of one frame. See [`Stack::frames`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<'h> {
    /// The depth of the stack when this frame is the newest.
    pub mark: StackMark,
    /// The term slots.
    pub terms: Vec<Term<'h>>,
    /// The raw slots.
    pub raw: Vec<usize>,
}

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

impl<'h> Stack<'h> {
    /// Pushes a frame with these slots.
    #[inline(always)]
    pub fn push<const TERMS: usize, const RAW: usize>(
        self,
        terms: [Term<'h>; TERMS],
        raw: [usize; RAW],
    ) -> Result<()> {
        // SAFETY: every slot of the new frame is written.
        unsafe {
            let slots = self.open(shape::<TERMS, RAW>(), 0)?;
            slots.cast::<[Term<'h>; TERMS]>().write(terms);
            slots.add(TERMS).cast::<[usize; RAW]>().write(raw);
        }
        Ok(())
    }

    /// The slots of the newest frame, which must have exactly this shape.
    #[inline(always)]
    pub fn top<const TERMS: usize, const RAW: usize>(
        self,
    ) -> Result<([Term<'h>; TERMS], [usize; RAW])> {
        let top = self.top_pointer();
        // SAFETY: the top is a descriptor, which says which slots follow it.
        unsafe {
            if *top != shape::<TERMS, RAW>().to_word() || TERMS + RAW == 0 && self.is_empty() {
                return Err(Error::WrongFrame);
            }
            let terms = top.add(1).cast::<[Term<'h>; TERMS]>().read();
            Ok((terms, top.add(1 + TERMS).cast::<[usize; RAW]>().read()))
        }
    }

    /// Pops the newest frame, which must have exactly this shape, and returns its slots.
    #[inline(always)]
    pub fn pop<const TERMS: usize, const RAW: usize>(
        self,
    ) -> Result<([Term<'h>; TERMS], [usize; RAW])> {
        let slots = self.top()?;
        // SAFETY: the newest frame has that shape.
        unsafe { self.close(shape::<TERMS, RAW>()) };
        Ok(slots)
    }

    /// Pushes a frame whose term slots are `[]` and whose raw slots are 0.
    #[inline]
    pub fn push_frame(self, terms: u16, raw: u16) -> Result<()> {
        // SAFETY: no frame is replaced.
        unsafe { self.open_blank(FrameDescriptor { terms, raw }, 0) }
    }

    /// Replaces the newest frame with a blank one, for a tail call. After an error the old one stays.
    #[inline]
    pub fn replace_frame(self, terms: u16, raw: u16) -> Result<()> {
        // SAFETY: those are the words of the newest frame.
        unsafe { self.open_blank(FrameDescriptor { terms, raw }, self.newest()?.words()) }
    }

    /// Pops the newest frame, of any shape.
    #[inline]
    pub fn pop_frame(self) -> Result<()> {
        // SAFETY: the newest frame has that shape.
        self.newest().map(|descriptor| unsafe { self.close(descriptor) })
    }

    /// The numbers of term slots and of raw slots in the newest frame.
    #[inline]
    pub fn frame_shape(self) -> Option<(u16, u16)> {
        self.newest().ok().map(|descriptor| (descriptor.terms, descriptor.raw))
    }

    /// The term in a slot.
    #[inline(always)]
    pub fn get(self, slot: usize) -> Result<Term<'h>> {
        // SAFETY: a term slot holds a term of the heap.
        self.term_slot(slot).map(|slot| unsafe { Term::from_word(*slot) })
    }

    /// Stores a term in a slot.
    #[inline(always)]
    pub fn set(self, slot: usize, term: Term<'h>) -> Result<()> {
        // SAFETY: the slot is in the newest frame.
        self.term_slot(slot).map(|slot| unsafe { slot.write(term.to_word()) })
    }

    /// The word in a raw slot. Raw slots are numbered from 0 too.
    #[inline(always)]
    pub fn get_raw(self, slot: usize) -> Result<usize> {
        // SAFETY: the slot is in the newest frame, and written.
        self.raw_slot(slot).map(|slot| unsafe { *slot })
    }

    /// Stores a word in a raw slot.
    #[inline(always)]
    pub fn set_raw(self, slot: usize, value: usize) -> Result<()> {
        // SAFETY: the slot is in the newest frame, and never traced.
        self.raw_slot(slot).map(|slot| unsafe { slot.write(value) })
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
    pub fn cut(self, mark: StackMark) {
        while self.mark() > mark && self.pop_frame().is_ok() {}
    }

    /// Copies of up to `most` frames, newest first, for a stack trace.
    pub fn frames(self, most: usize) -> Result<Vec<Frame<'h>>> {
        fn copy<T: Copy>(slots: &[T]) -> Result<Vec<T>> {
            let mut copy = Vec::new();
            copy.try_reserve_exact(slots.len())?;
            copy.extend_from_slice(slots);
            Ok(copy)
        }
        let (mut frames, mut at, mut depth) = (Vec::new(), self.top_pointer(), self.mark().0);
        while depth > 0 && frames.len() < most {
            frames.try_reserve(1)?;
            // SAFETY: `at` is the descriptor of a frame, whose slots are copied at once.
            unsafe {
                let descriptor = FrameDescriptor::from_word(*at);
                let terms = copy(Term::slice(at.add(1), descriptor.terms.into()))?;
                let raw =
                    std::slice::from_raw_parts(at.add(1 + terms.len()), descriptor.raw.into());
                frames.push(Frame { mark: StackMark(depth), terms, raw: copy(raw)? });
                (at, depth) = (at.add(descriptor.words()), depth - descriptor.words());
            }
        }
        Ok(frames)
    }

    /// Gives back the room that a deep recursion has left unused.
    pub fn shrink(self) {
        self.0.release_stack();
    }

    #[inline(always)]
    fn top_pointer(self) -> *mut Word {
        // SAFETY: the frame state is only read.
        unsafe { (*self.0.frame()).stack_top }
    }

    /// The newest frame's descriptor. An empty stack has one with no slots.
    #[inline(always)]
    fn descriptor(self) -> FrameDescriptor {
        // SAFETY: the top is always a descriptor.
        FrameDescriptor::from_word(unsafe { *self.top_pointer() })
    }

    #[inline(always)]
    fn newest(self) -> Result<FrameDescriptor> {
        if self.is_empty() { Err(Error::WrongFrame) } else { Ok(self.descriptor()) }
    }

    #[inline(always)]
    fn term_slot(self, slot: usize) -> Result<*mut Word> {
        Error::check_index(slot, self.descriptor().terms.into())?;
        Ok(self.top_pointer().wrapping_add(1 + slot))
    }

    #[inline(always)]
    fn raw_slot(self, slot: usize) -> Result<*mut Word> {
        let FrameDescriptor { terms, raw } = self.descriptor();
        Error::check_index(slot, raw.into())?;
        Ok(self.top_pointer().wrapping_add(1 + usize::from(terms) + slot))
    }

    /// Starts a frame in the place of the newest `replaced` words, and returns its first slot.
    ///
    /// # Safety
    /// Those words are whole frames. The caller writes every slot at once.
    #[inline(always)]
    unsafe fn open(self, descriptor: FrameDescriptor, replaced: usize) -> Result<*mut Word> {
        let (mut top, more) = (self.top_pointer(), descriptor.words().saturating_sub(replaced));
        // SAFETY: there is room for `more` words below the top, if need be after growing.
        unsafe {
            if top.addr() - (*self.0.frame()).stack_limit.addr() < more * word::BYTES {
                top = self.0.grow_stack(more)?;
            }
            top = top.add(replaced).sub(descriptor.words());
            (*self.0.frame()).stack_top = top;
            top.write(descriptor.to_word());
            Ok(top.add(1))
        }
    }

    /// # Safety
    /// The newest `replaced` words are whole frames.
    #[inline]
    unsafe fn open_blank(self, descriptor: FrameDescriptor, replaced: usize) -> Result<()> {
        let terms = usize::from(descriptor.terms);
        // SAFETY: the caller's promise; every slot is written.
        unsafe {
            let slots = self.open(descriptor, replaced)?;
            for slot in 0..descriptor.words() - 1 {
                slots.add(slot).write(if slot < terms { word::NIL } else { 0 });
            }
        }
        Ok(())
    }

    /// # Safety
    /// The newest frame has this descriptor.
    #[inline(always)]
    unsafe fn close(self, descriptor: FrameDescriptor) {
        // SAFETY: the next descriptor follows the frame.
        unsafe { (*self.0.frame()).stack_top = self.top_pointer().add(descriptor.words()) };
    }
}
