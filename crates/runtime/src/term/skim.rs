//! The inner loop of equality and order: two terms side by side, word by word, to their first difference.
//!
//! It knows the commonest kinds of cell and stops at any other, so a new kind needs nothing here. With
//! `EQUALITY`, terms that differ may get either order.

use std::cmp::Ordering::{self, Equal};
use std::ptr;

use heap_blocks::WorkStack;
use term_abi::layout::cons;
use term_abi::{Kind, word};

use crate::term::Term;
use crate::term::leaves::{Pair, leaves};
use crate::term::shallow::Numbers;

/// What is left of two cells. It is two slices as their ends and one length, so a step changes one register.
///
/// Invariant: `len` terms can be read before each pointer.
#[derive(Clone, Copy)]
pub(super) struct Rest<'a, 'b> {
    left_end: *const Term<'a>,
    right_end: *const Term<'b>,
    len: usize,
}

impl<'a, 'b> Rest<'a, 'b> {
    pub(super) const EMPTY: Self = Rest { left_end: ptr::null(), right_end: ptr::null(), len: 0 };

    /// The slices are of one length.
    #[inline(always)]
    pub(super) fn new(left: &'a [Term<'a>], right: &'b [Term<'b>]) -> Self {
        let len = left.len().min(right.len());
        Rest { left_end: left.as_ptr_range().end, right_end: right.as_ptr_range().end, len }
    }

    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Takes pairs up to the first whose words differ.
    #[inline(always)]
    pub(super) fn next_difference(&mut self) -> Option<Pair<'a, 'b>> {
        while self.len > 0 {
            // SAFETY: each side has `len` terms before its end, of a slice that lasts as long as its brand.
            let (a, b) = unsafe { (*self.left_end.sub(self.len), *self.right_end.sub(self.len)) };
            self.len -= 1;
            if a.0 != b.0 {
                return Some((a, b));
            }
        }
        None
    }
}

/// The rests of the cells around the innermost. An empty one is a floor, which ends the skimming.
pub(super) type Outer<'a, 'b> = WorkStack<Rest<'a, 'b>, 16>;

/// Compares `pair`, then `rest`, then `outer` down to its floor, and gives `None` if that could not grow.
/// An error is where it had to stop: at a kind that it does not know, or for want of an `outer`.
#[inline(always)]
pub(super) fn skim<'a, 'b, const EQUALITY: bool>(
    (mut a, mut b): Pair<'a, 'b>,
    mut rest: Rest<'a, 'b>,
    mut outer: Option<&mut Outer<'a, 'b>>,
    numbers: Numbers,
) -> Result<Option<Ordering>, (Pair<'a, 'b>, Rest<'a, 'b>)> {
    // Makes `$slots` the innermost rest and `$first` the pair, or stops with nothing changed.
    macro_rules! descend {
        ($first:expr, $slots:expr) => {{
            if !rest.is_empty() {
                let Some(outer) = &mut outer else { return Err(((a, b), rest)) };
                if outer.push(rest).is_err() {
                    return Ok(None);
                }
            }
            ((a, b), rest) = ($first, $slots);
        }};
    }
    loop {
        if a.both_tagged(b, word::TAG_LIST)
            && let (Some(left), Some(right)) = (a.cons_cell(), b.cons_cell())
        {
            // A head that is settled on the spot needs no place remembered, so nor does a list of such.
            let heads = (left[cons::HEAD], right[cons::HEAD]);
            if heads.0.0 != heads.1.0 {
                let tails = Rest::new(&left[cons::TAIL..], &right[cons::TAIL..]);
                if let Some(mut slots) = slots(heads, Kind::Tuple) {
                    if let Some(first) = slots.next_difference() {
                        descend!(heads, tails);
                        descend!(first, slots);
                        continue;
                    }
                } else {
                    match leaves::<EQUALITY>(heads, numbers) {
                        Some(Equal) => {}
                        Some(order) => return Ok(Some(order)),
                        None => {
                            descend!(heads, tails);
                            continue;
                        }
                    }
                }
            }
            (a, b) = (left[cons::TAIL], right[cons::TAIL]);
            if a.0 != b.0 {
                continue;
            }
        } else if let Some(mut slots) = slots((a, b), Kind::Tuple) {
            if let Some(first) = slots.next_difference() {
                descend!(first, slots);
                continue;
            }
        } else if let Some(order) = leaves::<EQUALITY>((a, b), numbers) {
            if order != Equal {
                return Ok(Some(order));
            }
        } else if EQUALITY
            && let Some(mut slots) =
                slots((a, b), Kind::Map).or_else(|| slots((a, b), Kind::ShapedMap))
        {
            // Small maps of one form are equal slot by slot. Their order needs the keys apart.
            if let Some(first) = slots.next_difference() {
                descend!(first, slots);
                continue;
            }
        } else {
            return Err(((a, b), rest));
        }

        (a, b) = loop {
            if let Some(pair) = rest.next_difference() {
                break pair;
            }
            match outer.as_mut().and_then(|outer| outer.pop()) {
                Some(resumed) if !resumed.is_empty() => rest = resumed,
                _ => return Ok(Some(Equal)),
            }
        };
    }
}

/// The slots of two cells of this kind and of one size.
#[inline(always)]
fn slots<'a, 'b>((a, b): Pair<'a, 'b>, kind: Kind) -> Option<Rest<'a, 'b>> {
    if a.both_tagged(b, word::TAG_BOXED) && a.is(kind) && a.header() == b.header() {
        Some(Rest::new(a.terms(kind)?, b.terms(kind)?))
    } else {
        None
    }
}
