//! The numbers that generated code has built in. A changed snapshot is a break of the ABI.

use std::fmt::Write;

use term_abi::Width::{self, W32, W64};
use term_abi::{ABI_VERSION, Kind, REGISTERS, layout};

/// Each kind's number, sizes and traced slots.
fn kinds(width: Width) -> String {
    const LARGE: [usize; 7] = [65_536, 65_537, 131_071, 131_072, 0xff_ffff, 1 << 24, 0x1ff_ffff];
    let mut text = String::new();
    for &kind in Kind::ALL {
        let traced = match kind.untraced(100) {
            100 => "none".to_owned(),
            skipped => format!("from {}", skipped + 1),
        };
        let (small, large) = (allowed(width, kind, 0..=70), allowed(width, kind, LARGE));
        let (number, name, is_term) = (kind as u8, kind.name(), kind.is_term());
        writeln!(text, "{number} {name}: term {is_term}, traced {traced}").unwrap();
        writeln!(text, "    counts to 70 {small}; of some larger ones {large}").unwrap();
    }
    text
}

fn allowed(width: Width, kind: Kind, counts: impl IntoIterator<Item = usize>) -> String {
    let counts: Vec<_> = counts.into_iter().filter(|&count| width.allows(kind, count)).collect();
    match counts[..] {
        [first, .., last] if counts.len() > 2 && last - first == counts.len() - 1 => {
            format!("[{first}..={last}]")
        }
        _ => format!("{counts:?}"),
    }
}

#[test]
fn kinds_and_sizes() {
    insta::assert_snapshot!("kinds_32", kinds(W32));
    insta::assert_snapshot!("kinds_64", kinds(W64));
}

#[test]
fn slots() {
    macro_rules! listing {
        ($($cell:ident: $($name:ident)*;)*) => {[$(
            [stringify!($cell).to_owned(), $(format!("{}={}", stringify!($name), layout::$cell::$name)),*].join(" ")
        ),*].join("\n")};
    }
    let slots = listing! {
        cons: HEAD TAIL WORDS;
        tuple: ELEMENTS MAX_ARITY;
        map: ENTRIES MAX_ENTRIES;
        tree_map: COUNT EDIT ROOT WORDS;
        shaped_map: KEYS VALUES;
        map_node: COUNT EDIT KEYS LEAF_BIT MAX_KEYS MIN_KEYS;
        native_record: DEFINITION FIELDS;
        fun_closure: DEFINITION CAPTURED;
        bignum: SIGN LIMBS MAX_BITS;
        float: VALUE;
        reference: NUMBER;
        heap_binary: BITS BYTES MAX_BYTES;
        refc_binary: OFFSET BITS FIRST_BYTE APPEND_END APPEND_LIMIT OWNER LINK WORDS;
        sub_binary: OFFSET BITS ORIGINAL WORDS;
        external: CLASS NODE CREATION NUMBERS MAX_NUMBERS PID PORT REFERENCE;
        match_cell: POSITION LIMIT SOURCE WORDS;
    };
    insta::assert_snapshot!("slots", slots);
}

#[test]
fn frame_state() {
    for (name, width) in [("frame_state_32", W32), ("frame_state_64", W64)] {
        let offsets = width.frame_offsets();
        let text = format!("version {ABI_VERSION}, {REGISTERS} registers\n{offsets:#?}");
        insta::assert_snapshot!(name, text);
    }
}
