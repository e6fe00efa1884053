//! Bad input: each kind is an error with its offset and cause.

use quickcheck::TestResult;
use runtime::{Error, Limit};
use term_codec::etf::{self, Cause, Decoder, Encoder};

use crate::etf_support::{compressed, process, read, read_with, vectors};

const A: &[u8] = b"\x77\x01a";

#[test]
fn each_fault_has_its_offset_and_cause() {
    let not_finite = Cause::Unrepresentable(Error::NotFinite);
    let long_atom = Error::LimitExceeded { limit: Limit::AtomLength, asked: 256, allowed: 255 };
    let last_byte = Cause::Expected("1 to 8 bits in a bitstring's last byte");
    let numbers = Cause::Expected("a reference of 1 to 5 numbers");
    let faults: &[(&[&[u8]], usize, Cause)] = &[
        (&[&[108, 0, 0, 0, 1, 97, 1]], 8, Cause::Truncated { missing: 1 }),
        (&[&[106, 106]], 2, Cause::TrailingBytes),
        (&[&[104, 2, 106, 0]], 4, Cause::UnknownTag(0)),
        (&[&[104, 1, 80, 0]], 3, Cause::UnknownTag(80)),
        (&[&[82, 0]], 1, Cause::UnknownTag(82)),
        (&[&[121, 0, 0, 0, 0, 106]], 1, Cause::LocalFormat),
        (&[&[70], &f64::NAN.to_be_bytes()], 1, not_finite),
        (&[&[70], &f64::NEG_INFINITY.to_be_bytes()], 1, not_finite),
        (&[b"\x631.0e999", &[0; 24]], 1, not_finite),
        (&[b"\x631.0x", &[0; 27]], 1, Cause::Expected("a float in decimal")),
        (&[&[119, 1, 0xe9]], 1, Cause::Expected("an atom's name in UTF-8")),
        (&[&[118, 1, 0], &[b'a'; 256]], 1, Cause::Unrepresentable(long_atom)),
        (&[&[100, 1, 0], &[0xe9; 256]], 1, Cause::Unrepresentable(long_atom)),
        (&[&[77, 0, 0, 0, 1, 0, 0]], 1, last_byte),
        (&[&[77, 0, 0, 0, 1, 9, 0]], 1, last_byte),
        (&[&[77, 0, 0, 0, 0, 3]], 1, last_byte),
        (&[&[88, 106], &[0; 12]], 1, Cause::Expected("an atom")),
        (&[&[90, 0, 0], A, &[0; 4]], 1, numbers),
        (&[&[90, 0, 6], A, &[0; 28]], 1, numbers),
        (&[&[113], A, A, &[98, 0, 0, 1, 0]], 1, Cause::Expected("an arity of 0 to 255")),
        (&[&[67, 0, 0, 0, 0, 2], A, A], 1, Cause::Expected("a record's flags to be 0 or 1")),
        (
            &[&[67, 0, 0, 0, 2, 1], A, A, A, A, &[106, 106]],
            1,
            Cause::Unrepresentable(Error::DuplicateField),
        ),
    ];
    for (parts, offset, cause) in faults {
        assert_eq!(read(parts), Err((*offset, *cause)), "{parts:?}");
    }
    assert_eq!(read_with(&mut Decoder::new(), b"{a}."), Err((0, Cause::WrongVersion(b'{'))));
}

#[test]
fn a_key_twice_is_an_error_in_any_encoding() {
    let twins: [[&[u8]; 2]; 4] = [
        [&[97, 200], &[97, 200]],
        [&[97, 200], &[110, 2, 0, 200, 0]],
        [&[100, 0, 1, 0xe9], &[119, 2, 0xc3, 0xa9]],
        [&[107, 0, 1, 5], &[108, 0, 0, 0, 1, 97, 5, 106]],
    ];
    for [first, last] in twins {
        for len in [2, 40] {
            let others: Vec<u8> = (2..len).flat_map(|key| [97, key, 106]).collect();
            let map = read(&[&[104, 1, 116, 0, 0, 0, len], first, &[106], &others, last, &[106]]);
            assert_eq!(map, Err((3, Cause::DuplicateKey)));
        }
    }
}

#[test]
fn a_term_cut_at_any_byte_is_truncated() {
    let (mut process, mut decoder) = (process(), Decoder::new());
    for bytes in vectors().into_iter().map(|vector| vector.bytes) {
        for len in 0..bytes.len() {
            let error = process.enter(|scope| decoder.decode(scope, &bytes[..len]).unwrap_err());
            let Cause::Truncated { missing } = error.cause() else { panic!("{error}") };
            assert!(error.offset() <= len && (1..=bytes.len() - len).contains(&missing), "{error}");
            process.safepoint();
        }
    }
    process.verify().unwrap();
}

#[test]
fn damaged_input_is_refused_or_is_a_term_that_survives() {
    fn property(which: usize, changes: Vec<(usize, u8)>) -> TestResult {
        let mut vectors = vectors();
        let mut bytes = vectors.swap_remove(which % vectors.len()).bytes;
        let mut process = process();
        for (at, byte) in changes {
            let at = at % bytes.len();
            let original = std::mem::replace(&mut bytes[at], byte);
            process.enter(|scope| match etf::decode(scope, &bytes) {
                Ok(term) => {
                    assert_eq!(etf::decode(scope, &etf::encode(scope, term).unwrap()), Ok(term));
                }
                Err(error) => {
                    assert!(error.offset() <= bytes.len() && error.exhaustion().is_none());
                    bytes[at] = original;
                }
            });
        }
        TestResult::from_bool(process.verify().is_ok())
    }
    testkit::check(200, 100, property as fn(_, _) -> _);
}

#[test]
fn compressed_data_must_be_whole_and_of_its_stated_size() {
    let good = process().enter(|scope| {
        Encoder::new().compression(6).encode(scope, scope.binary(&[7; 100]).unwrap()).unwrap()
    });
    let changed = |at: usize, by: i8| {
        let mut bytes = good.clone();
        bytes[at] = bytes[at].wrapping_add_signed(by);
        read_with(&mut Decoder::new(), &bytes)
    };
    assert_eq!(changed(5, 1), Err((1, Cause::WrongInflatedSize)));
    assert_eq!(changed(5, -1), Err((1, Cause::WrongInflatedSize)));
    assert_eq!(changed(2, 0x20), Err((1, Cause::WrongInflatedSize)));
    assert_eq!(changed(6, 1), Err((1, Cause::BadCompression)));
    assert_eq!(changed(good.len() - 1, 1), Err((1, Cause::BadCompression)));
}

#[test]
fn a_fault_inside_compressed_data_has_both_offsets() {
    let message = |plain: &[u8]| {
        let bytes = compressed(plain);
        process().enter(|scope| etf::decode(scope, &bytes).unwrap_err().to_string())
    };
    assert_eq!(message(&[104, 1, 0]), "offset 1 (2 when inflated): unknown tag 0");
    let wrong_size = "the compressed data is not one term of the stated size";
    assert_eq!(message(&[106, 106]), format!("offset 1 (1 when inflated): {wrong_size}"));
    assert_eq!(message(&[104, 1]), format!("offset 1 (0 when inflated): {wrong_size}"));
}
