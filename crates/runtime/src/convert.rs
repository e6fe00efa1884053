//! For conversions that are written by hand: the path of an error, a bound on depth, and boxes.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::LazyLock;
use std::thread::LocalKey;

use atom_table::Atoms;
use heap_blocks::Limit;
use term_abi::layout::map::MAX_ENTRIES;
use term_abi::{Kind, Word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::term::Term;
use crate::term::map::Map;
pub use crate::term::place::{Place, Step};
pub use crate::term::read::{Boxable, Trail};

/// How many [`Level`]s a thread may be in.
const MAX_DEPTH: usize = 128;

thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

/// `LocalKey::with` is not inlined across code units, and this is.
#[inline(always)]
fn with<T, R>(local: &'static LocalKey<T>, run: impl FnOnce(&T) -> R) -> R {
    local.try_with(run).expect("a thread-local with no destructor outlasts those with one")
}

/// One level of a conversion that may be recursive. The thread is in it until it is dropped.
///
/// ```
/// fn depth(term: runtime::Term<'_>) -> runtime::Result<usize> {
///     let _level = runtime::convert::Level::enter()?;
///     term.as_cons().map_or(Ok(0), |(head, _)| Ok(depth(head)? + 1))
/// }
/// assert_eq!(depth(runtime::Term::NIL), Ok(0));
/// ```
#[derive(Debug)]
#[must_use]
pub struct Level(PhantomData<*const ()>);

impl Level {
    /// Goes one level down.
    ///
    /// # Errors
    /// [`Limit::Depth`], if the thread is too deep already. At least 128 levels are allowed.
    #[inline(always)]
    pub fn enter() -> Result<Level> {
        let depth = with(&DEPTH, Cell::get) + 1;
        Limit::Depth.check(depth, MAX_DEPTH)?;
        with(&DEPTH, |now| now.set(depth));
        Ok(Level(PhantomData))
    }
}

impl Drop for Level {
    #[inline(always)]
    fn drop(&mut self) {
        with(&DEPTH, |now| now.set(now.get() - 1));
    }
}

/// Keeps the number of each name in a [`Names`] for the rest of the program, so that a term can be
/// compared with it when no runtime is at hand.
static PINNED: LazyLock<Atoms> = LazyLock::new(Atoms::new);

/// Atoms that are spelled in the program, for a `thread_local!`. They serve any runtime, and cost no
/// lookup while the thread stays with one.
///
/// Up to 32 names in ascending order are also a [shape](crate::MapShape), which each runtime prepares once.
///
/// ```
/// use runtime::convert::Names;
///
/// thread_local!(static POINT: Names<2> = const { Names::new(&["x", "y"]) });
///
/// runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| {
///     Names::with(&POINT, |names| {
///         let point = names.map(scope, [scope.term(1)?, scope.term(2)?])?;
///         assert_eq!(point.to_string(), "#{x => 1,y => 2}");
///         assert_eq!(names.values(point)?[1], Some(scope.term(2)?));
///         assert_eq!(names.position(names.atom(scope, 1)?), Some(1));
///         Ok::<(), runtime::Error>(())
///     })
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[doc(hidden)] // For the workspace's own crates.
pub struct Names<const N: usize> {
    spellings: &'static [&'static str; N],
    /// The pinned atoms, or until then 0, which is no term.
    atoms: Cell<[Word; N]>,
    /// A runtime that owns them all, or 0, which is no runtime.
    owner: Cell<usize>,
    /// A runtime, or 0, and its literal tuple of the atoms, which ascend and fit a small map.
    shape: Cell<(usize, Word)>,
}

