//! Bitstrings against a plain vector of bits.

use std::hash::{Hash, Hasher};

use heap_blocks::{AllocError, Limit};
use off_heap::{BitBuilder, BitReader, Bits, MAX_BYTES, cell};
use quickcheck::{Arbitrary, Gen};
use term_abi::word;
use testkit::{below, check, fail_each_allocation};

use crate::cells::{Cells, unpack};

/// Some bits of random bytes, often at a byte boundary.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    bytes: Vec<u8>,
    offset: usize,
    len: usize,
}

impl Arbitrary for Part {
    fn arbitrary(generator: &mut Gen) -> Part {
        let bytes = Vec::<u8>::arbitrary(generator);
        let mut within = |bits: usize| below(generator, bits + 1) & [!0, !7][below(generator, 2)];
        let offset = within(bytes.len() * 8);
        Part { offset, len: within(bytes.len() * 8 - offset), bytes }
    }
}

impl Part {
    pub(crate) fn bits(&self) -> Bits<'_> {
        Bits::new(&self.bytes).unwrap().slice(self.offset, self.len).unwrap()
    }

    pub(crate) fn model(&self) -> Vec<bool> {
        let bit = |index: usize| self.bytes[index / 8] & 0x80 >> (index % 8) != 0;
        (self.offset..self.offset + self.len).map(bit).collect()
    }
}

fn pack(model: &[bool]) -> Vec<u8> {
    let byte = |bits: &[bool]| bits.iter().zip(0..).map(|(&bit, n)| u8::from(bit) << (7 - n)).sum();
    model.chunks(8).map(byte).collect()
}

/// Every write that hashing makes.
fn hashed(bits: Bits<'_>) -> Vec<Vec<u8>> {
    struct Writes(Vec<Vec<u8>>);
    impl Hasher for Writes {
        fn write(&mut self, bytes: &[u8]) {
            self.0.push(bytes.to_vec());
        }
        fn finish(&self) -> u64 {
            self.0.len() as u64
        }
    }
    let mut writes = Writes(Vec::new());
    bits.hash(&mut writes);
    writes.0
}

#[test]
fn a_view_gives_its_bytes_padded_with_zeros() {
    fn property(part: Part) {
        let (bits, packed) = (part.bits(), pack(&part.model()));
        assert_eq!(bits.bytes().collect::<Vec<_>>(), packed);
        assert_eq!((bits.bit_len(), bits.byte_len()), (part.len, packed.len()));
        let aligned = (part.offset | part.len).is_multiple_of(8);
        assert_eq!(bits.as_bytes(), aligned.then_some(&packed[..]));
    }
    check(1000, 20, property as fn(_));
}

#[test]
fn views_order_bit_by_bit_then_by_length() {
    fn property(left: Part, right: Part, cut: usize) {
        assert_eq!(left.bits().cmp(&right.bits()), left.model().cmp(&right.model()));
        assert_eq!(left.bits() == right.bits(), left.model() == right.model());
        let cut = cut % (left.len + 1);
        assert_eq!(left.bits().slice(0, cut).unwrap().cmp(&left.bits()), cut.cmp(&left.len));
    }
    check(2000, 4, property as fn(_, _, _));
}

#[test]
fn one_bit_decides_the_order_wherever_it_lies() {
    let zeros = [0; 20];
    for (bit, skip) in (0..140).flat_map(|bit| (0..8).map(move |skip| (bit, skip))) {
        let mut bytes = zeros;
        bytes[(skip + bit) / 8] = 0x80 >> ((skip + bit) % 8);
        let (one, zero) = (Bits::from(&bytes), Bits::from(&zeros).slice(3, 150).unwrap());
        assert!(one.slice(skip, bit + 1).unwrap() > zero && one.slice(skip, 145).unwrap() > zero);
        assert!(one.slice(skip, bit).unwrap() < zero);
    }
}

#[test]
fn alignment_changes_neither_equality_nor_hash() {
    fn property(part: Part) {
        let packed = pack(&part.model());
        let aligned = Bits::new(&packed).unwrap().slice(0, part.len).unwrap();
        assert_eq!(part.bits(), aligned);
        assert_eq!(hashed(part.bits()), hashed(aligned));
    }
    check(200, 2000, property as fn(_));
    let zeros = Bits::from(&[0]);
    assert_ne!(hashed(zeros), hashed(zeros.slice(0, 7).unwrap()));
}

