//! A term outside any process.

use std::fmt;

use heap_gc::Sharing;

use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm, ToTerm};
use crate::runtime::Runtime;
use crate::term::Term;

/// One term outside any process, in a block of exactly its size that is charged to the runtime and
/// never collected. Clones share it.
///
/// It can be [read in place](Self::read), [sent](crate::Address::send_buffer), and copied into any
/// heap of its runtime any number of times, with [`Heap::term`].
///
/// ```
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let message = runtime.message(|heap| heap.term((1, [2, 3])))?;
/// assert_eq!(message.read(|term| term.to_string()), "{1,[2,3]}");
/// let copy = runtime.spawn()?.enter(|scope| scope.term(&message).map(|term| term.to_string()))?;
/// assert_eq!(copy, "{1,[2,3]}");
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct MessageBuffer {
    pub(crate) buffer: msg::MessageBuffer,
    pub(crate) runtime: Runtime,
}

impl MessageBuffer {
    /// The size of the term: 0 for an immediate or a literal.
    pub fn words(&self) -> usize {
        self.buffer.as_words().len()
    }

    /// The runtime that the term belongs to.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Reads the term where it is, under a brand of its own.
    pub fn read<R>(&self, read: impl for<'m> FnOnce(Term<'m>) -> R) -> R {
        // SAFETY: the buffer and its runtime are borrowed while the closure runs, and never change.
        read(unsafe { Term::from_word(self.buffer.root()) })
    }
}

impl<'h> Heap<'h> {
    /// Copies a term into a buffer of its own, flat.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a term over the size limit of a
    /// message.
    pub fn message(&self, term: impl IntoTerm<'h>) -> Result<MessageBuffer> {
        self.message_with(term, Sharing::Flatten)
    }

    /// [`message`](Self::message) with a choice of sharing.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a term over the size limit of a
    /// message.
    pub fn message_with(&self, term: impl IntoTerm<'h>, sharing: Sharing) -> Result<MessageBuffer> {
        let (term, runtime) = (self.term(term)?, self.runtime().clone());
        // SAFETY: the plan is carried out at once, and nothing changes the heap in between.
        let buffer = unsafe {
            self.plan(term, sharing)
                .and_then(|plan| Ok(msg::MessageBuffer::new(plan, runtime.account())?))
        };
        Ok(MessageBuffer { buffer: buffer.map_err(|error| self.refused(error))?, runtime })
    }
}

impl Runtime {
    /// Builds a message with no process, in a heap that lasts for the call and has a process's budget.
    ///
    /// # Errors
    /// The error of `build`. A [memory error](crate::Error#memory-errors), also for a term over the
    /// size limit of a message.
    pub fn message<E: From<Error>>(
        &self,
        build: impl for<'h> FnOnce(&Heap<'h>) -> Result<Term<'h>, E>,
    ) -> Result<MessageBuffer, E> {
        Heap::temporary(self, self.process_options().heap, |heap| Ok(heap.message(build(heap)?)?))
    }
}

impl<'h> ToTerm<'h> for MessageBuffer {
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        Error::check_owner(self.runtime == *heap.runtime())?;
        // SAFETY: the check above found one runtime, and so one host. The copy runs no code that could
        // use the heap meanwhile, and is a term of it.
        unsafe { Ok(Term::from_word(self.buffer.copy_into(heap.gc_mut())?)) }
    }
}

impl fmt::Debug for MessageBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read(|term| f.debug_tuple("MessageBuffer").field(&term).finish())
    }
}
