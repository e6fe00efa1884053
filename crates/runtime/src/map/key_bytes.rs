//! A term as bytes that order as it does among map keys.
//!
//! A term inside another is a tag and then its contents, and no such code is the start of another,
//! so that those of elements can follow one another. A whole key needs no end, so an atom or a binary
//! is its own bytes. The code stops at a fun, an external, an improper tail or a great depth.

use map_tree::{KeyBytes, KeyWriter};
use term_abi::layout::{bignum, heap_binary};
use term_abi::{Class, Kind, word};

use crate::term::Term;
use crate::term::parts::Reference;
use crate::term::shallow::rank;
use crate::term::view::View;

/// The first byte of a code. A zero is the end of an improper list.
mod tag {
    pub(super) const END_OF_LIST: u8 = 0x01;
    pub(super) const NEGATIVE_BIGNUM: u8 = 0x02;
    /// Less the number of bytes that follow.
    pub(super) const NEGATIVE: u8 = 0x0f;
    /// Plus a value below [`TINY_VALUES`].
    pub(super) const TINY: u8 = 0x10;
    pub(super) const TINY_VALUES: u8 = 0x80;
    /// Plus the number of bytes that follow.
    pub(super) const POSITIVE: u8 = 0x90;
    pub(super) const BIGNUM: u8 = 0xa0;
    pub(super) const FLOAT: u8 = 0xa1;
    pub(super) const ATOM: u8 = 0xa2;
    /// Funs and externals have the tags between these three, by their rank.
    pub(super) const REFERENCE: u8 = 0xa3;
    pub(super) const PORT: u8 = 0xa6;
    pub(super) const PID: u8 = 0xa8;
    /// Plus the arity, or plus [`LONG_TUPLE`] and then the arity.
    pub(super) const TUPLE: u8 = 0xb0;
    pub(super) const LONG_TUPLE: u8 = 0x3f;
    pub(super) const RECORD: u8 = 0xf0;
    pub(super) const MAP: u8 = 0xf1;
    /// `[]` is a list that ends at once.
    pub(super) const LIST: u8 = 0xf2;
    pub(super) const BITSTRING: u8 = 0xf3;
    /// A tail that is greater than any list.
    pub(super) const BITSTRING_TAIL: u8 = 0xff;
}

/// The most cells that are open around a term.
const MAX_DEPTH: usize = 12;

/// The bytes of a whole key.
#[inline(always)]
pub(super) fn of<'a>(key: Term<'a>, out: &'a mut KeyWriter) -> KeyBytes<'a> {
    if let Some(cell) = key.words(Kind::HeapBinary) {
        return KeyBytes::new(tag::BITSTRING, bytemuck::cast_slice(&cell[heap_binary::BYTES..]));
    }
    if let Some((name, start)) = key.as_atom().zip(key.atom_start()) {
        // The table of names holds the start of each, which spares a second miss of the cache.
        return KeyBytes::new(
            tag::ATOM,
            if name.len() > start.len() { name.as_bytes() } else { start },
        );
    }
    let class = match fixed(key) {
        Some((tag, value)) => {
            out.push(value, 8);
            tag
        }
        None if key.is_bitstring() => return of_buffer(key, out),
        None => write(key, out),
    };
    out.finish(class)
}

#[inline(never)]
fn of_buffer<'a>(key: Term<'a>, out: &'a mut KeyWriter) -> KeyBytes<'a> {
    if let Some(bytes) = key.as_bits().and_then(|bits| bits.as_bytes()) {
        return KeyBytes::new(tag::BITSTRING, bytes);
    }
    let mut bytes = key.as_bits().into_iter().flat_map(|bits| bits.bytes());
    while let Some(byte) = bytes.next().filter(|_| !out.is_full()) {
        put(out, byte);
    }
    out.finish(tag::BITSTRING)
}

#[inline(always)]
pub(super) fn of_float(term: Term<'_>) -> Option<u64> {
    term.eight_bytes(Kind::Float).map(|bits| bits ^ ((bits as i64 >> 63) as u64 | 1 << 63))
}

/// The tag and the eight bytes of a term whose code has that size.
#[inline(always)]
fn fixed(term: Term<'_>) -> Option<(u8, u64)> {
    if let Some(bytes) = of_float(term) {
        Some((tag::FLOAT, bytes))
    } else if word::is_pid(term.to_word()) {
        Some((tag::PID, word::number(term.to_word()) as u64))
    } else if word::is_port(term.to_word()) {
        Some((tag::PORT, word::number(term.to_word()) as u64))
    } else {
        (term.class() == Some(Class::Reference)).then(|| (tag::REFERENCE, Reference(term).number()))
    }
}

