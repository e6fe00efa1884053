//! Programs that make much garbage, recurse deeply or run out of memory.

use runtime::{Limit, ProcessOptions};
use term_codegen::{Error, Outcome};

use crate::support::{Program, lowered};

const SLOW: bool = cfg!(termheap_slow);

fn limit(outcome: term_codegen::Result<(Outcome, usize)>) -> Option<Limit> {
    match outcome {
        Err(Error::Runtime(runtime::Error::LimitExceeded { limit, .. })) => Some(limit),
        _ => None,
    }
}

#[test]
fn a_recursive_factorial_stays_small_and_yields_on_its_way_back() {
    let text = "
        function @main/1
        b0(v0):
          gt v0, `1` else b1
          v1 = sub v0, `1`
          v2 = call @main/1 v1
          v3 = mul v0, v2
          return v3
        b1:
          call @bottom/0
          return `1`";
    let (n, bits, budget) =
        if SLOW { (4000, 42_100, 200 << 10) } else { (20_000, 256_909, 2 << 20) };
    for options in lowered() {
        let program = Program::new(options, ProcessOptions::default().max_heap_bytes(budget));
        let bottom = program.engine.host("bottom", 0, |call, _| match call.scope().suspended() {
            None => {
                call.scope().set_suspended(Some(true.into()));
                Err(term_codegen::Stop::suspend())
            }
            Some(term) => Ok(term),
        });
        bottom.unwrap();
        let mut program = program.with(text);
        let mut task = program.start(program.id("main"), &format!("[{n}]"));
        assert_eq!(program.settle(&mut task).unwrap().0, Outcome::Suspended);
        let (outcome, yields) = program.settle(&mut task).unwrap();
        assert!(outcome == Outcome::Returned && yields > 10, "{outcome:?} after {yields} yields");
        program.process.enter(|scope| {
            assert_eq!(
                scope.registers().get(0).unwrap().as_integer().unwrap().magnitude_bits(),
                bits
            )
        });
    }
}

/// Each makes far more garbage than the budget, on a cycle of another kind.
#[test]
fn every_cycle_that_allocates_passes_a_safepoint() {
    const GARBAGE: &str = "v7 = tuple v0, v0, v0, v0, v0, v0, v0, v0, v0, v0, v0, v0, v0, v0, v0";
    let less = "gt v0, `0` else b9\n v1 = sub v0, `1`";
    let start = format!("b0(v0):\n {less}");
    let helpers = format!(
        "b9:\n raise `throw`, `bottom`\nfunction @same/1\nb0(v0):\n return v0\nfunction @waste/1\nb0(v0):\n {GARBAGE}\n return v7"
    );
    let cycles = [
        format!("b0(v5):\n jump b1(v5, v5)\nb1(v0, v6):\n {less}\n {GARBAGE}\n jump b1(v1, v7)"),
        format!("{start}\n call @waste/1 v0\n tail_call @main/1 v1"),
        format!(
            "{start}\n call @main/1 v1 catch b1\n jump b2\nb1(v2, v3, v4):\n jump b2\nb2:\n {GARBAGE}\n return v7"
        ),
        format!(
            "{start}\n call @main/1 v1 catch b1\n jump b2\nb1(v2, v3, v4):\n jump b2\nb2:\n {GARBAGE}\n tail_call @same/1 v7"
        ),
        format!(
            "{start}\n call @main/1 v1 catch b1\n jump b2\nb1(v2, v3, v4):\n jump b2\nb2:\n tail_call @waste/1 v0"
        ),
        format!(
            "{start}\n v5 = call @main/1 v1 catch b1\n return v5\nb1(v2, v3, v4):\n {GARBAGE}\n raise v2, v7"
        ),
    ];
    for (options, cycle) in
        lowered().into_iter().flat_map(|options| cycles.iter().map(move |cycle| (options, cycle)))
    {
        let mut program = Program::new(options, ProcessOptions::default().max_heap_bytes(64 << 10));
        program = program.with(&format!("function @main/1\n{cycle}\n{helpers}"));
        let mut task = program.start(program.id("main"), "[5000]");
        assert!(program.settle(&mut task).is_ok(), "{cycle}");
    }
}

const DOUBLE: &str = "
    function @main/1
    b0(v0):
      v1 = call @count/1 v0 catch b1
      v2 = call @sum/2 v1, `0`
      return v2
    b1(v3, v4, v5):
      return `caught`
    function @count/1
    b0(v0):
      ne v0, `0` else b1
      v1 = sub v0, `1`
      v2 = call @count/1 v1
      v3 = cons v0, v2
      return v3
    b1:
      return `[]`
    function @sum/2
    b0(v0, v1):
      v2 = hd v0 else b1
      v3 = tl v0
      v4 = add v1, v2
      tail_call @sum/2 v3, v4
    b1:
      return v1";

#[test]
fn recursion_is_limited_by_the_process_and_not_by_the_thread() {
    let depth: u64 = if SLOW { 20_000 } else { 200_000 };
    let run = move || {
        for options in lowered() {
            let mut program = Program::new(options, Default::default()).with(DOUBLE);
            assert_eq!(
                program.call("main", &format!("[{depth}]")),
                (depth * (depth + 1) / 2).to_string()
            );
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn exhaustion_runs_no_handler_and_leaves_the_process_usable() {
    let limits = [
        (ProcessOptions::default().max_stack_bytes(8 << 10), Limit::Stack),
        (ProcessOptions::default().max_heap_bytes(32 << 10), Limit::Heap),
    ];
    for (options, (process, expected)) in
        lowered().into_iter().flat_map(|options| limits.map(|limit| (options, limit)))
    {
        let mut program = Program::new(options, process).with(DOUBLE);
        let mut task = program.start(program.id("main"), "[10000]");
        assert_eq!(limit(program.settle(&mut task)), Some(expected));
        assert_eq!(program.call("main", "[10]"), "55");
    }
}

#[test]
fn a_dead_slot_keeps_nothing_alive() {
    let text = "
        function @main/0
        b0:
          v0 = bits_build `16`, `80000`, `0`
          v1 = tuple `kept`
          call @wait/0
          is_binary v0 else b1
          jump b1
        b1:
          call @wait/0
          return v1";
    for options in lowered() {
        let program = Program::new(options, Default::default());
        let wait = program.engine.host("wait", 0, |call, _| {
            match call.state::<bool>().map(std::mem::take) {
                Some(true) => Err(term_codegen::Stop::suspend()),
                _ => Ok(call.state::<bool>().map(|waits| *waits = true).is_some().into()),
            }
        });
        wait.unwrap();
        let mut program = program.with(text);
        let (mut task, mut waits) = (program.start(program.id("main"), "[]"), true);
        let held = [(); 2].map(|()| {
            assert_eq!(task.run(&mut program.process, &mut waits), Ok(Outcome::Suspended));
            program.process.collect().unwrap();
            program.process.stats().heap.off_heap_bytes >= 10_000
        });
        assert_eq!((held, program.finish(task)), ([true, false], "{kept}".into()));
    }
}
