//! `mixed`: mutable tables and immutable values that hold each other, as in a dynamic language.
//!
//! A table has two fields of any type: its hits, and a state `{count, {x, y}, peer}` whose peer is a table.
//! A step picks two anchored tables. It adds a hit to the peer of the first, sums a new list of four
//! numbers, and gives the first a new state whose peer is the second. Each fourth step then anchors a new
//! table in its place, which is its own peer. `mixed-heap` has a safepoint at each step; gc-arena at each
//! thousandth.

use std::hint::black_box;
use std::process::Command;
use std::time::Duration;

use bench::{Outcome, timed};
use gc_arena::lock::Lock;
use gc_arena::metrics::Pacing;
use gc_arena::{Arena, Collect, Gc, Mutation, Rootable};
use mixed_heap::runtime::{Result, Runtime, Term};
use mixed_heap::{Field, Handle, MixedHeap, Objects, impl_trace};

use crate::{Contender, ROOMY, Random};

const STEPS_IN_A_MUTATION: i64 = 1000;

pub(crate) const fn contenders<const ANCHORS: usize, const STEPS: i64>() -> [Contender; 5] {
    [
        ("mixed-heap", || timed(|| mixed(ANCHORS, STEPS).unwrap())),
        ("gc-arena", || timed(|| arena(ANCHORS, STEPS, Pacing::DEFAULT))),
        ("gc-arena-roomy", || timed(|| arena(ANCHORS, STEPS, ROOMY))),
        ("lua", || lua(ANCHORS, STEPS, "incremental")),
        ("lua-generational", || lua(ANCHORS, STEPS, "generational")),
    ]
}

struct Table {
    hits: Field,
    state: Field,
}
impl_trace!(struct Table { hits, state });

fn new_table(objects: &mut Objects<'_>, number: i64) -> Result<Handle<Table>> {
    let (hits, state) = (objects.field(0)?, objects.field(Term::NIL)?);
    let table = objects.alloc(Table { hits, state })?;
    objects.store(state, (0, (number, 1), table))?;
    Ok(table)
}

fn mixed(anchors: usize, steps: i64) -> Result<i64> {
    let mut heap = MixedHeap::new(Runtime::new(Default::default())?.spawn()?)?;
    let anchor = |number| heap.enter(|_, objects| new_table(objects, number));
    let mut anchors: Vec<_> = (0..anchors as i64).map(anchor).collect::<Result<_>>()?;
    let (mut random, mut checksum) = (Random(1), 0);
    for step in 0..steps {
        heap.enter(|scope, objects| -> Result<()> {
            let at = random.below(anchors.len());
            let (table, other) = (anchors[at], anchors[random.below(anchors.len())]);
            let state = objects.get(table)?.state;
            let (count, (x, y), peer): (i64, (i64, i64), Term<'_>) = objects.load(state)?.to()?;
            let peer = objects.get(objects.handle::<Table>(peer)?)?.hits;
            let hits = objects.load(peer)?.to::<i64>()? + 1;
            objects.store(peer, hits)?;
            let (mut list, mut sum) = (black_box(scope.term([count, x, y, hits])?), 0);
            while let Some((head, tail)) = list.as_cons() {
                (sum, list) = (sum + head.to::<i64>()?, tail);
            }
            checksum += sum;
            objects.store(state, (count + 1, (y, sum & 0xffff), other))?;
            if step % 4 == 0 {
                anchors[at] = new_table(objects, sum & 0xffff)?;
            }
            Ok(())
        })?;
        heap.safepoint(&anchors);
    }
    Ok(checksum)
}

/// Each size of tuple has a variant, so that it is one allocation with no length to check.
#[derive(Clone, Copy, Collect)]
#[collect(no_drop)]
enum Value<'gc> {
    Nil,
    Integer(i64),
    Pair(Gc<'gc, (Value<'gc>, Value<'gc>)>),
    Triple(Gc<'gc, (Value<'gc>, Value<'gc>, Value<'gc>)>),
    Table(Gc<'gc, Lock<ArenaTable<'gc>>>),
}

