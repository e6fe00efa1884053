//! The walker, on well-formed areas and on any words.

use term_abi::Width::{W32, W64};
use term_abi::{AreaWord, Kind, Shape, walk};

fn header(kind: Kind, count: u64) -> u64 {
    W64.header(kind, count).unwrap()
}

fn narrow(area: &[u64]) -> Vec<u32> {
    area.iter().map(|&word| word as u32).collect()
}

fn error_of<W: AreaWord>(area: &[W]) -> Option<String> {
    Some(walk(area).find_map(Result::err)?.to_string())
}

/// Checks that the cells tile the area up to its end, or up to one final error.
fn check_tiling<W: AreaWord>(area: &[W]) {
    let mut cells = walk(area);
    let mut next = 0;
    while next < area.len() {
        match cells.next().unwrap() {
            Ok(cell) => {
                assert!(cell.index == next && (1..=area.len() - next).contains(&cell.words));
                next += cell.words;
                assert!((cell.index..=next).contains(&cell.traced().start));
                assert_eq!(cell.traced().end, next);
            }
            Err(error) => {
                assert_eq!(error.index, next);
                break;
            }
        }
    }
    assert_eq!((cells.next(), cells.next()), (None, None));
}

#[test]
fn it_lists_each_cell_with_its_traced_slots() {
    let (nil, raw) = (0x3b, header(Kind::Tuple, 99));
    let cells: [&[u64]; 7] = [
        &[header(Kind::Tuple, 2), nil, nil],
        &[0],
        &[nil, nil],
        &[header(Kind::Filler, 2), raw, raw],
        &[header(Kind::SubBinary, 3), raw, raw, nil],
        &[header(Kind::Map, 0)],
        &[header(Kind::FunClosure, 2), raw, nil],
    ];
    let expected = [
        ("tuple", 0, 1..3),
        ("filler", 3, 4..4),
        ("cons", 4, 4..6),
        ("filler", 6, 9..9),
        ("sub_binary", 9, 12..13),
        ("map", 13, 14..14),
        ("fun_closure", 14, 16..17),
    ];
    let area = cells.concat();
    let found = walk(&area).map(Result::unwrap).map(|it| (it.shape.name(), it.index, it.traced()));
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert!(walk(&narrow(&area)).eq(walk(&area)));
}

#[test]
fn the_size_of_a_float_depends_on_the_width() {
    let area = [W32.header(Kind::Float, 2).unwrap(), 0, 0];
    assert_eq!(walk(&narrow(&area)).next().unwrap().unwrap().shape, Shape::Boxed(Kind::Float));
    assert_eq!(error_of(&area).unwrap(), "word 0: a size that the cell's kind cannot have");
}

#[test]
fn each_fault_is_named_with_its_place() {
    let past_the_end = "word 1: a cell that passes the end of its area";
    for (first, message) in [
        (0x3b, past_the_end),
        (header(Kind::Tuple, 1), past_the_end),
        (header(Kind::Filler, W64.max_count()), past_the_end),
        // A 32-bit host must not drop the high bits of the count.
        (header(Kind::Filler, 1 << 32), past_the_end),
        (header(Kind::Map, 3), "word 1: a size that the cell's kind cannot have"),
        (31 << 2, "word 1: a header of no known kind"),
    ] {
        assert_eq!(error_of(&[0, first]).as_deref(), Some(message), "{first:#x}");
    }
}

#[test]
fn any_words_give_cells_or_an_error() {
    fn property(seeds: Vec<(u8, u64)>) {
        // Wholly random words would nearly always end the walk at the first header.
        let word = |(choice, bits): (u8, u64)| match choice % 8 {
            0 => bits,
            1..4 => header(Kind::ALL[usize::from(choice / 8) % Kind::ALL.len()], bits % 10),
            _ => bits | 1,
        };
        let area: Vec<u64> = seeds.into_iter().map(word).collect();
        check_tiling(&area);
        check_tiling(&narrow(&area));
    }
    testkit::check(3000, 40, property as fn(_));
}
