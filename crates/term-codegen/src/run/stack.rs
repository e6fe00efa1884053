//! The process's stack, as a task uses it.
//!
//! Invariant: from the registers' top to the task's bottom frame lie whole frames, each with the
//! address of a [`Point`] of the engine as its first raw word. Safe code cannot reach them, since the
//! stack is sealed whenever any runs: during a run it reads as empty, and between runs it has a frame
//! with no slots on top, which cannot be popped.

use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::slice;

use runtime::raw;
use term_abi::{FrameDescriptor, Word, word};

use super::machine::Machine;
use crate::engine::entry::{Point, address};

static BOTTOM: Point = Point {
    native: std::sync::atomic::AtomicUsize::new(0),
    resume: std::sync::atomic::AtomicUsize::new(0),
    handler: 0,
    descriptor: FrameDescriptor { terms: 0, raw: 1 }.to_word(),
    frame_bytes: 2 * word::BYTES,
    number: 0,
    result: 0,
    call: None,
};

impl Point {
    pub(super) fn is_bottom(&self) -> bool {
        std::ptr::eq(self, &BOTTOM)
    }
}

impl<'r> Machine<'r> {
    /// The frames from the top, each with its address. The last is the bottom one.
    pub(super) fn frames(&self) -> impl Iterator<Item = (usize, &'r Point)> + use<'r> {
        let at = |top: usize| {
            let frame = with_exposed_provenance::<Word>(top);
            // SAFETY: `top` is the registers', or follows a frame that is not the bottom one, so a frame
            // of the task starts there. Its point is the engine's, which the machine borrows.
            let point = unsafe {
                let terms = usize::from(FrameDescriptor::from_word(*frame).terms);
                &*with_exposed_provenance::<Point>(*frame.add(1 + terms))
            };
            (top, point)
        };
        let below = move |&(top, point): &(usize, &Point)| {
            (!point.is_bottom()).then(|| at(top + point.frame_bytes))
        };
        std::iter::successors(Some(at(self.r.stack_top)), below)
    }

    /// The `words` words at the top, which the stack has.
    fn top(&mut self, words: usize) -> &mut [Word] {
        // SAFETY: the callers below name words that they have just made room for, or have pushed. The
        // stack is the process's, which the machine borrows mutably.
        unsafe { slice::from_raw_parts_mut(with_exposed_provenance_mut(self.r.stack_top), words) }
    }

    /// Pushes a frame of the first `count` registers, and makes room for the seal as well.
    #[inline]
    pub(super) fn push_registers(&mut self, count: usize) -> runtime::Result<()> {
        self.reserve((count + 2) * word::BYTES)?;
        self.r.stack_top -= (count + 1) * word::BYTES;
        self.top(1)[0] = FrameDescriptor { terms: count as u16, raw: 0 }.to_word();
        for index in 0..count {
            self.top(count + 1)[index + 1] = self.r.x[index];
        }
        Ok(())
    }

    pub(super) fn pop_registers(&mut self, count: usize) {
        for index in 0..count {
            self.r.x[index] = self.top(count + 1)[index + 1];
        }
        self.r.stack_top += (count + 1) * word::BYTES;
    }

    pub(super) fn push_bottom(&mut self) -> runtime::Result<()> {
        self.reserve(BOTTOM.frame_bytes)?;
        self.r.stack_top -= BOTTOM.frame_bytes;
        self.top(2).copy_from_slice(&[BOTTOM.descriptor, address(&BOTTOM)]);
        Ok(())
    }

    #[inline]
    pub(super) fn reserve(&mut self, bytes: usize) -> runtime::Result<()> {
        if self.r.stack_top - self.r.stack_limit >= bytes {
            return Ok(());
        }
        self.grow(bytes)
    }

    #[cold]
    fn grow(&mut self, bytes: usize) -> runtime::Result<()> {
        self.show_stack();
        let grown = self.enter(&[], |scope, _| raw::reserve_stack(scope, bytes / word::BYTES));
        self.hide_stack();
        grown
    }

    /// Takes the stack into the registers.
    pub(super) fn hide_stack(&mut self) {
        let frame = self.frame();
        let (top, limit) = (frame.stack_top.expose_provenance(), frame.stack_limit.addr());
        (frame.stack_top, frame.stack_limit) = (frame.stack_base, frame.stack_base);
        (self.r.stack_top, self.r.stack_limit) = (top, limit);
        self.seal(true);
    }

    /// Gives the stack back to the process.
    pub(super) fn show_stack(&mut self) {
        self.set_stack(self.r.stack_limit);
        self.seal(false);
    }

    /// Leaves the frames where collections find them, under a seal, with the room for which
    /// [`push_registers`](Self::push_registers) has made. Returns the stack's limit.
    pub(super) fn park_stack(&mut self) -> usize {
        self.r.stack_top -= word::BYTES;
        self.top(1)[0] = 0;
        self.set_stack(self.r.stack_top);
        self.r.stack_limit
    }

    pub(super) fn unpark_stack(&mut self, limit: usize) {
        self.hide_stack();
        (self.r.stack_top, self.r.stack_limit) = (self.r.stack_top + word::BYTES, limit);
    }

    fn set_stack(&mut self, limit: usize) {
        let pointers = [self.r.stack_top, limit].map(with_exposed_provenance_mut);
        let frame = self.frame();
        [frame.stack_top, frame.stack_limit] = pointers;
    }

    fn seal(&mut self, is_sealed: bool) {
        // SAFETY: a task starts only on a stack that is not sealed, so the seal is this task's. It is
        // set after the stack has been left no room, and cleared after the true limit is back.
        self.process.enter(|scope| unsafe { raw::seal_stack(scope, is_sealed) });
    }
}
