//! Words of the host's width. The tags and shifts hold for both widths.
//!
//! | Low bits | Word |
//! |---|---|
//! | `00` | header, never a term |
//! | `01` | pointer to a cons |
//! | `10` | pointer to a header |
//! | `1111` | small integer |
//! | `0011` | local pid |
//! | `0111` | local port |
//! | `001011` | atom |
//! | `101011` | `{}` |
//! | `111011` | `[]` |
//!
//! The constructors here drop bits that do not fit. Those of [`Width`](crate::Width) check.

use crate::layout::refc_binary;
use crate::{BufferUse, Kind, Traits};

/// One machine word: a term, a header or raw data.
pub type Word = usize;

/// The size of a host word.
pub const BYTES: usize = size_of::<Word>();

/// Selects the primary tag.
pub const TAG_MASK: Word = 0b11;
/// The primary tag of a header.
pub const TAG_HEADER: Word = 0b00;
/// The primary tag of a pointer to a cons.
pub const TAG_LIST: Word = 0b01;
/// The primary tag of a pointer to a header.
pub const TAG_BOXED: Word = 0b10;
/// The primary tag of a term that needs no cell.
pub const TAG_IMMEDIATE: Word = 0b11;

/// The bits below the value of a small integer, pid or port.
pub const NUMBER_SHIFT: u32 = 4;
/// The low four bits of a small integer.
pub const TAG_SMALL: Word = 0xf;
/// The low four bits of a local pid.
pub const TAG_PID: Word = 0x3;
/// The low four bits of a local port.
pub const TAG_PORT: Word = 0x7;

/// The bits below the number of an atom.
pub const ATOM_SHIFT: u32 = 6;
/// The low six bits of an atom.
pub const TAG_ATOM: Word = 0x0b;

/// The bits below the kind in a header.
pub const KIND_SHIFT: u32 = 2;
/// The bits below the count in a header.
pub const COUNT_SHIFT: u32 = 7;

/// `{}`.
pub const EMPTY_TUPLE: Word = 0x2b;
/// `[]`.
pub const NIL: Word = 0x3b;

/// The most characters in the name of an atom.
pub const MAX_ATOM_CHARS: usize = 255;
/// The names of the atoms that have the same number, their index here, in every runtime.
pub const FIXED_ATOMS: [&str; 5] = ["false", "true", "undefined", "ok", "error"];
/// The atom `false`.
pub const FALSE: Word = atom(0);
/// The atom `true`.
pub const TRUE: Word = atom(1);
/// The atom `undefined`.
pub const UNDEFINED: Word = atom(2);
/// The atom `ok`.
pub const OK: Word = atom(3);
/// The atom `error`.
pub const ERROR: Word = atom(4);

/// The least small integer on the host.
pub const MIN_SMALL: isize = isize::MIN >> NUMBER_SHIFT;
/// The greatest small integer on the host.
pub const MAX_SMALL: isize = isize::MAX >> NUMBER_SHIFT;
/// The greatest pid or port number on the host.
pub const MAX_NUMBER: usize = usize::MAX >> NUMBER_SHIFT;
/// The greatest count in a header on the host.
pub const MAX_COUNT: usize = usize::MAX >> COUNT_SHIFT;

const NUMBER_MASK: Word = (1 << NUMBER_SHIFT) - 1;
const ATOM_MASK: Word = (1 << ATOM_SHIFT) - 1;
const HEADER_MASK: Word = (1 << COUNT_SHIFT) - 1;

/// Whether the word is a header.
#[inline(always)]
pub const fn is_header(word: Word) -> bool {
    word & TAG_MASK == TAG_HEADER
}

/// Whether the word points to a cons.
#[inline(always)]
pub const fn is_list(word: Word) -> bool {
    word & TAG_MASK == TAG_LIST
}

/// Whether the word points to a header.
#[inline(always)]
pub const fn is_boxed(word: Word) -> bool {
    word & TAG_MASK == TAG_BOXED
}

/// Whether the word is a term that needs no cell.
#[inline(always)]
pub const fn is_immediate(word: Word) -> bool {
    word & TAG_MASK == TAG_IMMEDIATE
}

/// Whether the word is a small integer.
#[inline(always)]
pub const fn is_small(word: Word) -> bool {
    word & NUMBER_MASK == TAG_SMALL
}

/// Whether the word is a local pid.
#[inline(always)]
pub const fn is_pid(word: Word) -> bool {
    word & NUMBER_MASK == TAG_PID
}

/// Whether the word is a local port.
#[inline(always)]
pub const fn is_port(word: Word) -> bool {
    word & NUMBER_MASK == TAG_PORT
}

