//! How a collection learns what an object refers to.

use std::fmt;
use std::num::NonZeroU64;

use crate::key::Key;
use crate::objects::holds;
use crate::slots::Slots;
use crate::stores::StoreList;
use crate::{Handle, Weak};

/// A type that can tell a collection which handles it holds. Objects and roots both need it.
///
/// [`impl_trace!`](crate::impl_trace) writes it for a struct or an enum. It is safe to get wrong:
/// a handle that is left out goes stale, and using it is an error.
///
/// ```
/// use slot_arena::{Handle, Trace, Tracer};
///
/// struct Image {
///     pixels: Vec<u32>,
///     thumbnail: Option<Handle<Image>>,
/// }
///
/// impl Trace for Image {
///     fn trace(&self, tracer: &mut Tracer<'_>) {
///         self.thumbnail.trace(tracer);
///     }
///
///     fn owned_bytes(&self) -> usize {
///         self.pixels.capacity() * size_of::<u32>()
///     }
/// }
/// ```
pub trait Trace {
    /// Calls `trace` on each part that may hold a handle.
    fn trace(&self, tracer: &mut Tracer<'_>);

    /// The memory that this owns beyond its own size, such as a `Vec`'s elements. It counts
    /// towards collections and the limit, and is asked for again at each collection.
    #[inline]
    fn owned_bytes(&self) -> usize {
        0
    }
}

/// The state of a collection while it marks, which [`Trace::trace`] passes on.
pub struct Tracer<'heap> {
    stores: &'heap StoreList,
    arenas: &'heap mut [Slots],
    /// The bytes that were looked through, other than handles that led to a new object.
    scanned_bytes: usize,
}

impl<'heap> Tracer<'heap> {
    pub(crate) fn new(stores: &'heap StoreList, arenas: &'heap mut [Slots]) -> Tracer<'heap> {
        arenas.iter_mut().for_each(Slots::unmark);
        Tracer { stores, arenas, scanned_bytes: 0 }
    }

    #[inline(always)]
    pub(crate) fn scan(&mut self, bytes: usize) {
        self.scanned_bytes = self.scanned_bytes.wrapping_add(bytes);
    }

    pub(crate) fn scanned_bytes(&self) -> usize {
        self.scanned_bytes
    }

    pub(crate) fn has_work(&self, arena: usize) -> bool {
        self.arenas[arena].has_work()
    }

    #[inline]
    pub(crate) fn pop_work(&mut self, arena: usize) -> Option<usize> {
        self.arenas[arena].pop_work()
    }
}

impl fmt::Debug for Tracer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracer").finish_non_exhaustive()
    }
}

/// Keeps the object alive. A stale handle, or one of another heap, keeps nothing.
impl<T: 'static> Trace for Handle<T> {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        let key = self.key;
        if let Some((arena, objects)) = tracer.stores.get::<T>()
            && !tracer.arenas[arena].mark(key, move |index| holds(objects, index, key))
        {
            tracer.scan(size_of::<Self>());
        }
    }
}

/// Keeps nothing alive.
impl<T> Trace for Weak<T> {
    #[inline]
    fn trace(&self, _: &mut Tracer<'_>) {}
}

/// Words that may be handles, such as an untyped stack. Each that is the
/// [`to_word`](Handle::to_word) of a live object keeps it alive; all others are ignored.
///
/// ```
/// use slot_arena::{Heap, RawWords};
///
/// let mut heap = Heap::new()?;
/// let stack = [7, heap.alloc("kept")?.to_word(), u64::MAX];
/// heap.alloc("lost")?;
/// assert_eq!(heap.collect(&RawWords(&stack)).live_objects, 1);
/// assert_eq!(*heap.get(heap.handle_of::<&str>(stack[1]).unwrap())?, "kept");
/// # Ok::<(), slot_arena::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RawWords<'a>(pub &'a [u64]);

impl Trace for RawWords<'_> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.scan(size_of_val(self.0));
        for key in self.0.iter().copied().filter_map(NonZeroU64::new).map(Key) {
            for (slots, objects) in tracer.arenas.iter_mut().zip(tracer.stores.iter()) {
                slots.mark(key, |index| objects.holds(index, key));
            }
        }
    }
}
