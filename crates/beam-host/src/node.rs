//! What all processes of a program share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use hashbrown::HashMap;
use runtime::{Inspection, Limit, MessageBuffer, Pid, Runtime};
use term_codegen::{Engine, FunctionId, Task};
use term_signals::Signals;
use tokio::sync::Notify;

use crate::code::{Code, locked};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::tables::Tables;
use crate::timers::Timers;
use crate::witness::Witness;

pub(crate) struct Node {
    pub(crate) options: Options,
    pub(crate) runtime: Runtime,
    pub(crate) engine: Engine,
    pub(crate) signals: Signals,
    pub(crate) code: Code,
    /// The function of the prelude that each process starts in. It takes a fun, and returns the exit reason.
    pub(crate) entry: FunctionId,
    pub(crate) cards: Mutex<HashMap<Pid, Arc<Card>>>,
    pub(crate) tables: Mutex<Tables>,
    pub(crate) timers: Mutex<Timers>,
    /// The program's own copy: changing the real one is not safe among threads.
    pub(crate) environment: Mutex<HashMap<String, String>>,
    pub(crate) started: Instant,
    /// The system time at `started`.
    pub(crate) time_offset: Duration,
    pub(crate) unique: AtomicU64,
    pub(crate) has_ended: AtomicBool,
    pub(crate) witness: OnceLock<Witness>,
    outcome: Mutex<Option<Result<i32>>>,
    ending: Notify,
}

/// What others may know of a process.
pub(crate) struct Card {
    pub(crate) parent: Option<Pid>,
    pub(crate) group_leader: Mutex<Pid>,
    /// A map of the flags that the prelude keeps.
    pub(crate) notes: Mutex<Option<MessageBuffer>>,
    /// Only the process itself takes this lock: to run, or to answer a request.
    pub(crate) task: Mutex<Task>,
    /// Its own `max_heap_size` in bytes, or 0.
    pub(crate) own_limit: AtomicU64,
    pub(crate) is_waiting: AtomicBool,
}

impl Card {
    /// Whether `error` kills only this process, and does not end the program.
    pub(crate) fn is_own_limit(&self, error: &runtime::Error) -> bool {
        matches!(*error, runtime::Error::LimitExceeded { limit: Limit::Heap | Limit::Stack, allowed, .. }
            if allowed as u64 == self.own_limit.load(Relaxed))
    }
}

impl Node {
    pub(crate) fn new(options: Options) -> Result<Node> {
        let runtime = Runtime::new(options.runtime.clone().node("nonode@nohost", 0))?;
        let engine = Engine::new(&runtime, options.engine)?;
        let code = Code::new(&engine, &options)?;
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Ok(Node {
            entry: code.program.provide("termheap", "enter", 1)?,
            signals: Signals::new(&runtime)?,
            options,
            runtime,
            engine,
            code,
            cards: Mutex::default(),
            tables: Mutex::default(),
            timers: Mutex::default(),
            environment: Mutex::new(
                std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            ),
            started: Instant::now(),
            time_offset: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            unique: AtomicU64::new(1),
            has_ended: AtomicBool::new(false),
            witness: OnceLock::new(),
            outcome: Mutex::default(),
            ending: Notify::new(),
        })
    }

    /// The card of a process that is alive.
    pub(crate) fn card(&self, pid: Pid) -> Option<Arc<Card>> {
        let card = locked(&self.cards).get(&pid).cloned();
        card.filter(|_| self.signals.is_alive(pid))
    }

    /// Ends the program. Only the first outcome counts.
    pub(crate) fn end(&self, outcome: Result<i32>) {
        if !self.has_ended.swap(true, Relaxed) {
            *locked(&self.outcome) = Some(outcome);
            self.ending.notify_one();
        }
    }

    /// Tells the snapshot, if one was asked for, of a process that has stopped running, and why.
    pub(crate) fn testify(
        &self,
        card: &Card,
        process: &mut Inspection<'_>,
        error: Option<runtime::Error>,
    ) {
        let Some(witness) = self.witness.get() else { return };
        if let Some(error) = error.filter(|error| !card.is_own_limit(error)) {
            witness.begin();
            self.end(Err(Error::Exhausted(process.pid(), error)));
        }
        witness.add(process, || self.set_labels());
    }

    /// Labels the tables and the registered processes with their names.
    pub(crate) fn set_labels(&self) {
        let text = |name| self.runtime.atom_name(name).unwrap_or_default();
        for name in self.signals.registered().unwrap_or_default() {
            let address = self.signals.whereis(name).and_then(|pid| self.runtime.address(pid));
            address.into_iter().for_each(|address| _ = address.set_label(text(name)));
        }
        for table in locked(&self.tables).by_owner.values().flat_map(|owned| owned.values()) {
            _ = table.rows.set_label(text(locked(&table.details).name));
        }
    }

    pub(crate) async fn ended(&self) -> Result<i32> {
        loop {
            self.ending.notified().await;
            if let Some(outcome) = locked(&self.outcome).take() {
                return outcome;
            }
        }
    }

    /// Deletes the tables of a process that is ending, or passes them to their heirs.
    pub(crate) fn bequeath_tables(&self, owner: Pid) -> runtime::Result<()> {
        let mut tables = locked(&self.tables);
        for (_, table) in tables.by_owner.remove(&owner.number()).unwrap_or_default() {
            let (name, heir) = {
                let details = locked(&table.details);
                (details.is_named.then_some(details.name), details.heir.clone())
            };
            let Some((heir, data)) =
                heir.filter(|&(heir, _)| heir != owner && self.signals.is_alive(heir))
            else {
                tables.delete(&table);
                continue;
            };
            tables.give(&table, heir);
            if let (Some(data), Some(address)) = (data, self.runtime.address(heir)) {
                let notice = self.runtime.message(|heap| {
                    let id = name.map_or_else(|| heap.term(&table), |name| heap.term(name));
                    heap.term((heap.atom("ETS-TRANSFER"), id, owner, &data))
                })?;
                delivered(address.send_buffer(notice).map_err(Into::into))?;
            }
        }
        Ok(())
    }
}

/// As in Erlang, it is no error that a receiver has ended.
pub(crate) fn delivered(sent: runtime::Result<()>) -> runtime::Result<()> {
    sent.or_else(|error| if error == runtime::Error::ProcessEnded { Ok(()) } else { Err(error) })
}
