//! Well-formed input, in every form, and what we write for it.

use std::sync::Arc;

use runtime::{Resource, RuntimeOptions, Term, View};
use term_codec::etf::{self, Cause, Decoder, Encoder};

use crate::etf_support::{encoded, process, process_with, read, read_with, vectors};

const NODE: &[u8] = b"\x77\x03a@b";

#[test]
fn what_otp_wrote_prints_and_encodes_as_in_otp() {
    let (vectors, mut process) = (vectors(), process());
    assert!(vectors.len() > 100);
    let (mut decoder, mut encoder) = (Decoder::new(), Encoder::new());
    for vector in vectors {
        let root = process.enter(|scope| scope.root(decoder.decode(scope, &vector.bytes).unwrap()));
        process.collect().unwrap();
        process.enter(|scope| {
            let term = scope.get(&root.unwrap()).unwrap();
            if let Some(printed) = vector.printed {
                assert_eq!(term.to_string(), printed);
            }
            let bytes = encoder.encode(scope, term).unwrap();
            assert_eq!(etf::decode(scope, &bytes), Ok(term));
            if vector.canonical {
                assert_eq!(bytes, vector.bytes, "{term}");
            }
        });
    }
    process.verify().unwrap();
}

#[test]
fn terms_are_in_the_key_order_of_otp() {
    process().enter(|scope| {
        let canonical = vectors().into_iter().filter(|vector| vector.canonical);
        let terms: Vec<_> = canonical.map(|v| etf::decode(scope, &v.bytes).unwrap()).collect();
        for (index, a) in terms.iter().enumerate() {
            for (other, b) in terms.iter().enumerate() {
                assert_eq!(a.cmp(b), index.cmp(&other), "{a} and {b}");
            }
        }
    });
}

#[test]
fn forms_that_otp_only_reads() {
    let forms: &[(&[&[u8]], &str)] = &[
        (&[&[115, 1, 0xe9]], "é"),
        (&[&[118, 0, 2, 0xc3, 0xa9]], "é"),
        (&[&[105, 0, 0, 0, 0]], "{}"),
        (&[&[105, 0, 0, 0, 1, 106]], "{[]}"),
        (&[&[107, 0, 0]], "[]"),
        (&[&[108, 0, 0, 0, 0, 97, 1]], "1"),
        (&[&[108, 0, 0, 0, 1, 97, 1, 107, 0, 1, 2]], "[1,2]"),
        (&[&[110, 0, 0]], "0"),
        (&[&[110, 2, 1, 0, 0]], "0"),
        (&[&[111, 0, 0, 0, 2, 1, 7, 0]], "-7"),
        (&[&[77, 0, 0, 0, 1, 8, 255]], "<<255>>"),
        (&[&[77, 0, 0, 0, 1, 3, 255]], "<<7:3>>"),
        (&[&[103], NODE, &[0, 0, 0, 1, 0, 0, 0, 2, 3]], "<a@b.1.2>"),
        (&[&[102], NODE, &[0, 0, 0, 1, 3]], "#Port<a@b.1>"),
        (&[&[89], NODE, &[0, 0, 0, 1, 0, 0, 0, 3]], "#Port<a@b.1>"),
        (&[&[101], NODE, &[0, 0, 0, 1, 3]], "#Ref<a@b.1>"),
        (&[&[114, 0, 2], NODE, &[3, 0, 0, 0, 1, 0, 0, 0, 2]], "#Ref<a@b.2.1>"),
    ];
    for (parts, printed) in forms {
        assert_eq!(read(parts).as_deref(), Ok(*printed), "{parts:?}");
    }
}

#[test]
fn a_map_with_unsorted_keys_is_found_as_a_key() {
    let inner: &[u8] = &[116, 0, 0, 0, 2, 97, 2, 106, 97, 1, 106];
    let bytes = encoded(&[&[116, 0, 0, 0, 1], inner, &[97, 7]]);
    process().enter(|scope| {
        let outer = etf::decode(scope, &bytes).unwrap().as_map().unwrap();
        let key = scope.map_from_iter([(1, Term::NIL), (2, Term::NIL)]).unwrap();
        assert_eq!(outer.get(key.into()), Ok(Some(Term::from(7u8))));
    });
}

