//! `list-churn` and `tuple-floats`.

use runtime::{Process, Result, Runtime, Term};

use super::steps::{Step, clear, count_down, restore, save, steps};
use super::{Outcome, Scale, timed};

/// Builds a list, maps it by body recursion, reverses it and sums it.
pub(super) fn churn(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (process, rounds, length) = (&mut runtime.spawn()?, scale.rounds(300_000), scale.size(100));
    timed(rounds * length, || {
        (1..=rounds).rev().try_fold(0, |total, base| {
            build(process, base, length)?;
            double(process)?;
            reverse(process)?;
            Ok(total + sum(process)?)
        })
    })
}

/// `[base + 1, ..., base + length]`.
fn build(process: &mut Process, base: i64, length: i64) -> Result<()> {
    clear(process);
    count_down(process, length, |scope, [list], index| {
        *list = scope.cons(scope.integer(base + index)?, *list)?;
        Ok(())
    })
}

/// `[2 * X + 1 | double(Xs)]`: a frame for each element on the way down, and a cell for each on the way up.
fn double(process: &mut Process) -> Result<()> {
    let mut frames = 0;
    steps(process, |scope, [list]| {
        let Some((head, tail)) = list.as_cons() else { return Ok(Step::Done) };
        scope.stack().push([scope.integer(2 * head.to::<i64>()? + 1)?], [])?;
        (*list, frames) = (tail, frames + 1);
        Ok(Step::Again)
    })?;
    count_down(process, frames, |scope, [list], _| {
        let ([head], []) = scope.stack().pop()?;
        *list = scope.cons(head, *list)?;
        Ok(())
    })
}

fn reverse(process: &mut Process) -> Result<()> {
    process.enter(|scope| scope.registers().set(1, Term::NIL))?;
    steps(process, |scope, [list, reversed]| {
        let Some((head, tail)) = list.as_cons() else {
            *list = *reversed;
            return Ok(Step::Done);
        };
        (*list, *reversed) = (tail, scope.cons(head, *reversed)?);
        Ok(Step::Again)
    })
}

fn sum(process: &mut Process) -> Result<i64> {
    let mut total = 0;
    steps(process, |_, [list]| {
        let Some((head, tail)) = list.as_cons() else { return Ok(Step::Done) };
        (*list, total) = (tail, total + head.to::<i64>()?);
        Ok(Step::Again)
    })?;
    Ok(total)
}

/// Builds a list of pairs, walks it, sweeps the heap and walks it again.
pub(super) fn tuple_floats(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (process, rounds, length) = (&mut runtime.spawn()?, scale.rounds(50), scale.size(100_000));
    timed(rounds * length, || {
        (0..rounds).try_fold(0, |total, _| {
            pairs(process, length)?;
            save(process)?;
            let first = walk(process)?;
            process.collect()?;
            restore(process)?;
            Ok(total + first + walk(process)?)
        })
    })
}

/// `[{I, I * 0.5} || I <- 1..length]`.
pub(super) fn pairs(process: &mut Process, length: i64) -> Result<()> {
    clear(process);
    count_down(process, length, |scope, [list], index| {
        *list = scope.cons(scope.term((index, index as f64 * 0.5))?, *list)?;
        Ok(())
    })
}

/// Sums both sides of [`pairs`]. As on BEAM, the sum of the floats is a term, allocated at each step.
pub(super) fn walk(process: &mut Process) -> Result<i64> {
    let mut total = 0;
    process.enter(|scope| scope.registers().set(1, scope.float(0.0)?))?;
    steps(process, |scope, [list, floats]| {
        let so_far: f64 = floats.to()?;
        let Some((pair, tail)) = list.as_cons() else {
            total += so_far as i64;
            return Ok(Step::Done);
        };
        let (integer, float): (i64, f64) = pair.to()?;
        (*list, *floats, total) = (tail, scope.float(so_far + float)?, total + integer);
        Ok(Step::Again)
    })?;
    Ok(total)
}
