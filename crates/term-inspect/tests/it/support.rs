//! What the topics share.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use runtime::{Address, Process, Runtime, Scope};
use term_inspect::{Analysis, Inspector, Snapshot, SnapshotOptions};

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

pub(crate) const WORD: usize = size_of::<usize>();
/// Far more than all else in a small process.
pub(crate) const LARGE: &[u8] = &[b'x'; 100_000];

pub(crate) fn runtime() -> Runtime {
    Runtime::new(Default::default()).unwrap()
}

pub(crate) fn patient(runtime: &Runtime) -> Inspector {
    Inspector::new(runtime).patience(Duration::from_secs(600))
}

pub(crate) fn process_with(
    runtime: &Runtime,
    fill: impl for<'h> FnOnce(&Scope<'h>) -> runtime::Result<()>,
) -> Process {
    let mut process = runtime.spawn().unwrap();
    process.enter(fill).unwrap();
    process
}

pub(crate) fn written(snapshot: Snapshot) -> String {
    let mut file = Vec::new();
    snapshot.write(&mut file).unwrap();
    String::from_utf8(file).unwrap()
}

/// The shared memory and these processes.
pub(crate) fn file_of(processes: &mut [&mut Process], options: SnapshotOptions) -> String {
    let snapshot = Snapshot::new(processes[0].runtime(), options);
    snapshot.add_shared();
    processes.iter_mut().for_each(|process| snapshot.add(&mut process.inspect()));
    written(snapshot)
}

pub(crate) fn analyse(processes: &mut [&mut Process]) -> Analysis {
    Analysis::read(file_of(processes, Default::default()).as_bytes()).unwrap()
}

/// The path of each finding, without its first step, and its name.
pub(crate) fn largest(analysis: &Analysis, count: usize) -> Vec<String> {
    let findings = analysis.largest(count).unwrap();
    findings
        .iter()
        .map(|found| format!("{}: {}", found.path[1..].join(" > "), found.name))
        .collect()
}

/// A process that waits on a thread until this is dropped.
pub(crate) struct Waiting(pub(crate) Address, Option<JoinHandle<bool>>);

impl Waiting {
    pub(crate) fn new(mut process: Process) -> Waiting {
        Waiting(process.address(), Some(thread::spawn(move || process.wait(None))))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        drop(self.0.interrupt());
        self.1.take().map(JoinHandle::join);
    }
}
