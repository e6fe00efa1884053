//! The services around a call. Entries and loop heads are safepoints; a return is not.

use term_abi::{FrameDescriptor, REGISTERS};

use super::entry::{Context, enter, safepoint};
use super::words::{ADMITS, check};
use crate::error::{Error, Result};
use crate::process::Process;
use crate::process::scope::Scope;
use crate::process::stack::StackMark;

/// Starts a function whose arguments are the first `live` registers: a safepoint, and then a new
/// frame whose term slots are `[]` and whose raw slots are 0.
///
/// If memory is lacking for the frame, it collects fully and tries once more.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let mut process = runtime.spawn()?;
/// use runtime::raw::{self, FrameDescriptor};
///
/// process.enter(|scope| scope.registers().set(0, scope.term([1, 2])?))?;
/// let context = raw::context(&mut process);
/// // SAFETY: the process is alive and not entered, and its first register holds a term.
/// unsafe {
///     raw::enter_function(context, 1, FrameDescriptor { terms: 2, raw: 1 })?;
///     assert_eq!(raw::enter(context, |scope| scope.stack().frame_shape()), Some((2, 1)));
///     raw::leave_function(context, 1)?;
/// }
/// assert!(process.enter(|scope| scope.stack().is_empty()));
/// # Ok::<(), runtime::Error>(())
/// ```
///
/// # Errors
/// An error of [`loop_head`], or of [pushing the frame](crate::Stack::push_frame).
///
/// # Safety
/// As for [`loop_head`].
#[inline]
pub unsafe fn enter_function(context: Context, live: usize, frame: FrameDescriptor) -> Result<()> {
    // SAFETY: the context is a live process's that is not in use, and those registers hold terms.
    unsafe {
        let mut process = Process::borrowed(context.cast());
        make_live(process.scope(), live)?;
        push_after_safepoint(&mut process, frame)
    }
}

#[inline]
fn push_after_safepoint(process: &mut Process, frame: FrameDescriptor) -> Result<()> {
    let mut attempt = || -> Result<Result<()>> {
        process.checked_safepoint()?;
        Ok(process.scope().stack().push_frame(frame.terms, frame.raw))
    };
    match attempt() {
        Ok(Err(error)) if error.is_memory() => attempt()?,
        outcome => outcome?,
    }
}

/// [`enter_function`] in the place of the newest frame, whose terms are dead before the safepoint.
///
/// # Errors
/// An error of [`leave_function`], or else of [`enter_function`], by when the old frame is gone.
///
/// # Safety
/// As for [`loop_head`].
#[inline]
pub unsafe fn tail_call(context: Context, live: usize, frame: FrameDescriptor) -> Result<()> {
    // SAFETY: popping a frame leaves the process and its live registers as the entry needs them.
    unsafe { leave_function(context, live).and_then(|()| enter_function(context, live, frame)) }
}

/// Pops the newest frame, and leaves the first `live` registers live. Nothing moves.
///
/// # Errors
/// `WrongFrame` if there is no frame, `OutOfRange` if there are not `live` registers, and
/// `CorruptHeap` if one of them is not [admitted](crate::raw).
///
/// # Safety
/// As for [`enter`], and those registers hold terms of the process.
#[inline]
pub unsafe fn leave_function(context: Context, live: usize) -> Result<()> {
    // SAFETY: the process is alive and not in use, and its first `live` registers hold terms.
    unsafe {
        enter(context, |scope| {
            scope.stack().frame_shape().ok_or(Error::WrongFrame)?;
            make_live(scope, live)?;
            scope.stack().pop_frame()
        })
    }
}

/// A safepoint that the first `live` registers survive.
///
/// # Errors
/// `OutOfRange` if there are not `live` registers. `CorruptHeap` if one of them is not
/// [admitted](crate::raw), or stress mode finds a fault.
///
/// # Safety
/// As for [`safepoint`], and those registers hold terms of the process.
#[inline]
pub unsafe fn loop_head(context: Context, live: usize) -> Result<()> {
    // SAFETY: the registers are made live before the safepoint, so it rewrites them.
    unsafe {
        enter(context, |scope| make_live(scope, live))?;
        safepoint(context)
    }
}

/// Abandons a computation that ran out of memory or stack, without running any of its handlers.
///
/// The frames above `bottom` go, with the registers, the failure and any suspended state. The stack
/// gives back its spare room, and the next safepoint frees what the computation held.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let bottom = scope.stack().mark();
/// scope.stack().push_frame(3, 0)?;
/// runtime::raw::unwind(scope, bottom);
/// assert!(scope.stack().is_empty() && scope.registers().live() == 0);
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
pub fn unwind(scope: &Scope<'_>, bottom: StackMark) {
    scope.stack().cut(bottom);
    scope.stack().shrink();
    scope.registers().store([]);
    scope.set_failure(None);
    scope.set_suspended(None);
    scope.request_full_sweep();
}

/// Unlike the safe way, this keeps what generated code has written above the old count.
///
/// # Safety
/// The first `live` registers, if there are that many, hold terms of the process.
#[inline]
unsafe fn make_live(scope: &Scope<'_>, live: usize) -> Result<()> {
    Error::check_index(live.saturating_sub(1), REGISTERS)?;
    if ADMITS {
        scope.read_frame(|frame| frame.x)[..live]
            .iter()
            .try_for_each(|&word| check(scope, word))?;
    }
    // SAFETY: the index has been checked, and generated code has put terms in those registers.
    unsafe { (*scope.frame()).live = live };
    Ok(())
}
