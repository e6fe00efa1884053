//! `object-graph`: a cyclic graph that changes all the time.
//!
//! There is a fixed table of anchors. A step picks two. It adds to the checksum what it finds three
//! edges from the first, then gives that anchor a new cycle of two nodes, which point to the two
//! anchors. The old cycle is garbage. `slot-arena` has a safepoint at each step; gc-arena, for
//! which that is dear, at each thousandth.

use bench::timed;
use boa_gc::GcRefCell;
use gc_arena::lock::Lock;
use gc_arena::metrics::Pacing;
use gc_arena::{Arena, Collect, Gc, Rootable};
use slot_arena::{Error, Handle, Heap, impl_trace};

use crate::{Contender, ROOMY, Random};

const STEPS: i64 = 5_000_000;
const STEPS_IN_A_MUTATION: i64 = 1000;

pub(crate) const fn contenders<const ANCHORS: usize>() -> [Contender; 4] {
    [
        ("slot-arena", || timed(|| slots(ANCHORS).unwrap())),
        ("gc-arena", || timed(|| arena(ANCHORS, Pacing::DEFAULT))),
        ("gc-arena-roomy", || timed(|| arena(ANCHORS, ROOMY))),
        ("boa_gc", || timed(|| boa(ANCHORS))),
    ]
}

fn pick<T: Clone>(anchors: &[T], random: &mut Random) -> [T; 2] {
    [(); 2].map(|()| anchors[random.below(anchors.len())].clone())
}

struct SlotNode {
    value: i64,
    next: Option<Handle<SlotNode>>,
    anchor: Option<Handle<SlotNode>>,
}
impl_trace!(struct SlotNode { value, next, anchor });

fn slots(anchors: usize) -> Result<i64, Error> {
    let mut heap = Heap::new()?;
    let anchor = |value| heap.alloc(SlotNode { value, next: None, anchor: None });
    let anchors: Vec<_> = (0..anchors as i64).map(anchor).collect::<Result<_, _>>()?;
    let (mut random, mut checksum) = (Random(1), 0);
    for value in 0..STEPS {
        let [from, to] = pick(&anchors, &mut random);
        if let Some(first) = heap.get(from)?.next
            && let Some(second) = heap.get(first)?.next
            && let &SlotNode { value, anchor: Some(anchor), .. } = heap.get(second)?
        {
            checksum += value + heap.get(anchor)?.value;
        }
        let first = heap.alloc(SlotNode { value, next: None, anchor: Some(from) })?;
        let second = heap.alloc(SlotNode { value, next: Some(first), anchor: Some(to) })?;
        heap.get_mut(first)?.next = Some(second);
        heap.get_mut(from)?.next = Some(first);
        heap.safepoint(&anchors);
    }
    Ok(checksum)
}

#[derive(Clone, Copy, Collect)]
#[collect(no_drop)]
struct ArenaNode<'gc> {
    value: i64,
    next: Option<ArenaRef<'gc>>,
    anchor: Option<ArenaRef<'gc>>,
}

type ArenaRef<'gc> = Gc<'gc, Lock<ArenaNode<'gc>>>;

fn arena(anchors: usize, pacing: Pacing) -> i64 {
    let mut arena = Arena::<Rootable![Vec<ArenaRef<'_>>]>::new(|heap| {
        let anchor =
            |value| Gc::new(heap, Lock::new(ArenaNode { value, next: None, anchor: None }));
        (0..anchors as i64).map(anchor).collect()
    });
    arena.metrics().set_pacing(pacing);
    let (mut random, mut checksum) = (Random(1), 0);
    for start in (0..STEPS).step_by(STEPS_IN_A_MUTATION as usize) {
        arena.mutate(|heap, anchors| {
            for value in start..start + STEPS_IN_A_MUTATION {
                let [from, to] = pick(anchors, &mut random);
                if let Some(first) = from.get().next
                    && let Some(second) = first.get().next
                    && let ArenaNode { value, anchor: Some(anchor), .. } = second.get()
                {
                    checksum += value + anchor.get().value;
                }
                let node =
                    |next, anchor| Gc::new(heap, Lock::new(ArenaNode { value, next, anchor }));
                let first = node(None, Some(from));
                let second = node(Some(first), Some(to));
                first.set(heap, ArenaNode { next: Some(second), ..first.get() });
                from.set(heap, ArenaNode { next: Some(first), ..from.get() });
            }
        });
        arena.collect_debt();
    }
    checksum
}

#[derive(boa_gc::Trace, boa_gc::Finalize)]
struct BoaNode {
    value: i64,
    next: GcRefCell<Option<boa_gc::Gc<BoaNode>>>,
    anchor: Option<boa_gc::Gc<BoaNode>>,
}

fn boa(anchors: usize) -> i64 {
    let node = |value, next, anchor| {
        boa_gc::Gc::new(BoaNode { value, next: GcRefCell::new(next), anchor })
    };
    let anchors: Vec<_> = (0..anchors as i64).map(|value| node(value, None, None)).collect();
    let (mut random, mut checksum) = (Random(1), 0);
    for value in 0..STEPS {
        let [from, to] = pick(&anchors, &mut random);
        if let Some(first) = &*from.next.borrow()
            && let Some(second) = &*first.next.borrow()
            && let Some(anchor) = &second.anchor
        {
            checksum += second.value + anchor.value;
        }
        let first = node(value, None, Some(from.clone()));
        let second = node(value, Some(first.clone()), Some(to));
        *first.next.borrow_mut() = Some(second);
        *from.next.borrow_mut() = Some(first);
    }
    checksum
}
