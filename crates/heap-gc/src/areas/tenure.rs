//! A minor collection whose old generation is [chunks](super::chunks), and the steps of their cycle.

use std::mem;

use heap_blocks::units::Words;
use heap_blocks::{AllocError, try_box};
use term_abi::{Word, walk, word};

use super::chunk::{Chunk, Tables};
use super::chunks::Chunks;
use super::evacuate::{Elsewhere, Evacuator};
use super::pass::Forwarding;
use super::{Area, Areas};
use crate::host::{Roots, Stopped};
use crate::sizing::Pauses;
use crate::span::{Span, Spanned};

/// All the memory that one such collection needs.
///
/// Invariant: `block` has room for every word above the mark. The words below it stay where they are
/// if there are `block_tables`, and otherwise fit the frontier, or `frontier` if there is a new one.
pub(crate) struct Tenure {
    block: Area,
    /// For a heap that has none yet.
    chunks: Option<Box<Chunks>>,
    /// For the old area that the heap had until now.
    old_tables: Option<Tables>,
    block_tables: Option<Tables>,
    frontier: Option<Chunk>,
}

impl Areas {
    #[inline]
    pub(crate) fn chunks(&self) -> Option<&Chunks> {
        self.chunks.as_deref()
    }

    /// The chunks, for a step. Only [`settle`](Self::settle) charges for what that changes.
    pub(crate) fn chunks_mut(&mut self) -> Option<&mut Chunks> {
        self.chunks.as_deref_mut()
    }

    /// The words of the chunk that a minor collection would add.
    pub(crate) fn next_chunk(&self, pauses: Pauses) -> Words {
        let (frontier, capacity) =
            self.chunks().map(|all| (all.frontier(), all.capacity())).unwrap_or_default();
        let needs_one = frontier < self.mark && !pauses.keeps_in_place(self.mark);
        pauses.chunk(self.mark, capacity) * usize::from(needs_one)
    }

    pub(crate) fn tenure_space(
        &mut self,
        wanted: Words,
        pauses: Pauses,
    ) -> Result<Tenure, AllocError> {
        let block = Area::new(wanted.max(self.extent().fresh()), self.memory())?;
        let tables =
            |area: &Area, is_kept: bool| is_kept.then(|| Tables::new(area.capacity())).transpose();
        let in_place = pauses.keeps_in_place(self.mark);
        let old_tables = tables(&self.old, self.old.capacity() > Words(0))?;
        let block_tables = tables(&self.young, in_place)?;
        let frontier = match self.next_chunk(pauses) {
            Words(0) => None,
            size => Some(Chunk::new(Area::new(size, self.memory())?, Tables::new(size)?)),
        };
        let mut chunks = self.chunks.is_none().then(|| try_box(Chunks::default())).transpose()?;
        for chunks in chunks.iter_mut().chain(&mut self.chunks) {
            chunks.reserve(self.mark * usize::from(!in_place))?;
        }
        Ok(Tenure { block, chunks, old_tables, block_tables, frontier })
    }

    /// [`pass`](Self::pass) that promotes into the chunks.
    pub(crate) fn tenure<R: Roots + ?Sized, T>(
        &mut self,
        Tenure { mut block, chunks, old_tables, block_tables, frontier }: Tenure,
        roots: &mut Stopped<'_, R>,
        sweep: impl FnOnce(&Forwarding) -> T,
    ) -> T {
        self.absorb();
        assert!(block.capacity() >= self.extent().fresh(), "the space is stale");
        let memory = self.memory();
        let mut chunks =
            chunks.or(self.chunks.take()).expect("the space has chunks if the heap has none");
        if let Some(tables) = old_tables {
            chunks.take_over(mem::take(&mut self.old), Words::MAX, tables);
        }
        frontier.into_iter().for_each(|chunk| chunks.extend(chunk));

        // Mature cells that stay in place are old already, and so no part of from-space.
        let (kept, promoted) =
            if block_tables.is_some() { (self.mark, Words(0)) } else { (Words(0), self.mark) };
        let (kept, from) = self.young.words().split_at(kept.0);
        let (own, adopted) = self.fragments.as_mut().map(|all| all.sorted()).unwrap_or_default();
        let mut evacuator = Evacuator::<true, _> {
            block: Span::of(from),
            mature_bytes: promoted.bytes().0,
            // Chunks lie anywhere, but a pointer that is not among the fragments is none of ours.
            old: Span::around(own.iter().chain(adopted).map(Area::span)).complement(),
            fragment: own.last().map(Area::span).unwrap_or_default(),
            elsewhere: &mut Elsewhere { own, adopted, chunks: &[], outside: &mut |_| {} },
            young_top: block.start(),
            promotion: chunks.holes(promoted),
        };
        // SAFETY: there is room for all of from-space, and each root is visited once. The scan starts where the young
        // copies do, and ends at the top of what it has written.
        unsafe {
            self.window.roots_to_rewrite().for_each(|slot| evacuator.slot(slot));
            roots.visit(|slot| evacuator.slot(slot));
            block.set_top(evacuator.finish(block.start()).0);
        }
        let swept = sweep(&Forwarding::new(block.span(), Span::of(kept)));

        self.fragments.iter_mut().for_each(|fragments| fragments.discard(memory));
        let from = mem::replace(&mut self.young, block);
        match block_tables {
            Some(tables) => chunks.take_over(from, self.mark, tables),
            None => from.discard(memory),
        }
        (self.chunks, self.mark) = (Some(chunks), self.young.used());
        self.expose();
        swept
    }

    /// Begins a cycle, just after a pass, from the pointers that the roots and young cells have now.
    pub(crate) fn begin_cycle<R: Roots + ?Sized>(&mut self, roots: &mut Stopped<'_, R>) {
        let Some(chunks) = &mut self.chunks else { return };
        chunks.begin();
        let (young, span) = (self.young.words(), self.young.span());
        let mut shade = |term: Word| {
            if !word::is_immediate(term) && !span.contains(term) {
                chunks.shade(term);
            }
        };
        let slots = walk(young).map_while(Result::ok).flat_map(|cell| &young[cell.traced()]);
        slots.copied().chain(self.window.roots()).for_each(&mut shade);
        roots.widen();
        roots.visit(|slot| shade(*slot));
    }

    /// Frees the cells that the cycle did not mark, once their buffers have been released.
    pub(crate) fn end_cycle(&mut self) {
        let memory = self.memory();
        self.chunks.iter_mut().for_each(|chunks| chunks.keep_marked(memory));
    }

    /// See [`Chunks::clear`].
    pub(crate) fn clear_marks(&mut self, work: &mut Words) {
        let memory = self.memory();
        self.chunks.iter_mut().for_each(|chunks| chunks.clear(work, memory));
    }
}
