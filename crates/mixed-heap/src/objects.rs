//! The mutable objects, as a section sees them.
//!
//! Invariant: `terms` is the heap of the process that `store` belongs to. Its brand is that of no other,
//! so a `Term<'h>` is a term of that process.

use std::{fmt, ptr};

use runtime::{Error, IntoTerm, Result, Term, raw};
use slot_arena::{Ephemeron, Finalisers, Handle, Trace, WeakMap};

use crate::fields::{Field, Slot, Store};

/// The mutable objects of a [`MixedHeap`](crate::MixedHeap) that has been entered.
///
/// Nothing here collects, so handles and fields in Rust variables need no root until the section ends.
/// A term of one heap cannot be put in a field of another:
///
/// ```compile_fail,E0521
/// # let runtime = runtime::Runtime::new(Default::default()).unwrap();
/// let mut heap = mixed_heap::MixedHeap::new(runtime.spawn().unwrap()).unwrap();
/// let mut other = runtime.spawn().unwrap();
/// heap.enter(|_, objects| other.enter(|scope| objects.field(scope.term((1, 2)))));
/// ```
///
/// Nor can the term of a field outlast the section:
///
/// ```compile_fail,E0521
/// # let runtime = runtime::Runtime::new(Default::default()).unwrap();
/// let mut heap = mixed_heap::MixedHeap::new(runtime.spawn().unwrap()).unwrap();
/// let (field, mut kept) = (heap.enter(|_, objects| objects.field((1, 2))).unwrap(), None);
/// heap.enter(|_, objects| kept = objects.load(field).ok());
/// ```
///
/// Nor can two heaps exchange their objects:
///
/// ```compile_fail,E0521
/// # let runtime = runtime::Runtime::new(Default::default()).unwrap();
/// let [mut a, mut b] = [(); 2].map(|()| mixed_heap::MixedHeap::new(runtime.spawn().unwrap()).unwrap());
/// a.enter(|_, first| b.enter(|_, second| std::mem::swap(first, second)));
/// ```
pub struct Objects<'h> {
    terms: &'h runtime::Heap<'h>,
    store: &'h mut Store,
}

impl<'h> Objects<'h> {
    /// # Safety
    /// The store belongs to the process of `terms`. Both stay borrowed until the result is dropped.
    #[inline(always)]
    pub(crate) unsafe fn new(terms: &runtime::Heap<'h>, store: &mut Store) -> Objects<'h> {
        // SAFETY: no method gives out either reference for longer than it borrows `self`.
        unsafe { Objects { terms: &*ptr::from_ref(terms), store: &mut *ptr::from_mut(store) } }
    }

    /// A new field that holds `term`.
    ///
    /// # Errors
    /// As for [`alloc`](Self::alloc), or that of converting `term`.
    #[inline(always)]
    pub fn field(&mut self, term: impl IntoTerm<'h>) -> Result<Field> {
        let term = self.terms.term(term)?;
        self.reserve::<Slot>(Slot::OWNED_BYTES)?;
        // SAFETY: by its brand the term is of the store's process.
        unsafe { self.store.field(term.to_word()) }
    }

    /// The term in a field.
    ///
    /// # Errors
    /// [`Error::InvalidHandle`] if the field is stale or another heap's.
    #[inline(always)]
    pub fn load(&self, field: Field) -> Result<Term<'h>> {
        // SAFETY: a slot holds a term of the store's process, which every collection has rewritten.
        unsafe { raw::term(self.terms, self.store.load(field)?) }
    }

    /// Makes a field hold another term. This is the one write barrier: a field that gets a term with a
    /// cell is noted for the next minor collection.
    ///
    /// # Errors
    /// As for [`load`](Self::load), or that of converting `term`.
    #[inline(always)]
    pub fn store(&mut self, field: Field, term: impl IntoTerm<'h>) -> Result<()> {
        let term = self.terms.term(term)?;
        // SAFETY: by its brand the term is of the store's process.
        unsafe { self.store.store(field, term.to_word()) }
    }

