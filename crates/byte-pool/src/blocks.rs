//! Large blocks that bodies are cut from, one after another.
//!
//! Invariants: the charge is the capacity of all blocks and of their records, only the last block is cut
//! from, and a block's records are in the order of their bytes.

use std::mem;
use std::ops::Range;

use heap_blocks::{Account, AllocError, ByteBuffer, Charge};

/// A new block is made ready to cut in steps of this size, so that one which is hardly used costs little.
const ZEROED_BYTES: usize = 16 << 10;
/// A promised block has this many times the bytes that a collection visits.
const ROOM_FACTOR: usize = 3;

/// The most bytes in one string: 2^32 - 1, or 2^31 - 1 on a 32-bit target.
pub const MAX_LEN: usize = if usize::BITS > 32 { u32::MAX as usize } else { i32::MAX as usize };

/// The body for a string that must move to be `len` bytes long. One that has outgrown a body of its own
/// gets twice its old length.
#[inline(always)]
pub(crate) fn room_for(old_len: u32, len: u32, sharers: u32) -> u32 {
    if sharers == 1 { old_len.saturating_mul(2).min(MAX_LEN as u32).max(len) } else { len }
}

/// Where a string starts, and the record of its body. It leaves room for a tag in 16 bytes.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
pub(crate) struct Spot {
    pub(crate) block: u16,
    pub(crate) record: u32,
    pub(crate) offset: usize,
}

impl Spot {
    #[inline(always)]
    pub(crate) fn plus(self, bytes: usize) -> Spot {
        Spot { offset: self.offset + bytes, ..self }
    }
}

/// One body. Reading a string does not need it.
#[derive(Clone, Copy)]
pub(crate) struct Record {
    offset: usize,
    size: u32,
    /// At least the number of headers that name the body. It is exact after a collection.
    pub(crate) sharers: u32,
}

impl Record {
    /// Whether a string may write `len` bytes from `spot` on.
    #[inline(always)]
    pub(crate) fn allows_writing(&self, spot: Spot, len: u32) -> bool {
        self.sharers == 1 && len as usize <= self.range().end - spot.offset
    }

    #[inline(always)]
    fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.size as usize
    }
}

#[derive(Default)]
struct Block {
    /// Those from `top` on are left over from dead bodies, or zeros. No string shows them unwritten.
    bytes: ByteBuffer,
    top: usize,
    records: Vec<Record>,
}

impl Block {
    fn room(&self) -> usize {
        self.bytes.capacity() - self.top
    }

    fn charged_bytes(&self) -> usize {
        self.bytes.capacity() + self.records.capacity() * size_of::<Record>()
    }
}

/// A number of bodies, and their size.
#[derive(Clone, Copy, Default)]
pub(crate) struct Census {
    pub(crate) bodies: usize,
    pub(crate) bytes: usize,
}

/// The blocks from before a compaction, whose records say where their bodies went: `offset` has the
/// distance, and `sharers` the new record.
pub(crate) struct Forwarding(Vec<Block>);

impl Forwarding {
    #[inline]
    pub(crate) fn of(&self, spot: Spot) -> Spot {
        let record = self.0[spot.block as usize].records[spot.record as usize];
        Spot { block: 0, record: record.sharers, offset: spot.offset.wrapping_add(record.offset) }
    }
}

pub(crate) struct Blocks {
    blocks: Vec<Block>,
    charge: Charge,
    /// The size of a block, unless a request or a limit calls for another.
    least_bytes: usize,
    /// The size of a block that counts as room already, but is made only when needed.
    promised: Option<usize>,
}

