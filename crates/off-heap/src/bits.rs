//! A borrowed run of bits, most significant bit of each byte first.
//!
//! Invariant: `skip < 8`, and the bytes that hold the `len` bits after `skip` are readable for
//! `'a`. An append may rewrite the unused bits of a partial last byte on the owner's thread, so
//! that byte is read by value and masked, never borrowed, and the view stays on its thread.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::{fmt, slice};

use heap_blocks::units::BitCount;

/// The most bytes in a bitstring: its length in bits, plus a bit offset, must fit a word.
pub const MAX_BYTES: usize = usize::MAX / 8 - 1;

/// A view of a bitstring. It orders like an Erlang bitstring: bit by bit, then by length.
///
/// ```
/// let bits = off_heap::Bits::new(&[0x12, 0x34]).unwrap();
/// let middle = bits.slice(4, 11).unwrap();
/// assert_eq!(middle.to_string(), "<<35,2:3>>");
/// assert_eq!((middle.byte_len(), middle.as_bytes()), (2, None));
/// assert_eq!(Vec::from_iter(middle.bytes()), [0x23, 0x40]);
/// ```
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    first: *const u8,
    skip: usize,
    len: usize,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Bits<'a> {
    /// All of `bytes`; `None` if they are more than [`MAX_BYTES`].
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Option<Bits<'a>> {
        let len = (bytes.len() <= MAX_BYTES).then(|| bytes.len() * 8)?;
        Some(Bits { first: bytes.as_ptr(), skip: 0, len, borrow: PhantomData })
    }

    /// # Safety
    /// Bits `offset..offset + len` from `base` are written, and unchanged for `'a`.
    #[inline]
    pub(crate) unsafe fn from_raw(base: *const u8, offset: usize, len: usize) -> Bits<'a> {
        Bits { first: base.wrapping_add(offset / 8), skip: offset % 8, len, borrow: PhantomData }
    }

    /// The length in bits.
    #[inline]
    pub fn bit_len(self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn length(self) -> BitCount {
        BitCount(self.len)
    }

    /// The length in bytes, counting a partial last byte.
    #[inline]
    pub fn byte_len(self) -> usize {
        self.len.div_ceil(8)
    }

    /// Whether the length is a whole number of bytes.
    #[inline]
    pub fn is_binary(self) -> bool {
        self.len.is_multiple_of(8)
    }

    /// The bytes in place, if the view starts and ends at a byte boundary.
    #[inline]
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        self.whole_bytes().filter(|_| self.is_binary())
    }

    /// The bytes before any partial one, if the view starts at a byte boundary.
    #[inline]
    fn whole_bytes(self) -> Option<&'a [u8]> {
        (self.skip == 0).then(|| self.settled_bytes())
    }

    /// The bytes from the one in which the view starts, short of a last that it ends inside.
    #[inline]
    fn settled_bytes(self) -> &'a [u8] {
        // SAFETY: each holds a bit of the view and ends within it, so it is written, and no append reaches it.
        unsafe { slice::from_raw_parts(self.first, (self.skip + self.len) / 8) }
    }

    /// The order of views that do not both lie on byte boundaries.
    fn cmp_shifted(self, other: Bits<'_>) -> Ordering {
        // Any eight bytes hold seven of the view's, whatever its alignment.
        let sevens = |bits: Bits<'_>, index: usize| {
            let eight = bits.settled_bytes().get(index..)?.first_chunk()?;
            Some(u64::from_be_bytes(*eight) << bits.skip >> 8)
        };
        let mut done = 0;
        while let Some((left, right)) = sevens(self, done).zip(sevens(other, done)) {
            if left != right {
                return left.cmp(&right);
            }
            done += 7;
        }
        // Zero padding makes a prefix compare no greater than the longer string.
        let rest = done..self.byte_len().min(other.byte_len());
        let mut orders = rest.map(|index| self.byte(index).cmp(&other.byte(index)));
        orders.find(|order| order.is_ne()).unwrap_or(self.len.cmp(&other.len))
    }

    /// The bytes at any alignment. A partial last byte is padded with zero bits.
    pub fn bytes(self) -> impl DoubleEndedIterator<Item = u8> + ExactSizeIterator + use<'a> {
        (0..self.byte_len()).map(move |index| self.byte(index))
    }

    /// The `len` bits from `offset`, if they lie in the view.
    #[inline]
    pub fn slice(self, offset: usize, len: usize) -> Option<Bits<'a>> {
        let inside = offset <= self.len && len <= self.len - offset;
        inside.then(|| {
            let start = self.skip + offset;
            Bits { first: self.first.wrapping_add(start / 8), skip: start % 8, len, ..self }
        })
    }

    /// Byte `index`, padded with zero bits; 0 past the end.
    #[inline]
    pub(crate) fn byte(self, index: usize) -> u8 {
        if index >= self.byte_len() {
            return 0;
        }
        let bits = (self.len - index * 8).min(8);
        // SAFETY: each byte is read only if it holds a bit of the view.
        let pair = unsafe {
            let low = if self.skip + bits > 8 { self.first.add(index + 1).read() } else { 0 };
            u16::from_be_bytes([self.first.add(index).read(), low])
        };
        (pair << self.skip >> 8) as u8 & (0xff00u16 >> bits) as u8
    }

    /// Writes the bits at bit `offset` from `base`, and zeros to the end of their last byte.
    ///
    /// # Safety
    /// The bytes that they fall in are writable. If `offset` is inside a byte, that byte is
    /// written already. No bit of this view lies at or after `offset` in those bytes.
    #[inline]
    pub(crate) unsafe fn write(self, base: *mut u8, offset: usize) {
        // SAFETY: the bytes written are those that the bits fall in, and whole ones at a boundary
        // cannot overlap the view.
        unsafe {
            let to = base.add(offset / 8);
            match self.as_bytes() {
                Some(bytes) if offset.is_multiple_of(8) => {
                    to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                }
                _ => Bits::write_shifted(self.first, self.skip, self.len, to, offset % 8),
            }
        }
    }

    /// Takes a view's fields one by one, so that a caller's fast path keeps them in registers.
    ///
    /// # Safety
    /// As for [`write`](Self::write), with `used < 8` as the offset.
    unsafe fn write_shifted(first: *const u8, skip: usize, len: usize, to: *mut u8, used: usize) {
        if len == 0 {
            return;
        }
        let bits = Bits { first, skip, len, borrow: PhantomData };
        // SAFETY: only the bytes that the bits fall in are touched. The used bits of the first
        // keep their values, so a view that ends there reads the same throughout.
        unsafe {
            let mut done = 0;
            let mut carry = if used > 0 { to.read() & (0xff00u16 >> used) as u8 } else { 0 };
            if let Some(bytes) = bits.whole_bytes().filter(|_| used == 0) {
                to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                done = bytes.len();
            }
            for index in done..(used + len).div_ceil(8) {
                let [high, low] = (u16::from(bits.byte(index)) << (8 - used)).to_be_bytes();
                to.add(index).write(carry | high);
                carry = low;
            }
        }
    }
}

