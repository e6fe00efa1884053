//! The kinds of boxed cell, and the one table of their traced slots.
//!
//! In every kind the traced slots come last. A scan therefore skips a header's untraced words
//! and treats whatever follows as terms, with no other knowledge of kinds.

/// What a header describes. The numbers are part of the ABI; [`layout`](crate::layout) has the slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum Kind {
    /// A tuple of at least one element.
    Tuple = 0,
    /// A map of at most 32 entries.
    Map = 1,
    /// The stub of a larger map.
    TreeMap = 2,
    /// A leaf or branch of a larger map. Never a term itself.
    MapNode = 3,
    /// A native record.
    NativeRecord = 4,
    /// A fun with its captured values.
    FunClosure = 5,
    /// An integer that is not small.
    Bignum = 6,
    /// A finite float.
    Float = 7,
    /// A local reference, plain or a handle.
    Reference = 8,
    /// A bitstring of at most 64 bytes.
    HeapBinary = 9,
    /// A view of a reference-counted buffer.
    RefcBinary = 10,
    /// A view of the buffer that a [`Kind::RefcBinary`] cell holds.
    SubBinary = 11,
    /// A pid, port or reference of another node.
    External = 12,
    /// Words that hold nothing. Never a term.
    Filler = 13,
}

/// In [`UNTRACED`]: no slot is traced.
const ALL: usize = usize::MAX;

/// For each kind number, the slots that precede the traced ones.
const UNTRACED: [usize; 32] = {
    let mut table = [ALL; 32];
    table[Kind::Tuple as usize] = 0;
    table[Kind::Map as usize] = 0;
    table[Kind::TreeMap as usize] = 2;
    table[Kind::MapNode as usize] = 2;
    table[Kind::NativeRecord as usize] = 1;
    table[Kind::FunClosure as usize] = 1;
    table[Kind::SubBinary as usize] = 2;
    table
};

impl Kind {
    /// Every kind, by number.
    pub const ALL: &'static [Kind] = &[
        Kind::Tuple,
        Kind::Map,
        Kind::TreeMap,
        Kind::MapNode,
        Kind::NativeRecord,
        Kind::FunClosure,
        Kind::Bignum,
        Kind::Float,
        Kind::Reference,
        Kind::HeapBinary,
        Kind::RefcBinary,
        Kind::SubBinary,
        Kind::External,
        Kind::Filler,
    ];

    /// The kind with this number.
    #[inline(always)]
    pub const fn from_number(number: u8) -> Option<Kind> {
        // A match, unlike an index into `ALL`, compiles to a range check.
        Some(match number {
            0 => Kind::Tuple,
            1 => Kind::Map,
            2 => Kind::TreeMap,
            3 => Kind::MapNode,
            4 => Kind::NativeRecord,
            5 => Kind::FunClosure,
            6 => Kind::Bignum,
            7 => Kind::Float,
            8 => Kind::Reference,
            9 => Kind::HeapBinary,
            10 => Kind::RefcBinary,
            11 => Kind::SubBinary,
            12 => Kind::External,
            13 => Kind::Filler,
            _ => return None,
        })
    }

    /// Whether a term may point to a cell of this kind.
    pub const fn is_term(self) -> bool {
        !matches!(self, Kind::MapNode | Kind::Filler)
    }

    /// How many of the `count` words after a header precede the traced ones.
    pub const fn untraced(self, count: usize) -> usize {
        Kind::untraced_by_number(self as usize, count)
    }

    #[inline(always)]
    pub(crate) const fn untraced_by_number(number: usize, count: usize) -> usize {
        let prefix = UNTRACED[number];
        if prefix < count { prefix } else { count }
    }

    /// The kind's name in snake case, as tools print it.
    pub const fn name(self) -> &'static str {
        match self {
            Kind::Tuple => "tuple",
            Kind::Map => "map",
            Kind::TreeMap => "tree_map",
            Kind::MapNode => "map_node",
            Kind::NativeRecord => "native_record",
            Kind::FunClosure => "fun_closure",
            Kind::Bignum => "bignum",
            Kind::Float => "float",
            Kind::Reference => "reference",
            Kind::HeapBinary => "heap_binary",
            Kind::RefcBinary => "refc_binary",
            Kind::SubBinary => "sub_binary",
            Kind::External => "external",
            Kind::Filler => "filler",
        }
    }
}
