//! Plants a fault in the work of each pass, and shows that the random programs catch it.
//!
//! A fault may corrupt the heap, so each is tried in a process of its own.

#[path = "../tests/it/random/mod.rs"]
mod random;

use std::process::Command;

use term_abi::word;

use crate::form::builtin::Builtin;
use crate::form::op::Op;
use crate::form::{Body, Inst, Type};
use crate::{Compile, Engine, Outcome, Task};

fn insts(body: &mut Body) -> impl Iterator<Item = &mut Inst> {
    body.blocks.iter_mut().flat_map(|block| &mut block.insts)
}

fn without(body: &mut Body, is_dropped: impl Fn(&Inst) -> bool) {
    body.blocks.iter_mut().for_each(|block| block.insts.retain(|inst| !is_dropped(inst)));
}

type Fault = fn(&mut Body);

const FAULTS: [(&str, Fault); 8] = [
    ("none", |_| {}),
    ("a missed reload", |body| without(body, |inst| matches!(inst.op, Op::Reload(1)))),
    ("a missed reload after a safepoint", |body| {
        body.sites.iter_mut().for_each(|site| _ = site.reloads.pop())
    }),
    ("a value that is not saved", |body| {
        body.sites.iter_mut().for_each(|site| _ = site.saves.pop())
    }),
    ("a wrong ownership proof", |body| {
        let yes = body.constant(Type::Term, word::TRUE as u64);
        for inst in insts(body).filter(|inst| inst.op == Op::Builtin(Builtin::MapUpdate)) {
            inst.op = Op::Builtin(Builtin::OwnedUpdate);
            inst.args.push(yes);
        }
    }),
    ("a handler that gets the wrong part", |body| {
        insts(body)
            .filter(|inst| inst.op == Op::Caught(1))
            .for_each(|inst| inst.op = Op::Caught(0));
    }),
    ("a test that is wrongly known", |body| {
        without(body, |inst| inst.op == Op::Test(crate::Test::Number))
    }),
    ("a missed safepoint", |body| without(body, |inst| inst.op == Op::Safepoint)),
];

/// The back end alone reads how much a constructor takes.
#[cfg(feature = "native")]
const SHORT_ALLOCATION: Fault =
    |body| insts(body).filter(|inst| inst.room > 2).for_each(|inst| inst.room -= 1);

const CHOICE: &str = "TERMHEAP_FAULT";

/// Passes unless a fault has been chosen.
#[test]
fn programs_run_with_the_chosen_fault() {
    let name = std::env::var(CHOICE).unwrap_or("none".into());
    let fault = FAULTS.iter().find(|row| row.0 == name).map(|row| (row.1, Compile::Never));
    #[cfg(feature = "native")]
    let fault = fault.or(Some((SHORT_ALLOCATION, Compile::AtFirstCall)));
    let (fault, compile) = fault.unwrap();
    let plant = |engine: &Engine| engine.0.fault.set(fault).unwrap();

    // No result shows a missed safepoint, but a loop that does not yield does.
    let engine = Engine::new(
        &runtime::Runtime::new(Default::default()).unwrap(),
        crate::EngineOptions::default().quantum(9).compile(compile),
    )
    .unwrap();
    let text = "function @f/0\nb0:\n jump b1(99)\nb1(v0: int):\n v1 = int_sub v0, 1\n lt v1, 0 else b1(v1)\n return `ok`";
    let (function, mut process) =
        (engine.parse(text).unwrap().remove(0), engine.runtime().spawn().unwrap());
    let mut task = Task::start(&engine, &mut process, function.id(), |_| Ok(Vec::new())).unwrap();
    plant(&engine);
    engine.define(function).unwrap();
    assert_eq!(task.run(&mut process, &mut ()), Ok(Outcome::Yielded));

    (0..if name == "none" { 3 } else { 30 })
        .for_each(|seed| _ = random::check(&random::bytes_of(seed), compile, plant));
}

#[test]
#[cfg_attr(termheap_slow, ignore = "it starts itself, which an emulator cannot")]
fn each_planted_fault_is_caught() {
    let names = FAULTS
        .iter()
        .map(|row| row.0)
        .chain(cfg!(feature = "native").then_some("a short allocation"));
    for name in names {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command
            .arg("programs_run_with_the_chosen_fault")
            .env(CHOICE, name)
            .env("RUST_BACKTRACE", "0")
            .output()
            .unwrap();
        assert_eq!(output.status.success(), name == "none", "with {name}");
    }
}
