//! The tasks that wait for a mailbox to end, the line of those that wait for room in it, and its
//! priority messages. Most mailboxes never have any.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::task::Waker;
use std::thread;

use hashbrown::HashMap;
use heap_blocks::{AllocError, discard_panic, try_box};

use crate::arrival::List;
use crate::weight::Weight;

/// Names the waker of one future.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ticket(u64);

/// It is one word until it is first needed.
#[derive(Default)]
pub(super) struct Waiters(Option<Box<Table>>);

#[derive(Default)]
struct Table {
    wakers: HashMap<Ticket, Waker>,
    /// Those that want room, oldest first. A ticket with no waker has left the line.
    line: VecDeque<(Ticket, Weight)>,
    issued: u64,
    /// The newest is on top.
    priority: List,
}

impl Waiters {
    pub(super) fn allocate(&mut self) -> Result<(), AllocError> {
        if self.0.is_none() {
            self.0 = Some(try_box(Table::default())?);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn is_allocated(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub(super) fn priority(&mut self) -> Option<&mut List> {
        self.0.as_mut().map(|table| &mut table.priority)
    }

    /// Keeps `waker` under `ticket`, or under a new one at the end of the line. Returns the waker that
    /// it replaces; with no memory to keep it in, its own as an error.
    pub(super) fn keep(
        &mut self,
        ticket: &mut Option<Ticket>,
        room: Option<Weight>,
        waker: Waker,
    ) -> Result<Option<Waker>, Waker> {
        let (Ok(()), Some(table)) = (self.allocate(), &mut self.0) else { return Err(waker) };
        if let Some(kept) = ticket.and_then(|ticket| table.wakers.get_mut(&ticket)) {
            return Ok(Some(std::mem::replace(kept, waker)));
        }
        if table.line.len() > 2 * table.wakers.len() {
            table.line.retain(|(ticket, _)| table.wakers.contains_key(ticket));
        }
        let has_place = room.is_none() || table.line.try_reserve(1).is_ok();
        if !has_place || table.wakers.try_reserve(1).is_err() {
            return Err(waker);
        }
        table.issued += 1;
        let new = *ticket.insert(Ticket(table.issued));
        table.line.extend(room.map(|weight| (new, weight)));
        Ok(table.wakers.insert(new, waker))
    }

    /// Takes out a waker. When the last has gone, large tables are freed.
    pub(super) fn remove(&mut self, ticket: Ticket) -> Option<Waker> {
        let table = self.0.as_mut()?;
        let waker = table.wakers.remove(&ticket);
        if table.wakers.is_empty() && table.wakers.capacity() > 16 {
            (table.wakers, table.line) = Default::default();
        }
        waker
    }

    /// The room that the first in line wants.
    pub(super) fn first_in_line(&mut self) -> Option<Weight> {
        let table = self.0.as_mut()?;
        while table.line.pop_front_if(|(ticket, _)| !table.wakers.contains_key(ticket)).is_some() {}
        table.line.front().map(|&(_, weight)| weight)
    }

    pub(super) fn serve_first(&mut self) -> Option<Waker> {
        let (ticket, _) = self.0.as_mut()?.line.pop_front()?;
        self.remove(ticket)
    }

    /// Wakes every task, even if some wakers panic. The first panic then goes on.
    pub(super) fn wake_all(self, one_more: Option<Waker>) {
        let wakers = self.0.into_iter().flat_map(|table| table.wakers.into_values());
        let wake = |waker: Waker| panic::catch_unwind(AssertUnwindSafe(|| waker.wake())).err();
        let mut panics = wakers.chain(one_more).filter_map(wake);
        let first_panic = if thread::panicking() { None } else { panics.next() };
        panics.for_each(discard_panic);
        if let Some(payload) = first_panic {
            panic::resume_unwind(payload);
        }
    }
}
