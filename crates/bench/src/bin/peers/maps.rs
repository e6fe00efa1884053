//! The map workloads, on the persistent maps of imbl and rpds.

use std::hash::Hash;
use std::hint::black_box;
use std::iter::successors;
use std::rc::Rc;

use bench::{Outcome, timed, timed_then};
use imbl::shared_ptr::RcK;
use rpds::RedBlackTreeMap;

type Ordered<K> = imbl::GenericOrdMap<K, i64, RcK>;
type Hashed<K> = imbl::GenericHashMap<K, i64, hashbrown::DefaultHashBuilder, RcK>;

const MILLION: usize = 1_000_000;

/// A full-period generator modulo 2^30, so that no key repeats.
fn keys(count: usize) -> impl Iterator<Item = i64> {
    successors(Some(1), |key| Some((key * 1_664_525 + 1_013_904_223) & 0x3fff_ffff))
        .skip(1)
        .take(count)
}

fn ordered<K: Ord + Clone>(keys: impl IntoIterator<Item = K>) -> Ordered<K> {
    keys.into_iter().zip(1i64..).collect()
}

fn hashed<K: Hash + Eq + Clone>(keys: impl IntoIterator<Item = K>) -> Hashed<K> {
    keys.into_iter().zip(1i64..).collect()
}

/// Each insertion makes a new map while the old one is still valid.
pub(crate) fn insert_ordered() -> Outcome {
    let build =
        || keys(MILLION).zip(1..).fold(Ordered::new(), |map, (key, value)| map.update(key, value));
    timed_then(build, |map| map.len() as i64 + map.values().sum::<i64>())
}

pub(crate) fn insert_red_black() -> Outcome {
    let build = || {
        keys(MILLION)
            .zip(1..)
            .fold(RedBlackTreeMap::new(), |map, (key, value)| map.insert(key, value))
    };
    timed_then(build, |map| map.size() as i64 + map.values().sum::<i64>())
}

pub(crate) fn integers_ordered() -> Outcome {
    let map = ordered(keys(MILLION));
    timed(|| keys(MILLION).map(|key| map[&key]).sum())
}

pub(crate) fn integers_hashed() -> Outcome {
    let map = hashed(keys(MILLION));
    timed(|| keys(MILLION).map(|key| map[&key]).sum())
}

/// Looks up every probe, `rounds` times. The probes equal the map's keys, but are separate copies.
fn lookups<K>(rounds: usize, probes: &[K], get: impl Fn(&K) -> i64) -> Outcome {
    timed(|| (0..rounds).map(|_| black_box(probes).iter().map(&get).sum::<i64>()).sum())
}

fn binary_keys() -> Vec<Rc<[u8]>> {
    keys(100_000)
        .map(|key| [key.to_be_bytes(), (key * 31).to_be_bytes()].as_flattened().into())
        .collect()
}

pub(crate) fn binaries_ordered() -> Outcome {
    let map = ordered(binary_keys());
    lookups(10, &binary_keys(), |key| map[key])
}

pub(crate) fn binaries_hashed() -> Outcome {
    let map = hashed(binary_keys());
    lookups(10, &binary_keys(), |key| map[key])
}

/// An interned name is its number, and a hash map never needs its spelling.
pub(crate) fn atoms_hashed() -> Outcome {
    let atoms: Vec<u32> = (0..200).collect();
    let map = hashed(atoms.clone());
    lookups(150_000, &atoms, |atom| map[atom])
}

/// Each round walks the old map and updates a clone of it in place.
pub(crate) fn fold_update() -> Outcome {
    let map = ordered(keys(100_000));
    let round = |old: Ordered<i64>, _| {
        let mut new = old.clone();
        for (&key, value) in &old {
            new.insert(key, value + 1);
        }
        new
    };
    timed_then(|| (0..20).fold(map, round), |map| map.values().sum())
}
