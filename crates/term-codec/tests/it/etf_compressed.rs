//! Compressed terms that are larger than the window that they are inflated through.

use runtime::{Error, Limit, ProcessOptions, RuntimeOptions, Term};
use term_codec::etf::{self, Cause, Decoder, EncodeError, Encoder};
use testkit::{fail_each_allocation, peak_bytes};

use crate::etf_support::{compressed, process, process_with, read_with, vectors};

/// More than the inflater makes in one step.
const PAST_A_STEP: usize = 140 << 10;

fn binary(len: usize) -> Vec<u8> {
    let bytes = (0..len).map(|index| (index % 251) as u8);
    [109].into_iter().chain((len as u32).to_be_bytes()).chain(bytes).collect()
}

#[test]
fn a_step_may_end_at_any_byte_of_a_term() {
    let nested = b"h\x03C\0\0\0\x01\x01w\x01mw\x01rw\x01xl\0\0\0\x01k\0\x02abjt\0\0\0\x01w\x02okh\0b\0\0\x01\0";
    let filler =
        |len: usize| [&[104, 2, 109], &(len as u32).to_be_bytes()[..], &vec![0; len]].concat();
    let mut process = process();
    for before_the_end in (0..nested.len()).step_by(if cfg!(termheap_slow) { 11 } else { 1 }) {
        let bytes = compressed(&[&filler((128 << 10) - 7 - before_the_end), &nested[..]].concat());
        process.enter(|scope| {
            let [_, term] = etf::decode(scope, &bytes).unwrap().as_array().unwrap();
            assert_eq!(term.to_string(), "{#m:r{x = [[97,98]]},#{ok => {}},256}");
        });
        process.safepoint();
    }
}

#[test]
fn every_form_and_a_long_binary_come_through_many_steps() {
    process().enter(|scope| {
        let forms = vectors().into_iter().map(|vector| etf::decode(scope, &vector.bytes).unwrap());
        let forms = scope.list_from_iter(forms).unwrap();
        let long = scope.binary(&binary(3 * PAST_A_STEP)).unwrap();
        let term = scope.term(([forms; 30], long, [forms; 30])).unwrap();
        let mut bytes = Encoder::new().compression(1).encode(scope, term).unwrap();
        let len = bytes.len();
        bytes.push(0);
        assert_eq!(bytes[1], 80);
        assert_eq!(Decoder::new().decode_prefix(scope, &bytes), Ok((term, len)));
    });
}

#[test]
fn a_late_fault_has_its_offset_unless_the_stream_is_damaged() {
    let long = binary(PAST_A_STEP);
    let twice = [&[104, 2, 116, 0, 0, 0, 2, 106], &long[..], &[106, 106], &long].concat();
    let unknown = [&[104, 3], &long[..], &[0], &long].concat();
    for (plain, offset, cause) in
        [(twice, 2, Cause::DuplicateKey), (unknown, 2 + long.len(), Cause::UnknownTag(0))]
    {
        let mut bytes = compressed(&plain);
        let error = process().enter(|scope| etf::decode(scope, &bytes).unwrap_err());
        assert_eq!((error.inflated_offset(), error.cause()), (Some(offset), cause));
        *bytes.last_mut().unwrap() ^= 1;
        assert_eq!(read_with(&mut Decoder::new(), &bytes), Err((1, Cause::BadCompression)));
    }
}

#[test]
fn a_term_over_a_limit_is_refused_before_it_is_inflated() {
    const LIMIT: usize = 100_000;
    let len: u32 = if cfg!(termheap_slow) { 1 << 20 } else { 4 << 20 };
    let claim = |tag: u8, fill: u8| {
        [&[tag], &len.to_be_bytes()[..], &vec![fill; len as usize], &[106]].concat()
    };
    let nested = [&[104, 1].repeat(len as usize / 2)[..], &[106]].concat();
    let budget = RuntimeOptions::default().process(ProcessOptions::default().max_heap_bytes(LIMIT));
    let limits =
        [(budget, Limit::Heap), (RuntimeOptions::default().max_memory_bytes(LIMIT), Limit::Memory)];
    for bytes in [claim(109, 0), claim(108, 106), nested].map(|plain| compressed(&plain)) {
        for (options, expected) in limits.clone() {
            let mut process = process_with(options);
            let decode = || process.enter(|scope| etf::decode(scope, &bytes).unwrap_err());
            let (error, peak) = peak_bytes(decode);
            let Some(Error::LimitExceeded { limit, .. }) = error.exhaustion() else {
                panic!("{error}")
            };
            assert_eq!(limit, expected);
            assert!(peak < (160 << 10) + 4 * LIMIT, "{peak}");
        }
    }
}

#[test]
fn inflated_bytes_that_take_no_heap_need_no_budget() {
    let plain = [&[108, 0, 0, 0, 0].repeat(PAST_A_STEP)[..], &[106]].concat();
    let mut process = process_with(RuntimeOptions::default().max_memory_bytes(20_000));
    assert!(process.enter(|scope| etf::decode(scope, &compressed(&plain)) == Ok(Term::NIL)));
}

#[test]
fn compressing_survives_the_failure_of_any_allocation() {
    process().enter(|scope| {
        let term = scope.binary(&[7; 1000]).unwrap();
        let failures = fail_each_allocation(
            || Encoder::new().compression(6),
            |encoder| encoder.encode(scope, term),
            |_, outcome, refused| match outcome {
                Ok(bytes) => assert!(bytes.len() < 50 && etf::decode(scope, &bytes) == Ok(term)),
                Err(error) => assert_eq!((error, refused), (EncodeError::OutOfMemory, true)),
            },
        );
        assert!(failures >= 3);
    });
}
