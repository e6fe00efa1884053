//! Finds what a heap keeps alive outside its areas, and how much of that it can still see.

use heap_blocks::units::{Bytes, Words};
use heap_blocks::{AllocError, WorkStack};
use off_heap::{Chain, Holding, Holdings, OffHeapList};
use term_abi::layout::sub_binary;
use term_abi::{BufferUse, Class, Shape, Word, walk, word};

use super::marked::{Marked, index_in, is_pointer};
use crate::external::Pins;
use crate::host::Roots;
use crate::parcel::Parcel;
use crate::span::ByAddress;
use crate::state::Parts;

fn parcels(parts: &Parts) -> impl Iterator<Item = &Parcel> {
    parts.external.pins().into_iter().flat_map(Pins::parcels)
}

fn chains(parts: &Parts) -> impl Iterator<Item = &Chain> {
    parts
        .external
        .list()
        .into_iter()
        .flat_map(OffHeapList::chains)
        .chain(parcels(parts).map(Parcel::chain))
}

pub(crate) fn holdings(parts: &Parts) -> Result<Vec<Holding>, AllocError> {
    let mut holdings = Holdings::default();
    chains(parts).try_for_each(|chain| holdings.hold_in_view(chain))?;
    let mut areas = parcels(parts).map(Parcel::as_words);
    areas.try_for_each(|area| holdings.hold_area(area, Bytes(size_of_val(area))))?;
    holdings.finish()
}

pub(crate) fn live_holdings<'c, R: Roots + ?Sized>(
    parts: &Parts,
    roots: &mut R,
    unread: impl IntoIterator<Item = &'c Chain>,
) -> Result<Vec<Holding>, AllocError> {
    let mut holdings = Holdings::default();
    unread.into_iter().try_for_each(|chain| holdings.hold_in_view(chain))?;
    if chains(parts).next().is_none() {
        return holdings.finish();
    }
    chains(parts).try_for_each(|chain| holdings.hold(chain))?;

    let mut trace = Trace { areas: ByAddress::default(), pending: WorkStack::new(), holdings };
    for words in
        parts.areas.iter().map(|(_, words)| words).chain(parcels(parts).map(Parcel::as_words))
    {
        trace.areas.reserve()?;
        trace.areas.insert(Marked::new(words)?);
    }
    let mut outcome = parts.areas.window().roots().try_for_each(|root| trace.from(root));
    roots.visit(|&mut root| outcome = outcome.and_then(|()| trace.from(root)));
    outcome?;

    for words in parcels(parts).map(Parcel::as_words) {
        let area = trace.areas.find(words.as_ptr().addr());
        let is_live = |index| area.is_some_and(|area| area.is_marked(index));
        let live = walk(words).map_while(Result::ok).filter(|cell| is_live(cell.index));
        trace
            .holdings
            .hold_area(words, live.map(|cell| Words(cell.words)).sum::<Words>().bytes())?;
    }
    trace.holdings.finish()
}

/// Marks the cells that the roots reach, and notes each view of a buffer among them.
struct Trace<'a> {
    areas: ByAddress<Marked<'a>>,
    pending: WorkStack<&'a [Word], 32>,
    holdings: Holdings,
}

impl<'a> Trace<'a> {
    fn from(&mut self, root: Word) -> Result<(), AllocError> {
        self.visit(root)?;
        while let Some(slots) = self.pending.pop() {
            if let [first, rest @ ..] = slots {
                self.pending.push(rest)?;
                self.visit(*first)?;
            }
        }
        Ok(())
    }

    /// The words from the cell that `term` names on; `None` for a literal, which holds nothing of ours.
    fn locate(&mut self, term: Word) -> Option<(&mut Marked<'a>, usize)> {
        let area = self.areas.find_mut(term).filter(|_| is_pointer(term))?;
        index_in(area.words, term).ok().map(|index| (area, index))
    }

    fn visit(&mut self, term: Word) -> Result<(), AllocError> {
        let found = self.locate(term).filter(|(area, index)| !area.is_marked(*index));
        let Some((area, index)) = found else { return Ok(()) };
        area.mark(index);
        let words = &area.words[index..];
        let Some(Ok(cell)) = walk(words).next() else { return Ok(()) };
        let is_bitstring =
            matches!(cell.shape, Shape::Boxed(kind) if kind.class() == Some(Class::Bitstring));
        match is_bitstring.then(|| word::buffer_use(words[0])).flatten() {
            // The original is not followed: that a slice keeps it alive puts none of it in view.
            Some(BufferUse::Views) => match self.locate(words[sub_binary::ORIGINAL]) {
                Some((area, index)) => {
                    let original = &area.words[index..];
                    self.holdings.view(words, original)
                }
                None => Ok(()),
            },
            Some(_) => self.holdings.view(words, words),
            None => self.pending.push(&words[cell.traced()]),
        }
    }
}
