//! The older minor versions, and refusing funs.

use term_codec::etf::{self, Cause, Decoder, Encoder};
use term_codec::text;

use crate::etf_support::{compressed, encoded, process, read_with, vectors};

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
