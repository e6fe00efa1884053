//! The map alone, on a test host with no collector.

mod failures;
mod host;
mod model;
mod shapes;
mod tokens;
mod verifier;
