//! The engine: declaring and defining functions, and preparing each at its first call.

pub(crate) mod entry;
pub(crate) mod options;
pub(crate) mod table;

use std::any::Any;
use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use runtime::{Inspection, Runtime, Term};
use term_abi::word;

use self::entry::{Code, Definition, Entry};
use self::options::EngineOptions;
use self::table::Table;
use crate::error::{Error, Result};
use crate::form::builtin::{Builtin, Takes};
use crate::form::{Body, FunctionId};
use crate::function::Function;
use crate::native::Compiler;
use crate::run::call::{Call, Stop};
use crate::run::service::Host;
use crate::{builtins, eval, passes};

/// The functions of a program, for the processes of one runtime. Clones share them, on any threads.
///
/// A function is declared first, so that others can call it, and defined at any time before or
/// [during](Self::on_undefined) its first call. The passes run at that call. Its code lives until the
/// last clone and [`Task`](crate::Task) is dropped.
///
/// ```
/// use term_codegen::{Engine, Error};
///
/// let engine = Engine::new(&runtime::Runtime::new(Default::default())?, Default::default())?;
/// let first = engine.declare("first", 2)?;
/// assert!(!engine.is_defined(first));
/// engine.define_host(first, |_, args| Ok(args[0]))?;
/// assert!(matches!(engine.define_host(first, |_, args| Ok(args[1])), Err(Error::AlreadyDefined)));
/// # Ok::<(), term_codegen::Error>(())
/// ```
///
/// # The examples of this crate
/// Those of methods leave out what they share: a `runtime`, its `engine`, and two helpers.
/// `define(text)` [parses](Self::parse) a function, defines it and gives its id. `run(function, list)`
/// runs a [`Task`](crate::Task) in a new process, and gives as text its result, `Class:Reason`, or any
/// other [outcome](crate::Outcome) than a yield.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

type Receiver =
    dyn for<'h> Fn(&mut Call<'_, 'h>) -> std::result::Result<(), Stop<'h>> + Send + Sync;

