//! Reading a heap without trusting it: admission, the verifier, and what it holds. Nothing here
//! follows a pointer that it has not found in an area first.

mod admit;
mod holdings;
mod marked;
mod verify;

pub(crate) use admit::{admit, admit_exactly};
pub(crate) use holdings::{holdings, live_holdings};
pub(crate) use verify::{old_pointer_to_young, verify};
