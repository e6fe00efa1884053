//! The columns of the table of kinds.

use crate::Word;

/// What the heap must know to trace, copy and check the cells of one [`Kind`](crate::Kind).
///
/// Its methods take a whole cell of the host's width, from the header on, of a size that
/// [`Width::allows`](crate::Width::allows).
///
/// ```
/// use term_abi::{Kind, layout::tree_map, word};
///
/// let consumed = [word::header(Kind::TreeMap, 3), 0, 0, word::NIL];
/// assert_eq!(Kind::TreeMap.traits().first_traced, Some(tree_map::ROOT));
/// assert!(Kind::TreeMap.traits().is_consumed(&consumed));
/// ```
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// What may point to it.
    pub role: Role,
    /// The slots from this one to the cell's end are traced.
    pub first_traced: Option<usize>,
    /// A slot, and the bits of it that mean something only in the cell's own heap. A copy clears them.
    pub local_bits: Option<(usize, Word)>,
    /// Whether those bits are the token of an update, which its own heap clears to number tokens afresh.
    pub has_edit_token: bool,
    /// How it depends on a buffer outside the heap.
    pub buffer: Option<BufferUse>,
    /// A traced slot whose cell is there to be shared, so that even a flat copy keeps it shared.
    pub shared_slot: Option<usize>,
    /// An untraced slot that names something of the host's.
    pub host_slot: Option<HostSlot>,
    pub(super) name: &'static str,
    pub(super) inner_slots: fn(&[Word]) -> usize,
    pub(super) is_canonical: fn(&[Word]) -> bool,
    pub(super) is_consumed: fn(&[Word]) -> bool,
}

impl Traits {
    /// How many of the cell's last slots point to [inner](Role::Inner) cells instead of terms.
    pub fn inner_slots(&self, cell: &[Word]) -> usize {
        (self.inner_slots)(cell)
    }

    /// Whether the untraced words are in the one form that their value has.
    pub fn is_canonical(&self, cell: &[Word]) -> bool {
        (self.is_canonical)(cell)
    }

    /// Whether an owned update has used the cell up, so that it is no longer a term.
    pub fn is_consumed(&self, cell: &[Word]) -> bool {
        (self.is_consumed)(cell)
    }
}

/// What may point to a cell.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Terms of this type.
    Term(Class),
    /// Only the larger structure that it is part of, or the state of that structure's builder.
    Inner,
    /// Nothing.
    Filler,
}

/// The type of a boxed term, whatever its representation. A new kind joins one of these, so a match
/// on them needs no catch-all arm.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// An integer.
    Integer,
    /// A float.
    Float,
    /// A local reference.
    Reference,
    /// A fun.
    Fun,
    /// A pid, port or reference of another node.
    External,
    /// A tuple.
    Tuple,
    /// A native record.
    Record,
    /// A map.
    Map,
    /// A bitstring.
    Bitstring,
    /// A mutable object, which only its own process can name.
    Object,
}

/// How a cell depends on a buffer. Either way its copy is one cell that owns the buffer.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BufferUse {
    /// If it has the size of a [`refc_binary`](crate::layout::refc_binary), it holds a count on the
    /// buffer and is on the off-heap list.
    Owns,
    /// It has the slots of a [`sub_binary`](crate::layout::sub_binary), and views its original's buffer.
    Views,
}

/// An untraced slot that names something of the host's.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HostSlot {
    /// The address of a definition, which says how many traced slots there are.
    Definition(usize),
    /// An atom.
    Atom(usize),
}
