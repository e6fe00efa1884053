//! The exported functions, a module a topic.

mod binaries;
mod calls;
mod collection;
mod compound;
mod definitions;
mod etf;
mod events;
mod figures;
mod identifiers;
mod lifecycle;
mod literals;
mod maps;
mod messages;
mod options;
mod results;
mod roots;
mod scalars;
mod terms;

pub use binaries::*;
pub use calls::*;
pub use collection::*;
pub use compound::*;
pub use definitions::*;
pub use etf::*;
pub use events::*;
pub use figures::*;
pub use identifiers::*;
pub use lifecycle::*;
pub use literals::*;
pub use maps::*;
pub use messages::*;
pub use options::*;
pub use roots::*;
pub use scalars::*;
pub use terms::*;
