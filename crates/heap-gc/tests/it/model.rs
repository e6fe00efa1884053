//! Random programs on two heaps, against a model that knows each root's value.

use std::sync::Arc;

use heap_blocks::{Account, Shared};
use heap_gc::{CollectionKind, Sharing, Stress, Sweep};
use off_heap::BitBuilder;
use quickcheck::{Arbitrary, Gen};
use term_abi::{Kind, Word, word};
use testkit::{below, check};

use crate::graph::{Graph, cell_words, digest, hash};
use crate::rig::{DEFINITION, Rig, literal};

const ROOTS: usize = 6;
/// No term grows past this many cells when it is flattened.
const MOST_CELLS: usize = 400;

/// An operation and its operands, which are reduced to fit.
#[derive(Clone, Copy, Debug)]
struct Step([usize; 6]);

impl Arbitrary for Step {
    fn arbitrary(generator: &mut Gen) -> Step {
        Step(std::array::from_fn(|_| below(generator, 1 << 20)))
    }
}

#[derive(Clone)]
struct Value {
    digest: u64,
    cells: usize,
    bits: Option<Vec<bool>>,
}

impl Value {
    fn leaf(digest: u64) -> Value {
        Value { digest, cells: 1, bits: None }
    }

    fn bitstring(bits: Vec<bool>) -> Value {
        Value { digest: hash(pack(&bits).as_bits()), cells: 1, bits: Some(bits) }
    }

    fn cell(plain: &[Word], slots: &[Value]) -> Value {
        let digests: Vec<u64> = slots.iter().map(|slot| slot.digest).collect();
        let cells = slots.iter().map(|slot| slot.cells).sum::<usize>() + 1;
        Value { digest: hash((plain, digests)), cells, bits: None }
    }
}

fn pack(bits: &[bool]) -> BitBuilder {
    let mut builder = BitBuilder::new();
    bits.iter().for_each(|&bit| builder.push_integer(bit.into(), 1).unwrap());
    builder
}

fn noise(seed: usize, len: usize) -> Vec<bool> {
    let len = if seed.is_multiple_of(2) { len & !7 } else { len };
    (0..len).map(|index| (seed + index * index / 3).count_ones() % 2 == 1).collect()
}

struct Side {
    rig: Rig,
    values: Vec<Value>,
}

impl Side {
    fn new(account: &Account, settings: usize) -> Side {
        let mut rig = Rig::charging(account);
        let stress = [Stress::Minor, Stress::Full, Stress::Alternating];
        rig.change(|options| {
            options.min_heap_words = [12, 233, 5000][settings % 3];
            options.stress = stress.get(settings / 3 % 9).copied();
            // Only under stress does a heap of this size have chunks.
            options.bounded_pauses = (settings / 81).is_multiple_of(2);
            if options.bounded_pauses {
                options.stress = Some(stress[settings / 3 % 8 / 7 * 2]);
            }
            options.max_heap_bytes =
                (settings / 27).is_multiple_of(3).then_some(60_000 * word::BYTES);
        });
        rig.roots = vec![word::NIL; ROOTS];
        Side { rig, values: vec![Value::leaf(hash(word::NIL)); ROOTS] }
    }

    /// The term and value of a root, or of a small integer if that root is too large.
    fn operand(&self, choice: usize, most_cells: usize) -> (Word, Value) {
        let (term, value) = (self.rig.roots[choice % ROOTS], &self.values[choice % ROOTS]);
        let small = word::small(choice as isize);
        if value.cells <= most_cells {
            (term, value.clone())
        } else {
            (small, Value::leaf(hash(small)))
        }
    }

    fn cell(&mut self, kind: Kind, plain: &[Word], count: usize, seed: usize) -> (Word, Value) {
        let operands = (0..count).map(|index| self.operand(seed >> index, MOST_CELLS / count));
        let (terms, values): (Vec<Word>, Vec<Value>) = operands.unzip();
        let plain = [&[word::header(kind, plain.len() + count)], plain].concat();
        (self.rig.cell(kind, &[&plain[1..], &terms].concat()), Value::cell(&plain, &values))
    }

    /// A root that is a bitstring, or else a new one.
    fn bitstring(&mut self, choice: usize) -> (Word, Vec<bool>) {
        let found = (0..ROOTS).map(|index| (choice + index) % ROOTS).find_map(|index| {
            let bits = self.values[index].bits.clone().filter(|bits| bits.len() < 4000)?;
            Some((self.rig.roots[index], bits))
        });
        found.unwrap_or_else(|| {
            let bits = noise(choice, choice % 1200);
            (self.rig.bitstring(&[pack(&bits).as_bits()]).unwrap(), bits)
        })
    }

