//! A process as a task of tokio: it runs a quantum, and then waits for whatever its outcome names.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Instant;

use runtime::{MessageBuffer, Pid, Process, Root, Scope, Term};
use term_codegen::{Outcome, Task};
use term_signals::{Actor, Identity};
use tokio::time::Sleep;

use crate::code::locked;
use crate::error::{Error, Result};
use crate::node::{Card, Node};
use crate::room::Room;

/// The work after which a process gives way, even if it always finds a message when it is about to wait.
const FAIR_WORK: u64 = 20_000;

/// What a built-in function knows of its caller.
pub(crate) struct Me {
    pub(crate) node: Arc<Node>,
    pub(crate) identity: Identity,
    pub(crate) card: Arc<Card>,
    /// The fun that `hibernate/3` goes on with, once it has aborted the task.
    pub(crate) successor: Option<Root>,
}

/// A process that has not run yet, so that it can be linked and monitored first.
pub(crate) struct Newborn {
    pub(crate) actor: Actor,
    pub(crate) me: Me,
}

/// `min_heap_size`, `max_heap_size` and `fullsweep_after`. The sizes are in words, and 0 is no limit.
pub(crate) fn configure(
    node: &Node,
    card: &Card,
    process: &mut Process,
    settings: [Option<usize>; 3],
) {
    let [min_heap, max_heap, fullsweep_after] = settings;
    if let Some(words) = min_heap {
        process.set_min_heap_words(words);
    }
    if let Some(bytes) = max_heap.map(|words| words.saturating_mul(size_of::<usize>())) {
        let least = |ceiling: Option<usize>| {
            ceiling.into_iter().chain(Some(bytes).filter(|_| bytes > 0)).min()
        };
        card.own_limit.store(bytes as u64, Relaxed);
        process.set_max_heap_bytes(least(node.options.max_heap_bytes));
        process.set_max_stack_bytes(least(node.options.max_stack_bytes));
    }
    if let Some(collections) = fullsweep_after {
        process.set_fullsweep_after(u32::try_from(collections).ok());
    }
}

impl Newborn {
    /// A process that will call the fun that `fun` gives.
    pub(crate) fn new(
        node: &Arc<Node>,
        parent: Option<&Me>,
        fun: impl for<'h> FnOnce(&Scope<'h>) -> Result<Term<'h>>,
    ) -> Result<Newborn> {
        let options = node.runtime.process_options().max_heap_bytes(node.options.max_heap_bytes);
        let options = options.max_mailbox_bytes(node.options.max_heap_bytes);
        let mut actor =
            node.signals.spawn_with(options.max_stack_bytes(node.options.max_stack_bytes))?;
        actor.process().enter(|scope| fun(scope).map(|fun| scope.registers().store([fun])))?;
        let task = Task::start(&node.engine, actor.process(), node.entry, |scope| {
            let fun = scope.registers().get(0)?;
            scope.registers().store([]);
            Ok(vec![fun])
        })?;
        let card = Arc::new(Card {
            parent: parent.map(|parent| parent.identity.pid()),
            group_leader: Mutex::new(
                parent.map_or(actor.pid(), |parent| *locked(&parent.card.group_leader)),
            ),
            notes: Mutex::default(),
            task: Mutex::new(task),
            own_limit: 0.into(),
            is_waiting: false.into(),
        });
        let me =
            Me { node: node.clone(), identity: actor.identity().clone(), card, successor: None };
        Ok(Newborn { actor, me })
    }

    pub(crate) fn start(self) -> Pid {
        let pid = self.actor.pid();
        locked(&self.me.node.cards).insert(pid, self.me.card.clone());
        tokio::spawn(live(Running { actor: Some(self.actor), me: self.me, alarm: None }));
        pid
    }
}

struct Running {
    actor: Option<Actor>,
    me: Me,
    /// It may be set for an earlier deadline than the present one: waking early does no harm, and a
    /// timeout that is never reached then costs no timer of its own.
    alarm: Option<Pin<Box<Sleep>>>,
}

