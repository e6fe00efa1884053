//! A host whose keys are integers, atoms and boxed integers, and which can fail on demand.

use std::cell::{Cell, RefCell};
use std::{cmp::Ordering, collections::BTreeMap, ptr::NonNull};

use map_tree::{Editor, KeyBytes, KeyOrder, KeyWriter, Map, NodeAllocator, Tokens, verify};
use term_abi::{Kind, Word, walk, word};

/// What unwritten words hold. It is no header, and no pointer that can be followed.
const UNWRITTEN: Word = 0x4000_0002;

/// A key, in key order. `Below` and `Above` are boxed, so that equal ones differ as words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Below(isize),
    Small(isize),
    Atom(String),
    Above(isize),
}

pub(crate) type Model = BTreeMap<Key, Word>;

#[derive(Debug, PartialEq)]
pub(crate) struct Refused;

#[derive(Default)]
pub(crate) struct Host {
    blocks: RefCell<Vec<Vec<Word>>>,
    /// Whether it gives key bytes and asks for indexes. It may change between operations.
    pub(crate) indexes: Cell<bool>,
    pub(crate) allocations: Cell<usize>,
    pub(crate) words: Cell<usize>,
    pub(crate) comparisons: Cell<usize>,
    pub(crate) encodings: Cell<usize>,
    /// The allocations and comparisons that are to succeed before one fails.
    pub(crate) fuse: Cell<Option<usize>>,
}

/// Spellings run against the numbers, and many share their first 8 bytes.
fn spelling(atom: Word) -> String {
    let number = word::atom_number(atom);
    format!("{}{}", ["key_", "a_long_prefix_", ""][number % 3], 1_000_000 - number)
}

// SAFETY: `Key` has a total order with the small integers together; atoms differ in spelling.
unsafe impl KeyOrder for Host {
    type Error = Refused;

    unsafe fn compare(&self, a: Word, b: Word) -> Result<Ordering, Refused> {
        self.burn()?;
        self.comparisons.update(|count| count + 1);
        Ok(key(a).cmp(&key(b)))
    }

    /// Only some boxed keys have one, and neighbours share it.
    unsafe fn cell_prefix(&self, word: Word) -> Option<Word> {
        let Key::Above(number @ 300..) = word::is_boxed(word).then(|| key(word))? else {
            return None;
        };
        Some(number as Word / 8)
    }

