//! The modules of one engine.

use std::fmt;
use std::sync::{Arc, Mutex, RwLock};

use hashbrown::HashMap;
use runtime::{Heap, Process, ProcessOptions, Scope, Term, View};
use term_codegen::{Engine, FunctionId};

use crate::beam::Beam;
use crate::error::Result;
use crate::link::module::Module;
use crate::link::records::Records;
use crate::link::registry::{Export, Name, Registry, Source, locked};
use crate::translate::{self, Context, Trust};

/// The loaded modules of an engine, and the function that each name stands for. Threads may share it.
///
/// A host [provides](Self::provide) its built-in functions first. Then, in
/// [`Engine::on_undefined`], it asks the program to [define](Self::define) the function that was
/// called, and [loads](Self::load) its module if that is needed. The program holds the engine, so
/// that hook holds the program weakly, or neither would ever be freed.
///
/// ```
/// use std::sync::Arc;
/// use beam_load::{Beam, Definition, Program};
/// use term_codegen::{Engine, Outcome, Stop, Task};
///
/// # let bytes = include_bytes!("../tests/modules/pure.beam");
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let engine = Engine::new(&runtime, Default::default())?;
/// let program = Arc::new(Program::new(&engine)?);
/// program.load(Beam::read(bytes)?)?;
/// let weak = Arc::downgrade(&program);
/// engine.on_undefined(move |call, args| {
///     let function = call.function();
///     match weak.upgrade().map(|program| program.define(function)) {
///         Some(Ok(Definition::Defined)) => Err(call.tail_call(function, args)),
///         _ => Err(Stop::error(call.scope().atom("undef")?)),
///     }
/// })?;
///
/// let mut process = runtime.spawn()?;
/// let factorial = process.enter(|s| program.export(s.atom("pure")?, s.atom("factorial")?, 1))?;
/// let mut task = Task::start(&engine, &mut process, factorial, |_| Ok(vec![3u8.into()]))?;
/// assert_eq!(task.run(&mut process, &mut ())?, Outcome::Returned);
/// assert!(engine.is_defined(factorial));
/// # Ok::<(), beam_load::Error>(())
/// ```
pub struct Program {
    registry: Registry,
    records: Records,
    trust: Trust,
    modules: RwLock<HashMap<String, Arc<Module>>>,
    /// Where constants are built. Whoever holds it is the only one to load or translate.
    workshop: Mutex<Process>,
}

/// What came of [`Program::define`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Definition {
    /// The function can be called.
    Defined,
    /// Its module is not loaded.
    NeedsModule,
    /// Its module does not export it.
    Undefined,
}

impl Program {
    /// A program with no modules, whose code tests every term before it reads it. No module can then
    /// corrupt a heap.
    ///
    /// # Errors
    /// `Engine` if the engine has no room for the program's own functions, or a
    /// [memory error](runtime::Error#memory-errors).
    pub fn new(engine: &Engine) -> Result<Program> {
        Program::with(engine, Trust::NONE)
    }

    /// A program that trusts its modules, as BEAM does. Its code leaves out the tests that the
    /// compiler has shown to be needless, and uses the types that a module records.
    ///
    /// # Errors
    /// `Engine` if the engine has no room for the program's own functions, or a
    /// [memory error](runtime::Error#memory-errors).
    ///
    /// # Safety
    /// - Each module that is loaded is as a correct compiler wrote it.
    /// - Each function that the host provides returns the types that OTP's function of that name does.
    /// - Only a module's own code calls its unexported functions or makes its closures, and a closure
    ///   that is decoded and called is as it was encoded.
    /// - No other engine runs on the runtime, since a fun does not say whose function it names.
    #[expect(unsafe_code)]
    pub unsafe fn trusting(engine: &Engine) -> Result<Program> {
        Program::with(engine, Trust::FULL)
    }

    fn with(engine: &Engine, trust: Trust) -> Result<Program> {
        Ok(Program {
            registry: Registry::new(engine),
            records: Records::new(engine)?,
            trust,
            modules: RwLock::default(),
            workshop: Mutex::new(engine.runtime().spawn_with(ProcessOptions::default())?),
        })
    }

