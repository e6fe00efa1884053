//! Decides whether a raw word is a term of a heap. Nothing is loaded through it before it is checked.

use hashbrown::HashMap;
use term_abi::layout::tree_map;
use term_abi::{Kind, Shape, Word, walk, word};

use crate::area::Span;
use crate::{Corruption, Heap, HeapError, Host, copy};

/// Checks a word that is not a pointer.
pub(crate) fn check_immediate(term: Word, host: &impl Host) -> Result<(), Corruption> {
    if word::is_atom(term) || word::is_pid(term) || word::is_port(term) {
        return Corruption::unless(
            host.issued(term),
            "an atom, pid or port of another runtime",
            term,
        );
    }
    let known = word::is_small(term) || term == word::NIL || term == word::EMPTY_TUPLE;
    Corruption::unless(known, "a word that is no term", term)
}

pub(crate) fn is_pointer(term: Word) -> bool {
    word::is_list(term) || word::is_boxed(term)
}

/// The index of the word that `term` points to in an area that holds its address.
pub(crate) fn index_in(area: &[Word], term: Word) -> Result<usize, Corruption> {
    let offset = word::cell(term).addr() - area.as_ptr().addr();
    Corruption::unless(offset.is_multiple_of(word::BYTES), "a misaligned pointer", term)?;
    Ok(offset / word::BYTES)
}

pub(crate) const OUTSIDE: &str = "a pointer outside the heap";
pub(crate) const INTERIOR: &str = "a pointer that is not to the start of a cell";

impl Heap {
    /// The heap's own areas, then those that it has pinned.
    pub(crate) fn readable_areas(&self) -> impl Iterator<Item = &[Word]> {
        self.areas().map(|(_, words)| words).chain(self.pins.iter().flat_map(|pins| pins.areas()))
    }

    /// Whether `term` points into the heap's own areas, as opposed to a literal or a pinned parcel.
    #[inline]
    pub fn owns(&self, term: Word) -> bool {
        Span::of(self.words_of(&self.young)).contains(term)
            || self.areas().any(|(_, words)| Span::of(words).contains(term))
    }

    fn locate<'a>(
        &'a self,
        term: Word,
        host: &'a impl Host,
    ) -> Result<(&'a [Word], usize), Corruption> {
        let own = self.readable_areas().find(|words| Span::of(words).contains(term));
        let area = own.or_else(|| host.literal_area(term)).ok_or(Corruption::new(OUTSIDE, term))?;
        Ok((area, index_in(area, term)?))
    }

    /// Checks cheaply that `term` looks like a term of this heap: an immediate that the host
    /// issued, or a pointer into an area that the heap may read, to a word of the right sort.
    ///
    /// This cannot see a pointer into the middle of a cell, or a stale one whose memory is in use
    /// again; [`admit_exactly`](Self::admit_exactly) can.
    pub fn admit(&self, term: Word, host: &impl Host) -> Result<(), Corruption> {
        if !is_pointer(term) {
            return check_immediate(term, host);
        }
        let (area, index) = self.locate(term, host)?;
        let cell = area.get(index..).and_then(|rest| walk(rest).next()?.ok());
        match cell.map(|cell| cell.shape) {
            Some(Shape::Cons) if word::is_list(term) => Ok(()),
            Some(Shape::Boxed(kind)) if word::is_boxed(term) && kind.is_term() => Ok(()),
            _ => Err(Corruption::new("a pointer to something that is no term of its tag", term)),
        }
    }

    /// Proves that `term` is a term of this heap, and that it reaches no map which an owned update
    /// has consumed. This takes time linear in the size of its area. It trusts the slots of the
    /// heap's own cells, which [`verify`](Self::verify) checks.
    pub fn admit_exactly(&self, term: Word, host: &impl Host) -> Result<(), HeapError> {
        self.admit(term, host)?;
        if !is_pointer(term) {
            return Ok(());
        }
        let (area, index) = self.locate(term, host)?;
        let cell = walk(area).map_while(Result::ok).find(|cell| cell.index >= index);
        Corruption::unless(cell.is_some_and(|cell| cell.index == index), INTERIOR, term)?;
        let mut consumed = None;
        // SAFETY: `term` names a cell of the heap, and so do the slots of every such cell.
        unsafe {
            copy::each_cell(term, host, &mut HashMap::new(), |inner, _| {
                let cell = word::cell(inner);
                let stub = word::is_boxed(inner) && word::has_kind(*cell, Kind::TreeMap);
                if stub && *cell.add(tree_map::ROOT) == word::NIL {
                    consumed = Some(inner);
                }
                consumed.is_none()
            })?;
        }
        let refuse =
            |stub| Err(Corruption::new("a map that an owned update consumed", stub).into());
        consumed.map_or(Ok(()), refuse)
    }
}
