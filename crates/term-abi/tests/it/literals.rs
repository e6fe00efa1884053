//! What a writer makes, a reader gives back.

use term_abi::literal::{Cause, Op, Reader, Writer};
use testkit::{count_allocations, fail_each_allocation};

/// Four constants that use every operation.
const CODE: &[Op<'static>] = &[
    Op::Integer(-2),
    Op::BigInteger { negative: true, magnitude: &[0, 0, 0, 0, 0, 0, 0, 0, 1] },
    Op::Float(1.5),
    Op::Tuple(3),
    Op::Atom("é"),
    Op::Bitstring { bytes: &[0xab, 0xc0], bits: 12 },
    Op::Map(1),
    Op::Nil,
    Op::List(1),
    Op::Atom("m"),
    Op::Atom("f"),
    Op::ExportFun { arity: 2 },
    Op::Atom("m"),
    Op::Atom("r"),
    Op::Atom("x"),
    Op::Tuple(0),
    Op::Record { fields: 1, exported: true },
];

/// [`CODE`] as version 1 stores it. Compiled modules hold such bytes, so they must always load.
pub(crate) const VERSION_1: &[u8] = b"THLT\x01\
    \x01\xfe\xff\xff\xff\xff\xff\xff\xff\
    \x02\x01\x09\0\0\0\0\0\0\0\0\0\0\0\x01\
    \x03\0\0\0\0\0\0\xf8\x3f\
    \x07\x03\0\0\0\
    \x04\x02\0\xc3\xa9\
    \x05\x0c\0\0\0\0\0\0\0\xab\xc0\
    \x09\x01\0\0\0\
    \x06\
    \x08\x01\0\0\0\
    \x04\x01\0m\x04\x01\0f\x0a\x02\
    \x04\x01\0m\x04\x01\0r\x04\x01\0x\x07\0\0\0\0\x0b\x01\x01\0\0\0\
    \0";

pub(crate) fn write<'a>(code: impl IntoIterator<Item = Op<'a>>) -> Vec<u8> {
    let mut writer = Writer::new();
    code.into_iter().try_for_each(|op| writer.push(op)).unwrap();
    writer.finish().unwrap()
}

#[track_caller]
fn assert_reads_back(written: Op<'_>, read: Op<'_>) {
    assert_eq!(Reader::new(&write([written])).unwrap().ops().collect::<Vec<_>>(), [read]);
}

#[test]
fn version_1_is_written_and_read_as_pinned() {
    assert_eq!(write(CODE.iter().copied()), VERSION_1);
    let reader = Reader::new(VERSION_1).unwrap();
    assert_eq!(reader.ops().collect::<Vec<_>>(), CODE);
    assert_eq!((reader.len(), reader.max_depth()), (4, 7));
}

#[test]
fn a_module_may_have_no_constants() {
    assert_eq!(write([]), b"THLT\x01\0");
    let reader = Reader::new(b"THLT\x01\0").unwrap();
    let mut ops = reader.ops();
    assert!(reader.is_empty());
    assert_eq!((ops.next(), ops.next()), (None, None));
}

#[test]
fn reading_allocates_nothing() {
    let read = || Reader::new(VERSION_1).map(|reader| reader.ops().count());
    assert_eq!(count_allocations(read), (Ok(CODE.len()), 0));
}

#[test]
fn an_integer_is_stored_in_its_shortest_form() {
    let (min, max) = (i128::from(i64::MIN), i128::from(i64::MAX));
    for value in [0, 1, -1, min, min - 1, max, max + 1, u64::MAX.into(), 1 << 64, i128::MIN] {
        let (negative, bytes) = (value <= 0, value.unsigned_abs().to_le_bytes());
        let length = (value.unsigned_abs().checked_ilog(256).unwrap_or(0) + 1) as usize;
        let big = Op::BigInteger { negative, magnitude: &bytes[..length] };
        let shortest = i64::try_from(value).map_or(big, Op::Integer);
        assert_reads_back(Op::BigInteger { negative, magnitude: &bytes }, shortest);
    }
}

#[test]
fn padding_bits_are_cleared() {
    for (bits, last) in (9..).zip([0x80, 0xc0, 0xe0, 0xf0, 0xf8, 0xfc, 0xfe, 0xff]) {
        let cleared = Op::Bitstring { bytes: &[0xff, last], bits };
        assert_reads_back(Op::Bitstring { bytes: &[0xff; 2], bits }, cleared);
    }
}

#[test]
fn values_at_the_limits_come_back() {
    let (name, magnitude) = ("𝄞".repeat(255), vec![0xff; 524_280]);
    for op in [
        Op::Atom(""),
        Op::Atom(&name),
        Op::BigInteger { negative: false, magnitude: &magnitude },
        Op::Bitstring { bytes: &[], bits: 0 },
        Op::Float(f64::MAX),
    ] {
        assert_reads_back(op, op);
    }
    assert_ne!(write([Op::Float(0.0)]), write([Op::Float(-0.0)]));
}

#[test]
fn nesting_has_no_limit() {
    let depth = if cfg!(termheap_slow) { 50_000 } else { 1_000_000 };
    let bytes = write([Op::Nil].into_iter().chain(std::iter::repeat_n(Op::Tuple(1), depth)));
    let reader = Reader::new(&bytes).unwrap();
    assert_eq!((reader.len(), reader.max_depth(), reader.ops().count()), (1, 1, depth + 1));
}

#[test]
fn any_accepted_code_comes_back_and_refused_code_leaves_no_trace() {
    fn property(choices: Vec<u8>) {
        let (mut writer, mut accepted) = (Writer::new(), Vec::new());
        let (mut depth, mut deepest) = (0, 0);
        for choice in choices {
            let op = CODE[usize::from(choice) % CODE.len()];
            assert_eq!(writer.push(op).is_ok(), op.operands() <= depth);
            if op.operands() <= depth {
                accepted.push(op);
                depth = depth - op.operands() + 1;
                deepest = deepest.max(depth);
            }
        }
        let bytes = writer.finish().unwrap();
        let reader = Reader::new(&bytes).unwrap();
        assert_eq!(reader.ops().collect::<Vec<_>>(), accepted);
        assert_eq!((reader.len() as u64, reader.max_depth() as u64), (depth, deepest));
    }
    testkit::check(1000, 60, property as fn(_));
}

#[test]
fn a_push_that_gets_no_memory_can_be_repeated() {
    let write_all = |(): &mut ()| {
        let (mut writer, mut cause) = (Writer::new(), None);
        for &op in CODE {
            if let Err(error) = writer.push(op) {
                cause = Some(error.cause);
                writer.push(op).unwrap();
            }
        }
        (writer.finish(), cause)
    };
    let check = |(), (bytes, cause): (Result<Vec<u8>, _>, _), refused: bool| {
        assert_eq!(cause, refused.then_some(Cause::OutOfMemory));
        assert_eq!(bytes.as_deref(), Ok(VERSION_1));
    };
    assert!(fail_each_allocation(|| (), write_all, check) > 1);
}

#[test]
fn finishing_an_empty_string_can_lack_memory() {
    let finish = |(): &mut ()| Writer::new().finish().err().map(|error| error.cause);
    let check = |(), cause, refused: bool| assert_eq!(cause, refused.then_some(Cause::OutOfMemory));
    assert_eq!(fail_each_allocation(|| (), finish, check), 1);
}
