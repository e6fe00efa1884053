//! The group `terms`: each operation on each kind and size of term. `matrix_terms.erl` defines the work.

use std::hash::BuildHasher;

use anyhow::{Context, Result};
use runtime::{Error, Map, Process, Term};
use term_codec::etf::{Decoder, Encoder};

use crate::cell::{Cell, Job};
use crate::inputs::{Inputs, KINDS, shuffled};
use crate::loops::{call, fold, give, holding, sum};

pub(crate) type Operation = fn(&Inputs, &str, usize) -> Result<Job>;

const OPERATIONS: [(&str, Operation); 15] = [
    ("lookup-hit", lookup_hit),
    ("lookup-miss", lookup_miss),
    ("insert", insert),
    ("update", update),
    ("remove", remove),
    ("build", build),
    ("merge", merge),
    ("iterate", iterate),
    ("equal", equal),
    ("compare", compare),
    ("hash", hash),
    ("send", send),
    ("encode", encode),
    ("decode", decode),
    ("dictionary", dictionary),
];

const SIZES: [usize; 4] = [6, 32, 1000, 100_000];

const BATCH_TERMS: usize = 3000;

pub(crate) fn cells() -> Vec<Cell> {
    let kinds = |(name, operation)| {
        KINDS.into_iter().flat_map(move |kind| SIZES.map(|size| cell(name, operation, kind, size)))
    };
    OPERATIONS.into_iter().flat_map(kinds).collect()
}

pub(crate) fn cell(name: &str, operation: Operation, kind: &'static str, size: usize) -> Cell {
    Cell::new(name, kind, size, move |inputs| operation(inputs, kind, size))
}

/// A map of `size` keys, and a list of copies of the keys numbered `probes`.
fn map_and_probes(
    inputs: &Inputs,
    kind: &str,
    size: usize,
    probes: impl Iterator<Item = usize>,
) -> Result<Process> {
    holding(inputs, |scope| {
        Ok([inputs.map(scope, kind, 0..size)?, inputs.list(scope, kind, probes)?])
    })
}

/// A list of `size` terms, and one of copies of the terms numbered `others`.
fn two_lists(
    inputs: &Inputs,
    kind: &str,
    size: usize,
    others: impl Iterator<Item = usize>,
) -> Result<Process> {
    holding(inputs, |scope| {
        Ok([inputs.list(scope, kind, 0..size)?, inputs.list(scope, kind, others)?])
    })
}

fn one_list(inputs: &Inputs, kind: &str, size: usize) -> Result<Process> {
    holding(inputs, |scope| Ok([inputs.list(scope, kind, 0..size)?]))
}

pub(crate) fn lookup_hit(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(map_and_probes(inputs, kind, size, shuffled(size))?, |process| {
        sum(process, [0, 1], |_, map, key| {
            map.to::<Map<'_>>()?.get(key)?.ok_or(Error::NoSuchKey)?.to()
        })
    })
}

