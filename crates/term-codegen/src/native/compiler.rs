//! Decides when to compile, and runs what has been.

use std::cmp::Reverse;
use std::mem::transmute;
use std::ptr::{from_mut, with_exposed_provenance};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use term_abi::Word;

use super::backend::Backend;
use super::convention::{Event, NESTING_BYTES, RESUME};
use crate::engine::entry::Entry;
use crate::engine::options::Compile;
use crate::engine::table::Table;
use crate::error::{Error, Result};
use crate::form::FunctionId;
use crate::run::driver::Next;
use crate::run::machine::Machine;
use crate::run::registers::Registers;

/// A batch starts a new page, and none of it runs until all is compiled.
const BATCH: usize = 12;

pub(crate) struct Compiler {
    shared: Arc<Shared>,
    /// There is none if functions are compiled at their first call.
    thread: Option<JoinHandle<()>>,
    threshold: u32,
    enter: usize,
    stub: usize,
}

struct Shared {
    functions: Arc<Table<Entry>>,
    backend: Mutex<Backend>,
    /// `None` once the engine is ending.
    queue: Mutex<Option<Vec<FunctionId>>>,
    changed: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    /// Waits for hot functions, and takes those that are hottest for their size.
    fn next_batch(&self) -> Option<Vec<FunctionId>> {
        let queue = self
            .changed
            .wait_while(lock(&self.queue), |queue| queue.as_ref().is_some_and(Vec::is_empty));
        let mut queue = queue.unwrap_or_else(PoisonError::into_inner);
        let queue = queue.as_mut()?;
        queue.sort_by_cached_key(|&id| Reverse(self.functions.verified(id).urgency()));
        Some(queue.drain(..queue.len().min(BATCH)).collect())
    }

    fn compile(&self, batch: &[FunctionId]) {
        lock(&self.backend).compile(&self.functions, batch);
    }
}

impl Compiler {
    pub(crate) fn start(functions: &Arc<Table<Entry>>, when: Compile) -> Result<Option<Compiler>> {
        let threshold = match when {
            Compile::Never => return Ok(None),
            Compile::AtFirstCall => None,
            Compile::WhenHot(threshold) => Some(threshold.max(1)),
        };
        let refusal = |error: &dyn std::fmt::Display| Error::Native(error.to_string().into());
        let (backend, [enter, stub]) = Backend::new(functions).map_err(|error| refusal(&error))?;
        let (functions, backend, queue) =
            (Arc::clone(functions), Mutex::new(backend), Mutex::new(Some(Vec::new())));
        let shared = Arc::new(Shared { functions, backend, queue, changed: Condvar::new() });
        let worker = Arc::clone(&shared);
        let work = move || {
            std::iter::from_fn(|| worker.next_batch()).for_each(|batch| worker.compile(&batch))
        };
        let thread =
            threshold.map(|_| thread::Builder::new().name("term-codegen".into()).spawn(work));
        let thread = thread.transpose().map_err(|error| refusal(&error))?;
        Ok(Some(Compiler { shared, thread, threshold: threshold.unwrap_or(0), enter, stub }))
    }

    /// The code of each function that has none.
    #[inline]
    pub(crate) fn stub(&self) -> usize {
        self.stub
    }

    /// The function is about to run for the first time.
    pub(crate) fn prepared(&self, entry: &Entry) {
        if self.thread.is_none() {
            self.shared.compile(&[entry.id]);
        }
    }

    /// Counts a call or a turn of a loop. Threads may lose each other's counts, but one of them writes
    /// each number.
    #[inline(always)]
    pub(crate) fn count(&self, entry: &Entry) {
        let heat = entry.heat.load(Relaxed).wrapping_add(1);
        entry.heat.store(heat, Relaxed);
        if heat == self.threshold {
            self.request(entry.id);
        }
    }

    #[cold]
    fn request(&self, function: FunctionId) {
        lock(&self.shared.queue).iter_mut().for_each(|queue| queue.push(function));
        self.shared.changed.notify_one();
    }

    /// Calls native code.
    ///
    /// # Safety
    /// It is that of a function of the machine's engine, which this compiler is of. The arguments are in
    /// the registers, and the stack has the room that the function needs.
    #[inline]
    pub(crate) unsafe fn call<'r>(
        &self,
        machine: &mut Machine<'r>,
        code: usize,
    ) -> Next<'r> {
        let args = [machine.r.fuel as Word, machine.r.x[0], machine.r.x[1], machine.r.x[2]];
        // SAFETY: those are the fuel and the direct arguments of a call.
        unsafe { self.run(machine, code, args) }
    }

    /// Goes on from a resume point, with the result in register 0.
    ///
    /// # Safety
    /// The code and the number are those of the frame that has just been popped.
    #[inline]
    pub(crate) unsafe fn resume<'r>(
        &self,
        machine: &mut Machine<'r>,
        code: usize,
        number: usize,
    ) -> Next<'r> {
        machine.r.count = number;
        let args = [RESUME as Word, 0, 0, 0];
        // SAFETY: those are the words that make a function resume.
        unsafe { self.run(machine, code, args) }
    }

    /// # Safety
    /// As for [`call`](Self::call) or [`resume`](Self::resume), with the words that they pass.
    #[inline]
    unsafe fn run<'r>(
        &self,
        machine: &mut Machine<'r>,
        code: usize,
        [fuel, a, b, c]: [Word; 4],
    ) -> Next<'r> {
        type Enter = extern "C" fn(*mut Registers, usize, Word, Word, Word, Word) -> Word;
        machine.r.nesting_limit = machine
            .r
            .stack_top
            .saturating_sub(NESTING_BYTES)
            .max(machine.r.stack_limit);
        machine.r.machine = from_mut(machine).expose_provenance();
        // SAFETY: the stub was compiled with this signature, and lives as long as `self`. Nothing here
        // uses the machine until it returns.
        let enter = unsafe { transmute::<*const u8, Enter>(with_exposed_provenance(self.enter)) };
        match enter(machine.r, code, fuel, a, b, c) {
            0 if machine.halt.is_some() => Next::Halt,
            0 if machine.r.event == Event::Return as Word => Next::Return,
            0 if machine.r.event == Event::CallFun as Word => {
                Next::CallFun { fun: machine.r.callee, count: machine.r.count }
            }
            0 => {
                Next::Call(machine.engine.0.functions.verified(FunctionId(machine.r.callee as u32)))
            }
            result => {
                machine.r.x[0] = result;
                Next::Return
            }
        }
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        *lock(&self.shared.queue) = None;
        self.shared.changed.notify_one();
        // If the thread has panicked, that has been reported, and its functions stayed in the evaluator.
        drop(self.thread.take().map(JoinHandle::join));
    }
}
