//! Who may append in place, and that no view ever changes.

use heap_blocks::ByteBuffer;
use off_heap::{Append, Bits, MAX_BYTES};
use testkit::check;

use crate::bits::Part;
use crate::cells::{Cells, account, buffer, unpack};

const BASE: &[u8; 100] = &[0xaa; 100];

fn one_bit() -> Bits<'static> {
    Bits::from(&[0xff]).slice(0, 1).unwrap()
}

#[test]
fn spare_room_doubles_a_small_buffer_and_is_a_smaller_share_of_a_large_one() {
    assert_eq!([65, 255, 256, 1000].map(Append::capacity_for), [256, 256, 512, 1024]);
    assert_eq!([500_000, 8_000_000].map(Append::capacity_for), [600_000, 9_000_000]);
    assert_eq!(Append::capacity_for(MAX_BYTES), MAX_BYTES);
    assert_eq!(Append::capacity_for(usize::MAX), usize::MAX);
}

#[test]
fn only_a_view_that_ends_at_the_used_end_appends_in_place() {
    let mut cells = Cells::default();
    let base = cells.joined(&[BASE.into()], 256, &account());
    let (front, back) = (cells.slice(base, 0, 792), cells.slice(base, 8, 792));
    assert_eq!(cells.append_in_place(front, b"x".into()), None);
    let longer = cells.append_in_place(back, b"c".into()).unwrap();
    assert_eq!(cells.append_in_place(base, b"d".into()), None);
    assert_eq!(cells.bits(longer).as_bytes().unwrap(), [&BASE[1..], b"c"].concat());
    assert_eq!(cells.bits(base), BASE.into());
}

#[test]
fn an_append_stops_at_the_capacity() {
    let mut cells = Cells::default();
    let base = cells.joined(&[BASE.into()], 256, &account());
    assert_eq!(cells.append_in_place(base, (&[1; 157]).into()), None);
    let full = cells.append_in_place(base, (&[1; 156]).into()).unwrap();
    assert_eq!(cells.append_in_place(full, one_bit()), None);
}

#[test]
fn copies_and_wrapped_bytes_have_no_right_to_append() {
    let (mut cells, account) = (Cells::default(), account());
    let base = cells.joined(&[BASE.into()], 256, &account);
    let (copy, wrapped) = (cells.copy(base), cells.view(&buffer(200, &account), 0, 800));
    assert_eq!(cells.append_in_place(copy, b"x".into()), None);
    assert_eq!(cells.append_in_place(wrapped, b"x".into()), None);
    assert!(cells.append_in_place(base, b"x".into()).is_some());
}

#[test]
fn a_partial_byte_is_not_written_while_another_heap_can_read_it() {
    let (mut cells, mut other) = (Cells::default(), Cells::default());
    let base = cells.joined(&[BASE.into(), one_bit()], 256, &account());
    other.copy(base);
    assert_eq!(cells.append_in_place(base, one_bit()), None);
    drop(other);
    let longer = cells.append_in_place(base, one_bit()).unwrap();
    assert_eq!(cells.bits(longer).bytes().next_back(), Some(0b1100_0000));
    assert_eq!(cells.bits(base).bytes().next_back(), Some(0b1000_0000));
}

#[test]
fn a_bitstring_can_be_appended_to_itself() {
    let mut cells = Cells::default();
    let base = cells.joined(&[BASE.into(), one_bit()], 256, &account());
    // SAFETY: the cell outlives the view.
    let itself = unsafe { off_heap::cell::bits(base) };
    let doubled = cells.append_in_place(base, itself).unwrap();
    assert_eq!(unpack(cells.bits(doubled)), unpack(itself).repeat(2));
}

#[test]
fn appends_to_a_dirty_buffer_match_a_vector_and_change_no_view() {
    fn property(parts: Vec<Part>) {
        let mut dirty = ByteBuffer::with_capacity(1024).unwrap();
        dirty.resize(1024, 0xff).unwrap();
        drop(dirty);
        let mut cells = Cells::default();
        let base = cells.joined(&[BASE.into()], 1024, &account());
        let mut views = vec![(base, unpack(BASE.into()))];
        for part in parts {
            let (last, model) = views.last().unwrap();
            let longer = cells.append_in_place(*last, part.bits()).unwrap();
            views.push((longer, [&model[..], &part.model()].concat()));
        }
        for (view, model) in views {
            assert_eq!(unpack(cells.bits(view)), model);
        }
    }
    check(200, 16, property as fn(_));
}
