//! How a collection learns what an object refers to.

use std::fmt;
use std::num::NonZeroU64;

use crate::key::Key;
use crate::objects::{AnyObjects, holds, place};
use crate::slots::Slots;
use crate::stores::StoreList;
use crate::waiters::{Place, Waiters};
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
    waiters: Waiters,
}

/// What marking found.
pub(crate) struct Marked {
    pub(crate) root_bytes: usize,
    /// What the marked objects own.
    pub(crate) owned_bytes: usize,
    pub(crate) waiters: Waiters,
}

impl<'heap> Tracer<'heap> {
    pub(crate) fn new(stores: &'heap StoreList, arenas: &'heap mut [Slots]) -> Tracer<'heap> {
        arenas.iter_mut().for_each(Slots::unmark);
        Tracer { stores, arenas, scanned_bytes: 0, waiters: Waiters::default() }
    }

    #[inline(always)]
    pub(crate) fn scan(&mut self, bytes: usize) {
        self.scanned_bytes = self.scanned_bytes.wrapping_add(bytes);
    }

    /// Marks all that the roots so far lead to. `trace_pending` shortens the work list of one arena.
    pub(crate) fn finish<E>(
        mut self,
        mut trace_pending: impl FnMut(usize, &dyn AnyObjects, &mut Self) -> Result<usize, E>,
    ) -> Result<Marked, E> {
        let (root_bytes, mut owned_bytes, mut traced) = (self.scanned_bytes, 0usize, true);
        while std::mem::take(&mut traced) {
            for (arena, objects) in self.stores.iter().enumerate() {
                while self.arenas[arena].has_work() {
                    let found = trace_pending(arena, objects, &mut self)?;
                    (owned_bytes, traced) = (owned_bytes.saturating_add(found), true);
                }
            }
        }
        Ok(Marked { root_bytes, owned_bytes, waiters: self.waiters })
    }

    /// Has an entry of `container` wait until `key` is traced, and says whether it does. With no memory
    /// for that, the entry counts as alive until a later collection.
    pub(crate) fn wait_for<K: 'static>(&mut self, key: Key, container: Place) -> bool {
        let is_marked = self.stores.get::<K>().is_some_and(|(arena, objects)| {
            let slots = &self.arenas[arena];
            place(objects, slots, key)
                .is_some_and(|index| slots.is_marked(index) && holds(objects, index, key))
        });
        !is_marked && self.waiters.add(key, container)
    }

    #[inline]
    pub(crate) fn has_waiters(&self) -> bool {
        !self.waiters.is_empty()
    }

    /// Traces the entries that wait for `key`, and returns the bytes that they own.
    #[cold]
    #[inline(never)]
    pub(crate) fn wake(&mut self, key: Key) -> usize {
        let mut owned_bytes = 0usize;
        while self.has_waiters()
            && let Some(Place { arena, index }) = self.waiters.wake(key)
        {
            owned_bytes =
                owned_bytes.saturating_add(self.stores.at(arena).key_reached(index, key, self));
        }
        owned_bytes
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
    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.scan(size_of_val(self.0));
        for key in self.0.iter().copied().filter_map(NonZeroU64::new).map(Key) {
            for (slots, objects) in tracer.arenas.iter_mut().zip(tracer.stores.iter()) {
                if slots.mark(key, |index| objects.holds(index, key)) {
                    break;
                }
            }
        }
    }
}
