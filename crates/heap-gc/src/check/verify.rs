//! Checks every invariant of a heap. What a kind allows comes from its row in `term-abi`.

use heap_blocks::AllocError;
use heap_blocks::units::{Bytes, Words};
use off_heap::{Generation, OffHeapList, cell};
use term_abi::layout::{refc_binary, sub_binary};
use term_abi::{BufferUse, Cell, Class, HostSlot, Kind, REGISTERS, Role, Shape, Word, walk, word};

use super::admit::check_immediate;
use super::marked::{INTERIOR, Marked, OUTSIDE, index_in, is_pointer};
use crate::areas::{AreaKind, Areas, Phase};
use crate::error::{Corruption, HeapError};
use crate::host::{Host, Roots};
use crate::span::{ByAddress, Span};
use crate::state::Parts;

struct Verifier<'a, H> {
    parts: &'a Parts,
    host: &'a H,
    /// The words that start cells are marked. An area is added when a pointer first leads to it.
    areas: ByAddress<Marked<'a>>,
}

impl<'a, H: Host> Verifier<'a, H> {
    fn add(&mut self, words: &'a [Word]) -> Result<(), HeapError> {
        self.areas.reserve()?;
        let mut area = Marked::new(words)?;
        for cell in walk(words) {
            area.mark(
                cell.map_err(|error| Corruption::new(error.cause, words[error.index]))?.index,
            );
        }
        match self.areas.find_mut(words.as_ptr().addr()) {
            // A literal area has grown since it was added. It starts where it did, so the order holds.
            Some(shorter) => *shorter = area,
            None => self.areas.insert(area),
        }
        Ok(())
    }

    /// The words from the start of the cell that the pointer `term` names to the end of its area.
    fn target(&mut self, term: Word) -> Result<&'a [Word], HeapError> {
        if self.areas.find(term).is_none()
            && let Some(words) =
                self.parts.readable_around(term).or_else(|| self.host.literal_area(term))
        {
            self.add(words)?;
        }
        let area = self.areas.find(term).ok_or(Corruption::new(OUTSIDE, term))?;
        let index = index_in(area.words, term)?;
        Corruption::unless(area.is_marked(index), INTERIOR, term)?;
        let tagged_right = word::is_boxed(term) == word::is_header(area.words[index]);
        Corruption::unless(tagged_right, "a pointer whose tag does not suit its cell", term)?;
        Ok(&area.words[index..])
    }

    /// Checks a traced slot or a root, and says whether it names an inner cell instead of a term.
    fn slot(&mut self, term: Word, may_be_inner: bool) -> Result<bool, HeapError> {
        if !is_pointer(term) {
            check_immediate(term, self.host)?;
            return Ok(false);
        }
        let first = self.target(term)?[0];
        let role = word::is_boxed(term).then(|| word::traits(first).role);
        let is_inner = role == Some(Role::Inner);
        let is_term = first != 0 && matches!(role, None | Some(Role::Term(_)));
        Corruption::unless(
            is_term || is_inner && may_be_inner,
            "a pointer to a cell that is no term",
            term,
        )?;
        Ok(is_inner)
    }

    fn cell(&mut self, area: &[Word], cell: Cell) -> Result<(), HeapError> {
        let (words, traced) = (&area[cell.index..][..cell.words], &area[cell.traced()]);
        let kind = if let Shape::Boxed(kind) = cell.shape { Some(kind) } else { None };
        let inner = kind.map_or(0, |kind| kind.traits().inner_slots(words));
        let (terms, inner) = traced.split_at(traced.len().saturating_sub(inner));
        terms.iter().try_for_each(|&term| self.slot(term, false).map(drop))?;
        for &child in inner {
            Corruption::unless(
                self.slot(child, true)?,
                "a map tree whose child is no node",
                child,
            )?;
        }
        let Some(kind) = kind else { return Ok(()) };
        let is_sound = kind.traits().is_canonical(words)
            && self.names_the_hosts(kind, words, traced.len())
            && self.fits_its_buffer(kind, words)?;
        let cause = "a cell whose contents its kind does not allow";
        Ok(Corruption::unless(is_sound, cause, word::boxed(words.as_ptr()))?)
    }

    fn names_the_hosts(&self, kind: Kind, words: &[Word], traced: usize) -> bool {
        kind.traits().host_slot.is_none_or(|slot| match slot {
            HostSlot::Definition(slot) => self.host.defines(kind, words[slot], traced),
            HostSlot::Atom(slot) => word::is_atom(words[slot]) && self.host.issued(words[slot]),
            // What cannot be checked does not pass.
            _ => false,
        })
    }

    /// Whether the cell, if it views a buffer, views only what is written there.
    fn fits_its_buffer(&mut self, kind: Kind, view: &[Word]) -> Result<bool, HeapError> {
        let is_owner = |cell: &[Word]| {
            let is_bitstring = word::traits(cell[0]).role == Role::Term(Class::Bitstring);
            is_bitstring && cell::is_owning(cell[0])
        };
        let original = match kind.traits().buffer {
            Some(BufferUse::Views) if is_pointer(view[sub_binary::ORIGINAL]) => {
                self.target(view[sub_binary::ORIGINAL])?
            }
            Some(BufferUse::Views) => return Ok(false),
            _ if is_owner(view) => view,
            _ => return Ok(true),
        };
        if !is_owner(original) {
            return Ok(false);
        }
        let capacity = Bytes(original[refc_binary::OWNER + 1]).bits().0;
        let (appended, limit) =
            (original[refc_binary::APPEND_END], original[refc_binary::APPEND_LIMIT]);
        let end = view[refc_binary::OFFSET].saturating_add(view[refc_binary::BITS]);
        Ok(end <= if limit > 0 { appended } else { capacity }
            && appended <= limit
            && limit <= capacity)
    }

    fn roots<R: Roots + ?Sized>(&mut self, roots: &mut R) -> Result<(), HeapError> {
        self.parts.areas.window().roots().try_for_each(|term| self.slot(term, false).map(drop))?;
        let (mut outcome, mut inner) = (Ok::<(), HeapError>(()), Vec::new());
        roots.visit(|&mut term| {
            outcome = outcome.and_then(|()| {
                if self.slot(term, true)? {
                    inner.try_reserve(1).map_err(AllocError::from)?;
                    inner.push(term);
                }
                Ok(())
            });
        });
        outcome?;
        let stray = inner.into_iter().find(|&node| !roots.may_be_node(node));
        stray.map_or(Ok(()), |node| Err(Corruption::new("a root that is a map node", node).into()))
    }

    /// The areas have `owning` cells that own buffers.
    fn charges(&mut self, owning: usize) -> Result<(), HeapError> {
        let Parts { areas, external, .. } = self.parts;
        let (mut listed, mut doomed) = (0, areas.extent().old);
        for generation in [Generation::Young, Generation::Old] {
            for cell in external.list().into_iter().flat_map(|list| list.cells(generation)) {
                Corruption::unless(cell.is_aligned(), "a misaligned off-heap link", cell.addr())?;
                let term = word::boxed(cell);
                // A cycle has found it dead, and has yet to release its buffer.
                let is_swept = areas.chunks().is_some_and(|all| all.phase() == Phase::Sweeping);
                if is_swept && areas.chunks().and_then(|all| all.is_visible(term)) == Some(false) {
                    doomed -= Words(1);
                    Corruption::unless(
                        doomed > Words(0),
                        "a wrong cell on the off-heap list",
                        term,
                    )?;
                    continue;
                }
                listed += 1;
                let fits = listed <= owning
                    && cell::is_owning(self.target(term)?[0])
                    && areas.is_old(term) == (generation == Generation::Old);
                Corruption::unless(fits, "a wrong cell on the off-heap list", term)?;
            }
        }
        Corruption::unless(
            listed == owning,
            "an owning cell that is not on the off-heap list",
            owning,
        )?;
        Corruption::unless(
            external.list().map_or(Ok(true), OffHeapList::charges_match)?,
            "wrong charges for buffers",
            listed,
        )?;
        let (extent, (_, fragments)) = (areas.extent(), areas.fragments());
        let capacity: Words = extent.block + extent.old_capacity + fragments;
        Ok(Corruption::unless(
            capacity.bytes() == areas.charged(),
            "a wrong charge for the areas",
            capacity.0,
        )?)
    }
}