impl<'a, const N: usize> From<&'a [u8; N]> for Bits<'a> {
    #[inline]
    fn from(bytes: &'a [u8; N]) -> Bits<'a> {
        const { assert!(N <= MAX_BYTES) };
        Bits { first: bytes.as_ptr(), skip: 0, len: N * 8, borrow: PhantomData }
    }
}

impl Ord for Bits<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.as_bytes(), other.as_bytes()) {
            (Some(left), Some(right)) => left.cmp(right),
            _ => self.cmp_shifted(*other),
        }
    }
}

impl PartialOrd for Bits<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Bits<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.cmp(other).is_eq()
    }
}

impl Eq for Bits<'_> {}

impl Hash for Bits<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // A hasher may depend on how its input is split, so both paths split alike.
        const CHUNK: usize = 256;
        state.write_usize(self.len);
        if let Some(bytes) = self.as_bytes() {
            return bytes.chunks(CHUNK).for_each(|chunk| state.write(chunk));
        }
        let mut chunk = [0; CHUNK];
        let mut bytes = self.bytes();
        while bytes.len() > 0 {
            let len = bytes.len().min(CHUNK);
            chunk[..len].iter_mut().zip(&mut bytes).for_each(|(slot, byte)| *slot = byte);
            state.write(&chunk[..len]);
        }
    }
}

/// Prints as Erlang does: `<<1,2,5:3>>`.
impl fmt::Display for Bits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<<")?;
        for (index, byte) in self.bytes().enumerate() {
            let separator = if index == 0 { "" } else { "," };
            match self.len - index * 8 {
                bits @ ..8 => write!(f, "{separator}{}:{bits}", byte >> (8 - bits))?,
                _ => write!(f, "{separator}{byte}")?,
            }
        }
        f.write_str(">>")
    }
}

impl fmt::Debug for Bits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
