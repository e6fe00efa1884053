//! The arguments that cannot be checked, as types that are safe to use.
//!
//! Each is a [`Promised`] value, and its alias says what has been promised. Outside this module,
//! only `exports!` makes one.

mod cache;
mod foreign;
mod pointers;
mod words;

use std::marker::PhantomData;

pub use cache::th_literal_cache;
pub(crate) use foreign::{Callback, Foreign, Lasting, Owned, Weighed};
pub use foreign::{th_notify, th_release};
pub(crate) use pointers::{FirstBits, In, Items, Out, Place, Room, checked};
pub(crate) use words::{Change, Dead, Definition, Given, Live, Number, Pairs, Service, Terms};

/// What the caller passed, for the length of its call. `Meaning` tells apart what is promised of
/// values of one type.
pub(crate) struct Promised<'call, Raw, Meaning = ()>(Raw, PhantomData<(&'call (), Meaning)>);

impl<'call, Raw, Meaning> Promised<'call, Raw, Meaning> {
    /// # Safety
    /// What the alias of this type says holds for its lifetime.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: Raw) -> Self {
        Promised(raw, PhantomData)
    }

    /// The same memory as plain items. The modules here pass only what this argument's promise covers.
    #[inline(always)]
    fn items<T>(raw: (*const T, usize)) -> Items<'call, T> {
        Promised(raw, PhantomData)
    }
}
