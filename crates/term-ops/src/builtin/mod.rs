//! The functions by their Erlang names, for a host that links or calls them by name.

mod entry;
mod resume;
mod table;

pub use self::entry::Builtin;
pub use self::resume::resume;
