//! Depth, the size limit, and running out of memory.

use runtime::{Error, Heap, Limit, ProcessOptions, RuntimeOptions, Term};
use term_codec::etf::{self, Cause, DEFAULT_MAX_BYTES, Decoder, EncodeError, Encoder};
use testkit::{count_allocations, fail_each_allocation, peak_bytes};

use crate::etf_support::{doubled, encoded, process, process_with, read_with, vectors};

#[test]
fn any_depth_fits_a_small_stack() {
    type Wrap = for<'h> fn(&Heap<'h>, Term<'h>) -> runtime::Result<Term<'h>>;
    let depth = if cfg!(termheap_slow) { 10_000 } else { 1_000_000 };
    let wraps: [Wrap; 3] = [
        |heap, term| heap.tuple(&[term, Term::OK]),
        |heap, term| heap.cons(term, Term::NIL),
        |heap, term| heap.map(&[[term, Term::OK]]).map(Term::from),
    ];
    let round_trips = move || {
        for wrap in wraps {
            process().enter(|scope| {
                let term = (0..depth).try_fold(Term::NIL, |term, _| wrap(scope, term)).unwrap();
                assert_eq!(etf::decode(scope, &etf::encode(scope, term).unwrap()), Ok(term));
            });
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(round_trips).unwrap().join().unwrap();
}

#[test]
fn a_false_claim_is_refused_with_nothing_allocated() {
    process().enter(|scope| {
        for tag in [67, 77, 105, 108, 109, 111, 116] {
            for claim in [1u32 << 20, 1 << 30, u32::MAX] {
                let bytes = encoded(&[&[tag], &claim.to_be_bytes(), &[1]]);
                let (outcome, allocations) = count_allocations(|| etf::decode(scope, &bytes));
                let error = outcome.unwrap_err();
                assert_eq!((error.offset(), allocations), (1, 0));
                match error.cause() {
                    Cause::Truncated { .. } => assert_eq!(claim, 1 << 20),
                    Cause::TooLarge { allowed: DEFAULT_MAX_BYTES, .. } => assert!(claim >= 1 << 30),
                    other => panic!("{other}"),
                }
            }
        }
        let bomb = encoded(&[&[80, 64, 0, 0, 0, 120, 156]]);
        let (outcome, allocations) = count_allocations(|| etf::decode(scope, &bomb));
        let cause = Cause::TooLarge { asked: DEFAULT_MAX_BYTES + 1, allowed: DEFAULT_MAX_BYTES };
        assert_eq!((outcome.unwrap_err().cause(), allocations), (cause, 0));
    });
}

#[test]
fn the_size_limit_is_exact_both_ways() {
    process().enter(|scope| {
        for vector in vectors() {
            let term = etf::decode(scope, &vector.bytes).unwrap();
            let len = etf::encode(scope, term).unwrap().len();
            let bytes = Encoder::new().max_bytes(len).compression(1).encode(scope, term).unwrap();
            assert_eq!(Decoder::new().max_bytes(len).decode(scope, &bytes), Ok(term));

            let error = Decoder::new().max_bytes(len - 1).decode(scope, &bytes).unwrap_err();
            assert_eq!(error.cause(), Cause::TooLarge { asked: len, allowed: len - 1 });
            let mut before = vec![1, 2];
            let refused = Encoder::new().max_bytes(len - 1).encode_into(scope, term, &mut before);
            assert_eq!(refused, Err(EncodeError::TooLarge { allowed: len - 1 }));
            assert_eq!(before, [1, 2]);
        }
    });
}

#[test]
fn a_shared_term_is_refused_before_it_is_written() {
    process().enter(|scope| {
        let leaf = scope.binary(&vec![0; 1 << 20]).unwrap();
        let pairs = doubled(scope, if cfg!(termheap_slow) { leaf } else { Term::NIL }, 64);
        let conses = (0..64).fold(leaf, |term, _| scope.cons(term, term).unwrap());
        let map = |term, _| scope.map(&[[Term::OK, term], [Term::NIL, term]]).unwrap().into();
        for term in [pairs, conses, (0..64).fold(leaf, map)] {
            let mut bytes = Vec::new();
            let refused = Encoder::new().encode_into(scope, term, &mut bytes);
            assert_eq!(refused, Err(EncodeError::TooLarge { allowed: DEFAULT_MAX_BYTES }));
            assert!(bytes.capacity() <= 64 << 20);
        }
    });
}

#[test]
#[cfg(not(termheap_slow))]
fn a_large_term_is_measured_exactly() {
    process().enter(|scope| {
        let samples =
            vectors().into_iter().map(|vector| etf::decode(scope, &vector.bytes).unwrap());
        let samples = scope.list_from_iter(samples).unwrap();
        // Tails of one list, of which the short ones are strings.
        let list = scope.list_from_iter((0..400).rev()).unwrap();
        let tails = std::iter::successors(Some(list), |list| Some(list.as_cons()?.1));
        let shared = scope.term((samples, scope.list_from_iter(tails).unwrap())).unwrap();
        let large = scope.binary(&vec![0; 17 << 20]).unwrap();
        let term = scope.term((large, doubled(scope, shared, 1))).unwrap();

        let len = etf::encode(scope, term).unwrap().len();
        assert!(Encoder::new().max_bytes(len).encode(scope, term).is_ok());
        let mut bytes = Vec::new();
        assert!(Encoder::new().max_bytes(len - 1).encode_into(scope, term, &mut bytes).is_err());
        assert!(bytes.capacity() < 1 << 20);
    });
}

#[test]
fn exhaustion_is_told_from_bad_input() {
    let nils = encoded(&[&[108, 0, 1, 0, 0], &[106; 0x10001]]);
    let nested = encoded(&[&[104, 1].repeat(50_000), &[106]]);
    let budget = ProcessOptions::default().max_heap_bytes(20_000);
    let (budget, defaults) = (RuntimeOptions::default().process(budget), RuntimeOptions::default);
    let cases = [
        (budget.clone(), nils, Limit::Heap),
        (budget, nested, Limit::Heap),
        (defaults().max_atoms(6), encoded(&[b"\x77\x01a"]), Limit::Atoms),
        (defaults().max_definitions(0), encoded(&[b"q\x77\x00\x77\x00a\x00"]), Limit::Definitions),
    ];
    for (options, bytes, expected) in cases {
        assert!(read_with(&mut Decoder::new(), &bytes).is_ok());
        let error = process_with(options).enter(|scope| etf::decode(scope, &bytes).unwrap_err());
        let Some(Error::LimitExceeded { limit, .. }) = error.exhaustion() else {
            panic!("{error}")
        };
        assert_eq!(limit, expected);
    }
}

/// One term with every vector in it.
fn everything(encoder: &mut Encoder) -> Vec<u8> {
    process().enter(|scope| {
        let canonical = vectors().into_iter().filter(|vector| vector.canonical);
        let terms = canonical.map(|vector| etf::decode(scope, &vector.bytes).unwrap());
        encoder.encode(scope, scope.list_from_iter(terms).unwrap()).unwrap()
    })
}

#[test]
fn decoding_survives_the_failure_of_any_allocation() {
    let plain = everything(&mut Encoder::new());
    let inputs = [everything(&mut Encoder::new().compression(1)), encoded(&[&[115, 1, 0xe9]])];
    for (bytes, again) in inputs.iter().zip([&plain[..], &[131, 119, 2, 0xc3, 0xa9]]) {
        let failures = fail_each_allocation(
            || (process(), Decoder::new()),
            |(process, decoder)| process.enter(|scope| decoder.decode(scope, bytes).map(drop)),
            |(mut process, mut decoder), outcome, refused| {
                if let Err(error) = outcome {
                    assert_eq!((refused, error.exhaustion()), (true, Some(Error::OutOfMemory)));
                }
                process.verify().unwrap();
                process.enter(|scope| {
                    let term = decoder.decode(scope, again).unwrap();
                    assert_eq!(etf::encode(scope, term).unwrap(), again);
                });
            },
        );
        assert!(failures > 0);
    }
}

#[test]
fn encoding_survives_the_failure_of_any_allocation() {
    let bytes = everything(&mut Encoder::new());
    process().enter(|scope| {
        let term = etf::decode(scope, &bytes).unwrap();
        let large = scope.binary(&vec![0; 17 << 20]).unwrap();
        let measured = scope.term((large, term, doubled(scope, term, 64))).unwrap();
        let too_large = EncodeError::TooLarge { allowed: DEFAULT_MAX_BYTES };
        for (term, expected) in [(term, Ok(())), (measured, Err(too_large))] {
            let failures = fail_each_allocation(
                || (Encoder::new(), vec![9]),
                |(encoder, out)| encoder.encode_into(scope, term, out),
                |(_, out), outcome, refused| {
                    assert_eq!(
                        outcome,
                        if refused { Err(EncodeError::OutOfMemory) } else { expected }
                    );
                    assert_eq!(
                        out,
                        [&[9][..], if outcome.is_ok() { &bytes[..] } else { &[] }].concat()
                    );
                },
            );
            assert!(failures > 3);
        }
    });
}

#[test]
fn a_decoder_that_is_used_again_allocates_nothing() {
    let (bytes, mut decoder) = (encoded(&[b"h\x02h\x01\x77\x02okj"]), Decoder::new());
    process_with(RuntimeOptions::default()).enter(|scope| {
        decoder.decode(scope, &bytes).unwrap();
        assert_eq!(count_allocations(|| decoder.decode(scope, &bytes).unwrap()).1, 0);
    });
}

#[test]
fn decoding_takes_memory_in_proportion_to_its_input() {
    type Shape = fn(u32) -> Vec<u8>;
    fn repeated(open: &[u8], count: u32, close: &[u8]) -> Vec<u8> {
        encoded(&[&open.repeat(count as usize), &[106], &close.repeat(count as usize)])
    }
    let shapes: [Shape; 5] = [
        |count| repeated(&[104, 2], count, &[106]),
        // Each list is the tail of the one before.
        |count| repeated(&[108, 0, 0, 0, 1, 106], count, &[]),
        // Each map is the key of the one before.
        |count| repeated(&[116, 0, 0, 0, 1], count, &[106]),
        |count| {
            let entry = |key: u32| [&[98][..], &key.to_be_bytes(), &[106]].concat();
            let descending = Vec::from_iter((0..count).rev().flat_map(entry));
            encoded(&[&[116], &count.to_be_bytes(), &descending])
        },
        // Each tuple claims 255 elements, and has one.
        |count| repeated(&[104, 255], count, &[]),
    ];
    for (number, shape) in shapes.into_iter().enumerate() {
        for bytes in [1000, 20_000].map(shape) {
            let mut process = process();
            let decode = || process.enter(|scope| etf::decode(scope, &bytes).is_ok());
            let (decoded, peak) = peak_bytes(decode);
            assert_eq!(decoded, number < 4);
            assert!(peak < 100 * bytes.len(), "shape {number}: {peak} for {}", bytes.len());
        }
    }
}
