//! The registers.
//!
//! Invariant: those below `live` hold terms of the heap. The rest are never read.

use std::slice;

use term_abi::{REGISTERS, word};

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
        // SAFETY: there are `N` registers, and they hold terms of the heap before they are live.
        unsafe {
            let frame = &mut *self.0.frame();
            frame.x[..N].copy_from_slice(Term::to_words(&terms));
            frame.live = N;
        }
    }

    /// The first `N` registers, which must be live.
    #[inline(always)]
    pub fn load<const N: usize>(self) -> Result<[Term<'h>; N]> {
        if N > self.live() {
            return Err(Error::OutOfRange { index: N - 1, len: self.live() });
        }
        Ok(self.with_live(|live| std::array::from_fn(|index| live[index])))
    }

    /// A live register.
    #[inline(always)]
    pub fn get(self, index: usize) -> Result<Term<'h>> {
        Error::check_index(index, self.live())?;
        Ok(self.with_live(|live| live[index]))
    }

    /// Stores a term in a register, which becomes live, as do those below it.
    #[inline(always)]
    pub fn set(self, index: usize, term: Term<'h>) -> Result<()> {
        if index >= self.live() {
            self.set_live(index.saturating_add(1))?;
        }
        self.with_live(|live| live[index] = term);
        Ok(())
    }

    /// How many registers are live.
    #[inline(always)]
    pub fn live(self) -> usize {
        self.0.read_frame(|frame| frame.live)
    }

    /// Sets how many registers are live. Those that become live hold `[]`.
    #[inline]
    pub fn set_live(self, live: usize) -> Result<()> {
        Error::check_index(live.saturating_sub(1), REGISTERS)?;
        // SAFETY: there are `live` registers, and those that were not live are given a term first.
        unsafe {
            let frame = &mut *self.0.frame();
            (frame.live..live).for_each(|index| frame.x[index] = word::NIL);
            frame.live = live;
        }
        Ok(())
    }

    /// `access` must only read and write the registers, as each closure of this module does.
    #[inline(always)]
    fn with_live<R>(self, access: impl FnOnce(&mut [Term<'h>]) -> R) -> R {
        let live = self.live();
        // SAFETY: the live registers exist and hold terms, and `access` borrows the heap no further.
        access(unsafe { slice::from_raw_parts_mut((&raw mut (*self.0.frame()).x).cast(), live) })
    }
}
