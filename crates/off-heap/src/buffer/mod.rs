//! The reference-counted storage behind binaries and resources. This module and its children are
//! the only code that touches a header.
//!
//! Invariant: `owners` counts the [`Buffer`] values and the cells that name a header, which is a
//! leaked box. The `len` bytes at `first_byte` never change. Bytes after them are written only
//! through the one cell that has the right to append.

mod make;
mod registry;
mod release;
mod spare;

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::{fmt, process, slice};

use heap_blocks::units::Bytes;
use heap_blocks::{Account, BufferCharge, ByteBuffer};
pub(crate) use make::Room;
pub use registry::Registry;
pub use release::Released;
pub use spare::Trim;
pub(crate) use spare::{DOUBLES_TO, RESERVES_FROM};

/// Immutable bytes, or a Rust value, shared by any number of heaps and charged to one account.
///
/// The account is charged its size, or half of what the library keeps beside it if that is more.
///
/// A host's owner or value is dropped exactly once, by the thread that lets go last. Drops that
/// it causes in turn are queued, so a chain of any length does not recurse.
///
/// ```
/// let account = heap_blocks::Account::new(None)?;
/// let buffer = off_heap::Buffer::from_vec(vec![7; 1000], &account).map_err(|(error, _)| error)?;
/// let shared = buffer.clone();
/// drop(buffer);
/// assert_eq!((shared.as_bytes()[999], account.used_bytes()), (7, 1000));
/// drop(shared);
/// assert_eq!(account.used_bytes(), 0);
/// # Ok::<(), heap_blocks::AllocError>(())
/// ```
pub struct Buffer(NonNull<Header>);

struct Header {
    owners: AtomicUsize,
    first_byte: *const u8,
    len: usize,
    /// What a heap that holds it is charged.
    size: Bytes,
    charge: BufferCharge,
    account_alone: AtomicBool,
    content: Content,
    /// The link in a [`Released`] list, once there is no owner.
    next: AtomicPtr<Header>,
}

enum Content {
    Bytes { memory: ByteBuffer, seen: spare::Seen },
    Vec { _memory: Vec<u8> },
    Owner { _owner: HostBox },
    Resource { value: HostBox, number: u64, registry: Registry },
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
// SAFETY: through a shared reference a header's atomics are all that changes.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// The bytes that the buffer was made from. A resource has none, and nor has a buffer that
    /// [`cell::write_joined`](crate::cell::write_joined) made, which only cells view.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: those bytes are written, never change, and live as long as the header.
        unsafe { slice::from_raw_parts(self.first_byte(), self.header().len) }
    }

    /// The number and value of a resource.
    #[inline]
    pub fn handle(&self) -> Option<(u64, &(dyn Any + Send + Sync))> {
        let Content::Resource { value, number, .. } = &self.header().content else { return None };
        // SAFETY: the value lives as long as the header, and is only ever shared.
        Some((*number, unsafe { value.0.as_ref() }))
    }

    /// What a heap is charged for holding it: the capacity of a binary, or the declared size of a resource.
    #[inline]
    pub fn charged_bytes(&self) -> usize {
        self.header().size.0
    }

    /// The account that is charged.
    #[inline]
    pub fn account(&self) -> &Account {
        self.header().charge.account()
    }

    /// Keeps the buffer out of the budgets of heaps that take it up from now on, so that many small
    /// heaps can share it. It still counts towards their next collections.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn charge_account_alone(&self) {
        self.header().account_alone.store(true, Relaxed);
    }

    /// Whether [`charge_account_alone`](Self::charge_account_alone) has been called.
    #[inline]
    pub(crate) fn is_charged_to_account_alone(&self) -> bool {
        self.header().account_alone.load(Relaxed)
    }

    #[inline]
    pub(crate) fn first_byte(&self) -> *const u8 {
        self.header().first_byte
    }

    /// If it is 1, all that other owners did is visible.
    #[inline]
    pub(crate) fn owners(&self) -> usize {
        self.header().owners.load(Acquire)
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: the header lives while it has an owner, and this is one.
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

    /// Gives up this count, leaving the freeing, if it was the last, to `released`.
    #[inline]
    pub(crate) fn release_into(self, released: &mut Released) {
        let this = ManuallyDrop::new(self);
        if this.header().owners.fetch_sub(1, AcqRel) == 1 {
            released.push(release::Unowned(this));
        }
    }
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