#[test]
fn terms_follow_one_another() {
    process().enter(|scope| {
        let terms = [scope.term("x".repeat(500).as_str()).unwrap(), Term::OK, Term::NIL];
        let (mut bytes, mut encoder) = (Vec::new(), Encoder::new().compression(6));
        terms.iter().for_each(|&term| encoder.encode_into(scope, term, &mut bytes).unwrap());
        assert!(bytes.len() < 50 && bytes.ends_with(b"\x83\x77\x02ok\x83\x6a"));
        let mut rest = &bytes[..];
        for term in terms {
            let (found, used) = Decoder::new().decode_prefix(scope, rest).unwrap();
            assert_eq!(found, term);
            rest = &rest[used..];
        }
        assert!(rest.is_empty());
    });
}

#[test]
fn a_long_stream_inflates_in_steps() {
    process().enter(|scope| {
        let term = scope.list_from_iter((0..40_000).map(|n| 1000 + n % 999)).unwrap();
        let bytes = Encoder::new().compression(1).encode(scope, term).unwrap();
        assert_eq!(bytes[1], 80);
        assert_eq!(etf::decode(scope, &bytes), Ok(term));
    });
}

#[test]
fn a_list_is_a_string_up_to_65535_bytes() {
    process().enter(|scope| {
        let lists = [(65_535, 255, 107), (65_536, 0, 108), (2, 256, 108), (2, -1, 108)];
        for (len, element, tag) in lists {
            let list = scope.list_from_iter(std::iter::repeat_n(element, len)).unwrap();
            let bytes = etf::encode(scope, list).unwrap();
            assert_eq!((bytes[1], etf::decode(scope, &bytes)), (tag, Ok(list)));
        }
    });
}

#[test]
fn a_slice_off_the_byte_boundary_is_shifted() {
    process().enter(|scope| {
        let slice = scope.slice_bits(scope.binary(&[0x0f; 100]).unwrap(), 4, 99 * 8 + 2).unwrap();
        let expected = encoded(&[&[77, 0, 0, 0, 100, 2], &[0xf0; 99], &[0xc0]]);
        assert_eq!(etf::encode(scope, slice).unwrap(), expected);
    });
}

#[test]
fn own_identifiers_come_back_local_and_are_external_elsewhere() {
    let mut home = process();
    let bytes = home.enter(|scope| {
        let port = scope.runtime().new_port().unwrap();
        let term = scope.term((scope.pid(), port, scope.new_reference().unwrap())).unwrap();
        let bytes = etf::encode(scope, term).unwrap();
        assert_eq!(etf::decode(scope, &bytes), Ok(term));
        bytes
    });
    process().enter(|scope| {
        let term = etf::decode(scope, &bytes).unwrap();
        assert!(term.as_tuple().unwrap().iter().all(|id| matches!(id.view(), View::External(_))));
        assert_eq!(etf::encode(scope, term).unwrap(), bytes);
    });
}

#[test]
fn a_pid_or_port_that_was_never_issued_stays_external() {
    process_with(RuntimeOptions::default().node("a@b", 9)).enter(|scope| {
        for tag in [88, 120] {
            let bytes = encoded(&[&[tag], NODE, &[0x7f; 8], &[0, 0, 0, 9]]);
            assert!(matches!(etf::decode(scope, &bytes).unwrap().view(), View::External(_)));
        }
    });
}

#[test]
fn a_resource_comes_back_only_on_request_and_while_it_lives() {
    let (mut process, alive) = (process(), Arc::new(()));
    let resource = process.runtime().resource(Arc::clone(&alive), 8).unwrap();
    let bytes = process.enter(|scope| etf::encode(scope, scope.term(&resource).unwrap()).unwrap());
    let mut holds = |on| {
        let held = process.enter(|scope| {
            let term = Decoder::new().resources(on).decode(scope, &bytes).unwrap();
            assert!(matches!(term.view(), View::Reference(_)));
            term.to::<Resource<Arc<()>>>().is_ok()
        });
        process.collect().unwrap();
        held
    };
    assert_eq!([holds(false), holds(true)], [false, true]);
    drop(resource);
    assert_eq!((holds(true), Arc::strong_count(&alive)), (false, 1));
}