    /// Boxed keys have long stretches in common, some past what counts, and neighbours tie.
    unsafe fn key_bytes<'a>(&self, word: Word, out: &'a mut KeyWriter) -> Option<KeyBytes<'a>> {
        self.encodings.update(|count| count + 1);
        let class = match key(word) {
            _ if !self.indexes.get() => return None,
            Key::Small(number) => {
                out.push(number as u64 ^ 1 << 63, 8);
                1
            }
            Key::Atom(name) => {
                name.bytes().for_each(|byte| out.push(u64::from(byte) << 56, 1));
                2
            }
            Key::Below(number) => {
                out.push((number / 3) as u64 ^ 1 << 63, 8);
                0
            }
            Key::Above(number) => {
                out.push((number as u64 / 64) << 48, 2);
                (0..[0, 1, 20, 130][number as usize / 64 % 4]).for_each(|_| out.push(7, 8));
                out.push((number as u64 % 64) << 56, 1);
                3
            }
        };
        Some(out.finish(class))
    }

    /// Some keys collide, and the greater ones all do.
    unsafe fn key_hash(&self, word: Word) -> Option<u64> {
        let (Key::Below(number) | Key::Above(number)) = key(word) else { unreachable!() };
        let number = if number % 50 < 48 { number.min(2000) } else { 0 };
        self.indexes.get().then_some((number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    fn makes_indexes(&self) -> bool {
        self.indexes.get()
    }

    unsafe fn atom_prefix(&self, atom: Word) -> u64 {
        let name = spelling(atom);
        u64::from_be_bytes(std::array::from_fn(|at| *name.as_bytes().get(at).unwrap_or(&0)))
    }
}

// SAFETY: each request gets a vector of its own, whose words stay where they are.
unsafe impl NodeAllocator for &Host {
    type Error = Refused;

    fn allocate(&mut self, words: usize) -> Result<NonNull<Word>, Refused> {
        assert_ne!(words, 0);
        self.burn()?;
        self.allocations.update(|count| count + 1);
        self.words.update(|count| count + words);
        Ok(NonNull::new(self.store(vec![UNWRITTEN; words])).unwrap())
    }

    fn holds(&self, _: Word) -> Option<bool> {
        self.indexes.get().then_some(true)
    }
}

pub(crate) fn key(key: Word) -> Key {
    if word::is_small(key) {
        return Key::Small(word::small_value(key));
    } else if word::is_atom(key) {
        return Key::Atom(spelling(key));
    }
    // SAFETY: boxed keys come from `Host::boxed`.
    let number = word::small_value(unsafe { *word::boxed_cell(key).add(1) });
    if number < 0 { Key::Below(number) } else { Key::Above(number) }
}

/// A word of a cell.
pub(crate) fn slot(cell: Word, index: usize) -> Word {
    // SAFETY: tests name slots that exist, in cells that live as long as their host.
    unsafe { *word::boxed_cell(cell).add(index) }
}

/// The entries `n => n` for each even `n` below `2 * len`.
pub(crate) fn evens(len: usize) -> Vec<[Word; 2]> {
    (0..len as isize).map(|n| [word::small(2 * n); 2]).collect()
}

pub(crate) fn model_of(entries: &[[Word; 2]]) -> Model {
    entries.iter().map(|&[word, value]| (key(word), value)).collect()
}

impl Host {
    pub(crate) fn indexing() -> Host {
        let host = Host::default();
        host.indexes.set(true);
        host
    }

    fn burn(&self) -> Result<(), Refused> {
        let left = self.fuse.take();
        self.fuse.set(left.and_then(|left| left.checked_sub(1)));
        if left == Some(0) { Err(Refused) } else { Ok(()) }
    }

    pub(crate) fn store(&self, words: Vec<Word>) -> *mut Word {
        self.blocks.borrow_mut().push_mut(words).as_mut_ptr()
    }

    pub(crate) fn boxed(&self, number: isize) -> Word {
        word::boxed(self.store(vec![word::header(Kind::Tuple, 1), word::small(number)]))
    }

    /// Key number `n` of a family: small integers, atoms, boxed ones, or all of those.
    pub(crate) fn key(&self, family: u8, n: usize) -> Word {
        match if family % 4 == 3 { n % 3 } else { usize::from(family % 4) } {
            0 => word::small(n as isize - 100),
            1 => word::atom(n),
            _ => self.boxed(n as isize - 100),
        }
    }

    /// A map, with its model, of entries in any order.
    pub(crate) fn build(&self, entries: &[[Word; 2]]) -> (Map, Model) {
        let (mut copy, mut scratch) = (entries.to_vec(), entries.to_vec());
        // SAFETY: the entries are the host's.
        let map = unsafe { Map::from_entries(&mut copy, &mut scratch, self, &mut &*self) };
        (map.unwrap(), model_of(entries))
    }

    /// The allocations and words that `run` takes.
    pub(crate) fn cost<T>(&self, run: impl FnOnce() -> T) -> (T, usize, usize) {
        let before = (self.allocations.get(), self.words.get());
        (run(), self.allocations.get() - before.0, self.words.get() - before.1)
    }

    pub(crate) fn verify(&self, map: Word) -> Result<(), &'static str> {
        // SAFETY: tests spoil no pointer.
        unsafe { verify(map, self, &mut |_| true) }.unwrap()
    }

    /// Checks the map's shape, form and entries.
    #[track_caller]
    pub(crate) fn check(&self, map: Map, model: &Model) {
        assert_eq!(self.verify(map.to_word()), Ok(()));
        assert_eq!(word::has_kind(slot(map.to_word(), 0), Kind::Map), model.len() <= 32);
        // SAFETY: the map verifies.
        let (len, entries) = unsafe { (map.len(), map.entries(0..usize::MAX)) };
        assert_eq!(len, model.len());
        let expected = model.iter().map(|(key, &value)| (key.clone(), value));
        assert!(entries.map(|(word, value)| (key(word), value)).eq(expected));
    }

    /// Does to a builder what a safepoint does.
    pub(crate) fn park(builder: Editor, tokens: &mut Tokens, collect: bool) -> Editor {
        let (top, token) = builder.into_parts();
        if collect {
            tokens.expire_all();
        }
        // SAFETY: nothing has moved.
        unsafe { Editor::from_parts(top, token, tokens) }
    }

    /// Every word that was handed out.
    pub(crate) fn snapshot(&self) -> Vec<Vec<Word>> {
        self.blocks.borrow().clone()
    }

    /// Checks that the cells of an earlier snapshot are untouched, but for those of stubs.
    #[track_caller]
    pub(crate) fn check_nodes_unchanged(&self, snapshot: &[Vec<Word>]) {
        for (then, now) in snapshot.iter().zip(&*self.blocks.borrow()) {
            let stub = if word::has_kind(then[0], Kind::TreeMap) { 4 } else { 0 };
            assert_eq!(then[stub..], now[stub..]);
        }
    }
}

/// Every test ends by checking that a collector could walk all that was allocated.
impl Drop for Host {
    fn drop(&mut self) {
        for block in self.blocks.get_mut().iter().filter(|_| !std::thread::panicking()) {
            assert!(walk(block).all(|cell| cell.is_ok()), "a block is not whole cells");
            assert!(!block.contains(&UNWRITTEN), "a word was left unwritten");
        }
    }
}
