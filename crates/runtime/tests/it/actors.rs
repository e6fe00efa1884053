//! What the tests of messages, literals and limits share.

use runtime::{Error, Heap, Limit, Process, Result, Term};

/// Message sizes in words: small, the largest that is copied, and the least that is adopted.
pub(crate) const SIZES: [usize; 3] = [4, 511, 512];

/// The ways to send.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Route {
    Address,
    Pid,
    Buffer,
    Direct,
}

pub(crate) const ROUTES: [Route; 4] = [Route::Address, Route::Pid, Route::Buffer, Route::Direct];

impl Route {
    pub(crate) fn send(
        self,
        from: &mut Process,
        to: &mut Process,
        build: impl for<'h> FnOnce(&Heap<'h>) -> Result<Term<'h>>,
    ) -> Result<()> {
        let sent = from.enter(|scope| {
            let message = build(scope)?;
            match self {
                Route::Address => scope.send(&to.address(), message),
                Route::Pid => scope.send_to(to.pid(), message),
                Route::Buffer => Ok(to.address().send_buffer(scope.message(message)?)?),
                Route::Direct => scope.deliver(to, message),
            }
        });
        from.safepoint();
        sent
    }
}

/// A tuple of exactly `words` words, all of whose elements are `number`.
pub(crate) fn of_words<'h>(heap: &Heap<'h>, number: usize, words: usize) -> Result<Term<'h>> {
    heap.tuple_from_iter(std::iter::repeat_n(number, words - 1))
}

/// The number in a term from [`of_words`].
pub(crate) fn number(term: Term<'_>) -> usize {
    term.as_tuple().unwrap()[0].to().unwrap()
}

/// Takes the next message, which came from [`of_words`], and reaches a safepoint.
pub(crate) fn next_number(process: &mut Process) -> Result<Option<usize>> {
    let message = process.enter(|scope| Ok(scope.mailbox().receive()?.map(number)));
    process.safepoint();
    message
}

/// A term with most kinds of cell.
pub(crate) fn mixed<'h>(heap: &Heap<'h>, number: u32) -> Result<Term<'h>> {
    let tree = heap.map_from_iter((0..40).map(|key| (key, number)))?;
    let flat = heap.map_from_iter([("key", [(1.5,)])])?;
    let long = heap.binary(&[number as u8; 200])?;
    let improper = heap.cons(heap.atom("head")?, heap.term(u128::MAX)?)?;
    heap.term((number, tree, flat, long, heap.slice_bits(long, 3, 900), improper))
}

/// The limit that an operation passed.
pub(crate) fn limit_of<T>(result: Result<T>) -> Option<Limit> {
    match result {
        Err(Error::LimitExceeded { limit, .. }) => Some(limit),
        _ => None,
    }
}
