//! The operators, and the pure functions of the `erlang` module.

mod arithmetic;
mod atoms;
pub(crate) mod binaries;
pub(crate) mod comparison;
mod float_text;
mod integer_text;
pub(crate) mod iolists;
pub(crate) mod lists;
mod mixing;
mod phash2;
pub(crate) mod subtract;
mod tuples;
pub(crate) mod types;

pub use self::arithmetic::{
    abs, add, band, bnot, bor, bsl, bsr, bxor, ceil, div, fdiv, float, floor, mul, negate, rem,
    round, sub, trunc,
};
pub use self::atoms::{
    atom_to_binary, atom_to_list, binary_to_atom, binary_to_existing_atom, list_to_atom,
    list_to_existing_atom,
};
pub use self::binaries::{
    binary_to_list, bit_size, bitstring_to_list, byte_size, size, split_binary,
};
pub use self::comparison::{eq, exact_eq, exact_ne, ge, gt, le, lt, max, min, ne};
pub use self::float_text::{binary_to_float, float_to_binary, float_to_list, list_to_float};
pub use self::integer_text::{
    binary_to_integer, integer_to_binary, integer_to_list, list_to_integer,
};
pub use self::iolists::{iolist_size, iolist_to_binary, list_to_binary, list_to_bitstring};
pub use self::lists::{append, hd, length, tl};
pub use self::phash2::phash2;
pub use self::subtract::subtract;
pub use self::tuples::{
    append_element, delete_element, element, insert_element, list_to_tuple, make_tuple, setelement,
    tuple_size, tuple_to_list,
};
pub use crate::iovec::iolist_to_iovec;
