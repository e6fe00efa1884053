//! The `counters` module. With `write_concurrency`, threads add to copies of the array that share no
//! cache line, and reading sums them.
//!
//! ```
//! # use term_ops::*;
//! # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
//! # let cx = Context::new(scope);
//! let hits = counters::new(&cx, 1u8.into(), scope.term([scope.atom("write_concurrency")?])?)?;
//! counters::add(&cx, hits, 1u8.into(), 5u8.into())?;
//! assert_eq!(counters::get(&cx, hits, 1u8.into())?.as_i64(), Some(5));
//! # Ok(()) })?;
//! # Ok::<(), runtime::Error>(())
//! ```

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use runtime::Term;

use crate::arguments::index;
use crate::atomics::{self, arity, increment, resource, zeros};
use crate::context::Context;
use crate::erlang::negate;
use crate::error::{Error, Result, require};

const COPIES: usize = 8;

/// The unused counters after each copy: two cache lines, as processors fetch them in pairs.
const GAP: usize = 16;

struct Striped {
    /// `COPIES` times: `len` counters, and a gap.
    cells: Vec<AtomicU64>,
    len: usize,
}

impl Striped {
    /// Each copy of one counter.
    #[inline]
    fn copies<'h>(&self, position: Term<'h>) -> Result<'h, impl Iterator<Item = &AtomicU64>> {
        Ok(self.cells[index(position, self.len)?..].iter().step_by(self.len + GAP))
    }

    #[inline]
    fn add<'h>(&self, position: Term<'h>, step: u64) -> Result<'h> {
        let own = heap_blocks::lane() % COPIES * (self.len + GAP);
        self.cells[own + index(position, self.len)?].fetch_add(step, Relaxed);
        Ok(Term::OK)
    }
}

enum Counters<'h> {
    Atomics(Term<'h>),
    Striped(&'h Striped),
}

#[inline(always)]
fn counters<'h>(term: Term<'h>) -> Result<'h, Counters<'h>> {
    let [kind, array] = term.as_array().ok_or(Error::BadArg)?;
    match kind.as_atom() {
        Some("atomics") => Ok(Counters::Atomics(array)),
        Some("write_concurrency") => resource(array).map(Counters::Striped),
        _ => Err(Error::BadArg),
    }
}

/// `counters:new/2`.
///
/// # Errors
/// `badarg` unless `size` is a positive integer and `options` is `[]`, `[atomics]` or
/// `[write_concurrency]`. `system_limit` for too large a size, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn new<'h>(cx: &Context<'_, 'h>, size: Term<'h>, options: Term<'h>) -> Result<'h> {
    let (kind, rest) = options.as_cons().unwrap_or((cx.heap.atom("atomics")?, options));
    require(rest.is_nil())?;
    match kind.as_atom() {
        Some("atomics") => cx.term((kind, atomics::with_sign(cx, size, true)?)),
        Some("write_concurrency") => {
            let len = arity(size)?;
            let cells = zeros(cx, len.saturating_add(GAP).saturating_mul(COPIES))?;
            let bytes = size_of_val(&cells[..]);
            cx.term((kind, cx.heap.runtime().resource(Striped { cells, len }, bytes)?))
        }
        _ => Err(Error::BadArg),
    }
}

/// `counters:get/2`.
///
/// # Errors
/// `badarg` for no counters or no position among them, or [`Exhausted`](crate::Error::Exhausted) if
/// memory runs out.
#[inline]
pub fn get<'h>(cx: &Context<'_, 'h>, of: Term<'h>, position: Term<'h>) -> Result<'h> {
    match counters(of)? {
        Counters::Atomics(array) => atomics::get(cx, array, position),
        Counters::Striped(striped) => {
            let add = |sum: u64, copy: &AtomicU64| sum.wrapping_add(copy.load(Acquire));
            cx.term(striped.copies(position)?.fold(0, add) as i64)
        }
    }
}

/// `counters:add/3`.
///
/// # Errors
/// `badarg` for no counters, no position among them, or a step that is no integer of 64 bits.
#[inline]
pub fn add<'h>(
    cx: &Context<'_, 'h>,
    of: Term<'h>,
    position: Term<'h>,
    step: Term<'h>,
) -> Result<'h> {
    match counters(of)? {
        Counters::Atomics(array) => atomics::add(cx, array, position, step),
        Counters::Striped(striped) => striped.add(position, increment(step)?),
    }
}

/// `counters:sub/3`.
///
/// # Errors
/// `badarith` if `step` is no number, an error of [`add`], or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn sub<'h>(
    cx: &Context<'_, 'h>,
    of: Term<'h>,
    position: Term<'h>,
    step: Term<'h>,
) -> Result<'h> {
    add(cx, of, position, negate(cx, step)?)
}

/// `counters:put/3`. With `write_concurrency`, an addition made meanwhile may or may not be kept.
///
/// # Errors
/// `badarg` for no counters, no position among them, or a value that is no signed integer of 64
/// bits.
pub fn put<'h>(
    cx: &Context<'_, 'h>,
    of: Term<'h>,
    position: Term<'h>,
    value: Term<'h>,
) -> Result<'h> {
    match counters(of)? {
        Counters::Atomics(array) => atomics::put(cx, array, position, value),
        Counters::Striped(striped) => {
            let mut value = value.to::<i64>()? as u64;
            striped
                .copies(position)?
                .for_each(|copy| copy.store(std::mem::take(&mut value), Release));
            Ok(Term::OK)
        }
    }
}

/// `counters:info/1`.
///
/// # Errors
/// `badarg` for no counters, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn info<'h>(cx: &Context<'_, 'h>, of: Term<'h>) -> Result<'h> {
    match counters(of)? {
        Counters::Atomics(array) => atomics::info(cx, array),
        Counters::Striped(Striped { cells, len }) => {
            let entries =
                [("size", *len), ("memory", size_of::<Striped>() + size_of_val(&cells[..]))];
            cx.term(cx.heap.map_from_iter(entries.map(|(key, value)| (cx.heap.atom(key), value))))
        }
    }
}
