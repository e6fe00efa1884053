//! The slots of each kind of cell, as word indices from its header, which is index 0.
//!
//! The indices hold for both widths. `WORDS` includes the header. Slots that are not traced hold
//! plain numbers, not tagged ones, except for the atom at [`external::NODE`]. An 8-byte value is in
//! the target's byte order and needs only word alignment.

/// A cons: two terms and no header.
pub mod cons {
    /// The first element.
    pub const HEAD: usize = 0;
    /// The rest of the list.
    pub const TAIL: usize = 1;
    /// The size of the cell.
    pub const WORDS: usize = 2;
}

/// [`Kind::Tuple`](crate::Kind::Tuple).
pub mod tuple {
    /// The first element.
    pub const ELEMENTS: usize = 1;
    /// The most elements.
    pub const MAX_ARITY: usize = (1 << 24) - 1;
}

/// [`Kind::Map`](crate::Kind::Map): key, value, key, value, in key order.
pub mod map {
    /// The first key.
    pub const ENTRIES: usize = 1;
    /// The most entries. A larger map is a tree.
    pub const MAX_ENTRIES: usize = 32;
}

/// [`Kind::TreeMap`](crate::Kind::TreeMap).
pub mod tree_map {
    /// The number of entries; 0 once an owned update has consumed the stub.
    pub const COUNT: usize = 1;
    /// The edit word; see [`map_node::EDIT`](super::map_node::EDIT).
    pub const EDIT: usize = 2;
    /// The edit word of a stub that an update has returned unchanged. The stub then stands for two
    /// maps, so no owned update consumes it.
    #[doc(hidden)] // For the workspace's own crates.
    pub const ALIASED: usize = 1;
    /// The root node; `[]` once an owned update has consumed the stub.
    pub const ROOT: usize = 3;
    /// The size of the cell.
    pub const WORDS: usize = 4;
}

/// [`Kind::MapNode`](crate::Kind::MapNode): n keys, then n values in a leaf or n children in a branch.
pub mod map_node {
    /// The number of entries below this node.
    pub const COUNT: usize = 1;
    /// The token of the update that made the cell, or 0, shifted above [`LEAF_BIT`].
    pub const EDIT: usize = 2;
    /// The first key. A branch holds the first key of each child.
    pub const KEYS: usize = 3;
    /// Set in the edit word of a leaf.
    pub const LEAF_BIT: usize = 1;
    /// The most keys.
    pub const MAX_KEYS: usize = 16;
    /// The fewest keys in any node but the root.
    pub const MIN_KEYS: usize = MAX_KEYS / 2;
}

/// [`Kind::IndexedNode`](crate::Kind::IndexedNode): the count and edit word of a [`map_node`], an
/// index that only the library reads, n keys, and n values or children. A root may end with one more
/// slot, which names a [`Kind::MapDirectory`](crate::Kind::MapDirectory).
#[doc(hidden)] // For the workspace's own crates.
pub mod indexed_node {
    /// The first word of the index.
    pub const INDEX: usize = 3;
    /// The first key.
    pub const KEYS: usize = 12;
}

/// [`Kind::ShapedMap`](crate::Kind::ShapedMap).
pub mod shaped_map {
    /// A tuple of the keys, in key order.
    pub const KEYS: usize = 1;
    /// The value of the first key.
    pub const VALUES: usize = 2;
}

/// [`Kind::NativeRecord`](crate::Kind::NativeRecord).
pub mod native_record {
    /// The address of the definition, which the runtime owns.
    pub const DEFINITION: usize = 1;
    /// The first field.
    pub const FIELDS: usize = 2;
}

/// [`Kind::FunClosure`](crate::Kind::FunClosure).
pub mod fun_closure {
    /// The address of the definition, which the runtime owns. It starts with the host's `u64`.
    pub const DEFINITION: usize = 1;
    /// The first captured value.
    pub const CAPTURED: usize = 2;
}

/// [`Kind::Bignum`](crate::Kind::Bignum).
pub mod bignum {
    /// 1 if negative, otherwise 0.
    pub const SIGN: usize = 1;
    /// The least significant word of the magnitude. The most significant is not 0.
    pub const LIMBS: usize = 2;
    /// The most bits in a magnitude.
    pub const MAX_BITS: usize = 4_194_240;
}

/// [`Kind::Float`](crate::Kind::Float).
pub mod float {
    /// The 8-byte value.
    pub const VALUE: usize = 1;
}

