//! Sizes and flattens iolists of any depth.

use runtime::Term;

use crate::arguments::bitstring;
use crate::context::{BYTES_PER_UNIT, Context};
use crate::error::{Error, Result, require};
use crate::leaves::{Place, Size};
use crate::step::{Step, Task, UNLIMITED, finished, pause};
use crate::writer::{Writer, check_size};

/// Short leaves are quicker to copy again when the buffer grows than to visit twice. At a binary of
/// more bytes than this, the whole is sized first.
const SHORT: usize = 256;

/// The first buffer, of a size that the thread keeps for reuse.
const FIRST_BYTES: usize = 1024;

/// Sharing can make an iolist far larger than its heap, so sizing checks the limits this often.
const BETWEEN_CHECKS: usize = 1 << 14;

/// `iolist_size/1`.
///
/// # Errors
/// `badarg` for no iolist or binary, or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn iolist_size<'h>(cx: &Context<'_, 'h>, iodata: Term<'h>) -> Result<'h> {
    finished(size_step(cx, iodata, 0, UNLIMITED))
}

#[inline]
pub(crate) fn size_step<'h>(
    cx: &Context<'_, 'h>,
    iodata: Term<'h>,
    bytes: u64,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let (mut place, mut size) = (Place::new(iodata, false), Size(0));
    let ended = place.walk(cx, &mut size, quantum)?;
    let bytes = cx.term(bytes.saturating_add(size.0 / 8))?;
    if ended {
        Ok(Step::Done(bytes))
    } else {
        pause(cx, Task::IolistSize, &[place.into_iodata(cx)?, bytes])
    }
}

/// The whole of an iolist, if that is within the quantum.
fn flatten<'h>(
    cx: &Context<'_, 'h>,
    iodata: Term<'h>,
    any_bits: bool,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    let (mut place, mut out) = (Place::new(iodata, any_bits), Writer::new(cx.heap, FIRST_BYTES));
    place.longest = SHORT;
    if place.walk(cx, &mut out, quantum / 3)? {
        return out.finish().map(Step::Done);
    }
    place.longest = usize::MAX;
    let (mut sizing, mut size, mut left) = (Place::new(iodata, any_bits), Size(0), quantum / 3);
    let (sized, bytes) = loop {
        let sized = sizing.walk(cx, &mut size, left.min(BETWEEN_CHECKS))?;
        let bytes = usize::try_from(size.0.div_ceil(8)).map_err(|_| Error::SystemLimit)?;
        if sized || left <= BETWEEN_CHECKS {
            break (sized, bytes);
        }
        check_size(cx.heap, bytes)?;
        left -= if quantum == UNLIMITED { 0 } else { BETWEEN_CHECKS };
    };
    if !sized || bytes / BYTES_PER_UNIT > quantum / 3 {
        let task = if any_bits { Task::FlattenBits } else { Task::FlattenBytes };
        return pause(cx, task, &[place.into_iodata(cx)?, out.finish()?]);
    }
    out.expect(bytes)?;
    place.walk(cx, &mut out, UNLIMITED)?;
    out.finish().map(Step::Done)
}

/// Appends a quantum of `iodata` to `done`.
pub(crate) fn flatten_step<'h>(
    cx: &Context<'_, 'h>,
    task: Task,
    [iodata, done]: [Term<'h>; 2],
    quantum: usize,
) -> Result<'h, Step<'h>> {
    bitstring(done)?;
    let mut place = Place::new(iodata, matches!(task, Task::FlattenBits));
    let mut out = Writer::after(cx.heap, done);
    if place.walk(cx, &mut out, quantum / 2)? {
        return out.finish().map(Step::Done);
    }
    let (next, after) = place.rest.as_cons().unwrap_or((place.rest, Term::NIL));
    if let Some(bits) = next.as_bits() {
        let len = (bits.bit_len() / 8).min((quantum / 2).saturating_mul(BYTES_PER_UNIT));
        out.bits(bits.slice(0, len * 8).ok_or(Error::BadArg)?)?;
        cx.charge_bytes(len);
        let left = cx.heap.slice_bits(next, len * 8, bits.bit_len() - len * 8)?;
        place.rest = cx.heap.cons(left, after)?;
    }
    pause(cx, task, &[place.into_iodata(cx)?, out.finish()?])
}

pub(crate) fn iodata_step<'h>(
    cx: &Context<'_, 'h>,
    iodata: Term<'h>,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    match iodata.as_bits() {
        Some(bits) => require(bits.is_binary()).map(|()| Step::Done(iodata)),
        None => flatten(cx, iodata, false, quantum),
    }
}

pub(crate) fn list_step<'h>(
    cx: &Context<'_, 'h>,
    list: Term<'h>,
    any_bits: bool,
    quantum: usize,
) -> Result<'h, Step<'h>> {
    require(list.as_bits().is_none())?;
    flatten(cx, list, any_bits, quantum)
}

/// `iolist_to_binary/1`.
///
/// # Errors
/// `badarg` for no iolist or binary, `system_limit` for too large a result, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn iolist_to_binary<'h>(cx: &Context<'_, 'h>, iodata: Term<'h>) -> Result<'h> {
    finished(iodata_step(cx, iodata, UNLIMITED))
}

/// `list_to_binary/1`.
///
/// # Errors
/// `badarg` for no iolist, `system_limit` for too large a result, or
/// [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn list_to_binary<'h>(cx: &Context<'_, 'h>, iolist: Term<'h>) -> Result<'h> {
    finished(list_step(cx, iolist, false, UNLIMITED))
}

/// `list_to_bitstring/1`.
///
/// # Errors
/// `badarg` for no list of bytes, bitstrings and such lists, `system_limit` for too large a result,
/// or [`Exhausted`](crate::Error::Exhausted) if memory runs out.
pub fn list_to_bitstring<'h>(cx: &Context<'_, 'h>, list: Term<'h>) -> Result<'h> {
    finished(list_step(cx, list, true, UNLIMITED))
}
