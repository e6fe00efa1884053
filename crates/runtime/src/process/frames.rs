//! Walking the frames of the stack.

use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::slice;

use term_abi::{FrameDescriptor, Word};

use crate::error::Result;
use crate::process::scope::Scope;
use crate::process::stack::{Stack, StackMark};
use crate::term::Term;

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

/// One frame, in place. See [`Stack::walk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameSlots<'f, 'h> {
    /// The depth of the stack when this frame is the newest.
    pub mark: StackMark,
    /// The term slots.
    pub terms: &'f [Term<'h>],
    /// The raw slots.
    pub raw: &'f [usize],
}

/// The frames of a stack, newest first. See [`Stack::walk`].
#[derive(Clone, Debug)]
pub struct Frames<'f, 'h> {
    /// Whole frames of the process branded `'h`.
    words: &'f [Word],
    brand: PhantomData<&'f [Term<'h>]>,
}

impl<'f, 'h> Frames<'f, 'h> {
    /// All the frames of a process, sealed ones too.
    ///
    /// # Safety
    /// Nothing writes or moves them for `'f`.
    #[inline]
    pub(super) unsafe fn of(scope: &'f Scope<'h>) -> Frames<'f, 'h> {
        let top = scope.read_frame(|frame| frame.stack_top);
        // SAFETY: these words are the frames, which stay as they are.
        let words = unsafe { slice::from_raw_parts(top, scope.stack_words()) };
        Frames { words, brand: PhantomData }
    }
}

impl<'f, 'h> Iterator for Frames<'f, 'h> {
    type Item = FrameSlots<'f, 'h>;

    #[inline]
    fn next(&mut self) -> Option<FrameSlots<'f, 'h>> {
        let (&descriptor, rest) = self.words.split_first()?;
        let (mark, shape) = (StackMark(self.words.len()), FrameDescriptor::from_word(descriptor));
        let (terms, rest) = rest.split_at(shape.terms.into());
        let raw;
        (raw, self.words) = rest.split_at(shape.raw.into());
        // SAFETY: the term slots of a frame hold terms of its process.
        Some(FrameSlots { mark, terms: unsafe { Term::slice(terms) }, raw })
    }
}

impl FusedIterator for Frames<'_, '_> {}

/// While this lives the stack has no frames and no room, and cannot move.
struct Lent<'a, 'h> {
    scope: &'a Scope<'h>,
    limit_and_top: (*mut Word, *mut Word),
    was_lent: bool,
}

impl Lent<'_, '_> {
    fn exchange(&mut self) {
        // SAFETY: the stack alternates between its own limit and top, and the base for both, which
        // is an empty stack. No collection can miss the hidden frames, as the scope is open.
        let frame = unsafe { &mut *self.scope.frame() };
        let before = (frame.stack_limit, frame.stack_top);
        (frame.stack_limit, frame.stack_top) = self.limit_and_top;
        self.limit_and_top = before;
    }
}

impl Drop for Lent<'_, '_> {
    fn drop(&mut self) {
        self.exchange();
        self.scope.stack_is_lent.set(self.was_lent);
    }
}

impl<'h> Stack<'h> {
    /// Lends the frames to `walk`, in place and newest first. It allocates nothing.
    ///
    /// `walk` may build terms, such as a stack trace. While it runs the stack itself reads as empty,
    /// and pushing is [`Error::WrongFrame`](crate::Error::WrongFrame).
    ///
    /// ```
    /// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
    ///     (10..13).try_for_each(|line| scope.stack().push([], [line]))?;
    ///     let lines = scope.stack().walk(|frames| scope.list_from_iter(frames.map(|frame| frame.raw[0])))?;
    ///     assert_eq!(lines.to_string(), "[12,11,10]");
    ///     runtime::Result::<()>::Ok(())
    /// })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn walk<R>(self, walk: impl FnOnce(Frames<'_, 'h>) -> R) -> R {
        let base = self.0.read_frame(|frame| frame.stack_base);
        // SAFETY: nothing writes or moves the frames until `lent` is dropped, after their last use.
        let all = unsafe { Frames::of(self.0) };
        let was_lent = self.0.stack_is_lent.replace(true);
        let mut lent = Lent { scope: self.0, limit_and_top: (base, base), was_lent };
        lent.exchange();
        walk(if was_lent { Frames { words: &[], ..all } } else { all })
    }

    /// Copies of up to `most` frames, newest first. [`walk`](Self::walk) copies nothing.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory for the copies.
    pub fn frames(self, most: usize) -> Result<Vec<Frame<'h>>> {
        fn copy<T: Copy>(slots: &[T]) -> Result<Vec<T>> {
            let mut copy = Vec::new();
            copy.try_reserve_exact(slots.len())?;
            copy.extend_from_slice(slots);
            Ok(copy)
        }
        self.walk(|frames| {
            let mut copies = Vec::new();
            for FrameSlots { mark, terms, raw } in frames.take(most) {
                copies.try_reserve(1)?;
                copies.push(Frame { mark, terms: copy(terms)?, raw: copy(raw)? });
            }
            Ok(copies)
        })
    }
}
