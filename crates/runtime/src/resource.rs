//! Rust values held by references.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

use heap_blocks::{Charge, Limit};
use off_heap::{Buffer, MAX_BYTES};

use crate::error::{Error, Rejected, Result};
use crate::heap::{Heap, IntoTerm, ToTerm};
use crate::runtime::Runtime;
use crate::tables::references::next_reference;
use crate::term::Term;
use crate::term::read::FromTerm;

/// A Rust value that terms can hold, as a reference. Clones and terms share the value, which is
/// dropped exactly once, on the thread that lets go last. So it must be `Send + Sync + 'static`:
///
/// ```compile_fail,E0277
/// let runtime = runtime::Runtime::new(Default::default()).unwrap();
/// runtime.resource(std::rc::Rc::new(1), 0).unwrap();
/// ```
///
/// A term gives it back only as its own type:
///
/// ```
/// use runtime::{Resource, Runtime};
///
/// let runtime = Runtime::new(Default::default())?;
/// let name = runtime.resource(String::from("socket"), 64)?;
/// let message = runtime.message(|heap| heap.term(name))?;
/// assert_eq!(*message.read(|term| term.to::<Resource<String>>())?, "socket");
/// assert!(message.read(|term| term.to::<Resource<u8>>()).is_err());
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct Resource<T> {
    buffer: Buffer,
    /// Points into `buffer`.
    value: NonNull<T>,
}

// SAFETY: it is a shared owner of a `T`, like an `Arc<T>`.
unsafe impl<T: Send + Sync> Send for Resource<T> {}
// SAFETY: a shared one gives out only `&T` and further owners.
unsafe impl<T: Send + Sync> Sync for Resource<T> {}

impl<T: Any> Resource<T> {
    fn of(buffer: Buffer) -> Option<Resource<T>> {
        let value = NonNull::from(buffer.handle()?.1.downcast_ref::<T>()?);
        Some(Resource { buffer, value })
    }
}

impl<T> Resource<T> {
    /// Keeps the resource out of the budget of each process that takes it up from now on. The runtime
    /// is still charged, once. It is not a method, as that would hide one of `T`'s.
    pub fn charge_runtime_alone(this: &Resource<T>) {
        this.buffer.charge_account_alone();
    }
}

/// An array of atomic integers, for a [`Resource`]. See [`Runtime::atomics`].
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// use std::sync::atomic::Ordering::Relaxed;
///
/// let counters = runtime.atomics(2)?;
/// let message = runtime.message(|heap| heap.term(&counters))?;
/// message.read(|term| term.to::<runtime::Resource<runtime::Atomics>>())?[1].fetch_add(5, Relaxed);
/// assert_eq!(counters[1].load(Relaxed), 5);
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Atomics(Vec<AtomicU64>);

impl Runtime {
    /// Makes `value` a resource with a new reference number. Each process that holds it is charged
    /// the `bytes` that you declare, so that holding many causes a collection.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also if `bytes` is more than a bitstring can
    /// have. The value comes back.
    pub fn resource<T: Any + Send + Sync>(
        &self,
        value: T,
        bytes: usize,
    ) -> Result<Resource<T>, Rejected<T>> {
        let buffer =
            Buffer::from_value(value, bytes, next_reference(), &self.0.resources, self.account());
        Ok(Resource::of(buffer.map_err(Rejected::new)?).expect("the buffer was made from a `T`"))
    }

    /// A resource of `len` atomic integers, all 0.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also if they take more bytes than a bitstring
    /// can have.
    pub fn atomics(&self, len: usize) -> Result<Resource<Atomics>> {
        let bytes = len.saturating_mul(size_of::<AtomicU64>());
        Limit::BinaryBytes.check(bytes, MAX_BYTES)?;
        drop(Charge::new(self.account(), bytes)?);
        let mut atomics = Vec::new();
        atomics.try_reserve_exact(len)?;
        atomics.resize_with(len, AtomicU64::default);
        Ok(self.resource(Atomics(atomics), bytes)?)
    }
}

impl<'h> Heap<'h> {
    /// The reference with this number, holding its resource if that is still alive.
    ///
    /// Numbers can be guessed, so use this only for ones from a source that may have any resource.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    pub fn resource_from_number(&self, number: u64) -> Result<Term<'h>> {
        match self.core().resources.get(number) {
            Some(buffer) => self.hold(&buffer),
            None => self.reference_from_number(number),
        }
    }

    fn hold(&self, buffer: &Buffer) -> Result<Term<'h>> {
        Error::check_owner(buffer.account() == self.runtime().account())?;
        let word = self.gc.with(|gc| gc.handle(buffer))?;
        // SAFETY: this heap has just made the cell.
        Ok(unsafe { Term::from_word(word) })
    }
}

impl<'h, T> ToTerm<'h> for Resource<T> {
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.hold(&self.buffer)
    }
}

impl<'h, T> IntoTerm<'h> for Resource<T> {
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.hold(&self.buffer)
    }
}

impl<T: Any> FromTerm<'_> for Resource<T> {
    fn from_term(term: Term<'_>) -> Result<Resource<T>> {
        let resource = term.buffer().and_then(|(buffer, _)| Resource::of(buffer));
        resource.ok_or(Error::expected("a reference that holds this type of resource"))
    }
}

impl<T> Clone for Resource<T> {
    fn clone(&self) -> Resource<T> {
        Resource { buffer: self.buffer.clone(), value: self.value }
    }
}

impl<T> Deref for Resource<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the buffer keeps the value alive and in place, and it is only ever shared.
        unsafe { self.value.as_ref() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Resource<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Resource").field(&**self).finish()
    }
}

impl Deref for Atomics {
    type Target = [AtomicU64];

    #[inline]
    fn deref(&self) -> &[AtomicU64] {
        &self.0
    }
}
