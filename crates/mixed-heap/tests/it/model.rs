//! Random programs on a mixed heap and on a plain graph, with a collection after every step. Whatever
//! the graph reaches reads as it does there, and exactly the rest is freed.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use mixed_heap::{Field, Finalisers, Handle, MixedHeap, Objects, WeakMap, impl_trace};
use quickcheck::{Arbitrary, Gen};
use runtime::{CollectionKind, ProcessOptions, Resource, Result, Root, Scope, Stress, Term};
use testkit::below;

/// Objects and resources go by their numbers. A value has its parts in common with others, as a term does.
#[derive(Clone, Debug)]
enum Value {
    Number(usize),
    Object(usize),
    Resource(usize),
    Pair(Rc<[Value; 2]>),
    Cons(Rc<[Value; 2]>),
    /// It has enough other entries to be a tree.
    Map(Rc<Value>),
}

/// Where a term can be. The first few are the roots of the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Root,
    Register,
    Stack,
    Dictionary,
    Field(usize, usize),
    /// The entry of an object in the weak map.
    Entry(usize),
}
const ROOTS: [Place; 4] = [Place::Root, Place::Register, Place::Stack, Place::Dictionary];

#[derive(Clone, Debug)]
struct Op([usize; 5]);

impl Arbitrary for Op {
    fn arbitrary(generator: &mut Gen) -> Op {
        Op([(); 5].map(|()| below(generator, 1 << 16)))
    }
}

struct Node {
    fields: [Field; 2],
    link: Option<Handle<Node>>,
}
impl_trace!(struct Node { fields, link });

#[derive(Default)]
struct Graph {
    values: BTreeMap<Place, Value>,
    links: BTreeMap<usize, usize>,
    held: Option<usize>,
}

impl Graph {
    /// The objects and the resources that are reachable.
    fn reachable(&self) -> [BTreeSet<usize>; 2] {
        let mut pending = Vec::from_iter(ROOTS.map(|root| self.values[&root].clone()));
        pending.extend(self.held.map(Value::Object));
        let [mut objects, mut resources] = [BTreeSet::new(), BTreeSet::new()];
        while let Some(value) = pending.pop() {
            match value {
                Value::Object(id) if objects.insert(id) => {
                    let places = [Place::Field(id, 0), Place::Field(id, 1), Place::Entry(id)];
                    pending
                        .extend(places.iter().filter_map(|place| self.values.get(place)).cloned());
                    pending.extend(self.links.get(&id).copied().map(Value::Object));
                }
                Value::Resource(id) => _ = resources.insert(id),
                Value::Pair(parts) | Value::Cons(parts) => pending.extend((*parts).clone()),
                Value::Map(value) => pending.push((*value).clone()),
                Value::Object(_) | Value::Number(_) => {}
            }
        }
        [objects, resources]
    }

    fn places(&self, live: &BTreeSet<usize>) -> Vec<Place> {
        let is_live = |place: &Place| !matches!(place, Place::Field(id, _) | Place::Entry(id) if !live.contains(id));
        self.values.keys().copied().filter(is_live).collect()
    }
}

impl Value {
    fn size(&self) -> usize {
        match self {
            Value::Pair(parts) | Value::Cons(parts) => 1 + parts[0].size() + parts[1].size(),
            Value::Map(value) => 1 + value.size(),
            _ => 1,
        }
    }
}

struct World {
    graph: Graph,
    root: Root,
    handles: Vec<Handle<Node>>,
    resources: Vec<Weak<usize>>,
    entries: Handle<WeakMap<Node, Field>>,
    finalisers: Handle<Finalisers<Node, usize>>,
    finalised: BTreeSet<usize>,
}

