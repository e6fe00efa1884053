//! Derived conversions beside hand-written ones that have their atoms and shape prepared.
//!
//! Each row is the round whose ratio is the median: nanoseconds a conversion, and the hand-written time
//! divided by the derived. Both sides must give the same term and the same value.

use std::hint::black_box;
use std::time::Instant;

use runtime::{Atom, Error, FromTerm, Heap, IntoTerm, MapShape, Process, Result, Term, ToTerm};

const ROUNDS: usize = 41;
const BATCHES: usize = 200;
const BATCH: usize = 1000;
const WRONG: Error = Error::WrongType { expected: "another term" };

struct Prepared {
    shape: MapShape,
    tags: [Atom; 4],
}

trait ByHand: for<'h> ToTerm<'h> + for<'h> FromTerm<'h> + PartialEq {
    fn write<'h>(&self, heap: &Heap<'h>, prepared: &Prepared) -> Result<Term<'h>>;
    fn read<'h>(term: Term<'h>, heap: &Heap<'h>, prepared: &Prepared) -> Result<Self>;
}

#[derive(IntoTerm, FromTerm, PartialEq)]
struct User<Name> {
    id: u64,
    name: Name,
    age: u8,
    score: f64,
    admin: bool,
}

impl<Name: for<'h> ToTerm<'h> + for<'h> FromTerm<'h> + PartialEq> ByHand for User<Name> {
    #[inline]
    fn write<'h>(&self, heap: &Heap<'h>, prepared: &Prepared) -> Result<Term<'h>> {
        let (id, name, age) = (heap.term(self.id)?, heap.term(&self.name)?, heap.term(self.age)?);
        let values = [id, name, age, heap.term(self.score)?, heap.term(self.admin)?];
        heap.shaped_map(&prepared.shape, &values).map(Term::from)
    }

    #[inline]
    fn read<'h>(term: Term<'h>, heap: &Heap<'h>, prepared: &Prepared) -> Result<Self> {
        let map = term.as_map().ok_or(WRONG)?;
        Ok(User {
            id: map.field(heap, &prepared.shape, 0)?.ok_or(WRONG)?.to()?,
            name: map.field(heap, &prepared.shape, 1)?.ok_or(WRONG)?.to()?,
            age: map.field(heap, &prepared.shape, 2)?.ok_or(WRONG)?.to()?,
            score: map.field(heap, &prepared.shape, 3)?.ok_or(WRONG)?.to()?,
            admin: map.field(heap, &prepared.shape, 4)?.ok_or(WRONG)?.to()?,
        })
    }
}

#[derive(IntoTerm, FromTerm, PartialEq)]
#[term(record)]
struct Point(i32, i32, i32);

impl ByHand for Point {
    #[inline]
    fn write<'h>(&self, heap: &Heap<'h>, prepared: &Prepared) -> Result<Term<'h>> {
        heap.term((prepared.tags[0], self.0, self.1, self.2))
    }

    #[inline]
    fn read<'h>(term: Term<'h>, _: &Heap<'h>, prepared: &Prepared) -> Result<Self> {
        match term.as_array() {
            Some([tag, x, y, z]) if tag == prepared.tags[0] => Ok(Point(x.to()?, y.to()?, z.to()?)),
            _ => Err(WRONG),
        }
    }
}

#[derive(IntoTerm, FromTerm, PartialEq)]
enum Command {
    Stop,
    Get(u32),
    Put(u32, i64),
}

impl ByHand for Command {
    #[inline]
    fn write<'h>(&self, heap: &Heap<'h>, prepared: &Prepared) -> Result<Term<'h>> {
        match *self {
            Command::Stop => heap.term(prepared.tags[1]),
            Command::Get(key) => heap.term((prepared.tags[2], key)),
            Command::Put(key, value) => heap.term((prepared.tags[3], key, value)),
        }
    }

    #[inline]
    fn read<'h>(term: Term<'h>, _: &Heap<'h>, prepared: &Prepared) -> Result<Self> {
        match term.as_tuple() {
            None if term == prepared.tags[1] => Ok(Command::Stop),
            Some(&[tag, key]) if tag == prepared.tags[2] => Ok(Command::Get(key.to()?)),
            Some(&[tag, key, value]) if tag == prepared.tags[3] => {
                Ok(Command::Put(key.to()?, value.to()?))
            }
            _ => Err(WRONG),
        }
    }
}

