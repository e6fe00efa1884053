//! The options of an encoder and a decoder, and what each call allocates.

use runtime::ProcessOptions;
use term_codec::etf::{self, Cause, Decoder, EncodeError, Encoder};
use term_codec::text;

use crate::etf_support::{compressed, doubled, encoded, process, read_with, vectors};

#[test]
fn the_older_minor_versions_have_latin_1_atoms_and_floats_as_text() {
    let cases: [(&str, u8, &[u8]); 7] = [
        ("{a,a}", 1, b"h\x02d\0\x01ad\0\x01a"),
        ("{'ÿ','ā'}", 1, b"h\x02d\0\x01\xffw\x02\xc4\x81"),
        ("fun m:f/2", 0, b"qd\0\x01md\0\x01fa\x02"),
        ("1.0", 1, b"F\x3f\xf0\0\0\0\0\0\0"),
        ("0.1", 0, b"c1.00000000000000005551e-01\0\0\0\0\0"),
        ("-0.0", 0, b"c-0.00000000000000000000e+00\0\0\0\0"),
        ("-1.7976931348623157e308", 0, b"c-1.79769313486231570815e+308\0\0\0"),
    ];
    process().enter(|scope| {
        for (source, version, bytes) in cases {
            let (term, mut encoder) = (text::parse(scope, source).unwrap(), Encoder::new());
            // What an encoder has learnt of atoms does not outlast its version.
            (0..100).for_each(|_| drop(encoder.encode(scope, term)));
            let mut encoder = encoder.minor_version(version);
            for _ in 0..100 {
                assert_eq!(encoder.encode(scope, term).unwrap(), encoded(&[bytes]), "{source}");
            }
        }
        for vector in vectors() {
            let term = etf::decode(scope, &vector.bytes).unwrap();
            let oldest = Encoder::new().minor_version(0).encode(scope, term).unwrap();
            assert_eq!(etf::decode(scope, &oldest), Ok(term));
        }
    });
}

#[test]
fn a_decoder_can_refuse_funs_and_nothing_else() {
    let mut decoder = Decoder::new().refuse_funs(true);
    let mut refused = 0;
    for vector in vectors() {
        let printed = read_with(&mut Decoder::new(), &vector.bytes).unwrap();
        let has_fun = printed.contains("#Fun<") || printed.contains("fun ");
        let outcome = read_with(&mut decoder, &vector.bytes).map_err(|(_, cause)| cause);
        assert_eq!(outcome, if has_fun { Err(Cause::Fun) } else { Ok(printed) });
        refused += usize::from(has_fun);
    }
    assert!(refused > 2);

    let in_a_key = b"t\0\0\0\x01qw\x03newd\0\x01fa\x02j";
    assert_eq!(read_with(&mut decoder, &encoded(&[in_a_key])), Err((6, Cause::Fun)));
    process().enter(|scope| {
        assert_eq!(decoder.decode(scope, &compressed(in_a_key)).unwrap_err().cause(), Cause::Fun);
        assert!(scope.runtime().existing_atom("new").is_none());
    });
}

#[test]
fn maps_with_the_same_keys_can_share_them() {
    const MAPS: usize = 500;
    let bytes = process().enter(|scope| {
        let row =
            |number: usize| scope.map_from_iter((0..20).map(|key| (format!("key {key}"), number)));
        etf::encode(scope, scope.list_from_iter((0..MAPS).map(row)).unwrap()).unwrap()
    });
    let words = [false, true].map(|share| {
        let (mut process, mut decoder) = (process(), Decoder::new().share_map_keys(share));
        process.enter(|scope| {
            let term = decoder.decode(scope, &bytes).unwrap();
            assert_eq!(etf::encode(scope, term).unwrap(), bytes);
            scope.registers().store([term]);
        });
        process.collect().unwrap();
        process.verify().unwrap();
        process.stats().heap.used_words
    });
    // A cons, a header, the keys and 20 values for each map, and the keys themselves once.
    assert!((24 * MAPS..24 * MAPS + 120).contains(&words[1]) && words[0] > 100 * MAPS, "{words:?}");

    let mut decoder = Decoder::new().share_map_keys(true);
    for vector in vectors() {
        assert_eq!(
            read_with(&mut decoder, &vector.bytes),
            read_with(&mut Decoder::new(), &vector.bytes)
        );
    }
    let twice = encoded(&[b"h\x02t\0\0\0\x02a\x01ja\x02jt\0\0\0\x02a\x01ja\x01j"]);
    assert_eq!(read_with(&mut decoder, &twice), Err((14, Cause::DuplicateKey)));
}

#[test]
fn a_term_becomes_a_binary_of_the_heap_at_any_size() {
    let (mut process, mut encoder) = (process(), Encoder::new());
    process.enter(|scope| {
        for len in [0, 100, 3 << 20, 100] {
            let term = scope.term((len, scope.binary(&vec![7; len]))).unwrap();
            let binary = encoder.encode_binary(scope, term).unwrap();
            assert!(
                binary.as_bits().unwrap().as_bytes().unwrap() == etf::encode(scope, term).unwrap()
            );
        }
    });
    let budget = ProcessOptions::default().max_heap_bytes(100_000);
    process.runtime().spawn_with(budget).unwrap().enter(|scope| {
        for levels in [3, 7] {
            let term = doubled(scope, scope.binary(&[7; 20_000]).unwrap(), levels);
            let refused = encoder.encode_binary(scope, term);
            assert!(matches!(refused, Err(EncodeError::Exhausted(error)) if error.is_memory()));
        }
    });
}

#[test]
fn a_small_term_allocates_nothing_with_a_new_decoder_or_encoder() {
    let roomy = ProcessOptions::default().min_heap_words(4096);
    process().runtime().spawn_with(roomy).unwrap().enter(|scope| {
        let term = text::parse(scope, "{order,[1,2.5],#{id => <<1>>},\"name\"}").unwrap();
        let mut bytes = Vec::with_capacity(200);
        let round_trip = || {
            Encoder::new().encode_into(scope, term, &mut bytes).unwrap();
            etf::decode(scope, &bytes)
        };
        assert_eq!(testkit::count_allocations(round_trip), (Ok(term), 0));
    });
}

#[test]
fn the_output_may_have_to_grow_at_any_byte_of_a_term() {
    process().enter(|scope| {
        let canonical =
            vectors().into_iter().filter(|vector| vector.canonical && vector.bytes.len() < 100);
        for bytes in canonical.map(|vector| vector.bytes) {
            let term = etf::decode(scope, &bytes).unwrap();
            for filler in (40..122).step_by(if cfg!(termheap_slow) { 9 } else { 1 }) {
                let pair = scope.term((scope.binary(&[0; 122][..filler]), term)).unwrap();
                assert_eq!(etf::encode(scope, pair).unwrap()[8 + filler..], bytes[1..]);
            }
        }
    });
}