impl World {
    fn read<'h>(&self, scope: &Scope<'h>, objects: &Objects<'h>, place: Place) -> Result<Term<'h>> {
        match place {
            Place::Root => scope.get(&self.root),
            Place::Register => scope.registers().get(0),
            Place::Stack => scope.stack().get(0),
            Place::Dictionary => scope.dictionary().get(Term::NIL).map(Option::unwrap),
            Place::Field(id, at) => objects.load(objects.get(self.handles[id])?.fields[at]),
            Place::Entry(id) => {
                objects.load(*objects.get(self.entries)?.get(self.handles[id]).unwrap())
            }
        }
    }

    fn write<'h>(
        &self,
        scope: &Scope<'h>,
        objects: &mut Objects<'h>,
        place: Place,
        term: Term<'h>,
    ) -> Result<()> {
        match place {
            Place::Root => scope.set(&self.root, term),
            Place::Register => scope.registers().set(0, term),
            Place::Stack => scope.stack().set(0, term),
            Place::Dictionary => scope.dictionary().put(Term::NIL, term).map(drop),
            Place::Field(id, at) => objects.store(objects.get(self.handles[id])?.fields[at], term),
            Place::Entry(id) => {
                let field = objects.field(term)?;
                Ok(objects.get_mut(self.entries)?.insert(self.handles[id], field).map(drop)?)
            }
        }
    }

    fn matches<'h>(&self, objects: &Objects<'h>, term: Term<'h>, value: &Value) -> bool {
        let both = |terms: Option<[Term<'h>; 2]>, parts: &[Value; 2]| {
            terms.is_some_and(|terms| (0..2).all(|at| self.matches(objects, terms[at], &parts[at])))
        };
        match value {
            Value::Number(number) => term.to() == Ok(*number),
            Value::Object(id) => objects.handle(term) == Ok(self.handles[*id]),
            Value::Resource(id) => term.to().is_ok_and(|it: Resource<Arc<usize>>| **it == *id),
            Value::Pair(parts) => both(term.as_array(), parts),
            Value::Cons(parts) => both(term.as_cons().map(Into::into), parts),
            Value::Map(value) => self.matches(
                objects,
                term.as_map().unwrap().get(Term::NIL).unwrap().unwrap(),
                value,
            ),
        }
    }

    fn apply<'h>(
        &mut self,
        scope: &Scope<'h>,
        objects: &mut Objects<'h>,
        Op([kind, a, b, c, d]): Op,
    ) -> Result<()> {
        let [live, _] = self.graph.reachable();
        let (places, live) = (self.graph.places(&live), Vec::from_iter(live));
        let object = |seed: usize| live.get(seed % live.len().max(1)).copied();
        let operand = |seed: usize| {
            let place = places[seed % places.len()];
            let value = self.graph.values[&place].clone();
            if value.size() > 12 {
                Ok((Value::Number(1), Term::from(1u8)))
            } else {
                self.read(scope, objects, place).map(|term| (value, term))
            }
        };
        let ((first, left), (second, right)) = (operand(a)?, operand(b)?);
        let mut place = places[c % places.len()];
        let (value, term) = match kind % 16 {
            // The new object holds what it replaces, so that the graph grows.
            0..=4 => {
                let (id, replaced) = (self.handles.len(), self.read(scope, objects, place)?);
                let fields = [objects.field(replaced)?, objects.field(left)?];
                self.handles.push(objects.alloc(Node { fields, link: None })?);
                objects.get_mut(self.finalisers)?.watch(self.handles[id], id)?;
                let replaced = self.graph.values[&place].clone();
                self.graph
                    .values
                    .extend([(Place::Field(id, 0), replaced), (Place::Field(id, 1), first)]);
                (Value::Object(id), scope.term(self.handles[id])?)
            }
            5 | 6 => (Value::Pair([first, second].into()), scope.term((left, right))?),
            7 => (Value::Cons([first, second].into()), scope.cons(left, right)?),
            8 => {
                let others = (0..33u8).map(|key| [key.into(); 2]);
                let map = scope.map(&Vec::from_iter(others.chain([[Term::NIL, left]])))?;
                (Value::Map(first.into()), map.into())
            }
            9 => {
                let witness = Arc::new(self.resources.len());
                self.resources.push(Arc::downgrade(&witness));
                (Value::Resource(*witness), scope.term(scope.runtime().resource(witness, 0)?)?)
            }
            10 if let Some((from, to)) = object(a).zip(object(b)) => {
                objects.get_mut(self.handles[from])?.link = Some(self.handles[to]);
                self.graph.links.insert(from, to);
                return Ok(());
            }
            11 => {
                self.graph.held = object(a).filter(|_| b % 3 > 0);
                return Ok(());
            }
            12 | 13 => (first, left),
            _ => (Value::Number(a), scope.term(a)?),
        };
        if let Some(id) = object(d).filter(|_| d % 7 == 0 && kind % 16 > 4) {
            place = Place::Entry(id);
        }
        self.graph.values.insert(place, value);
        self.write(scope, objects, place, term)
    }

    fn collect_and_check(&mut self, heap: &mut MixedHeap, is_full: bool) -> Result<()> {
        let roots = (self.entries, self.finalisers, self.graph.held.map(|id| self.handles[id]));
        heap.enter(|scope, _| scope.request_collection());
        let collection =
            if is_full { heap.collect(&roots)? } else { heap.safepoint(&roots).unwrap() };
        let [live, resources] = self.graph.reachable();
        let places = self.graph.places(&live);
        heap.enter(|scope, objects| {
            for &place in &places {
                assert!(self.matches(
                    objects,
                    self.read(scope, objects, place)?,
                    &self.graph.values[&place]
                ));
            }
            while let Some(id) = objects.get_mut(self.finalisers)?.pop() {
                assert!(self.finalised.insert(id));
            }
            Result::<_>::Ok(())
        })?;
        for (id, &handle) in self.handles.iter().enumerate() {
            let is_there = heap.objects().contains(handle);
            assert_eq!(is_there, !self.finalised.contains(&id));
            assert!(is_there == live.contains(&id) || is_there && collection.objects.is_none());
        }
        if let Some(stats) = collection.objects {
            assert_eq!(stats.live_objects, 2 + live.len() + places.len() - ROOTS.len());
        }
        if collection.terms.is_some_and(|stats| stats.kind == CollectionKind::Full) {
            let kept = self.resources.iter().filter_map(Weak::upgrade).map(|id| *id);
            assert_eq!(BTreeSet::from_iter(kept), resources);
        }
        Ok(())
    }
}

