//! Tags, headers and the limits of each width.

use term_abi::Width::{self, W32, W64};
use term_abi::{FrameDescriptor, Kind, Word, word};

#[test]
fn the_tags_have_their_fixed_bits() {
    for width in [W32, W64] {
        let words = [width.small(5), width.pid(5), width.port(5), width.atom(5)];
        assert_eq!(words.map(Option::unwrap), [0x5f, 0x53, 0x57, 0x14b]);
        assert_eq!(width.header(Kind::Tuple, 2), Some(0x100));
        assert_eq!(width.header(Kind::Float, 1), Some(0x9c));
    }
    assert_eq!((W32.small(-1), W64.small(-1)), (Some(0xffff_ffff), Some(u64::MAX)));
    assert_eq!((word::EMPTY_TUPLE, word::NIL), (0x2b, 0x3b));
    let fixed = [word::FALSE, word::TRUE, word::UNDEFINED, word::OK, word::ERROR];
    let names = fixed.map(|atom| word::FIXED_ATOMS[word::atom_number(atom)]);
    assert_eq!(names, ["false", "true", "undefined", "ok", "error"]);
}

#[test]
fn no_word_is_of_two_classes() {
    let primary = [word::is_header, word::is_list, word::is_boxed, word::is_immediate];
    let immediate = [word::is_small, word::is_pid, word::is_port, word::is_atom];
    let matches = |tests: [fn(Word) -> bool; 4], bits| tests.iter().filter(|is| is(bits)).count();
    for bits in 0..256 {
        assert_eq!(matches(primary, bits), 1);
        assert!(matches(immediate, bits) <= usize::from(word::is_immediate(bits)));
    }
    for constant in [word::NIL, word::EMPTY_TUPLE] {
        assert!(word::is_immediate(constant) && matches(immediate, constant) == 0);
    }
}

#[test]
fn each_limit_is_reached_and_not_passed() {
    type Make = fn(Width, u64) -> Option<u64>;
    let header: Make = |width, count| width.header(Kind::Filler, count);
    for (width, bits) in [(W32, 32), (W64, 64)] {
        let half = 1 << (bits - 5);
        assert_eq!((width.min_small(), width.max_small()), (-half, half - 1));
        let fits = [-half - 1, -half, half - 1, half].map(|value| width.small(value).is_some());
        assert_eq!(fits, [false, true, true, false]);
        for (make, tag_bits) in [(header, 7), (Width::atom, 6), (Width::pid, 4), (Width::port, 4)] {
            let end = 1 << (bits - tag_bits);
            assert_eq!(make(width, end - 1).unwrap() >> tag_bits, end - 1);
            assert_eq!((make(width, end), make(width, u64::MAX)), (None, None));
        }
    }
}

#[test]
fn no_kind_allows_a_count_that_a_header_cannot_hold() {
    assert!(W32.allows(Kind::Filler, (1 << 25) - 1));
    assert!(Kind::ALL.iter().all(|&kind| !W32.allows(kind, 1 << 25)));
}

#[test]
fn small_integers_keep_their_value_and_order() {
    fn property(left: isize, right: isize) {
        let [left, right] = [left, right].map(|value| value >> word::NUMBER_SHIFT);
        let [a, b] = [left, right].map(word::small);
        assert!(word::is_small(a));
        assert_eq!(word::small_value(a), left);
        assert_eq!(Width::HOST.small(left as i64), Some(a as u64));
        assert_eq!((a as isize).cmp(&(b as isize)), left.cmp(&right));
    }
    testkit::check(2000, 100, property as fn(_, _));
}

#[test]
fn host_words_come_apart_again_and_match_their_width() {
    fn property(bits: usize) {
        let (host, number) = (Width::HOST, bits >> word::COUNT_SHIFT);
        let [pid, port, atom] = [word::pid, word::port, word::atom].map(|make| make(number));
        assert!(word::is_pid(pid) && word::is_port(port) && word::is_atom(atom));
        assert_eq!([word::number(pid), word::number(port), word::atom_number(atom)], [number; 3]);
        let checked = [Width::pid, Width::port, Width::atom].map(|make| make(host, number as u64));
        assert_eq!(checked, [pid, port, atom].map(|word| Some(word as u64)));
        for &kind in Kind::ALL {
            let header = word::header(kind, number);
            assert!(word::is_header(header) && word::has_kind(header, kind));
            assert_eq!((word::kind(header), word::count(header)), (Some(kind), number));
            assert_eq!(word::untraced(header), kind.untraced(number));
            assert_eq!(host.header(kind, number as u64), Some(header as u64));
        }
    }
    testkit::check(1000, 100, property as fn(_));
}

#[test]
fn the_kinds_are_exactly_the_assigned_numbers() {
    for number in 0..=u8::MAX {
        let listed = Kind::ALL.get(usize::from(number)).copied();
        assert_eq!(Kind::from_number(number), listed);
        assert!(listed.is_none_or(|kind| kind as u8 == number));
    }
}

#[test]
fn a_pointer_word_leads_back_to_its_cell() {
    let mut words: [Word; 2] = [0; 2];
    let cell = words.as_mut_ptr();
    let (list, boxed) = (word::list(cell), word::boxed(cell));
    assert_eq!((list - cell.addr(), boxed - cell.addr()), (1, 2));
    let back =
        [word::cell(list), word::list_cell(list), word::cell(boxed), word::boxed_cell(boxed)];
    assert_eq!(back, [cell; 4]);
}

#[test]
fn a_frame_descriptor_fits_32_bits() {
    let descriptor = FrameDescriptor { terms: 3, raw: u16::MAX };
    assert_eq!((descriptor.to_word(), descriptor.words()), (0xffff_0003, 65_539));
    assert_eq!(FrameDescriptor::from_word(0xffff_0003), descriptor);
}
