//! The group `maps`: shapes, and lookups in a map that grew a key at a time. See `matrix_maps.erl`.

use anyhow::Result;
use runtime::{Error, Map, MapShape, Scope, Term};

use crate::cell::{Cell, Job};
use crate::inputs::{Inputs, KINDS, shuffled};
use crate::loops::{fold, holding, sum};
use crate::terms::cell;

/// The maps that one pass makes.
const MAPS: usize = 1000;

pub(crate) fn cells() -> Vec<Cell> {
    let mut cells = vec![
        Cell::new("shape-build", "atom", 6, shape_build::<6>),
        Cell::new("shape-build", "atom", 20, shape_build::<20>),
        Cell::new("shape-update", "atom", 6, shape_update::<6>),
        Cell::new("shape-update", "atom", 20, shape_update::<20>),
    ];
    for size in [1000, 100_000] {
        cells.extend(KINDS.map(|kind| cell("lookup-grown", lookup_grown, kind, size)));
    }
    cells
}

/// The keys are the first letters. The inputs are a map of the shape and a list of integers.
fn with_shape<const N: usize>(inputs: &Inputs) -> Result<(runtime::Process, MapShape)> {
    let prepare = |scope: &Scope<'_>| {
        let letters = ('a'..).take(N).map(|letter| scope.atom(&letter.to_string()));
        scope.map_shape(&letters.collect::<runtime::Result<Vec<_>>>()?)
    };
    let shape = inputs.runtime.spawn()?.enter(|scope| prepare(scope))?;
    let process = holding(inputs, |scope| {
        Ok([
            scope.shaped_map(&shape, &[Term::NIL; N])?.into(),
            inputs.list(scope, "small", 0..MAPS)?,
        ])
    })?;
    Ok((process, shape))
}

fn shape_build<const N: usize>(inputs: &Inputs) -> Result<Job> {
    let (process, shape) = with_shape::<N>(inputs)?;
    Job::new(process, move |process| {
        fold(process, [0, 1], |scope, map, value| {
            *map = scope.shaped_map(&shape, &[value; N])?.into();
            Ok(())
        })
    })
}

fn shape_update<const N: usize>(inputs: &Inputs) -> Result<Job> {
    let (process, shape) = with_shape::<N>(inputs)?;
    Job::new(process, move |process| {
        fold(process, [0, 1], |scope, map, value| {
            *map = map
                .to::<Map<'_>>()?
                .update_fields(scope, &shape, &[(1, value), (4, value)])?
                .into();
            Ok(())
        })
    })
}

fn lookup_grown(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    let process = holding(inputs, |scope| {
        let mut builder = scope.map(&[])?.builder(scope);
        for index in 0..size {
            builder.insert(inputs.term(scope, kind, index)?, index)?;
        }
        Ok([
            builder.finish().map_err(Error::from)?.into(),
            inputs.list(scope, kind, shuffled(size))?,
        ])
    })?;
    Job::new(process, |process| {
        sum(process, [0, 1], |_, map, key| {
            map.to::<Map<'_>>()?.get(key)?.ok_or(Error::NoSuchKey)?.to()
        })
    })
}
