//! The names of objects.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use crate::key::Key;

/// Names an object of type `T` in a [`Heap`](crate::Heap).
///
/// A handle takes 8 bytes, and so does an `Option` of one. It keeps its object alive only if a
/// collection reaches it from the roots. Using it after that, or with another heap, is an error
/// and never gives another object. Handles compare by identity, in an arbitrary order.
///
/// ```
/// let mut heap = slot_arena::Heap::new()?;
/// let handle = heap.alloc(1u32)?;
/// assert_eq!(heap.handle_of(handle.to_word()), Some(handle));
/// heap.collect(&());
/// heap.alloc(2u32)?; // it may take the same slot
/// assert_eq!(heap.get(handle), Err(slot_arena::Error::InvalidHandle));
/// # Ok::<(), slot_arena::Error>(())
/// ```
pub struct Handle<T> {
    pub(crate) key: Key,
    names: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    #[inline]
    pub(crate) fn new(key: Key) -> Handle<T> {
        Handle { key, names: PhantomData }
    }

    /// A handle to the same object that does not keep it alive.
    #[inline]
    pub fn downgrade(self) -> Weak<T> {
        Weak(self)
    }

    /// The handle as a plain number, never 0, for a host that keeps values in untyped words.
    ///
    /// [`RawWords`](crate::RawWords) makes such words roots, and
    /// [`Heap::handle_of`](crate::Heap::handle_of) turns one back. All 64 bits are significant.
    #[inline]
    pub fn to_word(self) -> u64 {
        self.key.0.get()
    }

    #[inline]
    fn key(&self) -> Key {
        self.key
    }
}

/// Names an object without keeping it alive. [`Heap::upgrade`](crate::Heap::upgrade) gives its
/// handle until a collection frees it.
///
/// ```
/// let mut heap = slot_arena::Heap::new()?;
/// let handle = heap.alloc("cached")?;
/// let weak = handle.downgrade();
/// assert_eq!(heap.upgrade(weak), Some(handle));
/// heap.collect(&weak);
/// assert_eq!(heap.upgrade(weak), None);
/// # Ok::<(), slot_arena::Error>(())
/// ```
pub struct Weak<T>(pub(crate) Handle<T>);

impl<T> Weak<T> {
    #[inline]
    fn key(&self) -> Key {
        self.0.key
    }
}

/// `derive` would demand each of these traits of `T`.
macro_rules! impl_by_identity {
    ($($name:ident),*) => {$(
        impl<T> Copy for $name<T> {}

        impl<T> Clone for $name<T> {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Eq for $name<T> {}

        impl<T> PartialEq for $name<T> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.key() == other.key()
            }
        }

        impl<T> Ord for $name<T> {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                let order = |key: Key| (key.index(), key.0);
                order(self.key()).cmp(&order(other.key()))
            }
        }

        impl<T> PartialOrd for $name<T> {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl<T> Hash for $name<T> {
            #[inline]
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.key().hash(state);
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (index, generation) = (self.key().index(), self.key().generation());
                write!(f, "{}(slot {index}, generation {generation})", stringify!($name))
            }
        }
    )*};
}

impl_by_identity!(Handle, Weak);

const _: () = assert!(size_of::<Option<Handle<()>>>() == 8);