impl<const N: usize> Names<N> {
    /// Looks nothing up yet.
    pub const fn new(spellings: &'static [&'static str; N]) -> Names<N> {
        let (atoms, owner, shape) = (Cell::new([0; N]), Cell::new(0), Cell::new((0, 0)));
        Names { spellings, atoms, owner, shape }
    }

    /// As `LocalKey::with`, which is slower where the compiler does not inline it.
    #[inline(always)]
    pub fn with<R>(names: &'static LocalKey<Self>, run: impl FnOnce(&Self) -> R) -> R {
        // SAFETY: a thread-local is freed only by its own thread's destructors, and none runs inside this call.
        run(unsafe { &*with(names, std::ptr::from_ref) })
    }

    #[inline(always)]
    fn words(&self) -> &[Cell<Word>; N] {
        self.atoms.as_array_of_cells()
    }

    fn pin(&self) -> Result<[Word; N]> {
        let mut atoms = self.atoms.get();
        if atoms.first() == Some(&0) {
            for (atom, spelling) in atoms.iter_mut().zip(self.spellings) {
                *atom = PINNED.intern(spelling, usize::MAX)?;
            }
            self.atoms.set(atoms);
        }
        Ok(atoms)
    }

    #[cold]
    fn intern(&self, heap: &Heap<'_>) -> Result<()> {
        self.pin()?;
        self.spellings.iter().try_for_each(|spelling| heap.atom(spelling).map(drop))?;
        self.owner.set(heap.core().id);
        Ok(())
    }

    /// The atom of the name at `index`.
    ///
    /// # Errors
    /// If there is no such name, or the runtime cannot have these atoms.
    #[inline(always)]
    pub fn atom<'h>(&self, heap: &Heap<'h>, index: usize) -> Result<Term<'h>> {
        Error::check_index(index, N)?;
        if heap.check_owner(self.owner.get()).is_err() {
            self.intern(heap)?;
        }
        // SAFETY: the heap's runtime owns each name, and a spelling has one number in the program.
        Ok(unsafe { Term::from_word(self.words()[index].get()) })
    }

    /// Which of the names `term` is.
    #[inline(always)]
    pub fn position(&self, term: Term<'_>) -> Option<usize> {
        let known = self.words().iter().position(|atom| atom.get() == term.to_word());
        known.or_else(|| self.position_by_spelling(term))
    }

    #[cold]
    fn position_by_spelling(&self, term: Term<'_>) -> Option<usize> {
        // Pinning only makes the next call quick.
        let (name, _) = (term.as_atom()?, self.pin());
        self.spellings.iter().position(|&spelling| spelling == name)
    }

    /// The map with a value for each name.
    ///
    /// # Errors
    /// If memory runs out, or the runtime cannot have these atoms.
    #[inline(always)]
    pub fn map<'h>(&self, heap: &Heap<'h>, values: [Term<'h>; N]) -> Result<Map<'h>> {
        if heap.check_owner(self.shape.get().0).is_err() && !self.prepare(heap)? {
            return Ok(Map(self.unshaped_map(heap, values)?.0));
        }
        let (keys, values) = (self.shape.get().1, values.iter().map(|value| value.to_word()));
        // SAFETY: the keys are a literal of the heap's runtime. They ascend, and there are 1 to 32.
        unsafe { heap.boxed(Kind::ShapedMap, [keys], values).map(Map) }
    }

    /// Whether the names are a shape, which is then that of this heap's runtime.
    #[cold]
    fn prepare(&self, heap: &Heap<'_>) -> Result<bool> {
        if !(1..=MAX_ENTRIES).contains(&N) || !self.spellings.is_sorted_by(|a, b| a < b) {
            return Ok(false);
        }
        let keys = heap.core().shapes.keys(self.spellings, || {
            let keys = heap.tuple_from_iter((0..N).map(|index| self.atom(heap, index)))?;
            Ok(heap.literal(keys)?.word)
        })?;
        self.shape.set((heap.core().id, keys));
        Ok(true)
    }

    #[inline(never)]
    fn unshaped_map<'h>(&self, heap: &Heap<'h>, values: [Term<'h>; N]) -> Result<Map<'h>> {
        heap.map_from_iter((0..N).map(|index| self.atom(heap, index)).zip(values))
    }

    /// The value under each name. It takes no search if the names are the map's keys, in their order.
    ///
    /// # Errors
    /// If a name is too long for an atom, or the host has no memory for it.
    #[inline(always)]
    pub fn values<'h>(&self, map: Map<'h>) -> Result<[Option<Term<'h>>; N]> {
        let words = match self.values_in_order(map) {
            Some(words) => words,
            None => self.values_by_key(map)?,
        };
        // SAFETY: each word but 0 is a value of the map.
        Ok(words.map(|word| (word != 0).then(|| unsafe { Term::from_word(word) })))
    }

    #[inline(always)]
    fn values_in_order(&self, map: Map<'_>) -> Option<[Word; N]> {
        let is_at = |index: usize, key: Term<'_>| key.to_word() == self.words()[index].get();
        if let Some([keys, values @ ..]) = map.0.terms(Kind::ShapedMap) {
            let keys = keys.as_array::<N>()?;
            let values = Term::to_words(values).first_chunk()?;
            return (0..N).all(|index| is_at(index, keys[index])).then_some(*values);
        }
        let entries: &[[Term<'_>; 2]; N] = map.0.terms(Kind::Map)?.as_chunks().0.first_chunk()?;
        let fits = (0..N).all(|index| is_at(index, entries[index][0]));
        fits.then(|| entries.map(|[_, value]| value.to_word()))
    }

    #[inline(never)]
    fn values_by_key(&self, map: Map<'_>) -> Result<[Word; N]> {
        let mut words = self.pin()?;
        for word in &mut words {
            // SAFETY: a key to look for may be of any heap, and a pinned atom is never freed.
            *word = map.get(unsafe { Term::from_word(*word) })?.map_or(0, Term::to_word);
        }
        Ok(words)
    }
}

impl<const N: usize> fmt::Debug for Names<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Names").field(self.spellings).finish()
    }
}
