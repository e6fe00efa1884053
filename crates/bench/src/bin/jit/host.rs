//! The host's side: it makes a process, calls compiled code, and deals with how that ends.

use std::ffi::CStr;
use std::ptr::null_mut;

use anyhow::{Result, anyhow, ensure};
use runtime_c::*;
use term_abi::{ABI_VERSION, FrameState, Word};

use crate::emit::TARGET;
use crate::module::Module;
use crate::programs::Function;

/// How a call ended. Terms are printed.
#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Returned(String),
    Failed(String),
    Exhausted(String),
}

/// A process, alone in a runtime that has registered the module. Both handles are alive.
pub(crate) struct Process<'m> {
    module: &'m Module,
    runtime: *mut th_runtime,
    handle: *mut th_process,
    context: *mut FrameState,
}

/// The C string that `fill` writes to a buffer of this size.
fn text(capacity: usize, fill: impl FnOnce(&mut [u8]) -> th_status) -> Result<String> {
    let mut buffer = vec![0; capacity];
    ok(fill(&mut buffer))?;
    Ok(CStr::from_bytes_until_nul(&buffer)?.to_str()?.to_owned())
}

fn last_error() -> Result<String> {
    // SAFETY: the buffer has that length.
    text(256, |buffer| unsafe { th_error_message(buffer.as_mut_ptr().cast(), buffer.len()) })
}

fn ok(status: th_status) -> Result<()> {
    if status == th_status::TH_OK { Ok(()) } else { Err(anyhow!(last_error()?)) }
}

impl<'m> Process<'m> {
    pub(crate) fn new(module: &'m Module, process: th_process_options) -> Result<Process<'m>> {
        let mut it =
            Process { module, runtime: null_mut(), handle: null_mut(), context: null_mut() };
        let (options, literals) =
            (th_runtime_options { process, ..Default::default() }, &module.literals);
        // SAFETY: the pointers are to live values.
        unsafe {
            ok(th_runtime_create(ABI_VERSION, TARGET.bytes(), &options, &mut it.runtime))?;
            ok(th_module_register(it.runtime, module.cache(), literals.as_ptr(), literals.len()))?;
            ok(th_process_spawn(it.runtime, &mut it.handle))?;
            ok(th_process_frame(it.handle, &mut it.context))?;
        }
        Ok(it)
    }

    /// Calls a function of one argument, which is an immediate.
    pub(crate) fn call(&mut self, function: Function, argument: Word) -> Result<Outcome> {
        // SAFETY: the code keeps the rules, and no safepoint comes between it and the printing.
        unsafe {
            let result = self.module.entry(function)(self.context, argument);
            let outcome = match (result, (*self.context).failure) {
                (0, 0) => Outcome::Exhausted(last_error()?),
                (0, payload) => Outcome::Failed(self.print(payload)?),
                _ => Outcome::Returned(self.print(result)?),
            };
            if result == 0 {
                ok(th_unwind(self.handle, 0))?;
            }
            ensure!((*self.context).stack_top == (*self.context).stack_base, "a frame was left");
            Ok(outcome)
        }
    }

    pub(crate) fn collections(&self) -> Result<u64> {
        let mut stats = th_stats::default();
        // SAFETY: the pointer is to a live value.
        ok(unsafe { th_process_stats(self.handle, &mut stats) })?;
        Ok(stats.minor_collections + stats.full_collections)
    }

    /// # Safety
    /// The word is a term of the process.
    unsafe fn print(&self, term: Word) -> Result<String> {
        // SAFETY: the caller's promise; the buffer has that length.
        text(1 << 20, |buffer| unsafe {
            th_print(self.handle, term, buffer.as_mut_ptr().cast(), buffer.len(), &mut false)
        })
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        // SAFETY: any handle may be passed. One that `new` never got is null, and is refused.
        let _ = unsafe { (th_process_destroy(self.handle), th_runtime_destroy(self.runtime)) };
    }
}
