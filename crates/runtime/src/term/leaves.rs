//! Equality and order of the commonest terms that hold no others, from their words.

use std::cmp::Ordering::{self, Equal, Less};
use std::hint::cold_path;

use term_abi::layout::{bignum, heap_binary};
use term_abi::{Kind, Word, word};

use crate::term::Term;
use crate::term::shallow::{Decider, Numbers, decider, floats, numbered};

/// Two terms whose words differ.
pub(super) type Pair<'a, 'b> = (Term<'a>, Term<'b>);

/// The order of two terms, for most pairs that need no look at terms inside them. With `EQUALITY`,
/// terms that differ may get either order.
#[inline(always)]
pub(super) fn leaves<const EQUALITY: bool>(
    (a, b): Pair<'_, '_>,
    numbers: Numbers,
) -> Option<Ordering> {
    if !a.both_tagged(b, word::TAG_BOXED) {
        return match () {
            // The terms are two lists.
            () if !word::is_immediate(a.0 | b.0) => None,
            () if EQUALITY => Some(Less),
            () if word::is_atom(a.0) && word::is_atom(b.0) => {
                atom_heads(a, b).or_else(|| atoms(a, b))
            }
            () => numbered(a, b).or_else(|| by_tags(a, b)).or_else(|| unlike(a, b, numbers)),
        };
    }
    let unless_same = |same: bool| if same { Equal } else { Less };
    if let Some(left) = a.words(Kind::HeapBinary) {
        let Some(right) = b.words(Kind::HeapBinary) else { return bitstrings::<EQUALITY>(a, b) };
        Some(if EQUALITY {
            unless_same(same_words(left, right))
        } else {
            heap_binaries(left, right)?
        })
    } else if let Some(a) = a.eight_bytes(Kind::Float) {
        let b = b.eight_bytes(Kind::Float)?;
        let order = || floats(f64::from_bits(a), f64::from_bits(b), numbers == Numbers::Exact);
        Some(if EQUALITY { unless_same(a == b) } else { order() })
    } else if let Some(a) = a.words(Kind::Bignum) {
        let b = b.words(Kind::Bignum)?;
        Some(if EQUALITY { unless_same(same_words(a, b)) } else { bignums(a, b)? })
    } else if let Some(a) = a.eight_bytes(Kind::Reference) {
        Some(a.cmp(&b.eight_bytes(Kind::Reference)?))
    } else if a.is_bitstring() {
        bitstrings::<EQUALITY>(a, b)
    } else {
        None
    }
}

/// The order of two terms of different types, if each is of one of the commonest.
#[cold]
#[inline(never)]
fn by_tags(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    let rank = |term: Term<'_>| {
        let types = [
            word::is_small(term.0),
            word::is_atom(term.0),
            term.is(Kind::Tuple),
            term.is_nil(),
            word::is_list(term.0),
        ];
        types.iter().position(|&is_of| is_of)
    };
    Some(rank(a)?.cmp(&rank(b)?)).filter(|order| order.is_ne())
}

// These calls are cold so that the loops around `leaves` keep their state in registers.

#[cold]
#[inline(never)]
fn atoms(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    Some(a.as_atom()?.cmp(b.as_atom()?))
}

#[cold]
#[inline(never)]
fn bitstrings<const EQUALITY: bool>(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    let (a, b) = (a.as_bits()?, b.as_bits()?);
    Some(if EQUALITY && a.bit_len() != b.bit_len() { Less } else { a.cmp(&b) })
}

/// The order of two terms that are not cells with one tag.
#[cold]
#[inline(never)]
fn unlike(a: Term<'_>, b: Term<'_>, numbers: Numbers) -> Option<Ordering> {
    let exact_float = |term: Term<'_>| {
        let integer =
            || term.as_i64().filter(|value| value.unsigned_abs() >> f64::MANTISSA_DIGITS == 0);
        term.as_float().or_else(|| integer().map(|value| value as f64))
    };
    if numbers == Numbers::Arithmetic
        && let (Some(a), Some(b)) = (exact_float(a), exact_float(b))
    {
        return Some(floats(a, b, false));
    }
    match decider(a, b, numbers) {
        Decider::Order(order) => Some(order),
        Decider::Terms(..) | Decider::Maps(..) => None,
    }
}

/// The order of two atoms, if their first bytes give it. Those lie in the table of names itself.
#[inline(always)]
fn atom_heads(a: Term<'_>, b: Term<'_>) -> Option<Ordering> {
    let number = |[high, low]: [u64; 2]| u128::from(high) << 64 | u128::from(low);
    Some(number(a.atom_head()?).cmp(&number(b.atom_head()?))).filter(|order| order.is_ne())
}

/// Whole cells of one kind. Most are too short for `memcmp` to pay.
#[inline(always)]
fn same_words(a: &[Word], b: &[Word]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    // Two runs that overlap where they must cover all that follows the header.
    #[inline(always)]
    fn ends<const N: usize>(a: &[Word], b: &[Word]) -> bool {
        let differences =
            |from: usize| (from..from + N).fold(0, |all, index| all | a[index] ^ b[index]);
        differences(1) | differences(a.len() - N) == 0
    }
    match a.len() {
        3..=5 => ends::<2>(a, b),
        6..=11 => ends::<5>(a, b),
        _ => {
            cold_path();
            a == b
        }
    }
}

/// Their padding is zero, so a prefix of the other compares no greater.
#[inline(always)]
fn heap_binaries(a: &[Word], b: &[Word]) -> Option<Ordering> {
    let mut words = a.get(heap_binary::BYTES..)?.iter().zip(b.get(heap_binary::BYTES..)?);
    Some(match words.find(|(a, b)| a != b) {
        Some((&a, &b)) => Word::from_be(a).cmp(&Word::from_be(b)),
        None => a[heap_binary::BITS].cmp(&b[heap_binary::BITS]),
    })
}

#[inline(always)]
fn bignums(a: &[Word], b: &[Word]) -> Option<Ordering> {
    let mut limbs = a.get(bignum::LIMBS..)?.iter().zip(b.get(bignum::LIMBS..)?).rev();
    let mut by_limbs = || limbs.find(|(a, b)| a != b).map_or(Equal, |(a, b)| a.cmp(b));
    let sizes = if a.len() == b.len() { by_limbs() } else { a.len().cmp(&b.len()) };
    Some(match (a[bignum::SIGN], b[bignum::SIGN]) {
        (0, 0) => sizes,
        (1, 1) => sizes.reverse(),
        (a, b) => b.cmp(&a),
    })
}
