//! From a context to its process.

use std::ptr::NonNull;

use term_abi::FrameState;

use crate::error::Result;
use crate::process::Process;
use crate::process::scope::Scope;

/// A process as generated code sees it. Moving the [`Process`] does not change it.
pub type Context = NonNull<FrameState>;

/// The context of a process, which is valid until the process is dropped.
#[inline]
pub fn context(process: &mut Process) -> Context {
    process.as_ptr().cast()
}

/// [`Process::enter`], for a service that generated code calls.
///
/// # Safety
/// The process is alive, its `FrameState` keeps [the rules](crate::raw), and nothing else uses it, from any
/// thread, until this returns.
#[inline(always)]
pub unsafe fn enter<R>(context: Context, section: impl for<'h> FnOnce(&Scope<'h>) -> R) -> R {
    // SAFETY: a context is the address of a live process's scope, which nothing else is using.
    unsafe { Process::borrowed(context.cast()) }.enter(section)
}

/// [`Process::safepoint`], which returns what stress mode finds instead of panicking. The stack
/// stays where it is.
///
/// # Errors
/// `CorruptHeap` if stress mode finds a fault. A lack of memory to collect with is no error.
///
/// # Safety
/// As for [`enter`]. No scope of the process is open, and no reservation.
#[inline]
pub unsafe fn safepoint(context: Context) -> Result<()> {
    // SAFETY: a context is the address of a live process's scope, and no term of it is in use.
    let mut process = unsafe { Process::borrowed(context.cast()) };
    if process.wants_collection() { process.collect_leaving_stack() } else { Ok(()) }
}
