//! The constants of the modules that a runtime has loaded.

use std::sync::{Mutex, RwLock};

use hashbrown::HashMap;
use heap_blocks::Charge;
use term_abi::Word;

/// The tuple of literals that each loaded string gave, and the charge for keeping the string.
#[derive(Default)]
pub(crate) struct Loaded(pub(crate) Mutex<HashMap<Vec<u8>, (Word, Charge)>>);

/// The address and length of the constants of each module that a runtime has registered.
#[derive(Default)]
pub(crate) struct Modules(pub(crate) RwLock<HashMap<usize, (usize, usize)>>);
