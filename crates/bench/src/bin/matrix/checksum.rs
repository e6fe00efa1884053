//! A number that depends on all of a result. `matrix:checksum/1` gives the same.

use runtime::{Term, View};

const MODULUS: u64 = 1_000_000_007;

fn mix(seed: u64, parts: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
    parts.into_iter().fold(seed, |sum, part| (sum * 257 + part.into()) % MODULUS)
}

/// It recurses on all but a list's tail, which the shallow results of the matrix allow. Pids, references and funs are
/// each side's own, so they all count alike.
pub(crate) fn checksum(term: Term<'_>) -> u64 {
    match term.view() {
        View::Integer(integer) => {
            let mut bytes: Vec<u8> = integer.magnitude_bytes().collect();
            bytes.reverse();
            mix(0, bytes) * 2 % MODULUS + u64::from(integer.is_negative())
        }
        View::Float(float) => mix(1, float.to_be_bytes()),
        View::Atom(name) => mix(2, name.bytes()),
        View::Bitstring(bits) => match bits.as_bytes() {
            Some(bytes) => mix(3, bytes.iter().copied()),
            None => {
                let mut reader = runtime::BitReader::new(bits);
                let whole = std::iter::from_fn(|| reader.read_unsigned(8));
                mix(3, whole) + bits.bit_len() as u64 % 8
            }
        },
        View::Tuple(elements) => mix(4, elements.iter().copied().map(checksum)),
        View::Nil => 5,
        View::Cons(..) => {
            let mut elements = term.elements();
            let heads = mix(6, elements.by_ref().map(checksum));
            mix(heads, [checksum(elements.rest())])
        }
        View::Map(map) => {
            let entries = map.iter().map(|(key, value)| checksum(key) * checksum(value) % MODULUS);
            mix(7, [map.len() as u64, entries.sum()])
        }
        _ => 8,
    }
}
