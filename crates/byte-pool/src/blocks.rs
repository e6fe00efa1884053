//! Large blocks that bodies are cut from, one after another.
//!
//! Invariant: the charge is the capacity of all blocks, and only the last one is cut from.

use std::ops::Range;

use heap_blocks::{Account, AllocError, ByteBuffer, Charge};

/// A piece of one block.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    offset: usize,
    block: u32,
    size: u32,
}

impl Span {
    #[inline]
    pub(crate) fn size(self) -> usize {
        self.size as usize
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.offset..self.offset + self.size()
    }
}

pub(crate) struct Blocks {
    blocks: Vec<ByteBuffer>,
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
        self.charge.bytes()
    }

    pub(crate) fn used(&self) -> usize {
        self.blocks.iter().map(|block| block.len()).sum()
    }

    /// What can be cut without adding a block.
    #[inline]
    fn room(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.capacity() - block.len())
    }

    /// Whether cutting `size` bytes would go past the room that the last collection left.
    #[inline]
    pub(crate) fn overflows(&self, size: u32) -> bool {
        size as usize > self.room() && self.promised.is_none()
    }

    #[inline]
    pub(crate) fn get(&self, span: Span) -> &[u8] {
        &self.blocks[span.block as usize][span.range()]
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, span: Span) -> &mut [u8] {
        &mut self.blocks[span.block as usize][span.range()]
    }

    /// Copies the `part` of `source` to `at` in `target`.
    #[inline]
    pub(crate) fn copy(&mut self, source: Span, part: Range<usize>, target: Span, at: usize) {
        let from = source.offset + part.start..source.offset + part.end;
        let to = target.offset + at;
        match self.blocks.get_disjoint_mut([source.block as usize, target.block as usize]) {
            Ok([source, target]) => target[to..to + part.len()].copy_from_slice(&source[from]),
            Err(_) => self.blocks[target.block as usize].copy_within(from, to),
        }
    }

    /// Cuts `size` bytes, which is not 0, and fills them with `first` and then zeros.
    #[inline(always)]
    pub(crate) fn cut(&mut self, first: &[u8], size: u32) -> Result<Span, AllocError> {
        if size as usize > self.room() {
            self.add(size as usize)?;
        }
        let number = self.blocks.len() - 1;
        let block = &mut self.blocks[number];
        let span = Span { offset: block.len(), block: number as u32, size };
        block.extend_from_slice(first)?;
        if first.len() < span.size() {
            block.resize(span.range().end, 0)?;
        }
        Ok(span)
    }

    /// Adds a block for at least `size` bytes, within a quarter of what a limit has left.
    #[cold]
    fn add(&mut self, size: usize) -> Result<(), AllocError> {
        let wanted = self.promised.unwrap_or(self.capacity() / 2).max(self.least_bytes);
        let account = self.charge.account();
        let bytes = account.free_bytes().map_or(wanted, |free| wanted.min(free / 4)).max(size);
        let obtain = |bytes| {
            Ok::<_, AllocError>((Charge::new(account, bytes)?, ByteBuffer::with_capacity(bytes)?))
        };
        let least = size.max(self.least_bytes);
        let (mut charge, block) = obtain(bytes)
            .or_else(|error| if least < bytes { obtain(least) } else { Err(error) })?;
        self.blocks.try_reserve(1)?;
        self.blocks.push(block);
        self.charge.absorb(&mut charge);
        self.promised = None;
        Ok(())
    }

    /// Moves `spans`, which come to `live_bytes`, into one new block, and frees the others. If
    /// there is no memory for it, nothing moves.
    ///
    /// Under a limit the block has no spare room, which may be just what a refused request needs.
    pub(crate) fn pack<'a>(
        &mut self,
        live_bytes: usize,
        mut spans: impl Iterator<Item = &'a mut Span>,
    ) -> Result<(), AllocError> {
        let limited = self.charge.account().limit_bytes().is_some();
        let bytes = if limited { live_bytes } else { live_bytes.max(self.least_bytes) };
        let mut packed = ByteBuffer::with_capacity(bytes)?;
        spans.try_for_each(|span| {
            let offset = packed.len();
            packed.extend_from_slice(self.get(*span))?;
            (span.block, span.offset) = (0, offset);
            Ok::<_, AllocError>(())
        })?;
        self.charge.force_resize(bytes);
        self.blocks.clear();
        self.blocks.push(packed);
        Ok(())
    }

    /// Promises another block if there is not room for as many bytes as a collection visits, so
    /// that collecting costs a constant for each byte cut.
    pub(crate) fn leave_room(&mut self, visited_bytes: usize) {
        let too_little = self.room() < visited_bytes.max(self.least_bytes / 2);
        self.promised = too_little.then_some(visited_bytes);
    }
}
