//! [`Trace`] for the standard library's types.
//!
//! `Rc` and `Arc` are left out, because tracing through them could loop. An object may still hold
//! one that has no handles inside, as a field that it does not trace.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;

use crate::{Trace, Tracer};

macro_rules! leaves {
    ($($leaf:ty),*) => {$(
        impl Trace for $leaf {
            #[inline]
            fn trace(&self, _: &mut Tracer<'_>) {}
        }
    )*};
}

leaves!((), bool, char, str, f32, f64);
leaves!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl<T: ?Sized> Trace for PhantomData<T> {
    #[inline]
    fn trace(&self, _: &mut Tracer<'_>) {}
}

impl Trace for String {
    #[inline]
    fn trace(&self, _: &mut Tracer<'_>) {}

    #[inline]
    fn owned_bytes(&self) -> usize {
        self.capacity()
    }
}

impl<T: Trace + ?Sized> Trace for &T {
    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        T::trace(self, tracer);
    }
}

impl<T: Trace + ?Sized> Trace for Box<T> {
    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        T::trace(self, tracer);
    }

    #[inline]
    fn owned_bytes(&self) -> usize {
        size_of_val::<T>(self).saturating_add(T::owned_bytes(self))
    }
}

impl<T: Trace + Copy> Trace for Cell<T> {
    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.get().trace(tracer);
    }
}

impl<T: Trace> Trace for Option<T> {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        if let Some(item) = self {
            item.trace(tracer);
        }
    }

    #[inline]
    fn owned_bytes(&self) -> usize {
        self.as_ref().map_or(0, T::owned_bytes)
    }
}

/// Each collection, with the bytes of its own storage. Those of a table or a tree leave out its
/// bookkeeping, which the standard library does not report.
macro_rules! collections {
    ($([$($generics:tt)*] $collection:ty: |$this:ident| $storage:expr, |($($part:ident: $item:ty),*)|;)*) => {$(
        #[allow(unused_parens)]
        impl<$($generics)*> Trace for $collection {
            #[inline]
            fn trace(&self, tracer: &mut Tracer<'_>) {
                tracer.scan(self.iter().len() * size_of::<($($item),*)>());
                self.iter().for_each(|($($part),*)| { $($part.trace(tracer);)* });
            }

            #[inline]
            fn owned_bytes(&self) -> usize {
                let $this = self;
                $this.iter().fold($storage, |bytes: usize, ($($part),*)| {
                    bytes $(.saturating_add($part.owned_bytes()))*
                })
            }
        }
    )*};
}

collections! {
    [T: Trace] [T]: |slice| 0, |(item: T)|;
    [T: Trace, const N: usize] [T; N]: |array| 0, |(item: T)|;
    [T: Trace] Vec<T>: |vec| vec.capacity() * size_of::<T>(), |(item: T)|;
    [T: Trace] VecDeque<T>: |deque| deque.capacity() * size_of::<T>(), |(item: T)|;
    [T: Trace] BTreeSet<T>: |set| set.len() * size_of::<T>(), |(item: T)|;
    [T: Trace, S] HashSet<T, S>: |set| set.capacity() * size_of::<T>(), |(item: T)|;
    [K: Trace, V: Trace] BTreeMap<K, V>: |map| map.len() * size_of::<(K, V)>(), |(key: K, value: V)|;
    [K: Trace, V: Trace, S] HashMap<K, V, S>: |map| map.capacity() * size_of::<(K, V)>(), |(key: K, value: V)|;
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Trace),*> Trace for ($($part,)*) {
            #[inline]
            fn trace(&self, tracer: &mut Tracer<'_>) {
                $(self.$index.trace(tracer);)*
            }

            #[inline]
            fn owned_bytes(&self) -> usize {
                0usize $(.saturating_add(self.$index.owned_bytes()))*
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
