//! The heap that terms are built in.
//!
//! Invariant: the collector's heap and the tokens are borrowed only for the length of one call into
//! a lower crate, which calls no iterator or conversion of the user's. So `&self` is enough to
//! allocate, and an iterator may allocate while a constructor runs it. Nothing replaces either.

pub(crate) mod bitstrings;
mod compound;
mod convert;
mod copy;
mod handles;
mod integers;
pub(crate) mod iterators;
mod leaves;
pub(crate) mod table_budget;
mod write;

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use heap_blocks::units::Bytes;
use heap_gc::{Corruption, HeapOptions};
use map_tree::Tokens;
use term_abi::{FrameState, Word};

use crate::confined::Confined;
use crate::error::{Error, Result};
use crate::heap::table_budget::TableBudget;
use crate::runtime::{Core, Runtime};
use crate::term::{Brand, Term};

/// Builds terms. A [`Scope`](crate::Scope) dereferences to one, and so a function that only builds
/// terms takes a `&Heap<'h>`.
///
/// Allocating never moves anything. A constructor that fails has published nothing and kept no
/// memory. If memory was the cause it has asked for a full collection, so it is worth trying again after
/// a safepoint.
///
/// ```
/// use runtime::{Heap, Result, Term};
///
/// fn reply<'h>(heap: &Heap<'h>, body: &[u8]) -> Result<Term<'h>> {
///     heap.tuple(&[Term::OK, heap.binary(body)?])
/// }
///
/// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let text = process.enter(|scope| reply(scope, &[1, 2]).map(|reply| reply.to_string()))?;
/// assert_eq!(text, "{ok,<<1,2>>}");
/// # Ok::<(), runtime::Error>(())
/// ```
#[repr(C)]
pub struct Heap<'h> {
    /// First, because it starts with the `FrameState`.
    pub(crate) gc: Confined<heap_gc::Heap>,
    pub(crate) tokens: Confined<Tokens>,
    pub(crate) tables: Confined<TableBudget>,
    /// After `gc`, whose cells name the runtime's atoms and literals until they are dropped.
    runtime: Runtime,
    /// Some words of an area are lent mutably to the user's code, so nothing may read a whole area.
    has_lent_words: Cell<bool>,
    brand: Brand<'h>,
}

/// A Rust value that can become a term.
///
/// | Rust | Term |
/// |---|---|
/// | Integers, `char` | integer |
/// | `f32`, `f64` | float, if finite |
/// | `bool` | `true`, `false` |
/// | `&str`, `String`, [`Bits`](crate::Bits), [`Binary`](crate::Binary), `bytes::Bytes` | binary |
/// | Slices, arrays, `Vec` (of `u8` too) | list. Bytes are also read from a binary, and `&[u8]` only so |
/// | `HashMap`, `BTreeMap` | map |
/// | `Option<T>` | `nil`, or as `T`. `undefined` is read as `None` too |
/// | `&Result<T, E>` | `{ok, T}`, `{error, E}` |
/// | `&T` and `Box<T>`, where `T` is [`ToTerm`] | as `T` |
/// | Tuples of up to 12 | tuple |
/// | [`Atom`](crate::Atom), [`Pid`](crate::Pid), [`Literal`](crate::Literal) and other handles | what they name |
/// | [`Map`](crate::Map), [`Fun`](crate::Fun), [`Reference`](crate::Reference) and the other parts of a [`View`](crate::View) | themselves |
/// | [`Result<T>`] | as `T`, or the error |
///
/// ```
/// use runtime::{Heap, IntoTerm, Result, Term};
///
/// struct Point(i32, i32);
///
/// impl<'h> IntoTerm<'h> for Point {
///     fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
///         heap.term((heap.atom("point"), self.0, self.1))
///     }
/// }
///
/// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// let text = process.enter(|scope| scope.term([Point(1, 2)]).map(|path| path.to_string()))?;
/// assert_eq!(text, "[{point,1,2}]");
/// # Ok::<(), runtime::Error>(())
/// ```
pub trait IntoTerm<'h> {
    /// Builds the term in `heap`.
    ///
    /// # Errors
    /// `NotFinite` for a float that is NaN or infinite, `WrongOwner` for a handle of another
    /// runtime, the error that a `Result` holds, or a [memory error](crate::Error#memory-errors).
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>>;
}

