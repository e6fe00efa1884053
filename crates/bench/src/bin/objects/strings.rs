//! `string-churn`: a table of strings, in which each step replaces or changes one.
//!
//! Of eight steps, two make a string, two copy one, two take a substring, one appends and one writes
//! a byte. New strings have up to `LONGEST` bytes. The pools have a safepoint at each step.
//!
//! `string-slices` is the same with no writes: of sixteen steps, one
//! makes a string, seven copy one and eight take a substring.

use std::ops::Range;
use std::rc::Rc;

use bench::{Outcome, timed};
use byte_pool::{Backend, Pool, Str};

use crate::{Contender, Random};

const STRINGS: usize = 10_000;
const STEPS: usize = 5_000_000;

/// The sorts of step that a workload picks from, as `run` numbers them.
const CHURN: [u8; 16] = [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4];
const SLICES: [u8; 16] = [0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2];

pub(crate) const fn contenders<const LONGEST: usize, const WRITES: bool>() -> [Contender; 4] {
    [
        ("compacting", || run(Pool::new(Backend::Compacting).unwrap(), LONGEST, WRITES)),
        ("system", || run(Pool::new(Backend::System).unwrap(), LONGEST, WRITES)),
        ("String", || run(Owned, LONGEST, WRITES)),
        ("Rc<str>", || run(Counted, LONGEST, WRITES)),
    ]
}

trait Strings {
    type Text;

    fn make(&mut self, text: &str) -> Self::Text;

    fn bytes<'a>(&'a self, text: &'a Self::Text) -> &'a [u8];

    fn copy(&mut self, text: &Self::Text) -> Self::Text;

    fn substring(&mut self, text: &Self::Text, range: Range<usize>) -> Self::Text;

    fn append(&mut self, text: &mut Self::Text, more: &str);

    fn capitalise(&mut self, text: &mut Self::Text);

    fn safepoint(&mut self, _table: &[Self::Text]) {}
}

fn run<S: Strings>(mut strings: S, longest: usize, writes: bool) -> Outcome {
    let sorts = if writes { CHURN } else { SLICES };
    let letters: String = ('a'..='z').cycle().take(26 + longest).collect();
    timed(|| {
        let (mut random, mut checksum) = (Random(1), 0);
        let mut table: Vec<_> = (0..STRINGS).map(|_| strings.make(&letters[..longest])).collect();
        for _ in 0..STEPS {
            let (to, from) = (random.below(STRINGS), random.below(STRINGS));
            match sorts[random.below(sorts.len())] {
                0 => table[to] = strings.make(&letters[from % 26..][..=random.below(longest)]),
                1 => table[to] = strings.copy(&table[from]),
                2 => {
                    let len = strings.bytes(&table[from]).len();
                    table[to] = strings.substring(&table[from], len / 4..len);
                }
                3 => strings.append(&mut table[to], &letters[from % 26..][..8]),
                _ => strings.capitalise(&mut table[to]),
            }
            let bytes = strings.bytes(&table[to]);
            checksum += bytes.len() as i64 + i64::from(bytes[0]);
            strings.safepoint(&table);
        }
        checksum
    })
}

impl Strings for Pool {
    type Text = Str;

    fn make(&mut self, text: &str) -> Str {
        self.string(text).unwrap()
    }

    fn bytes(&self, text: &Str) -> &[u8] {
        self.bytes(*text).unwrap()
    }

    fn copy(&mut self, text: &Str) -> Str {
        self.copy(*text).unwrap()
    }

    fn substring(&mut self, text: &Str, range: Range<usize>) -> Str {
        self.substring(*text, range).unwrap()
    }

    fn append(&mut self, text: &mut Str, more: &str) {
        self.append(*text, more).unwrap();
    }

    fn capitalise(&mut self, text: &mut Str) {
        self.bytes_mut(*text).unwrap()[0].make_ascii_uppercase();
    }

    fn safepoint(&mut self, table: &[Str]) {
        self.safepoint(table);
    }
}

struct Owned;

impl Strings for Owned {
    type Text = String;

    fn make(&mut self, text: &str) -> String {
        text.into()
    }

    fn bytes<'a>(&self, text: &'a String) -> &'a [u8] {
        text.as_bytes()
    }

    fn copy(&mut self, text: &String) -> String {
        text.clone()
    }

    fn substring(&mut self, text: &String, range: Range<usize>) -> String {
        text[range].into()
    }

    fn append(&mut self, text: &mut String, more: &str) {
        text.push_str(more);
    }

    fn capitalise(&mut self, text: &mut String) {
        text[..1].make_ascii_uppercase();
    }
}

struct Counted;

impl Strings for Counted {
    type Text = Rc<str>;

    fn make(&mut self, text: &str) -> Rc<str> {
        text.into()
    }

    fn bytes<'a>(&self, text: &'a Rc<str>) -> &'a [u8] {
        text.as_bytes()
    }

    fn copy(&mut self, text: &Rc<str>) -> Rc<str> {
        text.clone()
    }

    fn substring(&mut self, text: &Rc<str>, range: Range<usize>) -> Rc<str> {
        text[range].into()
    }

    fn append(&mut self, text: &mut Rc<str>, more: &str) {
        *text = [text, more].concat().into();
    }

    fn capitalise(&mut self, text: &mut Rc<str>) {
        Rc::make_mut(text)[..1].make_ascii_uppercase();
    }
}