#[test]
fn the_hosts_funs_come_back_with_their_definitions() {
    process().enter(|scope| {
        let runtime = scope.runtime();
        let (module, name) = (runtime.atom("m").unwrap(), runtime.atom("f").unwrap());
        let closure = runtime.define_fun(module, name, 1, 1, 77).unwrap();
        let export = runtime.define_export(module, name, 1, 88).unwrap();
        let inner = scope.fun(closure, &[scope.fun(export, &[]).unwrap()]).unwrap();
        let outer = scope.fun(closure, &[inner]).unwrap();
        let bytes = etf::encode(scope, outer).unwrap();
        assert_eq!(bytes[2..6], u32::try_from(bytes.len() - 2).unwrap().to_be_bytes());
        let mut term = Decoder::new().existing_atoms_only(true).decode(scope, &bytes).unwrap();
        for host in [77, 77, 88] {
            let View::Fun(fun) = term.view() else { panic!("{term} is no fun") };
            assert_eq!(fun.host(), host);
            term = fun.captured().first().copied().unwrap_or(Term::NIL);
        }
    });
}

#[test]
fn a_careful_decoder_makes_no_atoms_or_definitions() {
    let (mut careful, ok) = (Decoder::new().existing_atoms_only(true), &b"\x77\x02ok"[..]);
    let closure = [&[112][..], &[0; 29], ok, &[97, 0, 97, 0, 88], NODE, &[0; 12]];
    let refused: &[(&[&[u8]], Cause)] = &[
        (&[NODE], Cause::NewAtom),
        (&[&[88], NODE, &[0; 12]], Cause::NewAtom),
        (&[&[113], ok, ok, &[97, 0]], Cause::NewDefinition),
        (&[&[67, 0, 0, 0, 0, 1], ok, ok], Cause::NewDefinition),
        (&closure, Cause::NewDefinition),
    ];
    for (parts, cause) in refused {
        let bytes = encoded(parts);
        assert_eq!(read_with(&mut careful, &bytes), Err((1, *cause)));
        process().enter(|scope| {
            let term = etf::decode(scope, &bytes).unwrap();
            assert_eq!(careful.decode(scope, &bytes), Ok(term));
        });
    }
}

#[test]
fn the_atom_caches_tell_names_and_runtimes_apart() {
    let (mut decoder, mut encoder) = (Decoder::new(), Encoder::new());
    // Each runtime ends before the next starts, so their atoms may have the same numbers.
    for round in 0..3 {
        let alike = (0..30).flat_map(|len| {
            ["", "\0", "a", "b", "é"].map(|end| format!("{}{end}", "x".repeat(len)))
        });
        let names: Vec<String> = (round..400).map(|n| n.to_string()).chain(alike).collect();
        process().enter(|scope| {
            let atoms = names.iter().chain(&names).map(|name| scope.atom(name).unwrap());
            let list = scope.list_from_iter(atoms).unwrap();
            let bytes = encoder.encode(scope, list).unwrap();
            assert_eq!(decoder.decode(scope, &bytes), Ok(list));
        });
    }
}

#[test]
fn input_cannot_give_the_hosts_closure_another_number_of_values() {
    process().enter(|scope| {
        let name = scope.runtime().atom("f").unwrap();
        let closure = scope.runtime().define_fun(name, name, 0, 1, 77).unwrap();
        let mut bytes = etf::encode(scope, scope.fun(closure, &[Term::NIL]).unwrap()).unwrap();
        assert_eq!((std::mem::take(&mut bytes[30]), bytes.pop()), (1, Some(106)));
        let refusal = Decoder::new().existing_atoms_only(true).decode(scope, &bytes).unwrap_err();
        assert_eq!(refusal.cause(), Cause::NewDefinition);
        assert!(
            matches!(etf::decode(scope, &bytes).unwrap().view(), View::Fun(fun) if fun.host() == 0)
        );
    });
}