    /// The handle that a term was made from.
    ///
    /// ```
    /// # let process = runtime::Runtime::new(Default::default())?.spawn()?;
    /// # let mut heap = mixed_heap::MixedHeap::new(process)?;
    /// heap.enter(|scope, objects| {
    ///     let counter = objects.alloc(0u32)?;
    ///     let term = scope.term(counter)?;
    ///     *objects.get_mut(objects.handle::<u32>(term)?)? += 1;
    ///     assert_eq!(objects.get(counter), Ok(&1));
    ///     assert_eq!(objects.handle::<String>(term), Err(runtime::Error::InvalidHandle));
    ///     runtime::Result::<_>::Ok(())
    /// })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::WrongType`] if the term is no object, and [`Error::InvalidHandle`] if it is no `T` of
    /// this heap.
    #[inline(always)]
    pub fn handle<T: 'static>(&self, term: Term<'h>) -> Result<Handle<T>> {
        let number = term.as_object().ok_or(Error::WrongType { expected: "a mutable object" })?;
        self.heap().handle_of(number).ok_or(Error::InvalidHandle)
    }

    /// Adds an object. Its handle converts to a term, as in `scope.term(handle)`.
    ///
    /// # Errors
    /// If memory is refused. `object` is dropped, and it is worth trying again after a safepoint.
    #[inline(always)]
    pub fn alloc<T: Trace + Send + 'static>(&mut self, object: T) -> Result<Handle<T>> {
        self.reserve::<T>(object.owned_bytes())?;
        Ok(self.store.heap.alloc(object)?)
    }

    /// Makes room for one `T` that owns up to `owned_bytes`, so that allocating it next cannot fail.
    ///
    /// # Errors
    /// If memory is refused.
    #[inline(always)]
    pub fn reserve<T: Trace + Send + 'static>(&mut self, owned_bytes: usize) -> Result<()> {
        if self.heap().has_room::<T>(owned_bytes) {
            return Ok(());
        }
        self.store.grow(self.terms, move |heap| heap.reserve::<T>(owned_bytes))
    }

    /// Counts `bytes` that an object is about to grow by. Otherwise only the next collection does.
    ///
    /// # Errors
    /// If that passes a limit.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.store.grow(self.terms, |heap| heap.charge(bytes))
    }

    /// The object that `handle` names.
    ///
    /// # Errors
    /// [`Error::InvalidHandle`] if the handle is stale or another heap's.
    #[inline(always)]
    pub fn get<T: 'static>(&self, handle: Handle<T>) -> Result<&T> {
        Ok(self.heap().get(handle)?)
    }

    /// The object that `handle` names, to change. This has no barrier.
    ///
    /// # Errors
    /// As for [`get`](Self::get).
    #[inline(always)]
    pub fn get_mut<T: 'static>(&mut self, handle: Handle<T>) -> Result<&mut T> {
        Ok(self.store.heap.get_mut(handle)?)
    }

    /// Two different objects at once, to change.
    ///
    /// # Errors
    /// As for [`get`](Self::get), or [`Error::SameObject`].
    #[inline]
    pub fn get_pair_mut<A: 'static, B: 'static>(
        &mut self,
        first: Handle<A>,
        second: Handle<B>,
    ) -> Result<(&mut A, &mut B)> {
        Ok(self.store.heap.get_pair_mut(first, second)?)
    }

    /// A new [`Ephemeron`]. Its value can be a [`Field`].
    ///
    /// # Errors
    /// As for [`alloc`](Self::alloc).
    pub fn ephemeron<K: 'static, V: Trace + Send + 'static>(
        &mut self,
        key: Handle<K>,
        value: V,
    ) -> Result<Handle<Ephemeron<K, V>>> {
        self.store.grow(self.terms, |heap| heap.ephemeron(key, value))
    }

    /// A new, empty [`WeakMap`]. Its values can be [`Field`]s.
    ///
    /// # Errors
    /// As for [`alloc`](Self::alloc).
    pub fn weak_map<K: 'static, V: Trace + Send + 'static>(
        &mut self,
    ) -> Result<Handle<WeakMap<K, V>>> {
        self.store.grow(self.terms, |heap| heap.weak_map())
    }

    /// New [`Finalisers`]. Their notes can be [`Field`]s.
    ///
    /// # Errors
    /// As for [`alloc`](Self::alloc).
    pub fn finalisers<K: 'static, V: Trace + Send + 'static>(
        &mut self,
    ) -> Result<Handle<Finalisers<K, V>>> {
        self.store.grow(self.terms, |heap| heap.finalisers())
    }

    /// The heap of objects, for weak handles, iteration and figures. Each field counts as an object there.
    #[inline(always)]
    pub fn heap(&self) -> &slot_arena::Heap {
        &self.store.heap
    }

    /// Whether a safepoint would collect. An interpreter can ask at every instruction, and leave the
    /// section only when the answer is yes.
    ///
    /// ```
    /// # let process = runtime::Runtime::new(Default::default())?.spawn()?;
    /// # let mut heap = mixed_heap::MixedHeap::new(process)?;
    /// heap.enter(|_, objects| {
    ///     while !objects.wants_collection() {
    ///         objects.alloc(vec![0u8; 100_000])?;
    ///     }
    ///     runtime::Result::<_>::Ok(())
    /// })?;
    /// assert!(heap.safepoint(&()).is_some());
    /// assert_eq!(heap.objects().stats().objects, 0);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.terms.wants_collection() || self.heap().wants_collection()
    }
}

impl fmt::Debug for Objects<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Objects").field(&self.heap().stats()).finish()
    }
}
