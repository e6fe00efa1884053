//! What the handles of runtimes and processes name, and the ways into them.

use std::ptr::without_provenance_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{LazyLock, PoisonError, RwLock};
use std::task::Waker;

use hashbrown::HashMap;
use runtime::raw::{self, Reservation};
use runtime::{Error, Limit, Process, Root, Runtime, Scope};

use crate::arguments::{Foreign, Out};
use crate::handles::Table;
use crate::status::{Result, ensure, guard};
use crate::th_status::{self, TH_NULL_POINTER};

/// The atoms, definitions, literals and memory account of a set of processes. A pointer to one is a
/// handle, not an address. Any number of threads may use it at once.
#[derive(Debug)]
pub struct th_runtime(());

/// A heap with its stack, registers and mailbox. A pointer to one is a handle, not an address.
#[derive(Debug)]
pub struct th_process(());

static RUNTIMES: LazyLock<RwLock<HashMap<usize, Runtime>>> = LazyLock::new(RwLock::default);
static PROCESSES: Table<Context> = Table::new();

/// A process, with what the borrow checker would keep track of in Rust.
pub(crate) struct Context {
    pub(crate) roots: HashMap<u64, Root>,
    pub(crate) reservations: Vec<Reservation>,
    pub(crate) critical_sections: usize,
    pub(crate) process: Process,
    pub(crate) wakeup: Option<Waker>,
    /// Dropping a future cancels its watch.
    pub(crate) watches: HashMap<u64, (Box<dyn Future<Output = ()> + Send>, Foreign)>,
}

// SAFETY: only the reservations are not `Send`, and they point into the heap of the process, which goes
// to the other thread with them.
unsafe impl Send for Context {}

impl Context {
    /// The process, for something that may collect.
    pub(crate) fn at_safepoint(&mut self) -> Result<&mut Process> {
        let safe = self.reservations.is_empty() && self.critical_sections == 0;
        if safe { Ok(&mut self.process) } else { Err(Error::UnsafePoint.into()) }
    }

    /// The process, after a safepoint. What stress mode finds is an error, where Rust's would panic.
    pub(crate) fn safepoint(&mut self) -> Result<&mut Process> {
        let process = self.at_safepoint()?;
        // SAFETY: the borrow shows that no scope is open, and `at_safepoint` that no reservation is.
        unsafe { raw::safepoint(raw::context(process)) }?;
        Ok(process)
    }
}

/// A number for a root or a watch, which no other in the program has.
pub(crate) fn fresh_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub(crate) fn add_runtime(runtime: Runtime) -> Result<*mut th_runtime> {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    // Odd, which the handle of a process never is.
    let handle = NEXT.fetch_update(Relaxed, Relaxed, |handle| handle.checked_add(2));
    let handle = handle.map_err(|last| Limit::Identifiers.exceeded(last, last - 1))?;
    let mut runtimes = RUNTIMES.write().unwrap_or_else(PoisonError::into_inner);
    runtimes.try_reserve(1)?;
    runtimes.insert(handle, runtime);
    Ok(without_provenance_mut(handle))
}

pub(crate) fn find_runtime(handle: *mut th_runtime) -> Result<Runtime> {
    ensure(!handle.is_null(), TH_NULL_POINTER, "a handle is null")?;
    let runtimes = RUNTIMES.read().unwrap_or_else(PoisonError::into_inner);
    Ok(runtimes.get(&handle.addr()).ok_or(Error::ExpiredContext)?.clone())
}

pub(crate) fn remove_runtime(handle: *mut th_runtime) -> Result<()> {
    // This clone outlives the lock, as the runtime's last drop can run callbacks.
    let _runtime = find_runtime(handle)?;
    let removed = RUNTIMES.write().unwrap_or_else(PoisonError::into_inner).remove(&handle.addr());
    Ok(removed.map(drop).ok_or(Error::ExpiredContext)?)
}

pub(crate) fn add_process(process: Process) -> Result<*mut th_process> {
    let (roots, reservations, critical_sections, wakeup, watches) = Default::default();
    let context = Context { roots, reservations, critical_sections, process, wakeup, watches };
    let mut loan = PROCESSES.insert(context)?;
    // SAFETY: nobody else has the new process yet, and the library reads nothing from this field.
    unsafe { (*raw::context(&mut loan.process).as_ptr()).handle = loan.handle() };
    Ok(without_provenance_mut(loan.handle()))
}

pub(crate) fn remove_process(handle: *mut th_process) -> Result<()> {
    PROCESSES.remove(handle.addr())
}

/// The body of a function on a process.
#[inline]
pub(crate) fn with_context(
    process: *mut th_process,
    body: impl FnOnce(&mut Context) -> Result<()>,
) -> th_status {
    guard(|| body(&mut *PROCESSES.lend(process.addr())?))
}

/// The body of a function that cannot collect.
#[inline]
pub(crate) fn in_scope(
    process: *mut th_process,
    body: impl for<'h> FnOnce(&Scope<'h>) -> Result<()>,
) -> th_status {
    with_context(process, |context| context.process.enter(body))
}

/// [`in_scope`] for a function with one result.
#[inline]
pub(crate) fn answer<T>(
    process: *mut th_process,
    out: Out<T>,
    body: impl for<'h> FnOnce(&Scope<'h>) -> Result<T>,
) -> th_status {
    in_scope(process, |scope| {
        let out = out.checked()?;
        body(scope).map(|value| out.write(value))
    })
}
