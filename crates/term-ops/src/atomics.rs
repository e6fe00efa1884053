//! The `atomics` module. An array is a reference that holds a resource, so processes share it by
//! sending it. Positions count from 1, and all accesses are sequentially consistent.
//!
//! ```
//! # use term_ops::*;
//! # use runtime::Term;
//! # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
//! # let cx = Context::new(scope);
//! let (array, first) = (atomics::new(&cx, 8u8.into(), Term::NIL)?, 1u8.into());
//! atomics::put(&cx, array, first, 40u8.into())?;
//! assert_eq!(atomics::add_get(&cx, array, first, 2u8.into())?.as_i64(), Some(42));
//! # Ok(()) })?;
//! # Ok::<(), runtime::Error>(())
//! ```

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use runtime::{Reference, Term};

use crate::arguments::{each, index};
use crate::context::Context;
use crate::erlang::negate;
use crate::error::{Error, Result, require};
use crate::writer::check_size;

struct Array {
    cells: Vec<AtomicU64>,
    signed: bool,
}

/// The number of integers in a new array.
pub(crate) fn arity<'h>(term: Term<'h>) -> Result<'h, usize> {
    require(
        term.as_integer().is_some_and(|arity| !arity.is_negative() && arity.magnitude_bits() > 0),
    )?;
    term.to().map_err(|_| Error::SystemLimit)
}

pub(crate) fn zeros<'h>(cx: &Context<'_, 'h>, len: usize) -> Result<'h, Vec<AtomicU64>> {
    check_size(cx.heap, len.saturating_mul(size_of::<AtomicU64>()))?;
    cx.charge(len / 2);
    let mut cells = Vec::new();
    cells.try_reserve_exact(len)?;
    cells.resize_with(len, AtomicU64::default);
    Ok(cells)
}

pub(crate) fn with_sign<'h>(cx: &Context<'_, 'h>, len: Term<'h>, signed: bool) -> Result<'h> {
    let cells = zeros(cx, arity(len)?)?;
    let bytes = size_of_val(&cells[..]);
    cx.term(cx.heap.runtime().resource(Array { cells, signed }, bytes)?)
}

#[inline(always)]
pub(crate) fn resource<'h, T: 'static>(term: Term<'h>) -> Result<'h, &'h T> {
    term.to::<Reference<'h>>().ok().and_then(Reference::resource).ok_or(Error::BadArg)
}

/// An increment fits 64 bits, with a sign or without.
#[inline(always)]
pub(crate) fn increment<'h>(term: Term<'h>) -> Result<'h, u64> {
    term.as_i64().map_or_else(|| Ok(term.to::<u64>()?), |value| Ok(value as u64))
}

/// One integer of an array.
struct Slot<'h> {
    cell: &'h AtomicU64,
    signed: bool,
}

impl<'h> Slot<'h> {
    #[inline(always)]
    fn of(array: Term<'h>, position: Term<'h>) -> Result<'h, Slot<'h>> {
        let Array { cells, signed } = resource(array)?;
        Ok(Slot { cell: &cells[index(position, cells.len())?], signed: *signed })
    }

    #[inline(always)]
    fn encode(&self, value: Term<'h>) -> Result<'h, u64> {
        Ok(if self.signed { value.to::<i64>()? as u64 } else { value.to()? })
    }

    #[inline(always)]
    fn decode(&self, cx: &Context<'_, 'h>, value: u64) -> Result<'h> {
        if self.signed { cx.term(value as i64) } else { cx.term(value) }
    }

    /// Stores what `change` makes of the value, and returns the term that `report` makes of the old
    /// and the new one. That is made first, so a lack of memory for it changes nothing.
    #[inline(always)]
    fn update(
        &self,
        cx: &Context<'_, 'h>,
        change: impl Fn(u64) -> u64,
        report: impl Fn(u64, u64) -> u64,
    ) -> Result<'h> {
        let mut old = self.cell.load(SeqCst);
        loop {
            let reported = self.decode(cx, report(old, change(old)))?;
            match self.cell.compare_exchange_weak(old, change(old), SeqCst, SeqCst) {
                Ok(_) => return Ok(reported),
                Err(current) => old = current,
            }
        }
    }
}

