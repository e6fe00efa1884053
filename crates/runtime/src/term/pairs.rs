//! Walks two terms side by side to their first difference, skipping whatever is the same word in both.
//!
//! The commonest kinds of cell are compared in the loop, word by word. Every other pair goes to
//! [`decider`], which knows types and not kinds, so a new kind of cell needs nothing here.

use std::cmp::Ordering::{self, Equal, Less};

use heap_blocks::WorkStack;
use term_abi::layout::{bignum, cons, heap_binary};
use term_abi::{Kind, Word, word};

use crate::term::Term;
use crate::term::entries::Cursor;
use crate::term::shallow::{Decider, Numbers, atoms, decider, floats, numbered};

/// Whether the terms are equal. `None` if there is no memory for the work stacks.
#[inline(never)]
pub(super) fn equal(a: Term<'_>, b: Term<'_>) -> Option<bool> {
    walk::<true>(a, b, Numbers::Exact).map(Ordering::is_eq)
}

/// The order of the terms. `None` if there is no memory for the work stacks.
#[inline(never)]
pub(super) fn order(a: Term<'_>, b: Term<'_>, numbers: Numbers) -> Option<Ordering> {
    if a.0 == b.0 { Some(Equal) } else { walk::<false>(a, b, numbers) }
}

/// The words differ. With `EQUALITY`, terms that differ may get either order.
#[inline(always)]
fn walk<'a, 'b, const EQUALITY: bool>(
    mut a: Term<'a>,
    mut b: Term<'b>,
    mut numbers: Numbers,
) -> Option<Ordering> {
    // The rest of the innermost cells, and of those around them, where an empty rest stands for the top of `maps`.
    let mut rest: (&[Term<'a>], &[Term<'b>]) = (&[], &[]);
    let mut outer = WorkStack::<_, 16>::new();
    let mut maps = WorkStack::<Unread<'a, 'b>, 4>::new();
    loop {
        let decided_by = match a.cons_cell().zip(b.cons_cell()) {
            Some((left, right)) if left[cons::HEAD].0 == right[cons::HEAD].0 => {
                (a, b) = (left[cons::TAIL], right[cons::TAIL]);
                if a.0 != b.0 {
                    continue;
                }
                Decider::Order(Equal)
            }
            Some((left, right)) => {
                if !rest.0.is_empty() {
                    outer.push(rest).ok()?;
                }
                rest = (&left[cons::TAIL..], &right[cons::TAIL..]);
                (a, b) = (left[cons::HEAD], right[cons::HEAD]);
                continue;
            }
            None => match by_words::<EQUALITY>(a, b, numbers) {
                Some(decided_by) => decided_by,
                None => decider(a, b, numbers),
            },
        };
        if !matches!(decided_by, Decider::Order(_)) && !rest.0.is_empty() {
            outer.push(rest).ok()?;
        }
        match decided_by {
            Decider::Order(Equal) => {}
            Decider::Order(order) => return Some(order),
            Decider::Terms(left, right) => rest = (left, right),
            Decider::Maps(left, right) => {
                rest = (&[], &[]);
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

        (a, b) = loop {
            if let ([left, lefts @ ..], [right, rights @ ..]) = rest {
                rest = (lefts, rights);
                if left.0 != right.0 {
                    break (*left, *right);
                }
                continue;
            }
            let Some(resumed) = outer.pop() else { return Some(Equal) };
            rest = resumed;
            if let Some(unread) = maps.top_mut().filter(|_| rest.0.is_empty()) {
                numbers = unread.numbers;
                if let Some(pair) = unread.next() {
                    outer.push(rest).ok()?;
                    break pair;
                }
                maps.pop();
            }
        };
    }
}

/// [`decider`] for the pairs whose words say it. These words differ, and are not both conses.
#[inline(always)]
fn by_words<'a, 'b, const EQUALITY: bool>(
    a: Term<'a>,
    b: Term<'b>,
    numbers: Numbers,
) -> Option<Decider<'a, 'b>> {
    let Some((a_header, b_header)) = a.header().zip(b.header()) else {
        return Some(Decider::Order(match () {
            () if EQUALITY => Less,
            () if word::is_atom(a.0) && word::is_atom(b.0) => atoms(a, b),
            () => numbered(a, b)?,
        }));
    };
    if a_header == b_header {
        // Two flat maps are equal entry by entry, but all their keys order before any value.
        let inside = |kind| a.terms(kind).zip(b.terms(kind));
        if let Some((a, b)) = inside(Kind::Tuple).or_else(|| inside(Kind::Map).filter(|_| EQUALITY))
        {
            return Some(Decider::Terms(a, b));
        }
    }
    let unless_same = |same: bool| if same { Equal } else { Less };
    let cells = |kind| a.words(kind).zip(b.words(kind));
    let values = |kind| a.eight_bytes(kind).zip(b.eight_bytes(kind));
    Some(Decider::Order(if let Some((a, b)) = cells(Kind::HeapBinary) {
        if EQUALITY { unless_same(same_words(a, b)) } else { heap_binaries(a, b) }
    } else if let Some((a, b)) = values(Kind::Float) {
        let exact = numbers == Numbers::Exact;
        if EQUALITY {
            unless_same(a == b)
        } else {
            floats(f64::from_bits(a), f64::from_bits(b), exact)
        }
    } else if let Some((a, b)) = cells(Kind::Bignum) {
        if EQUALITY { unless_same(same_words(a, b)) } else { bignums(a, b) }
    } else {
        values(Kind::Reference).map(|(a, b)| a.cmp(&b))?
    }))
}

/// Whole cells, whose headers give their lengths. They are too short for `memcmp` to pay.
#[inline(always)]
fn same_words(a: &[Word], b: &[Word]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

/// Their padding is zero, so a prefix of the other compares no greater.
#[inline(always)]
fn heap_binaries(a: &[Word], b: &[Word]) -> Ordering {
    match a[heap_binary::BYTES..].iter().zip(&b[heap_binary::BYTES..]).find(|(a, b)| a != b) {
        Some((&a, &b)) => Word::from_be(a).cmp(&Word::from_be(b)),
        None => a[heap_binary::BITS].cmp(&b[heap_binary::BITS]),
    }
}

#[inline(always)]
fn bignums(a: &[Word], b: &[Word]) -> Ordering {
    let (a_limbs, b_limbs) = (a[bignum::LIMBS..].iter(), b[bignum::LIMBS..].iter());
    let sizes = a.len().cmp(&b.len()).then_with(|| a_limbs.rev().cmp(b_limbs.rev()));
    let (a_sign, b_sign) = (a[bignum::SIGN], b[bignum::SIGN]);
    b_sign.cmp(&a_sign).then(if a_sign == 0 { sizes } else { sizes.reverse() })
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
    fn next(&mut self) -> Option<(Term<'a>, Term<'b>)> {
        loop {
            if let Some(values) = self.values.take().filter(|(a, b)| a.0 != b.0) {
                return Some(values);
            }
            let ((a_key, a_value), (b_key, b_value)) =
                self.cursors.0.next().zip(self.cursors.1.next())?;
            self.values = (self.part != Part::Keys).then_some((a_value, b_value));
            if self.part != Part::Values && a_key.0 != b_key.0 {
                return Some((a_key, b_key));
            }
        }
    }
}
