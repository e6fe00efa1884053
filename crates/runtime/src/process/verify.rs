//! The verifier. `heap-gc` checks cells, roots and charges; the order of a map's keys is known only here.

use hashbrown::HashSet;
use heap_blocks::WorkStack;
use heap_gc::{Corruption, Roots};
use term_abi::{Word, word};

use crate::error::{Error, Result, no_room};
use crate::map::keys::Keys;
use crate::process::Process;
use crate::term::Term;

impl Process {
    /// Checks every cell, root, map and charge. Only `unsafe` code can make it find a fault.
    ///
    /// # Errors
    /// `CorruptHeap` for the first fault, or a [memory error](crate::Error#memory-errors) if there
    /// is no memory to check with.
    pub fn verify(&mut self) -> Result<()> {
        self.with_roots(|gc, roots, _| gc.verify(roots, roots.core()))?;
        self.verify_maps()
    }

    /// The cells are known to be well formed.
    pub(super) fn verify_maps(&mut self) -> Result<()> {
        match self.verify_maps_among(|_| true) {
            // An owned update may have changed a key of a map that is dead.
            Err(Error::CorruptHeap(_)) => {
                let live = self.reachable()?;
                self.verify_maps_among(|map| live.contains(&map))
            }
            outcome => outcome,
        }
    }

    /// The words that the roots reach in the process's own areas.
    fn reachable(&mut self) -> Result<HashSet<Word>> {
        let (mut pending, mut seen, mut room) =
            (WorkStack::<Word, 32>::new(), HashSet::new(), Ok(()));
        self.with_roots(|_, roots, _| {
            roots.visit(|root| room = room.and_then(|()| pending.push(*root)))
        });
        room?;
        let scope = self.scope();
        let registers = (0..scope.registers().live()).flat_map(|at| scope.registers().get(at));
        registers.chain(scope.failure()).try_for_each(|term| pending.push(term.to_word()))?;
        while let Some(next) = pending.pop() {
            seen.try_reserve(1).map_err(no_room)?;
            // SAFETY: the process is not entered, and a root or a traced slot names a whole cell.
            let slots = unsafe {
                if word::is_immediate(next) || !scope.gc().owns(next) || !seen.insert(next) {
                    continue;
                }
                let (cell, first) = (word::cell(next), *word::cell(next));
                let traced = if word::is_list(next) {
                    0..2
                } else {
                    1 + word::untraced(first)..1 + word::count(first)
                };
                std::slice::from_raw_parts(cell.add(traced.start), traced.len())
            };
            slots.iter().try_for_each(|&slot| pending.push(slot))?;
        }
        Ok(seen)
    }

    fn verify_maps_among(&mut self, chosen: impl Fn(Word) -> bool) -> Result<()> {
        let mut seen = HashSet::new();
        self.for_each_cell(|cell| {
            let is_chosen = |term: &Term<'_>| term.as_map().is_some() && chosen(term.to_word());
            let Some(map) = cell.term.filter(is_chosen) else { return Ok(()) };
            let mut room = Ok(());
            let mut first_visit = |node| {
                room = room.and_then(|()| seen.try_reserve(1).map_err(no_room));
                room.is_ok() && seen.insert(node)
            };
            // SAFETY: the term is a map whose slots name well-formed cells.
            let verdict = unsafe { map_tree::verify(map.to_word(), Keys::ANY, &mut first_visit) }?;
            room?;
            verdict.map_err(|cause| Error::CorruptHeap(Corruption::new(cause, map.to_word())))
        })
    }
}
