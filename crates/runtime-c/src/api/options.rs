//! The settings of runtimes and processes.

use std::ffi::{CStr, c_char};

use runtime::{ProcessOptions, RuntimeOptions, Stress};

use crate::arguments::In;
use crate::status::{Result, ensure, failure};
use crate::th_status::TH_BAD_ARGUMENT;

/// Stress mode with a minor collection at every safepoint.
pub const TH_STRESS_MINOR: u32 = 1;
/// Stress mode with a full collection at every safepoint.
pub const TH_STRESS_FULL: u32 = 2;
/// Stress mode with the two kinds in turn.
pub const TH_STRESS_ALTERNATING: u32 = 3;

/// As `fullsweep_after`: every collection is a full collection.
pub const TH_NO_MINOR_COLLECTIONS: u32 = 0xffff_ffff;

/// Where in a process's `reserved` settings is the limit of its tables, such as that of its roots, in bytes.
pub const TH_MAX_TABLE_BYTES: usize = 0;
/// Where in them is the limit of its unremoved messages, with their binaries, in bytes.
pub const TH_MAX_MAILBOX_BYTES: usize = 1;
/// Where in them is the share of its budget, up to 100, that may stay alive through three collections in a row.
pub const TH_MAX_LIVE_PERCENT: usize = 2;
/// Where in them is 1 for bounded pauses, as `th_process_set_bounded_pauses` sets them.
pub const TH_BOUNDED_PAUSES: usize = 3;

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
    /// Makes a full collection after this many minor collections in a row; or `TH_NO_MINOR_COLLECTIONS`.
    pub fullsweep_after: u32,
    /// One of `TH_STRESS_*`: collects and verifies at every safepoint.
    pub stress: u32,
    /// More settings, at the indices `TH_MAX_*` and `TH_BOUNDED_PAUSES`. The rest must be 0.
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

fn given<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

fn unused(reserved: &[usize]) -> Result<()> {
    ensure(
        reserved.iter().all(|&word| word == 0),
        TH_BAD_ARGUMENT,
        "a setting is not one that this library has",
    )
}

pub(super) fn process_options(options: th_process_options) -> Result<ProcessOptions> {
    let more = options.reserved;
    unused(&more[TH_BOUNDED_PAUSES + 1..])?;
    ensure(more[TH_BOUNDED_PAUSES] <= 1, TH_BAD_ARGUMENT, "a switch is neither 0 nor 1")?;
    ensure(more[TH_MAX_LIVE_PERCENT] <= 100, TH_BAD_ARGUMENT, "a share is over 100%")?;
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
        .max_table_bytes(given(more[TH_MAX_TABLE_BYTES]))
        .max_mailbox_bytes(given(more[TH_MAX_MAILBOX_BYTES]))
        .max_live_percent(given(more[TH_MAX_LIVE_PERCENT] as u8))
        .bounded_pauses(more[TH_BOUNDED_PAUSES] == 1)
        .fullsweep_after(match options.fullsweep_after {
            TH_NO_MINOR_COLLECTIONS => Some(0),
            collections => given(collections),
        })
        .stress(stress);
    Ok(given(options.min_heap_words).into_iter().fold(all, ProcessOptions::min_heap_words))
}

pub(super) fn runtime_options(options: In<th_runtime_options>) -> Result<RuntimeOptions> {
    let options = options.get()?;
    unused(&options.reserved)?;
    let mut all = RuntimeOptions::default()
        .process(process_options(options.process)?)
        // ABI version 1 has no kind of cell after filler.
        .map_indexes(false)
        .max_memory_bytes(given(options.max_memory_bytes));
    all = given(options.max_atoms).into_iter().fold(all, RuntimeOptions::max_atoms);
    all = given(options.max_definitions).into_iter().fold(all, RuntimeOptions::max_definitions);
    all = given(options.max_message_words).into_iter().fold(all, RuntimeOptions::max_message_words);
    if !options.node_name.is_null() {
        // SAFETY: it is not null, and so a C string as its field says, which is copied at once.
        let name = unsafe { CStr::from_ptr(options.node_name) }.to_str();
        let name = name.map_err(|error| failure(TH_BAD_ARGUMENT, error))?;
        let mut owned = String::new();
        owned.try_reserve_exact(name.len())?;
        all = all.node(owned + name, options.node_creation);
    }
    Ok(all)
}
