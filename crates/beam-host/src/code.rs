//! Finding modules and loading them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use beam_load::{Beam, Definition, Program};
use term_codegen::{Engine, FunctionId};

use crate::error::{Error, Result};
use crate::options::Options;
use crate::scope::is_left_out;

/// Nothing that the host locks can be left half changed by a panic.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Code {
    pub(crate) program: Program,
    /// In the order of search.
    pub(crate) folders: Mutex<Vec<PathBuf>>,
    /// Where each loaded module came from.
    files: Mutex<HashMap<String, PathBuf>>,
}

/// What became of a function that had no definition.
pub(crate) enum Found {
    Defined,
    Undefined,
    LeftOut,
}

impl Code {
    pub(crate) fn new(engine: &Engine, options: &Options) -> Result<Code> {
        let mut folders = options.paths.clone();
        if let Some(lib) = options.otp.as_ref().map(|otp| otp.join("lib")) {
            let entries = fs::read_dir(&lib).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
            let mut applications = entries.map_err(|error| Error::Unreadable(lib, error))?;
            // Most modules are in the last of them, and so is the newer of two versions.
            applications.sort_by_key(|entry| std::cmp::Reverse(entry.file_name()));
            folders.extend(applications.iter().map(|entry| entry.path().join("ebin")));
        }
        #[expect(unsafe_code)]
        let program = if options.trusts_modules {
            // SAFETY: only `Options::trust_modules` sets the flag, whose caller answers for the program's modules.
            // The others are the prelude's, which OTP's compiler wrote.
            unsafe { Program::trusting(engine) }
        } else {
            Program::new(engine)
        };
        Ok(Code { program: program?, folders: folders.into(), files: Mutex::default() })
    }

    pub(crate) fn read(path: &Path) -> Result<Beam> {
        let bytes = fs::read(path).map_err(|error| Error::Unreadable(path.into(), error))?;
        Beam::read(&bytes).map_err(|error| Error::loading(path, error))
    }

    /// The file that a module was loaded from, or would be.
    pub(crate) fn file(&self, module: &str) -> Option<PathBuf> {
        let loaded = locked(&self.files).get(module).cloned();
        let name =
            Some(format!("{module}.beam")).filter(|_| !module.contains(std::path::is_separator));
        loaded.or_else(|| {
            let name = name?;
            locked(&self.folders)
                .iter()
                .map(|folder| folder.join(&name))
                .find(|path| path.is_file())
        })
    }

    pub(crate) fn load(&self, beam: Beam, path: &Path) -> Result<()> {
        let name = beam.name().to_owned();
        self.program.load(beam).map_err(|error| Error::loading(path, error))?;
        locked(&self.files).entry(name).or_insert_with(|| path.into());
        Ok(())
    }

    /// Loads a module unless it is loaded, and says whether there is one.
    pub(crate) fn ensure_loaded(&self, module: &str) -> Result<bool> {
        if self.program.module(module).is_some() {
            return Ok(true);
        }
        let Some(path) = self.file(module) else { return Ok(false) };
        let beam = Code::read(&path)?;
        if beam.name() != module {
            let cause = format!("it holds the module {}", beam.name());
            return Err(Error::BadModule(path, cause));
        }
        self.load(beam, &path).map(|()| true)
    }

    /// Translates a function, and loads its module first if need be.
    pub(crate) fn define(&self, function: FunctionId) -> Result<Found> {
        let Some(name) = self.program.describe(function) else { return Ok(Found::Undefined) };
        if is_left_out(&name.module, &name.function) {
            return Ok(Found::LeftOut);
        }
        if !self.ensure_loaded(&name.module)? {
            return Ok(Found::Undefined);
        }
        match self.program.define(function) {
            Ok(Definition::Defined) => Ok(Found::Defined),
            Ok(_) => Ok(Found::Undefined),
            Err(error) => Err(Error::loading(self.file(&name.module).unwrap_or_default(), error)),
        }
    }
}
