//! Building a tree from sorted entries, a level at a time.

use term_abi::layout::map::MAX_ENTRIES;
use term_abi::layout::map_node::MAX_KEYS;
use term_abi::{Word, word};

use crate::cell::{Directory, Flat, Node, Space, node_words, with_stub};
use crate::host::{KeyOrder, NodeAllocator};
use crate::live::{Entry, Live, prefetch_all};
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
    pub(crate) fn of(entries: &[Entry], order: &impl KeyOrder) -> Plan {
        let (len, ends) =
            (entries.len(), entries[0][0].word() & entries[entries.len() - 1][0].word());
        let indexed = order.makes_indexes() && !word::is_small(ends);
        // With room for one more key everywhere, an insertion does not split every node on its path.
        let fill = MAX_KEYS - usize::from(order.makes_indexes());
        Plan { len, fill, indexed, directory: false }
    }

    fn with_directory(self, entries: &[Entry], order: &impl KeyOrder) -> Plan {
        let is_hashed = || {
            let boxed = entries.iter().find(|[key, _]| !word::is_immediate(key.word()));
            boxed.is_none_or(|[key, _]| key.hash(order).is_some())
        };
        Plan {
            directory: self.indexed && self.len <= Directory::MAX_ENTRIES && is_hashed(),
            ..self
        }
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

    /// The root of the tree of these entries, which ascend, made in one allocation.
    #[inline(never)]
    pub(crate) fn tree<A: NodeAllocator>(
        self,
        entries: &[Entry],
        token: Token,
        order: &impl KeyOrder,
        heap: &mut A,
    ) -> Result<Node, A::Error> {
        let (mut space, mut entries) = (Space::new(self.words(), token, heap)?, entries.iter());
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
                for ((key, value), entry) in keys.iter_mut().zip(&mut *slots).zip(&mut entries) {
                    [*key, *value] = *entry;
                }
                for (at, child) in below.by_ref().take(len).enumerate() {
                    (keys[at], slots[at]) = (child.first_key(), child.live());
                }
                prefetch_all(keys);
                let directory =
                    (self.directory && nodes == 1).then(|| space.directory(self.len, slots, order));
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
}

/// The map of entries that ascend, made in one allocation. It is often only read, so it gets a directory.
#[inline]
pub(crate) fn map<A: NodeAllocator>(
    entries: &[Entry],
    order: &impl KeyOrder,
    heap: &mut A,
) -> Result<Word, A::Error> {
    if entries.len() <= MAX_ENTRIES {
        return Flat::write([entries], heap);
    }
    let plan = Plan::of(entries, order).with_directory(entries, order);
    with_stub(Token::NONE, heap, |heap| plan.tree(entries, Token::NONE, order, heap))
}
