//! Blocks of words for heaps, fragments and old areas.

use std::mem;

use crate::allocation::Allocation;
use crate::cache;
use crate::error::AllocError;
use crate::units::{Bytes, Words};

/// Uninitialised words at a fixed address.
///
/// A dropped block of 4,096 words or more stays with the thread for reuse. A thread keeps at most
/// 8 blocks and 16M words, and frees the oldest to admit another. A large request that finds none frees
/// as much in smaller ones.
///
/// ```
/// let block = heap_blocks::Block::exact(4)?;
/// assert_eq!(block.words(), 4);
/// // SAFETY: the word is in the block, and is written before it is read.
/// unsafe {
///     block.as_ptr().add(3).write(7);
///     assert_eq!(*block.as_ptr().add(3), 7);
/// }
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
#[derive(Debug)]
pub struct Block(Allocation);

impl Block {
    /// A block of no words, which allocates nothing.
    pub const fn empty() -> Block {
        Block(Allocation::EMPTY)
    }

    /// The smallest cached block of one to two times `words`, or else new memory.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    #[inline]
    pub fn new(words: usize) -> Result<Block, AllocError> {
        match cache::take_block(Words(words).bytes().0) {
            Some(cached) => Ok(Block(cached)),
            None => Block::exact(words),
        }
    }

    /// New memory of exactly `words`, bypassing the cache.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory.
    #[inline]
    pub fn exact(words: usize) -> Result<Block, AllocError> {
        cache::allocate(Words(words).bytes().0).map(Block)
    }

    /// The first word. The pointer's provenance is exposed.
    #[inline]
    pub fn as_ptr(&self) -> *mut usize {
        self.0.start().cast()
    }

    /// The size, which may be more than was asked for.
    #[inline]
    pub fn words(&self) -> usize {
        Bytes(self.0.bytes()).whole_words().0
    }

    /// Returns the memory to the allocator, bypassing the cache.
    pub fn free(mut self) {
        self.0 = Allocation::EMPTY;
    }
}

impl Default for Block {
    fn default() -> Block {
        Block::empty()
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        cache::put_block(mem::replace(&mut self.0, Allocation::EMPTY));
    }
}
