//! A module's literal cache. Its words are atomic, so other threads may register the module meanwhile.

use runtime::raw::LiteralCache;
use term_abi::Word;

use super::{In, Out};
use crate::status::Result;

/// Where a module's code finds its constants. It starts as zeros, and only the library writes it.
#[derive(Debug, Default)]
#[repr(C)]
pub struct th_literal_cache {
    /// The `runtime_id` of the first runtime to register the module. Load it with acquire ordering.
    pub owner: usize,
    /// That runtime's constants.
    pub constants: *const Word,
    /// The library's number for the module.
    pub number: usize,
}

const _: () = assert!(size_of::<th_literal_cache>() == size_of::<LiteralCache>());

impl<'call> In<'call, th_literal_cache> {
    pub(crate) fn shared(&self) -> Result<&'call LiteralCache> {
        Ok(&Self::items((self.0.0.cast(), 1)).get()?[0])
    }
}

impl<'call> Out<'call, th_literal_cache> {
    pub(crate) fn shared(&self) -> Result<&'call LiteralCache> {
        Ok(&Self::items((self.0.0.cast_const().cast(), 1)).get()?[0])
    }
}
