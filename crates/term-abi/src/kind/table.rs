//! The table of kinds. The enum is made from it and a row has no defaults, so neither a kind nor a
//! column can be forgotten.

use super::BufferUse::{Owns, Views};
use super::HostSlot::{Atom, Definition};
use super::Role::{Filler, Inner, Term};
use super::{Class, Traits, forms};
use crate::layout::{bignum, external, fun_closure, heap_binary, map, map_node, native_record};
use crate::layout::{
    indexed_node, match_cell, refc_binary, shaped_map, sub_binary, tree_map, tuple,
};
use crate::{Width, Word};

const fn within(count: usize, least: usize, most: usize) -> bool {
    least <= count && count <= most
}

macro_rules! kinds {
    (
        |$width:ident, $count:ident|
        $($(#[$doc:meta])* $kind:ident = $number:literal if $allowed:expr => $row:tt)*
    ) => {
        /// What a header describes. The numbers are part of the ABI; [`layout`](crate::layout) has
        /// the slots.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Kind {
            $($(#[$doc])* $kind = $number,)*
        }

        impl Kind {
            /// Every kind, by number.
            pub const ALL: &'static [Kind] = &[$(Kind::$kind),*];

            /// The kind with this number.
            #[inline(always)]
            pub const fn from_number(number: u8) -> Option<Kind> {
                // A match, unlike an index into `ALL`, compiles to a range check.
                match number {
                    $($number => Some(Kind::$kind),)*
                    _ => None,
                }
            }

            pub(crate) const fn allows(self, $width: Width, $count: usize) -> bool {
                match self {
                    $(Kind::$kind => $allowed,)*
                }
            }

            #[inline(always)]
            pub(super) const fn row(self) -> Traits {
                match self {
                    $(Kind::$kind => Traits $row,)*
                }
            }
        }
    };
}

// After each `if` stands the rule for `count`, the number of words after the header.
kinds! {
    |width, count|

    /// A tuple of at least one element.
    Tuple = 0 if within(count, 1, tuple::MAX_ARITY) => {
        name: "tuple", role: Term(Class::Tuple), first_traced: Some(tuple::ELEMENTS),
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A map of at most 32 entries.
    Map = 1 if count.is_multiple_of(2) && count <= 2 * map::MAX_ENTRIES => {
        name: "map", role: Term(Class::Map), first_traced: Some(map::ENTRIES),
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// The stub of a larger map.
    TreeMap = 2 if count == tree_map::WORDS - 1 => {
        name: "tree_map", role: Term(Class::Map), first_traced: Some(tree_map::ROOT),
        local_bits: Some((tree_map::EDIT, !map_node::LEAF_BIT)), buffer: None,
        shared_slot: None, host_slot: None,
        has_edit_token: true,
        inner_slots: |cell| usize::from(!forms::has_no_root(cell)),
        is_canonical: |_| true,
        is_consumed: forms::has_no_root,
    }

    /// A leaf or branch of a larger map. Never a term itself.
    MapNode = 3 if count.is_multiple_of(2) && within(count, 4, 2 + 2 * map_node::MAX_KEYS) => {
        name: "map_node", role: Inner, first_traced: Some(map_node::KEYS),
        local_bits: Some((map_node::EDIT, !map_node::LEAF_BIT)), buffer: None,
        shared_slot: None, host_slot: None,
        has_edit_token: true,
        inner_slots: forms::children, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A native record.
    NativeRecord = 4 if count >= 1 => {
        name: "native_record", role: Term(Class::Record), first_traced: Some(native_record::FIELDS),
        local_bits: None, buffer: None, shared_slot: None,
        host_slot: Some(Definition(native_record::DEFINITION)),
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A fun with its captured values.
    FunClosure = 5 if count >= 1 => {
        name: "fun_closure", role: Term(Class::Fun), first_traced: Some(fun_closure::CAPTURED),
        local_bits: None, buffer: None, shared_slot: None,
        host_slot: Some(Definition(fun_closure::DEFINITION)),
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// An integer that is not small.
    Bignum = 6 if within(count, 2, 1 + width.words_for(bignum::MAX_BITS / 8)) => {
        name: "bignum", role: Term(Class::Integer), first_traced: None,
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: forms::is_not_small, is_consumed: |_| false,
    }

    /// A finite float.
    Float = 7 if count == width.words_for(8) => {
        name: "float", role: Term(Class::Float), first_traced: None,
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: forms::is_finite, is_consumed: |_| false,
    }

    /// A local reference, which may hold a resource.
    Reference = 8 if count == width.words_for(8) || count == refc_binary::WORDS - 1 => {
        name: "reference", role: Term(Class::Reference), first_traced: None,
        local_bits: None, buffer: Some(Owns), shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A bitstring of at most 64 bytes.
    HeapBinary = 9 if within(count, 1, 1 + width.words_for(heap_binary::MAX_BYTES)) => {
        name: "heap_binary", role: Term(Class::Bitstring), first_traced: None,
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: forms::is_padded_with_zeros, is_consumed: |_| false,
    }

    /// A view of a reference-counted buffer.
    RefcBinary = 10 if count == refc_binary::WORDS - 1 => {
        name: "refc_binary", role: Term(Class::Bitstring), first_traced: None,
        local_bits: None, buffer: Some(Owns), shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: forms::needs_a_buffer, is_consumed: |_| false,
    }

    /// A view of the buffer that a [`Kind::RefcBinary`] cell holds.
    SubBinary = 11 if count == sub_binary::WORDS - 1 => {
        name: "sub_binary", role: Term(Class::Bitstring), first_traced: Some(sub_binary::ORIGINAL),
        local_bits: None, buffer: Some(Views), shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: forms::needs_a_buffer, is_consumed: |_| false,
    }

    /// A pid, port or reference of another node.
    External = 12 if within(count, 3, 3 + external::MAX_NUMBERS) => {
        name: "external", role: Term(Class::External), first_traced: None,
        local_bits: None, buffer: None, shared_slot: None, host_slot: Some(Atom(external::NODE)),
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: forms::has_its_numbers, is_consumed: |_| false,
    }

    /// Words that hold nothing. Never a term.
    Filler = 13 if true => {
        name: "filler", role: Filler, first_traced: None,
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A [`Kind::MapNode`] that also holds a few bytes of each key. Never a term itself, and its
    /// slots are the library's own.
    IndexedNode = 14 if within(count, indexed_node::KEYS + 1, indexed_node::KEYS + 2 * map_node::MAX_KEYS) => {
        name: "indexed_node", role: Inner, first_traced: Some(indexed_node::KEYS),
        local_bits: Some((map_node::EDIT, !map_node::LEAF_BIT)), buffer: None,
        shared_slot: None, host_slot: None,
        has_edit_token: true,
        inner_slots: forms::children_and_directory, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A hash table of the places of a tree's keys. Never a term itself, and its slots are the
    /// library's own.
    MapDirectory = 15 if count >= 1 => {
        name: "map_directory", role: Inner, first_traced: None,
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A map of 1 to 32 entries whose keys are a tuple that other maps may share.
    ShapedMap = 16 if within(count, 2, 1 + map::MAX_ENTRIES) => {
        name: "shaped_map", role: Term(Class::Map), first_traced: Some(shaped_map::KEYS),
        local_bits: None, buffer: None, shared_slot: Some(shaped_map::KEYS), host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }

    /// A position in a bitstring, which advances in place. As a value it is the reference 0. Its
    /// slots are the library's own.
    MatchCell = 17 if count == match_cell::WORDS - 1 => {
        name: "match_cell", role: Term(Class::Reference), first_traced: Some(match_cell::SOURCE),
        local_bits: Some((match_cell::LIMIT, Word::MAX)), buffer: None,
        shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: forms::is_within_its_limit, is_consumed: |_| false,
    }

    /// The name of a mutable object outside the heap. It is never copied to another heap, and its
    /// slots are the library's own.
    Object = 18 if count == width.words_for(8) => {
        name: "object", role: Term(Class::Object), first_traced: None,
        local_bits: None, buffer: None, shared_slot: None, host_slot: None,
        has_edit_token: false,
        inner_slots: |_| 0, is_canonical: |_| true, is_consumed: |_| false,
    }
}
