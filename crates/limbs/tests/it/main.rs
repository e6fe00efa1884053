//! Checks each operation against `num-bigint`, on limbs that provoke carries and wrong guesses.

use limbs::Limb;
use num_bigint::BigUint;
use quickcheck::{Arbitrary, Gen};
use testkit::{FailingAllocator, below, fail_each_allocation};

#[global_allocator]
static ALLOCATOR: FailingAllocator = FailingAllocator;

/// Its top limb is not 0.
#[derive(Clone, Debug)]
struct Number(Vec<Limb>);

impl Arbitrary for Number {
    fn arbitrary(g: &mut Gen) -> Number {
        const EDGES: [Limb; 5] = [Limb::MAX, 0, 1, Limb::MAX / 2 + 1, Limb::MAX - 1];
        let longest = [3, 12, 90, 300][below(g, 4)];
        let (len, kinds) = (1 + below(g, longest), [1, 2, 5, 50][below(g, 4)]);
        let mut limb = |_| match EDGES.get(below(g, kinds)) {
            Some(&edge) => edge,
            None => (0..4).fold(0, |limb: Limb, _| limb << 16 | below(g, 1 << 16)),
        };
        let mut limbs: Vec<Limb> = (0..len).map(&mut limb).collect();
        limbs[len - 1] = limbs[len - 1].max(1);
        Number(limbs)
    }
}

fn big(limbs: &[Limb]) -> BigUint {
    BigUint::from_bytes_le(&limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect::<Vec<u8>>())
}

fn by_length(a: Number, b: Number) -> (Vec<Limb>, Vec<Limb>) {
    if a.0.len() < b.0.len() { (b.0, a.0) } else { (a.0, b.0) }
}

#[test]
fn sums_differences_and_shifts_are_exact() {
    fn property(a: Number, b: Number, shift: u32) {
        let ((a, b), shift) = (by_length(a, b), shift % Limb::BITS);
        let (mut out, above) =
            (a.clone(), |limb: Limb| big(&[limb]) << (a.len() as u32 * Limb::BITS));
        let carry = limbs::add(&mut out, &a, &b);
        assert_eq!(big(&out) + above(carry.into()), big(&a) + big(&b));
        let borrow = limbs::subtract(&mut out, &a, &b);
        assert_eq!(big(&out) + big(&b), big(&a) + above(borrow.into()));
        let spilled = limbs::shift_left(&mut out, &a, shift);
        assert_eq!(big(&out) + above(spilled), big(&a) << shift);
        limbs::shift_right(&mut out, &a, shift);
        assert_eq!(big(&out), big(&a) >> shift);
        assert_eq!(limbs::compare(&out, &b), big(&out).cmp(&big(&b)));
        assert_eq!(limbs::bit_len(&out) as u64, big(&out).bits());
    }
    testkit::check(200, 100, property as fn(_, _, _));
}

#[test]
fn products_and_squares_are_exact() {
    fn property(Number(a): Number, Number(b): Number) {
        for b in [&b, &a] {
            let mut product = vec![7; a.len() + b.len()];
            limbs::multiply(&mut product, &a, b).unwrap();
            assert_eq!(big(&product), big(&a) * big(b));
        }
    }
    testkit::check(200, 100, property as fn(_, _));
}

#[test]
fn quotients_and_remainders_are_exact() {
    fn property(Number(a): Number, Number(b): Number) {
        let mut nearly = vec![0; a.len() + b.len()];
        limbs::multiply(&mut nearly, &a, &b).unwrap();
        let mut below = nearly.clone();
        limbs::subtract(&mut below, &nearly, &[1]);
        for a in [a, nearly, below].iter().filter(|a| a.len() >= b.len()) {
            let (mut quotient, mut remainder) = (vec![7; a.len() - b.len() + 1], b.clone());
            limbs::divide(&mut quotient, &mut remainder, a, &b).unwrap();
            assert!(big(&remainder) < big(&b));
            assert_eq!(big(&quotient) * big(&b) + big(&remainder), big(a));
        }
    }
    testkit::check(200, 100, property as fn(_, _));
}

#[test]
fn digits_go_both_ways() {
    fn property(Number(a): Number, radix: u8) {
        let radix = if radix > 200 { 10 } else { 2 + u32::from(radix) % 35 };
        let expected = big(&a).to_str_radix(radix);
        assert_eq!(limbs::to_digits(&a, radix).unwrap(), expected.to_uppercase().as_bytes());
        let read = limbs::from_digits(expected.as_bytes(), radix).unwrap().unwrap();
        assert_eq!(limbs::trim(&read), a);
    }
    testkit::check(120, 100, property as fn(_, _));
    for radix in [2, 10] {
        assert_eq!(limbs::to_digits(&[], radix).unwrap(), b"0");
        assert_eq!(limbs::from_digits(b"1A1", radix).unwrap(), None);
    }
    let power = [&b"1"[..], &[b'0'; 3000]].concat();
    let number = limbs::from_digits(&power, 10).unwrap().unwrap();
    assert_eq!(limbs::to_digits(&number, 10).unwrap(), power);
}

#[test]
fn a_refused_allocation_is_an_error() {
    let number = [Limb::MAX / 3; 90];
    let round_trip = |_: &mut ()| limbs::from_digits(&limbs::to_digits(&number, 10)?, 10);
    let refusals = fail_each_allocation(
        || (),
        round_trip,
        |(), outcome, refused| match outcome {
            Ok(read) => assert!(!refused && limbs::trim(&read.unwrap()) == number),
            Err(_) => assert!(refused),
        },
    );
    assert!(refusals > 10);
}
