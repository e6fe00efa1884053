//! The spare room of a buffer that is appended to. Its size changes only while one cell alone owns
//! it, so no other heap has counted the old size or can be reading the bytes.

use heap_blocks::units::{BitCount, Bytes};
use heap_blocks::{AllocError, BufferCharge, ByteBuffer};

use super::{Buffer, Content, Header};
use crate::bits::MAX_BYTES;

/// Up to this size a buffer doubles, and so has a size that the thread's cache keeps. Above it each
/// smaller step would copy into fresh pages, so it grows in a lent buffer if it can.
pub(crate) const DOUBLES_TO: Bytes = Bytes(256 << 10);
/// From this size a buffer that is appended to reserves addresses, and grows into them with no copy.
pub(crate) const RESERVES_FROM: Bytes = Bytes(2 << 20);
/// How many times its size it reserves. Addresses are scarce on 32 bits.
const RESERVED_TIMES: usize = if usize::BITS == 64 { 8 } else { 2 };

/// Which buffers give their spare room back in a sweep. That may take a copy, and the next append
/// takes another, so a buffer that is still growing must be left alone.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trim {
    /// None.
    Nothing,
    /// Those that have not grown while the heap allocated as many bytes as they have, which pays for
    /// the copies. This is the bytes that the heap has allocated in all.
    Idle(u64),
    /// Those that have not grown since a sweep last saw them. This is as for `Idle`.
    Stalled(u64),
    /// All.
    All,
}

/// The append end that a sweep last saw, and the heap's allocation when it first saw that.
#[derive(Default)]
pub(super) struct Seen {
    end: BitCount,
    since: u64,
}

/// Memory for a buffer of `size` that can grow in place, if that costs only addresses.
pub(super) fn reserve(size: Bytes, cached: bool) -> Option<ByteBuffer> {
    if size < RESERVES_FROM {
        return (cached && size > DOUBLES_TO).then(ByteBuffer::lent)?;
    }
    let reserved = (size * RESERVED_TIMES).0.min(MAX_BYTES);
    ByteBuffer::is_backed_on_demand(reserved).then(|| ByteBuffer::uncached(reserved).ok())?
}

/// The parts of a header that change with its size.
pub(crate) struct SpareRoom<'a> {
    memory: &'a mut ByteBuffer,
    seen: &'a mut Seen,
    first_byte: &'a mut *const u8,
    size: &'a mut Bytes,
    charge: &'a mut BufferCharge,
}

impl Buffer {
    /// `None` unless this is the only owner of a buffer that only cells view.
    pub(crate) fn spare_room(&mut self) -> Option<SpareRoom<'_>> {
        let is_joined =
            matches!(self.header(), Header { content: Content::Bytes { .. }, len: 0, .. });
        if !is_joined || self.owners() != 1 {
            return None;
        }
        // SAFETY: the only owner is borrowed mutably, and the registry lists only resources.
        let Header { content, first_byte, size, charge, .. } = unsafe { self.0.as_mut() };
        let Content::Bytes { memory, seen } = content else { return None };
        Some(SpareRoom { memory, seen, first_byte, size, charge })
    }
}

impl SpareRoom<'_> {
    /// The most that it can grow to in place.
    pub(crate) fn reserved(&self) -> Bytes {
        Bytes(self.memory.capacity())
    }

    /// Whether trimming it to `end` bits would give back enough to pay for a copy.
    pub(crate) fn is_roomy(&self, end: BitCount) -> bool {
        self.memory.is_lent() || *self.size - end.bytes() >= (*self.size / 16).max(Bytes(128))
    }

    pub(crate) fn grow(&mut self, size: Bytes) -> Result<(), AllocError> {
        let size = size.clamp(*self.size, self.reserved());
        self.charge.resize(size.0).map(|()| *self.size = size)
    }

    /// Cuts the buffer to the bytes that hold `end` bits if `trim` says so, and says whether it did.
    ///
    /// # Safety
    /// Those bytes are written. No view reaches past them, and none is in use.
    pub(crate) unsafe fn trim(self, end: BitCount, trim: Trim) -> bool {
        let size = end.bytes();
        let is_due = match trim {
            Trim::Idle(now) | Trim::Stalled(now) if self.seen.end != end => {
                *self.seen = Seen { end, since: now };
                false
            }
            Trim::Idle(now) => now.wrapping_sub(self.seen.since) >= size.0 as u64,
            Trim::Stalled(_) | Trim::All => true,
            Trim::Nothing => false,
        };
        if !is_due {
            return false;
        }
        if !self.memory.shrink_in_place(size.0) {
            let Ok(exact) = ByteBuffer::uncached(size.0) else { return false };
            // SAFETY: the old memory has that many written bytes, and the new has room for them.
            unsafe { exact.as_raw().copy_from_nonoverlapping(self.memory.as_raw(), size.0) };
            *self.memory = exact;
        }
        (*self.first_byte, *self.size) = (self.memory.as_raw(), size);
        self.charge.shrink_to(size.0);
        true
    }
}
