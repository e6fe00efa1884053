//! Equality and order. What needs no cell is decided here, in the caller's own code.

use std::cmp::Ordering;

use term_abi::word;

use crate::error::{Error, Result};
use crate::term::Term;
use crate::term::pairs::{equality, order};
use crate::term::shallow::{Numbers, numbered};

const NO_MEMORY: &str = "no memory to compare terms with";

impl Term<'_> {
    /// Erlang's `=:=`, which `==` uses. It is quicker than finding the order.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to walk deep terms with.
    #[inline]
    pub fn try_eq(self, other: Term<'_>) -> Result<bool> {
        // Each value has one form, so an immediate equals only its own word. The tags of a list and
        // a boxed term add up to an immediate's too.
        if self.0 == other.0 || word::is_immediate(self.0 | other.0) {
            return Ok(self.0 == other.0);
        }
        equality(self, other).map(Ordering::is_eq).ok_or(Error::OutOfMemory)
    }

    /// The order of map keys, which `Ord` uses: numbers, atoms, references, funs, ports, pids,
    /// tuples, records, maps, `[]`, lists, bitstrings. Every integer precedes every float.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// let (two, float) = (scope.term(2)?, scope.term(1.5)?);
    /// assert!(two.try_cmp(float)?.is_lt() && two.arithmetic_cmp(float)?.is_gt());
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to walk deep terms with.
    #[inline]
    pub fn try_cmp(self, other: Term<'_>) -> Result<Ordering> {
        self.order(other, Numbers::Exact)
    }

    /// The order of Erlang's `<` and `==`, in which numbers compare by value, except in map keys.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to walk deep terms with.
    #[inline]
    pub fn arithmetic_cmp(self, other: Term<'_>) -> Result<Ordering> {
        self.order(other, Numbers::Arithmetic)
    }

    #[inline(always)]
    fn order(self, other: Term<'_>, numbers: Numbers) -> Result<Ordering> {
        numbered(self, other).or_else(|| order(self, other, numbers)).ok_or(Error::OutOfMemory)
    }
}

impl<'b> PartialEq<Term<'b>> for Term<'_> {
    #[inline]
    fn eq(&self, other: &Term<'b>) -> bool {
        self.try_eq(*other).expect(NO_MEMORY)
    }
}

impl Eq for Term<'_> {}

impl<'b> PartialOrd<Term<'b>> for Term<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Term<'b>) -> Option<Ordering> {
        Some(self.try_cmp(*other).expect(NO_MEMORY))
    }
}

impl Ord for Term<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.try_cmp(*other).expect(NO_MEMORY)
    }
}
