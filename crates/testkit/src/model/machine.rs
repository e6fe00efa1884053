//! Real processes beside their model.

use std::ops::Range;
use std::sync::Arc;

use runtime::{Result, Runtime, RuntimeOptions};

use super::perform::{Actor, perform};
use super::step::{Action, Holdings, Model, PROCESSES, SLOTS, Slot, Step};
use super::{Choices, Value};
use crate::failing::refusing;

/// Three processes of one runtime, and what each should hold. Its methods panic where the two differ.
#[derive(Debug)]
pub struct Machine {
    runtime: Runtime,
    actors: Vec<Actor>,
    model: Model,
    /// Each resource holds a clone.
    alive: Arc<()>,
}

impl Machine {
    /// A machine whose processes hold nothing.
    pub fn new(options: RuntimeOptions) -> Result<Machine> {
        let runtime = Runtime::new(options)?;
        let actors: Vec<_> =
            (0..PROCESSES).map(|_| Actor::spawn(&runtime)).collect::<Result<_>>()?;
        let processes = actors.iter().map(|actor| Holdings::new(actor.process.pid())).collect();
        Ok(Machine {
            runtime,
            actors,
            model: Model { processes, ..Model::default() },
            alive: Arc::default(),
        })
    }

    /// Runs a whole program, and checks each step. Returns how many of them a limit refused.
    ///
    /// If the allocator is a [`FailingAllocator`](crate::FailingAllocator), some steps also have a
    /// host allocation refused.
    pub fn run(mut self, program: &[u8]) -> usize {
        let (mut choices, mut refused) = (Choices(program), 0);
        while !choices.is_empty() {
            let step = self.draw(&mut choices);
            let nth = if choices.one_in(16) { choices.below(6) as u64 } else { u64::MAX };
            let (outcome, failed) = refusing(nth, || self.perform(&step));
            refused += usize::from(outcome.is_err() && !failed);
            self.settle(&step, outcome, failed);
            self.check(&step);
        }
        self.finish();
        refused
    }

    /// The real processes.
    pub fn processes(&mut self) -> impl Iterator<Item = &mut runtime::Process> {
        self.actors.iter_mut().map(|actor| &mut actor.process)
    }

    /// A step that suits what the processes hold now.
    pub fn draw(&self, choices: &mut Choices<'_>) -> Step {
        self.model.draw(choices)
    }

    /// Does a step on the real processes alone.
    pub fn perform(&mut self, step: &Step) -> Result<()> {
        perform(step, &mut self.actors, &self.model, &self.alive)
    }

    /// Has the model follow a step. It may have failed only at a limit, or for a refused allocation.
    pub fn settle(&mut self, step: &Step, outcome: Result<()>, allocation_refused: bool) {
        self.model.steps += 1;
        match outcome {
            Ok(()) => self.model.apply(step, self.actors[step.process].process.pid()),
            Err(runtime::Error::OutOfMemory) => {
                assert!(allocation_refused, "{step:?} had no memory")
            }
            Err(error) => assert!(error.is_memory(), "{step:?}: {error}"),
        }
    }

    /// Verifies the processes that a step touched, and compares its slot with the model. At every
    /// fourth step it compares all their slots.
    pub fn check(&mut self, step: &Step) {
        let slots =
            if self.model.steps.is_multiple_of(4) { 0..SLOTS } else { step.slot..step.slot + 1 };
        if let Action::Copy(to, _) | Action::Send(to, _) = step.action {
            self.check_process(to, slots.clone());
        }
        self.check_process(step.process, slots);
    }

    fn check_process(&mut self, index: usize, compared: Range<Slot>) {
        let (actor, expected) = (&mut self.actors[index], &self.model.processes[index]);
        actor.process.verify().unwrap();
        actor.enter(|slots| {
            assert_eq!(slots.scope.mailbox().len(), expected.mailbox.len());
            for slot in compared {
                assert_eq!(
                    &Value::read(slots.get(slot).unwrap()),
                    &expected.slots[slot],
                    "slot {slot} of process {index}"
                );
            }
        });
    }

    /// Checks every process, ends all, and finds no memory charged and no resource alive.
    pub fn finish(mut self) {
        (0..PROCESSES).for_each(|index| self.check_process(index, 0..SLOTS));
        let (account, alive) = (self.runtime.account().clone(), self.alive.clone());
        drop(self);
        assert_eq!((account.used_bytes(), Arc::strong_count(&alive)), (0, 1));
    }
}
