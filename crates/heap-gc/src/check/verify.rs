//! Checks every invariant of a heap. It follows no pointer that it has not found in an area first.

use heap_blocks::AllocError;
use off_heap::{Generation, cell};
use term_abi::layout::{bignum, external, float, fun_closure, heap_binary, map_node};
use term_abi::layout::{refc_binary, sub_binary};
use term_abi::{Cell, Kind, REGISTERS, Shape, Word, walk, word};

use crate::admit::{INTERIOR, OUTSIDE, check_immediate, index_in, is_pointer};
use crate::area::{Span, find};
use crate::{Corruption, Heap, HeapError, Host, Roots};

/// An area, with a bit for each word that starts a cell.
struct Mapped<'a> {
    words: &'a [Word],
    starts: Vec<u64>,
}

impl<'a> Mapped<'a> {
    fn new(words: &'a [Word]) -> Result<Mapped<'a>, HeapError> {
        let mut starts = Vec::new();
        starts.try_reserve_exact(words.len().div_ceil(64)).map_err(AllocError::from)?;
        starts.resize(words.len().div_ceil(64), 0);
        for cell in walk(words) {
            let cell = cell.map_err(|error| Corruption::new(error.cause, words[error.index]))?;
            starts[cell.index / 64] |= 1 << (cell.index % 64);
        }
        Ok(Mapped { words, starts })
    }
}

struct Verifier<'a, H> {
    host: &'a H,
    /// Sorted by address. A literal area is added when a pointer first leads to it.
    areas: Vec<Mapped<'a>>,
}

impl<'a, H: Host> Verifier<'a, H> {
    fn add(&mut self, words: &'a [Word]) -> Result<(), HeapError> {
        self.areas.try_reserve(1).map_err(AllocError::from)?;
        self.areas.push(Mapped::new(words)?);
        Ok(())
    }

    fn sort(&mut self) {
        self.areas.sort_unstable_by_key(|area| area.words.as_ptr());
    }