#[test]
fn a_slice_outside_the_view_is_refused() {
    let bits = Bits::from(&[1, 2, 3]).slice(3, 16).unwrap();
    for (offset, len) in [(17, 0), (0, 17), (1, usize::MAX), (usize::MAX, 1), (usize::MAX, 0)] {
        assert_eq!(bits.slice(offset, len), None);
    }
    assert_eq!(bits.slice(16, 0).map(Bits::bit_len), Some(0));
}

#[test]
fn bits_print_as_in_erlang() {
    let bits = Bits::from(&[1, 2, 0b1011_1111]);
    assert_eq!(bits.slice(0, 19).unwrap().to_string(), "<<1,2,5:3>>");
    assert_eq!(bits.slice(5, 0).unwrap().to_string(), "<<>>");
}

#[test]
fn a_builder_joins_parts_and_a_reader_splits_them_again() {
    fn property(fields: Vec<(Part, u64, u8)>) {
        let (mut builder, mut model) = (BitBuilder::new(), Vec::new());
        for (part, value, width) in &fields {
            builder.push_bits(part.bits()).unwrap();
            builder.push_integer(*value, u32::from(width % 65)).unwrap();
            builder.push_bytes(&[*width, 0xff]).unwrap();
            model.extend(part.model());
            model.extend((0..width % 65).rev().map(|bit| value >> bit & 1 == 1));
            model.extend(unpack(Bits::from(&[*width, 0xff])));
        }
        let mut reader = BitReader::new(builder.as_bits());
        for (part, value, byte) in &fields {
            assert_eq!(reader.read_bits(part.len), Some(part.bits()));
            let width = u32::from(byte % 65);
            let unsigned = i128::from(*value) % (1 << width);
            let signed = unsigned - ((unsigned * 2) & 1 << width);
            assert_eq!(reader.clone().read_unsigned(width).map(i128::from), Some(unsigned));
            assert_eq!(reader.read_signed(width).map(i128::from), Some(signed));
            assert_eq!(reader.read_array(), Some([*byte, 0xff]));
        }
        assert_eq!((reader.position(), reader.remaining()), (model.len(), 0));
        let (bytes, len) = builder.into_parts();
        assert_eq!((&*bytes, len), (&pack(&model)[..], model.len()));
    }
    check(300, 12, property as fn(_));
}

#[test]
fn a_read_that_does_not_fit_consumes_nothing() {
    let mut reader = BitReader::new(Bits::from(&[0xff; 9]));
    assert_eq!(reader.read_unsigned(65), None);
    assert_eq!(reader.read_signed(u32::MAX), None);
    assert_eq!(reader.read_bits(usize::MAX), None);
    assert_eq!(reader.read_array::<10>(), None);
    assert_eq!(reader.position(), 0);
}

#[test]
fn a_push_that_fails_adds_nothing() {
    let three_bits = || {
        let mut builder = BitBuilder::new();
        builder.push_integer(5, 3).unwrap();
        builder
    };
    let mut builder = three_bits();
    assert_eq!(builder.push_integer(0, 65), Err(Limit::IntegerBits.exceeded(65, 64)));
    assert_eq!(builder.as_bits().to_string(), "<<5:3>>");
    let refused = fail_each_allocation(
        three_bits,
        |builder| builder.push_bytes(&[0xff; 100]),
        |builder, result, refused| {
            assert_eq!(result.err(), refused.then_some(AllocError::OutOfMemory));
            assert_eq!(builder.as_bits().bit_len(), if refused { 3 } else { 803 });
        },
    );
    assert_eq!(refused, 1);
    let too_long = Limit::BinaryBytes.exceeded(MAX_BYTES + 1, MAX_BYTES);
    assert_eq!(BitBuilder::with_capacity(MAX_BYTES + 1).err(), Some(too_long));
}

#[test]
fn a_heap_binary_is_padded_with_zeros_to_the_end_of_its_cell() {
    fn property(first: Part, second: Part) {
        let model = [first.model(), second.model()].concat();
        let words = cell::heap_binary_words(model.len()).unwrap();
        let mut cells = Cells::default();
        let room = cells.room();
        // SAFETY: the room holds the largest heap binary, and is all written.
        let (term, bytes) = unsafe {
            let term = cell::write_heap_binary(room, &[first.bits(), second.bits()]);
            (term, std::slice::from_raw_parts(room.add(2).cast::<u8>(), (words - 2) * word::BYTES))
        };
        let mut padded = pack(&model);
        padded.resize(bytes.len(), 0);
        assert_eq!((bytes, unpack(cells.bits(term))), (&padded[..], model));
    }
    check(1000, 32, property as fn(_, _));
    assert!(cell::heap_binary_words(512).is_some() && cell::heap_binary_words(513).is_none());
}
