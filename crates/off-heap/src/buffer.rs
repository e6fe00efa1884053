//! The reference-counted storage behind binaries and handles.
//!
//! Invariant: `owners` counts the [`Buffer`] values and the cells that name a header, which is a
//! leaked box. The `len` bytes at `first_byte` never change. Bytes after them are written only
//! through the one cell that has the right to append.

use std::any::Any;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::{fmt, process, slice};

use heap_blocks::{Account, AllocError, ByteBuffer, Charge, Limit, try_box};

use crate::{Bits, Registry, Released};

/// The most bytes in a bitstring: its length in bits, plus a bit offset, must fit a word.
pub const MAX_BYTES: usize = usize::MAX / 8 - 1;

/// Immutable bytes, or a Rust value, shared by any number of heaps and charged to one account.
///
/// A host's owner or value is dropped exactly once, by the thread that lets go last. Drops that
/// it causes in turn are queued, so a chain of any length does not recurse.
pub struct Buffer(NonNull<Header>);

pub(crate) struct Header {
    owners: AtomicUsize,
    first_byte: *const u8,
    len: usize,
    charge: Charge,
    content: Content,
    /// The link in a [`Released`] list, once there is no owner.
    pub(crate) next: AtomicPtr<Header>,
}

enum Content {
    Bytes { _memory: ByteBuffer },
    Vec { _memory: Vec<u8> },
    Owner { _owner: HostBox },
    Handle { value: HostBox, number: u64, registry: Registry },
}

/// A box held by a raw pointer, so that moving it does not disturb pointers into its value.
struct HostBox(NonNull<dyn Any + Send + Sync>);

impl Drop for HostBox {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and this is its one owner.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

// SAFETY: the count is atomic, the bytes in view never change, and host values are `Send + Sync`.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

/// Memory for a header, obtained before anything that a failure must give back is moved.
struct Slot(Box<MaybeUninit<Header>>);

impl Slot {
    fn new() -> Result<Slot, AllocError> {
        uninit_box().map(Slot)
    }

    fn charged(
        account: &Account,
        len: usize,
        capacity: usize,
    ) -> Result<(Slot, Charge), AllocError> {
        Limit::BinaryBytes.check(len, MAX_BYTES)?;
        Ok((Slot::new()?, Charge::new(account, capacity)?))
    }

    fn fill(self, first_byte: *const u8, len: usize, charge: Charge, content: Content) -> Buffer {
        let (owners, next) = (AtomicUsize::new(1), AtomicPtr::default());
        let header = Box::write(self.0, Header { owners, first_byte, len, charge, content, next });
        Buffer(NonNull::from(Box::leak(header)))
    }
}

fn charge_binary(account: &Account, bytes: usize) -> Result<Charge, AllocError> {
    Limit::BinaryBytes.check(bytes, MAX_BYTES)?;
    Charge::new(account, bytes)
}

impl Buffer {
    /// Takes over `bytes` with no copy, charging their capacity. A failure gives them back.
    pub fn from_bytes(
        bytes: ByteBuffer,
        account: &Account,
    ) -> Result<Buffer, (AllocError, ByteBuffer)> {
        match Slot::charged(account, bytes.len(), bytes.capacity()) {
            Ok((slot, charge)) => Ok(slot.fill(
                bytes.as_raw(),
                bytes.len(),
                charge,
                Content::Bytes { _memory: bytes },
            )),
            Err(error) => Err((error, bytes)),
        }
    }

    /// Takes over `bytes` with no copy, charging their capacity. A failure gives them back.
    pub fn from_vec(bytes: Vec<u8>, account: &Account) -> Result<Buffer, (AllocError, Vec<u8>)> {
        match Slot::charged(account, bytes.len(), bytes.capacity()) {
            Ok((slot, charge)) => {
                Ok(slot.fill(bytes.as_ptr(), bytes.len(), charge, Content::Vec { _memory: bytes }))
            }
            Err(error) => Err((error, bytes)),
        }
    }

    /// Boxes `owner`, asks it for its bytes once, and charges their length. A failure gives it back.
    pub fn from_owner<T>(owner: T, account: &Account) -> Result<Buffer, (AllocError, T)>
    where
        T: AsRef<[u8]> + Send + Sync + 'static,
    {
        let (slot, memory) = match Slot::new().and_then(|slot| Ok((slot, uninit_box::<T>()?))) {
            Ok(both) => both,
            Err(error) => return Err((error, owner)),
        };
        let owner = NonNull::from(Box::leak(Box::write(memory, owner)));
        let boxed = HostBox(owner);
        // SAFETY: the owner is alive, and nothing else touches it until it is dropped, so this
        // borrow lasts as long as the buffer.
        let bytes = T::as_ref(unsafe { owner.as_ref() });
        match charge_binary(account, bytes.len()) {
            Ok(charge) => {
                Ok(slot.fill(bytes.as_ptr(), bytes.len(), charge, Content::Owner { _owner: boxed }))
            }
            Err(error) => {
                std::mem::forget(boxed);
                // SAFETY: the box has no other owner now, and the borrow has ended.
                Err((error, *unsafe { Box::from_raw(owner.as_ptr()) }))
            }
        }
    }

    /// Holds `value` for a handle reference, charging the `bytes` that the host declares, and
    /// lists it in `registry` under `number`. A failure gives the value back.
    pub fn from_value<T: Any + Send + Sync>(
        value: T,
        bytes: usize,
        number: u64,
        registry: &Registry,
        account: &Account,
    ) -> Result<Buffer, (AllocError, T)> {
        let prepare = || {
            let charge = charge_binary(account, bytes)?;
            Ok((charge, Slot::new()?, uninit_box::<T>()?, registry.vacancy()?))
        };
        let (charge, slot, memory, vacancy) = match prepare() {
            Ok(all) => all,
            Err(error) => return Err((error, value)),
        };
        let value = HostBox(NonNull::<T>::from(Box::leak(Box::write(memory, value))));
        let content = Content::Handle { value, number, registry: registry.clone() };
        let buffer = slot.fill(ptr::dangling(), 0, charge, content);
        vacancy.insert(number, buffer.0);
        Ok(buffer)
    }

