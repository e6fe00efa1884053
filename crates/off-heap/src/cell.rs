//! Reads and writes the cells of bitstrings and handles.
//!
//! A *bitstring* here is a boxed word that names a well-formed `heap_binary`, `refc_binary` or
//! `sub_binary` cell. An *owning cell* is a `refc_binary` or a handle reference: it holds one count
//! on its buffer, whose address and charged size are its two owner words, and is on one [`Chain`].

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr;

use heap_blocks::{Account, AllocError};
use term_abi::layout::{heap_binary, refc_binary as refc, reference, sub_binary};
use term_abi::{Kind, Word, word};

use crate::buffer::Header;
use crate::{Bits, Buffer, Chain};

const REFC_HEADER: Word = word::header(Kind::RefcBinary, refc::WORDS - 1);
const HANDLE_HEADER: Word = word::header(Kind::Reference, refc::WORDS - 1);
const SUB_HEADER: Word = word::header(Kind::SubBinary, sub_binary::WORDS - 1);

/// Whether a cell with this header owns a buffer.
#[inline]
pub const fn is_owning(header: Word) -> bool {
    header == REFC_HEADER || header == HANDLE_HEADER
}

/// The size of a `heap_binary` of `bits` bits; `None` if that needs a buffer.
#[inline]
pub const fn heap_binary_words(bits: usize) -> Option<usize> {
    if bits > heap_binary::MAX_BYTES * 8 {
        return None;
    }
    Some(heap_binary::BYTES + bits.div_ceil(Word::BITS as usize))
}

/// The bits of a bitstring.
///
/// # Safety
/// `bitstring` is one, and its cells stay where they are, unreleased, for `'a`.
#[inline]
pub unsafe fn bits<'a>(bitstring: Word) -> Bits<'a> {
    let cell = word::boxed_cell(bitstring);
    // SAFETY: the slots are those of the cell's kind, and a view covers only written bits.
    unsafe {
        match original(bitstring) {
            None => {
                Bits::from_raw(cell.add(heap_binary::BYTES).cast(), 0, *cell.add(heap_binary::BITS))
            }
            Some(original) => {
                let first = ptr::with_exposed_provenance(*original.add(refc::FIRST_BYTE));
                Bits::from_raw(first, *cell.add(refc::OFFSET), *cell.add(refc::BITS))
            }
        }
    }
}

/// The owning cell behind a bitstring; `None` for a `heap_binary`.
///
/// # Safety
/// `bitstring` is one.
#[inline]
pub(crate) unsafe fn original(bitstring: Word) -> Option<*mut Word> {
    let cell = word::boxed_cell(bitstring);
    // SAFETY: the caller's promise.
    unsafe {
        match *cell {
            SUB_HEADER => Some(word::boxed_cell(*cell.add(sub_binary::ORIGINAL))),
            REFC_HEADER => Some(cell),
            _ => None,
        }
    }
}

/// # Safety
/// `cell` is an owning cell.
#[inline]
pub(crate) unsafe fn owned(cell: *const Word) -> ManuallyDrop<Buffer> {
    // SAFETY: the first owner word is the address of a buffer whose count the cell holds.
    unsafe { Buffer::at(*cell.add(refc::OWNER)) }
}

/// Whether what an owning cell repeats of its buffer is true.
///
/// # Safety
/// `cell` has the size of an owning cell, and its first owner word names a live buffer.
pub(crate) unsafe fn agrees_with_buffer(cell: *const Word) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let buffer = owned(cell);
        let same = match *cell {
            REFC_HEADER => *cell.add(refc::FIRST_BYTE) == buffer.first_byte().addr(),
            _ => cell.add(reference::NUMBER).cast::<u64>().read_unaligned() == number(&buffer),
        };
        same && *cell.add(refc::OWNER + 1) == buffer.charged_bytes()
    }
}

fn number(buffer: &Buffer) -> u64 {
    buffer.handle().map_or(0, |(number, _)| number)
}

/// A new owner of the buffer behind a bitstring or handle, if it has one, and where a bitstring
/// starts in it, in bits.
///
/// # Safety
/// `term` is a boxed word that names a well-formed cell.
pub unsafe fn buffer(term: Word) -> Option<(Buffer, usize)> {
    let cell = word::boxed_cell(term);
    // SAFETY: the header says which slots there are.
    unsafe {
        match *cell {
            HANDLE_HEADER => Some((Buffer::clone(&owned(cell)), 0)),
            _ => Some((Buffer::clone(&owned(original(term)?)), *cell.add(refc::OFFSET))),
        }
    }
}

/// The value that a handle reference holds; `None` for any other cell.
///
/// # Safety
/// `term` is a boxed word that names a well-formed cell, which keeps its count for `'a`.
#[inline]
pub unsafe fn handle_value<'a>(term: Word) -> Option<&'a (dyn Any + Send + Sync)> {
    let cell = word::boxed_cell(term);
    // SAFETY: a handle's first owner word is the address of a header that it keeps alive.
    unsafe {
        if *cell != HANDLE_HEADER {
            return None;
        }
        let header = &*ptr::with_exposed_provenance::<Header>(*cell.add(refc::OWNER));
        header.handle().map(|(_, value)| value)
    }
}

/// The bits at `offset..offset + len` of a buffer.
///
/// # Safety
/// A cell has viewed those bits, or they lie in [`Buffer::as_bytes`].
#[inline]
pub unsafe fn view(buffer: &Buffer, offset: usize, len: usize) -> Bits<'_> {
    // SAFETY: such bits are written and never change.
    unsafe { Bits::from_raw(buffer.first_byte(), offset, len) }
}

