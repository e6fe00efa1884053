//! Arrivals linked through their nodes.
//!
//! Invariant: a node in a [`List`] owns the one whose address is in its `next`.

use std::ptr::{self, NonNull};
use std::{iter, mem};

use heap_blocks::Account;
use heap_gc::Parcel;
use off_heap::Chain;
use term_abi::{Word, word};

use super::{Arrival, Node, node_bytes};

/// A stack of arrivals. Dropping it leaks them; [`clear`](Self::clear) it.
#[derive(Debug, Default)]
pub(crate) struct List(Option<Arrival>);

impl List {
    /// # Safety
    /// `address` is 0, or that of an arrival which was given up together with all that it links to.
    #[inline]
    pub(crate) unsafe fn from_address(address: usize) -> List {
        List(NonNull::new(ptr::with_exposed_provenance_mut(address)).map(Arrival))
    }

    pub(crate) fn of(mut arrival: Arrival) -> List {
        arrival.link(0);
        List(Some(arrival))
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub(crate) fn first(&mut self) -> Option<&mut Arrival> {
        self.0.as_mut()
    }

    #[inline]
    pub(crate) fn push(&mut self, mut arrival: Arrival) {
        arrival.link(self.0.take().map_or(0, |first| first.0.as_ptr().expose_provenance()));
        self.0 = Some(arrival);
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<Arrival> {
        let mut first = self.0.take()?;
        // SAFETY: the node leaves the list here, and with that gives up those that it links to.
        *self = unsafe { List::from_address(first.node().next) };
        Some(first)
    }

    /// Pops every arrival and pushes it on `other`, which reverses them. Returns how many there were.
    #[inline]
    pub(crate) fn pour_into(mut self, other: &mut List) -> usize {
        iter::from_fn(|| self.pop().map(|arrival| other.push(arrival))).count()
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut next = self.0.as_ref().map_or(ptr::null(), |first| first.0.as_ptr().cast_const());
        iter::from_fn(move || {
            // SAFETY: the list owns every node that the links lead to, and is borrowed meanwhile.
            let node = unsafe { next.as_ref() }?;
            next = ptr::with_exposed_provenance(node.next);
            Some(node)
        })
    }

    pub(crate) fn count(&self) -> usize {
        self.nodes().count()
    }

    /// The owning cells of all the messages.
    pub(crate) fn chains(&self) -> impl Iterator<Item = &Chain> {
        self.nodes().flat_map(|node| {
            iter::once(&node.chain).chain(node.parcel.as_deref().map(Parcel::chain))
        })
    }

    /// Gives the terms of each message, with the next of `places` and the bytes beside their cells.
    pub(crate) fn for_each_term(
        &self,
        places: &mut impl Iterator<Item = usize>,
        visit: &mut impl FnMut(usize, Word, usize),
    ) {
        for (node, place) in self.nodes().zip(places) {
            let words = node.words as usize;
            visit(place, node.root, node_bytes(words).0 - words * word::BYTES);
            if let Some(last) = node.parcel.as_ref().filter(|_| words > 0) {
                visit(place, last.root(), size_of::<Parcel>());
            }
        }
    }

    /// Frees every arrival, even if dropping a resource in one panics.
    pub(crate) fn clear(&mut self, account: &Account) {
        struct Rest<'a>(List, &'a Account);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                while let Some(arrival) = self.0.pop() {
                    arrival.free(self.1);
                }
            }
        }
        let mut rest = Rest(mem::take(self), account);
        while let Some(arrival) = rest.0.pop() {
            arrival.free(account);
        }
    }
}