    /// Declares a function for the host to [define](Engine::define_host), before any code that calls
    /// it is translated. It takes the place of a module's own, for local calls too.
    ///
    /// # Errors
    /// `Engine` if the engine has no room for another function. A
    /// [memory error](runtime::Error#memory-errors), also for a name of over 255 characters.
    pub fn provide(&self, module: &str, function: &str, arity: u8) -> Result<FunctionId> {
        self.registry.provide(module, function, arity, Source::Host)
    }

    /// [`provide`](Self::provide) for a function that only returns, raises or aborts, which is
    /// [cheaper to call](term_codegen::Builder::call_leaf).
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// let engine = term_codegen::Engine::new(&runtime, Default::default())?;
    /// let program = beam_load::Program::new(&engine)?;
    /// let own_pid = program.provide_leaf("erlang", "self", 0)?;
    /// engine.define_host(own_pid, |call, _| Ok(call.scope().term(call.scope().pid())?))?;
    /// assert_eq!(engine.name(own_pid), Some("erlang:self/0"));
    /// # Ok::<(), beam_load::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`provide`](Self::provide).
    pub fn provide_leaf(&self, module: &str, function: &str, arity: u8) -> Result<FunctionId> {
        self.registry.provide(module, function, arity, Source::Leaf)
    }

    /// The function that `Module:Function/Arity` stands for, whether or not there is one yet.
    ///
    /// # Errors
    /// `WrongType`, in `Runtime`, if a name is no atom. `Engine` if the engine has no room for
    /// another function, or a [memory error](runtime::Error#memory-errors).
    #[inline]
    pub fn export(&self, module: Term<'_>, function: Term<'_>, arity: u8) -> Result<FunctionId> {
        let find = || self.find(module, function, arity).map(|export| export.id);
        self.registry.called((module, function, arity), find)
    }

