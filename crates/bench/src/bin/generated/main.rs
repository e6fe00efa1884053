//! The workloads as generated code: each is in the text form of `term-codegen`, follows the Erlang of
//! `beam/workloads.erl` function by function, and knows nothing of frames, safepoints or collection.
//!
//! `generated WORKLOAD` times one as native code, and `generated WORKLOAD --evaluate` in the evaluator.
//! Compiling is on the clock.

use anyhow::{Context, Result, bail};
use runtime::{Process, Runtime, Term};
use term_codegen::{Compile, Engine, EngineOptions, FunctionId, Outcome, Task};
use term_ops::{binary, erlang, maps};

const SOURCES: [&str; 3] =
    [include_str!("calls.ssa"), include_str!("heap.ssa"), include_str!("maps.ssa")];

/// A workload is a function of one argument. `NAME.before` makes that argument, and `NAME.after` takes the
/// checksum of the result. They need not exist, and are not timed.
const WORKLOADS: [&str; 13] = [
    "fibonacci",
    "takeuchi",
    "deep-map",
    "binary-trees",
    "list-churn",
    "tuple-floats",
    "map-insert",
    "map-lookup",
    "map-lookup-binary",
    "map-lookup-atom",
    "map-small",
    "map-fold-update",
    "binary-append",
];

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--list"] => println!("{}", WORKLOADS.join("\n")),
        [name] if WORKLOADS.contains(&name) => measure(name, Compile::AtFirstCall)?,
        [name, "--evaluate"] if WORKLOADS.contains(&name) => measure(name, Compile::Never)?,
        _ => bail!("usage: generated WORKLOAD [--evaluate] | --list"),
    }
    Ok(())
}

fn measure(name: &str, compile: Compile) -> Result<()> {
    let runtime = Runtime::new(Default::default())?;
    let engine = Engine::new(&runtime, EngineOptions::default().compile(compile))?;
    define_host_functions(&engine)?;
    let mut functions = Vec::new();
    for function in engine.parse(&SOURCES.concat())? {
        functions.push(function.id());
        engine.define(function)?;
    }
    let find = |suffix| {
        functions.iter().copied().find(|&id| engine.name(id) == Some(&format!("{name}{suffix}")))
    };
    let process = &mut runtime.spawn()?;
    process.enter(|scope| scope.registers().store([Term::NIL]));
    find(".before").map_or(Ok(()), |before| run(&engine, process, before))?;
    let start = std::time::Instant::now();
    run(&engine, process, find("").context("no such function")?)?;
    let elapsed = start.elapsed();
    find(".after").map_or(Ok(()), |after| run(&engine, process, after))?;
    let checksum = process.enter(|scope| scope.registers().get(0)?.to())?;
    println!("{}", bench::Outcome { checksum, elapsed }.line(name));
    Ok(())
}

/// Calls a function with register 0, and leaves its result there.
fn run(engine: &Engine, process: &mut Process, function: FunctionId) -> Result<()> {
    let mut task = Task::start(engine, process, function, |scope| {
        let argument = scope.registers().get(0)?;
        scope.registers().store([]);
        Ok(vec![argument])
    })?;
    loop {
        match task.run(process, &mut ())? {
            Outcome::Yielded => {}
            Outcome::Returned => return Ok(()),
            outcome => bail!("{outcome:?}"),
        }
    }
}

/// What is native in BEAM too.
fn define_host_functions(engine: &Engine) -> Result<()> {
    engine.host("garbage_collect", 0, |call, _| {
        call.scope().request_full_sweep();
        Ok(Term::TRUE)
    })?;
    engine.host("reverse", 1, |call, args| {
        Ok(term_ops::lists::reverse(call.ops(), args[0], Term::NIL)?)
    })?;
    engine.host("trunc", 1, |call, args| Ok(erlang::trunc(call.ops(), args[0])?))?;
    engine.host("byte_size", 1, |call, args| Ok(erlang::byte_size(call.ops(), args[0])?))?;
    engine.host("last", 1, |call, args| Ok(binary::last(call.ops(), args[0])?))?;
    engine
        .host("key_atom", 1, |call, args| Ok(call.scope().atom(&format!("key_{}", args[0]))?))?;
    engine.host("from_list", 1, |call, args| Ok(maps::from_list(call.ops(), args[0])?))?;
    engine.host("iterator", 1, |call, args| Ok(maps::iterator(call.ops(), args[0])?))?;
    engine.host("next", 1, |call, args| Ok(maps::next(call.ops(), args[0])?))?;
    Ok(())
}
