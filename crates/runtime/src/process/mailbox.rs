//! Receiving.

use heap_blocks::AllocError;
use term_abi::Word;

use crate::error::{Error, Result};
use crate::process::scope::Scope;
use crate::tables::identifiers::Pid;
use crate::term::Term;

/// The messages of a process, with a cursor for selective receive that survives collections. See
/// [`Scope::mailbox`].
///
/// ```
/// # use runtime::Term;
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// scope.send_to(scope.pid(), Term::OK)?;
/// scope.send_to(scope.pid(), 42)?;
/// assert_eq!(scope.mailbox().select(|message| message.as_i64())?, Some(42));
/// assert_eq!(scope.mailbox().receive()?, Some(Term::OK)); // it was skipped, and has stayed
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Mailbox<'h>(&'h Scope<'h>);

/// A place in a process's mailbox, behind the messages that had come when it was made.
///
/// A reply cannot come before its request is sent, so a receive that starts at a marker need not look
/// at older messages. Any number of markers can be in use. They hold no memory and need no release.
///
/// ```
/// # let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// process.enter(|scope| {
///     scope.send_to(scope.pid(), "older")?;
///     let (marker, tag) = (scope.mailbox().mark()?, scope.new_reference()?);
///     scope.send_to(scope.pid(), (tag, 42))?;
///     scope.mailbox().seek(marker)?;
///     assert_eq!(scope.mailbox().receive()?, Some(scope.term((tag, 42))?));
///     runtime::Result::<()>::Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    owner: Pid,
    place: msg::Marker,
}

/// How to come by a message.
#[derive(Clone, Copy)]
enum Access {
    Peek,
    Receive,
    Remove,
}

impl<'h> Scope<'h> {
    /// The process's mailbox.
    #[inline(always)]
    pub fn mailbox(&self) -> Mailbox<'h> {
        Mailbox(self.lasting())
    }
}

