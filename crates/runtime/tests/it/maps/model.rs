//! Random changes against a `BTreeMap`, with every kind of key and collections between them.

use std::collections::BTreeMap;

use quickcheck::{Arbitrary, Gen};
use runtime::{ExternalId, FunDefinition, Map, Port, RecordDefinition, Result, Runtime};
use runtime::{Process, Root, RuntimeOptions, Scope, Term, raw};
use testkit::{below, check};

use crate::support::with_runtime;

const KINDS: usize = 18;
const EACH: usize = 24;

/// Keys by their place in key order, and their values.
type Model = BTreeMap<usize, i64>;

/// Makes key number `n` afresh. The keys ascend with their numbers.
struct Keys {
    fun: FunDefinition,
    record: RecordDefinition,
    ports: Vec<Port>,
}

impl Keys {
    fn new(runtime: &Runtime) -> Result<Keys> {
        let name = runtime.atom("name")?;
        Ok(Keys {
            fun: runtime.define_fun(name, name, 0, 1, 0)?,
            record: runtime.define_record(name, name, true, &[name])?,
            ports: (0..EACH).map(|_| runtime.new_port()).collect::<Result<_>>()?,
        })
    }

    fn get<'h>(&self, scope: &Scope<'h>, number: usize) -> Result<Term<'h>> {
        let n = (number % EACH) as u8;
        match number / EACH {
            0 => scope.term(i128::from(n) - (1 << 100)),
            1 => scope.term(i32::from(n) - 10),
            2 => scope.term(i128::from(n) + (1 << 100)),
            3 => scope.float(f64::from(n) - 10.0),
            4 => scope.atom(&format!("a{n:02}")),
            5 => scope.atom(&format!("with_a_long_prefix_{n:02}")),
            6 => scope.reference_from_number(n.into()),
            7 => scope.fun(self.fun, &[n.into()]),
            8 => scope.term(self.ports[usize::from(n)]),
            9 => scope.external(
                scope.atom("far@away")?,
                1,
                ExternalId::Pid { id: n.into(), serial: 0 },
            ),
            10 if n == 0 => Ok(Term::EMPTY_TUPLE),
            10 => scope.term((1.5, n)),
            11 => scope.record(self.record, &[n.into()]),
            12 => scope.term(scope.map_from_iter([(0, n)])),
            13 => scope.term(scope.map_from_iter((0..33).map(|key| (key, n)))),
            14 => scope.list_from_iter(0..n),
            15 => scope.binary(&[0, n]),
            16 => scope.binary(&[[1; 70].as_slice(), &[n]].concat()),
            _ => scope.slice_bits(scope.binary(&[255; 80])?, 3, 500 + usize::from(n)),
        }
    }

    /// Values are boxed, so that a missed young pointer shows.
    fn entry<'h>(&self, scope: &Scope<'h>, (number, value): (usize, i64)) -> Result<[Term<'h>; 2]> {
        Ok([self.get(scope, number)?, scope.term((value,))?])
    }

    fn map<'h>(&self, scope: &Scope<'h>, entries: &[(usize, i64)]) -> Result<Map<'h>> {
        let entries = entries.iter().map(|&entry| self.entry(scope, entry));
        scope.map(&entries.collect::<Result<Vec<_>>>()?)
    }

    fn check(&self, scope: &Scope<'_>, root: &Root, model: &Model) -> Result<()> {
        let map: Map = scope.get(root)?.to()?;
        assert_eq!(map.len(), model.len());
        for (at, (found, (&number, &value))) in map.iter().zip(model).enumerate() {
            let [key, value] = self.entry(scope, (number, value))?;
            assert_eq!(found, (key, value));
            assert_eq!((map.get(key)?, map.position(key)?), (Some(value), Ok(at)));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Persistent,
    Owned,
    Builder,
    Merge,
    UpdateMany,
}

/// Changes made in one way: a key, and whether to remove it.
#[derive(Clone, Debug)]
struct Batch {
    way: Way,
    changes: Vec<(usize, bool)>,
    /// Two bits for each gap between steps, which choose a collection.
    collections: u64,
}

impl Arbitrary for Batch {
    fn arbitrary(g: &mut Gen) -> Batch {
        let way =
            [Way::Persistent, Way::Owned, Way::Builder, Way::Merge, Way::UpdateMany][below(g, 5)];
        let (len, removals) = (below(g, 40), below(g, 5));
        let changes = (0..len).map(|_| (below(g, KINDS * EACH), below(g, 4) < removals)).collect();
        Batch {
            way,
            changes,
            collections: (below(g, 1 << 30) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15),
        }
    }
}

impl Batch {
    fn pause(&self, process: &mut Process, step: usize) {
        match self.collections.rotate_left(4 * step as u32) % 16 {
            0 => process.enter(|scope| scope.request_full_sweep()),
            1..4 => process.enter(|scope| scope.request_collection()),
            _ => {}
        }
        process.safepoint();
    }

    /// Applies the batch to the map in `root`, storing `value`.
    fn run(
        &self,
        process: &mut Process,
        keys: &Keys,
        root: &Root,
        model: &mut Model,
        value: i64,
    ) -> Result<()> {
        if let Way::Merge | Way::UpdateMany = self.way {
            let wanted = |number: &usize| self.way == Way::Merge || model.contains_key(number);
            let numbers = self.changes.iter().map(|change| change.0).filter(wanted);
            let entries: Vec<_> = numbers.map(|number| (number, value)).collect();
            model.extend(entries.iter().copied());
            return process.enter(|scope| {
                let (map, other) = (scope.get(root)?.to::<Map>()?, keys.map(scope, &entries)?);
                let pairs: Vec<_> = other.iter().rev().map(<[Term; 2]>::from).collect();
                let merge = self.way == Way::Merge;
                scope.set(
                    root,
                    if merge { map.merge(scope, other) } else { map.update_many(scope, &pairs) },
                )
            });
        }
        let mut parked = None;
        for (step, &(number, remove)) in self.changes.iter().enumerate() {
            let old = if remove { model.remove(&number) } else { model.insert(number, value) };
            process.enter(|scope| {
                let (map, [key, value]) =
                    (scope.get(root)?.to::<Map>()?, keys.entry(scope, (number, value))?);
                let changed = match self.way {
                    Way::Builder => {
                        let mut builder = match parked.take() {
                            None => map.builder(scope),
                            Some(parked) => runtime::ParkedMapBuilder::resume(parked, scope)?,
                        };
                        let was = if remove {
                            builder.remove(key)?
                        } else {
                            builder.insert(key, value)?
                        };
                        assert_eq!(was.map(Term::to).transpose()?, old.map(|old| (old,)));
                        assert_eq!(
                            (builder.len(), builder.get(key)?),
                            (model.len(), (!remove).then_some(value))
                        );
                        if step + 1 < self.changes.len() {
                            parked = Some(builder.park(scope)?);
                            return Ok(());
                        }
                        Ok(builder.finish()?)
                    }
                    // SAFETY: only `root` holds the map, and it gets the result.
                    Way::Owned => unsafe {
                        match (remove, old) {
                            (true, _) => raw::remove_owned(scope, map, key),
                            (false, None) => raw::insert_owned(scope, map, key, value),
                            (false, Some(_)) => raw::update_owned(scope, map, key, value),
                        }
                    },
                    _ if remove => map.remove(scope, key),
                    _ if old.is_some() => map.update(scope, key, value),
                    _ => map.insert(scope, key, value),
                };
                scope.set(root, changed)
            })?;
            self.pause(process, step);
        }
        Ok(())
    }
}

#[test]
fn maps_match_the_model_and_older_versions_never_change() {
    fn property(shape: u8, mut batches: Vec<Batch>) {
        // Few keys make a map that crosses between the two forms, and many one of three levels.
        let (every, filled) = [(7, 2), (7, 1), (1, 1), (1, 9)][usize::from(shape % 4)];
        for change in batches.iter_mut().flat_map(|batch| &mut batch.changes) {
            change.0 -= change.0 % every;
        }
        with_runtime(RuntimeOptions::default(), |runtime| {
            let (mut process, keys) = (runtime.spawn()?, Keys::new(runtime)?);
            let start: Vec<_> =
                (0..KINDS * EACH).step_by(every * filled).map(|n| (n, 0)).rev().collect();
            let root = process.enter(|scope| scope.root(keys.map(scope, &start)))?;
            let mut model = Model::from_iter(start);
            let mut versions = Vec::new();
            for (value, batch) in (1..).zip(&batches) {
                // An owned update may consume the map itself, so this keeps one that shares its nodes.
                let version = process.enter(|scope| {
                    let map: Map = scope.get(&root)?.to()?;
                    scope.root(map.merge(scope, scope.map(&[])?))
                })?;
                versions.push((version, model.clone()));
                batch.run(&mut process, &keys, &root, &mut model, value)?;
                batch.pause(&mut process, 63);
            }
            process.verify()?;
            versions.push((root, model));
            for (root, model) in &versions {
                process.enter(|scope| keys.check(scope, root, model))?;
                process.safepoint();
            }
            Ok(())
        });
    }
    check(40, 14, property as fn(_, _));
}