/// Whether the word is an atom.
#[inline(always)]
pub const fn is_atom(word: Word) -> bool {
    word & ATOM_MASK == TAG_ATOM
}

/// The small integer `value`. As signed words, small integers order like their values.
#[inline(always)]
pub const fn small(value: isize) -> Word {
    (value as Word) << NUMBER_SHIFT | TAG_SMALL
}

/// The value of a small integer.
#[inline(always)]
pub const fn small_value(word: Word) -> isize {
    word as isize >> NUMBER_SHIFT
}

/// The local pid with this number.
#[inline(always)]
pub const fn pid(number: usize) -> Word {
    number << NUMBER_SHIFT | TAG_PID
}

/// The local port with this number.
#[inline(always)]
pub const fn port(number: usize) -> Word {
    number << NUMBER_SHIFT | TAG_PORT
}

/// The number of a local pid or port.
#[inline(always)]
pub const fn number(word: Word) -> usize {
    word >> NUMBER_SHIFT
}

/// The atom with this number.
#[inline(always)]
pub const fn atom(number: usize) -> Word {
    number << ATOM_SHIFT | TAG_ATOM
}

/// The number of an atom.
#[inline(always)]
pub const fn atom_number(word: Word) -> usize {
    word >> ATOM_SHIFT
}

/// The header of a cell with `count` words after it.
///
/// ```
/// use term_abi::{Kind, word};
///
/// let cell = [word::header(Kind::Tuple, 2), word::small(7), word::NIL];
/// assert_eq!((word::kind(cell[0]), word::count(cell[0])), (Some(Kind::Tuple), 2));
/// let term = word::boxed(cell.as_ptr());
/// assert!(word::is_boxed(term) && word::cell(term).cast_const() == cell.as_ptr());
/// ```
#[inline(always)]
pub const fn header(kind: Kind, count: usize) -> Word {
    count << COUNT_SHIFT | (kind as Word) << KIND_SHIFT
}

/// The kind in a header, if its number is assigned. A zero word, which is filler, reads as a tuple
/// of no elements here and in [`has_kind`].
#[inline(always)]
pub const fn kind(header: Word) -> Option<Kind> {
    Kind::from_number(((header & HEADER_MASK) >> KIND_SHIFT) as u8)
}

/// Whether the word is a header of this kind.
#[inline(always)]
pub const fn has_kind(header: Word, kind: Kind) -> bool {
    header & HEADER_MASK == (kind as Word) << KIND_SHIFT
}

/// The number of words that follow a header.
#[inline(always)]
pub const fn count(header: Word) -> usize {
    header >> COUNT_SHIFT
}

/// The number of words after a header that are not traced. All that follow them are terms.
#[inline(always)]
pub const fn untraced(header: Word) -> usize {
    Kind::untraced_by_number((header & HEADER_MASK) >> KIND_SHIFT, count(header))
}

/// The row of a header's kind. A number that no kind has reads as filler.
#[doc(hidden)] // For the workspace's own crates.
#[inline(always)]
pub const fn traits(header: Word) -> &'static Traits {
    Kind::traits_by_number((header & HEADER_MASK) >> KIND_SHIFT)
}

/// How the cell with this header depends on a buffer, if it does.
#[doc(hidden)] // For the workspace's own crates.
#[inline(always)]
pub const fn buffer_use(header: Word) -> Option<BufferUse> {
    match traits(header).buffer {
        Some(BufferUse::Owns) if count(header) != refc_binary::WORDS - 1 => None,
        buffer => buffer,
    }
}

/// The term for the cons at `cell`. Exposes the pointer's provenance.
#[inline(always)]
pub fn list(cell: *const Word) -> Word {
    cell.expose_provenance() + TAG_LIST
}

/// The term for the cell whose header is at `cell`. Exposes the pointer's provenance.
#[inline(always)]
pub fn boxed(cell: *const Word) -> Word {
    cell.expose_provenance() + TAG_BOXED
}

/// The cell that a list or boxed word points to.
#[inline(always)]
pub const fn cell(word: Word) -> *mut Word {
    core::ptr::with_exposed_provenance_mut(word & !TAG_MASK)
}

/// [`cell`] for a word known to be a list, where the tag folds into the address of a load.
#[inline(always)]
pub const fn list_cell(word: Word) -> *mut Word {
    core::ptr::with_exposed_provenance_mut::<Word>(word).wrapping_byte_sub(TAG_LIST)
}

/// [`cell`] for a word known to be boxed, where the tag folds into the address of a load.
#[inline(always)]
pub const fn boxed_cell(word: Word) -> *mut Word {
    core::ptr::with_exposed_provenance_mut::<Word>(word).wrapping_byte_sub(TAG_BOXED)
}
