//! The settings of a host.

use std::path::PathBuf;

use runtime::RuntimeOptions;
use term_codegen::EngineOptions;

/// The settings of a [`Host`](crate::Host). By default it has no OTP and no limits.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) runtime: RuntimeOptions,
    pub(crate) engine: EngineOptions,
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) otp: Option<PathBuf>,
    pub(crate) max_heap_bytes: Option<usize>,
    pub(crate) max_stack_bytes: Option<usize>,
    pub(crate) grants_room: bool,
    pub(crate) trusts_modules: bool,
}

impl Options {
    /// The settings of the runtime. Its node is always `nonode@nohost`.
    pub fn runtime(self, runtime: RuntimeOptions) -> Options {
        Options { runtime, ..self }
    }

    /// The settings of the engine.
    pub fn engine(self, engine: EngineOptions) -> Options {
        Options { engine, ..self }
    }

    /// Adds a folder of modules, which is searched after the program's own and before OTP.
    pub fn path(mut self, folder: impl Into<PathBuf>) -> Options {
        self.paths.push(folder.into());
        self
    }

    /// The folder that holds OTP's `lib`.
    pub fn otp(self, folder: impl Into<PathBuf>) -> Options {
        Options { otp: Some(folder.into()), ..self }
    }

    /// Uses the types that modules record and the tests that their compiler has made, as BEAM does, in the
    /// place of checking again.
    ///
    /// # Safety
    /// Every module that the program loads must be as [`beam_load::Program::trusting`] requires.
    #[expect(unsafe_code)]
    pub unsafe fn trust_modules(self) -> Options {
        Options { trusts_modules: true, ..self }
    }

    /// Doubles the young block of a process, up to 2^20 words, while it computes without waiting and spends
    /// over a twentieth of its time collecting. Off by default, since it costs memory and lengthens pauses.
    #[doc(hidden)] // A rule of tuning, for `termheap-exec`.
    pub fn grant_room(self, grants_room: bool) -> Options {
        Options { grants_room, ..self }
    }

    /// Limits the heap of each process, whatever its own `max_heap_size`, and apart from that its mailbox.
    /// Reaching it ends the program.
    pub fn max_heap_bytes(self, bytes: impl Into<Option<usize>>) -> Options {
        Options { max_heap_bytes: bytes.into(), ..self }
    }

    /// Limits the stack of each process in the same way.
    pub fn max_stack_bytes(self, bytes: impl Into<Option<usize>>) -> Options {
        Options { max_stack_bytes: bytes.into(), ..self }
    }
}
