//! Keeps the objects of many types in one list. This is all the `unsafe` code of the crate.
//!
//! Invariants: a store's `objects` is an `Objects<T>` for the `T` of its `type_id`; and in a
//! `Stores<Sendable>` every such `T` is `Send`. Only [`Stores::push`] adds a store.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr;

use heap_blocks::{AllocError, try_box};

use crate::Trace;
use crate::objects::{AnyObjects, Objects};

/// Marks a [`Heap`](crate::Heap) that is `Send`, and so takes only objects that are.
#[derive(Debug)]
pub enum Sendable {}

/// Marks a [`Heap`](crate::Heap) that stays on its thread, and so takes any object.
#[derive(Debug)]
pub enum Local {}

/// Says that a heap with this marker can hold a `T`. It cannot be implemented outside this crate.
pub trait Admits<T>: sealed::Admits<T> {}

impl<T: Send> Admits<T> for Sendable {}
impl<T> Admits<T> for Local {}

mod sealed {
    /// Has the parameter too, or a host could admit a type of its own that is not `Send`.
    pub trait Admits<T> {}

    impl<T: Send> Admits<T> for super::Sendable {}
    impl<T> Admits<T> for super::Local {}
}

struct Store {
    type_id: TypeId,
    objects: Box<dyn AnyObjects>,
}

pub(crate) struct Stores<M> {
    stores: Vec<Store>,
    marker: PhantomData<M>,
}

// SAFETY: every store is a `Vec` of a type that `Sendable` admits, which is `Send`.
unsafe impl Send for Stores<Sendable> {}

impl<M> Stores<M> {
    pub(crate) fn new() -> Stores<M> {
        Stores { stores: Vec::new(), marker: PhantomData }
    }

    pub(crate) fn push<T: Trace + 'static>(&mut self) -> Result<(), AllocError>
    where
        M: Admits<T>,
    {
        self.stores.try_reserve(1)?;
        let objects = try_box(Objects::<T>::new())?;
        self.stores.push(Store { type_id: TypeId::of::<T>(), objects });
        Ok(())
    }

    /// The number of the arena for `T`.
    #[inline]
    pub(crate) fn find<T: 'static>(&self) -> Option<usize> {
        self.stores.iter().position(|store| store.type_id == TypeId::of::<T>())
    }

    #[inline]
    pub(crate) fn get<T: 'static>(&self, arena: usize) -> Option<&Objects<T>> {
        let store = self.stores.get(arena).filter(|store| store.type_id == TypeId::of::<T>())?;
        // SAFETY: the type's id says that this is an `Objects<T>`.
        Some(unsafe { &*ptr::from_ref(&*store.objects).cast() })
    }

    #[inline]
    pub(crate) fn get_mut<T: 'static>(&mut self, arena: usize) -> Option<&mut Objects<T>> {
        self.stores.get_mut(arena)?.downcast_mut()
    }

    /// The objects of two different arenas.
    #[inline]
    pub(crate) fn get_pair_mut<A: 'static, B: 'static>(
        &mut self,
        arenas: [usize; 2],
    ) -> Option<(&mut Objects<A>, &mut Objects<B>)> {
        let [first, second] = self.stores.get_disjoint_mut(arenas).ok()?;
        first.downcast_mut().zip(second.downcast_mut())
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &dyn AnyObjects> {
        self.stores.iter().map(|store| &*store.objects)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut (dyn AnyObjects + 'static)> {
        self.stores.iter_mut().map(|store| &mut *store.objects)
    }
}

impl Store {
    #[inline]
    fn downcast_mut<T: 'static>(&mut self) -> Option<&mut Objects<T>> {
        if self.type_id != TypeId::of::<T>() {
            return None;
        }
        // SAFETY: the type's id says that this is an `Objects<T>`.
        Some(unsafe { &mut *ptr::from_mut(&mut *self.objects).cast() })
    }
}
