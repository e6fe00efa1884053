//! The built-in functions that read numbers, atoms and Unicode from bytes agree with Rust's library.
#![no_main]

use runtime::{Heap, Term};
use term_codec::text;
use term_ops::{Context, Error, erlang, unicode};

const ENCODINGS: [&str; 6] =
    ["utf8", "latin1", "utf16", "{utf16,little}", "utf32", "{utf32,little}"];

fn integer<'h>(cx: &Context<'_, 'h>, bytes: &[u8], [binary, list]: [Term<'h>; 2], radix: u8) {
    let integer = erlang::binary_to_integer(cx, binary, radix.into());
    assert_eq!(erlang::list_to_integer(cx, list, radix.into()), integer);
    let digits = if let [b'+' | b'-', digits @ ..] = bytes { digits } else { bytes };
    let is_digit = |&byte: &u8| char::from(byte).is_digit(radix.into());
    if digits.is_empty() || !digits.iter().all(is_digit) {
        return assert_eq!(integer, Err(Error::BadArg));
    }
    let (integer, text) = (integer.unwrap(), str::from_utf8(bytes).unwrap());
    assert_eq!(integer.to().ok(), i128::from_str_radix(text, radix.into()).ok());
    let printed = erlang::integer_to_binary(cx, integer, radix.into()).unwrap();
    let bare = |text: &str| text.trim_start_matches(['+', '-', '0']).to_uppercase();
    assert_eq!(bare(printed.to().unwrap()), bare(text));
}

fn float<'h>(cx: &Context<'_, 'h>, bytes: &[u8], binary: Term<'h>) {
    let Ok(float) = erlang::binary_to_float(cx, binary) else { return };
    let text = String::from_utf8_lossy(bytes).replace(',', ".");
    assert_eq!(float.as_float(), text.split('\0').next().unwrap().parse().ok());
    let short = text::parse(cx.heap(), "[short]").unwrap();
    let printed = erlang::float_to_binary(cx, float, short).unwrap();
    assert_eq!(erlang::binary_to_float(cx, printed), Ok(float));
}

/// What the bytes mean in the encoding at this place of [`ENCODINGS`], if they are valid and whole.
fn decoded(bytes: &[u8], encoding: usize) -> Option<String> {
    let units = |width: usize| {
        let unit = move |unit: &[u8]| {
            let add = |number: u32, &byte: &u8| number << 8 | u32::from(byte);
            if encoding % 2 == 1 { unit.iter().rfold(0, add) } else { unit.iter().fold(0, add) }
        };
        bytes.len().is_multiple_of(width).then(|| bytes.chunks(width).map(unit))
    };
    match encoding {
        0 => str::from_utf8(bytes).ok().map(String::from),
        1 => units(1)?.map(char::from_u32).collect(),
        2 | 3 => char::decode_utf16(units(2)?.map(|unit| unit as u16)).map(Result::ok).collect(),
        _ => units(4)?.map(char::from_u32).collect(),
    }
}

fn characters<'h>(cx: &Context<'_, 'h>, bytes: &[u8], binary: Term<'h>, encoding: usize) {
    let (heap, expected) = (cx.heap(), decoded(bytes, encoding));
    let [from, utf8] = [encoding, 0].map(|place| text::parse(heap, ENCODINGS[place]).unwrap());
    // A character may lie across two binaries.
    let pieces = heap.list_from_iter(bytes.chunks(3).map(|piece| heap.binary(piece))).unwrap();
    for data in [binary, pieces] {
        let converted = unicode::characters_to_binary(cx, data, from, utf8).unwrap();
        assert_eq!(converted.to().ok(), expected);
        let list = unicode::characters_to_list(cx, data, from).unwrap();
        let list = list.list_len().map(|_| String::from_iter(list.to::<Vec<char>>().unwrap()));
        assert_eq!(list, expected);
    }
    if encoding < 2 {
        let atom = erlang::binary_to_atom(cx, binary, from).ok().and_then(Term::as_atom);
        assert_eq!(atom, expected.as_deref().filter(|name| name.chars().count() <= 255));
    }
}

fn check(heap: &Heap<'_>, choice: u8, bytes: &[u8]) {
    let (cx, binary) = (&Context::new(heap), heap.binary(bytes).unwrap());
    let list = heap.list_from_iter(bytes.iter().copied()).unwrap();
    integer(cx, bytes, [binary, list], 2 + choice % 35);
    float(cx, bytes, binary);
    characters(cx, bytes, binary, usize::from(choice) % ENCODINGS.len());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    fuzz::with_process(|process| process.enter(|scope| check(scope, choice, bytes)));
});
