//! The way down a tree: by words for a small integer, by the root's directory if it has one, and
//! otherwise by indexes and comparisons.

mod lanes;
mod ordered;
mod path;
mod words;

use term_abi::word;

use crate::cell::{Answer, Directory, Node};
use crate::{host::KeyOrder, live::Live};
pub(crate) use path::{Fit, Path, Step, Trail};

/// The value of a key.
#[inline(always)]
pub(crate) fn get<O: KeyOrder>(root: Node, key: Live, order: &O) -> Result<Option<Live>, O::Error> {
    if word::is_small(key.word())
        && let Some(known) = words::get(root, key)
    {
        return Ok(known);
    }
    match Directory::of(root) {
        Some(directory) if word::is_immediate(key.word()) => {
            by_directory(directory, root, key, order)
        }
        Some(directory) => boxed_by_directory(directory, root, key, order),
        None => ordered::get(root, key, order),
    }
}

#[inline(always)]
fn by_directory<O: KeyOrder>(
    directory: Directory<'_>,
    root: Node,
    key: Live,
    order: &O,
) -> Result<Option<Live>, O::Error> {
    match directory.find(root, key, order, |_, _, _| ())? {
        Answer::At { value, .. } => Ok(Some(value)),
        Answer::Absent => Ok(None),
        Answer::Unknown => ordered::get(root, key, order),
    }
}

#[inline(never)]
fn boxed_by_directory<O: KeyOrder>(
    directory: Directory<'_>,
    root: Node,
    key: Live,
    order: &O,
) -> Result<Option<Live>, O::Error> {
    by_directory(directory, root, key, order)
}

/// Runs `change` on the path to a small integer, or to where it belongs, if words alone find it. The
/// two are then compiled as one, for the best instructions that the processor has.
#[inline(always)]
pub(crate) fn with_plain_path<T>(
    root: Node,
    key: Live,
    change: impl FnOnce(Path<'_>) -> T,
) -> Option<T> {
    if !word::is_small(key.word()) {
        return None;
    }
    words::search(
        root,
        key,
        &mut Trail::new(),
        #[inline(always)]
        |trail, place| change(trail.path(place, None, true)),
    )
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
        if word::is_small(key.word())
            && let Some(place) = words::search(root, key, &mut *self, |_, place| place)
        {
            return Ok(self.path(place, None, true));
        }
        let pass = |depth, node, at| self.note(depth, node, at);
        if let Some(directory) = Directory::of(root)
            && let Answer::At { leaf, depth, at, .. } = directory.find(root, key, order, pass)?
        {
            return Ok(self.path(path::Place { leaf, depth, position: Ok(at) }, None, false));
        }
        let (place, fit) = ordered::descend::<O, EXACT>(root, key, order, self)?;
        Ok(self.path(place, fit, false))
    }
}