/// [`Kind::Reference`](crate::Kind::Reference).
///
/// One that holds a resource has the size of a [`refc_binary`], with the same last three slots and
/// zeros between.
pub mod reference {
    /// The 8-byte number.
    pub const NUMBER: usize = 1;
}

/// [`Kind::HeapBinary`](crate::Kind::HeapBinary).
pub mod heap_binary {
    /// The length in bits.
    pub const BITS: usize = 1;
    /// The first word of the bytes. Bits past the length are 0, to the end of the cell.
    pub const BYTES: usize = 2;
    /// The most bytes. A longer bitstring lives in a buffer.
    pub const MAX_BYTES: usize = 64;
}

/// [`Kind::RefcBinary`](crate::Kind::RefcBinary).
pub mod refc_binary {
    /// Where the view starts, in bits from [`FIRST_BYTE`].
    pub const OFFSET: usize = 1;
    /// The length of the view in bits.
    pub const BITS: usize = 2;
    /// The address of the buffer's first byte.
    pub const FIRST_BYTE: usize = 3;
    /// The bits written to the buffer so far, if this cell may append; otherwise 0.
    pub const APPEND_END: usize = 4;
    /// The buffer's capacity in bits, if this cell may append; otherwise 0.
    pub const APPEND_LIMIT: usize = 5;
    /// The first of two words that only the library reads, which name the buffer.
    pub const OWNER: usize = 6;
    /// The address of the next cell on the off-heap list, or 0.
    pub const LINK: usize = 8;
    /// The size of the cell.
    pub const WORDS: usize = 9;
}

/// [`Kind::SubBinary`](crate::Kind::SubBinary).
pub mod sub_binary {
    /// Where the view starts, in bits from the first byte of the original's buffer.
    pub const OFFSET: usize = 1;
    /// The length of the view in bits.
    pub const BITS: usize = 2;
    /// The `refc_binary` cell that holds the buffer.
    pub const ORIGINAL: usize = 3;
    /// The size of the cell.
    pub const WORDS: usize = 4;
}

/// [`Kind::External`](crate::Kind::External).
pub mod external {
    /// [`PID`], [`PORT`] or [`REFERENCE`].
    pub const CLASS: usize = 1;
    /// The node's name, an atom.
    pub const NODE: usize = 2;
    /// The node's 32-bit creation number.
    pub const CREATION: usize = 3;
    /// The first of the 32-bit numbers, one to a word, least significant first.
    pub const NUMBERS: usize = 4;
    /// The most numbers.
    pub const MAX_NUMBERS: usize = 5;
    /// The class of a pid: its numbers are the id and the serial.
    pub const PID: usize = 0;
    /// The class of a port: its numbers are the halves of a 64-bit id.
    pub const PORT: usize = 1;
    /// The class of a reference, with up to [`MAX_NUMBERS`] numbers.
    pub const REFERENCE: usize = 2;
}

/// [`Kind::MatchCell`](crate::Kind::MatchCell). Two words of zeros, which read as a reference's
/// number, follow the header.
pub mod match_cell {
    /// The bits of the source that have been matched. It changes in place.
    pub const POSITION: usize = 3;
    /// The source's length in bits, plus 1. It is 0 in a copy, where nothing matches or changes.
    pub const LIMIT: usize = 4;
    /// The bitstring, in any of its forms.
    pub const SOURCE: usize = 5;
    /// The size of the cell.
    pub const WORDS: usize = 6;
}

/// [`Kind::Object`](crate::Kind::Object).
#[doc(hidden)] // For the workspace's own crates.
pub mod object {
    /// The 8-byte number.
    pub const NUMBER: usize = 1;
}

/// A module's literal cache. It is no cell, but zeroed words in the module's data.
pub mod literal_cache {
    /// The `runtime_id` of the runtime that has claimed the cache.
    pub const OWNER: usize = 0;
    /// The address of that runtime's array of the module's constants.
    pub const CONSTANTS: usize = 1;
    /// The size of the cache. Only the library reads its last word.
    pub const WORDS: usize = 3;
}

const _: () = {
    assert!(refc_binary::LINK + 1 == refc_binary::WORDS);
    assert!(refc_binary::OFFSET == sub_binary::OFFSET && refc_binary::BITS == sub_binary::BITS);
    assert!(tree_map::EDIT == map_node::EDIT && tree_map::COUNT == map_node::COUNT);
    assert!(bignum::MAX_BITS.is_multiple_of(64));
};
