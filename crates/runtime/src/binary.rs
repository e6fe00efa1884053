//! Bitstrings that the host owns, outside any scope.
//!
//! Invariant: a shared range is one that a cell has viewed, or that the buffer was made from.

use std::fmt;

use heap_blocks::ByteBuffer;
use off_heap::{BitBuilder, Bits, Buffer, cell};
use term_abi::layout::heap_binary::MAX_BYTES;

use crate::error::{Error, Rejected, Result};
use crate::heap::{Heap, IntoTerm, ToTerm};
use crate::runtime::Runtime;
use crate::term::Term;
use crate::term::read::FromTerm;

/// A bitstring that can leave its scope, cross threads and live across an `.await`.
///
/// One over 64 bytes shares its buffer with the terms that it came from or becomes, so neither
/// direction copies. Get one from a term with [`Term::to`], or from your own bytes with
/// [`Runtime::binary_from_vec`] and its like.
///
/// ```
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let whole = runtime.binary_from_vec(vec![7; 1000])?;
/// let mut process = runtime.spawn()?;
/// let part: runtime::Binary = process.enter(|scope| scope.slice(scope.term(&whole)?, 0, 100)?.to())?;
/// drop((process, whole));
/// assert_eq!((part.as_bytes(), part.referenced_bytes()), (Some(&[7; 100][..]), 1000));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Binary {
    bits: usize,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    Inline([u8; MAX_BYTES]),
    Shared { buffer: Buffer, offset: usize },
}

impl Binary {
    fn whole(buffer: Buffer) -> Binary {
        Binary { bits: buffer.as_bytes().len() * 8, storage: Storage::Shared { buffer, offset: 0 } }
    }

    /// The bits.
    #[inline]
    pub fn as_bits(&self) -> Bits<'_> {
        match &self.storage {
            Storage::Inline(bytes) => {
                Bits::from(bytes).slice(0, self.bits).unwrap_or(Bits::from(&[]))
            }
            // SAFETY: a cell has viewed this range, or the buffer was made from it, so it is written.
            Storage::Shared { buffer, offset } => unsafe { cell::view(buffer, *offset, self.bits) },
        }
    }

    /// Keeps the buffer out of the budget of each process that takes it up from now on, whole or as a
    /// slice, so that many small processes can share it. The runtime is still charged, once.
    ///
    /// ```
    /// let runtime = runtime::Runtime::new(Default::default())?;
    /// let table = runtime.binary_from_vec(vec![0; 1 << 20])?;
    /// table.charge_runtime_alone();
    /// let mut small = runtime.spawn_with(runtime.process_options().max_heap_bytes(4096))?;
    /// assert!(small.enter(|scope| scope.term(&table).is_ok()));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn charge_runtime_alone(&self) {
        if let Storage::Shared { buffer, .. } = &self.storage {
            buffer.charge_account_alone();
        }
    }

    /// The bytes in place, if the bitstring starts and ends at a byte boundary.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        self.as_bits().as_bytes()
    }

    /// The bytes that this keeps alive: the capacity of its buffer, or its own whole bytes if it has none.
    pub fn referenced_bytes(&self) -> usize {
        match &self.storage {
            Storage::Inline(_) => self.bits / 8,
            Storage::Shared { buffer, .. } => buffer.charged_bytes(),
        }
    }
}

impl Runtime {
    /// Takes over `bytes` with no copy, and charges their capacity.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more bytes than a bitstring can have.
    /// What was passed in comes back.
    pub fn binary_from_vec(&self, bytes: Vec<u8>) -> Result<Binary, Rejected<Vec<u8>>> {
        Buffer::from_vec(bytes, self.account()).map(Binary::whole).map_err(Rejected::new)
    }

    /// Takes over a buffer that was filled in place, say from a file, with no copy.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more bytes than a bitstring can have.
    /// What was passed in comes back.
    pub fn binary_from_buffer(&self, bytes: ByteBuffer) -> Result<Binary, Rejected<ByteBuffer>> {
        Buffer::from_bytes(bytes, self.account()).map(Binary::whole).map_err(Rejected::new)
    }

    /// Takes over any owner of bytes, such as `&'static [u8]` or `bytes::Bytes`, with no copy. It is
    /// boxed, and then asked for its bytes once.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// static PAGE: [u8; 100] = [7; 100];
    /// let binary = runtime.binary_from_owner(&PAGE)?;
    /// assert_eq!(binary.as_bytes().unwrap().as_ptr(), PAGE.as_ptr());
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more bytes than a bitstring can have.
    /// What was passed in comes back.
    pub fn binary_from_owner<T>(&self, owner: T) -> Result<Binary, Rejected<T>>
    where
        T: AsRef<[u8]> + Send + Sync + 'static,
    {
        Buffer::from_owner(owner, self.account()).map(Binary::whole).map_err(Rejected::new)
    }

    /// Takes over what `builder` has built, with no copy.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// let mut builder = runtime::BitBuilder::with_capacity(2)?;
    /// builder.push_bytes(&[1])?;
    /// builder.push_integer(5, 3)?;
    /// assert_eq!(runtime.binary_from_builder(builder)?.as_bits().to_string(), "<<1,5:3>>");
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for more bytes than a bitstring can have.
    /// What was passed in comes back.
    pub fn binary_from_builder(&self, builder: BitBuilder) -> Result<Binary, Rejected<BitBuilder>> {
        let bits = builder.as_bits().bit_len();
        let buffer = builder.into_buffer(self.account()).map_err(Rejected::new)?;
        Ok(Binary { bits, ..Binary::whole(buffer) })
    }
}

impl<'h> ToTerm<'h> for Binary {
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        let Storage::Shared { buffer, offset } = &self.storage else {
            return heap.term(self.as_bits());
        };
        Error::check_owner(buffer.account() == heap.runtime().account())?;
        // SAFETY: the range is written, as in `as_bits`, and the heap makes the cell that views it.
        unsafe { Ok(Term::from_word(heap.gc_mut().share(buffer, *offset, self.bits)?)) }
    }
}

impl<'h> IntoTerm<'h> for Binary {
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.term(&self)
    }
}

impl FromTerm<'_> for Binary {
    fn from_term(term: Term<'_>) -> Result<Binary> {
        let bits = term.to::<Bits<'_>>()?;
        let storage = match term.buffer() {
            Some((buffer, offset)) => Storage::Shared { buffer, offset },
            None => {
                let mut bytes = [0; MAX_BYTES];
                bytes.iter_mut().zip(bits.bytes()).for_each(|(to, byte)| *to = byte);
                Storage::Inline(bytes)
            }
        };
        Ok(Binary { bits: bits.bit_len(), storage })
    }
}

impl PartialEq for Binary {
    fn eq(&self, other: &Binary) -> bool {
        self.as_bits() == other.as_bits()
    }
}

impl Eq for Binary {}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bits().fmt(f)
    }
}
