//! The map alone, on a test host with no collector.

mod costs;
mod failures;
mod host;
mod indexes;
mod model;
mod tokens;
mod verifier;
