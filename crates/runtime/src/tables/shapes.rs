//! The keys of the maps that Rust's types become.

use std::sync::Mutex;

use hashbrown::HashMap;
use term_abi::Word;

use crate::error::{Result, no_room};
use crate::tables::locked;

/// The literal tuple of atoms for each list of names. The program's text bounds how many there are.
#[derive(Default)]
pub(crate) struct Shapes(Mutex<HashMap<&'static [&'static str], Word>>);

impl Shapes {
    /// The tuple for `names`, which `build` makes the first time.
    pub(crate) fn keys(
        &self,
        names: &'static [&'static str],
        build: impl FnOnce() -> Result<Word>,
    ) -> Result<Word> {
        let mut known = locked(self.0.lock());
        if let Some(&keys) = known.get(names) {
            return Ok(keys);
        }
        known.try_reserve(1).map_err(no_room)?;
        Ok(*known.entry(names).or_insert(build()?))
    }
}
