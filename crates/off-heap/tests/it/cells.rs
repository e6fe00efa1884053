//! A stand-in for a heap. Every word given to it is one that it made and has not released.

use heap_blocks::Account;
use off_heap::{Append, Bits, Buffer, Chain, cell};
use term_abi::Word;

/// Enough for any cell of this crate at either width.
type Slot = [Word; 18];

pub(crate) fn account() -> Account {
    Account::new(None).unwrap()
}

pub(crate) fn buffer(bytes: usize, account: &Account) -> Buffer {
    Buffer::from_vec(vec![7; bytes], account).unwrap()
}

/// The bits one by one.
pub(crate) fn unpack(bits: Bits<'_>) -> Vec<bool> {
    let all = bits.bytes().flat_map(|byte| (0..8).map(move |bit| byte << bit & 0x80 != 0));
    all.take(bits.bit_len()).collect()
}

#[derive(Default)]
pub(crate) struct Cells {
    slots: Vec<*mut Slot>,
    pub(crate) chain: Chain,
}

impl Cells {
    /// Room for a cell, full of ones so that missing padding shows.
    pub(crate) fn room(&mut self) -> *mut Word {
        let slot = Box::into_raw(Box::new([Word::MAX; _]));
        self.slots.push(slot);
        slot.cast()
    }

    pub(crate) fn bits(&self, bitstring: Word) -> Bits<'_> {
        // SAFETY: the cells stay until they are dropped.
        unsafe { cell::bits(bitstring) }
    }

    pub(crate) fn view(&mut self, buffer: &Buffer, offset: usize, len: usize) -> Word {
        assert!(offset + len <= buffer.as_bytes().len() * 8);
        // SAFETY: the range was just checked.
        unsafe { cell::write_binary(self.room(), buffer.clone(), offset, len, &mut self.chain) }
    }

    pub(crate) fn handle(&mut self, buffer: &Buffer) -> Word {
        // SAFETY: the room is new.
        unsafe { cell::write_handle(self.room(), buffer.clone(), &mut self.chain) }
    }

    pub(crate) fn joined(&mut self, parts: &[Bits<'_>], bytes: usize, account: &Account) -> Word {
        // SAFETY: the room is new.
        unsafe { cell::write_joined(self.room(), parts, bytes, true, account, &mut self.chain) }
            .unwrap()
    }

    pub(crate) fn slice(&mut self, bitstring: Word, offset: usize, len: usize) -> Word {
        assert!(len > 512 && offset + len <= self.bits(bitstring).bit_len());
        // SAFETY: the range was just checked.
        unsafe { cell::write_slice(self.room(), bitstring, offset, len) }
    }

    /// Copies a cell of this or another heap.
    pub(crate) fn copy(&mut self, term: Word) -> Word {
        // SAFETY: the room is new.
        unsafe { cell::write_copy(self.room(), term, &mut self.chain) }
    }

    pub(crate) fn append_in_place(&mut self, bitstring: Word, more: Bits<'_>) -> Option<Word> {
        // SAFETY: nothing comes between the plan and the write.
        unsafe { Append::plan(bitstring, more).map(|append| append.write(self.room())) }
    }
}

impl Drop for Cells {
    fn drop(&mut self) {
        let _released = self.chain.release();
        // SAFETY: `room` made each of these boxes.
        self.slots.iter().for_each(|&slot| drop(unsafe { Box::from_raw(slot) }));
    }
}