#[derive(Clone, Copy, Collect)]
#[collect(no_drop)]
struct ArenaTable<'gc> {
    hits: Value<'gc>,
    state: Value<'gc>,
}

type TableRef<'gc> = Gc<'gc, Lock<ArenaTable<'gc>>>;

impl Value<'_> {
    fn integer(self) -> i64 {
        if let Value::Integer(integer) = self { integer } else { panic!("expected an integer") }
    }
}

fn set_state<'gc>(
    heap: &Mutation<'gc>,
    table: TableRef<'gc>,
    numbers: [i64; 3],
    peer: TableRef<'gc>,
) {
    let [count, x, y] = numbers.map(Value::Integer);
    let state = Value::Triple(Gc::new(
        heap,
        (count, Value::Pair(Gc::new(heap, (x, y))), Value::Table(peer)),
    ));
    table.set(heap, ArenaTable { state, ..table.get() });
}

fn new_arena_table<'gc>(heap: &Mutation<'gc>, number: i64) -> TableRef<'gc> {
    let table = Gc::new(heap, Lock::new(ArenaTable { hits: Value::Integer(0), state: Value::Nil }));
    set_state(heap, table, [0, number, 1], table);
    table
}

fn arena(anchors: usize, steps: i64, pacing: Pacing) -> i64 {
    let mut arena = Arena::<Rootable![Vec<TableRef<'_>>]>::new(|heap| {
        (0..anchors as i64).map(|number| new_arena_table(heap, number)).collect()
    });
    arena.metrics().set_pacing(pacing);
    let (mut random, mut checksum) = (Random(1), 0);
    for start in (0..steps).step_by(STEPS_IN_A_MUTATION as usize) {
        arena.mutate_root(|heap, anchors| {
            for step in start..start + STEPS_IN_A_MUTATION {
                let at = random.below(anchors.len());
                let (table, other) = (anchors[at], anchors[random.below(anchors.len())]);
                let Value::Triple(state) = table.get().state else { panic!("expected a state") };
                let (count, Value::Pair(pair), Value::Table(peer)) = *state else {
                    panic!("expected a state")
                };
                let (count, x, y) = (count.integer(), pair.0.integer(), pair.1.integer());
                let hits = peer.get().hits.integer() + 1;
                peer.set(heap, ArenaTable { hits: Value::Integer(hits), ..peer.get() });
                let cons = |tail, head| Value::Pair(Gc::new(heap, (Value::Integer(head), tail)));
                let (mut list, mut sum) =
                    (black_box([hits, y, x, count].into_iter().fold(Value::Nil, cons)), 0);
                while let Value::Pair(cons) = list {
                    (sum, list) = (sum + cons.0.integer(), cons.1);
                }
                checksum += sum;
                set_state(heap, table, [count + 1, y, sum & 0xffff], other);
                if step % 4 == 0 {
                    anchors[at] = new_arena_table(heap, sum & 0xffff);
                }
            }
        });
        arena.collect_debt();
    }
    checksum
}

/// The time includes Lua's interpreter, which the others have no counterpart of.
fn lua(anchors: usize, steps: i64, mode: &str) -> Outcome {
    let program = format!("arg = {{{anchors}, {steps}, '{mode}'}}\n{}", include_str!("mixed.lua"));
    let output =
        Command::new("lua5.4").args(["-e", &program]).output().expect("lua5.4 is on the path");
    let text = String::from_utf8_lossy(&output.stdout);
    let (checksum, seconds) = text.trim().split_once('\t').unwrap_or_else(|| panic!("{output:?}"));
    Outcome {
        checksum: checksum.parse().unwrap(),
        elapsed: Duration::from_secs_f64(seconds.parse().unwrap()),
    }
}
