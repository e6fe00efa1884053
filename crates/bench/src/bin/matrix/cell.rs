//! A cell of the matrix, and the job that it prepares.

use anyhow::Result;
use runtime::Process;

use crate::checksum::checksum;
use crate::inputs::Inputs;

type Prepare = dyn Fn(&Inputs) -> Result<Job>;
type Pass = dyn FnMut(&mut Process) -> Result<()>;

/// One operation on one kind and size of term.
pub(crate) struct Cell {
    /// `OPERATION TERM SIZE`.
    pub(crate) name: String,
    /// How many threads it keeps busy. BEAM gets as many schedulers.
    pub(crate) threads: usize,
    /// Whether both sides do the same work. If not, the cell is marked, and enters no mean.
    pub(crate) like_for_like: bool,
    pub(crate) prepare: Box<Prepare>,
}

impl Cell {
    /// A cell on one thread that is like for like. The names hold no space.
    pub(crate) fn new(
        operation: &str,
        term: &str,
        size: usize,
        prepare: impl Fn(&Inputs) -> Result<Job> + 'static,
    ) -> Cell {
        let name = format!("{operation} {term} {size}");
        Cell { name, threads: 1, like_for_like: true, prepare: Box::new(prepare) }
    }
}

/// A process that holds a cell's inputs, and the work that is timed.
pub(crate) struct Job {
    process: Process,
    pass: Box<Pass>,
}

impl Job {
    /// Every `pass` does the same work, and leaves its result in the first register.
    pub(crate) fn new<E: Into<anyhow::Error>>(
        mut process: Process,
        mut pass: impl FnMut(&mut Process) -> Result<(), E> + 'static,
    ) -> Result<Job> {
        process.collect()?;
        Ok(Job { process, pass: Box::new(move |process| pass(process).map_err(Into::into)) })
    }

    pub(crate) fn run(&mut self, passes: u64) -> Result<()> {
        for _ in 0..passes {
            // The last result is dead by now, as it is in the Erlang.
            self.process.enter(|scope| scope.registers().store([]));
            self.process.safepoint();
            (self.pass)(&mut self.process)?;
        }
        Ok(())
    }

    /// The checksum of the last pass's result.
    pub(crate) fn checksum(&mut self) -> Result<u64> {
        self.process.enter(|scope| Ok(checksum(scope.registers().get(0)?)))
    }
}
