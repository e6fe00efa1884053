//! Building a tree from sorted entries, a level at a time.

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::map_node::MAX_KEYS;
use term_abi::{Word, word};

use crate::cell::{Directory, Flat, Node, Space, node_words, with_stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live};
use crate::{index::Index, tokens::Token};

/// The shape of a tree that is about to be built.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    len: usize,
    /// The most keys in a node but the root.
    fill: usize,
    indexed: bool,
    directory: bool,
}

impl Plan {
    /// `ends` are the least and the greatest key.
    pub(crate) fn new(len: usize, ends: [Live; 2], order: &impl KeyOrder) -> Plan {
        let indexed = order.makes_indexes() && !word::is_small(ends[0].word() & ends[1].word());
        // With room for one more key everywhere, an insertion does not split every node on its path.
        let fill = MAX_KEYS - usize::from(order.makes_indexes());
        Plan { len, fill, indexed, directory: false }
    }

    fn of(entries: &[Entry], order: &impl KeyOrder) -> Plan {
        let plan = Plan::new(entries.len(), [entries[0][0], entries[entries.len() - 1][0]], order);
        let is_routed = |&[key, _]: &Entry| word::is_immediate(key.word());
        let directory =
            plan.indexed && plan.len <= Directory::MAX_ENTRIES && entries.iter().all(is_routed);
        Plan { directory, ..plan }
    }

    /// The fewest nodes that hold `items`. Two or more that share them evenly are each half full.
    fn nodes(self, items: usize) -> usize {
        if items <= MAX_KEYS { 1 } else { items.div_ceil(self.fill) }
    }

    fn words(self) -> usize {
        let (mut words, mut items) =
            (if self.directory { 1 + Directory::words(self.len) } else { 0 }, self.len);
        while items > 1 {
            words += 2 * items;
            items = self.nodes(items);
            words += node_words(0, self.indexed) * items;
        }
        words
    }

    /// Writes the tree, whose entries `source` gives a leaf at a time. If that can fail or call the
    /// host, `space` must be filler.
    #[inline(always)]
    fn write<E>(
        self,
        mut space: Space,
        order: &impl KeyOrder,
        mut source: impl FnMut(&mut [Live], &mut [Live]) -> Result<(), E>,
    ) -> Result<Node, E> {
        let (mut keys, mut slots) = ([Live::NIL; MAX_KEYS], [Live::NIL; MAX_KEYS]);
        let index = self.indexed.then_some(&Index::BLANK);
        let (mut items, mut level) = (self.len, None::<Node>);
        while items > 1 {
            let (first, nodes) = (level.take(), self.nodes(items));
            let mut below = (0..items).scan(None, |last: &mut Option<Node>, _| {
                // SAFETY: the `items` nodes of the level below were written one after another.
                *last = last.map(|last| unsafe { last.following() }).or(first);
                *last
            });
            let (each, longer) = (items / nodes, items % nodes);
            for len in (0..nodes).map(|at| each + usize::from(at < longer)) {
                let (keys, slots) = (&mut keys[..len], &mut slots[..len]);
                if first.is_none() {
                    source(keys, slots).inspect_err(|_| space.abandon())?;
                }
                for (at, child) in below.by_ref().take(len).enumerate() {
                    (keys[at], slots[at]) = (child.first_key(), child.live());
                }
                let children = slots.iter().filter_map(|&child| Node::new(child));
                let directory =
                    (self.directory && nodes == 1).then(|| space.directory(self.len, children));
                let mut node =
                    space.node(first.is_none(), len, index, [keys, slots, directory.as_slice()]);
                node.recount();
                node.reindex(order);
                level.get_or_insert(*node);
            }
            items = nodes;
        }
        Ok(level.expect("a tree has two entries or more"))
    }

    /// The root of the tree whose entries `source` gives a leaf at a time. It may call the host.
    pub(crate) fn tree_from<A: NodeAllocator>(
        self,
        order: &impl KeyOrder,
        heap: &mut A,
        source: impl FnMut(&mut [Live], &mut [Live]) -> Result<(), A::Error>,
    ) -> Result<Node, A::Error> {
        let mut space = Space::new(self.words(), Token::NONE, heap)?;
        space.make_filler();
        self.write(space, order, source)
    }
}

/// The root of a tree of more than 32 entries that ascend, made in one allocation.
pub(crate) fn tree<A: NodeAllocator>(
    mut entries: &[Entry],
    token: Token,
    order: &impl KeyOrder,
    heap: &mut A,
) -> Result<Node, A::Error> {
    let plan = Plan::of(entries, order);
    plan.write(Space::new(plan.words(), token, heap)?, order, |keys, values| {
        let leaf = entries.split_off(..keys.len()).expect("the leaves add up");
        for ((key, value), entry) in keys.iter_mut().zip(values).zip(leaf) {
            [*key, *value] = *entry;
        }
        Ok(())
    })
}

/// The map of entries that ascend, made in one allocation.
#[inline]
pub(crate) fn map<A: NodeAllocator>(
    entries: &[Entry],
    order: &impl KeyOrder,
    heap: &mut A,
) -> Result<Word, A::Error> {
    if entries.len() <= MAX_ENTRIES {
        return Flat::write([entries], heap);
    }
    with_stub(Token::NONE, heap, |heap| tree(entries, Token::NONE, order, heap))
}