async fn live(mut running: Running) {
    let Running { actor: Some(actor), me, alarm } = &mut running else { return };
    let (pid, ended) = (actor.pid(), run(actor, me, alarm).await);
    let node = &me.node;
    if node.witness.get().is_some() {
        let error = if let Err(Error::Runtime(error)) = ended { Some(error) } else { None };
        node.testify(&me.card, &mut actor.process().inspect(), error);
    }
    locked(&node.cards).remove(&pid);
    let reason = match node.bequeath_tables(pid).map_err(Error::from).and(ended) {
        Ok(reason) => reason,
        Err(Error::Runtime(error)) if me.card.is_own_limit(&error) => {
            node.signals.kill(pid);
            None
        }
        Err(error) => {
            node.end(Err(if let Error::Runtime(error) = error {
                Error::Exhausted(pid, error)
            } else {
                error
            }));
            None
        }
    };
    match (running.actor.take(), reason) {
        (Some(actor), Some(reason)) => actor.exit(&reason),
        (actor, _) => actor.into_iter().for_each(Actor::finish),
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.me
                .node
                .end(Err(Error::Fault(format!("process {} panicked", self.me.identity.pid()))));
        }
    }
}

/// Gives the exit reason, unless that is a signal's or `normal`.
async fn run(
    actor: &mut Actor,
    me: &mut Me,
    alarm: &mut Option<Pin<Box<Sleep>>>,
) -> Result<Option<MessageBuffer>> {
    let (card, mut gave_way_at) = (me.card.clone(), 0);
    let mut room: Option<Box<Room>> = None;
    loop {
        if me.node.has_ended.load(Relaxed) {
            return Ok(None);
        }
        if me.identity.wants_attention() {
            // A request may collect, or set sizes.
            room.take().into_iter().for_each(|room| room.withdraw(actor.process()));
            if actor.safepoint().is_err() {
                return Ok(None);
            }
        }
        let (outcome, work) = {
            let mut task = locked(&card.task);
            (task.run(actor.process(), me)?, task.work())
        };
        // A process that has flags may have sizes of its own.
        if outcome != Outcome::Yielded {
            room.take().into_iter().for_each(|room| room.withdraw(actor.process()));
        } else if me.node.options.grants_room && locked(&card.notes).is_none() {
            room.get_or_insert_with(|| Room::new(actor.process())).review(actor.process());
        }
        let deadline = match outcome {
            Outcome::Returned => {
                return Ok(Some(
                    actor.process().enter(|scope| scope.message(scope.registers().get(0)))?,
                ));
            }
            Outcome::Raised => {
                let reason = actor
                    .process()
                    .enter(|scope| scope.registers().get(1).map(|term| term.to_string()))?;
                return Err(Error::Fault(format!("the prelude raised {reason}")));
            }
            Outcome::Aborted => {
                let Some(fun) = me.successor.take() else { return Ok(None) };
                let task = Task::start(&me.node.engine, actor.process(), me.node.entry, |scope| {
                    Ok(vec![scope.get(&fun)?])
                });
                *locked(&card.task) = task?;
                actor.process().hibernate()?;
                None
            }
            Outcome::Waiting(deadline) => deadline,
            // Only `hibernate/0` suspends, until there is a message.
            Outcome::Suspended => None,
            Outcome::Sleeping(deadline) => {
                // With the cursor at the end, only a new message or a signal wakes it.
                actor.process().enter(|scope| scope.mailbox().seek(scope.mailbox().mark()?))?;
                deadline
            }
            _ => {
                gave_way_at = work;
                tokio::task::yield_now().await;
                continue;
            }
        };
        let has_waited = wait(actor, &card, alarm, deadline).await;
        if has_waited || work.wrapping_sub(gave_way_at) > FAIR_WORK {
            gave_way_at = work;
            if !has_waited {
                tokio::task::yield_now().await;
            }
        }
    }
}

/// Waits for a message, doom or the alarm, and says whether others have had a turn meanwhile.
fn wait(
    actor: &mut Actor,
    card: &Card,
    alarm: &mut Option<Pin<Box<Sleep>>>,
    deadline: Option<Instant>,
) -> impl Future<Output = bool> {
    let deadline = deadline.map(tokio::time::Instant::from_std);
    if let Some(deadline) =
        deadline.filter(|&at| alarm.as_ref().is_none_or(|alarm| at < alarm.deadline()))
    {
        *alarm = Some(Box::pin(tokio::time::sleep_until(deadline)));
    }
    let mut has_waited = false;
    poll_fn(move |context| {
        if actor.poll_ready(context).is_pending() {
            if deadline.is_none()
                || alarm.as_mut().is_none_or(|alarm| alarm.as_mut().poll(context).is_pending())
            {
                has_waited = true;
                card.is_waiting.store(true, Relaxed);
                return Poll::Pending;
            }
            *alarm = None;
        }
        card.is_waiting.store(false, Relaxed);
        Poll::Ready(has_waited)
    })
}
