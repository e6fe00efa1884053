//! What the processes should hold, and the steps that change it.

use std::collections::{BTreeMap, VecDeque};

use runtime::{Pid, Sharing, Stress};

use super::expression::Expression;
use super::{Choices, Value};

pub(super) const PROCESSES: usize = 3;
/// A process has two registers, a frame of two slots, a root, a dictionary entry, a failure and a
/// suspended state.
pub(super) const SLOTS: usize = 8;
/// The keys of persistent terms.
pub(super) const KEYS: u8 = 3;
/// Without a bound, each step could double a value.
const MAX_WEIGHT: usize = 1200;
const MAX_MESSAGES: usize = 12;

pub(super) type Slot = usize;

#[derive(Debug, Default)]
pub(super) struct Model {
    pub(super) processes: Vec<Holdings>,
    pub(super) persistent: BTreeMap<u8, Value>,
    pub(super) steps: u32,
}

#[derive(Debug)]
pub(super) struct Holdings {
    pub(super) pid: Pid,
    pub(super) slots: [Value; SLOTS],
    pub(super) mailbox: VecDeque<Value>,
}

/// One action of one process, on one of its slots.
#[derive(Clone, Debug)]
pub struct Step {
    pub(super) process: usize,
    pub(super) slot: Slot,
    pub(super) action: Action,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Store(Expression, Value),
    /// Copies the slot to the same slot of another process.
    Copy(usize, Sharing),
    Send(usize, Route),
    /// Takes the message at this position.
    Receive(usize),
    /// Takes the message at this position in a section that first takes others, and fails for memory.
    Retry(usize, usize),
    Put(u8),
    Erase(u8),
    /// Compares and hashes the slot with another, and looks it up there if that is a map.
    Compare(Slot),
    /// Pushes this many frames that hold the slot, reaches a safepoint and unwinds.
    Recurse(usize),
    Safepoint,
    Minor,
    Full,
    Hibernate,
    Budget(Option<usize>),
    Stress(Option<Stress>),
    /// Switches to bounded pauses with steps of the smallest size, and takes this many.
    Steps(usize),
    UnboundedPauses,
    /// Ends the process, and starts another in its place.
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Route {
    Address(Sharing),
    Pid,
    Buffer,
    /// A buffer that the sender still holds when it arrives.
    SharedBuffer,
    Direct,
}

impl Holdings {
    pub(super) fn new(pid: Pid) -> Holdings {
        Holdings { pid, slots: [const { Value::Nil }; SLOTS], mailbox: VecDeque::new() }
    }
}

impl Model {
    pub(super) fn draw(&self, choices: &mut Choices<'_>) -> Step {
        let (process, slot) = (choices.below(PROCESSES), choices.below(SLOTS));
        let other = (process + 1 + choices.below(PROCESSES - 1)) % PROCESSES;
        let messages = |process: usize| self.processes[process].mailbox.len();
        let sharing = choices.pick(&[Sharing::Flatten, Sharing::Keep]);
        let action = match choices.below(40) {
            0 => Action::Copy(other, sharing),
            1..=4 if messages(other) < MAX_MESSAGES => {
                use Route::{Address, Buffer, Direct, Pid, SharedBuffer};
                Action::Send(
                    other,
                    choices.pick(&[Address(sharing), Pid, Buffer, SharedBuffer, Direct]),
                )
            }
            5 if messages(process) > 0 => {
                Action::Retry(choices.below(messages(process)), choices.below(4))
            }
            6 | 7 if messages(process) > 0 => Action::Receive(choices.below(messages(process))),
            8 if choices.one_in(3) => Action::Erase(choices.byte() % KEYS),
            8 => Action::Put(choices.byte() % KEYS),
            9 => Action::Compare(choices.below(SLOTS)),
            10 => Action::Recurse(choices.below(100)),
            11 | 12 => Action::Safepoint,
            13..=16 => Action::Minor,
            17 => choices.pick(&[Action::Full, Action::Hibernate]),
            18 => match choices.below(10) {
                0 => Action::Exit,
                1 => Action::Budget(Some(choices.below(60_000))),
                2 => Action::Stress(Some(choices.pick(&[
                    Stress::Minor,
                    Stress::Full,
                    Stress::Alternating,
                ]))),
                3 => Action::Stress(None),
                6..9 => Action::Steps(choices.below(30)),
                9 => Action::UnboundedPauses,
                _ => Action::Budget(None),
            },
            _ => match Expression::draw(choices, self, process) {
                (expression, value) if value.weight() <= MAX_WEIGHT => {
                    Action::Store(expression, value)
                }
                _ => Action::Store(Expression::Build(Value::Nil), Value::Nil),
            },
        };
        Step { process, slot, action }
    }

    /// Follows a step that has succeeded. `pid` is its process's afterwards.
    pub(super) fn apply(&mut self, &Step { process, slot, ref action }: &Step, pid: Pid) {
        let own = &mut self.processes[process];
        let value = own.slots[slot].clone();
        match *action {
            Action::Store(_, ref value) => own.slots[slot] = value.clone(),
            Action::Copy(to, _) => self.processes[to].slots[slot] = value,
            Action::Send(to, _) => self.processes[to].mailbox.push_back(value),
            Action::Receive(at) | Action::Retry(at, _) => {
                own.slots[slot] = own.mailbox.remove(at).expect("it was drawn so")
            }
            Action::Put(key) => drop(self.persistent.insert(key, value)),
            Action::Erase(key) => drop(self.persistent.remove(&key)),
            Action::Exit => *own = Holdings::new(pid),
            _ => {}
        }
    }
}
