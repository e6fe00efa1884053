//! A heap with its mailbox. Every word that a test gives a peer is one of its terms, and all have
//! the host `()`.

use std::any::Any;

use heap_blocks::{Account, AllocError};
use heap_gc::{CollectionStats, Heap, HeapOptions, Source, Sweep};
use msg::{Address, Delivery, Mailbox, MessageBuffer, SendError};
use off_heap::{Buffer, Registry};
use term_abi::{Kind, Word, word};

/// Sizes of message: a small one, the largest that is copied, and the smallest that is adopted.
pub(crate) const SIZES: [usize; 3] = [2, 511, 512];

/// The first element of a tuple.
pub(crate) fn first(tuple: Word) -> Word {
    // SAFETY: see the module's rule.
    unsafe { *word::cell(tuple).add(1) }
}

pub(crate) fn post(to: &Address, buffer: MessageBuffer) -> Result<(), (SendError, MessageBuffer)> {
    // SAFETY: see the module's rule.
    unsafe { to.send_buffer(buffer, Delivery::Message) }
}

pub(crate) struct Peer {
    pub(crate) heap: Heap,
    pub(crate) mailbox: Mailbox,
}

impl Peer {
    pub(crate) fn new(account: &Account, max_messages: Option<usize>) -> Peer {
        let heap = Heap::new(account, HeapOptions::default());
        Peer { heap, mailbox: Mailbox::new(account, max_messages).unwrap() }
    }

    /// A sender and a receiver that has a block, with their account.
    pub(crate) fn pair() -> (Peer, Peer, Account) {
        let account = Account::new(None).unwrap();
        let mut receiver = Peer::new(&account, None);
        receiver.heap.reserve(1).unwrap();
        (Peer::new(&account, None), receiver, account)
    }

    pub(crate) fn address(&self) -> Address {
        self.mailbox.address().clone()
    }

    pub(crate) fn set_budget(&mut self, words: usize) {
        let mut options = self.heap.options();
        options.max_heap_bytes = Some(words * word::BYTES);
        self.heap.set_options(options);
    }

    /// A tuple of `words` words in all, which starts with `first`.
    pub(crate) fn tuple(&mut self, first: Word, words: usize) -> Word {
        let mut cell = vec![word::NIL; words];
        cell[..2].copy_from_slice(&[word::header(Kind::Tuple, words - 1), first]);
        let start = self.heap.reserve(words).unwrap().as_ptr();
        // SAFETY: the reservation has the size of the cell.
        unsafe { start.copy_from(cell.as_ptr(), words) };
        word::boxed(start)
    }

    /// A tuple that starts with `number`.
    pub(crate) fn message(&mut self, number: isize, words: usize) -> Word {
        self.tuple(word::small(number), words)
    }

    /// A tuple that starts with a handle to `value`.
    pub(crate) fn holding(&mut self, value: impl Any + Send + Sync, words: usize) -> Word {
        let buffer =
            Buffer::from_value(value, 1, 1, &Registry::new().unwrap(), self.heap.account());
        let handle = self.heap.handle(&buffer.ok().unwrap()).unwrap();
        self.tuple(handle, words)
    }

    pub(crate) fn buffer(&self, term: Word) -> Result<MessageBuffer, AllocError> {
        let account = self.heap.account();
        // SAFETY: see the module's rule.
        unsafe { MessageBuffer::new(Source::new(&self.heap, &()).plan(term, account)?, account) }
    }

    pub(crate) fn send_as(
        &self,
        to: &Address,
        term: Word,
        how: Delivery,
    ) -> Result<usize, SendError> {
        // SAFETY: see the module's rule.
        unsafe { to.send(&Source::new(&self.heap, &()), term, how) }
    }

    pub(crate) fn send(&self, to: &Address, term: Word) -> Result<usize, SendError> {
        self.send_as(to, term, Delivery::Message)
    }

    pub(crate) fn deliver(&self, to: &mut Peer, term: Word) -> Result<usize, SendError> {
        // SAFETY: see the module's rule.
        unsafe {
            to.mailbox.deliver(
                &mut to.heap,
                &Source::new(&self.heap, &()),
                term,
                msg::Delivery::Message,
            )
        }
    }

    pub(crate) fn peek(&mut self) -> Result<Option<Word>, AllocError> {
        // SAFETY: see the module's rule.
        unsafe { self.mailbox.peek(&mut self.heap) }
    }

    /// The number of the message at the cursor.
    pub(crate) fn peek_number(&mut self) -> Option<isize> {
        self.peek().unwrap().map(|message| word::small_value(first(message)))
    }

    /// Removes every message from the cursor on, and returns their numbers.
    pub(crate) fn drain(&mut self) -> Vec<isize> {
        std::iter::from_fn(|| self.peek_number().inspect(|_| _ = self.mailbox.remove())).collect()
    }

    /// Collects with the mailbox as the only roots, and verifies.
    pub(crate) fn collect(&mut self, sweep: Sweep) -> Option<CollectionStats> {
        // SAFETY: see the module's rule.
        let stats = unsafe { self.heap.collect(sweep, &mut self.mailbox, &()) }.unwrap();
        stats.inspect(|_| self.heap.verify(&mut self.mailbox, &()).unwrap())
    }
}
