//! The group `everyday`: common operations at sizes between those of `terms`. See `matrix_everyday.erl`.

use anyhow::Result;
use runtime::{Atom, Term};
use term_codec::etf;

use crate::cell::{Cell, Job};
use crate::inputs::Inputs;
use crate::loops::{call, holding};
use crate::terms::{self, cell};

pub(crate) fn cells() -> Vec<Cell> {
    vec![
        Cell::new("make-map", "atom", 6, make_map),
        cell("lookup-hit", terms::lookup_hit, "tuple", 50_000),
        cell("insert", terms::insert, "tuple", 50_000),
        cell("equal", terms::equal, "record", 10_000),
        cell("dictionary", terms::dictionary, "atom", 100),
        cell("build", terms::build, "prefixed", 50_000),
        cell("lookup-hit", terms::lookup_hit, "string", 10_000),
        Cell::new("round-trip", "record", 1, round_trip),
    ]
}

/// The keys come in the order of the source text, and with no shape.
fn make_map(inputs: &Inputs) -> Result<Job> {
    let mut keys = Vec::<Atom>::new();
    for name in ["id", "name", "status", "count", "owner", "updated"] {
        keys.push(inputs.runtime.atom(name)?);
    }
    Job::new(holding(inputs, |scope| Ok([inputs.term(scope, "small", 0)?]))?, move |process| {
        call(process, |scope, [value]| {
            let mut entries = [[value; 2]; 6];
            for (entry, &key) in entries.iter_mut().zip(&keys) {
                entry[0] = scope.term(key)?;
            }
            scope.map(&entries).map(Term::from)
        })
    })
}

/// With no encoder or decoder kept between the calls.
fn round_trip(inputs: &Inputs) -> Result<Job> {
    Job::new(holding(inputs, |scope| Ok([inputs.term(scope, "record", 0)?]))?, |process| {
        call(process, |scope, [term]| anyhow::Ok(etf::decode(scope, &etf::encode(scope, term)?)?))
    })
}