impl Blocks {
    pub(crate) fn new(account: &Account, least_bytes: usize) -> Blocks {
        Blocks {
            blocks: Vec::new(),
            charge: Charge::empty(account),
            least_bytes,
            promised: Some(0),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn capacity(&self) -> usize {
        self.blocks.iter().map(|block| block.bytes.capacity()).sum()
    }

    pub(crate) fn charged_bytes(&self) -> usize {
        self.charge.bytes()
    }

    /// All that has been cut since the last compaction or left by it, dead or alive.
    pub(crate) fn used(&self) -> Census {
        let bodies = self.blocks.iter().map(|block| block.records.len()).sum();
        Census { bodies, bytes: self.blocks.iter().map(|block| block.top).sum() }
    }

    /// The bodies that a header may name.
    pub(crate) fn shared(&self) -> Census {
        let records = self.blocks.iter().flat_map(|block| &block.records);
        records.fold(Census::default(), |Census { bodies, bytes }, record| {
            let counts = usize::from(record.sharers > 0);
            Census { bodies: bodies + counts, bytes: bytes + counts * record.size as usize }
        })
    }

    /// Whether cutting `size` bytes would go past the room that the last collection left.
    pub(crate) fn overflows(&self, size: u32) -> bool {
        !self.has_room(size) && self.promised.is_none()
    }

    fn has_room(&self, size: u32) -> bool {
        let has_room =
            |last: &Block| size as usize <= last.room() && last.records.len() < u32::MAX as usize;
        self.blocks.last().is_some_and(has_room)
    }

    #[inline(always)]
    pub(crate) fn get(&self, spot: Spot, len: u32) -> &[u8] {
        &self.blocks[spot.block as usize].bytes[spot.offset..spot.offset + len as usize]
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, spot: Spot, len: u32) -> &mut [u8] {
        &mut self.blocks[spot.block as usize].bytes[spot.offset..spot.offset + len as usize]
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, spot: Spot) -> &mut Record {
        &mut self.blocks[spot.block as usize].records[spot.record as usize]
    }

    /// Copies `len` bytes from `source` to `at` bytes past `target`.
    #[inline(always)]
    pub(crate) fn copy(&mut self, source: Spot, len: u32, target: Spot, at: usize) {
        let (from, to) = (source.offset..source.offset + len as usize, target.offset + at);
        match self.blocks.get_disjoint_mut([source.block as usize, target.block as usize]) {
            Ok([source, target]) => {
                target.bytes[to..to + from.len()].copy_from_slice(&source.bytes[from])
            }
            Err(_) => self.blocks[target.block as usize].bytes.copy_within(from, to),
        }
    }

    /// Cuts a body for one header, if the last block is ready for that. Its bytes are arbitrary.
    #[inline(always)]
    pub(crate) fn cut_at_once(&mut self, size: u32) -> Option<Spot> {
        let number = self.blocks.len().checked_sub(1)?;
        let Block { bytes, top, records } = &mut self.blocks[number];
        if size as usize > bytes.len() - *top || records.len() == records.capacity() {
            return None;
        }
        let spot = Spot { block: number as u16, record: records.len() as u32, offset: *top };
        records.push(Record { offset: *top, size, sharers: 1 });
        *top += size as usize;
        Some(spot)
    }

    /// Where the `old_len` bytes at `spot` can be written and grow to `len`: there, or in a body that can be
    /// cut at once.
    #[inline(always)]
    pub(crate) fn make_writable(&mut self, spot: Spot, old_len: u32, len: u32) -> Option<Spot> {
        let record = self.record(spot);
        if record.allows_writing(spot, len) {
            return Some(spot);
        }
        let size = room_for(old_len, len, record.sharers);
        let copy = self.cut_at_once(size)?;
        self.copy(spot, old_len, copy, 0);
        self.record(spot).sharers -= 1;
        Some(copy)
    }

    /// Cuts a body for one header, with a new block if need be.
    pub(crate) fn cut(&mut self, size: u32) -> Result<Spot, AllocError> {
        if !self.has_room(size) {
            self.add(size as usize)?;
        }
        let Block { bytes, top, records } =
            self.blocks.last_mut().expect("there is a block with room");
        let end = *top + size as usize;
        if end > bytes.len() {
            bytes.resize(end.saturating_add(ZEROED_BYTES).min(bytes.capacity()), 0)?;
        }
        if records.len() == records.capacity() {
            let (account, len) = (self.charge.account(), records.len());
            let affordable =
                account.free_bytes().map_or(usize::MAX, |free| free / 16 / size_of::<Record>());
            let more = (len / 2 + 16).min(affordable).clamp(1, u32::MAX as usize - len);
            let mut charge = Charge::new(account, more * size_of::<Record>())?;
            records.try_reserve_exact(more)?;
            self.charge.absorb(&mut charge);
        }
        Ok(self.cut_at_once(size).expect("the block is ready"))
    }

    /// Adds a block for at least `size` bytes, within a quarter of what a limit has left.
    #[cold]
    fn add(&mut self, size: usize) -> Result<(), AllocError> {
        u16::try_from(self.blocks.len()).or(Err(AllocError::OutOfMemory))?;
        // A collection usually follows at once, so those beyond the largest start small, and then grow.
        let largest = self.blocks.iter().map(|block| block.bytes.capacity()).max().unwrap_or(0);
        let wanted = self
            .promised
            .unwrap_or((self.capacity() - largest).min(self.capacity() / 2))
            .max(self.least_bytes);
        let account = self.charge.account();
        let bytes = account.free_bytes().map_or(wanted, |free| wanted.min(free / 4)).max(size);
        let obtain = |bytes| {
            Ok::<_, AllocError>((Charge::new(account, bytes)?, ByteBuffer::with_capacity(bytes)?))
        };
        let least = size.max(self.least_bytes);
        let (mut charge, bytes) = obtain(bytes)
            .or_else(|error| if least < bytes { obtain(least) } else { Err(error) })?;
        self.blocks.try_reserve(1)?;
        self.blocks.push(Block { bytes, ..Block::default() });
        self.charge.absorb(&mut charge);
        self.promised = None;
        Ok(())
    }

    /// Counts the sharers anew, from the spot of every header. Returns the bodies that have any.
    pub(crate) fn recount(&mut self, spots: impl Iterator<Item = Spot>) -> Census {
        self.blocks
            .iter_mut()
            .flat_map(|block| &mut block.records)
            .for_each(|record| record.sharers = 0);
        spots.fold(Census::default(), |Census { bodies, bytes }, spot| {
            let record = self.record(spot);
            record.sharers += 1;
            let counts = usize::from(record.sharers == 1);
            Census { bodies: bodies + counts, bytes: bytes + counts * record.size as usize }
        })
    }

    /// Packs the `live` bodies into one block, and frees the others. That is the largest, whose pages are
    /// in memory already, unless it is too small or far too large. If there is no memory, nothing moves.
    ///
    /// Under a limit the block has no spare room, which may be just what a refused request needs. Another
    /// is promised if there is less than a collection visits, so that collecting costs a constant for each
    /// byte cut.
    pub(crate) fn pack(
        &mut self,
        live: Census,
        visited_bytes: usize,
    ) -> Result<Forwarding, AllocError> {
        let limited = self.charge.account().limit_bytes().is_some();
        let wanted = visited_bytes.saturating_mul(ROOM_FACTOR).max(self.least_bytes);
        let capacities = self.blocks.iter().map(|block| block.bytes.capacity()).zip(0..);
        let suits = |&(capacity, _): &(usize, _)| {
            !limited && capacity >= live.bytes && capacity / 2 <= wanted
        };
        let kept = capacities.max().filter(suits).map(|(_, number)| number);

        let (mut blocks, mut packed) = (Vec::new(), Block::default());
        blocks.try_reserve(2)?;
        u32::try_from(live.bodies).or(Err(AllocError::OutOfMemory))?;
        // As many bodies as last time are likely to follow.
        let likely = if kept.is_some() {
            self.used().bodies.min(wanted / 16).min(u32::MAX as usize)
        } else {
            0
        };
        packed.records.try_reserve_exact(live.bodies.max(likely))?;
        match kept {
            Some(number) => {
                let Block { bytes, records, .. } = &mut self.blocks[number];
                packed.bytes = mem::take(bytes);
                packed.take(records, |bytes, from, to| bytes.copy_within(from, to));
            }
            None if limited => packed.bytes = ByteBuffer::with_capacity(live.bytes)?,
            None => packed.bytes = ByteBuffer::with_capacity(live.bytes.max(self.least_bytes))?,
        }
        if packed.bytes.len() < live.bytes {
            packed.bytes.resize(live.bytes, 0).expect("it is within the capacity");
        }
        for (_, block) in self.blocks.iter_mut().enumerate().filter(|block| Some(block.0) != kept) {
            packed.take(&mut block.records, |bytes, from, to| {
                bytes[to..to + from.len()].copy_from_slice(&block.bytes[from]);
            });
        }
        let too_little = packed.room() < visited_bytes.max(self.least_bytes / 2);
        self.promised = too_little.then_some(wanted);
        self.charge.force_resize(packed.charged_bytes());
        blocks.push(packed);
        Ok(Forwarding(mem::replace(&mut self.blocks, blocks)))
    }
}

impl Block {
    /// Adds the live ones of `records`, whose bytes `copy` brings, and makes them [`Forwarding`].
    #[inline]
    fn take(
        &mut self,
        records: &mut [Record],
        mut copy: impl FnMut(&mut ByteBuffer, Range<usize>, usize),
    ) {
        for record in records.iter_mut().filter(|record| record.sharers > 0) {
            copy(&mut self.bytes, record.range(), self.top);
            let (offset, sharers) =
                (self.top.wrapping_sub(record.offset), self.records.len() as u32);
            self.records.push(Record { offset: self.top, ..*record });
            self.top += record.size as usize;
            *record = Record { offset, sharers, ..*record };
        }
    }
}