/// Writes a `heap_binary` of `parts`, joined.
///
/// # Safety
/// `cell` has room for the [`heap_binary_words`] of their total length, and holds none of them.
#[inline]
pub unsafe fn write_heap_binary(cell: *mut Word, parts: &[Bits<'_>]) -> Word {
    let bits: usize = parts.iter().map(|part| part.bit_len()).sum();
    let count = heap_binary::BYTES - 1 + bits.div_ceil(Word::BITS as usize);
    // SAFETY: all writes fall in the cell. Zeroing its last word first pads the bytes.
    unsafe {
        cell.add(count).write(0);
        cell.write(word::header(Kind::HeapBinary, count));
        cell.add(heap_binary::BITS).write(bits);
        let mut offset = 0;
        for part in parts {
            part.write(cell.add(heap_binary::BYTES).cast(), offset);
            offset += part.bit_len();
        }
    }
    word::boxed(cell)
}

/// Writes a `sub_binary` of the `len` bits from `offset` in `bitstring`.
///
/// # Safety
/// `cell` has room for one. `bitstring` is one, and the range lies in it and is over 64 bytes.
#[inline]
pub unsafe fn write_slice(cell: *mut Word, bitstring: Word, offset: usize, len: usize) -> Word {
    // SAFETY: a bitstring that long has an original, and its offset in the same slot in both kinds.
    unsafe {
        let start = *word::boxed_cell(bitstring).add(refc::OFFSET);
        write_sub_binary(cell, original(bitstring).unwrap_unchecked(), start + offset, len)
    }
}

/// # Safety
/// `cell` has room for a `sub_binary`, and the range is written in the buffer of `original`.
#[inline]
pub(crate) unsafe fn write_sub_binary(
    cell: *mut Word,
    original: *const Word,
    offset: usize,
    len: usize,
) -> Word {
    let words = [SUB_HEADER, offset, len, word::boxed(original)];
    // SAFETY: the caller's promise.
    unsafe { cell.cast::<[Word; sub_binary::WORDS]>().write(words) };
    word::boxed(cell)
}

/// Writes a `refc_binary` that views `len` bits from `offset` in `buffer`, with no right to append.
///
/// # Safety
/// `cell` has room for one, and [stays there](Chain#owning-cells). The range is one that [`view`]
/// allows.
#[inline]
pub unsafe fn write_binary(
    cell: *mut Word,
    buffer: Buffer,
    offset: usize,
    len: usize,
    chain: &mut Chain,
) -> Word {
    let (first, bytes) = (buffer.first_byte().expose_provenance(), buffer.charged_bytes());
    let words = [REFC_HEADER, offset, len, first, 0, 0, buffer.into_address(), bytes, 0];
    // SAFETY: the caller's promise; the cell now holds the count.
    unsafe {
        cell.cast::<[Word; refc::WORDS]>().write(words);
        chain.push(cell);
    }
    word::boxed(cell)
}

/// Writes a `refc_binary` of `parts`, joined in a new buffer of at least `capacity` bytes that is
/// charged to `account`. The cell has the right to append into any room that is left. `cached`
/// says whether the thread's buffer cache is used. A failure writes nothing.
///
/// # Safety
/// `cell` has room for one, and [stays there](Chain#owning-cells).
pub unsafe fn write_joined(
    cell: *mut Word,
    parts: &[Bits<'_>],
    capacity: usize,
    cached: bool,
    account: &Account,
    chain: &mut Chain,
) -> Result<Word, AllocError> {
    let buffer = Buffer::joining(parts, capacity, cached, account)?;
    let (bits, limit) = (parts.iter().map(|part| part.bit_len()).sum(), buffer.charged_bytes() * 8);
    // SAFETY: the parts were just written, and no other cell names the buffer.
    unsafe {
        let term = write_binary(cell, buffer, 0, bits, chain);
        cell.add(refc::APPEND_END).write(bits);
        cell.add(refc::APPEND_LIMIT).write(limit);
        Ok(term)
    }
}

/// Writes a handle reference to `buffer`, with the number that it was made with.
///
/// # Safety
/// `cell` has room for a `refc_binary`, and [stays there](Chain#owning-cells).
pub unsafe fn write_handle(cell: *mut Word, buffer: Buffer, chain: &mut Chain) -> Word {
    let (number, bytes) = (number(&buffer), buffer.charged_bytes());
    let words = [HANDLE_HEADER, 0, 0, 0, 0, 0, buffer.into_address(), bytes, 0];
    // SAFETY: the caller's promise; the cell now holds the count.
    unsafe {
        cell.cast::<[Word; refc::WORDS]>().write(words);
        cell.add(reference::NUMBER).cast::<u64>().write_unaligned(number);
        chain.push(cell);
    }
    word::boxed(cell)
}

/// Copies an owning cell or a `sub_binary` for another heap, as one owning cell with a count of
/// its own and no right to append.
///
/// # Safety
/// `term` names such a cell. `cell` has room for a `refc_binary`, and
/// [stays there](Chain#owning-cells).
#[inline]
pub unsafe fn write_copy(cell: *mut Word, term: Word, chain: &mut Chain) -> Word {
    let from = word::boxed_cell(term);
    // SAFETY: the caller's promise; the copy views the bits that the source views.
    unsafe {
        match original(term) {
            None => write_handle(cell, Buffer::clone(&owned(from)), chain),
            Some(original) => {
                let (offset, len) = (*from.add(refc::OFFSET), *from.add(refc::BITS));
                write_binary(cell, Buffer::clone(&owned(original)), offset, len, chain)
            }
        }
    }
}
