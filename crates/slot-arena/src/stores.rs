//! Keeps the objects of many types in one list. This is all the `unsafe` code of the crate.
//!
//! Invariants: a store's `objects` is an `Objects<T>` for the `T` of its `type_id`; and in a
//! `Stores<Sendable>` every such `T` is `Send`. Only [`Stores::push`] adds a store.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;

use heap_blocks::{AllocError, try_box};

use crate::objects::{AnyObjects, Objects, Stored};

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

/// The stores of all arenas, which nothing here can add to.
pub(crate) struct StoreList {
    stores: Vec<Store>,
    /// By [`hint_index`], the arena where a type probably is.
    hints: [u8; 256],
}

pub(crate) struct Stores<M> {
    list: StoreList,
    marker: PhantomData<M>,
}

// SAFETY: every store is a `Vec` of a type that `Sendable` admits, which is `Send`.
unsafe impl Send for Stores<Sendable> {}

impl StoreList {
    /// The number of the arena for `T`, and its objects.
    #[inline]
    pub(crate) fn get<T: 'static>(&self) -> Option<(usize, &Objects<T>)> {
        let hint = self.hints[hint_index::<T>()].into();
        let found = |arena| Some((arena, Store::downcast(self.stores.get(arena)?)?));
        found(hint).or_else(|| found(self.search(TypeId::of::<T>())?))
    }

    /// The objects of `T`, unless another type has taken their hint.
    #[inline(always)]
    pub(crate) fn hinted<T: 'static>(&self) -> Option<&Objects<T>> {
        self.stores.get(usize::from(self.hints[hint_index::<T>()]))?.downcast()
    }

    #[inline]
    pub(crate) fn find<T: 'static>(&self) -> Option<usize> {
        self.get::<T>().map(|(arena, _)| arena)
    }

    #[cold]
    fn search(&self, type_id: TypeId) -> Option<usize> {
        self.stores.iter().position(|store| store.type_id == type_id)
    }

    pub(crate) fn at(&self, arena: usize) -> &dyn AnyObjects {
        &*self.stores[arena].objects
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &dyn AnyObjects> {
        self.stores.iter().map(|store| &*store.objects)
    }
}

impl<M> Deref for Stores<M> {
    type Target = StoreList;

    #[inline]
    fn deref(&self) -> &StoreList {
        &self.list
    }
}

impl<M> Stores<M> {
    pub(crate) fn new() -> Stores<M> {
        Stores { list: StoreList { stores: Vec::new(), hints: [0; 256] }, marker: PhantomData }
    }

    pub(crate) fn push<T: Stored>(&mut self) -> Result<(), AllocError>
    where
        M: Admits<T>,
    {
        let StoreList { stores, hints } = &mut self.list;
        stores.try_reserve(1)?;
        let objects = try_box(Objects::<T>::new())?;
        hints[hint_index::<T>()] = stores.len() as u8;
        stores.push(Store { type_id: TypeId::of::<T>(), objects });
        Ok(())
    }

    #[inline]
    pub(crate) fn get_mut<T: 'static>(&mut self) -> Option<(usize, &mut Objects<T>)> {
        let arena = self.find::<T>()?;
        // SAFETY: `find` saw that this store exists, and that its type's id is that of `T`.
        let objects = unsafe {
            &mut *ptr::from_mut(&mut *self.list.stores.get_unchecked_mut(arena).objects).cast()
        };
        Some((arena, objects))
    }

    /// The objects of two different arenas.
    #[inline]
    pub(crate) fn get_pair_mut<A: 'static, B: 'static>(
        &mut self,
        arenas: [usize; 2],
    ) -> Option<(&mut Objects<A>, &mut Objects<B>)> {
        let stores = self.list.stores.get_disjoint_mut(arenas).ok()?;
        let [first, second] = stores.map(|store| -> &mut dyn Any { &mut *store.objects });
        first.downcast_mut().zip(second.downcast_mut())
    }

    pub(crate) fn at_mut(&mut self, arena: usize) -> &mut dyn AnyObjects {
        &mut *self.list.stores[arena].objects
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut (dyn AnyObjects + 'static)> {
        self.list.stores.iter_mut().map(|store| &mut *store.objects)
    }
}

impl Store {
    #[inline]
    fn downcast<T: 'static>(&self) -> Option<&Objects<T>> {
        // SAFETY: the type's id says that this is an `Objects<T>`.
        (self.type_id == TypeId::of::<T>())
            .then(|| unsafe { &*ptr::from_ref(&*self.objects).cast() })
    }
}

/// Eight bits of a type's id, which the optimiser makes a constant.
#[inline]
fn hint_index<T: 'static>() -> usize {
    struct FirstByte(u8);

    impl Hasher for FirstByte {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            self.0 ^= bytes.first().unwrap_or(&0);
        }

        #[inline]
        fn finish(&self) -> u64 {
            self.0.into()
        }
    }

    let mut hasher = FirstByte(0);
    TypeId::of::<T>().hash(&mut hasher);
    hasher.0.into()
}