    /// The words from the start of the cell that the pointer `term` names to the end of its area.
    fn target(&mut self, term: Word) -> Result<&'a [Word], HeapError> {
        let position = |this: &Self| find(&this.areas, term, |area| Span::of(area.words));
        if let (None, Some(literals)) = (position(self), self.host.literal_area(term)) {
            // The area may have grown since it was mapped.
            self.areas.retain(|area| area.words.as_ptr() != literals.as_ptr());
            self.add(literals)?;
            self.sort();
        }
        let area = &self.areas[position(self).ok_or(Corruption::new(OUTSIDE, term))?];
        let index = index_in(area.words, term)?;
        Corruption::unless(area.starts[index / 64] >> (index % 64) & 1 == 1, INTERIOR, term)?;
        let tagged_right = word::is_boxed(term) == word::is_header(area.words[index]);
        Corruption::unless(tagged_right, "a pointer whose tag does not suit its cell", term)?;
        Ok(&area.words[index..])
    }

    /// Checks a traced slot, and returns the kind of the boxed cell that it names, if any.
    fn slot(&mut self, term: Word, may_be_node: bool) -> Result<Option<Kind>, HeapError> {
        if !is_pointer(term) {
            check_immediate(term, self.host)?;
            return Ok(None);
        }
        let first = self.target(term)?[0];
        let kind = word::kind(first).filter(|_| word::is_boxed(term));
        let allowed = |kind: Kind| kind.is_term() || may_be_node && kind == Kind::MapNode;
        let fine = first != 0 && kind.is_none_or(allowed);
        Corruption::unless(fine, "a pointer to a cell that is no term", term)?;
        Ok(kind)
    }

    fn cell(&mut self, area: &[Word], cell: Cell) -> Result<(), HeapError> {
        let words = &area[cell.index..][..cell.words];
        let traced = &area[cell.traced()];
        let nodes = match cell.shape {
            Shape::Boxed(Kind::TreeMap) => usize::from(traced != [word::NIL]),
            Shape::Boxed(Kind::MapNode) if words[map_node::EDIT] & map_node::LEAF_BIT == 0 => {
                traced.len() / 2
            }
            _ => 0,
        };
        let (terms, nodes) = traced.split_at(traced.len() - nodes);
        for &term in terms {
            self.slot(term, false)?;
        }
        for &node in nodes {
            let is_node = self.slot(node, true)? == Some(Kind::MapNode);
            Corruption::unless(is_node, "a map tree whose child is no node", node)?;
        }
        let Shape::Boxed(kind) = cell.shape else { return Ok(()) };
        let sound = self.contents(kind, words)?;
        Ok(Corruption::unless(
            sound,
            "a cell whose contents its kind does not allow",
            word::boxed(words.as_ptr()),
        )?)
    }

    /// Whether the untraced words of a cell are in their one allowed form.
    fn contents(&mut self, kind: Kind, words: &[Word]) -> Result<bool, HeapError> {
        Ok(match kind {
            Kind::Float => {
                let value: f64 =
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[float::VALUE..]));
                value.is_finite()
            }
            Kind::Bignum => match (words[bignum::SIGN], &words[bignum::LIMBS..]) {
                (sign @ (0 | 1), &[limb]) => limb > word::MAX_SMALL as usize + sign,
                (0 | 1, [.., top]) => *top != 0,
                _ => false,
            },
            Kind::HeapBinary => {
                let bits = words[heap_binary::BITS];
                let bytes: &[u8] = bytemuck::cast_slice(&words[heap_binary::BYTES..]);
                let padding = |(index, &byte): (usize, &u8)| {
                    if index == 0 { byte << (bits % 8) } else { byte }
                };
                cell::heap_binary_words(bits) == Some(words.len())
                    && bytes[bits / 8..].iter().enumerate().map(padding).all(|byte| byte == 0)
            }
            Kind::RefcBinary => view_fits(words, words),
            Kind::SubBinary => {
                let original = words[sub_binary::ORIGINAL];
                self.slot(original, false)? == Some(Kind::RefcBinary)
                    && view_fits(words, self.target(original)?)
            }
            Kind::FunClosure | Kind::NativeRecord => self.host.defines(
                kind,
                words[fun_closure::DEFINITION],
                words.len() - fun_closure::CAPTURED,
            ),
            Kind::External => {
                let (node, numbers) = (words[external::NODE], words.len() - external::NUMBERS);
                let class = words[external::CLASS];
                let counted =
                    class == external::REFERENCE || class < external::REFERENCE && numbers == 2;
                counted && word::is_atom(node) && self.host.issued(node)
            }
            _ => true,
        })
    }
}

/// Whether a view is over 64 bytes and lies in the buffer of the `refc_binary` cell `original`.
fn view_fits(view: &[Word], original: &[Word]) -> bool {
    let capacity = original[refc_binary::OWNER + 1].saturating_mul(8);
    let (bits, appended) = (view[refc_binary::BITS], original[refc_binary::APPEND_END]);
    let end = view[refc_binary::OFFSET].saturating_add(bits);
    let limit = original[refc_binary::APPEND_LIMIT];
    cell::heap_binary_words(bits).is_none()
        && end <= if limit > 0 { appended } else { capacity }
        && appended <= limit
        && limit <= capacity
}

