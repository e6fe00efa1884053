//! Marking through another heap, whose data holds handles and is held by objects.

use heap_blocks::AllocError;

use crate::trace::Marked;
use crate::{CollectionStats, Error, Heap, Trace, Tracer, Trigger};

/// Another heap, for the length of one [`Heap::collect_with`]. The crate `mixed-heap` has the one for
/// terms.
///
/// Each method traces the handles that the partner newly reaches, as [`RawWords`](crate::RawWords) for
/// example. If it looks at each part of its data once, the whole collection takes linear time.
///
/// ```
/// use slot_arena::{AllocError, Heap, Partner, RawWords, Trace, Tracer};
///
/// /// Rows of words. An object of type `usize` names one.
/// struct Rows(Vec<Vec<u64>>);
///
/// impl Partner for Rows {
///     type Edge = usize;
///
///     fn trace_roots(&mut self, tracer: &mut Tracer<'_>) -> Result<(), AllocError> {
///         self.trace_edge(&0, tracer)
///     }
///
///     fn trace_edge(&mut self, &row: &usize, tracer: &mut Tracer<'_>) -> Result<(), AllocError> {
///         RawWords(&self.0[row]).trace(tracer);
///         Ok(())
///     }
///
///     fn traced_bytes(&self) -> usize {
///         0
///     }
/// }
///
/// let mut heap = Heap::new()?;
/// let (live, dead) = (heap.alloc(1usize)?.to_word(), heap.alloc(2usize)?.to_word());
/// let mut rows = Rows(vec![vec![live], vec![heap.alloc("kept")?.to_word()], vec![dead]]);
/// assert_eq!(heap.collect_with(&(), &mut rows)?.freed_objects, 1);
/// # Ok::<(), slot_arena::Error>(())
/// ```
#[doc(hidden)] // For the workspace's own crates.
pub trait Partner {
    /// The type of the objects that point into the partner. Their own [`Trace::trace`] is not called.
    type Edge: Trace + 'static;

    /// Follows the partner's own roots.
    ///
    /// # Errors
    /// If it has no memory to do so, which ends the collection.
    fn trace_roots(&mut self, tracer: &mut Tracer<'_>) -> Result<(), AllocError>;

    /// Follows an edge that has been found alive.
    ///
    /// # Errors
    /// As for [`trace_roots`](Self::trace_roots).
    fn trace_edge(&mut self, edge: &Self::Edge, tracer: &mut Tracer<'_>) -> Result<(), AllocError>;

    /// How much of its data it has looked through. As many bytes are allocated before the next collection.
    fn traced_bytes(&self) -> usize;
}

impl<M> Heap<M> {
    /// Drops every object that neither `roots` nor the partner's can reach, by any way through both heaps.
    ///
    /// # Errors
    /// The partner's, after which nothing has been freed, and no collection is due until the heap has grown.
    ///
    /// # Panics
    ///
    /// As [`collect`](Self::collect) does.
    #[doc(hidden)] // For the workspace's own crates.
    pub fn collect_with<R: Trace + ?Sized, P: Partner>(
        &mut self,
        roots: &R,
        partner: &mut P,
    ) -> Result<CollectionStats, Error> {
        let trigger = self.meter.due().unwrap_or(Trigger::Explicit);
        let outcome = self.run_collection(trigger, |heap| heap.mark_with(&roots, partner));
        Ok(outcome.inspect_err(|_| self.meter.excuse())?)
    }

    fn mark_with<P: Partner>(
        &mut self,
        roots: &dyn Trace,
        partner: &mut P,
    ) -> Result<Marked, AllocError> {
        let edges = self.stores.get::<P::Edge>();
        let mut tracer = Tracer::new(&self.stores, &mut self.slots);
        roots.trace(&mut tracer);
        partner.trace_roots(&mut tracer)?;
        let mut marked = tracer.finish(|arena, objects, tracer| {
            let Some((_, edges)) = edges.filter(|edges| edges.0 == arena) else {
                return Ok::<_, AllocError>(objects.trace_pending(arena, tracer));
            };
            let mut owned_bytes = 0usize;
            while let Some(index) = tracer.pop_work(arena) {
                if let Some((key, edge)) = &edges[index] {
                    partner.trace_edge(edge, tracer)?;
                    let woken = if tracer.has_waiters() { tracer.wake(*key) } else { 0 };
                    let found = edge.owned_bytes().saturating_add(woken);
                    owned_bytes = owned_bytes.saturating_add(found);
                }
            }
            Ok(owned_bytes)
        })?;
        marked.root_bytes = marked.root_bytes.saturating_add(partner.traced_bytes());
        Ok(marked)
    }
}