#[inline(always)]
fn put(out: &mut KeyWriter, byte: u8) {
    out.push(u64::from(byte) << 56, 1);
}

/// A tag and then the low `len` bytes of `value`, 1 to 8 of them.
#[inline(always)]
fn put_number(out: &mut KeyWriter, tag: u8, value: u64, len: usize) {
    let value = value << (64 - 8 * len);
    out.push(u64::from(tag) << 56 | value >> 8, 8.min(len + 1));
    if len == 8 {
        put(out, value as u8);
    }
}

#[inline(always)]
fn put_small(out: &mut KeyWriter, value: i64) {
    if (0..tag::TINY_VALUES.into()).contains(&value) {
        return put(out, tag::TINY + value as u8);
    }
    let len = 8 - ((value ^ value >> 63) | 1).leading_zeros() as u8 / 8;
    let tag = if value < 0 { tag::NEGATIVE - len } else { tag::POSITIVE + len };
    put_number(out, tag, value as u64, len.into());
}

/// Bits in groups of 64, each padded with zeros and followed by the number that count, or 65 if more follow.
#[inline(always)]
fn put_groups(out: &mut KeyWriter, tag: u8, mut bits: usize, mut group: impl FnMut(usize) -> u64) {
    put(out, tag);
    for index in 0.. {
        out.push(group(index), 8);
        put(out, bits.min(65) as u8);
        if bits <= 64 || out.is_full() {
            break;
        }
        bits -= 64;
    }
}

/// Group `index` of some bytes.
#[inline(always)]
fn group_of(bytes: &[u8], index: usize) -> u64 {
    let rest = &bytes[8 * index..];
    rest.first_chunk()
        .map_or_else(|| packed(rest.iter().copied()), |&group| u64::from_be_bytes(group))
}

/// Up to eight bytes, at the top of a number.
fn packed(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.zip((0..8).rev()).map(|(byte, place)| u64::from(byte) << (8 * place)).sum()
}

#[inline(always)]
fn put_atom(out: &mut KeyWriter, atom: Term<'_>, name: &str) {
    let head = atom.atom_head().unwrap_or_default();
    if name.len() <= 8 {
        // The one group, as below, in two writes.
        out.push(u64::from(tag::ATOM) << 56 | head[0] >> 8, 8);
        return out.push(head[0] << 56 | (8 * name.len() as u64) << 48, 2);
    }
    let group =
        |index| head.get(index).copied().unwrap_or_else(|| group_of(name.as_bytes(), index));
    put_groups(out, tag::ATOM, 8 * name.len(), group);
}

/// Writes the code of a key, and returns a class for it that leaves the order as it is.
#[inline(never)]
fn write(key: Term<'_>, out: &mut KeyWriter) -> u8 {
    put_cell(out, key, MAX_DEPTH);
    match key.view() {
        View::Integer(_) => tag::TINY,
        View::Fun(_) | View::External(_) => opaque_tag(key),
        _ => tag::TUPLE,
    }
}

/// Writes the code of a term that may open `depth` more cells. `None` if the key's code stops here.
#[inline(always)]
fn put_term(out: &mut KeyWriter, term: Term<'_>, depth: usize) -> Option<()> {
    if word::is_small(term.to_word()) {
        put_small(out, word::small_value(term.to_word()) as i64);
    } else if let Some(name) = term.as_atom() {
        put_atom(out, term, name);
    } else {
        put_cell(out, term, depth)?;
    }
    (!out.is_full()).then_some(())
}

