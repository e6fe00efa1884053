//! The settings of an engine.

/// When functions become native code. That needs the feature `native`, and x86_64 or aarch64;
/// without them, all three mean `Never`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compile {
    /// The evaluator runs everything.
    Never,
    /// On a thread of the engine's own, after this many calls and turns of a loop.
    WhenHot(u32),
    /// At the first call, which waits for it.
    AtFirstCall,
}

/// The settings of an [`Engine`](crate::Engine).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EngineOptions {
    pub(crate) quantum: u32,
    pub(crate) trace_depth: u8,
    pub(crate) max_functions: u32,
    pub(crate) passes: bool,
    pub(crate) compile: Compile,
}

/// A function's number must fit its part of a request to the host.
pub(crate) const FUNCTION_BITS: u32 = 22;

impl Default for EngineOptions {
    fn default() -> EngineOptions {
        EngineOptions {
            quantum: 20_000,
            trace_depth: 8,
            max_functions: 1 << 20,
            passes: true,
            compile: Compile::WhenHot(1000),
        }
    }
}

impl EngineOptions {
    /// The work after which a task yields: 20,000 by default. A unit is a safepoint, or a few
    /// nanoseconds in a host function. With 0 a task yields at every safepoint.
    pub fn quantum(self, quantum: u32) -> EngineOptions {
        EngineOptions { quantum: quantum.min(1 << 30), ..self }
    }

    /// The most frames in a [`Trace`](crate::Trace): 8 by default.
    pub fn trace_depth(self, trace_depth: u8) -> EngineOptions {
        EngineOptions { trace_depth, ..self }
    }

    /// The most functions that can be declared: 2^20 by default, and under 2^22. Each takes a word of
    /// address space from the start.
    pub fn max_functions(self, max_functions: u32) -> EngineOptions {
        EngineOptions { max_functions: max_functions.min((1 << FUNCTION_BITS) - 256), ..self }
    }

    /// Whether the passes run, as they do by default. Without them every frame keeps every value, dead
    /// or alive, and every update is persistent. That is slow, and tells a fault of a pass from others.
    #[doc(hidden)] // For the workspace's own tests.
    pub fn passes(self, passes: bool) -> EngineOptions {
        EngineOptions { passes, ..self }
    }

    /// When to compile: `WhenHot(1000)` by default.
    pub fn compile(self, compile: Compile) -> EngineOptions {
        EngineOptions { compile, ..self }
    }
}