    /// A buffer of `capacity` bytes that starts with `parts`, joined.
    ///
    /// Its [`as_bytes`](Self::as_bytes) are empty: only cells view it.
    pub(crate) fn joining(
        parts: &[Bits<'_>],
        capacity: usize,
        cached: bool,
        account: &Account,
    ) -> Result<Buffer, AllocError> {
        let bits = parts.iter().fold(0usize, |bits, part| bits.saturating_add(part.bit_len()));
        let capacity = capacity.max(bits.div_ceil(8));
        let charge = charge_binary(account, capacity)?;
        let allocate = if cached { ByteBuffer::with_capacity } else { ByteBuffer::uncached };
        let (memory, slot) = (allocate(capacity)?, Slot::new()?);
        let mut offset = 0;
        for part in parts {
            // SAFETY: the new memory holds all the parts, and each follows written bits.
            unsafe { part.write(memory.as_raw(), offset) };
            offset += part.bit_len();
        }
        Ok(slot.fill(memory.as_raw(), 0, charge, Content::Bytes { _memory: memory }))
    }

    /// The bytes that the buffer was made from. A handle has none, and nor has a buffer that
    /// [`cell::write_joined`](crate::cell::write_joined) made, which only cells view.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: those bytes are written, never change, and live as long as the header.
        unsafe { slice::from_raw_parts(self.first_byte(), self.header().len) }
    }

    /// The number and value of a handle.
    #[inline]
    pub fn handle(&self) -> Option<(u64, &(dyn Any + Send + Sync))> {
        self.header().handle()
    }

    /// The bytes charged: the capacity of a binary, or the declared size of a handle.
    #[inline]
    pub fn charged_bytes(&self) -> usize {
        self.header().charge.bytes()
    }

    /// The account that is charged.
    #[inline]
    pub fn account(&self) -> &Account {
        self.header().charge.account()
    }

    #[inline]
    pub(crate) fn first_byte(&self) -> *const u8 {
        self.header().first_byte
    }

    #[inline]
    pub(crate) fn is_unique(&self) -> bool {
        self.header().owners.load(Acquire) == 1
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: the header lives while it has an owner.
        unsafe { self.0.as_ref() }
    }

    /// Passes this count to whatever keeps the address.
    #[inline]
    pub(crate) fn into_address(self) -> usize {
        ManuallyDrop::new(self).0.as_ptr().expose_provenance()
    }

    /// Borrows the count that a cell holds.
    ///
    /// # Safety
    /// `address` came from [`into_address`](Self::into_address), and its count is still held.
    #[inline]
    pub(crate) unsafe fn at(address: usize) -> ManuallyDrop<Buffer> {
        // SAFETY: a header's address is not null.
        let header = unsafe { NonNull::new_unchecked(ptr::with_exposed_provenance_mut(address)) };
        ManuallyDrop::new(Buffer(header))
    }

    /// A new owner, unless the last one has gone.
    ///
    /// # Safety
    /// The header is not freed during the call.
    pub(crate) unsafe fn upgrade(header: NonNull<Header>) -> Option<Buffer> {
        // SAFETY: the caller's promise. Only the count is touched.
        let owners = unsafe { &(*header.as_ptr()).owners };
        let add = |count| (1..isize::MAX as usize).contains(&count).then(|| count + 1);
        owners.fetch_update(Acquire, Relaxed, add).ok().map(|_| Buffer(header))
    }

    /// Gives up this count, leaving the freeing, if it was the last, to `released`.
    #[inline]
    pub(crate) fn release_into(self, released: &mut Released) {
        let this = ManuallyDrop::new(self);
        if this.header().owners.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: the header has no owner left, and the registry cannot make one.
            unsafe { released.push(this.0) };
        }
    }
}

impl Header {
    /// # Safety
    /// The header has no owner, and this is the only call for it.
    pub(crate) unsafe fn free(header: NonNull<Header>) {
        // SAFETY: the registry reads the count only under its lock, so after the entry has gone
        // nothing else can reach the header.
        unsafe {
            if let Content::Handle { number, registry, .. } = &header.as_ref().content {
                registry.remove(*number, header);
            }
            drop(Box::from_raw(header.as_ptr()));
        }
    }

    /// Whether freeing it runs no host code.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.content, Content::Bytes { .. } | Content::Vec { .. })
    }

    #[inline]
    pub(crate) fn handle(&self) -> Option<(u64, &(dyn Any + Send + Sync))> {
        let Content::Handle { value, number, .. } = &self.content else { return None };
        // SAFETY: the value lives as long as the header, and is only ever shared.
        Some((*number, unsafe { value.0.as_ref() }))
    }
}

fn uninit_box<T>() -> Result<Box<MaybeUninit<T>>, AllocError> {
    try_box(MaybeUninit::uninit())
}

impl Clone for Buffer {
    #[inline]
    fn clone(&self) -> Buffer {
        // Only billions of forgotten clones get here. Wrapping would free a buffer in use.
        if self.header().owners.fetch_add(1, Relaxed) > isize::MAX as usize {
            process::abort();
        }
        Buffer(self.0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        Buffer(self.0).release_into(&mut Released::new());
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes)", self.charged_bytes())
    }
}
