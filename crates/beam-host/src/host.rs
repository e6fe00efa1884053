//! Running a program, and checking one.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use term_inspect::{Snapshot, SnapshotOptions};

use crate::builtins;
use crate::code::{Code, locked};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::options::Options;
use crate::process::{Me, Newborn};
use crate::scope::is_left_out;
use crate::witness::Witness;

/// A runtime and an engine with all built-in functions, for one program. Dropping it kills its processes.
pub struct Host(Arc<Node>);

impl Host {
    /// A host that has loaded only its prelude.
    ///
    /// # Errors
    /// `Unreadable` if OTP's `lib` folder cannot be listed, `Runtime` if memory or a limit runs
    /// out, and `Fault` if the engine cannot start or has no room for the built-in functions.
    pub fn new(options: Options) -> Result<Host> {
        let node = Node::new(options)?;
        builtins::install(&node)?;
        Ok(Host(Arc::new(node)))
    }

    /// An empty snapshot. If [`run`](Self::run) ends with [`Error::Exhausted`], it has the whole program as
    /// that was at the limit, and is ready to be written.
    ///
    /// ```
    /// use beam_host::{Error, Host, Options};
    ///
    /// // A sieve of 100,000 numbers does not fit this limit.
    /// let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/primes.beam");
    /// let host = Host::new(Options::default().max_heap_bytes(64 << 10))?;
    /// let snapshot = host.snapshot_on_exhaustion(Default::default())?;
    /// let tokio = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    /// let outcome = tokio.block_on(host.run(sample.as_ref(), &["100000".into()]));
    /// let Err(Error::Exhausted(pid, _)) = outcome else { panic!("{outcome:?}") };
    ///
    /// let mut file = Vec::new();
    /// snapshot.write(&mut file)?;
    /// assert!(String::from_utf8(file)?.contains(&format!("process {pid}")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If it has been called before.
    pub fn snapshot_on_exhaustion(&self, options: SnapshotOptions) -> Result<Snapshot> {
        self.0.engine.on_exhaustion(|process, error, state| {
            if let Some(Me { node, card, .. }) = state.downcast_ref() {
                node.testify(card, process, Some(error));
            }
        })?;
        let snapshot = Snapshot::new(&self.0.runtime, options);
        self.0.witness.get_or_init(|| Witness::new(snapshot.clone()));
        Ok(snapshot)
    }

    /// Calls `main/1` of the module in `file` with the arguments as a list of strings, and gives the exit
    /// code: 0 if that returns, 1 if it fails, or what the program gives to `halt`.
    ///
    /// Await it in a runtime of tokio that has timers. The program uses the standard streams.
    ///
    /// # Errors
    /// `Unreadable` or `BadModule` for a module that cannot be loaded, `Exhausted` or `Runtime` if
    /// memory or a limit runs out, `Unwritable` if standard output fails, and `Fault` for a failed
    /// check of Termheap.
    pub async fn run(self, file: &Path, arguments: &[String]) -> Result<i32> {
        let (node, module) = (&self.0, self.load(file)?);
        let boot = node.runtime.message(|heap| {
            let strings = arguments.iter().map(|argument| heap.list_from_iter(argument.chars()));
            heap.term((heap.atom(&module), heap.list_from_iter(strings)))
        })?;
        let first = Newborn::new(node, None, |scope| {
            scope.dictionary().put(scope.atom("program"), &boot)?;
            let (module, function) = (scope.atom("termheap_boot")?, scope.atom("boot")?);
            Ok(node.code.program.external_fun(scope, module, function, 0)?)
        });
        first?.start();
        let outcome = node.ended().await;
        if matches!(outcome, Err(Error::Exhausted(..))) && node.witness.get().is_some() {
            let node = node.clone();
            let finish = move || {
                let living: Vec<_> = locked(&node.cards).keys().copied().collect();
                node.witness.get().map(|witness| witness.finish(&living, || node.set_labels()))
            };
            // If that panics, writing the snapshot says so.
            _ = tokio::task::spawn_blocking(finish).await;
        }
        outcome
    }

    /// The functions that the module in `file` calls by name and that are left out or cannot be found,
    /// each as `module:function/arity`, sorted.
    ///
    /// ```
    /// let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/primes.beam");
    /// let host = beam_host::Host::new(Default::default())?;
    /// let missing = host.check(sample.as_ref())?;
    /// assert!(missing.is_empty(), "it needs {missing:?}");
    /// # Ok::<(), beam_host::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Unreadable` or `BadModule` if that module, or one that it calls, cannot be loaded.
    /// `Runtime` if memory or a limit runs out.
    pub fn check(&self, file: &Path) -> Result<Vec<String>> {
        let (code, mut missing) = (&self.0.code, Vec::new());
        let beam = code.program.module(&self.load(file)?);
        for (module, function, arity) in beam.iter().flat_map(|beam| beam.imports()) {
            let is_exported = || {
                let answer = self.0.runtime.message(|heap| {
                    heap.term(code.program.is_exported(
                        heap.atom(module)?,
                        heap.atom(function)?,
                        arity,
                    ))
                });
                answer?.read(|answer| answer.to::<bool>()).map_err(Error::from)
            };
            // The module of a function that is left out may have been loaded for another.
            let is_there = builtins::is_provided(module, function, arity)
                || (!is_left_out(module, function)
                    && code.ensure_loaded(module)?
                    && is_exported()?);
            if !is_there {
                missing.push(format!("{module}:{function}/{arity}"));
            }
        }
        missing.sort();
        Ok(missing)
    }

    /// Loads the program's first module, and gives its name.
    fn load(&self, file: &Path) -> Result<String> {
        let beam = Code::read(file)?;
        let module = beam.name().to_owned();
        locked(&self.0.code.folders).insert(0, file.parent().unwrap_or(file).into());
        self.0.code.load(beam, file).map(|()| module)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let pids: Vec<_> = locked(&self.0.cards).keys().copied().collect();
        pids.into_iter().for_each(|pid| _ = self.0.signals.kill(pid));
        locked(&self.0.timers).clear();
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.0.options).finish()
    }
}