/// The derives bound the depth of such a type, which the hand-written side does not.
#[derive(IntoTerm, FromTerm, PartialEq)]
struct Line(Point, Point);

impl ByHand for Line {
    #[inline]
    fn write<'h>(&self, heap: &Heap<'h>, prepared: &Prepared) -> Result<Term<'h>> {
        heap.tuple(&[self.0.write(heap, prepared)?, self.1.write(heap, prepared)?])
    }

    #[inline]
    fn read<'h>(term: Term<'h>, heap: &Heap<'h>, prepared: &Prepared) -> Result<Self> {
        let [from, to] = term.as_array().ok_or(WRONG)?;
        Ok(Line(Point::read(from, heap, prepared)?, Point::read(to, heap, prepared)?))
    }
}

/// Nanoseconds for each call of `step`, which is given the term of the value.
#[inline(never)]
fn time<T: ByHand>(
    process: &mut Process,
    (value, prepared): (&T, &Prepared),
    step: impl for<'h> Fn(&Heap<'h>, &T, Term<'h>) -> Result<()>,
) -> Result<f64> {
    let start = Instant::now();
    for _ in 0..BATCHES {
        process.enter(|scope| {
            // Only a map of its own shape spares the hand-written side a search.
            let term = value.write(scope, prepared)?;
            (0..BATCH).try_for_each(|_| step(scope, black_box(value), black_box(term)))
        })?;
        process.safepoint();
    }
    Ok(start.elapsed().as_secs_f64() * 1e9 / (BATCHES * BATCH) as f64)
}

fn keep<T>(outcome: Result<T>) -> Result<()> {
    outcome.map(|value| drop(black_box(value)))
}

fn compare<T: ByHand>(
    name: &str,
    process: &mut Process,
    prepared: &Prepared,
    value: T,
) -> Result<()> {
    process.enter(|scope| {
        let term = value.write(scope, prepared)?;
        assert!(term == scope.term(&value)? && term.to::<T>()? == T::read(term, scope, prepared)?);
        Ok::<_, Error>(())
    })?;
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        writes.push([
            time(process, (&value, prepared), |heap, value, _| keep(heap.term(value)))?,
            time(process, (&value, prepared), |heap, value, _| {
                keep(value.write(heap, black_box(prepared)))
            })?,
        ]);
        reads.push([
            time(process, (&value, prepared), |_, _, term| keep(term.to::<T>()))?,
            time(process, (&value, prepared), |heap, _, term| {
                keep(T::read(term, heap, black_box(prepared)))
            })?,
        ]);
    }
    for (direction, mut rounds) in [("write", writes), ("read", reads)] {
        rounds.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
        let [derived, by_hand] = rounds[ROUNDS / 2];
        let ratio = by_hand / derived;
        println!("| {name}, {direction} | {derived:.2} | {by_hand:.2} | {ratio:.2} |");
    }
    Ok(())
}

fn main() -> Result<()> {
    let runtime = runtime::Runtime::new(Default::default())?;
    let process = &mut runtime.spawn()?;
    let shape = process.enter(|scope| {
        let keys = ["id", "name", "age", "score", "admin"].map(|key| scope.atom(key));
        scope.map_shape(&Result::<Vec<_>>::from_iter(keys)?)
    })?;
    let [point, stop, get, put] = ["point", "stop", "get", "put"].map(|tag| runtime.atom(tag));
    let prepared = &Prepared { shape, tags: [point?, stop?, get?, put?] };
    fn user<Name>(name: Name) -> User<Name> {
        User { id: 7, name, age: 30, score: 0.5, admin: true }
    }
    println!("| Value | Derived, ns | By hand, ns | Ratio |\n|---|--:|--:|--:|");
    compare("Map of five with a `String`", process, prepared, user(String::from("Ada Lovelace")))?;
    compare("Map of five scalars", process, prepared, user('A'))?;
    compare("Record of three integers", process, prepared, Point(1, 2, 3))?;
    compare("Pair of such records", process, prepared, Line(Point(1, 2, 3), Point(4, 5, 6)))?;
    compare("Variant of two integers", process, prepared, Command::Put(1, 2))?;
    println!("\nThe median round of {ROUNDS}.");
    Ok(())
}