/// A Rust value that can become a term while it is only borrowed, which makes `&T` [`IntoTerm`].
/// All the types of that table have it, and the fields of a derived type need it.
///
/// ```
/// use runtime::{Heap, Result, Term, ToTerm};
///
/// struct Seconds(u32);
///
/// impl<'h> ToTerm<'h> for Seconds {
///     fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
///         heap.term((heap.atom("second")?, self.0))
///     }
/// }
///
/// let waits = vec![Some(Seconds(3)), None];
/// let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// assert_eq!(process.enter(|scope| scope.term(&waits).map(|it| it.to_string()))?, "[{second,3},nil]");
/// # Ok::<(), runtime::Error>(())
/// ```
pub trait ToTerm<'h> {
    /// Builds the term in `heap`.
    ///
    /// # Errors
    /// Those of [`IntoTerm::into_term`].
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>>;
}

impl<'h> Heap<'h> {
    /// # Safety
    /// No code that can name another heap branded `'h` gets this one under that brand.
    #[inline]
    pub(crate) unsafe fn new(runtime: &Runtime, options: HeapOptions) -> Heap<'h> {
        let mut gc = heap_gc::Heap::new(runtime.account(), options);
        // SAFETY: the identity is not one of the heap's own fields.
        unsafe { gc.frame_state_mut().runtime_id = runtime.0.id };
        let (gc, tokens) = (Confined::new(gc), Confined::new(Tokens::new()));
        Heap {
            gc,
            tokens,
            tables: Confined::new(TableBudget::UNLIMITED),
            runtime: runtime.clone(),
            has_lent_words: Cell::new(false),
            brand: PhantomData,
        }
    }

    /// Lends `build` a heap of no process, which lasts for the call.
    pub(crate) fn temporary<R>(
        runtime: &Runtime,
        options: HeapOptions,
        build: impl for<'t> FnOnce(&Heap<'t>) -> R,
    ) -> R {
        // SAFETY: the closure accepts every brand, so it cannot tell that this one is any other heap's.
        build(&unsafe { Heap::new(runtime, options) })
    }

    /// The runtime that the heap belongs to.
    #[inline]
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Converts a Rust value. See [`IntoTerm`] for what becomes what.
    ///
    /// # Errors
    /// `NotFinite` for a float that is NaN or infinite, `WrongOwner` for a handle of another
    /// runtime, the error that a `Result` holds, or a [memory error](crate::Error#memory-errors).
    #[inline(always)]
    pub fn term(&self, value: impl IntoTerm<'h>) -> Result<Term<'h>> {
        value.into_term(self)
    }

    /// Whether a safepoint would collect. This is one load, so an interpreter can ask at every
    /// instruction, and leave the scope only when the answer is yes.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// let mut steps = 0;
    /// while steps < 1000 {
    ///     process.enter(|scope| -> runtime::Result<()> {
    ///         while steps < 1000 && !scope.wants_collection() {
    ///             scope.term((steps, 0.5))?;
    ///             steps += 1;
    ///         }
    ///         Ok(())
    ///     })?;
    ///     process.safepoint();
    /// }
    /// assert!(process.stats().heap.minor_collections > 0);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    #[inline(always)]
    pub fn wants_collection(&self) -> bool {
        self.gc.with(|gc| gc.wants_collection())
    }

    /// Asks for a collection at the next safepoint.
    pub fn request_collection(&self) {
        self.gc.with(|gc| gc.request_collection());
    }

    /// Asks for a full collection at the next safepoint.
    pub fn request_full_sweep(&self) {
        self.gc.with(|gc| gc.request_full_sweep());
    }

    /// Checks `words` against the limits, without allocating. Code that gathers the parts of a
    /// large term elsewhere first can use it to stop early.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// # let mut process = runtime.spawn()?;
    /// process.set_max_heap_bytes(4096);
    /// assert!(process.enter(|scope| scope.check_room(10).is_ok() && scope.check_room(10_000).is_err()));
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `LimitExceeded` if the words would pass the heap's or the runtime's limit.
    pub fn check_room(&self, words: usize) -> Result<()> {
        Ok(self.gc.with(|gc| gc.check_room(words))?)
    }

    /// The term that a raw word is, after proving that it is one of this heap. That takes time
    /// linear in the size of the heap. No owned update consumes a map that has been admitted.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let pair = scope.term((1, 2))?;
    /// assert_eq!(scope.admit(pair.to_word())?, pair);
    /// assert!(scope.admit(pair.to_word() + size_of::<usize>()).is_err());
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `CorruptHeap` if the word is no term of the heap or reaches a consumed map, or a
    /// [memory error](crate::Error#memory-errors).
    pub fn admit(&self, word: Word) -> Result<Term<'h>> {
        self.check_exactly(word)?;
        // SAFETY: admission has found the word's cell, and all that it reaches, in this heap.
        let term = unsafe { Term::from_word(word) };
        // Generated code may have proved that it holds the only way to this map. An update that changes
        // nothing marks it as having another. A map that is part of a term is never proved so.
        term.as_map().map_or(Ok(term), |map| map.update_many(self, &[]).map(Term::from))
    }

    pub(crate) fn check_quickly(&self, word: Word) -> Result<()> {
        let core = self.host_for_admission(word)?;
        self.gc.with(|gc| gc.admit(word, core)).map_err(Error::CorruptHeap)
    }

    pub(crate) fn check_exactly(&self, word: Word) -> Result<()> {
        let core = self.host_for_admission(word)?;
        Ok(self.gc.with(|gc| gc.admit_exactly(word, core))?)
    }

    /// Admission is the one thing in a scope that reads words which no term leads to.
    fn host_for_admission(&self, word: Word) -> Result<&Core> {
        if self.has_lent_words.get() {
            let cause = "a word that came while an integer was being written";
            return Err(Error::CorruptHeap(Corruption::new(cause, word)));
        }
        Ok(self.core())
    }

    /// # Safety
    /// The borrow ends before anything changes the heap.
    #[inline(always)]
    pub(crate) unsafe fn gc(&self) -> &heap_gc::Heap {
        // SAFETY: only this thread can reach the heap, and it does not change it during the borrow.
        unsafe { &*self.gc.as_ptr() }
    }

    /// # Safety
    /// The borrow ends before anything else uses the heap. It collects only when no term is in use.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    pub(crate) unsafe fn gc_mut(&self) -> &mut heap_gc::Heap {
        // SAFETY: only this thread can reach the heap, and it makes no other use of it meanwhile.
        unsafe { &mut *self.gc.as_ptr() }
    }

    /// # Safety
    /// The borrow ends before anything else uses the tokens.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    pub(crate) unsafe fn tokens(&self) -> &mut Tokens {
        // SAFETY: only this thread can reach the tokens, and it makes no other use of them meanwhile.
        unsafe { &mut *self.tokens.as_ptr() }
    }

    #[inline(always)]
    pub(crate) fn frame(&self) -> *mut FrameState {
        self.gc.as_ptr().cast()
    }

    #[inline(always)]
    pub(crate) fn read_frame<R>(&self, read: impl FnOnce(&FrameState) -> R + Send) -> R {
        self.gc.with(|gc| read(gc.frame_state()))
    }

    #[inline(always)]
    pub(crate) fn core(&self) -> &Core {
        &self.runtime.0
    }

    /// Brings the limit on tables up to date with the table of pins.
    #[inline]
    pub(crate) fn count_pins(&self) {
        self.tables.with_both(&self.gc, |tables, gc| tables.pins = Bytes(gc.pin_table_bytes()));
    }

    /// Refuses a handle that another runtime made.
    #[inline(always)]
    pub(crate) fn check_owner(&self, runtime: usize) -> Result<()> {
        Error::check_owner(self.read_frame(|frame| frame.runtime_id) == runtime)
    }

    /// The heap for as long as its brand.
    #[inline(always)]
    pub(crate) fn for_scope(&self) -> &'h Heap<'h> {
        // SAFETY: nothing that mentions `'h` outlives the closure that was lent the heap.
        unsafe { &*std::ptr::from_ref(self) }
    }

    /// Asks for a full collection if that could cure `error`.
    #[cold]
    pub(crate) fn refused(&self, error: impl Into<Error>) -> Error {
        let error = error.into();
        if error.is_memory() {
            self.request_full_sweep();
        }
        error
    }
}

impl fmt::Debug for Heap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.gc.with(|gc| gc.stats())).finish()
    }
}
