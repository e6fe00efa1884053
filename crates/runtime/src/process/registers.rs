//! The registers.
//!
//! Invariant: those below `live` hold terms of the heap. The rest are never read.

use term_abi::{REGISTERS, Word, word};

use crate::error::{Error, Result};
use crate::process::scope::Scope;
use crate::term::Term;

/// The registers of a process. The live ones, from the first, survive a collection. See
/// [`Scope::registers`].
#[derive(Clone, Copy, Debug)]
pub struct Registers<'h>(&'h Scope<'h>);

impl<'h> Scope<'h> {
    /// The process's registers.
    #[inline(always)]
    pub fn registers(&self) -> Registers<'h> {
        Registers(self.lasting())
    }
}

impl<'h> Registers<'h> {
    /// How many registers there are.
    pub const COUNT: usize = REGISTERS;

    /// Makes exactly these terms the live registers.
    #[inline(always)]
    pub fn store<const N: usize>(self, terms: [Term<'h>; N]) {
        const { assert!(N <= REGISTERS, "there are not that many registers") };
        // SAFETY: there are `N` registers, and they are written before they are live.
        unsafe {
            self.first().cast::<[Term<'h>; N]>().write(terms);
            (*self.0.frame()).live = N;
        }
    }

    /// The first `N` registers, which must be live.
    #[inline(always)]
    pub fn load<const N: usize>(self) -> Result<[Term<'h>; N]> {
        if N > self.live() {
            return Err(Error::OutOfRange { index: N - 1, len: self.live() });
        }
        // SAFETY: live registers hold terms.
        Ok(unsafe { self.first().cast::<[Term<'h>; N]>().read() })
    }

    /// A live register.
    #[inline(always)]
    pub fn get(self, index: usize) -> Result<Term<'h>> {
        Error::check_index(index, self.live())?;
        // SAFETY: live registers hold terms.
        Ok(unsafe { Term::from_word(*self.first().add(index)) })
    }

    /// Stores a term in a register, which becomes live, as do those below it.
    #[inline(always)]
    pub fn set(self, index: usize, term: Term<'h>) -> Result<()> {
        if index >= self.live() {
            self.set_live(index.saturating_add(1))?;
        }
        // SAFETY: the register is live.
        unsafe { self.first().add(index).write(term.to_word()) };
        Ok(())
    }

    /// How many registers are live.
    #[inline(always)]
    pub fn live(self) -> usize {
        // SAFETY: the frame state is only read.
        unsafe { (*self.0.frame()).live }
    }

    /// Sets how many registers are live. Those that become live hold `[]`.
    #[inline]
    pub fn set_live(self, live: usize) -> Result<()> {
        Error::check_index(live.saturating_sub(1), REGISTERS)?;
        // SAFETY: the registers exist, and are written before they are live.
        unsafe {
            (self.live()..live).for_each(|index| self.first().add(index).write(word::NIL));
            (*self.0.frame()).live = live;
        }
        Ok(())
    }

    #[inline(always)]
    fn first(self) -> *mut Word {
        // SAFETY: the frame state is alive, and no reference is made.
        unsafe { &raw mut (*self.0.frame()).x }.cast()
    }
}
