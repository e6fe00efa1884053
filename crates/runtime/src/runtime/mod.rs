//! What all the processes of one runtime share.

mod atoms;
mod definitions;
mod extensions;
mod identifiers;

use std::any::Any;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use atom_table::Atoms;
use heap_blocks::{Account, Limit, Spread};
use heap_gc::Host;
use off_heap::Registry;
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::options::{ProcessOptions, RuntimeOptions};
use crate::tables::definitions::Definitions;
use crate::tables::directory::Directory;
use crate::tables::literal_area::LiteralArea;
use crate::tables::modules::{Loaded, Modules};
use crate::tables::numbers::Numbers;
use crate::tables::overhead::{Overhead, Seats};
use crate::tables::persistent::Store;
use crate::tables::random_bits;
use crate::tables::shapes::Shapes;
use crate::term::atom::Atom;
use crate::term::hasher::TermHasher;

/// The atoms, definitions, literals and memory account of a set of processes. Clones share them.
///
/// Processes, addresses and buffers keep their runtime alive, so any order of dropping is fine. A
/// program can have several runtimes; nothing passes between them but encoded bytes.
///
/// ```
/// use runtime::{Error, Runtime};
///
/// let (ours, theirs) = (Runtime::new(Default::default())?, Runtime::new(Default::default())?);
/// let atom = ours.atom("hello")?;
/// assert_eq!(ours.clone().atom_name(atom), Ok("hello"));
/// assert_eq!(theirs.atom_name(atom), Err(Error::WrongOwner));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Runtime(pub(crate) Spread<Core>);

pub(crate) struct Core {
    /// No other runtime has had this number, so a handle that carries it proves its owner.
    pub(crate) id: usize,
    pub(crate) account: Account,
    pub(crate) overhead: Overhead,
    pub(crate) seats: Seats,
    pub(crate) options: RuntimeOptions,
    pub(crate) node: (Atom, u32),
    pub(crate) pids: Numbers<{ heap_blocks::LANES }>,
    pub(crate) ports: Numbers<1>,
    pub(crate) directory: Directory<Runtime>,
    /// Each is a `Shared<T>` of another `T`.
    extensions: Mutex<Vec<Box<dyn Any + Send + Sync>>>,
    pub(crate) resources: Registry,
    pub(crate) persistent: Store,
    /// For the keys of persistent terms.
    pub(crate) hasher: TermHasher,
    pub(crate) literals: LiteralArea,
    pub(crate) loaded: Loaded,
    pub(crate) modules: Modules,
    pub(crate) shapes: Shapes,
    pub(crate) definitions: Definitions,
    pub(crate) atoms: Atoms,
}

impl Runtime {
    /// A runtime with no processes.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors), also for a node name of over 255 characters.
    pub fn new(options: RuntimeOptions) -> Result<Runtime> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
        let id = NEXT_ID.fetch_update(Relaxed, Relaxed, |id| id.checked_add(1));
        let id = id.map_err(|id| Limit::Identifiers.exceeded(id, id - 1))?;
        let account = Account::new(options.max_memory_bytes)?;
        let atoms = Atoms::new();
        let node = atoms.intern(&options.node_name, usize::MAX)?;
        // OTP gives the creations below 4 special meanings.
        let creation = options.node_creation.unwrap_or_else(|| (random_bits() as u32).max(4));
        Ok(Runtime(Spread::new(Core {
            id,
            node: (Atom::new(id, node, &options.node_name), creation),
            pids: Numbers::pids(),
            ports: Numbers::ports(),
            directory: Directory::new()?,
            extensions: Mutex::default(),
            resources: Registry::new()?,
            persistent: Store::default(),
            hasher: TermHasher::new(),
            literals: LiteralArea::new(&account),
            loaded: Loaded::default(),
            modules: Modules::default(),
            shapes: Shapes::default(),
            definitions: Definitions::new(id, options.max_definitions),
            overhead: Overhead::new(&account),
            seats: Seats::default(),
            atoms,
            account,
            options,
        })?))
    }

    /// The settings that [`spawn`](Self::spawn) uses, as a base for others.
    pub fn process_options(&self) -> ProcessOptions {
        self.0.options.process
    }

    /// The bytes of all heaps, stacks, buffers, messages in flight, literals and persistent terms,
    /// and of the tables and processes beyond the first few that a runtime has for nothing.
    pub fn memory_bytes(&self) -> usize {
        self.0.account.used_bytes()
    }

    /// The account behind [`memory_bytes`](Self::memory_bytes), to [`Charge`](crate::Charge) other
    /// memory to.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// let before = runtime.memory_bytes();
    /// let _cache = runtime::Charge::new(runtime.account(), 5000)?;
    /// assert_eq!(runtime.memory_bytes(), before + 5000);
    /// # Ok::<(), runtime::Error>(())
    /// ```
    #[inline]
    pub fn account(&self) -> &Account {
        &self.0.account
    }

    /// Erases every persistent term, which a host does to end a runtime: a term that holds a resource
    /// that holds an [`Address`](crate::Address) or the runtime itself would keep it alive for ever.
    pub fn clear_persistent_terms(&self) {
        self.0.persistent.clear(&self.0.overhead);
    }

    /// Refuses a handle that another runtime made.
    #[inline]
    pub(crate) fn check_owner(&self, id: usize) -> Result<()> {
        Error::check_owner(id == self.0.id)
    }
}

impl PartialEq for Runtime {
    #[inline]
    fn eq(&self, other: &Runtime) -> bool {
        Spread::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Runtime {}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut runtime = f.debug_struct("Runtime");
        runtime.field("id", &self.0.id).field("memory_bytes", &self.memory_bytes()).finish()
    }
}

// SAFETY: published literals never change, point only to literals, and live as long as the core,
// which every heap and buffer keeps alive.
unsafe impl Host for Core {
    fn literal_area(&self, address: usize) -> Option<&[Word]> {
        self.literals.around(address)
    }

    #[inline]
    fn is_literal(&self, term: Word) -> bool {
        self.literals.contains(term)
    }

    fn issued(&self, immediate: Word) -> bool {
        if word::is_atom(immediate) {
            self.atoms.owns(immediate)
        } else if word::is_pid(immediate) {
            self.pids.issued(word::number(immediate))
        } else {
            self.ports.issued(word::number(immediate))
        }
    }

    fn defines(&self, kind: Kind, address: usize, values: usize) -> bool {
        self.definitions.values(kind, address) == Some(values)
    }
}
