//! The way down a tree: by words for a small integer, by the root's directory for another
//! immediate, and by indexes and comparisons for any key.

mod lanes;
mod ordered;
mod path;
mod words;

use term_abi::word;

use crate::cell::{Directory, Node};
use crate::{host::KeyOrder, live::Live};
pub(crate) use path::{Fit, Path, Step, Trail};

/// The value of a key.
#[inline(always)]
pub(crate) fn get<O: KeyOrder>(root: Node, key: Live, order: &O) -> Result<Option<Live>, O::Error> {
    let known = if word::is_small(key.word()) {
        words::get(root, key)
    } else if word::is_immediate(key.word()) {
        let place =
            Directory::of(root).and_then(|directory| directory.find(root, key, |_, _, _| ()));
        place.map(|place| place.map(|(leaf, _, at)| leaf.slots()[at]))
    } else {
        None
    };
    known.map_or_else(|| ordered::get(root, key, order), Ok)
}

impl Trail {
    /// The path to a key, if the tree has it.
    #[inline(always)]
    pub(crate) fn find<O: KeyOrder>(
        &mut self,
        root: Node,
        key: Live,
        order: &O,
    ) -> Result<Option<Path<'_>>, O::Error> {
        let path = self.descend::<O, false>(root, key, order)?;
        Ok(Some(path).filter(|path| path.position.is_ok()))
    }

    /// The path to a key, or to where it belongs.
    #[inline(always)]
    pub(crate) fn locate<O: KeyOrder>(
        &mut self,
        root: Node,
        key: Live,
        order: &O,
    ) -> Result<Path<'_>, O::Error> {
        self.descend::<O, true>(root, key, order)
    }

    /// The path of a key that is absent is right only if `EXACT`.
    #[inline(always)]
    fn descend<O: KeyOrder, const EXACT: bool>(
        &mut self,
        root: Node,
        key: Live,
        order: &O,
    ) -> Result<Path<'_>, O::Error> {
        let pass = |depth, node, at| self.note(depth, node, at);
        let known = if word::is_small(key.word()) {
            words::descend(root, key, pass)
        } else if word::is_immediate(key.word())
            && let Some(directory) = Directory::of(root)
        {
            match directory.find(root, key, pass) {
                Some(Some((leaf, depth, at))) => {
                    Some(path::Place { leaf, depth, position: Ok(at) })
                }
                _ => None,
            }
        } else {
            None
        };
        let (place, fit) = match known {
            Some(place) => (place, None),
            None => ordered::descend::<O, EXACT>(root, key, order, self)?,
        };
        Ok(self.path(place, fit))
    }
}
