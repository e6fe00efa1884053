//! Reads and writes the cells of bitstrings and resources.
//!
//! A *bitstring* here is a boxed word that names a well-formed `heap_binary`, `refc_binary` or
//! `sub_binary` cell. An *owning cell* is a `refc_binary`, or a reference that holds a resource: it
//! holds one count on its buffer, whose address and size are its two owner words, and is on one [`Chain`].

use std::any::Any;
use std::ptr;

use heap_blocks::units::{BitCount, Bytes};
use heap_blocks::{Account, AllocError};
use term_abi::layout::{heap_binary, refc_binary as refc, sub_binary};
use term_abi::{BufferUse, Kind, Word, word};

use crate::bits::Bits;
use crate::buffer::{Buffer, Room};
use crate::chain::Chain;
use crate::owning::{BINARY_HEADER, Owning, RESOURCE_HEADER, Unplaced};

const SUB_HEADER: Word = word::header(Kind::SubBinary, sub_binary::WORDS - 1);

// This module tells the cells that use buffers by their headers, so a new one must be added here.
const _: () = {
    let mut index = 0;
    while index < Kind::ALL.len() {
        let kind = Kind::ALL[index];
        assert!(match kind.traits().buffer {
            Some(BufferUse::Owns) => is_owning(word::header(kind, refc::WORDS - 1)),
            Some(_) => word::has_kind(SUB_HEADER, kind),
            None => true,
        });
        index += 1;
    }
};

/// Whether a cell with this header owns a buffer.
#[inline]
pub const fn is_owning(header: Word) -> bool {
    header == BINARY_HEADER || header == RESOURCE_HEADER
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
    // SAFETY: a bitstring with no buffer is a `heap_binary`, and a view covers only written bits.
    unsafe {
        match shared_view(bitstring) {
            None => {
                Bits::from_raw(cell.add(heap_binary::BYTES).cast(), 0, *cell.add(heap_binary::BITS))
            }
            Some((original, offset, len)) => {
                let first = ptr::with_exposed_provenance(original.get(refc::FIRST_BYTE));
                Bits::from_raw(first, offset.0, len.0)
            }
        }
    }
}

/// The owning cell, offset and length of a `refc_binary` or `sub_binary`; `None` for any other cell.
///
/// # Safety
/// `term` is a boxed word that names a well-formed cell, which stays where it is for `'a`.
#[inline]
pub(crate) unsafe fn shared_view<'a>(term: Word) -> Option<(Owning<'a>, BitCount, BitCount)> {
    let cell = word::boxed_cell(term);
    // SAFETY: each header says which slots follow, and both kinds have the view in the same two.
    unsafe {
        let original = match *cell {
            SUB_HEADER => word::boxed_cell(*cell.add(sub_binary::ORIGINAL)),
            BINARY_HEADER => cell,
            _ => return None,
        };
        let [offset, len] = [refc::OFFSET, refc::BITS].map(|slot| BitCount(*cell.add(slot)));
        Some((Owning::at(original), offset, len))
    }
}

/// A new owner of the buffer behind a bitstring or resource, if it has one, and where a bitstring
/// starts in it, in bits.
///
/// # Safety
/// `term` is a boxed word that names a well-formed cell.
pub unsafe fn buffer(term: Word) -> Option<(Buffer, usize)> {
    // SAFETY: the header is read first, and says that the cell owns a buffer or views one.
    let (owning, BitCount(offset), _) = unsafe {
        match word::boxed_cell(term) {
            cell if *cell == RESOURCE_HEADER => (Owning::at(cell), BitCount(0), BitCount(0)),
            _ => shared_view(term)?,
        }
    };
    Some((Buffer::clone(&owning.buffer()), offset))
}

/// The value that a reference holds as a resource; `None` for any other cell.
///
/// # Safety
/// `term` is a boxed word that names a well-formed cell, which keeps its count for `'a`.
#[inline]
pub unsafe fn handle_value<'a>(term: Word) -> Option<&'a (dyn Any + Send + Sync)> {
    let cell = word::boxed_cell(term);
    // SAFETY: with that header the cell owns a buffer, and its count keeps the value for `'a`.
    unsafe {
        let buffer = (*cell == RESOURCE_HEADER).then(|| Owning::at(cell).buffer())?;
        Some(&*ptr::from_ref(buffer.handle()?.1))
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
    // SAFETY: a bitstring of over 64 bytes has an original, whose written bits cover the range.
    unsafe {
        let (original, start, _) = shared_view(bitstring).unwrap_unchecked();
        write_sub_binary(cell, original.as_ptr(), start.0 + offset, len)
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
    // SAFETY: these are exactly the words that there is room for.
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
    // SAFETY: the cell has room and stays, as a chain needs.
    chain.push(unsafe { Unplaced::binary(buffer, BitCount(offset), BitCount(len)).write(cell) });
    word::boxed(cell)
}

/// Writes a `refc_binary` of `parts`, joined in a new buffer of at least `capacity` bytes that is
/// charged to `account`. The cell has the right to append into any room that is left. `cached`
/// says whether the thread's buffer cache is used.
///
/// # Errors
/// `LimitExceeded` for the account's limit or more bytes than a bitstring can have, and
/// `OutOfMemory` if the host has no memory. Nothing is then written.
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
    let joined = joined(parts, Room { size: Bytes(capacity), cached, reserves: false }, account)?;
    // SAFETY: the cell has room and stays, as a chain needs.
    chain.push(unsafe { joined.write(cell) });
    Ok(word::boxed(cell))
}

/// [`write_joined`] for the result of an append. A large buffer also reserves addresses, which cost
/// nothing until it [grows](crate::OffHeapList::grow) into them.
///
/// # Errors
/// As for `write_joined`.
///
/// # Safety
/// As for `write_joined`.
#[doc(hidden)] // For the workspace's own crates.
pub unsafe fn write_appended(
    cell: *mut Word,
    parts: &[Bits<'_>],
    capacity: usize,
    cached: bool,
    account: &Account,
    chain: &mut Chain,
) -> Result<Word, AllocError> {
    let joined = joined(parts, Room { size: Bytes(capacity), cached, reserves: true }, account)?;
    // SAFETY: the cell has room and stays, as a chain needs.
    chain.push(unsafe { joined.write(cell) });
    Ok(word::boxed(cell))
}

fn joined(parts: &[Bits<'_>], room: Room, account: &Account) -> Result<Unplaced, AllocError> {
    let len = parts.iter().map(|part| part.length()).sum();
    Ok(Unplaced::appending(Buffer::joining(parts, room, account)?, len))
}

/// Writes a reference that holds the resource in `buffer`, with the number that it was made with.
///
/// # Safety
/// `cell` has room for a `refc_binary`, and [stays there](Chain#owning-cells).
pub unsafe fn write_handle(cell: *mut Word, buffer: Buffer, chain: &mut Chain) -> Word {
    // SAFETY: the cell has room and stays, as a chain needs.
    chain.push(unsafe { Unplaced::resource(buffer).write(cell) });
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
    let share = |owning: Owning<'_>| Buffer::clone(&owning.buffer());
    // SAFETY: such a cell that is no bitstring holds a resource. The copy has room, and stays.
    chain.push(unsafe {
        match shared_view(term) {
            Some((original, offset, len)) => Unplaced::binary(share(original), offset, len),
            None => Unplaced::resource(share(Owning::at(word::boxed_cell(term)))),
        }
        .write(cell)
    });
    word::boxed(cell)
}
