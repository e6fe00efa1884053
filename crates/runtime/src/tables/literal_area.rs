//! The memory that literals live in: chunks that double in size and are only ever added to.
//!
//! Invariant: the first `used` words of each of the first `count` chunks are well-formed cells that
//! point only to literals and never change. They are written, under the lock, before `used` says so.

use std::slice;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heap_blocks::{Account, Block, Charge};
use heap_gc::{Host, Plan};
use off_heap::Chain;
use term_abi::{Word, word};

use crate::error::{Error, Result};
use crate::tables::locked;

const FIRST_CHUNK_WORDS: usize = 1024;
const MAX_CHUNKS: usize = usize::BITS as usize - 12;

#[derive(Default)]
struct Chunk {
    start: AtomicUsize,
    used: AtomicUsize,
}

pub(crate) struct LiteralArea {
    /// Every literal lies between these addresses, which spares most pointers the search.
    lowest: AtomicUsize,
    highest: AtomicUsize,
    count: AtomicUsize,
    chunks: [Chunk; MAX_CHUNKS],
    writer: Mutex<Writer>,
}

struct Writer {
    blocks: Vec<Block>,
    /// The literals that own buffers.
    chain: Chain,
    /// For the used words only: the rest of a chunk is never touched.
    charge: Charge,
}

impl LiteralArea {
    pub(crate) fn new(account: &Account) -> LiteralArea {
        let writer =
            Writer { blocks: Vec::new(), chain: Chain::new(), charge: Charge::empty(account) };
        LiteralArea {
            lowest: AtomicUsize::new(usize::MAX),
            highest: AtomicUsize::new(0),
            count: AtomicUsize::new(0),
            chunks: std::array::from_fn(|_| Chunk::default()),
            writer: Mutex::new(writer),
        }
    }

    /// Whoever holds a pointer to a literal has seen it published, so relaxed loads find it.
    #[inline(always)]
    pub(crate) fn contains(&self, address: usize) -> bool {
        address < self.highest.load(Relaxed)
            && address >= self.lowest.load(Relaxed)
            && self.around(address).is_some()
    }

    /// The used words of the chunk that holds `address`.
    #[inline(never)]
    pub(crate) fn around(&self, address: usize) -> Option<&[Word]> {
        self.chunks[..self.count.load(Acquire)].iter().rev().find_map(|chunk| {
            let (start, used) = (chunk.start.load(Relaxed), chunk.used.load(Acquire));
            // SAFETY: the words were written before `used` was released, and stay while the area lives.
            let words = || unsafe { slice::from_raw_parts(word::cell(start), used) };
            (address.wrapping_sub(start) < used * word::BYTES).then(words)
        })
    }

    pub(crate) fn bytes(&self) -> usize {
        locked(self.writer.lock()).charge.bytes()
    }

    /// Carries out `plan` here, and returns the literal.
    ///
    /// # Safety
    /// The plan's term has not changed since it was sized, and its host owns this area.
    pub(crate) unsafe fn add(&self, plan: Plan<'_, impl Host>) -> Result<Word> {
        let (words, writer) = (plan.words(), &mut *locked(self.writer.lock()));
        let mut charge = Charge::new(writer.charge.account(), words.saturating_mul(word::BYTES))?;
        let (block, chunk) = self.chunk_with_room(&mut writer.blocks, words)?;
        let used = chunk.used.load(Relaxed);
        let to = block.as_ptr().wrapping_add(used);
        // SAFETY: the chunk has room for the unchanged term, and stays until the chain is released.
        let literal = unsafe { plan.fill(to, &mut writer.chain) };
        writer.charge.absorb(&mut charge);
        self.lowest.fetch_min(to.addr(), Relaxed);
        self.highest.fetch_max(to.wrapping_add(words).addr(), Relaxed);
        chunk.used.store(used + words, Release);
        Ok(literal)
    }

    fn chunk_with_room<'a>(
        &self,
        blocks: &'a mut Vec<Block>,
        words: usize,
    ) -> Result<(&'a Block, &Chunk)> {
        let has_room =
            |(block, chunk): (&Block, &Chunk)| block.words() - chunk.used.load(Relaxed) >= words;
        let index = blocks.iter().zip(&self.chunks).position(has_room).unwrap_or(blocks.len());
        if index == blocks.len() {
            let chunk = self.chunks.get(index).ok_or(Error::OutOfMemory)?;
            blocks.try_reserve(1)?;
            blocks.push(Block::exact(words.max(FIRST_CHUNK_WORDS << index))?);
            chunk.start.store(blocks[index].as_ptr().addr(), Relaxed);
            self.count.store(index + 1, Release);
        }
        Ok((&blocks[index], &self.chunks[index]))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _released = self.chain.release();
        self.blocks.drain(..).for_each(Block::free);
    }
}