fn run(ops: &[Op], options: ProcessOptions) -> Result<()> {
    let mut heap = crate::heap(options);
    let mut world = heap.enter(|scope, objects| {
        let zero = Term::from(0u8);
        scope.registers().store([zero]);
        scope.stack().push([zero], [])?;
        scope.dictionary().put(Term::NIL, zero)?;
        Result::<_>::Ok(World {
            graph: Graph {
                values: ROOTS.map(|root| (root, Value::Number(0))).into(),
                ..Graph::default()
            },
            root: scope.root(zero)?,
            handles: vec![],
            resources: vec![],
            entries: objects.weak_map()?,
            finalisers: objects.finalisers()?,
            finalised: BTreeSet::new(),
        })
    })?;
    for op in ops {
        heap.enter(|scope, objects| world.apply(scope, objects, op.clone()))?;
        world.collect_and_check(&mut heap, op.0[0] / 16 % 16 == 0)?;
    }
    world.collect_and_check(&mut heap, true)
}

#[test]
fn exactly_what_the_graph_cannot_reach_is_freed() {
    fn property(ops: Vec<Op>, stress: u8, bounded: bool) {
        let stress = [None, Some(Stress::Minor), Some(Stress::Full), Some(Stress::Alternating)]
            [usize::from(stress % 4)];
        run(&ops, ProcessOptions::default().stress(stress).bounded_pauses(bounded)).unwrap();
    }
    testkit::check(120, 120, property as fn(_, _, _));
}
