//! A B-tree whose comparisons and allocations can fail. A search gives a path, and a change takes
//! one, so no comparison is made in the middle of a change.
//!
//! Invariants: a node has no children, or one more than items. All but the root have [`FEWEST`] to
//! [`MOST`] items and room for `MOST`, so a removal allocates nothing. Recursion is by the height.

use std::cell::Cell;
use std::cmp::Ordering;
use std::mem;

use runtime::Result;

const FEWEST: usize = 15;
const MOST: usize = 2 * FEWEST + 1;
/// A tree this high has more items than there are addresses.
const MAX_HEIGHT: usize = 16;

pub(crate) struct Tree<T> {
    items: Vec<T>,
    children: Vec<Tree<T>>,
}

/// The child taken at each level, and last a position among a node's items.
#[derive(Clone, Copy, Default)]
pub(crate) struct Path {
    steps: [u8; MAX_HEIGHT],
    last: usize,
}

thread_local! {
    /// Where this thread's last step ended, in whichever tree. The next most likely starts there, and checks that.
    static LAST_STEP: Cell<Path> = const { Cell::new(Path { steps: [0; MAX_HEIGHT], last: 0 }) };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Up,
    Down,
}

impl<T> Tree<T> {
    pub(crate) const fn new() -> Tree<T> {
        Tree { items: Vec::new(), children: Vec::new() }
    }

    fn with_room(children: bool) -> Result<Tree<T>> {
        let mut node = Tree::new();
        node.items.try_reserve_exact(MOST)?;
        node.children.try_reserve_exact(if children { MOST + 1 } else { 0 })?;
        Ok(node)
    }

    /// The position of the first item that is not less, and whether that is equal.
    #[inline]
    fn position(&self, order: &mut impl FnMut(&T) -> Result<Ordering>) -> Result<(usize, bool)> {
        let (mut low, mut high) = (0, self.items.len());
        while low < high {
            let middle = low.midpoint(high);
            match order(&self.items[middle])? {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Ok((middle, true)),
                Ordering::Greater => high = middle,
            }
        }
        Ok((low, false))
    }

    /// The item that `order` finds equal, or else where it belongs.
    #[inline]
    pub(crate) fn search(
        &self,
        mut order: impl FnMut(&T) -> Result<Ordering>,
    ) -> Result<(Path, Option<&T>)> {
        let (mut node, mut path) = (self, Path::default());
        loop {
            let (position, found) = node.position(&mut order)?;
            path.steps[path.last] = position as u8;
            match node.children.get(position) {
                _ if found => return Ok((path, node.items.get(position))),
                Some(child) => (node, path.last) = (child, path.last + 1),
                None => return Ok((path, None)),
            }
        }
    }

    /// The nearest item in `direction` that `order` does not find equal.
    pub(crate) fn beyond(
        &self,
        direction: Direction,
        mut order: impl FnMut(&T) -> Result<Ordering>,
    ) -> Result<Option<&T>> {
        let (up, mut path) = (direction == Direction::Up, LAST_STEP.get());
        if let Some([here, next]) = self.step_in_leaf(&mut path, up)
            && order(here)?.is_eq()
            && order(next)?.is_ne()
        {
            LAST_STEP.with(|last| last.set(path));
            return Ok(Some(next));
        }
        let mut order =
            |item: &T| Ok(order(item)?.then(if up { Ordering::Less } else { Ordering::Greater }));
        let (mut node, mut nearest, mut path) = (self, None, Path::default());
        loop {
            let (position, _) = node.position(&mut order)?;
            let at = position.wrapping_sub(usize::from(!up));
            nearest = node.items.get(at).or(nearest);
            let Some(child) = node.children.get(position) else {
                path.steps[path.last] = at as u8;
                LAST_STEP.with(|last| last.set(path));
                return Ok(nearest);
            };
            path.steps[path.last] = position as u8;
            (node, path.last) = (child, path.last + 1);
        }
    }

    /// The item at any path and its neighbour, to which the path moves, if a leaf has both.
    #[inline]
    fn step_in_leaf(&self, path: &mut Path, up: bool) -> Option<[&T; 2]> {
        let mut steps = path.steps[..path.last].iter();
        let node = steps.try_fold(self, |node, &step| node.children.get(usize::from(step)))?;
        let (items, at) =
            (node.children.is_empty().then_some(&node.items)?, &mut path.steps[path.last]);
        let here = items.get(usize::from(*at))?;
        *at = at.checked_add_signed(if up { 1 } else { -1 })?;
        Some([here, items.get(usize::from(*at))?])
    }

    pub(crate) fn get_mut(&mut self, path: Path) -> &mut T {
        let steps = path.steps[..path.last].iter();
        let node = steps.fold(self, |node, &step| &mut node.children[usize::from(step)]);
        &mut node.items[usize::from(path.steps[path.last])]
    }

    pub(crate) fn try_for_each<'a>(
        &'a self,
        visit: &mut impl FnMut(&'a T) -> Result<()>,
    ) -> Result<()> {
        for position in 0..=self.items.len() {
            self.children.get(position).map_or(Ok(()), |child| child.try_for_each(visit))?;
            self.items.get(position).map_or(Ok(()), &mut *visit)?;
        }
        Ok(())
    }