pub(crate) fn verify<R: Roots + ?Sized>(
    parts: &Parts,
    roots: &mut R,
    host: &impl Host,
) -> Result<(), HeapError> {
    let (areas, frame) = (&parts.areas, parts.areas.window().frame());
    Corruption::unless(
        areas.is_top_in_window(),
        "a heap top outside its area",
        frame.heap_top.addr(),
    )?;
    Corruption::unless(frame.live <= REGISTERS, "too many live registers", frame.live)?;

    let (mut verifier, mut owning) = (Verifier { parts, host, areas: ByAddress::default() }, 0);
    areas.iter().try_for_each(|(_, words)| verifier.add(words))?;
    for (_, area) in areas.iter() {
        for cell in walk(area).map_while(Result::ok) {
            verifier.cell(area, cell)?;
            owning += usize::from(cell::is_owning(area[cell.index]));
        }
    }
    verifier.roots(roots)?;
    if let Some(term) = old_pointer_to_young(areas) {
        return Err(Corruption::new("an old cell that points to a young one", term).into());
    }
    if let Some(term) = pointer_to_younger(areas, areas.mature()) {
        return Err(Corruption::new("a mature cell that points to a newer one", term).into());
    }
    verifier.charges(owning)
}

/// A pointer in an old cell to another area of the heap, if there is one.
pub(crate) fn old_pointer_to_young(areas: &Areas) -> Option<Word> {
    let mut old = areas.iter().take_while(|&(kind, _)| kind == AreaKind::Old);
    old.find_map(|(_, cells)| pointer_to_younger(areas, cells))
}

/// A pointer in `cells` to a cell of the heap that is neither among them nor old.
fn pointer_to_younger(areas: &Areas, cells: &[Word]) -> Option<Word> {
    let is_younger = |term| {
        !Span::of(cells).contains(term)
            && !areas.is_old(term)
            && areas.movable_around(term).is_some()
    };
    let slots = walk(cells).map_while(Result::ok).flat_map(|cell| &cells[cell.traced()]);
    slots.copied().find(|&term| is_pointer(term) && is_younger(term))
}
