//! The passes, which turn plain code on terms into code that keeps the heap's contract.

mod allocation;
mod frames;
mod handlers;
pub(crate) mod ownership;
mod plain;
mod safepoints;
mod simplify;

use self::ownership::Update;
use crate::form::Body;
use crate::form::liveness::Order;

/// Runs all the passes, and says what became of each map update.
pub(crate) fn lower(body: &mut Body) -> Vec<Update> {
    simplify::run(body);
    let updates = ownership::run(body);
    handlers::run(body);
    let order = Order::of(body);
    safepoints::run(body, &order);
    allocation::run(body);
    frames::run(body, &order);
    updates
}

/// The least that makes a function run, with no analysis. It is what the passes are tested against.
pub(crate) fn lower_plainly(body: &mut Body) {
    handlers::run(body);
    plain::run(body);
}
