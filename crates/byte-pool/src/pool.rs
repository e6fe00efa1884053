//! The pool, reading its strings, and the host's objects in it.

use std::fmt;

use slot_arena::{Handle, Heap, Options, Trace};

use crate::blocks::Blocks;
use crate::bodies::Body;
use crate::string::Header;
use crate::{Error, PoolStats, Str};

pub(crate) const BLOCK_BYTES: usize = 256 << 10;
const CONSTANT_BLOCK_BYTES: usize = 4 << 10;

/// Where the bodies of a pool's strings come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Bodies are cut from large blocks. A full block asks for a collection, which packs the live
    /// bodies into one block.
    #[default]
    Compacting,
    /// Each body comes from the global allocator, and no collection moves it.
    System,
}

/// Strings, and a heap for the objects that hold them. It is `Send`.
///
/// Whatever may move a body takes `&mut self`, so no slice of a string can be held across it.
///
/// ```
/// let mut pool = byte_pool::Pool::new(Default::default())?;
/// let (prefix, name) = (pool.constant("lib")?, pool.string("c")?);
/// let joined = pool.concat(&[prefix, name])?;
/// pool.collect(&joined);
/// assert_eq!((pool.bytes(prefix)?, pool.bytes(joined)?), (&b"lib"[..], &b"libc"[..]));
/// assert!(pool.bytes(name).is_err());
/// # Ok::<(), byte_pool::Error>(())
/// ```
pub struct Pool {
    pub(crate) heap: Heap,
    pub(crate) backend: Backend,
    pub(crate) blocks: Blocks,
    /// Set by a full block, a refused body or the host, until the next compaction.
    pub(crate) wants_compaction: bool,
    pub(crate) constant_blocks: Blocks,
    /// The newest constant, which leads to all others and is a root of every collection.
    pub(crate) constants: Option<Handle<Constant>>,
    pub(crate) compactions: u64,
}

/// A link in the list of constants.
pub(crate) struct Constant(pub(crate) Str, pub(crate) Option<Handle<Constant>>);
slot_arena::impl_trace!(struct Constant(string, older));

impl Pool {
    /// An empty pool with no limit.
    ///
    /// # Errors
    /// `Alloc` if the host has no memory for an account.
    pub fn new(backend: Backend) -> Result<Pool, Error> {
        Pool::with_options(backend, Options::new())
    }

    /// An empty pool. Its bodies are charged to the same account as its heap.
    ///
    /// # Errors
    /// `Alloc` if the options name no account, and the host has no memory for one.
    pub fn with_options(backend: Backend, options: Options) -> Result<Pool, Error> {
        let heap = Heap::with_options(options)?;
        Ok(Pool {
            backend,
            blocks: Blocks::new(heap.account(), BLOCK_BYTES),
            wants_compaction: false,
            constant_blocks: Blocks::new(heap.account(), CONSTANT_BLOCK_BYTES),
            constants: None,
            compactions: 0,
            heap,
        })
    }

    /// The back end that the pool was made with.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    #[inline]
    pub(crate) fn header(&self, string: Str) -> Result<Header, Error> {
        Ok(*self.heap.get(string.0)?)
    }

    /// The bytes of `string`.
    ///
    /// # Errors
    /// `Heap` if the string is stale or of another pool.
    #[inline]
    pub fn bytes(&self, string: Str) -> Result<&[u8], Error> {
        let header = self.header(string)?;
        Ok(&self.body(header.body)?[header.range()])
    }

    /// The number of bytes in `string`.
    ///
    /// # Errors
    /// `Heap` if the string is stale or of another pool.
    #[inline]
    pub fn len(&self, string: Str) -> Result<usize, Error> {
        Ok(self.header(string)?.len as usize)
    }

    /// Adds an object of the host's, as [`Heap::alloc`] does.
    ///
    /// # Errors
    /// `Alloc` if memory is refused. The object is then dropped.
    #[inline]
    pub fn alloc<T: Trace + Send + 'static>(&mut self, object: T) -> Result<Handle<T>, Error> {
        Ok(self.heap.alloc(object)?)
    }

    /// Makes room for an object of the host's, as [`Heap::reserve`] does.
    ///
    /// # Errors
    /// `Alloc` if memory is refused.
    #[inline]
    pub fn reserve<T: Trace + Send + 'static>(&mut self, owned_bytes: usize) -> Result<(), Error> {
        Ok(self.heap.reserve::<T>(owned_bytes)?)
    }

    /// Counts an object's growth in place, as [`Heap::charge`] does.
    ///
    /// # Errors
    /// `Alloc` if the bytes would pass the account's limit.
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        Ok(self.heap.charge(bytes)?)
    }

    /// An object of the host's.
    ///
    /// # Errors
    /// `Heap` if the handle is stale or of another pool.
    #[inline]
    pub fn get<T: 'static>(&self, handle: Handle<T>) -> Result<&T, Error> {
        Ok(self.heap.get(handle)?)
    }

    /// An object of the host's, to change.
    ///
    /// # Errors
    /// `Heap` if the handle is stale or of another pool.
    #[inline]
    pub fn get_mut<T: 'static>(&mut self, handle: Handle<T>) -> Result<&mut T, Error> {
        Ok(self.heap.get_mut(handle)?)
    }

    /// Two different objects of the host's, to change.
    ///
    /// # Errors
    /// `Heap` if a handle is stale or of another pool, or both name one object.
    #[inline]
    pub fn get_pair_mut<A: 'static, B: 'static>(
        &mut self,
        first: Handle<A>,
        second: Handle<B>,
    ) -> Result<(&mut A, &mut B), Error> {
        Ok(self.heap.get_pair_mut(first, second)?)
    }

    /// The heap under the pool, for weak handles, statistics and the account. Its figures include
    /// a header for each string and a record for each body.
    #[inline]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// The pool's figures now. This visits every string.
    pub fn stats(&self) -> PoolStats {
        let sizes = self.heap.iter::<Body>().map(|(_, body)| body.size());
        let (bodies, body_bytes) = sizes.fold((0, 0), |(n, bytes), size| (n + 1, bytes + size));
        let block_bytes = self.blocks.capacity();
        PoolStats {
            strings: self.heap.iter::<Header>().count(),
            bodies,
            body_bytes,
            constant_bytes: self.constant_blocks.used(),
            blocks: self.blocks.count(),
            block_bytes,
            charged_bytes: self.heap.stats().charged_bytes
                + block_bytes
                + self.constant_blocks.capacity(),
            compactions: self.compactions,
        }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pool").field(&self.backend).field(&self.stats()).finish()
    }
}
