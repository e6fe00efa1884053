//! The branded word.

pub(crate) mod atom;
mod cell;
pub(crate) mod entries;
mod hash;
pub(crate) mod hasher;
pub(crate) mod integer;
mod leaves;
pub(crate) mod list;
pub(crate) mod map;
pub(crate) mod match_cell;
pub(crate) mod order;
mod pairs;
pub(crate) mod parts;
pub(crate) mod place;
mod print;
pub(crate) mod read;
pub(crate) mod shallow;
mod skim;
mod spelling;
pub(crate) mod view;

use std::marker::PhantomData;
use std::slice;

use term_abi::{Word, word};

use crate::tables::identifiers::{Pid, Port};

/// Invariant in `'h`, and neither `Send` nor `Sync`.
pub(crate) type Brand<'h> = PhantomData<*mut &'h ()>;

/// An Erlang term: one word, valid in the scope `'h`.
///
/// `==` is Erlang's `=:=`, `Ord` is the order of map keys, `Hash` is of the content alone, and
/// `Display` prints as `~w` does. They work at any depth, and between terms of different heaps.
/// They panic, or for `Display` fail, only if the host has no memory for their work stack;
/// [`try_eq`](Self::try_eq), [`try_cmp`](Self::try_cmp) and [`try_hash`](Self::try_hash) return that
/// as an error.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let (one, float) = (scope.term(1)?, scope.term(1.0)?);
/// assert!(one != float && one.arithmetic_cmp(float)?.is_eq());
/// assert_eq!(scope.term((one, "a"))?.to::<(u8, &str)>()?, (1, "a"));
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Why a term cannot dangle
///
/// Each scope is a closure that must accept every lifetime `'h`, and a term is invariant in it. So
/// nothing that mentions `'h` can leave the closure, and no two scopes share a brand. Only a
/// [`Heap<'h>`](crate::Heap) makes a `Term<'h>` that is not a constant, and cells move or die only in
/// methods that borrow the process mutably, which the scope is doing already.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Term<'h>(Word, Brand<'h>);

impl<'h> Term<'h> {
    /// `[]`.
    pub const NIL: Term<'h> = Term(word::NIL, PhantomData);
    /// `{}`.
    pub const EMPTY_TUPLE: Term<'h> = Term(word::EMPTY_TUPLE, PhantomData);
    /// The atom `false`.
    pub const FALSE: Term<'h> = Term(word::FALSE, PhantomData);
    /// The atom `true`.
    pub const TRUE: Term<'h> = Term(word::TRUE, PhantomData);
    /// The atom `undefined`.
    pub const UNDEFINED: Term<'h> = Term(word::UNDEFINED, PhantomData);
    /// The atom `ok`.
    pub const OK: Term<'h> = Term(word::OK, PhantomData);
    /// The atom `error`.
    pub const ERROR: Term<'h> = Term(word::ERROR, PhantomData);

    /// # Safety
    /// `word` is a term of the heap branded `'h`, or of a parcel that is borrowed for `'h`.
    #[inline(always)]
    pub(crate) const unsafe fn from_word(word: Word) -> Term<'h> {
        Term(word, PhantomData)
    }

    /// # Safety
    /// Each word is as for [`from_word`](Self::from_word).
    #[inline(always)]
    pub(crate) const unsafe fn slice(words: &[Word]) -> &[Term<'h>] {
        // SAFETY: a term is a transparent word, so both slices have one layout.
        unsafe { slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
    }

    /// The words of some terms.
    #[inline(always)]
    pub(crate) const fn to_words<'a>(terms: &'a [Term<'h>]) -> &'a [Word] {
        // SAFETY: a term is a transparent word, and the result is only read.
        unsafe { slice::from_raw_parts(terms.as_ptr().cast(), terms.len()) }
    }

    /// A pid is only a number, so any runtime's can be read.
    #[inline(always)]
    pub(crate) const fn of_pid(pid: Pid) -> Term<'h> {
        Term(word::pid(pid.0), PhantomData)
    }

    #[inline(always)]
    pub(crate) const fn of_port(port: Port) -> Term<'h> {
        Term(word::port(port.0), PhantomData)
    }

    /// The integer, if it needs no cell: 60 bits with the sign, or 28 on a 32-bit target.
    #[inline(always)]
    pub const fn small(value: i64) -> Option<Term<'h>> {
        if value < word::MIN_SMALL as i64 || value > word::MAX_SMALL as i64 {
            return None;
        }
        Some(Term(word::small(value as isize), PhantomData))
    }

    /// The machine word, as `term-abi` describes it. Equal words are the same term in the same cell.
    #[inline(always)]
    pub const fn to_word(self) -> Word {
        self.0
    }
}

impl From<bool> for Term<'_> {
    #[inline]
    fn from(value: bool) -> Self {
        if value { Term::TRUE } else { Term::FALSE }
    }
}

macro_rules! always_small {
    ($($source:ty),*) => {$(
        impl From<$source> for Term<'_> {
            #[inline]
            fn from(value: $source) -> Self {
                Term(word::small(value as isize), PhantomData)
            }
        }
    )*};
}
always_small!(u8, i8, u16, i16, char);
