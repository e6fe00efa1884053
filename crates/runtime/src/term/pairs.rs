//! Equality and order of any two terms.
//!
//! Most pairs are [skimmed](skim) to the end with no work stack. The others go on here, where a pair
//! that stops the skimming goes to [`decider`], which knows every type.

use std::cmp::Ordering::{self, Equal};

use heap_blocks::WorkStack;

use crate::term::Term;
use crate::term::entries::Cursor;
use crate::term::leaves::{Pair, leaves};
use crate::term::shallow::{Decider, Numbers, decider};
use crate::term::skim::{Outer, Rest, skim};

/// The order of two terms whose words differ. With `EQUALITY`, terms that differ may get either.
/// `None` if there is no memory for the work stacks.
///
/// Each stage is a function of its own, so that none pays to set up the next.
#[inline(always)]
fn compare<const EQUALITY: bool>(pair: Pair<'_, '_>, numbers: Numbers) -> Option<Ordering> {
    leaves::<EQUALITY>(pair, numbers).or_else(|| without_stacks::<EQUALITY>(pair, numbers))
}

#[inline(never)]
pub(super) fn equality(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    compare::<true>((a, b), Numbers::Exact)
}

#[inline(never)]
pub(super) fn order(a: Term<'_>, b: Term<'_>, numbers: Numbers) -> Option<Ordering> {
    if a.0 == b.0 { Some(Equal) } else { compare::<false>((a, b), numbers) }
}

#[inline(never)]
fn without_stacks<const EQUALITY: bool>(pair: Pair<'_, '_>, numbers: Numbers) -> Option<Ordering> {
    match skim::<EQUALITY>(pair, Rest::EMPTY, None, numbers) {
        Ok(order) => order,
        Err((pair, rest)) => walk::<EQUALITY>(pair, rest, numbers),
    }
}

#[inline(never)]
fn walk<'a, 'b, const EQUALITY: bool>(
    mut pair: Pair<'a, 'b>,
    first_rest: Rest<'a, 'b>,
    mut numbers: Numbers,
) -> Option<Ordering> {
    let (mut rest, mut outer) = (first_rest, Outer::new());
    // Each has a floor in `outer`, except while it is being read.
    let mut maps = WorkStack::<Unread<'a, 'b>, 4>::new();
    loop {
        let mut at_floor = false;
        match skim::<EQUALITY>(pair, rest, Some(&mut outer), numbers) {
            Ok(Some(Equal)) => (rest, at_floor) = (Rest::EMPTY, true),
            Ok(order) => return order,
            Err(((a, b), left_over)) => {
                rest = left_over;
                let decider = decider(a, b, numbers);
                if !matches!(decider, Decider::Order(_)) && !rest.is_empty() {
                    outer.push(rest).ok()?;
                }
                match decider {
                    Decider::Order(Equal) => {}
                    Decider::Order(order) => return Some(order),
                    Decider::Terms(left, right) => rest = Rest::new(left, right),
                    Decider::Maps(left, right) => {
                        rest = Rest::EMPTY;
                        let parts: &[Part] =
                            if EQUALITY { &[Part::Both] } else { &[Part::Values, Part::Keys] };
                        for &part in parts {
                            let numbers = if part == Part::Keys { Numbers::Exact } else { numbers };
                            let cursors = (left.cursor(), right.cursor());
                            maps.push(Unread { cursors, part, numbers, values: None }).ok()?;
                            outer.push(rest).ok()?;
                        }
                    }
                }
            }
        }

        pair = loop {
            if at_floor {
                let Some(unread) = maps.top_mut() else { return Some(Equal) };
                numbers = unread.numbers;
                if let Some(pair) = unread.next() {
                    outer.push(rest).ok()?;
                    break pair;
                }
                maps.pop();
            } else if let Some(pair) = rest.next_difference() {
                break pair;
            }
            rest = outer.pop().unwrap_or(Rest::EMPTY);
            at_floor = rest.is_empty();
        };
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Keys,
    Values,
    Both,
}

/// The rest of one pass over two maps of one size.
#[derive(Clone, Copy)]
struct Unread<'a, 'b> {
    cursors: (Cursor<'a>, Cursor<'b>),
    part: Part,
    numbers: Numbers,
    /// Those of the keys that are being compared.
    values: Option<(Term<'a>, Term<'b>)>,
}

impl<'a, 'b> Unread<'a, 'b> {
    /// The next pair whose words differ.
    #[inline(never)]
    fn next(&mut self) -> Option<Pair<'a, 'b>> {
        loop {
            if let Some(values) = self.values.take().filter(|(a, b)| a.0 != b.0) {
                return Some(values);
            }
            self.cursors.0.skip_shared(&mut self.cursors.1);
            let ((a_key, a_value), (b_key, b_value)) =
                self.cursors.0.next().zip(self.cursors.1.next())?;
            self.values = (self.part != Part::Keys).then_some((a_value, b_value));
            if self.part != Part::Values && a_key.0 != b_key.0 {
                return Some((a_key, b_key));
            }
        }
    }
}
