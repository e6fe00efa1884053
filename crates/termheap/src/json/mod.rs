//! JSON, as OTP's `json` module maps it to terms. Both directions recurse, to a bounded depth.

mod read;
mod write;

pub(crate) use read::Reader;
use termheap_cli::failure::{Failure, Status};
pub(crate) use write::write_line;

/// The arrays and objects that a value may lie in. serde_json reads no deeper.
const MAX_DEPTH: usize = 127;

fn too_deep() -> Failure {
    Failure::new(Status::Exhausted, format!("nesting limit exceeded: {MAX_DEPTH} levels allowed"))
}
