//! The program-wide table of atom names, which is read without a lock.
//!
//! Invariants:
//! - Two live atoms have the same number exactly when they have the same spelling.
//! - An entry is written only under the lock and while no runtime owns its number. A thread that
//!   holds an atom therefore sees its entry in the current table.
//! - The table grows by being copied, and the old copies are never freed, as a reader may be in one.

use std::hash::BuildHasher;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use hashbrown::{DefaultHashBuilder, HashTable};
use heap_blocks::Limit;
use term_abi::word::{self, FIXED_ATOMS};

use crate::support::{Result, locked, no_room};

/// As many numbers as a 32-bit word has room for.
const MAX_NAMES: usize = 1 << (32 - word::ATOM_SHIFT);

#[derive(Clone, Copy)]
struct Entry {
    head: [u8; 16],
    /// Really borrowed from the [`Name`] with this number.
    name: &'static str,
}

impl Entry {
    const VACANT: Entry = Entry::of("");

    const fn of(name: &'static str) -> Entry {
        let (mut first, mut index) = ([0; 16], 0);
        while index < first.len() && index < name.len() {
            first[index] = name.as_bytes()[index];
            index += 1;
        }
        Entry { head: first, name }
    }
}

static FIXED: [Entry; FIXED_ATOMS.len()] = {
    let [a, b, c, d, e] = FIXED_ATOMS;
    [Entry::of(a), Entry::of(b), Entry::of(c), Entry::of(d), Entry::of(e)]
};
static TABLE: AtomicPtr<Entry> = AtomicPtr::new(FIXED.as_ptr().cast_mut());
static WRITER: Mutex<Option<Writer>> = Mutex::new(None);

#[derive(Default)]
struct Name {
    spelling: String,
    owners: usize,
}

#[derive(Default)]
struct Writer {
    /// The numbers after the fixed ones.
    names: Vec<Name>,
    by_spelling: HashTable<u32>,
    hasher: DefaultHashBuilder,
    /// Has room for every number, so that releasing one allocates nothing.
    free: Vec<u32>,
    /// Every copy of the table; the last is current. They are touched only through `TABLE`.
    tables: Vec<Vec<Entry>>,
}

/// The spelling of the atom with this number.
///
/// # Safety
/// The number is fixed, or a runtime owns it for as long as the name is used.
#[inline]
pub unsafe fn name<'a>(number: usize) -> &'a str {
    // SAFETY: the entry of an owned number is written and stays as it is.
    unsafe { (*TABLE.load(Acquire).add(number)).name }
}

/// The first 16 bytes of the name, padded with zeros. Where two such heads differ, they order like the names.
///
/// # Safety
/// As for [`name`].
#[inline]
pub unsafe fn head<'a>(number: usize) -> &'a [u8; 16] {
    // SAFETY: an owned number has an entry in the current table, which nobody writes and which is never freed.
    unsafe { &(*TABLE.load(Acquire).add(number)).head }
}

/// Takes a share in the number of `spelling`, which is not a fixed atom's.
pub(crate) fn acquire(spelling: &str) -> Result<u32> {
    locked(WRITER.lock()).get_or_insert_default().acquire(spelling)
}

/// Gives up shares, and frees the names that have none left.
///
/// # Safety
/// Each share came from [`acquire`], and its owner uses that name no more.
pub(crate) unsafe fn release(numbers: impl Iterator<Item = u32>) {
    if let Some(writer) = &mut *locked(WRITER.lock()) {
        numbers.for_each(|number| writer.release(number));
    }
}

fn index(number: u32) -> usize {
    number as usize - FIXED.len()
}

impl Writer {
    fn acquire(&mut self, spelling: &str) -> Result<u32> {
        let (names, hasher) = (&self.names, &self.hasher);
        let spelling_of = |&number: &u32| names[index(number)].spelling.as_str();
        let hash = hasher.hash_one(spelling);
        if let Some(&number) = self.by_spelling.find(hash, |known| spelling_of(known) == spelling) {
            self.names[index(number)].owners += 1;
            return Ok(number);
        }
        let rehash = |number: &u32| hasher.hash_one(spelling_of(number));
        self.by_spelling.try_reserve(1, rehash).map_err(no_room)?;
        let mut owned = String::new();
        owned.try_reserve_exact(spelling.len())?;
        owned.push_str(spelling);
        let number = self.free.pop().map_or_else(|| self.add_number(), Ok)?;

        let name = &mut self.names[index(number)];
        *name = Name { spelling: owned, owners: 1 };
        // SAFETY: the string lives until its entry is vacated, and nobody owned the number.
        unsafe { write(number, Entry::of(&*ptr::from_ref(name.spelling.as_str()))) };
        let rehash = |&number: &u32| self.hasher.hash_one(&self.names[index(number)].spelling);
        self.by_spelling.insert_unique(hash, number, rehash);
        Ok(number)
    }

    fn add_number(&mut self) -> Result<u32> {
        let number = FIXED.len() + self.names.len();
        Limit::Atoms.check(number + 1, MAX_NAMES)?;
        self.names.try_reserve(1)?;
        self.free.try_reserve(self.names.len() + 1)?;
        if self.tables.last().is_none_or(|table| table.capacity() == number) {
            self.tables.try_reserve(1)?;
            let mut table = Vec::<Entry>::new();
            table.try_reserve_exact((number * 2).max(256))?;
            // SAFETY: the current table has `number` written entries, and the new one more room.
            unsafe { table.as_mut_ptr().copy_from_nonoverlapping(TABLE.load(Acquire), number) };
            TABLE.store(table.as_mut_ptr(), Release);
            self.tables.push(table);
        }
        self.names.push(Name::default());
        Ok(number as u32)
    }

    fn release(&mut self, number: u32) {
        let name = &mut self.names[index(number)];
        name.owners -= 1;
        if name.owners > 0 {
            return;
        }
        let hash = self.hasher.hash_one(&name.spelling);
        if let Ok(entry) = self.by_spelling.find_entry(hash, |&known| known == number) {
            entry.remove();
        }
        // SAFETY: the last owner has gone.
        unsafe { write(number, Entry::VACANT) };
        *name = Name::default();
        self.free.push(number);
    }
}

/// # Safety
/// The lock is held, `number` has been added, and no thread can read its entry.
unsafe fn write(number: u32, entry: Entry) {
    // SAFETY: an added number lies in the current table, which is not the fixed one.
    unsafe { TABLE.load(Acquire).add(number as usize).write(entry) };
}
