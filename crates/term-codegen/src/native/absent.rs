//! The compiler, in a build that has none.

use std::sync::Arc;

use crate::engine::entry::Entry;
use crate::engine::options::Compile;
use crate::engine::table::Table;
use crate::error::Result;
use crate::run::driver::Next;
use crate::run::machine::Machine;

pub(crate) enum Compiler {}

impl Compiler {
    pub(crate) fn start(_: &Arc<Table<Entry>>, _: Compile) -> Result<Option<Compiler>> {
        Ok(None)
    }

    pub(crate) fn stub(&self) -> usize {
        match *self {}
    }

    pub(crate) fn prepared(&self, _: &Entry) {
        match *self {}
    }

    pub(crate) fn count(&self, _: &Entry) {
        match *self {}
    }

    /// # Safety
    /// No compiler exists on this target, so nothing can call this.
    pub(crate) unsafe fn call<'r>(&self, _: &mut Machine<'r>, _: usize) -> Next<'r> {
        match *self {}
    }

    /// # Safety
    /// No compiler exists on this target, so nothing can call this.
    pub(crate) unsafe fn resume<'r>(&self, _: &mut Machine<'r>, _: usize, _: usize) -> Next<'r> {
        match *self {}
    }
}