impl<'h> Mailbox<'h> {
    /// The message at the cursor.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// (1..=2).try_for_each(|number| scope.send_to(scope.pid(), number))?;
    /// let mailbox = scope.mailbox();
    /// assert_eq!(mailbox.peek()?, Some(scope.term(1)?));
    /// mailbox.skip();
    /// assert_eq!(mailbox.peek()?, Some(scope.term(2)?));
    /// mailbox.remove(); // and the cursor is back at the oldest
    /// assert_eq!((mailbox.peek()?, mailbox.len()), (Some(scope.term(1)?), 1));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors) if the message does not fit the budget. It
    /// stays queued until it fits or is [discarded](Self::discard).
    #[inline]
    pub fn peek(self) -> Result<Option<Term<'h>>> {
        self.message(Access::Peek)
    }

    /// Moves the cursor past the message that [`peek`](Self::peek) gave.
    #[inline]
    pub fn skip(self) {
        self.0.mailbox.with(msg::Mailbox::skip);
    }

    /// Takes out the message that [`peek`](Self::peek) gave, and rewinds.
    #[inline]
    pub fn remove(self) -> Option<Term<'h>> {
        self.message(Access::Remove).ok()?.inspect(|_| self.offer_room())
    }

    /// Takes out the message at the cursor, and rewinds.
    ///
    /// # Errors
    /// As for [`peek`](Self::peek).
    #[inline]
    pub fn receive(self) -> Result<Option<Term<'h>>> {
        Ok(self.message(Access::Receive)?.inspect(|_| self.offer_room()))
    }

    #[inline(always)]
    fn message(self, access: Access) -> Result<Option<Term<'h>>> {
        // SAFETY: the mailbox and the heap are one process's, and all that send to it have checked that
        // they are of its runtime. Each of the three gives a term of the heap, and runs no host code.
        unsafe {
            let (mailbox, heap) = (self.0.mailbox_mut(), self.0.gc_mut());
            let word: Result<Option<Word>, AllocError> = match access {
                Access::Peek => mailbox.peek(heap),
                Access::Receive => mailbox.receive(heap),
                Access::Remove => Ok(mailbox.remove()),
            };
            Ok(word?.map(|word| Term::from_word(word)))
        }
    }

    /// Wakes a sender that waits for room, once the mailbox is no longer borrowed.
    #[inline(always)]
    fn offer_room(self) {
        drop(self.0.mailbox.with(|mailbox| mailbox.offer_room()));
    }

    /// Throws away, unread, the message that [`peek`](Self::peek) failed on, so that one too large
    /// for the budget need not block those behind it. Says whether there was one.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// process.set_max_heap_bytes(4096);
    /// process.address().send_buffer(runtime.message(|heap| heap.list_from_iter(0..1000))?)?;
    /// process.enter(|scope| {
    ///     assert!(scope.mailbox().peek().is_err());
    ///     assert!(scope.mailbox().discard() && scope.mailbox().is_empty());
    /// });
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn discard(self) -> bool {
        self.0.mailbox.with(msg::Mailbox::discard).inspect(|_| self.offer_room()).is_some()
    }

    /// Throws away the next message that has not come into the heap yet, even one that would fit, as a
    /// process does that sheds load. Says whether there was one.
    pub fn discard_unread(self) -> bool {
        self.0.mailbox.with(msg::Mailbox::discard_unread).inspect(|_| self.offer_room()).is_some()
    }

    /// Moves the cursor to the oldest message, as after a timeout.
    #[inline]
    pub fn rewind(self) {
        self.0.mailbox.with(msg::Mailbox::rewind);
    }

    /// Skips messages until `select` accepts one, and takes that out. If it accepts none, the cursor
    /// stays at the end, so that waiting and calling this again looks only at new messages.
    ///
    /// The closure may use the mailbox. Whatever it does, the message that it accepts is the one that
    /// is taken out.
    ///
    /// # Errors
    /// As for [`peek`](Self::peek).
    #[inline]
    pub fn select<R>(self, mut select: impl FnMut(Term<'h>) -> Option<R>) -> Result<Option<R>> {
        while let Some(message) = self.peek()? {
            if let Some(selected) = self.decide(|| select(message)) {
                return Ok(Some(selected));
            }
        }
        Ok(None)
    }

    /// One step of [`select`](Self::select): takes out the message at the cursor if `select` accepts
    /// it, and else skips it.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// scope.send_to(scope.pid(), "text")?;
    /// scope.send_to(scope.pid(), 42)?;
    /// assert_eq!(scope.mailbox().examine(|message| message.as_i64())?, None);
    /// assert_eq!(scope.mailbox().examine(|message| message.as_i64())?, Some(42));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`peek`](Self::peek).
    #[inline]
    pub fn examine<R>(self, select: impl FnOnce(Term<'h>) -> Option<R>) -> Result<Option<R>> {
        Ok(self.peek()?.and_then(|message| self.decide(|| select(message))))
    }

    #[inline]
    fn decide<R>(self, select: impl FnOnce() -> Option<R>) -> Option<R> {
        let place = self.0.mailbox.with(|mailbox| mailbox.position());
        let selected = select();
        if selected.is_some() {
            self.0.mailbox.with(|mailbox| mailbox.remove_at(place));
            self.offer_room();
        } else {
            self.0.mailbox.with(|mailbox| mailbox.skip_at(place));
        }
        selected
    }

    /// The place behind all the messages that have come. They stay outside the heap.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn mark(self) -> Result<Marker> {
        let place =
            self.0.mailbox.with(msg::Mailbox::mark).map_err(|error| self.0.refused(error))?;
        Ok(Marker { owner: self.0.pid(), place })
    }

    /// Moves the cursor to the first message that came after `marker` was made.
    ///
    /// # Errors
    /// `WrongOwner` if another process made the marker.
    pub fn seek(self, marker: Marker) -> Result<()> {
        Error::check_owner(marker.owner == self.0.pid())?;
        self.0.mailbox.with(|mailbox| mailbox.seek(marker.place));
        Ok(())
    }

    /// Puts the [priority messages](crate::Envelope::set_priority) that have come before all the
    /// ordinary ones, in their own order. The cursor visits them, and then goes on where it was.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// scope.send_to(scope.pid(), "ordinary")?;
    /// let mut urgent = scope.envelope(&scope.address(), "urgent")?;
    /// urgent.set_priority(true)?;
    /// urgent.post()?;
    /// scope.mailbox().admit_priority()?;
    /// assert_eq!(scope.mailbox().receive()?.unwrap().to(), Ok("urgent"));
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors). The messages stay queued.
    pub fn admit_priority(self) -> Result<()> {
        self.0.mailbox.with(msg::Mailbox::admit_priority).map_err(|error| self.0.refused(error))
    }

    /// Inside [`enter_with_retry`](crate::Process::enter_with_retry), makes the removals so far final:
    /// a failure puts back only later ones. Elsewhere every removal is final already.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// process.set_max_heap_bytes(65_536);
    /// process.enter(|scope| (1..=10).try_for_each(|number| scope.send_to(scope.pid(), number)))?;
    /// let mut sum = 0;
    /// while process.has_message() {
    ///     _ = process.enter_with_retry(|scope| {
    ///         while let Some(message) = scope.mailbox().receive()? {
    ///             scope.binary(&[0; 20_000])?; // refused at times
    ///             sum += message.to::<u32>()?;
    ///             scope.mailbox().commit();
    ///         }
    ///         Ok(())
    ///     });
    /// }
    /// assert_eq!(sum, 55);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    #[inline]
    pub fn commit(self) {
        self.0.mailbox.with(|mailbox| mailbox.is_attempting().then(|| mailbox.begin()));
    }

    /// The messages that have not been removed.
    #[inline]
    pub fn len(self) -> usize {
        self.0.mailbox.with(msg::Mailbox::len)
    }

    /// Whether every message has been removed.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }
}
