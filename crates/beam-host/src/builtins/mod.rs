//! The built-in functions: those of `term-ops`, the tables of this folder, and the prelude's.
//!
//! The module `termheap` has what only the prelude calls.

mod table;

mod checksums;
mod ets;
mod exceptions;
mod inspect;
mod modules;
mod records;
mod signals;
mod system;
mod terms;
mod time;

mod calls;

use std::path::Path;

use beam_load::Beam;
use runtime::Term;
use term_codegen::{Call, Stop};
use term_ops::{Builtin, Step};

use self::table::{Cx, Row};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::process::Me;

static TABLES: [&[Row]; 10] = [
    checksums::ROWS,
    ets::ROWS,
    exceptions::ROWS,
    inspect::ROWS,
    modules::ROWS,
    records::ROWS,
    signals::ROWS,
    system::ROWS,
    terms::ROWS,
    time::ROWS,
];

macro_rules! modules {
    ($($name:literal)*) => { &[$(include_bytes!(concat!("../../ebin/termheap_", $name, ".beam"))),*] };
}

/// An exported function named `'m:f'` stands in for the function `f` of the module `m`.
static PRELUDE: &[&[u8]] =
    modules!("boot" "code" "ets" "io" "logger" "match" "process" "system" "terms" "time");

/// The work after which a long operation pauses: about a quarter of a millisecond.
const STEP: usize = 100_000;

pub(crate) fn install(node: &Node) -> Result<()> {
    let (engine, program) = (&node.engine, &node.code.program);
    for builtin in Builtin::all() {
        // A guard cannot yield.
        let (module, name, arity) = (builtin.module(), builtin.name(), builtin.arity() as u8);
        if !builtin.can_pause() || name == "length" {
            let id = program.provide_leaf(module, name, arity)?;
            engine
                .define_host(id, move |call, arguments| Ok(builtin.call(call.ops(), arguments)?))?;
        } else {
            let id = program.provide(module, name, arity)?;
            engine.define_host(id, move |call, arguments| step(builtin, call, arguments))?;
        }
    }
    for &Row { module, name, arity, body } in TABLES.into_iter().flatten() {
        engine.define_host(
            program.provide_leaf(module, name, arity)?,
            move |call, arguments| {
                let mut cx = Cx { scope: call.scope(), me: me(call)?, work: 0 };
                let (result, work) = (body(&mut cx, arguments), cx.work);
                call.charge(work);
                result.map_err(|fail| fail.0)
            },
        )?;
    }
    calls::install(node)?;

    let prelude = PRELUDE
        .iter()
        .map(|bytes| Beam::read(bytes))
        .collect::<std::result::Result<Vec<_>, _>>()?;
    for beam in &prelude {
        for (export, module, name, arity) in stand_ins(beam) {
            let id = if module == "termheap" {
                node.entry
            } else {
                program.provide(module, name, arity)?
            };
            let names = node
                .runtime
                .message(|heap| heap.term((heap.atom(beam.name()), heap.atom(export))))?;
            let target = names.read(|names| {
                let (module, name) = names.to()?;
                program.export(module, name, arity).map_err(Error::from)
            })?;
            engine
                .define_host(id, move |call, arguments| Err(call.tail_call(target, arguments)))?;
        }
    }
    prelude.into_iter().try_for_each(|beam| node.code.load(beam, Path::new("the prelude")))
}

/// Whether a function is built in.
pub(crate) fn is_provided(module: &str, name: &str, arity: u8) -> bool {
    let wanted = (module, name, arity);
    let mut prelude = PRELUDE.iter().flat_map(|bytes| Beam::read(bytes));
    Builtin::find(module, name, arity.into()).is_some()
        || matches!(wanted, ("erlang", "apply", 2 | 3))
        || TABLES.into_iter().flatten().any(|row| (row.module, row.name, row.arity) == wanted)
        || prelude.any(|beam| {
            stand_ins(&beam).any(|(_, module, name, arity)| (module, name, arity) == wanted)
        })
}

/// Each export that stands in for another function, with the module, name and arity of that.
fn stand_ins(beam: &Beam) -> impl Iterator<Item = (&str, &str, &str, u8)> {
    beam.exports().filter_map(|(export, arity)| {
        export.split_once(':').map(|(module, name)| (export, module, name, arity))
    })
}

fn me<'c, 'h>(call: &'c mut Call<'_, 'h>) -> std::result::Result<&'c mut Me, Stop<'h>> {
    call.state().ok_or_else(Stop::abort)
}

/// Starts a long operation, or goes on with it.
#[inline(always)]
fn step<'h>(
    builtin: &Builtin,
    call: &mut Call<'_, 'h>,
    arguments: &[Term<'h>],
) -> std::result::Result<Term<'h>, Stop<'h>> {
    let step = match call.scope().suspended() {
        None => builtin.start(call.ops(), arguments, STEP),
        Some(state) => {
            call.scope().set_suspended(None);
            term_ops::resume(call.ops(), state, STEP)
        }
    };
    match step? {
        Step::Done(result) => Ok(result),
        Step::Paused(state) => {
            call.scope().set_suspended(Some(state));
            Err(Stop::again())
        }
    }
}
