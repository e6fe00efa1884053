//! The registers, and the failure beside them.
//!
//! Invariant: those below `live` hold terms of the heap. The rest are never read. `failure` is 0
//! or such a term.

use term_abi::{FrameState, REGISTERS, word};

use crate::error::{Error, Result};
use crate::process::scope::Scope;
use crate::term::Term;

/// The registers of a process. The live ones, from the first, survive a collection. See
/// [`Scope::registers`].
///
/// ```
/// # let mut process = runtime::Runtime::new(Default::default())?.spawn()?;
/// process.enter(|scope| scope.registers().set(1, scope.term([2.5])?))?;
/// process.collect()?;
/// let live = process.enter(|scope| scope.registers().load::<2>().map(|[a, b]| format!("{a} {b}")))?;
/// assert_eq!(live, "[] [2.5]");
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Registers<'h>(&'h Scope<'h>);

impl<'h> Scope<'h> {
    /// The process's registers.
    #[inline(always)]
    pub fn registers(&self) -> Registers<'h> {
        Registers(self.lasting())
    }

    /// Sets or clears the [failure](Self::failure)'s payload.
    #[inline]
    pub fn set_failure(&self, payload: Option<Term<'h>>) {
        self.registers().change(|frame| frame.failure = payload.map_or(0, Term::to_word));
    }
}

impl<'h> Registers<'h> {
    /// How many registers there are.
    pub const COUNT: usize = REGISTERS;

    /// Makes exactly these terms the live registers.
    #[inline(always)]
    pub fn store<const N: usize>(self, terms: [Term<'h>; N]) {
        const { assert!(N <= REGISTERS, "there are not that many registers") };
        self.change(|frame| {
            frame.x[..N].copy_from_slice(Term::to_words(&terms));
            frame.live = N;
        });
    }

    /// The first `N` registers.
    ///
    /// # Errors
    /// `OutOfRange` if fewer are live.
    #[inline(always)]
    pub fn load<const N: usize>(self) -> Result<[Term<'h>; N]> {
        if N > self.live() {
            return Err(Error::OutOfRange { index: N - 1, len: self.live() });
        }
        Ok(self.with_live(|live| std::array::from_fn(|index| live[index])))
    }

    /// A live register.
    ///
    /// # Errors
    /// `OutOfRange` if the register is not live.
    #[inline(always)]
    pub fn get(self, index: usize) -> Result<Term<'h>> {
        Error::check_index(index, self.live())?;
        Ok(self.with_live(|live| live[index]))
    }

    /// Stores a term in a register, which becomes live, as do those below it.
    ///
    /// # Errors
    /// `OutOfRange` unless `index` is below [`COUNT`](Self::COUNT).
    #[inline(always)]
    pub fn set(self, index: usize, term: Term<'h>) -> Result<()> {
        if index >= self.live() {
            self.set_live(index.saturating_add(1))?;
        }
        self.change(|frame| frame.x[index] = term.to_word());
        Ok(())
    }

    /// How many registers are live.
    #[inline(always)]
    pub fn live(self) -> usize {
        self.0.read_frame(|frame| frame.live)
    }

    /// Sets how many registers are live. Those that become live hold `[]`.
    ///
    /// # Errors
    /// `OutOfRange` if `live` is over [`COUNT`](Self::COUNT).
    #[inline]
    pub fn set_live(self, live: usize) -> Result<()> {
        Error::check_index(live.saturating_sub(1), REGISTERS)?;
        self.change(|frame| {
            (frame.live..live).for_each(|index| frame.x[index] = word::NIL);
            frame.live = live;
        });
        Ok(())
    }

    #[inline(always)]
    fn with_live<R>(self, read: impl FnOnce(&[Term<'h>]) -> R) -> R {
        // SAFETY: the live registers exist and hold terms of the heap.
        self.change(|frame| read(unsafe { Term::slice(frame.x.get_unchecked(..frame.live)) }))
    }

    /// Each closure of this module touches only the registers and the failure, and keeps the invariant.
    #[inline(always)]
    fn change<R>(self, change: impl FnOnce(&mut FrameState) -> R) -> R {
        // SAFETY: no closure here uses the heap, so nothing else borrows its frame state meanwhile.
        change(unsafe { &mut *self.0.frame() })
    }
}
