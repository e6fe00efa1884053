//! A bad literal string, or a bad operation, gets an error with its place and cause.

use term_abi::literal::{Cause, Op, Reader, Writer};

use crate::literals::{VERSION_1, write};

fn fault(bytes: &[u8]) -> (usize, Cause) {
    let error = Reader::new(bytes).unwrap_err();
    (error.offset, error.cause)
}

#[test]
fn a_bad_header_or_end_is_named() {
    assert_eq!(fault(b""), (0, Cause::BadMagic));
    assert_eq!(fault(b"\x83\x6a"), (0, Cause::BadMagic));
    assert_eq!(fault(b"THLT\x01\0\n"), (6, Cause::TrailingBytes));
    assert_eq!(
        Reader::new(b"THLT\x02\0").unwrap_err().to_string(),
        "byte 4 of the literals: format version 2, and this library reads version 1"
    );
}

#[test]
fn a_string_cut_anywhere_is_refused() {
    for length in 4..VERSION_1.len() {
        let (offset, cause) = fault(&VERSION_1[..length]);
        assert!(offset <= length && cause == Cause::Truncated, "{length}: {cause}");
    }
}

#[test]
fn each_bad_operation_is_named() {
    let long_atom = [&b"\x04\0\x01"[..], &[b'a'; 256]].concat();
    let huge_integer = [&b"\x02\0\xf9\xff\x07\0"[..], &vec![1; 524_281]].concat();
    let missing = |needed| Cause::MissingOperands { needed, held: 1 };
    let cases: &[(&[u8], Cause)] = &[
        (b"\x0c", Cause::UnknownOp(12)),
        (b"\x02\x02\0\0\0\0", Cause::BadFlag),
        (b"\x02\0\x01\0\0\0\x05", Cause::NotCanonical),
        (b"\x02\0\x09\0\0\0\0\0\0\0\0\0\0\xff\0", Cause::NotCanonical),
        (b"\x02\0\xff\xff\xff\xff", Cause::Truncated),
        (&huge_integer, Cause::IntegerTooLarge),
        (b"\x03\0\0\0\0\0\0\xf0\x7f", Cause::NotFinite),
        (b"\x03\0\0\0\0\0\0\xf8\x7f", Cause::NotFinite),
        (b"\x04\x01\0\xe9", Cause::AtomNotUtf8),
        (&long_atom, Cause::AtomTooLong),
        (b"\x05\x01\0\0\0\0\0\0\0\xc0", Cause::NotCanonical),
        (b"\x05\xff\xff\xff\xff\xff\xff\xff\xff", Cause::Truncated),
        // 2^32 bytes, which a 32-bit host must not take for none.
        (b"\x05\0\0\0\0\x08\0\0\0", Cause::Truncated),
        (b"\x07\0\0\0\x01", Cause::TooManyElements),
        (b"\x07\xff\xff\xff\0", missing(0xff_ffff)),
        (b"\x08\x01\0\0\0", missing(2)),
        (b"\x08\xff\xff\xff\xff", missing(1 << 32)),
        (b"\x09\0\0\0\x80", missing(1 << 32)),
        (b"\x0a\0", missing(2)),
        (b"\x0b\0\x01\0\0\0", missing(4)),
        (b"\x0b\0\0\0\0\x01", Cause::TooManyElements),
        (b"\x0b\x02\0\0\0\0", Cause::BadFlag),
    ];
    for &(op, cause) in cases {
        assert_eq!(fault(&[b"THLT\x01\x06", op, b"\0"].concat()), (6, cause));
    }
}

#[test]
fn a_writer_refuses_what_a_reader_would() {
    let (name, magnitude) = ("a".repeat(65_536), vec![1; 524_281]);
    for (op, cause) in [
        (Op::Atom(&name), Cause::AtomTooLong),
        (Op::BigInteger { negative: false, magnitude: &magnitude }, Cause::IntegerTooLarge),
        (Op::Float(f64::NAN), Cause::NotFinite),
        (Op::Bitstring { bytes: &[0], bits: 9 }, Cause::WrongByteCount),
        (Op::Bitstring { bytes: &[0], bits: 0 }, Cause::WrongByteCount),
        (Op::Tuple(1 << 24), Cause::TooManyElements),
        (Op::List(0), Cause::MissingOperands { needed: 1, held: 0 }),
    ] {
        let error = Writer::new().push(op).unwrap_err();
        assert_eq!((error.offset, error.cause), (5, cause));
    }
}

#[test]
fn a_changed_byte_gives_an_error_or_the_one_encoding_of_other_code() {
    let step = if cfg!(termheap_slow) { 17 } else { 1 };
    let mut accepted = 0;
    for index in 0..VERSION_1.len() {
        for value in (0..=u8::MAX).step_by(step) {
            let mut bytes = VERSION_1.to_vec();
            bytes[index] = value;
            match Reader::new(&bytes) {
                Ok(reader) => {
                    assert_eq!(write(reader.ops()), bytes);
                    accepted += 1;
                }
                Err(error) => assert!(error.offset <= bytes.len()),
            }
        }
    }
    assert!(accepted > VERSION_1.len());
}
