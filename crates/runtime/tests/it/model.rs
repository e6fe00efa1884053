//! Random programs on three processes against plain values: as they are, with each host allocation
//! refused in turn, and under every size of limit.

use runtime::{Error, ProcessOptions, Runtime, RuntimeOptions};
use term_abi::literal::{Op, Writer};
use testkit::model::{Choices, Machine, Program, Value};
use testkit::{check, fail_each_allocation};

use crate::support::with_runtime;

#[test]
fn terms_order_as_their_values_do() {
    fn property(Program(bytes): Program) {
        let mut choices = Choices(&bytes);
        let mut values: Vec<_> = (0..30).map(|_| Value::draw(&mut choices, 2)).collect();
        with_runtime(Default::default(), |runtime| {
            runtime.spawn()?.enter(|scope| {
                let mut terms: Vec<runtime::Term<'_>> = scope.list_from_iter(&values)?.to()?;
                terms.sort();
                values.sort();
                assert_eq!(Vec::from_iter(terms.into_iter().map(Value::read)), values);
                Ok(())
            })
        });
    }
    check(100, 600, property as fn(_));
}

#[test]
fn processes_hold_what_the_model_does() {
    fn property(Program(bytes): Program) {
        Machine::new(Default::default()).unwrap().run(&bytes);
    }
    check(30, if cfg!(termheap_slow) { 700 } else { 4000 }, property as fn(_));
}

#[test]
fn a_step_survives_the_refusal_of_each_of_its_allocations() {
    fn property(Program(bytes): Program) {
        // Pids differ from one machine to the next, so each draws its own steps.
        let after = |steps| {
            runtime::trim_caches();
            let (mut machine, mut choices) =
                (Machine::new(Default::default()).unwrap(), Choices(&bytes));
            for _ in 0..steps {
                let step = machine.draw(&mut choices);
                let outcome = machine.perform(&step);
                machine.settle(&step, outcome, false);
            }
            (machine.draw(&mut choices), machine)
        };
        let refusals = (0..if cfg!(termheap_slow) { 15 } else { 60 }).map(|steps| {
            fail_each_allocation(
                || after(steps),
                |(step, machine)| machine.perform(step),
                |(step, mut machine), outcome, refused| {
                    machine.settle(&step, outcome, refused);
                    machine.finish();
                },
            )
        });
        assert!(refusals.sum::<u64>() > 0 || bytes.len() < 100);
    }
    check(8, 1000, property as fn(_));
}

#[test]
fn a_program_runs_cleanly_under_every_limit() {
    fn property(Program(bytes): Program) {
        let mut refused = 0;
        for limit in std::iter::successors(Some(40), |bytes| Some(bytes * 3 / 2))
            .take(22)
            .step_by(if cfg!(termheap_slow) { 5 } else { 1 })
        {
            let budget =
                RuntimeOptions::default().process(ProcessOptions::default().max_heap_bytes(limit));
            for options in [budget, RuntimeOptions::default().max_memory_bytes(limit)] {
                match Machine::new(options) {
                    Ok(machine) => refused += machine.run(&bytes),
                    Err(error) => assert!(matches!(error, Error::LimitExceeded { .. })),
                }
            }
        }
        assert!(refused > 0 || bytes.len() < 100);
    }
    check(4, 1000, property as fn(_));
}

#[test]
fn what_needs_no_process_survives_the_refusal_of_each_allocation() {
    let mut writer = Writer::new();
    let code =
        [Op::Atom("k"), Op::Bitstring { bytes: &[7; 70], bits: 560 }, Op::Map(1), Op::Float(0.5)];
    code.into_iter().try_for_each(|op| writer.push(op)).unwrap();
    let literals = writer.finish().unwrap();
    let refusals = fail_each_allocation(
        || None,
        |account| {
            let runtime = Runtime::new(RuntimeOptions::default())?;
            *account = Some(runtime.account().clone());
            assert_eq!(runtime.load_literals(&literals)?.len(), 2);
            let (atomics, port) = (runtime.atomics(100)?, runtime.new_port()?);
            runtime.message(|heap| heap.term((atomics, port, heap.new_reference()))).map(drop)
        },
        |account, outcome, refused| {
            assert!(
                outcome.is_ok() || refused && outcome == Err(Error::OutOfMemory),
                "{outcome:?}"
            );
            assert_eq!(account.map_or(0, |account| account.used_bytes()), 0);
        },
    );
    assert!(refusals > 10);
}