/// [`put_term`] for a term of any type, out of line. It recurses at most [`MAX_DEPTH`] deep.
fn put_cell(out: &mut KeyWriter, term: Term<'_>, depth: usize) -> Option<()> {
    if let Some(elements) = term.as_tuple() {
        match u8::try_from(elements.len()) {
            Ok(arity @ ..tag::LONG_TUPLE) => put(out, tag::TUPLE + arity),
            _ => put_number(out, tag::TUPLE + tag::LONG_TUPLE, elements.len() as u64, 3),
        }
        let depth = depth.checked_sub(1)?;
        for &element in elements {
            put_term(out, element, depth)?;
        }
    } else if word::is_list(term.to_word()) || term.is_nil() {
        put(out, tag::LIST);
        let (depth, mut rest) = (depth.checked_sub(1)?, put_characters(out, term));
        while let Some((head, tail)) = rest.as_cons() {
            put_term(out, head, depth)?;
            rest = put_characters(out, tail);
        }
        if !rest.is_nil() {
            put(out, if rest.is_bitstring() { tag::BITSTRING_TAIL } else { 0 });
            return None;
        }
        put(out, tag::END_OF_LIST);
    } else if let Some(cell) = term.words(Kind::HeapBinary) {
        let bytes = bytemuck::cast_slice(&cell[heap_binary::BYTES..]);
        put_groups(out, tag::BITSTRING, cell[heap_binary::BITS], |index| group_of(bytes, index));
    } else if let Some(cell) = term.words(Kind::Bignum) {
        put_bignum(out, cell[bignum::SIGN] != 0, &cell[bignum::LIMBS..]);
    } else if let Some((tag, value)) = fixed(term) {
        put_number(out, tag, value, 8);
    } else {
        put_other(out, term, depth)?;
    }
    Some(())
}

/// The number of bytes and then the bytes, all flipped if it is negative.
#[inline(always)]
fn put_bignum(out: &mut KeyWriter, is_negative: bool, limbs: &[usize]) {
    let Some((&top, lower)) = limbs.split_last() else { return };
    let (tag, flip) = if is_negative { (tag::NEGATIVE_BIGNUM, !0) } else { (tag::BIGNUM, 0) };
    let used = word::BYTES - (top | 1).leading_zeros() as usize / 8;
    put_number(out, tag, (size_of_val(lower) + used) as u64 ^ flip, 3);
    out.push((top as u64 ^ flip) << (64 - 8 * used), used);
    for &limb in lower.iter().rev() {
        out.push((limb as u64 ^ flip) << (64 - usize::BITS), word::BYTES);
        if out.is_full() {
            break;
        }
    }
}

/// Writes the tiny integers at the start of a list, and returns the rest of it.
#[inline(always)]
fn put_characters<'h>(out: &mut KeyWriter, mut list: Term<'h>) -> Term<'h> {
    // Rotating the tag to the top makes any other word too large.
    let tiny = |term: Term<'_>| (term.to_word() ^ word::TAG_SMALL).rotate_right(word::NUMBER_SHIFT);
    while !out.is_full() {
        let mut group = 0;
        for len in 0..8 {
            match list.as_cons() {
                Some((head, tail)) if tiny(head) < tag::TINY_VALUES.into() => {
                    group |= (tiny(head) as u64 + u64::from(tag::TINY)) << (56 - 8 * len);
                    list = tail;
                }
                _ => {
                    out.push(group, len);
                    return list;
                }
            }
        }
        out.push(group, 8);
    }
    list
}

/// The tag of a fun or an identifier. Another node's follow our own.
fn opaque_tag(term: Term<'_>) -> u8 {
    tag::REFERENCE + (rank(term.view()) - 2)
}

/// [`put_cell`] for the rarer terms.
#[inline(never)]
fn put_other(out: &mut KeyWriter, term: Term<'_>, depth: usize) -> Option<()> {
    let put_inside = |out: &mut KeyWriter, term| put_term(out, term, depth.checked_sub(1)?);
    match term.view() {
        View::Integer(_) => put_inside(out, term),
        View::Bitstring(bits) => {
            let unaligned = |from| {
                bits.slice(from, bits.bit_len() - from).into_iter().flat_map(|rest| rest.bytes())
            };
            put_groups(out, tag::BITSTRING, bits.bit_len(), |index| {
                bits.as_bytes()
                    .map_or_else(|| packed(unaligned(64 * index)), |bytes| group_of(bytes, index))
            });
            Some(())
        }
        View::Record(record) => {
            put(out, tag::RECORD);
            put_inside(out, record.module())?;
            put_inside(out, record.name())?;
            put_number(out, record.is_exported().into(), record.fields().len() as u64, 3);
            record
                .fields()
                .iter()
                .chain(record.values())
                .try_for_each(|&term| put_inside(out, term))
        }
        View::Map(map) => {
            put(out, tag::MAP);
            put_small(out, map.len() as i64);
            map.iter().try_for_each(|(key, _)| put_inside(out, key))?;
            map.iter().try_for_each(|(_, value)| put_inside(out, value))
        }
        _ => {
            put(out, opaque_tag(term));
            None
        }
    }
}
