//! A checked view of a cell that owns a buffer.
//!
//! Invariant: the cell holds one count on the buffer whose address and size are its owner words.
//! A collection may have overwritten its header, but no other slot.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use heap_blocks::units::{BitCount, Bytes};
use term_abi::layout::refc_binary::{
    APPEND_END, APPEND_LIMIT, FIRST_BYTE, LINK, OFFSET, OWNER, WORDS,
};
use term_abi::layout::{refc_binary, reference};
use term_abi::{Kind, Word, word};

use crate::buffer::Buffer;

pub(crate) const BINARY_HEADER: Word = word::header(Kind::RefcBinary, WORDS - 1);
pub(crate) const RESOURCE_HEADER: Word = word::header(Kind::Reference, WORDS - 1);
const SIZE: usize = OWNER + 1;

/// The slots of a `refc_binary`, or of a reference that holds a resource.
#[derive(Clone, Copy)]
pub(crate) struct Owning<'a>(&'a [Cell<Word>; WORDS]);

/// The words of an owning cell that is not in an area yet. Dropping it leaks its count.
pub(crate) struct Unplaced([Word; WORDS]);

impl Unplaced {
    /// A view with no right to append.
    #[inline]
    pub(crate) fn binary(buffer: Buffer, offset: BitCount, len: BitCount) -> Unplaced {
        let (first, size) = (buffer.first_byte().expose_provenance(), buffer.charged_bytes());
        Unplaced([BINARY_HEADER, offset.0, len.0, first, 0, 0, buffer.into_address(), size, 0])
    }

    /// The first view of a new buffer, which may append into the rest of it.
    pub(crate) fn appending(buffer: Buffer, len: BitCount) -> Unplaced {
        let Unplaced(mut words) = Unplaced::binary(buffer, BitCount(0), len);
        (words[APPEND_END], words[APPEND_LIMIT]) = (len.0, Bytes(words[SIZE]).bits().0);
        Unplaced(words)
    }

    pub(crate) fn resource(buffer: Buffer) -> Unplaced {
        let ([low, high], size) = (number_words(&buffer), buffer.charged_bytes());
        Unplaced([RESOURCE_HEADER, low, high, 0, 0, 0, buffer.into_address(), size, 0])
    }

    /// # Safety
    /// `cell` has room for the words, and they stay there for `'a`.
    #[inline]
    pub(crate) unsafe fn write<'a>(self, cell: *mut Word) -> Owning<'a> {
        // SAFETY: there is room, and the words that are written hold the count that they were made with.
        unsafe {
            cell.cast::<[Word; WORDS]>().write(self.0);
            Owning::at(cell)
        }
    }
}

/// The two slots from [`reference::NUMBER`]. The second is 0 on 64 bits.
fn number_words(buffer: &Buffer) -> [Word; 2] {
    let mut bytes = [0; 16];
    bytes[..8].copy_from_slice(&buffer.handle().map_or(0, |(number, _)| number).to_ne_bytes());
    let (words, _) = bytes.as_chunks();
    [Word::from_ne_bytes(words[0]), Word::from_ne_bytes(words[1])]
}

impl<'a> Owning<'a> {
    /// # Safety
    /// `cell` is an owning cell that stays where it is, with its count, while the view is used. No
    /// other thread writes it, nor reads it while this one does.
    #[inline]
    pub(crate) unsafe fn at(cell: *const Word) -> Owning<'a> {
        // SAFETY: an owning cell has this many written words, and `Cell` lets its own heap change them.
        Owning(unsafe { &*cell.cast() })
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *mut Word {
        self.0.as_ptr().cast::<Word>().cast_mut()
    }

    #[inline]
    pub(crate) fn get(self, slot: usize) -> Word {
        self.0[slot].get()
    }

    /// The same in every cell that names the buffer.
    #[inline]
    pub(crate) fn id(self) -> usize {
        self.get(OWNER)
    }

    #[inline]
    pub(crate) fn size(self) -> Bytes {
        Bytes(self.get(SIZE))
    }

    /// The cell's own count, borrowed.
    #[inline]
    pub(crate) fn buffer(self) -> ManuallyDrop<Buffer> {
        // SAFETY: `Unplaced` put a buffer's address in this slot, and the cell still holds that count.
        unsafe { Buffer::at(self.id()) }
    }

    #[inline]
    pub(crate) fn set_link(self, next: *mut Word) {
        self.0[LINK].set(next.expose_provenance());
    }

    /// Where appends have got to, if the cell has the right to append.
    #[inline]
    pub(crate) fn append_end(self) -> Option<BitCount> {
        (self.get(APPEND_LIMIT) > 0).then(|| BitCount(self.get(APPEND_END)))
    }

    #[inline]
    pub(crate) fn set_append_end(self, end: BitCount) {
        self.0[APPEND_END].set(end.0);
    }

    /// Repeats the place and size of a buffer that this cell alone holds, after they have changed.
    pub(crate) fn follow_buffer(self) {
        let buffer = self.buffer();
        self.0[FIRST_BYTE].set(buffer.first_byte().expose_provenance());
        self.0[SIZE].set(buffer.charged_bytes());
        self.0[APPEND_LIMIT].set(self.size().bits().0);
    }

    /// The bits that the cell, or a slice or an append of it, can view.
    pub(crate) fn reach(self) -> Option<[BitCount; 2]> {
        let (start, len) = (BitCount(self.get(OFFSET)), BitCount(self.get(refc_binary::BITS)));
        let end = self.append_end().unwrap_or(start + len);
        (self.get(0) == BINARY_HEADER).then_some([start, end])
    }

    /// Whether what the cell repeats of its buffer is true.
    pub(crate) fn agrees_with_buffer(self) -> bool {
        let buffer = self.buffer();
        let same = match self.get(0) {
            BINARY_HEADER => self.get(FIRST_BYTE) == buffer.first_byte().addr(),
            _ => [0, 1].map(|at| self.get(reference::NUMBER + at)) == number_words(&buffer),
        };
        same && self.size().0 == buffer.charged_bytes()
    }
}
