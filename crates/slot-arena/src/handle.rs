//! The names of objects.
//!
//! Invariant: no two objects, in all heaps over the life of the program, get equal handles.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;

const ARENA_BITS: u32 = 8;
pub(crate) const MAX_ARENAS: usize = 1 << ARENA_BITS;

/// A slot's generation, in 24 bits and never 0, above the number of its arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stamp(NonZeroU32);

impl Stamp {
    pub(crate) fn new(generation: u32, arena: u8) -> Option<Stamp> {
        let shifted = NonZeroU32::new(generation.checked_mul(1 << ARENA_BITS)?)?;
        Some(Stamp(shifted | u32::from(arena)))
    }

    #[inline]
    pub(crate) fn arena(self) -> usize {
        self.0.get() as usize % MAX_ARENAS
    }

    pub(crate) fn generation(self) -> u32 {
        self.0.get() >> ARENA_BITS
    }

    /// The stamp of the slot's next object, unless the generation would wrap.
    #[inline]
    pub(crate) fn next(self) -> Option<Stamp> {
        self.0.checked_add(1 << ARENA_BITS).map(Stamp)
    }
}

/// Names one object among all that a heap ever holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub(crate) index: u32,
    pub(crate) stamp: Stamp,
}

impl Key {
    #[inline]
    pub(crate) fn from_word(word: u64) -> Option<Key> {
        Some(Key { index: word as u32, stamp: Stamp(NonZeroU32::new((word >> 32) as u32)?) })
    }
}

/// Names an object of type `T` in a [`Heap`](crate::Heap).
///
/// A handle takes 12 bytes, and so does an `Option` of one. It keeps its object alive only if a
/// collection reaches it from the roots. Using it after that, or with another heap, is an error
/// and never gives another object. Handles compare by identity, in an arbitrary order.
pub struct Handle<T> {
    pub(crate) key: Key,
    pub(crate) heap: u32,
    names: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    #[inline]
    pub(crate) fn new(key: Key, heap: u32) -> Handle<T> {
        Handle { key, heap, names: PhantomData }
    }

    /// A handle to the same object that does not keep it alive.
    #[inline]
    pub fn downgrade(self) -> Weak<T> {
        Weak(self)
    }

    /// The handle as a plain number, never 0, for a host that keeps values in untyped words.
    ///
    /// [`RawWords`](crate::RawWords) makes such words roots, and
    /// [`Heap::handle_of`](crate::Heap::handle_of) turns one back. A word says which object of
    /// its heap it names, but not which heap.
    #[inline]
    pub fn to_word(self) -> u64 {
        u64::from(self.key.stamp.0.get()) << 32 | u64::from(self.key.index)
    }

    #[inline]
    fn identity(&self) -> (Key, u32) {
        (self.key, self.heap)
    }
}

/// Names an object without keeping it alive. [`Heap::upgrade`](crate::Heap::upgrade) gives its
/// handle until a collection frees it.
pub struct Weak<T>(pub(crate) Handle<T>);

impl<T> Weak<T> {
    #[inline]
    fn identity(&self) -> (Key, u32) {
        self.0.identity()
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
                self.identity() == other.identity()
            }
        }

        impl<T> Ord for $name<T> {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                self.identity().cmp(&other.identity())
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
                self.identity().0.hash(state);
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (Key { index, stamp }, heap) = self.identity();
                let (name, arena, generation) = (stringify!($name), stamp.arena(), stamp.generation());
                write!(f, "{name}(heap {heap}, arena {arena}, slot {index}, generation {generation})")
            }
        }
    )*};
}

impl_by_identity!(Handle, Weak);

const _: () = assert!(size_of::<Option<Handle<()>>>() == 12);
