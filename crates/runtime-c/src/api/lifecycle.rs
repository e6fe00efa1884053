//! Runtimes and processes.

use std::ffi::c_char;

use runtime::{ProcessOptions, Runtime, RuntimeOptions, Stress, raw};
use term_abi::{ABI_VERSION, FrameState, Word, word};

use crate::context::{add_process, add_runtime, answer, find_runtime};
use crate::context::{remove_process, remove_runtime, with_context};
use crate::pointers::{Buffer, c_string, checked};
use crate::status::{Result, ensure, failure, guard, with_message};
use crate::th_status::{self, TH_ABI_MISMATCH, TH_BAD_ARGUMENT};
use crate::{th_process, th_runtime};

/// Stress mode with a minor collection at every safepoint.
pub const TH_STRESS_MINOR: u32 = 1;
/// Stress mode with a full sweep at every safepoint.
pub const TH_STRESS_FULL: u32 = 2;
/// Stress mode with the two kinds in turn.
pub const TH_STRESS_ALTERNATING: u32 = 3;

/// As `fullsweep_after`: every collection is a full sweep.
pub const TH_NO_MINOR_COLLECTIONS: u32 = 0xffff_ffff;

/// The settings of a process. A field that is 0 has its default, which for a limit is none.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct th_process_options {
    /// The least size of the young block.
    pub min_heap_words: usize,
    /// The budget for the heap and the buffers that it holds.
    pub max_heap_bytes: usize,
    /// The limit of the stack.
    pub max_stack_bytes: usize,
    /// The most unremoved messages.
    pub max_messages: usize,
    /// Sweeps fully after this many minor collections in a row; or `TH_NO_MINOR_COLLECTIONS`.
    pub fullsweep_after: u32,
    /// One of `TH_STRESS_*`: collects and verifies at every safepoint.
    pub stress: u32,
    /// For later settings. It must be 0.
    pub reserved: [usize; 8],
}

/// The settings of a runtime. A field that is 0 has its default.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct th_runtime_options {
    /// What `th_process_spawn` uses.
    pub process: th_process_options,
    /// The limit of `th_runtime_memory_bytes`.
    pub max_memory_bytes: usize,
    /// The largest message.
    pub max_message_words: usize,
    /// The most atoms.
    pub max_atoms: usize,
    /// The most fun and record definitions.
    pub max_definitions: usize,
    /// The node that encoded pids, ports and references name, as a C string in UTF-8.
    pub node_name: *const c_char,
    /// The creation of that node, if it is named. 0 is a creation like any other.
    pub node_creation: u32,
    /// For later settings. It must be 0.
    pub reserved: [usize; 8],
}

/// The state and history of a process.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct th_stats {
    /// The minor collections so far.
    pub minor_collections: u64,
    /// The full sweeps so far.
    pub full_collections: u64,
    /// The words in use in its heap, dead or alive.
    pub used_words: usize,
    /// The size of the buffers that it holds.
    pub off_heap_bytes: usize,
    /// What counts against its budget.
    pub charged_bytes: usize,
    /// The words of the frames on its stack.
    pub stack_words: usize,
    /// The messages that it has not removed.
    pub messages: usize,
    /// For later figures.
    pub reserved: [usize; 8],
}

fn given<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

fn unused(reserved: [usize; 8]) -> Result<()> {
    ensure(reserved == [0; _], TH_BAD_ARGUMENT, "a setting is not one that this library has")
}

fn process_options(options: th_process_options) -> Result<ProcessOptions> {
    unused(options.reserved)?;
    let stress = match options.stress {
        0 => None,
        TH_STRESS_MINOR => Some(Stress::Minor),
        TH_STRESS_FULL => Some(Stress::Full),
        TH_STRESS_ALTERNATING => Some(Stress::Alternating),
        _ => return Err(failure(TH_BAD_ARGUMENT, "there is no such stress mode")),
    };
    let all = ProcessOptions::default()
        .max_heap_bytes(given(options.max_heap_bytes))
        .max_stack_bytes(given(options.max_stack_bytes))
        .max_messages(given(options.max_messages))
        .fullsweep_after(match options.fullsweep_after {
            TH_NO_MINOR_COLLECTIONS => Some(0),
            collections => given(collections),
        })
        .stress(stress);
    Ok(given(options.min_heap_words).into_iter().fold(all, ProcessOptions::min_heap_words))
}

