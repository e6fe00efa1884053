//! Updates that leave their source as it is, in safe code.

use term_abi::{Word, layout::map::MAX_ENTRIES};

use crate::cell::{Stub, with_stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live};
use crate::search::{Path, Trail};
use crate::{small::Few, tokens::Token};

impl Stub {
    /// The map with this entry, to whose key the path leads.
    #[inline(always)]
    pub(crate) fn put<O: KeyOrder, A: NodeAllocator>(
        self,
        path: Path<'_>,
        entry: Entry,
        order: &O,
        heap: &mut A,
    ) -> Result<Word, A::Error> {
        if path.value() == Some(entry[1]) {
            return self.unchanged(heap);
        }
        self.share();
        with_stub(
            Token::NONE,
            heap,
            #[inline(always)]
            |heap| path.put(entry, Token::NONE, order, heap),
        )
    }

    #[inline(never)]
    pub(crate) fn locate_and_put<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        entry: Entry,
        order: &O,
        heap: &mut A,
    ) -> Result<Word, O::Error> {
        self.put(Trail::new().locate(self.root(), entry[0], order)?, entry, order, heap)
    }
}

/// The persistent updates of a small map, which is `map`. No owned update consumes one.
impl Few<'_> {
    #[inline(always)]
    pub(crate) fn put<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        map: Word,
        entry @ [key, value]: Entry,
        order: &O,
        heap: &mut A,
    ) -> Result<Word, O::Error> {
        match self.position(key, order)? {
            Ok(at) => Ok(self.replace(at, value, heap)?.unwrap_or(map)),
            Err(at) if self.len() < MAX_ENTRIES => self.insert(at, entry, heap),
            Err(at) => with_stub(Token::NONE, heap, |heap| {
                self.grow((at, entry), Token::NONE, order, heap)
            }),
        }
    }

    #[inline(always)]
    pub(crate) fn update<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        map: Word,
        [key, value]: Entry,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        let Some(at) = self.find(key, order)? else { return Ok(None) };
        Ok(Some(self.replace(at, value, heap)?.unwrap_or(map)))
    }

    #[inline(always)]
    pub(crate) fn without<O: KeyOrder, A: NodeAllocator<Error = O::Error>>(
        self,
        key: Live,
        order: &O,
        heap: &mut A,
    ) -> Result<Option<Word>, O::Error> {
        self.find(key, order)?.map(|at| self.remove(at, heap)).transpose()
    }
}
