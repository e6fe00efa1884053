//! The mailboxes that this thread has lately sent to by pid.
//!
//! A lookup in the directory takes a lock and counts an owner, and both are writes that other threads
//! see. A lookup here writes nothing that is shared. An entry never becomes wrong: no pid is used
//! twice in a program, and the inbox of a process that has ended refuses messages.

use std::cell::{Cell, RefCell};

use crate::tables::identifiers::Pid;

/// A full table of this size starts again. With the inboxes of ended processes that it can hold on to,
/// that is under 2 MB.
const MAX_SLOTS: usize = 1 << 14;

/// Only one lookup in the directory in so many is kept. A receiver that is sent to again and again is
/// soon here all the same, and one that gets a single reply seldom takes any room.
const KEPT_ONE_IN: u8 = 8;

struct Contact {
    pid: Pid,
    runtime: usize,
    inbox: msg::Address,
}

/// Open addressing. The number of slots is 0 or a power of two, and at least half are free.
#[derive(Default)]
struct Contacts {
    slots: Vec<Option<Contact>>,
    len: usize,
}

thread_local! {
    static MEETINGS: Cell<u8> = const { Cell::new(0) };
    static CONTACTS: RefCell<Contacts> =
        const { RefCell::new(Contacts { slots: Vec::new(), len: 0 }) };
}

impl Contacts {
    /// The slot that has `pid`, or the free one where it belongs.
    #[inline(always)]
    fn find(&self, pid: Pid) -> Option<(usize, &Option<Contact>)> {
        let mut hash = ((pid.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
        loop {
            let index = hash & self.slots.len().wrapping_sub(1);
            match self.slots.get(index)? {
                Some(other) if other.pid != pid => hash += 1,
                slot => return Some((index, slot)),
            }
        }
    }

    fn insert(&mut self, contact: Contact) {
        if 2 * self.len < self.slots.len()
            && let Some((index, None)) = self.find(contact.pid)
        {
            self.slots[index] = Some(contact);
            self.len += 1;
        }
    }

    /// Moves the living to a table with room for as many again, and `more`. It keeps none if they are
    /// too many, and stays as it is without the memory.
    fn rebuild(&mut self, more: usize) {
        let lives = |contact: &Contact| !contact.inbox.is_closed();
        let living = self.slots.iter().flatten().filter(|contact| lives(contact)).count();
        let wanted =
            if living + more == 0 { 0 } else { (4 * living.max(more)).next_power_of_two() };
        if wanted > MAX_SLOTS {
            self.slots.fill_with(|| None);
            self.len = 0;
            return;
        }
        let mut new = Contacts::default();
        if new.slots.try_reserve_exact(wanted).is_ok() {
            new.slots.resize_with(wanted, || None);
            self.slots.drain(..).flatten().filter(lives).for_each(|contact| new.insert(contact));
            *self = new;
        }
    }
}

/// Does nothing while the thread is ending.
fn change(change: impl FnOnce(&mut Contacts)) {
    _ = CONTACTS
        .try_with(|contacts| contacts.try_borrow_mut().map(|mut own| change(&mut own)).ok());
}

/// Lends the inbox of `pid`, if it is known as a process of the runtime with this id.
#[inline(always)]
pub(crate) fn with<R>(
    pid: Pid,
    runtime: usize,
    visit: impl FnOnce(&msg::Address) -> R,
) -> Option<R> {
    let visited = CONTACTS.try_with(
        #[inline(always)]
        |contacts| match contacts.try_borrow().ok()?.find(pid)? {
            (_, Some(contact)) if contact.runtime == runtime => Some(visit(&contact.inbox)),
            _ => None,
        },
    );
    visited.ok().flatten()
}

/// Tells of an inbox that had to be looked up in the directory.
#[inline]
pub(crate) fn meet(pid: Pid, runtime: usize, inbox: msg::Address) {
    MEETINGS.set((MEETINGS.get() + 1) % KEPT_ONE_IN);
    if MEETINGS.get() == 0 {
        remember(pid, runtime, inbox);
    }
}

#[inline(never)]
fn remember(pid: Pid, runtime: usize, inbox: msg::Address) {
    change(|contacts| {
        if 2 * contacts.len >= contacts.slots.len() {
            contacts.rebuild(16);
        }
        contacts.insert(Contact { pid, runtime, inbox });
    });
}

pub(crate) fn forget_ended() {
    change(|contacts| contacts.rebuild(0));
}

/// Gives the memory that this thread keeps for reuse back to the allocator.
pub fn trim_caches() {
    change(|contacts| *contacts = Contacts::default());
    heap_blocks::trim_caches();
}

/// The bytes that this thread keeps for reuse. No runtime is charged for them.
pub fn cached_bytes() -> usize {
    let mut slots = 0;
    change(|contacts| slots = contacts.slots.len());
    heap_blocks::cached_bytes() + slots * size_of::<Option<Contact>>()
}