fn lookup_miss(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(map_and_probes(inputs, kind, size, size..2 * size)?, |process| {
        sum(process, [0, 1], |_, map, key| Ok(map.to::<Map<'_>>()?.get(key)?.is_none().into()))
    })
}

pub(crate) fn insert(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(map_and_probes(inputs, kind, 0, 0..size)?, |process| {
        let mut value = 0;
        fold(process, [0, 1], |scope, map, key| {
            value += 1;
            *map = map.to::<Map<'_>>()?.insert(scope, key, value)?.into();
            Ok(())
        })
    })
}

fn update(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(map_and_probes(inputs, kind, size, shuffled(size))?, |process| {
        let mut value = 0;
        fold(process, [0, 1], |scope, map, key| {
            value -= 1;
            *map = map.to::<Map<'_>>()?.update(scope, key, value)?.into();
            Ok(())
        })
    })
}

/// It leaves one key, so that the result shows which have gone.
fn remove(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(map_and_probes(inputs, kind, size, shuffled(size).skip(1))?, |process| {
        fold(process, [0, 1], |scope, map, key| {
            *map = map.to::<Map<'_>>()?.remove(scope, key)?.into();
            Ok(())
        })
    })
}

pub(crate) fn build(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(holding(inputs, |scope| Ok([inputs.pairs(scope, kind, 0..size)?]))?, |process| {
        call(process, |scope, [pairs]| {
            let entries = pairs.elements().map(|pair| match pair.to::<(Term<'_>, Term<'_>)>() {
                Ok((key, value)) => (Ok(key), value),
                Err(error) => (Err(error), pair),
            });
            scope.map_from_iter(entries).map(Term::from)
        })
    })
}

fn merge(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    let process = holding(inputs, |scope| {
        let overlapping = size / 2..size / 2 + size;
        Ok([inputs.map(scope, kind, 0..size)?, inputs.map(scope, kind, overlapping)?])
    })?;
    Job::new(process, |process| {
        call(process, |scope, [left, right]| {
            left.to::<Map<'_>>()?.merge(scope, right.to()?).map(Term::from)
        })
    })
}

/// Across a collection the iterator is a position.
fn iterate(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(holding(inputs, |scope| Ok([inputs.map(scope, kind, 0..size)?]))?, |process| {
        let (mut position, mut total) = (0, 0);
        while process.enter(|scope| -> runtime::Result<bool> {
            for (key, value) in scope.stack().get(0)?.to::<Map<'_>>()?.iter_at(position..) {
                std::hint::black_box(key);
                (position, total) = (position + 1, total + value.to::<i64>()?);
                if scope.wants_collection() {
                    return Ok(true);
                }
            }
            Ok(false)
        })? {
            process.safepoint();
        }
        give(process, total)
    })
}

pub(crate) fn equal(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(two_lists(inputs, kind, size, 0..size)?, |process| {
        call(process, |_, [left, right]| Ok::<_, Error>((left == right).into()))
    })
}

fn compare(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    Job::new(two_lists(inputs, kind, size, size..2 * size)?, move |process| {
        sum(process, [1, 0], |_, others, term| {
            let (other, rest) = others.as_cons().ok_or(Error::WrongLength { expected: size })?;
            *others = rest;
            Ok(term.arithmetic_cmp(other)?.is_lt().into())
        })
    })
}

/// The two sides have different functions, so the result is whether copies hash alike.
fn hash(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    let hasher = hashbrown::DefaultHashBuilder::default();
    Job::new(two_lists(inputs, kind, size, shuffled(size))?, move |process| {
        let mut hashes = [0; 2];
        for (list, all) in hashes.iter_mut().enumerate() {
            fold(process, [list, list], |_, _, term| {
                *all ^= hasher.hash_one(term);
                Ok(())
            })?;
        }
        give(process, (hashes[0] == hashes[1]).into())
    })
}

/// Sends a list to another process, which answers a batch with the last one's head. A batch has so many terms that the
/// two switches of process that it costs BEAM do not count.
fn send(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    let (batch, mut sink) = (BATCH_TERMS.div_ceil(size), inputs.runtime.spawn()?);
    Job::new(one_list(inputs, kind, size)?, move |process| {
        for _ in 0..batch {
            process.enter(|scope| scope.send_to(sink.pid(), scope.stack().get(0)?))?;
            process.safepoint();
        }
        for left in (0..batch).rev() {
            sink.enter(|scope| {
                let list = scope.mailbox().receive()?.context("no message")?;
                if left == 0 {
                    scope.send_to(process.pid(), list.elements().next().context("no head")?)?;
                }
                anyhow::Ok(())
            })?;
            sink.safepoint();
        }
        call(process, |scope, [_]| scope.mailbox().receive()?.context("no answer"))
    })
}

/// The bytes become a binary of the process. Pids and references differ, so the result is its size.
fn encode(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    let mut encoder = Encoder::new();
    Job::new(one_list(inputs, kind, size)?, move |process| {
        call(process, |scope, [list]| {
            let bits = encoder.encode_binary(scope, list)?.as_bits().context("no binary")?;
            anyhow::Ok(scope.term(bits.byte_len())?)
        })
    })
}

fn decode(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    let process = holding(inputs, |scope| {
        Ok([scope.binary(&Encoder::new().encode(scope, inputs.list(scope, kind, 0..size)?)?)?])
    })?;
    let mut decoder = Decoder::new();
    Job::new(process, move |process| {
        call(process, |scope, [binary]| {
            let bytes = binary.as_bits().and_then(|bits| bits.as_bytes());
            anyhow::Ok(decoder.decode(scope, bytes.context("no binary")?)?)
        })
    })
}

/// Puts a new value under each key and then gets each, with a copy of the keys for either.
pub(crate) fn dictionary(inputs: &Inputs, kind: &str, size: usize) -> Result<Job> {
    let mut process = two_lists(inputs, kind, size, shuffled(size))?;
    process.enter(|scope| {
        let put = |index| scope.dictionary().put(inputs.term(scope, kind, index), 0).map(drop);
        (0..size).try_for_each(put)
    })?;
    Job::new(process, |process| {
        // Counting on from a stored value makes each pass's values new.
        let mut value = process.enter(|scope| {
            let first = scope.stack().get(1)?.elements().next().ok_or(Error::NoSuchKey);
            scope.dictionary().get(first)?.ok_or(Error::NoSuchKey)?.to::<i64>()
        })?;
        fold(process, [0, 0], |scope, _, key| {
            value += 1;
            scope.dictionary().put(key, value).map(drop)
        })?;
        sum(process, [1, 1], |scope, _, key| {
            scope.dictionary().get(key)?.ok_or(Error::NoSuchKey)?.to()
        })
    })
}