    /// `fun Module:Function/Arity`.
    ///
    /// # Errors
    /// `WrongType`, in `Runtime`, if a name is no atom. `Engine` if the engine has no room for
    /// another function, or a [memory error](runtime::Error#memory-errors).
    pub fn external_fun<'h>(
        &self,
        heap: &Heap<'h>,
        module: Term<'_>,
        function: Term<'_>,
        arity: u8,
    ) -> Result<Term<'h>> {
        Ok(heap.fun(self.find(module, function, arity)?.fun, &[])?)
    }

    /// Whether the host provides this function, or a loaded module exports it.
    pub fn is_exported(&self, module: Term<'_>, function: Term<'_>, arity: u8) -> bool {
        let in_module = || {
            let function = self.registry.engine.runtime().existing_atom(function.as_atom()?)?;
            self.loaded(module.as_atom()?)?.exports.get(&(function, arity)).copied()
        };
        self.registry.known(module, function, arity).is_some_and(|it| it.source != Source::Module)
            || in_module().is_some()
    }

    /// Adds a module, and says whether it did: not if there is one of its name. This makes its atoms
    /// and literals, and translates nothing.
    ///
    /// # Errors
    /// `Damaged` or `Literal` if its literals or records cannot be read. In `Runtime`, `WrongType`
    /// or `DuplicateField` for a record's names, or a [memory error](runtime::Error#memory-errors).
    pub fn load(&self, beam: Beam) -> Result<bool> {
        self.in_workshop(|scope| {
            let is_new = self.loaded(beam.name()).is_none();
            if is_new {
                let module = Module::new(beam, scope)?;
                for (name, declaration) in module.records(scope)? {
                    self.records.declare(module.atoms[0], name, declaration);
                }
                locked(self.modules.write()).insert(module.beam.name().into(), Arc::new(module));
            }
            Ok(is_new)
        })
    }

    /// A module that is loaded.
    pub fn module(&self, name: &str) -> Option<Arc<Beam>> {
        self.loaded(name).map(|module| module.beam.clone())
    }

    /// The names of the loaded modules, in no order.
    pub fn modules(&self) -> Vec<String> {
        locked(self.modules.read()).keys().cloned().collect()
    }

    /// Translates a function and gives it to the engine, unless that has it.
    ///
    /// # Errors
    /// `Damaged` if the code is inconsistent, `Engine` if the engine refuses a function or has no
    /// room for one that it calls, or a [memory error](runtime::Error#memory-errors).
    pub fn define(&self, id: FunctionId) -> Result<Definition> {
        let engine = &self.registry.engine;
        self.in_workshop(|scope| {
            if engine.is_defined(id) {
                return Ok(Definition::Defined);
            }
            let Some((name, local)) = self.registry.name(id) else {
                return Ok(Definition::Undefined);
            };
            let Some(module) = self.loaded(&name.module) else {
                return Ok(Definition::NeedsModule);
            };
            let key = (engine.runtime().atom(&name.function)?, name.arity);
            let Some(index) = local.or(module.exports.get(&key).copied()) else {
                return Ok(Definition::Undefined);
            };
            engine.define(translate::function(self.context(&module, scope), index, id)?)?;
            Ok(Definition::Defined)
        })
    }

    /// Every function of a loaded module in the engine's form, to read or to check. None is defined.
    ///
    /// # Errors
    /// `Damaged` if the code is inconsistent, `Engine` if the engine refuses a function or has no
    /// room for one that it calls, or a [memory error](runtime::Error#memory-errors).
    #[doc(hidden)] // For the workspace's own tests and tools.
    pub fn translate(&self, module: &str) -> Result<Vec<term_codegen::Function>> {
        let Some(module) = self.loaded(module) else { return Ok(Vec::new()) };
        let each = module.beam.functions.iter().enumerate().map(|(index, function)| {
            let (id, _) = module.function(&self.registry, function.label)?;
            self.in_workshop(|scope| translate::function(self.context(&module, scope), index, id))
        });
        each.collect()
    }

    /// The name of a function. Those behind the engine's operations and native records have none.
    pub fn describe(&self, id: FunctionId) -> Option<Name> {
        self.registry.name(id).map(|(name, _)| name)
    }

    /// The file and line of a location in a [trace](term_codegen::Trace::frames).
    pub fn location(&self, id: FunctionId, location: u32) -> Option<(String, u32)> {
        self.loaded(&self.describe(id)?.module)?.beam.location(location)
    }

    /// The function of a closure that was decoded, if the module that it is from is loaded.
    pub fn resolve_fun(&self, fun: Term<'_>) -> Option<FunctionId> {
        let View::Fun(fun) = fun.view() else { return None };
        let (origin, module) = (fun.origin()?, self.loaded(fun.module().as_atom()?)?);
        let place = module.beam.lambdas.iter().position(|lambda| lambda.index == origin.index)?;
        let closure = module.closure(&self.registry, place as u64).ok()?;
        (closure.definition == fun.definition()).then_some(closure.id)
    }

    #[inline]
    fn find(&self, module: Term<'_>, function: Term<'_>, arity: u8) -> Result<Export> {
        if let Some(export) = self.registry.known(module, function, arity) {
            return Ok(export);
        }
        let names = module.as_atom().zip(function.as_atom());
        let (module, function) = names.ok_or(runtime::Error::WrongType { expected: "an atom" })?;
        self.registry.named(module, function, arity)
    }

    fn loaded(&self, name: &str) -> Option<Arc<Module>> {
        locked(self.modules.read()).get(name).cloned()
    }

    fn context<'a, 'h>(&'a self, module: &'a Module, scope: &'a Scope<'h>) -> Context<'a, 'h> {
        Context {
            registry: &self.registry,
            records: &self.records,
            trust: self.trust,
            module,
            scope,
        }
    }

    fn in_workshop<T>(&self, work: impl FnOnce(&Scope<'_>) -> Result<T>) -> Result<T> {
        let mut process = locked(self.workshop.lock());
        let result = process.enter(|scope| work(scope));
        if process.wants_collection() {
            // With no memory for that, the garbage waits for the next time, and the work still stands.
            process.hibernate().map(drop).unwrap_or_default();
        }
        result
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.modules()).finish()
    }
}