type Examiner = dyn Fn(&mut Inspection<'_>, runtime::Error, &mut dyn Any) + Send + Sync;

pub(crate) struct Shared {
    /// First, so that its thread has ended before anything else is dropped.
    pub(crate) compiler: Option<Compiler>,
    pub(crate) functions: Arc<Table<Entry>>,
    runtime: Runtime,
    pub(crate) options: EngineOptions,
    /// The most that any function needs.
    pub(crate) stack_bytes: AtomicUsize,
    pub(crate) on_undefined: OnceLock<Host>,
    pub(crate) on_unknown_fun: OnceLock<FunctionId>,
    pub(crate) on_receive: OnceLock<Box<Receiver>>,
    pub(crate) on_exhaustion: OnceLock<Box<Examiner>>,
    /// Damages each lowered body, to show that the tests notice.
    #[cfg(test)]
    pub(crate) fault: OnceLock<fn(&mut Body)>,
}

impl Engine {
    /// An engine with no functions of yours.
    ///
    /// # Errors
    /// `Native` if the compiler cannot be started, and `OutOfMemory`, in `Runtime`, if there is no
    /// memory for the table of functions.
    pub fn new(runtime: &Runtime, options: EngineOptions) -> Result<Engine> {
        let functions = Arc::new(Table::new(Builtin::ALL.len() + options.max_functions as usize)?);
        let engine = Engine(Arc::new(Shared {
            compiler: Compiler::start(&functions, options.compile)?,
            functions,
            runtime: runtime.clone(),
            options,
            stack_bytes: AtomicUsize::new(0),
            on_undefined: OnceLock::new(),
            on_unknown_fun: OnceLock::new(),
            on_receive: OnceLock::new(),
            on_exhaustion: OnceLock::new(),
            #[cfg(test)]
            fault: OnceLock::new(),
        }));
        for &builtin in Builtin::ALL {
            let (Takes::Exactly(arity) | Takes::Groups(arity, _)) = builtin.takes();
            engine.set(
                engine.declare(builtin.name(), arity as u8)?,
                Definition::Host(builtins::host(builtin)),
            )?;
        }
        Ok(engine)
    }

    /// The runtime whose processes it runs on.
    #[inline]
    pub fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }

    /// A new function with no definition. The name is for text, errors and `perf`, and may repeat. A
    /// closure's function takes the captured values after the arguments, and its arity counts both.
    ///
    /// # Errors
    /// `TooManyFunctions` if the engine has as many as its options allow.
    pub fn declare(&self, name: &str, arity: u8) -> Result<FunctionId> {
        let stub = self.0.compiler.as_ref().map_or(0, Compiler::stub);
        let entry = |number| Entry::new(FunctionId(number as u32), name, arity, stub);
        let number = self.0.functions.push(entry)?;
        Ok(FunctionId(number as u32))
    }

    /// Gives a function its code, for good.
    ///
    /// # Errors
    /// `AlreadyDefined` if the function has a definition, and `WrongOwner`, in `Runtime`, if it was
    /// built for another engine.
    pub fn define(&self, function: Function) -> Result<()> {
        if !Arc::ptr_eq(&function.engine.0, &self.0) {
            return Err(runtime::Error::WrongOwner.into());
        }
        let id = function.id();
        self.set(
            id,
            Definition::Code {
                body: Mutex::new(Some(Box::new(function.body))),
                code: OnceLock::new(),
            },
        )
    }

    /// Defines a function as Rust code, for good. See [`Call`].
    ///
    /// # Errors
    /// `AlreadyDefined` if the function has a definition, and `UnknownFunction` if the engine has
    /// no such function.
    pub fn define_host<F>(&self, function: FunctionId, host: F) -> Result<()>
    where
        F: for<'h> Fn(&mut Call<'_, 'h>, &[Term<'h>]) -> std::result::Result<Term<'h>, Stop<'h>>
            + Send
            + Sync
            + 'static,
    {
        self.set(function, Definition::Host(Host::new(function, host)))
    }

    /// [`declare`](Self::declare) and [`define_host`](Self::define_host).
    ///
    /// # Errors
    /// `TooManyFunctions` if the engine has as many as its options allow.
    pub fn host<F>(&self, name: &str, arity: u8, host: F) -> Result<FunctionId>
    where
        F: for<'h> Fn(&mut Call<'_, 'h>, &[Term<'h>]) -> std::result::Result<Term<'h>, Stop<'h>>
            + Send
            + Sync
            + 'static,
    {
        let function = self.declare(name, arity)?;
        self.define_host(function, host).map(|()| function)
    }

    /// Sets, once, the host function that runs in the place of [any](Call::function) that has no
    /// definition. It may define that one and [call](Call::tail_call) it, which is how code loads
    /// lazily. Without it such a call raises `undef`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// engine.on_undefined(|call, args| {
    ///     let (engine, function) = (call.engine(), call.function());
    ///     if engine.name(function) != Some("wrap") {
    ///         return Err(term_codegen::Stop::error(call.scope().atom("not_found")?));
    ///     }
    ///     engine.define_host(function, |call, args| Ok(call.scope().tuple(args)?))?;
    ///     Err(call.tail_call(function, args))
    /// })?;
    /// let (wrap, other) = (engine.declare("wrap", 1)?, engine.declare("other", 0)?);
    /// assert_eq!(run(wrap, "[a]")?, "{a}");
    /// assert!(engine.is_defined(wrap));
    /// assert_eq!(run(other, "[]")?, "error:not_found");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    ///
    /// # Errors
    /// `AlreadyDefined` if one has been set.
    pub fn on_undefined<F>(&self, host: F) -> Result<()>
    where
        F: for<'h> Fn(&mut Call<'_, 'h>, &[Term<'h>]) -> std::result::Result<Term<'h>, Stop<'h>>
            + Send
            + Sync
            + 'static,
    {
        self.0.on_undefined.set(Host::new(FunctionId(0), host)).map_err(|_| Error::AlreadyDefined)
    }

    /// Sets, once, what looks at a process whose task has reached a limit or run out of memory, while the
    /// frames of its callers are still on the stack. It gets the error and the task's
    /// [state](crate::Task::run). What only the failed function held is in no root.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use runtime::{Pid, ProcessOptions};
    /// use term_codegen::{Outcome, Task};
    ///
    /// engine.on_exhaustion(|process, _error, state| {
    ///     if let Some(culprits) = state.downcast_mut::<Vec<Pid>>() {
    ///         culprits.push(process.pid());
    ///     }
    /// })?;
    /// let endless = define("function @endless/0\n b0:\n v0 = call @endless/0\n return v0")?;
    /// let mut process = runtime.spawn_with(ProcessOptions::default().max_stack_bytes(8 << 10))?;
    /// let mut task = Task::start(&engine, &mut process, endless, |_| Ok(vec![]))?;
    /// let mut culprits = Vec::<Pid>::new();
    /// while task.run(&mut process, &mut culprits) == Ok(Outcome::Yielded) {}
    /// assert_eq!(culprits, [process.pid()]);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    ///
    /// # Errors
    /// If one is set already.
    pub fn on_exhaustion(
        &self,
        examine: impl Fn(&mut Inspection<'_>, runtime::Error, &mut dyn Any) + Send + Sync + 'static,
    ) -> Result<()> {
        self.0.on_exhaustion.set(Box::new(examine)).map_err(|_| Error::AlreadyDefined)
    }

    /// Sets, once, the function of arity 2 that runs in the place of a fun whose host number is no
    /// function's, as that of a decoded one may be. It gets the fun and the list of its arguments.
    /// Without it such a call raises `undef`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// let main = define("function @main/1\n b0(v0):\n tail_call_fun `7`, v0")?;
    /// assert_eq!(run(main, "[fun m:f/1]")?, "error:undef");
    /// engine.on_unknown_fun(engine.host("both", 2, |call, args| Ok(call.scope().tuple(args)?))?)?;
    /// assert_eq!(run(main, "[fun m:f/1]")?, "{fun m:f/1,[7]}");
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    ///
    /// # Errors
    /// `UnknownFunction` unless it is one of yours, `WrongLength`, in `Runtime`, for another arity,
    /// and `AlreadyDefined` if one has been set.
    pub fn on_unknown_fun(&self, function: FunctionId) -> Result<()> {
        if self.callable(function.host_word()).ok_or(Error::UnknownFunction)?.arity != 2 {
            return Err(runtime::Error::WrongLength { expected: 2 }.into());
        }
        self.0.on_unknown_fun.set(function).map_err(|_| Error::AlreadyDefined)
    }

    /// Sets, once, what runs before a receive looks at the mailbox, and before a sleep, such as the handling of
    /// signals. It may [abort](Stop::abort) the task or fail it.
    ///
    /// ```
    #[doc = include_str!("../doc_setup.txt")]
    /// use term_codegen::{Outcome, Stop, Task};
    ///
    /// struct Killed(bool);
    /// engine.on_receive(|call| match call.state() {
    ///     Some(Killed(true)) => Err(Stop::abort()),
    ///     _ => Ok(()),
    /// })?;
    /// let nap = define("function @nap/0\n b0:\n tail_call @sleep/1 `infinity`")?;
    /// let mut process = runtime.spawn()?;
    /// let mut task = Task::start(&engine, &mut process, nap, |_| Ok(vec![]))?;
    /// assert_eq!(task.run(&mut process, &mut Killed(false))?, Outcome::Sleeping(None));
    /// assert_eq!(task.run(&mut process, &mut Killed(true))?, Outcome::Aborted);
    /// # Ok::<(), term_codegen::Error>(())
    /// ```
    ///
    /// # Errors
    /// `AlreadyDefined` if one has been set.
    pub fn on_receive<F>(&self, hook: F) -> Result<()>
    where
        F: for<'h> Fn(&mut Call<'_, 'h>) -> std::result::Result<(), Stop<'h>>
            + Send
            + Sync
            + 'static,
    {
        self.0.on_receive.set(Box::new(hook)).map_err(|_| Error::AlreadyDefined)
    }

    /// The name that a function was declared with. Those behind the builder's operations, which traces
    /// show, have the names of Erlang's, such as `+` and `element`.
    pub fn name(&self, function: FunctionId) -> Option<&str> {
        self.entry(function).ok().map(|entry| &*entry.name)
    }

    /// The arity that a function was declared with.
    pub fn arity(&self, function: FunctionId) -> Option<u8> {
        self.entry(function).ok().map(|entry| entry.arity as u8)
    }

    /// Whether a function has a definition.
    pub fn is_defined(&self, function: FunctionId) -> bool {
        self.entry(function).is_ok_and(|entry| entry.definition.get().is_some())
    }

    /// Whether a function runs as native code.
    pub fn is_compiled(&self, function: FunctionId) -> bool {
        self.entry(function).is_ok_and(|entry| self.native(entry).is_some())
    }

    /// The function with this [host number](FunctionId::host_word).
    pub fn function(&self, host_word: u64) -> Option<FunctionId> {
        self.callable(host_word).map(|entry| entry.id)
    }

    /// A function that a fun may name. The built-in ones trust their callers, so they are not.
    #[inline(always)]
    pub(crate) fn callable(&self, host_word: u64) -> Option<&Entry> {
        self.0
            .functions
            .get(usize::try_from(host_word).ok().filter(|&number| number > Builtin::ALL.len())?)
    }

    #[inline]
    pub(crate) fn entry(&self, function: FunctionId) -> Result<&Entry> {
        let Some(entry) = self.0.functions.get(function.0 as usize) else {
            return Err(Error::UnknownFunction);
        };
        Ok(entry)
    }

    #[inline]
    pub(crate) fn native(&self, entry: &Entry) -> Option<usize> {
        let stub = self.0.compiler.as_ref()?.stub();
        Some(entry.native.load(std::sync::atomic::Ordering::Acquire)).filter(|&code| code != stub)
    }

    fn set(&self, function: FunctionId, definition: Definition) -> Result<()> {
        self.entry(function)?.definition.set(definition).map_err(|_| Error::AlreadyDefined)
    }

    /// A function's code, which is lowered and encoded when it is first asked for.
    pub(crate) fn prepare<'e>(
        &self,
        entry: &Entry,
        body: &Mutex<Option<Box<Body>>>,
        code: &'e OnceLock<Result<Code>>,
    ) -> Result<&'e Code> {
        let mut is_new = false;
        let code = code.get_or_init(|| {
            let mut kept = body.lock().unwrap_or_else(PoisonError::into_inner);
            let mut body = kept.take().ok_or(Error::UnknownFunction)?;
            if self.0.options.passes {
                drop(passes::lower(&mut body))
            } else {
                passes::lower_plainly(&mut body)
            }
            #[cfg(test)]
            self.0.fault.get().inspect(|fault| fault(&mut body));
            let code = eval::encode(self, &body).map_err(|flaw| flaw.within(&entry.name))?;
            let stack_bytes = body.stack_words() * word::BYTES;
            self.0.stack_bytes.fetch_max(stack_bytes, Relaxed);
            entry.stack_bytes.store(stack_bytes, Relaxed);
            entry.start.store(code.units.as_ptr().expose_provenance(), Release);
            (*kept, is_new) = (self.0.compiler.is_some().then_some(body), true);
            Ok(code)
        });
        if let Some(compiler) = self.0.compiler.as_ref().filter(|_| is_new) {
            compiler.prepared(entry);
        }
        code.as_ref().map_err(Error::clone)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(&self.0.options).finish()
    }
}
