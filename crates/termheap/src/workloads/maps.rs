//! The `map-*` workloads. All updates are persistent, except that `map-fold-update` uses a builder.

use runtime::{Error, Heap, Map, ParkedMapBuilder, Process, Result, Runtime, Term};

use super::steps::{Step, clear, count_down, restore, save, steps};
use super::{Outcome, Scale, timed};

/// A full-period generator modulo 2^30, so that no key repeats.
struct Keys(i64);

impl Keys {
    const START: Keys = Keys(1);

    #[inline]
    fn next(&mut self) -> i64 {
        self.0 = (self.0 * 1_664_525 + 1_013_904_223) & 0x3fff_ffff;
        self.0
    }
}

/// `#{Key := Value} = Map`, for an integer value.
#[inline(always)]
fn value(map: Term<'_>, key: Term<'_>) -> Result<i64> {
    map.to::<Map<'_>>()?.get(key)?.ok_or(Error::NoSuchKey)?.to()
}

/// A map from the first `count` keys to 1, 2, 3 and so on, built one insertion at a time.
fn integer_map(process: &mut Process, count: i64) -> Result<()> {
    let mut keys = Keys::START;
    process.enter(|scope| scope.registers().set(0, scope.map(&[])?.into()))?;
    count_down(process, count, |scope, [map], left| {
        *map = map.to::<Map<'_>>()?.insert(scope, keys.next(), count - left + 1)?.into();
        Ok(())
    })
}

/// The number of entries, and the sum of the values.
fn size_and_sum(process: &mut Process) -> Result<(i64, i64)> {
    process.enter(|scope| {
        let map: Map<'_> = scope.registers().get(0)?.to()?;
        Ok((map.len() as i64, map.iter().map(|(_, value)| value.to::<i64>()).sum::<Result<_>>()?))
    })
}

pub(super) fn insert(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (process, count) = (&mut runtime.spawn()?, scale.size(1_000_000));
    let outcome = timed(count, || integer_map(process, count).map(|()| 0))?;
    let (size, sum) = size_and_sum(process)?;
    Ok(Outcome { checksum: size + sum, ..outcome })
}

pub(super) fn lookup_integers(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (process, count) = (&mut runtime.spawn()?, scale.size(1_000_000));
    integer_map(process, count)?;
    process.collect()?;
    timed(count, || {
        let (mut keys, mut total) = (Keys::START, 0);
        count_down(process, count, |scope, [map], _| {
            total += value(*map, scope.integer(keys.next())?)?;
            Ok(())
        })?;
        Ok(total)
    })
}

pub(super) fn lookup_binaries(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    lookup(runtime, scale.rounds(10), scale.size(100_000), |heap, key| {
        heap.binary([key.to_be_bytes(), (key * 31).to_be_bytes()].as_flattened())
    })
}

pub(super) fn lookup_atoms(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    lookup(runtime, scale.rounds(150_000), scale.size(200), |heap, key| {
        heap.atom(&format!("key_{key}"))
    })
}

/// Looks up each key of a map, `rounds` times. The probes equal the map's keys, but are separate copies.
fn lookup(
    runtime: &Runtime,
    rounds: i64,
    count: i64,
    make_key: for<'h> fn(&Heap<'h>, i64) -> Result<Term<'h>>,
) -> Result<Outcome> {
    let process = &mut runtime.spawn()?;
    process.enter(|scope| {
        let make_keys = || {
            let mut keys = Keys::START;
            (0..count as usize).map(move |_| make_key(scope, keys.next()))
        };
        let map = scope.map_from_iter(make_keys().zip(1..count as usize + 1))?;
        scope.stack().push([map.into(), scope.list_from_iter(make_keys())?], [])
    })?;
    process.collect()?;
    timed(rounds * count, || {
        let mut total = 0;
        for _ in 0..rounds {
            process.enter(|scope| {
                scope.stack().top::<2, 0>().map(|(terms, [])| scope.registers().store(terms))
            })?;
            steps(process, |_, [map, probes]| {
                let Some((key, rest)) = probes.as_cons() else { return Ok(Step::Done) };
                (*probes, total) = (rest, total + value(*map, key)?);
                Ok(Step::Again)
            })?;
        }
        Ok(total)
    })
}

/// A map of eight atoms, used as a struct: each step reads three fields and updates two.
pub(super) fn small(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (process, ticks) = (&mut runtime.spawn()?, scale.size(20_000_000));
    let (count, step, total) =
        (runtime.atom("count")?, runtime.atom("step")?, runtime.atom("total")?);
    process.enter(|scope| {
        let names = ["id", "name", "status", "count", "owner", "step", "total", "updated"];
        let fields = names.map(|name| scope.atom(name)).into_iter().zip([1, 2, 3, 0, 5, 3, 0, 8]);
        scope.registers().set(0, scope.map_from_iter(fields)?.into())
    })?;
    timed(ticks, || {
        count_down(process, ticks, |scope, [state], _| {
            let (count, step, total) = (scope.term(count)?, scope.term(step)?, scope.term(total)?);
            let new_count = scope.integer(value(*state, count)? + 1)?;
            let new_total = scope.integer(value(*state, total)? + value(*state, step)?)?;
            *state = state
                .to::<Map<'_>>()?
                .update_many(scope, &[[count, new_count], [total, new_total]])?
                .into();
            Ok(())
        })?;
        process.enter(|scope| {
            let state = scope.registers().get(0)?;
            Ok(value(state, scope.term(count)?)? + value(state, scope.term(total)?)?)
        })
    })
}

pub(super) fn fold_update(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (process, rounds, count) = (&mut runtime.spawn()?, scale.rounds(20), scale.size(100_000));
    integer_map(process, count)?;
    process.collect()?;
    let outcome =
        timed(rounds * count, || (0..rounds).try_for_each(|_| increment_all(process)).map(|()| 0))?;
    Ok(Outcome { checksum: size_and_sum(process)?.1, ..outcome })
}

/// Folds over a map, and updates each key in a builder that starts as the same map.
///
/// Across a collection the old map is on the stack, the builder is parked, and the fold is a position.
fn increment_all(process: &mut Process) -> Result<()> {
    let (mut position, mut parked) = (0, None::<ParkedMapBuilder>);
    save(process)?;
    clear(process);
    loop {
        parked = process.enter(|scope| -> Result<_> {
            let old: Map<'_> = scope.stack().get(0)?.to()?;
            let mut new = match parked {
                Some(parked) => parked.resume(scope)?,
                None => old.builder(scope),
            };
            for (key, value) in old.iter_at(position..) {
                new.update(key, value.to::<i64>()? + 1)?;
                position += 1;
                if scope.wants_collection() {
                    return Ok(Some(new.park(scope)?));
                }
            }
            scope.stack().set(0, new.finish()?.into())?;
            Ok(None)
        })?;
        process.safepoint();
        if parked.is_none() {
            return restore(process);
        }
    }
}