    fn make(&mut self, operation: usize, [a, b, c]: [usize; 3]) -> (Word, Value) {
        // Untraced words that look like pointers must be left alone.
        let decoy = word::list(word::cell(self.rig.roots[a % ROOTS]));
        match operation {
            0..3 => {
                let [head, tail] = [a, b].map(|choice| self.operand(choice, MOST_CELLS / 2));
                (self.rig.cons(head.0, tail.0), Value::cell(&[], &[head.1, tail.1]))
            }
            3..6 => self.cell(Kind::Tuple, &[], 1 + a % 12, b),
            6 => self.cell(Kind::Map, &[], a % 4 * 2, b),
            7 => self.cell([Kind::FunClosure, Kind::NativeRecord][c % 2], &[DEFINITION], a % 4, b),
            8 => self.cell(Kind::Bignum, &[c % 2, decoy, 0, decoy], 0, 0),
            9 => (literal(), Value::leaf(hash(literal()))),
            10 => (self.rig.resource(a, b % 500), Value::leaf(hash(Some(a)))),
            11 => {
                let (term, bits) = self.bitstring(a);
                let offset = b % (bits.len() / 4 + 1);
                let len = bits.len() - offset - c % 2 * (c % (bits.len() - offset + 1));
                let slice = self.rig.slice(term, offset, len).unwrap();
                (slice, Value::bitstring(bits[offset..][..len].to_vec()))
            }
            _ => {
                let ((term, bits), more) = (self.bitstring(a), noise(b, c % 300));
                let longer = self.rig.append(term, pack(&more).as_bits()).unwrap();
                (longer, Value::bitstring([bits, more].concat()))
            }
        }
    }

    fn receive(&mut self, from: &Side, [a, b, c]: [usize; 3]) -> (Word, Value) {
        let (term, value) = from.operand(a, MOST_CELLS);
        let sharing = [Sharing::Flatten, Sharing::Keep][b % 2];
        let mut parcel = from.rig.parcel(term, sharing).unwrap();
        let copy = match c % 4 {
            0 => self.rig.copy(&from.rig.source().sharing(sharing), term).unwrap().0,
            1 => self.rig.pin(&Shared::new(parcel).unwrap()).unwrap(),
            2 => self.rig.unpack(&parcel).unwrap(),
            _ => self.rig.adopt(&mut parcel).unwrap_or_else(|| self.rig.unpack(&parcel).unwrap()),
        };
        (copy, value)
    }

    fn collect(&mut self, sweep: Sweep) {
        if sweep == Sweep::Wanted && !self.rig.wants_collection() {
            return;
        }
        self.rig.verify().unwrap();
        let before = Graph::of(&self.rig.roots);
        let stats = self.rig.collect(sweep).unwrap();
        self.rig.verify().unwrap();
        let after = Graph::of(&self.rig.roots);
        assert!(after.same_shape(&before));
        let own = after.cells.into_iter().filter(|&cell| self.rig.owns(cell));
        if let Some(stats) = stats.filter(|stats| stats.kind == CollectionKind::Full) {
            assert_eq!(stats.live_words, own.map(cell_words).sum());
        }
    }
}

#[test]
fn random_graphs_survive_copies_and_both_kinds_of_collection() {
    fn property(Step(settings): Step, steps: Vec<Step>) {
        let account = Account::new(None).unwrap();
        let [mut this, mut other] = [0, 1].map(|index| Side::new(&account, settings[index]));
        let token = Arc::new(());
        let held = this.rig.resource(token.clone(), 1);
        this.rig.roots.push(held);
        for Step([operation, target, then, operands @ ..]) in steps {
            let (term, value) = match operation % 19 {
                15.. => this.receive(&other, operands),
                operation => this.make(operation, operands),
            };
            assert_eq!(digest(term), value.digest);
            (this.rig.roots[target % ROOTS], this.values[target % ROOTS]) = (term, value);
            match then % 32 {
                0 => this.collect([Sweep::Full, Sweep::Hibernate][then / 32 % 2]),
                1..4 => this.rig.request_collection(),
                4..8 => drop(this.rig.reserve(then % 300).unwrap()),
                8..12 => std::mem::swap(&mut this, &mut other),
                12..24 => this.collect(Sweep::Wanted),
                24..27 if this.rig.options().bounded_pauses => {
                    (0..then % 20).for_each(|_| this.collect(Sweep::Step));
                }
                _ => {}
            }
        }
        for mut side in [this, other] {
            side.collect(Sweep::Full);
            for (&root, value) in side.rig.roots.iter().zip(&side.values) {
                assert_eq!(digest(root), value.digest);
            }
        }
        assert_eq!((account.used_bytes(), Arc::strong_count(&token)), (0, 1));
    }
    check(150, 300, property as fn(_, _));
}
