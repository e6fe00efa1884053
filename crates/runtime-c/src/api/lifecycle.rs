//! Runtimes and processes.

use std::ffi::c_char;

use runtime::{Runtime, raw};
use term_abi::{ABI_VERSION, FrameState, Word, word};

use super::options::{process_options, runtime_options, th_process_options, th_runtime_options};
use crate::arguments::{In, Out, Room};
use crate::context::{add_process, add_runtime, answer, find_runtime};
use crate::context::{remove_process, remove_runtime, with_context};
use crate::status::{failure, guard, with_message};
use crate::th_status::{self, TH_ABI_MISMATCH};
use crate::{th_process, th_runtime};

exports!(
    /// Copies the message of this thread's latest error, as a C string that is cut to fit. 256 bytes hold any.
    fn th_error_message((text, capacity): Room<c_char>) -> th_status {
        guard(|| {
            let mut text = text.checked()?;
            let room = text.left().saturating_sub(1);
            with_message(|bytes| text.fill(bytes.iter().take(room).map(|&byte| byte as c_char)));
            text.push(0);
            Ok(())
        })
    }

    /// Makes a runtime. Pass `TH_ABI_VERSION` and `sizeof(th_term)`. A version later than the library's,
    /// or another word size, is refused.
    fn th_runtime_create(
        abi_version: u32,
        word_bytes: usize,
        options: In<th_runtime_options>,
        out: Out<*mut th_runtime>,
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
            let (options, out) = (runtime_options(options)?, out.checked()?);
            out.write(add_runtime(Runtime::new(options)?)?);
            Ok(())
        })
    }

    /// Ends the handle of a runtime. Its processes go on working, and its memory is freed with the last.
    fn th_runtime_destroy(runtime: *mut th_runtime) -> th_status {
        guard(|| remove_runtime(runtime))
    }

    /// The bytes of all heaps, stacks, buffers, roots, messages, literals and persistent terms.
    fn th_runtime_memory_bytes(runtime: *mut th_runtime, bytes: Out<usize>) -> th_status {
        guard(|| {
            bytes.checked()?.write(find_runtime(runtime)?.memory_bytes());
            Ok(())
        })
    }

    /// Makes a process with the runtime's settings.
    fn th_process_spawn(runtime: *mut th_runtime, out: Out<*mut th_process>) -> th_status {
        guard(|| {
            out.checked()?.write(add_process(find_runtime(runtime)?.spawn()?)?);
            Ok(())
        })
    }

    /// Makes a process with settings of its own.
    fn th_process_spawn_with(
        runtime: *mut th_runtime,
        options: In<th_process_options>,
        out: Out<*mut th_process>,
    ) -> th_status {
        guard(|| {
            let options = process_options(*options.get()?)?;
            out.checked()?.write(add_process(find_runtime(runtime)?.spawn_with(options)?)?);
            Ok(())
        })
    }

    /// Ends a process, with its terms, roots, reservations and frame state.
    fn th_process_destroy(process: *mut th_process) -> th_status {
        guard(|| remove_process(process))
    }

    /// The frame state, for generated code. It stays at this address until the process is destroyed.
    fn th_process_frame(process: *mut th_process, out: Out<*mut FrameState>) -> th_status {
        with_context(process, |context| {
            out.checked()?.write(raw::context(&mut context.process).as_ptr());
            Ok(())
        })
    }

    /// Changes the least size of the young block, from the next collection on. It is never less than the
    /// runtime's.
    fn th_process_set_min_heap_words(process: *mut th_process, words: usize) -> th_status {
        with_context(process, |context| {
            context.process.set_min_heap_words(words);
            Ok(())
        })
    }

    /// Whether a large heap is collected in short steps, so that no pause grows with it. After switching this
    /// off, the next collection may be a full one.
    fn th_process_set_bounded_pauses(process: *mut th_process, bounded: bool) -> th_status {
        with_context(process, |context| {
            context.process.set_bounded_pauses(bounded);
            Ok(())
        })
    }

    /// The pid, which is a term of every process of the runtime and never goes stale.
    fn th_process_pid(process: *mut th_process, out: Out<Word>) -> th_status {
        answer(process, out, |scope| Ok(scope.term(scope.pid())?.to_word()))
    }
);
