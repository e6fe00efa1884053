//! The objects of one arena, and the loops over them that must know their type.

use std::any::type_name;
use std::mem::needs_drop;

use crate::slots::{BOOKKEEPING_BYTES, Slots};
use crate::{Trace, Tracer};

/// One place for each written slot. A free one is `None`, or a leftover that needs no drop.
pub(crate) type Objects<T> = Vec<Option<T>>;

pub(crate) const fn slot_bytes<T>() -> usize {
    size_of::<Option<T>>() + BOOKKEEPING_BYTES
}

/// What a collection needs of [`Objects`], at one indirect call for many objects.
pub(crate) trait AnyObjects {
    fn type_name(&self) -> &'static str;

    fn slot_bytes(&self) -> usize;

    /// Traces until the work list of `arena` is empty. Returns the bytes that those objects own.
    fn trace_pending(&self, arena: usize, tracer: &mut Tracer<'_>) -> usize;

    fn sweep(&mut self, slots: &mut Slots);
}

impl<T: Trace> AnyObjects for Objects<T> {
    fn type_name(&self) -> &'static str {
        type_name::<T>()
    }

    fn slot_bytes(&self) -> usize {
        slot_bytes::<T>()
    }

    fn trace_pending(&self, arena: usize, tracer: &mut Tracer<'_>) -> usize {
        let mut owned_bytes = 0usize;
        while let Some(index) = tracer.pop_work(arena) {
            if let Some(object) = &self[index as usize] {
                object.trace(tracer);
                owned_bytes = owned_bytes.saturating_add(object.owned_bytes());
            }
        }
        owned_bytes
    }

    fn sweep(&mut self, slots: &mut Slots) {
        slots.sweep(|index| {
            if needs_drop::<T>() {
                drop(self[index].take());
            }
        });
    }
}
