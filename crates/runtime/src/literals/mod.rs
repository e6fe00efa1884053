//! Constants that are built once, and that every process of a runtime may point to.

mod load;

use std::fmt;

use heap_gc::Sharing;
use term_abi::Word;

use crate::error::Result;
use crate::heap::{Heap, IntoTerm, ToTerm};
use crate::runtime::Runtime;
use crate::term::Term;

/// A constant of one runtime, outside any scope. It becomes a term after one comparison, and no
/// collection or message ever copies it.
///
/// ```
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let primes = runtime.spawn()?.enter(|scope| scope.literal([2, 3, 5]))?;
/// runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
///     let term = scope.term(primes)?;
///     assert_eq!((term.to_string(), scope.message(term)?.words()), ("[2,3,5]".into(), 0));
///     Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    pub(crate) runtime: usize,
    pub(crate) word: Word,
}

/// The constants of one module, by number.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let mut process = runtime.spawn()?;
/// let table = process.enter(|scope| scope.literals(&[scope.term(2.5)?, scope.term("pi")?]))?;
/// assert_eq!(runtime.spawn()?.enter(|scope| scope.term(table.get(0).unwrap())?.to()), Ok(2.5));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Literals {
    /// A literal tuple.
    tuple: Word,
    runtime: Runtime,
}

impl Literals {
    /// The number of constants.
    pub fn len(&self) -> usize {
        self.as_words().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.as_words().is_empty()
    }

    /// The constant with this number, from 0.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Literal> {
        Some(Literal { runtime: self.runtime.0.id, word: *self.as_words().get(index)? })
    }

    /// The constants as words, for generated code. They stay at this address while the runtime lives.
    #[inline]
    pub fn as_words(&self) -> &[Word] {
        // SAFETY: the runtime keeps the literal, and is borrowed for as long as the result.
        Term::to_words(unsafe { Term::from_word(self.tuple) }.as_tuple().unwrap_or_default())
    }

    /// The runtime that they belong to.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }
}

impl<'h> Heap<'h> {
    /// Copies a term, with its sharing, to where it stays until the runtime ends.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a term over the size limit of a
    /// message.
    pub fn literal(&self, term: impl IntoTerm<'h>) -> Result<Literal> {
        let (term, core) = (self.term(term)?, self.core());
        // SAFETY: nothing runs between sizing the term and copying it into its own host's area.
        let word =
            unsafe { self.plan(term, Sharing::Keep).and_then(|plan| core.literals.add(plan)) };
        Ok(Literal { runtime: core.id, word: word.map_err(|error| self.refused(error))? })
    }

    /// Makes a [`literal`](Self::literal) of each term: of all, or after an error of none.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also if the terms together are over the size
    /// limit of a message.
    pub fn literals(&self, terms: &[Term<'h>]) -> Result<Literals> {
        let tuple = self.literal(self.tuple(terms)?)?.word;
        Ok(Literals { tuple, runtime: self.runtime().clone() })
    }
}

impl<'h> IntoTerm<'h> for Literal {
    #[inline]
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.check_owner(self.runtime)?;
        // SAFETY: a literal is a term of every heap of its runtime.
        Ok(unsafe { Term::from_word(self.word) })
    }
}

impl<'h> ToTerm<'h> for Literal {
    #[inline]
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.term(*self)
    }
}

impl fmt::Debug for Literals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Literals({} constants)", self.len())
    }
}