/// Copies the message of this thread's latest error, as a C string that is cut to fit. 256 bytes hold any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_error_message(buffer: *mut c_char, capacity: usize) -> th_status {
    guard(|| {
        let buffer = Buffer::new(buffer.cast(), capacity)?;
        let room = capacity.saturating_sub(1);
        with_message(|text| buffer.fill(text.iter().copied().take(room).chain([0])));
        Ok(())
    })
}

/// Makes a runtime. Pass `TH_ABI_VERSION` and `sizeof(th_term)`. A version later than the library's,
/// or another word size, is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_runtime_create(
    abi_version: u32,
    word_bytes: usize,
    options: *const th_runtime_options,
    out: *mut *mut th_runtime,
) -> th_status {
    guard(|| {
        if !(1..=ABI_VERSION).contains(&abi_version) || word_bytes != word::BYTES {
            let cause = format_args!(
                "the caller has ABI version {abi_version} and words of {word_bytes} bytes, \
                 but the library has {ABI_VERSION} and {}",
                word::BYTES
            );
            return Err(failure(TH_ABI_MISMATCH, cause));
        }
        let (options, out) = (checked(options)?.read(), checked(out)?);
        unused(options.reserved)?;
        let mut all = RuntimeOptions::default()
            .process(process_options(options.process)?)
            .max_memory_bytes(given(options.max_memory_bytes));
        all = given(options.max_atoms).into_iter().fold(all, RuntimeOptions::max_atoms);
        all = given(options.max_definitions).into_iter().fold(all, RuntimeOptions::max_definitions);
        all = given(options.max_message_words)
            .into_iter()
            .fold(all, RuntimeOptions::max_message_words);
        if !options.node_name.is_null() {
            let (name, mut owned) = (c_string(options.node_name)?, String::new());
            owned.try_reserve_exact(name.len())?;
            all = all.node(owned + name, options.node_creation);
        }
        out.write(add_runtime(Runtime::new(all)?)?);
        Ok(())
    })
}

/// Ends the handle of a runtime. Its processes go on working, and its memory is freed with the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_runtime_destroy(runtime: *mut th_runtime) -> th_status {
    guard(|| remove_runtime(runtime))
}

/// The bytes of all heaps, stacks, buffers, roots, messages, literals and persistent terms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_runtime_memory_bytes(
    runtime: *mut th_runtime,
    bytes: *mut usize,
) -> th_status {
    guard(|| {
        checked(bytes)?.write(find_runtime(runtime)?.memory_bytes());
        Ok(())
    })
}

/// Makes a process with the runtime's settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_process_spawn(
    runtime: *mut th_runtime,
    out: *mut *mut th_process,
) -> th_status {
    guard(|| {
        checked(out)?.write(add_process(find_runtime(runtime)?.spawn()?)?);
        Ok(())
    })
}

/// Makes a process with settings of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_process_spawn_with(
    runtime: *mut th_runtime,
    options: *const th_process_options,
    out: *mut *mut th_process,
) -> th_status {
    guard(|| {
        let options = process_options(checked(options)?.read())?;
        checked(out)?.write(add_process(find_runtime(runtime)?.spawn_with(options)?)?);
        Ok(())
    })
}

/// Ends a process, with its terms, roots, reservations and frame state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_process_destroy(process: *mut th_process) -> th_status {
    guard(|| remove_process(process))
}

/// The frame state, for generated code. It stays at this address until the process is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_process_frame(
    process: *mut th_process,
    out: *mut *mut FrameState,
) -> th_status {
    with_context(process, |context| {
        checked(out)?.write(raw::context(&mut context.process).as_ptr());
        Ok(())
    })
}

/// The pid, which is a term of every process of the runtime and never goes stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_process_pid(process: *mut th_process, out: *mut Word) -> th_status {
    answer(process, out, |scope| Ok(scope.term(scope.pid())?.to_word()))
}

/// The sizes and history of a process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_process_stats(
    process: *mut th_process,
    out: *mut th_stats,
) -> th_status {
    answer(process, out, |scope| {
        let stats = scope.stats();
        Ok(th_stats {
            minor_collections: stats.heap.minor_collections,
            full_collections: stats.heap.full_collections,
            used_words: stats.heap.used_words,
            off_heap_bytes: stats.heap.off_heap_bytes,
            charged_bytes: stats.heap.charged_bytes,
            stack_words: stats.stack_words,
            messages: stats.messages,
            reserved: [0; _],
        })
    })
}
