//! The kinds of boxed cell. All that the walker, the collector, the copier and the verifier know of
//! a kind is its row in `table`.
//!
//! In every kind the traced slots come last. A scan therefore skips a header's untraced words
//! and treats whatever follows as terms.

mod forms;
mod table;
mod traits;

pub use table::Kind;
pub use traits::{BufferUse, Class, HostSlot, Role, Traits};

/// The numbers that a header has room for.
const NUMBERS: usize = 32;

/// By number. One that no kind has reads as filler.
const TRAITS: &[Traits; NUMBERS] = &{
    let (mut all, mut index) = ([Kind::Filler.row(); NUMBERS], 0);
    while index < Kind::ALL.len() {
        all[Kind::ALL[index] as usize] = Kind::ALL[index].row();
        index += 1;
    }
    all
};

/// The one column that every scan reads, packed so that it stays in the cache.
const UNTRACED: &[usize; NUMBERS] = &{
    let (mut all, mut number) = ([usize::MAX; NUMBERS], 0);
    while number < NUMBERS {
        if let Some(slot) = TRAITS[number].first_traced {
            all[number] = slot - 1;
        }
        number += 1;
    }
    all
};

impl Kind {
    /// The kind's row in the table of kinds.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    pub const fn traits(self) -> &'static Traits {
        Kind::traits_by_number(self as usize)
    }

    /// The type of the terms that point to a cell of this kind, if any may.
    #[doc(hidden)] // For the workspace's own crates.
    #[inline(always)]
    pub const fn class(self) -> Option<Class> {
        // The row, unlike a load from the table, folds into the caller's match.
        if let Role::Term(class) = self.row().role { Some(class) } else { None }
    }

    /// Whether a term may point to a cell of this kind.
    pub const fn is_term(self) -> bool {
        self.class().is_some()
    }

    /// How many of the `count` words after a header precede the traced ones.
    ///
    /// ```
    /// use term_abi::Kind;
    ///
    /// // A closure starts with the address of its definition.
    /// assert_eq!([Kind::Tuple, Kind::FunClosure, Kind::Bignum].map(|kind| kind.untraced(3)), [0, 1, 3]);
    /// ```
    pub const fn untraced(self, count: usize) -> usize {
        Kind::untraced_by_number(self as usize, count)
    }

    /// The kind's name in snake case, as tools print it.
    pub const fn name(self) -> &'static str {
        self.traits().name
    }

    #[inline(always)]
    pub(crate) const fn traits_by_number(number: usize) -> &'static Traits {
        &TRAITS[number]
    }

    #[inline(always)]
    pub(crate) const fn untraced_by_number(number: usize, count: usize) -> usize {
        let prefix = UNTRACED[number];
        if prefix < count { prefix } else { count }
    }
}
