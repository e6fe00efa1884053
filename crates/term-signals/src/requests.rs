//! Work that another actor does on its own process, when it next yields.

use std::collections::VecDeque;

use heap_blocks::try_box;
use runtime::{MessageBuffer, Pid, Process, Term};

use crate::error::Result;
use crate::peer::{Answer, GONE, Peer, REQUESTED, Request, Work};
use crate::reference::Ref;
use crate::scope::ActorScope;

impl ActorScope<'_, '_> {
    /// Has the actor `pid` run `work` on its process when it next waits or reaches a
    /// [safepoint](crate::Actor::safepoint), as for its figures or a collection.
    ///
    /// The caller gets exactly one message `{Ref, Answer}`. The answer is `undefined` if the actor
    /// ends first, or `work` fails or panics.
    ///
    /// ```
    /// # let signals = term_signals::Signals::new(&runtime::Runtime::new(Default::default())?)?;
    /// let (mut asker, mut other) = (signals.spawn()?, signals.spawn()?);
    /// let request = asker.enter(|me| {
    ///     me.request(other.pid(), |process| {
    ///         let messages = process.stats().messages;
    ///         process.runtime().message(|heap| heap.term(messages))
    ///     })
    /// })?;
    /// other.safepoint()?;
    /// let answer = asker.enter(|me| me.select(|message| message.to().ok()))?;
    /// assert_eq!(answer, Some((request, 0)));
    /// # Ok::<(), term_signals::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Exited` if the caller is doomed, `NotAnActor` for a plain process, `WrongOwner` for a pid
    /// of another runtime, or a [memory error](runtime::Error#memory-errors). No message then
    /// comes.
    pub fn request(
        &self,
        pid: Pid,
        work: impl FnOnce(&mut Process) -> runtime::Result<MessageBuffer> + Send + 'static,
    ) -> Result<Ref> {
        self.peer().check_alive()?;
        let (asked, reference) = (self.hub().find(pid)?, Ref::new(self)?);
        let mut work: Option<Box<Work>> = Some(try_box(work)?);
        let mut envelope =
            Some(self.notice(&self.peer().address, (reference, Term::NIL), false)?);
        let mut answer =
            || Answer { envelope: envelope.take(), value: self.hub().reasons.undefined.clone() };
        let queue = |asked: Peer| {
            asked.with(|state| {
                state.requests.try_reserve(1)?;
                let Some(work) = work.take_if(|_| !asked.has(GONE)) else {
                    return Result::Ok(None);
                };
                state.requests.push_back(Request { work, answer: answer() });
                Ok(Some(asked.alert(state, REQUESTED)))
            })
        };
        let alert = asked.map_or(Ok::<_, crate::error::Error>(None), queue)?;
        if alert.is_none() {
            drop(answer());
        }
        Ok(reference)
    }
}

/// Does the requests that wait now. Later ones wait for the next call, so they cannot starve the actor.
#[cold]
pub(crate) fn serve(peer: &Peer, process: &mut Process) {
    for _ in 0..peer.with(|state| state.requests.len()) {
        let next = peer.with(|state| {
            let next = state.requests.pop_front();
            if state.requests.is_empty() {
                state.requests = VecDeque::new();
                peer.set(state, REQUESTED, false);
            }
            next
        });
        let Some(Request { work, mut answer }) = next else { return };
        if let Some(value) =
            work(process).ok().filter(|own| own.runtime() == answer.value.runtime())
        {
            answer.value = value;
        }
    }
}
