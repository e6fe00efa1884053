//! The table, and what its operations have in common.

use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use heap_blocks::Shared;
use runtime::{Charge, Error, Heap, Result, Runtime, Term};

use crate::listing::Listed;
use crate::lock::ReadMostly;
use crate::options::{TableKind, TableOptions};
use crate::store::Store;

/// Rows that any process of one runtime can read and write, on any thread. Clones name the same
/// table, and its rows are freed with the last of them.
///
/// ```
/// use term_table::{Table, TableKind, TableOptions};
///
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let tags = Table::new(&runtime, TableOptions::default().kind(TableKind::Bag))?;
/// runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
///     tags.insert_all(scope, [(7, 1), (7, 2), (7, 1), (8, 1)])?;
///     assert_eq!(tags.take(scope, 7)?.to_string(), "[{7,1},{7,2}]");
///     Ok(())
/// })?;
/// assert_eq!(tags.len(), 1);
/// # Ok::<(), runtime::Error>(())
/// ```
pub struct Table(pub(crate) Shared<Inner>);

pub(crate) const FIXED_BYTES: usize = size_of::<Inner>() + size_of::<Store>();

pub(crate) struct Inner {
    options: TableOptions,
    store: ReadMostly<Store>,
    pub(crate) runtime: Runtime,
    _charge: Charge,
    pub(crate) number: u64,
    pub(crate) label: Mutex<String>,
    pub(crate) handles: AtomicUsize,
}

impl Table {
    /// An empty table, charged to `runtime`, which it keeps alive.
    ///
    /// # Errors
    /// A [memory error](runtime::Error#memory-errors).
    pub fn new(runtime: &Runtime, options: TableOptions) -> Result<Table> {
        let account = runtime.account();
        let charge = Charge::new(account, FIXED_BYTES)?;
        let store = ReadMostly::new(Store::new(options, account), account)?;
        let (own, label, handles) = (runtime.clone(), Mutex::default(), AtomicUsize::new(1));
        let inner = |number| Inner {
            options,
            store,
            runtime: own,
            _charge: charge,
            number,
            label,
            handles,
        };
        runtime.extension(|listed: &Listed<Inner>| listed.add(inner))?.map(Table)
    }

    /// The kind that it was made with.
    #[inline]
    pub fn kind(&self) -> TableKind {
        self.0.options.kind
    }

    /// Which element of a row is its key, from 0.
    #[inline]
    pub fn key_index(&self) -> usize {
        self.0.options.key_index
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.store().read(Store::rows)
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the rows take: their cells, their share of the index, and the whole of each large binary
    /// or resource once for each time that a row holds it. It stops at `usize::MAX`.
    pub fn bytes(&self) -> usize {
        self.store().read(Store::bytes)
    }

    #[inline]
    pub(crate) fn store(&self) -> &ReadMostly<Store> {
        &self.0.store
    }

    /// Runs a write that stores terms of `heap`. A collection there may cure a lack of memory.
    #[inline]
    pub(crate) fn storing<R>(
        &self,
        heap: &Heap<'_>,
        write: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        if *heap.runtime() != self.0.runtime {
            return Err(Error::WrongOwner);
        }
        write().inspect_err(|error| {
            if error.is_memory() {
                heap.request_full_sweep();
            }
        })
    }

    /// The key of what is to be a row.
    #[inline]
    pub(crate) fn key_of<'t>(&self, row: Term<'t>) -> Result<Term<'t>> {
        element(row.as_tuple().ok_or(NOT_A_TUPLE)?, self.key_index())
    }
}

const NOT_A_TUPLE: Error = Error::WrongType { expected: "a tuple" };

#[inline]
pub(crate) fn element<'t>(elements: &[Term<'t>], index: usize) -> Result<Term<'t>> {
    elements.get(index).copied().ok_or(Error::OutOfRange { index, len: elements.len() })
}

/// Whether both name the same table.
impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        Shared::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Table {}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("options", &self.0.options).field("len", &self.len()).finish()
    }
}