    /// Adds an item where a search found none. Full nodes are split on the way down, and each split
    /// leaves a good tree.
    pub(crate) fn insert(&mut self, path: Path, item: T) -> Result<()> {
        let (mut position, mut rest) = (usize::from(path.steps[0]), &path.steps[1..=path.last]);
        if self.items.len() == MOST {
            let (root, right) = (Tree::with_room(true)?, Tree::with_room(path.last > 0)?);
            let left = mem::replace(self, root);
            self.children.push(left);
            self.split(0, right);
            (position, rest) = (0, &path.steps[..=path.last]);
        }
        // The root's only child has been split already, if the root is new.
        let (mut node, mut is_split) = (self, rest.len() > path.last);
        for &step in rest {
            let child = &node.children[position];
            if !is_split && child.items.len() == MOST {
                node.split(position, Tree::with_room(!child.children.is_empty())?);
                is_split = true;
            }
            let goes_right = mem::take(&mut is_split) && usize::from(step) > FEWEST;
            node = &mut node.children[position + usize::from(goes_right)];
            position = usize::from(step) - if goes_right { FEWEST + 1 } else { 0 };
        }
        node.items.try_reserve(1)?;
        node.items.insert(position, item);
        Ok(())
    }

    fn split(&mut self, position: usize, mut right: Tree<T>) {
        let left = &mut self.children[position];
        right.items.extend(left.items.drain(FEWEST + 1..));
        right.children.extend(left.children.drain(left.children.len().min(FEWEST + 1)..));
        self.items.insert(position, left.items.remove(FEWEST));
        self.children.insert(position + 1, right);
    }

    /// Removes the item that a search found.
    pub(crate) fn remove(&mut self, path: Path) -> T {
        let item = self.remove_below(&path.steps[..=path.last]);
        if self.items.is_empty() {
            *self = self.children.pop().unwrap_or(Tree::new());
        }
        item
    }

    /// With no steps, it removes the last item.
    fn remove_below(&mut self, steps: &[u8]) -> T {
        let position = steps.first().map_or(self.items.len(), |&step| step.into());
        let Some(child) = self.children.get_mut(position) else {
            return self.items.remove(position.min(self.items.len() - 1));
        };
        let mut item = child.remove_below(steps.get(1..).unwrap_or_default());
        if steps.len() == 1 {
            mem::swap(&mut item, &mut self.items[position]);
        }
        if child.items.len() < FEWEST {
            self.even_out(position.saturating_sub(1));
        }
        item
    }

    /// Joins the children on either side of an item, or moves an item to the smaller.
    fn even_out(&mut self, between: usize) {
        let [left, right, ..] = &mut self.children[between..] else { return };
        if left.items.len() + right.items.len() < MOST {
            left.items.push(self.items.remove(between));
            left.items.append(&mut right.items);
            left.children.append(&mut right.children);
            self.children.remove(between + 1);
        } else if left.items.len() < right.items.len() {
            left.items.push(mem::replace(&mut self.items[between], right.items.remove(0)));
            left.children.extend(right.children.drain(..right.children.len().min(1)));
        } else {
            let last = left.items.remove(left.items.len() - 1);
            right.items.insert(0, mem::replace(&mut self.items[between], last));
            if let Some(child) = left.children.pop() {
                right.children.insert(0, child);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The height, after checking each node's size.
    fn height(node: &Tree<u32>, is_root: bool) -> usize {
        assert!(
            is_root || (FEWEST..=MOST).contains(&node.items.len()) && node.items.capacity() >= MOST
        );
        assert!([0, node.items.len() + 1].contains(&node.children.len()));
        let below = BTreeSet::from_iter(node.children.iter().map(|child| height(child, false)));
        assert!(below.len() <= 1);
        1 + below.first().unwrap_or(&0)
    }

    #[test]
    fn steps_pass_over_equal_items_and_mostly_need_no_search() -> Result<()> {
        const ITEMS: u32 = 3000;
        let mut tree = Tree::new();
        for key in (0..ITEMS).chain((0..ITEMS).step_by(50)) {
            tree.insert(tree.search(|item: &u32| Ok(item.cmp(&key).then(Ordering::Less)))?.0, key)?;
        }
        for (direction, mut last, step) in [(Direction::Up, 0, 1), (Direction::Down, ITEMS - 1, -1)]
        {
            let mut comparisons = 0;
            for _ in 1..ITEMS {
                let order = |item: &u32| {
                    comparisons += 1;
                    Ok(item.cmp(&last))
                };
                let next = tree.beyond(direction, order)?.copied();
                last = last.strict_add_signed(step);
                assert_eq!(next, Some(last));
            }
            assert!(comparisons < 5 * ITEMS, "{comparisons}");
        }
        Ok(())
    }

    #[test]
    fn it_grows_and_shrinks_as_a_sorted_set_in_any_order() -> Result<()> {
        const ITEMS: u32 = 2003;
        for [filling, emptying] in [[1, 1], [ITEMS - 1, 1], [1, ITEMS - 1], [733, 1009]] {
            let (mut tree, mut model, mut highest) = (Tree::new(), BTreeSet::new(), 0);
            let order = |stride| (0..ITEMS).map(move |step| step * stride % ITEMS);
            for (step, key) in order(filling).chain(order(emptying)).enumerate() {
                let order = |item: &u32| Ok(item.cmp(&key));
                assert_eq!(tree.beyond(Direction::Up, order)?, model.range(key + 1..).next());
                assert_eq!(tree.beyond(Direction::Down, order)?, model.range(..key).next_back());
                match tree.search(order)? {
                    (path, Some(_)) => assert_eq!(Some(tree.remove(path)), model.take(&key)),
                    (path, None) => assert!(tree.insert(path, key).is_ok() && model.insert(key)),
                }
                if step % 200 == 0 {
                    highest = highest.max(height(&tree, true));
                    let mut items = Vec::new();
                    tree.try_for_each(&mut |&item| {
                        items.push(item);
                        Ok(())
                    })?;
                    assert!(items.iter().eq(&model));
                }
            }
            assert_eq!((highest, tree.items.capacity()), (3, 0));
        }
        Ok(())
    }
}
