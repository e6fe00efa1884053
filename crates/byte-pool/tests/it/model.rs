//! Random programs on a pool and on plain vectors: every string reads as its model.

use byte_pool::slot_arena::{self, Options};
use byte_pool::{Error, Pool, Str};
use quickcheck::{Arbitrary, Gen};
use testkit::below;

use crate::BACKENDS;

#[derive(Clone, Copy, Debug)]
enum Kind {
    New,
    Constant,
    Copy,
    Substring,
    Concat,
    Write,
    Append,
    AppendStr,
    Resize,
    Forget,
    Safepoint,
    Collect,
}

/// A kind, and operands that are reduced to whatever range it needs.
#[derive(Clone, Debug)]
struct Op(Kind, [usize; 3]);

impl Arbitrary for Op {
    fn arbitrary(generator: &mut Gen) -> Op {
        use Kind::*;
        let kinds = [
            New, New, Constant, Copy, Copy, Substring, Substring, Concat, Write, Write, Append,
            Append, AppendStr, Resize, Forget, Forget, Forget, Forget, Safepoint, Collect,
        ];
        Op(kinds[below(generator, kinds.len())], [(); 3].map(|()| below(generator, 1 << 20)))
    }
}

struct Entry {
    string: Str,
    bytes: Vec<u8>,
    constant: bool,
}

/// Mostly short, sometimes empty, and sometimes enough to fill a block.
fn text(seed: usize) -> Vec<u8> {
    let len = match seed % 32 {
        0 => seed % 150_000,
        1..4 => 0,
        _ => seed / 32 % 40,
    };
    (0..len).map(|at| (seed + at * 7) as u8).collect()
}

struct World {
    pool: Pool,
    entries: Vec<Entry>,
    forgotten: Vec<Str>,
}

impl World {
    fn add(&mut self, make: impl FnOnce(&mut Pool) -> Result<Str, Error>, bytes: Vec<u8>) {
        self.entries.push(Entry { string: make(&mut self.pool).unwrap(), bytes, constant: false });
    }

    fn apply(&mut self, Op(kind, [a, b, c]): Op) {
        let count = self.entries.len();
        let (first, second) = (&self.entries[a % count], &self.entries[b % count]);
        let (string, bytes) = (first.string, first.bytes.clone());
        let (other, other_bytes) = (second.string, second.bytes.clone());
        let short = bytes.len() + other_bytes.len() < 400_000;
        match kind {
            Kind::New => self.add(|pool| pool.string(text(b)), text(b)),
            Kind::Constant => {
                let string = self.pool.constant(text(b)).unwrap();
                self.entries.push(Entry { string, bytes: text(b), constant: true });
            }
            Kind::Copy => self.add(|pool| pool.copy(string), bytes),
            Kind::Substring => {
                let (b, c) = (b % (bytes.len() + 1), c % (bytes.len() + 1));
                let range = b.min(c)..b.max(c);
                self.add(|pool| pool.substring(string, range.clone()), bytes[range.clone()].into());
            }
            Kind::Concat if short => {
                self.add(|pool| pool.concat(&[string, other]), [bytes, other_bytes].concat());
            }
            Kind::Write => {
                let flip =
                    |bytes: &mut [u8]| bytes.iter_mut().take(50).for_each(|byte| *byte ^= 85);
                self.write(a, |pool| pool.bytes_mut(string).map(flip), |bytes| flip(bytes));
            }
            Kind::Append => {
                self.write(a, |pool| pool.append(string, text(b)), |bytes| bytes.extend(text(b)));
            }
            Kind::AppendStr if short => {
                let append = |bytes: &mut Vec<u8>| bytes.extend(other_bytes);
                self.write(a, |pool| pool.append_str(string, other), append);
            }
            Kind::Resize => {
                let (len, value) = (b % (bytes.len() + 20), c as u8);
                let resize = |bytes: &mut Vec<u8>| bytes.resize(len, value);
                self.write(a, |pool| pool.resize(string, len, value), resize);
            }
            Kind::Forget if count > 1 && !first.constant => {
                self.forgotten.push(self.entries.swap_remove(a % count).string);
            }
            Kind::Safepoint | Kind::Collect => self.collect(kind),
            Kind::Concat | Kind::AppendStr | Kind::Forget => {}
        }
        for entry in &self.entries {
            assert!(self.pool.bytes(entry.string).unwrap() == entry.bytes);
        }
    }

    fn write(
        &mut self,
        seed: usize,
        real: impl FnOnce(&mut Pool) -> Result<(), Error>,
        model: impl FnOnce(&mut Vec<u8>),
    ) {
        let count = self.entries.len();
        let entry = &mut self.entries[seed % count];
        if entry.constant {
            assert_eq!(real(&mut self.pool), Err(Error::Constant));
        } else {
            real(&mut self.pool).unwrap();
            model(&mut entry.bytes);
        }
    }

    fn collect(&mut self, kind: Kind) {
        let ordinary = self.entries.iter().filter(|entry| !entry.constant);
        let roots: Vec<Str> = ordinary.map(|entry| entry.string).collect();
        let stats = match kind {
            Kind::Collect => Some(self.pool.collect(&roots)),
            _ => self.pool.safepoint(&roots),
        };
        let Some(stats) = stats else { return };
        let pool = self.pool.stats();
        assert_eq!(pool.strings, self.entries.len());
        assert_eq!(pool.charged_bytes, self.pool.heap().account().used_bytes());
        assert!(
            stats.moved_bytes.is_none_or(|moved| moved == pool.body_bytes - pool.constant_bytes)
        );
        let stale = Err(Error::Heap(slot_arena::Error::InvalidHandle));
        assert!(self.forgotten.iter().all(|&string| self.pool.bytes(string) == stale));
    }
}

fn run(ops: Vec<Op>, stress: bool) {
    for backend in BACKENDS {
        let pool = Pool::with_options(backend, Options::new().stress(stress)).unwrap();
        let account = pool.heap().account().clone();
        let mut world = World { pool, entries: vec![], forgotten: vec![] };
        world.add(|pool| pool.string("first"), b"first".into());
        ops.iter().for_each(|op| world.apply(op.clone()));
        drop(world);
        assert_eq!(account.used_bytes(), 0);
    }
}

#[test]
fn every_string_reads_as_its_model() {
    testkit::check(200, 250, run as fn(Vec<Op>, bool));
}