impl Heap {
    /// Checks that every area is whole cells in their one form, that each traced slot and root
    /// names the start of a cell that the heap may read, that no old cell points to a young one,
    /// and that the off-heap list and the charges match the cells.
    ///
    /// The order of a map's keys is the host's, and is not checked here.
    pub fn verify<R: Roots + ?Sized>(
        &self,
        roots: &mut R,
        host: &impl Host,
    ) -> Result<(), HeapError> {
        let frame = &self.frame;
        let top = frame.heap_top.addr();
        let window =
            self.own_fragments().last().filter(|_| self.window_in_fragment).unwrap_or(&self.young);
        let inside =
            window.capacity == 0 || (window.top()..=frame.heap_limit).contains(&frame.heap_top);
        Corruption::unless(
            inside && top.is_multiple_of(word::BYTES),
            "a heap top outside its area",
            top,
        )?;
        Corruption::unless(frame.live <= REGISTERS, "too many live registers", frame.live)?;

        let mut verifier = Verifier { host, areas: Vec::new() };
        self.readable_areas().try_for_each(|words| verifier.add(words))?;
        verifier.sort();
        let mut owning = 0;
        for (_, area) in self.areas() {
            for cell in walk(area).map_while(Result::ok) {
                verifier.cell(area, cell)?;
                owning += usize::from(cell::is_owning(area[cell.index]));
            }
        }
        for &term in
            frame.x[..frame.live].iter().chain(Some(&frame.failure).filter(|&&term| term != 0))
        {
            verifier.slot(term, false)?;
        }
        Heap::verify_roots(&mut verifier, roots)?;
        if let Some(term) = self.old_points_to_young() {
            return Err(Corruption::new("an old cell that points to a young one", term).into());
        }
        if let Some(term) = self.pointer_to_younger(&self.young.words()[..self.mark]) {
            return Err(Corruption::new("a mature cell that points to a newer one", term).into());
        }
        self.verify_charges(&mut verifier, owning)
    }

    fn verify_roots<R: Roots + ?Sized>(
        verifier: &mut Verifier<'_, impl Host>,
        roots: &mut R,
    ) -> Result<(), HeapError> {
        let (mut outcome, mut nodes) = (Ok::<(), HeapError>(()), Vec::new());
        roots.visit(|&mut term| {
            outcome = outcome.and_then(|()| {
                if verifier.slot(term, true)? == Some(Kind::MapNode) {
                    nodes.try_reserve(1).map_err(AllocError::from)?;
                    nodes.push(term);
                }
                Ok(())
            });
        });
        outcome?;
        let stray = nodes.into_iter().find(|&node| !roots.may_be_node(node));
        stray.map_or(Ok(()), |node| Err(Corruption::new("a root that is a map node", node).into()))
    }

    fn verify_charges(
        &self,
        verifier: &mut Verifier<'_, impl Host>,
        owning: usize,
    ) -> Result<(), HeapError> {
        let mut listed = 0;
        for generation in [Generation::Young, Generation::Old] {
            for cell in self.off_heap.cells(generation) {
                Corruption::unless(cell.is_aligned(), "a misaligned off-heap link", cell.addr())?;
                let term = word::boxed(cell);
                listed += 1;
                let fits = listed <= owning
                    && cell::is_owning(verifier.target(term)?[0])
                    && self.old.span().contains(term) == (generation == Generation::Old);
                Corruption::unless(fits, "a wrong cell on the off-heap list", term)?;
            }
        }
        Corruption::unless(
            listed == owning,
            "an owning cell that is not on the off-heap list",
            owning,
        )?;
        Corruption::unless(self.off_heap.charges_match()?, "wrong charges for buffers", listed)?;
        let stats = self.stats();
        let bytes = (stats.block_words + stats.old_words + stats.fragment_words) * word::BYTES;
        Ok(Corruption::unless(bytes == self.charge.bytes(), "a wrong charge for the areas", bytes)?)
    }

    /// A pointer in an old cell to the young block or an own fragment, if there is one.
    pub(crate) fn old_points_to_young(&self) -> Option<Word> {
        self.pointer_to_younger(self.old.words())
    }

    /// A pointer in `cells` to a cell of the heap that is neither among them nor old.
    fn pointer_to_younger(&self, cells: &[Word]) -> Option<Word> {
        let as_old = |term| Span::of(cells).contains(term) || self.old.span().contains(term);
        let slots = walk(cells).map_while(Result::ok).flat_map(|cell| &cells[cell.traced()]);
        slots.copied().find(|&term| is_pointer(term) && !as_old(term) && self.owns(term))
    }
}
