//! The terms that objects hold.
//!
//! Each lies in a [`Slot`], an object of its own that users can only name. So the term heap finds all of
//! them without the help of any [`Trace`], and a wrong one can make a field stale but never its term.
//!
//! Invariants of a [`Store`]:
//! - Every slot holds a term of the one process that the store belongs to.
//! - A slot is on `young` exactly when it `is_listed`, and then once. Stale handles may be there too.
//! - Unless `is_wide`, every slot whose term a minor collection could move is listed.

use std::ops::Range;

use runtime::raw::Word;
use runtime::raw::outside::Roots;
use runtime::{Account, Result};
use slot_arena::{Handle, Heap, Options, Trace, Tracer, impl_trace};
use term_abi::word;

/// A place for one term, which an object holds as it does a handle. See [`Objects::field`].
///
/// It takes 8 bytes, and lasts while a collection can reach it from the roots. Using it after that, or with
/// another heap, is [`Error::InvalidHandle`]. Copies name the same place, so closures can share a variable.
///
/// [`Objects::field`]: crate::Objects::field
/// [`Error::InvalidHandle`]: runtime::Error::InvalidHandle
///
/// ```
/// # let process = runtime::Runtime::new(Default::default())?.spawn()?;
/// # let mut heap = mixed_heap::MixedHeap::new(process)?;
/// let field = heap.enter(|_, objects| objects.field((1, 2)))?;
/// heap.collect(&field)?; // the tuple moves, and the field follows it
/// heap.enter(|_, objects| {
///     objects.store(field, [objects.load(field)?])?;
///     assert_eq!(objects.load(field)?.to_string(), "[{1,2}]");
///     runtime::Result::<_>::Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field(Handle<Slot>);
impl_trace!(struct Field(slot));

pub(crate) struct Slot {
    term: Word,
    is_listed: bool,
}

impl Slot {
    /// Its place on the list of young ones.
    pub(crate) const OWNED_BYTES: usize = size_of::<Handle<Slot>>();

    #[inline]
    pub(crate) fn term(&self) -> Word {
        self.term
    }
}

impl Trace for Slot {
    #[inline]
    fn trace(&self, _: &mut Tracer<'_>) {}

    #[inline]
    fn owned_bytes(&self) -> usize {
        Slot::OWNED_BYTES
    }
}

/// The objects, and which of their fields a minor collection must visit.
pub(crate) struct Store {
    /// Users never get it mutably: they could swap it for another process's.
    pub(crate) heap: Heap,
    young: Young,
    /// Whether an object was refused since the last full collection.
    pub(crate) was_refused: bool,
}

#[derive(Default)]
struct Young {
    slots: Vec<Handle<Slot>>,
    /// Whether every slot must be visited: a collection may have made them all young, or there was no
    /// memory to list one.
    is_wide: bool,
}

impl Young {
    /// Lists a slot, and says whether it could.
    #[inline(always)]
    fn add(&mut self, slot: Handle<Slot>) -> bool {
        if self.slots.len() == self.slots.capacity() && self.slots.try_reserve(1).is_err() {
            self.is_wide = true;
            return false;
        }
        self.slots.push(slot);
        true
    }
}

impl Store {
    pub(crate) fn new(account: &Account) -> Result<Store> {
        let heap = Heap::with_options(Options::new().account(account))?;
        Ok(Store { heap, young: Young::default(), was_refused: false })
    }

    /// # Safety
    /// `term` is a term of the store's process.
    #[inline(always)]
    pub(crate) unsafe fn field(&mut self, term: Word) -> Result<Field> {
        let is_listed = !word::is_immediate(term);
        let slot = self.heap.alloc(Slot { term, is_listed })?;
        if is_listed && !self.young.add(slot) {
            self.heap.get_mut(slot)?.is_listed = false;
        }
        Ok(Field(slot))
    }

    #[inline(always)]
    pub(crate) fn load(&self, field: Field) -> Result<Word> {
        Ok(self.heap.get(field.0)?.term)
    }

    /// The write barrier is here.
    ///
    /// # Safety
    /// `term` is a term of the store's process.
    #[inline(always)]
    pub(crate) unsafe fn store(&mut self, field: Field, term: Word) -> Result<()> {
        let slot = self.heap.get_mut(field.0)?;
        slot.term = term;
        if !word::is_immediate(term) && !slot.is_listed {
            slot.is_listed = self.young.add(field.0);
        }
        Ok(())
    }

    /// Takes the freed slots off the list, and gives back its room if it has far more than they could fill.
    pub(crate) fn forget_freed(&mut self, is_relisted: bool) {
        let (slots, mut smaller) = (&mut self.young.slots, Vec::new());
        if !is_relisted {
            slots.retain(|&slot| self.heap.contains(slot));
        }
        let most = self.heap.stats().threshold_bytes / size_of::<Slot>();
        if slots.capacity() / 2 > most && smaller.try_reserve_exact(slots.len()).is_ok() {
            smaller.append(slots);
            *slots = smaller;
        }
    }

    /// Lists just the slots whose terms are still young.
    ///
    /// # Safety
    /// The process has made no term since a collection that left its young ones at these addresses.
    pub(crate) unsafe fn relist(&mut self, addresses: Range<usize>) {
        let is_young = |term| !word::is_immediate(term) && addresses.contains(&term);
        if std::mem::take(&mut self.young.is_wide) {
            self.young.slots.clear();
            self.heap.iter_mut::<Slot>().for_each(|(handle, slot)| {
                slot.is_listed = is_young(slot.term) && self.young.add(handle);
            });
        } else {
            self.young.slots.retain(|&handle| {
                self.heap.get_mut(handle).is_ok_and(|slot| {
                    slot.is_listed = is_young(slot.term);
                    slot.is_listed
                })
            });
        }
    }
}

// SAFETY: no slot is listed twice, and one that is not listed holds nothing young or new. No code of
// the user's runs here.
unsafe impl Roots for Store {
    fn slots(&self) -> usize {
        if self.young.is_wide { self.heap.stats().objects } else { self.young.slots.len() }
    }

    #[inline]
    fn visit(&mut self, mut visitor: impl FnMut(&mut Word)) {
        if self.young.is_wide {
            return self.heap.iter_mut::<Slot>().for_each(|(_, slot)| visitor(&mut slot.term));
        }
        for &handle in &self.young.slots {
            if let Ok(slot) = self.heap.get_mut(handle) {
                visitor(&mut slot.term);
            }
        }
    }

    /// Every object counts, since all were marked first. The term heap then allows enough allocation to
    /// pay for that before its next collection.
    fn widen(&mut self) -> usize {
        let before = self.slots();
        self.young.is_wide = true;
        self.slots().saturating_sub(before)
    }
}
