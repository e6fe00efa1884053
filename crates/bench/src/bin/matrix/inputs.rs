//! The kinds of term. `matrix_inputs.erl` makes the same ones.
//!
//! Term number `index` of a kind differs from every other, and each call makes a fresh copy of it.

use std::cell::OnceCell;

use runtime::{Atom, Heap, Pid, Result, Runtime, Term};

pub(crate) const KINDS: [&str; 11] = [
    "small",
    "big",
    "float",
    "atom",
    "binary",
    "prefixed",
    "string",
    "tuple",
    "pid",
    "reference",
    "record",
];

const PREFIX: &str = "https://example.com/accounts/customers/profile/";

/// Atoms, pids and references are drawn from pools of `1 << POOL_BITS`, so those of one cell are not neighbours.
const POOL_BITS: u32 = 18;

/// A permutation of the numbers of so many bits.
fn scramble(index: usize, bits: u32) -> u32 {
    let mask = (1 << bits) - 1;
    let once = ((index as u64 + 1) * 506_952_113) & mask;
    (((once ^ (once >> (bits / 2))) * 374_761_393) & mask) as u32
}

/// The numbers below `size`, which is no multiple of 7,919, in another order.
pub(crate) fn shuffled(size: usize) -> impl Iterator<Item = usize> {
    (0..size).map(move |index| (index + 1) * 7919 % size)
}

pub(crate) struct Inputs {
    pub(crate) runtime: Runtime,
    atoms: OnceCell<Result<Vec<Atom>>>,
    pids: OnceCell<Result<Vec<Pid>>>,
    references: OnceCell<Result<Vec<u64>>>,
}

/// Draws from a pool, which is filled on first use.
fn draw<T: Copy>(
    pool: &OnceCell<Result<Vec<T>>>,
    index: usize,
    make: impl FnMut(usize) -> Result<T>,
) -> Result<T> {
    let pool = pool.get_or_init(|| (0..1 << POOL_BITS).map(make).collect());
    Ok(pool.as_ref().map_err(|&error| error)?[scramble(index, POOL_BITS) as usize])
}

impl Inputs {
    pub(crate) fn new(runtime: Runtime) -> Inputs {
        Inputs {
            runtime,
            atoms: OnceCell::new(),
            pids: OnceCell::new(),
            references: OnceCell::new(),
        }
    }

    /// Term number `index` of one of the [`KINDS`].
    pub(crate) fn term<'h>(&self, heap: &Heap<'h>, kind: &str, index: usize) -> Result<Term<'h>> {
        let x = scramble(index, 30);
        match kind {
            "small" => heap.term(x),
            "big" => heap.term((u128::from(x) << 70) + u128::from(x)),
            "float" => heap.term(f64::from(x) / 7.0),
            "atom" => heap.term(draw(&self.atoms, index, |place| {
                self.runtime.atom(&format!("key_{}", scramble(place, 30)))
            })),
            "binary" => heap.term(format!("k{x}")),
            "prefixed" => heap.term(format!("{PREFIX}{x}")),
            "string" => heap.list_from_iter(format!("user_{x}").bytes()),
            "tuple" => heap.term((heap.atom("user"), x % 100, x)),
            "pid" => heap.term(draw(&self.pids, index, |_| Ok(self.runtime.spawn()?.pid()))),
            "reference" => heap.reference_from_number(draw(&self.references, index, |_| {
                Ok(heap.new_reference()?.to::<runtime::Reference<'_>>()?.number())
            })?),
            "record" => {
                let address = (heap.atom("address"), x % 1000, f64::from(x) / 7.0);
                let customer = (heap.atom("customer"), format!("k{x}"), address);
                heap.term((heap.atom("order"), x % 16, customer, [x % 7, x]))
            }
            _ => unreachable!("there is no kind of term `{kind}`"),
        }
    }

    /// The list of the terms with these numbers.
    pub(crate) fn list<'h>(
        &self,
        heap: &Heap<'h>,
        kind: &str,
        indices: impl Iterator<Item = usize>,
    ) -> Result<Term<'h>> {
        heap.list_from_iter(indices.map(|index| self.term(heap, kind, index)))
    }

    /// The list of `{Term, Number}` for these numbers.
    pub(crate) fn pairs<'h>(
        &self,
        heap: &Heap<'h>,
        kind: &str,
        indices: impl Iterator<Item = usize>,
    ) -> Result<Term<'h>> {
        heap.list_from_iter(indices.map(|index| (self.term(heap, kind, index), index)))
    }

    /// The map from the terms with these numbers to the numbers.
    pub(crate) fn map<'h>(
        &self,
        heap: &Heap<'h>,
        kind: &str,
        indices: impl Iterator<Item = usize>,
    ) -> Result<Term<'h>> {
        let entries = indices.map(|index| (self.term(heap, kind, index), index));
        heap.map_from_iter(entries).map(Term::from)
    }
}
