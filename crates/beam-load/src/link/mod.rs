//! What names mean in one runtime: functions, a module's constants, and native records.

pub(crate) mod module;
pub(crate) mod records;
pub(crate) mod registry;
