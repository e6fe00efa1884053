//! Random well-formed programs, which must give one result however they are run.
//!
//! The integration tests, the tests of planted faults and the fuzz target all include this module.

mod choices;
mod generator;
mod statements;

use std::fmt::Write;

use runtime::{ProcessOptions, Runtime, Stress, Term};
use term_codegen::{
    Compile, Engine, EngineOptions, Function, FunctionId, Outcome, Result, Stop, Task,
};

pub(crate) use self::choices::bytes_of;
use self::generator::Hosts;

/// A task that has done this much work is given up on. Programs end, but their calls multiply.
const MAX_WORK: u64 = 3000;
/// Terms share their parts, so one may be far larger to walk than to hold.
const MAX_WORDS: usize = 20_000;

/// A program in an engine. Its last function takes no arguments.
pub(crate) struct Program {
    pub(crate) engine: Engine,
    pub(crate) functions: Vec<Function>,
}

impl Program {
    pub(crate) fn new(bytes: &[u8], options: EngineOptions) -> Result<Program> {
        let engine = Engine::new(&Runtime::new(Default::default())?, options)?;
        let hosts = define_hosts(&engine)?;
        Ok(Program { functions: generator::generate(&engine, hosts, bytes)?, engine })
    }

    /// What it noted, and how it ended; or `None` if it was too long or too large.
    pub(crate) fn run(&self, stress: Option<Stress>, max_work: u64) -> Result<Option<String>> {
        self.functions.iter().try_for_each(|function| self.engine.define(function.clone()))?;
        let main = self.functions.last().map(Function::id).expect("a program has a function");
        let mut process =
            self.engine.runtime().spawn_with(ProcessOptions::default().stress(stress))?;
        let (mut task, mut notes) =
            (Task::start(&self.engine, &mut process, main, |_| Ok(Vec::new()))?, String::new());
        loop {
            match task.run(&mut process, &mut notes)? {
                Outcome::Yielded if task.work() < max_work => {}
                Outcome::Yielded | Outcome::Aborted => return Ok(None),
                outcome => {
                    let parts = if outcome == Outcome::Raised { 2 } else { 1 };
                    return process.enter(|scope| {
                        let terms = (0..parts)
                            .map(|index| scope.registers().get(index))
                            .collect::<runtime::Result<Vec<_>>>()?;
                        let all = scope.list(&terms)?;
                        Ok(is_small(scope, all).then(|| format!("{notes}{outcome:?} {all}")))
                    });
                }
            }
        }
    }
}

fn is_small<'h>(heap: &runtime::Heap<'h>, term: Term<'h>) -> bool {
    heap.copy_words(term, runtime::Sharing::Flatten).is_ok_and(|words| words < MAX_WORDS)
}

fn define_hosts(engine: &Engine) -> Result<Hosts> {
    let note: FunctionId = engine.host("note", 1, |call, args| {
        if !is_small(call.scope(), args[0]) {
            return Err(Stop::abort());
        }
        call.state::<String>().map(|notes| writeln!(notes, "{}", args[0]));
        Ok(args[0])
    })?;
    let pause = engine.host("pause", 1, |call, args| {
        let state = call.scope().suspended();
        call.scope().set_suspended(state.xor(Some(call.scope().tuple(args)?)));
        state.ok_or(Stop::again())
    })?;
    let large_map = engine.host("large_map", 1, |call, args| {
        Ok(call.scope().map_from_iter((0..40).map(|key| (key, args[0])))?.into())
    })?;
    let bounded = engine.host("bounded", 1, |call, args| {
        let is_short = args[0].as_integer().is_none_or(|integer| integer.magnitude_bits() < 200);
        Ok(if is_short && call.scope().copy_words(args[0], runtime::Sharing::Flatten)? < 300 {
            args[0]
        } else {
            Term::NIL
        })
    })?;
    Ok(Hosts { note, pause, large_map, bounded })
}

/// The result before the passes, which the others must have too.
pub(crate) fn reference(bytes: &[u8]) -> Option<String> {
    let options = EngineOptions::default().compile(Compile::Never).passes(false).quantum(100);
    Program::new(bytes, options)
        .and_then(|program| program.run(None, MAX_WORK))
        .unwrap_or_else(|error| panic!("{error}"))
}

/// Runs a program after the passes, with a collection at every safepoint and a yield at every chance,
/// and with neither. `prepare` sees each engine first. Says whether the program ended.
pub(crate) fn check(bytes: &[u8], compile: Compile, prepare: impl Fn(&Engine)) -> bool {
    let Some(expected) = reference(bytes) else { return false };
    let options = EngineOptions::default().compile(compile);
    for (options, stress) in [(options, None), (options.quantum(0), Some(Stress::Alternating))] {
        let program = Program::new(bytes, options).unwrap();
        prepare(&program.engine);
        let result = program.run(stress, 10 * MAX_WORK).unwrap();
        let text = || {
            program
                .functions
                .iter()
                .map(|function| function.lowered().to_string())
                .collect::<String>()
        };
        assert!(
            result.as_ref() == Some(&expected),
            "{result:?}\nis not\n{expected:?}\nwith {options:?} for\n{}",
            text()
        );
    }
    true
}
