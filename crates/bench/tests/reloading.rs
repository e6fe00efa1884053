//! What the service of `beam/soak` cannot show, as `termheap-exec` never replaces a module: code is freed with its
//! engine, and its literals with their runtime. This is a program of one test because atom names are shared by all threads.

use runtime::{Process, Runtime};
use term_codegen::{Compile, Engine, EngineOptions, Outcome, Task};
use testkit::retained_bytes;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;

const ROUNDS: usize = 200;
/// The least that a leak would take. Parsing spawns a process, and the table of pids is still making its last parts.
const A_WORD_A_ROUND: isize = (ROUNDS * size_of::<usize>()) as isize;

/// Loads a version of some code into an engine of its own, runs it, and drops the engine.
fn run_version(process: &mut Process, constant: &str) {
    // Native code is compiled on another thread, whose allocations are not counted.
    let options = EngineOptions::default().compile(Compile::Never).max_functions(16);
    let engine = Engine::new(process.runtime(), options).unwrap();
    let text = format!(
        "function @main/0
         b0:
           v0 = call @wrap/1 `{constant}`
           return v0
         function @wrap/1
         b0(v0):
           v1 = cons v0, `[]`
           return v1"
    );
    let functions = engine.parse(&text).unwrap();
    let main = functions[0].id();
    functions.into_iter().for_each(|function| engine.define(function).unwrap());
    let mut task = Task::start(&engine, process, main, |_| Ok(Vec::new())).unwrap();
    assert_eq!(task.run(process, &mut ()).unwrap(), Outcome::Returned);
    let result = process.enter(|scope| scope.registers().get(0).unwrap().to_string());
    assert_eq!(result, format!("[{constant}]"));
    process.collect().unwrap();
}

/// The bytes that the allocator has not got back from some rounds, after as many to warm up.
fn growth(mut round: impl FnMut(usize)) -> isize {
    let mut rounds = |first| {
        (first..first + ROUNDS).for_each(&mut round);
        runtime::trim_caches();
    };
    rounds(0);
    retained_bytes(|| rounds(ROUNDS)).1
}

#[test]
fn code_is_freed_with_its_engine_and_literals_with_their_runtime() {
    let in_new_runtime = || Runtime::new(Default::default()).unwrap().spawn().unwrap();
    let literal = |version| format!("{{version,{version}}}");
    let mut lasting = in_new_runtime();
    let kept = growth(|version| run_version(&mut lasting, &version.to_string()));
    assert!(kept < A_WORD_A_ROUND, "engines left {kept} bytes");
    assert_eq!(growth(|version| run_version(&mut in_new_runtime(), &literal(version))), 0);
    let kept = growth(|version| run_version(&mut lasting, &literal(version)));
    assert!(kept >= A_WORD_A_ROUND, "literals took only {kept} bytes");
}
