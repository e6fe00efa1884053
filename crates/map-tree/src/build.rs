//! Building a tree from sorted entries, a level at a time.

use term_abi::layout::map_node::{KEYS, MAX_KEYS};

use crate::node::{Node, Space};
use crate::{NodeAllocator, flat::Entry};

/// The sizes of the fewest nodes that hold `items` evenly. Two or more are each at least half full.
fn spread(items: usize) -> impl ExactSizeIterator<Item = usize> {
    let nodes = items.div_ceil(MAX_KEYS);
    let (each, longer) = (items / nodes, items % nodes);
    (0..nodes).map(move |index| each + usize::from(index < longer))
}

fn tree_words(mut items: usize) -> usize {
    let mut words = 0;
    while items > 1 {
        words += 2 * items;
        items = items.div_ceil(MAX_KEYS);
        words += KEYS * items;
    }
    words
}

/// The root of a tree of two or more entries, made in one allocation.
pub(crate) fn tree<A: NodeAllocator>(
    mut entries: &[Entry],
    token: usize,
    heap: &mut A,
) -> Result<Node, A::Error> {
    let len = entries.len();
    let space = Space::new(tree_words(len), token, heap)?;
    // SAFETY: the space has the size, and the source calls nobody.
    unsafe {
        write_tree(len, space, |leaf| {
            leaf.copy_from_slice(entries.split_off(..leaf.len()).expect("the leaves add up"));
            Ok(())
        })
    }
}

/// Like [`tree`], for `len` entries that `source` gives a leaf at a time. It may call the host.
pub(crate) fn tree_from<A: NodeAllocator>(
    len: usize,
    heap: &mut A,
    source: impl FnMut(&mut [Entry]) -> Result<(), A::Error>,
) -> Result<Node, A::Error> {
    let mut space = Space::new(tree_words(len), 0, heap)?;
    space.make_filler();
    // SAFETY: the space has the size, and is filler.
    unsafe { write_tree(len, space, source) }
}

/// # Safety
///
/// `space` has [`tree_words`] words, and is filler if `source` can fail or call the host.
#[inline(always)]
unsafe fn write_tree<E>(
    mut items: usize,
    mut space: Space,
    mut source: impl FnMut(&mut [Entry]) -> Result<(), E>,
) -> Result<Node, E> {
    let mut entries = [[0; 2]; MAX_KEYS];
    let mut level: Option<Node> = None;
    while items > 1 {
        // The nodes of the level below lie one after another.
        let mut below = level.take();
        for len in spread(items) {
            if below.is_none()
                && let Err(error) = source(&mut entries[..len])
            {
                space.abandon();
                return Err(error);
            }
            // SAFETY: `tree_words` counted this node, and it is filled at once. The sizes add up
            // to the number of entries, or of nodes below.
            unsafe {
                let node = space.node(len, below.is_none());
                if let Some(child) = &mut below {
                    for index in 0..len {
                        node.set_child(index, *child);
                        *child = child.following();
                    }
                } else {
                    for (index, &[key, value]) in entries[..len].iter().enumerate() {
                        node.set(index, key, value);
                    }
                }
                node.recount();
                level.get_or_insert(node);
            }
        }
        items = items.div_ceil(MAX_KEYS);
    }
    Ok(level.expect("a tree has two entries or more"))
}
