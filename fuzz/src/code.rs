//! Runs functions that may never end.

use runtime::{ProcessOptions, Runtime, RuntimeOptions, Sharing, Stress};
use term_codec::text;
use term_codegen::{Compile, Engine, EngineOptions, Error, FunctionId, Outcome, Task};

/// The yields after which a task is given up on.
const MAX_TURNS: usize = 12;

const ARGUMENTS: [&str; 8] =
    ["3", "[1,{a,2}]", "{a,b,1.5}", "#{a => 1}", "<<1,2,3:4>>", "a", "2.5", "18446744073709551616"];

/// An engine that only evaluates, in a runtime too small for any one operation to take long.
pub fn engine(passes: bool) -> Engine {
    let runtime = Runtime::new(RuntimeOptions::default().max_memory_bytes(crate::MAX_BYTES));
    let options = EngineOptions::default().compile(Compile::Never).max_functions(2000);
    Engine::new(&runtime.unwrap(), options.quantum(1).passes(passes)).unwrap()
}

/// Calls a function with a collection at every safepoint, and verifies the heap. `first` chooses the
/// arguments. Gives the result or the exception, if it came soon and is small.
pub fn run(engine: &Engine, function: FunctionId, first: usize) -> Option<String> {
    let options = ProcessOptions::default().stress(Stress::Alternating).max_heap_bytes(64 << 10);
    let mut process = engine.runtime().spawn_with(options).ok()?;
    let texts = ARGUMENTS.iter().cycle().skip(first).take(engine.arity(function)?.into());
    let mut task = Task::start(engine, &mut process, function, |scope| {
        let parsed = texts.map(|it| text::parse(scope, it));
        parsed.map(|term| term.map_err(|error| error.exhaustion().unwrap())).collect()
    })
    .ok()?;
    let mut turns = (0..MAX_TURNS).map(|_| task.run(&mut process, &mut ()));
    let end = turns.find(|turn| *turn != Ok(Outcome::Yielded));
    let parts = match end {
        Some(Ok(Outcome::Returned)) => 1,
        Some(Ok(Outcome::Raised)) => 2,
        Some(Err(Error::Runtime(_) | Error::NotLeaf)) => 0,
        Some(Err(error)) => panic!("a verified function did not run: {error}"),
        _ => task.cancel(&mut process).map(|()| 0).unwrap(),
    };
    process.verify().unwrap();
    process.enter(|scope| {
        let terms: Vec<_> = (0..parts).map(|index| scope.registers().get(index).unwrap()).collect();
        let all = scope.list(&terms).ok().filter(|_| parts > 0)?;
        (scope.copy_words(all, Sharing::Flatten).ok()? < 1000).then(|| all.to_string())
    })
}
