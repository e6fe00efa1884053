//! Makes buffers. All that can fail comes before anything that a failure must give back is moved.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

use heap_blocks::units::{BitCount, Bytes};
use heap_blocks::{Account, AllocError, BufferCharge, ByteBuffer, Limit, try_box};

use super::{Buffer, Content, Header, HostBox, Registry, spare};
use crate::bits::{Bits, MAX_BYTES};

/// The memory that [`Buffer::joining`] obtains.
pub(crate) struct Room {
    /// At least this.
    pub(crate) size: Bytes,
    pub(crate) cached: bool,
    /// Whether addresses for later growth are reserved, if it is large.
    pub(crate) reserves: bool,
}

/// A header that is charged for, and not written yet.
struct Blank {
    memory: Box<MaybeUninit<Header>>,
    size: Bytes,
    charge: BufferCharge,
}

impl Blank {
    /// `beside` is what else the library allocates for it, whatever its size.
    fn new(account: &Account, size: Bytes, beside: Bytes) -> Result<Blank, AllocError> {
        Limit::BinaryBytes.check(size.0, MAX_BYTES)?;
        let least = (Bytes(size_of::<Header>()) + beside) / 2;
        Ok(Blank {
            charge: BufferCharge::new(account, size.max(least).0)?,
            size,
            memory: uninit_box()?,
        })
    }

    fn fill(self, first_byte: *const u8, len: usize, content: Content) -> Buffer {
        let Blank { memory, size, charge } = self;
        let (owners, account_alone, next) = (1.into(), false.into(), Default::default());
        let header = Header { owners, first_byte, len, size, charge, account_alone, content, next };
        Buffer(NonNull::from(Box::leak(Box::write(memory, header))))
    }

    fn fill_with_bytes(self, memory: ByteBuffer) -> Buffer {
        let seen = spare::Seen::default();
        self.fill(memory.as_raw(), memory.len(), Content::Bytes { memory, seen })
    }
}

fn uninit_box<T>() -> Result<Box<MaybeUninit<T>>, AllocError> {
    try_box(MaybeUninit::uninit())
}

impl Buffer {
    /// Takes over `bytes` with no copy, charging their capacity.
    ///
    /// # Errors
    /// `LimitExceeded` for the account's limit or more bytes than a bitstring can have, and
    /// `OutOfMemory` if the host has no memory. The bytes come back.
    pub fn from_bytes(
        bytes: ByteBuffer,
        account: &Account,
    ) -> Result<Buffer, (AllocError, ByteBuffer)> {
        match Blank::new(account, Bytes(bytes.capacity()), Bytes(0)) {
            Ok(blank) => Ok(blank.fill_with_bytes(bytes)),
            Err(error) => Err((error, bytes)),
        }
    }

    /// Takes over `bytes` with no copy, charging their capacity.
    ///
    /// # Errors
    /// `LimitExceeded` for the account's limit or more bytes than a bitstring can have, and
    /// `OutOfMemory` if the host has no memory. The bytes come back.
    pub fn from_vec(bytes: Vec<u8>, account: &Account) -> Result<Buffer, (AllocError, Vec<u8>)> {
        match Blank::new(account, Bytes(bytes.capacity()), Bytes(0)) {
            Ok(blank) => {
                Ok(blank.fill(bytes.as_ptr(), bytes.len(), Content::Vec { _memory: bytes }))
            }
            Err(error) => Err((error, bytes)),
        }
    }

    /// Boxes `owner`, asks it for its bytes once, and charges their length.
    ///
    /// ```
    /// let account = heap_blocks::Account::new(None)?;
    /// let text: std::sync::Arc<[u8]> = b"kept in place"[..].into();
    /// let buffer = off_heap::Buffer::from_owner(text.clone(), &account).map_err(|(error, _)| error)?;
    /// assert_eq!(buffer.as_bytes().as_ptr(), text.as_ptr());
    /// # Ok::<(), heap_blocks::AllocError>(())
    /// ```
    ///
    /// # Errors
    /// `LimitExceeded` for the account's limit or more bytes than a bitstring can have, and
    /// `OutOfMemory` if the host has no memory. The owner comes back.
    pub fn from_owner<T>(owner: T, account: &Account) -> Result<Buffer, (AllocError, T)>
    where
        T: AsRef<[u8]> + Send + Sync + 'static,
    {
        let owner = match uninit_box::<T>() {
            Ok(memory) => NonNull::from(Box::leak(Box::write(memory, owner))),
            Err(error) => return Err((error, owner)),
        };
        let boxed = HostBox(owner);
        // SAFETY: the owner is alive, and nothing else touches it until it is dropped, so this
        // borrow lasts as long as the buffer.
        let bytes = T::as_ref(unsafe { owner.as_ref() });
        match Blank::new(account, Bytes(bytes.len()), Bytes(size_of::<T>())) {
            Ok(blank) => {
                Ok(blank.fill(bytes.as_ptr(), bytes.len(), Content::Owner { _owner: boxed }))
            }
            Err(error) => {
                std::mem::forget(boxed);
                // SAFETY: the box has no other owner now, and the borrow has ended.
                Err((error, *unsafe { Box::from_raw(owner.as_ptr()) }))
            }
        }
    }

    /// Holds `value` as a resource, charging the `bytes` that the host declares, and lists it in
    /// `registry` under `number`.
    ///
    /// # Errors
    /// `LimitExceeded` for the account's limit or more bytes than a bitstring can have, and
    /// `OutOfMemory` if the host has no memory. The value comes back.
    pub fn from_value<T: Any + Send + Sync>(
        value: T,
        bytes: usize,
        number: u64,
        registry: &Registry,
        account: &Account,
    ) -> Result<Buffer, (AllocError, T)> {
        let prepare = || {
            let blank = Blank::new(account, Bytes(bytes), Bytes(size_of::<T>()) + Registry::ENTRY)?;
            Ok((blank, uninit_box::<T>()?, registry.vacancy()?))
        };
        let (blank, memory, vacancy) = match prepare() {
            Ok(all) => all,
            Err(error) => return Err((error, value)),
        };
        let value = HostBox(NonNull::<T>::from(Box::leak(Box::write(memory, value))));
        let content = Content::Resource { value, number, registry: registry.clone() };
        let buffer = blank.fill(ptr::dangling(), 0, content);
        vacancy.insert(number, &buffer);
        Ok(buffer)
    }

    /// A buffer that starts with `parts`, joined. Its [`as_bytes`](Self::as_bytes) are empty: only
    /// cells view it.
    pub(crate) fn joining(
        parts: &[Bits<'_>],
        room: Room,
        account: &Account,
    ) -> Result<Buffer, AllocError> {
        let size = room.size.max(parts.iter().map(|part| part.length()).sum::<BitCount>().bytes());
        let blank = Blank::new(account, size, Bytes(0))?;
        let allocate = if room.cached { ByteBuffer::with_capacity } else { ByteBuffer::uncached };
        let reserved = room.reserves.then(|| spare::reserve(size, room.cached)).flatten();
        let memory = reserved.map_or_else(|| allocate(size.0), Ok)?;
        let mut offset = 0;
        for part in parts {
            // SAFETY: the new memory holds all the parts, and each follows written bits.
            unsafe { part.write(memory.as_raw(), offset) };
            offset += part.bit_len();
        }
        Ok(blank.fill_with_bytes(memory))
    }
}