/// `atomics:new/2`.
///
/// # Errors
/// `badarg` unless `arity` is a positive integer and each option is `{signed, Boolean}`,
/// `system_limit` for too large an array, or [`Exhausted`](crate::Error::Exhausted) if memory runs
/// out.
pub fn new<'h>(cx: &Context<'_, 'h>, arity: Term<'h>, options: Term<'h>) -> Result<'h> {
    let mut signed = true;
    each(cx, options, |option| {
        let (name, value): (Term<'h>, bool) = option.to()?;
        signed = value;
        require(name.as_atom() == Some("signed"))
    })?;
    with_sign(cx, arity, signed)
}

/// `atomics:get/2`.
///
/// # Errors
/// `badarg` for no array or no position in it, or [`Exhausted`](crate::Error::Exhausted) if memory
/// runs out.
#[inline]
pub fn get<'h>(cx: &Context<'_, 'h>, array: Term<'h>, position: Term<'h>) -> Result<'h> {
    let slot = Slot::of(array, position)?;
    slot.decode(cx, slot.cell.load(SeqCst))
}

macro_rules! changes {
    (|$cx:ident, $slot:ident, $value:ident| $($name:ident $body:block)*) => {$(
        #[doc = concat!("`atomics:", stringify!($name), "/3`.")]
        ///
        /// # Errors
        /// `badarg` for no array, no position in it, or a value that is no integer or is out of
        /// range. [`Exhausted`](crate::Error::Exhausted) if memory runs out for a result.
        #[inline]
        pub fn $name<'h>(
            $cx: &Context<'_, 'h>,
            array: Term<'h>,
            position: Term<'h>,
            $value: Term<'h>,
        ) -> Result<'h> {
            let ($slot, _) = (Slot::of(array, position)?, $cx);
            $body
        }
    )*};
}

changes! {
    |cx, slot, value|
    put {
        slot.cell.store(slot.encode(value)?, SeqCst);
        Ok(Term::OK)
    }
    add {
        slot.cell.fetch_add(increment(value)?, SeqCst);
        Ok(Term::OK)
    }
    add_get {
        let step = increment(value)?;
        slot.update(cx, |old| old.wrapping_add(step), |_, new| new)
    }
    exchange {
        let new = slot.encode(value)?;
        slot.update(cx, |_| new, |old, _| old)
    }
}

/// `atomics:sub/3`.
///
/// # Errors
/// `badarith` if `value` is no number, and otherwise as for [`add_get`].
#[inline]
pub fn sub<'h>(
    cx: &Context<'_, 'h>,
    array: Term<'h>,
    position: Term<'h>,
    value: Term<'h>,
) -> Result<'h> {
    add(cx, array, position, negate(cx, value)?)
}

/// `atomics:sub_get/3`.
///
/// # Errors
/// `badarith` if `value` is no number, and otherwise as for [`add_get`].
#[inline]
pub fn sub_get<'h>(
    cx: &Context<'_, 'h>,
    array: Term<'h>,
    position: Term<'h>,
    value: Term<'h>,
) -> Result<'h> {
    add_get(cx, array, position, negate(cx, value)?)
}

/// `atomics:compare_exchange/4`: `ok`, or the value that was found instead.
///
/// # Errors
/// `badarg` for no array, no position in it, or a value that is no integer or is out of range, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
#[inline]
pub fn compare_exchange<'h>(
    cx: &Context<'_, 'h>,
    array: Term<'h>,
    position: Term<'h>,
    expected: Term<'h>,
    desired: Term<'h>,
) -> Result<'h> {
    let slot = Slot::of(array, position)?;
    let exchanged =
        slot.cell.compare_exchange(slot.encode(expected)?, slot.encode(desired)?, SeqCst, SeqCst);
    exchanged.map_or_else(|found| slot.decode(cx, found), |_| Ok(Term::OK))
}

/// `atomics:info/1`.
///
/// # Errors
/// `badarg` for no array, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn info<'h>(cx: &Context<'_, 'h>, array: Term<'h>) -> Result<'h> {
    let Array { cells, signed } = resource(array)?;
    let (min, max) = if *signed { (i64::MIN, i64::MAX as u64) } else { (0, u64::MAX) };
    let memory = size_of::<Array>() + size_of_val(&cells[..]);
    let entries: [(_, i128); _] = [
        ("size", cells.len() as i128),
        ("min", min.into()),
        ("max", max.into()),
        ("memory", memory as i128),
    ];
    cx.term(cx.heap.map_from_iter(entries.map(|(key, value)| (cx.heap.atom(key), value))))
}
