//! What sort of table to make.

/// How a table tells its keys apart, and how many rows a key may have.
///
/// ```
/// # use term_table::*;
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// let table = Table::new(&runtime, TableOptions::default().kind(TableKind::OrderedSet))?;
/// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
/// table.insert_all(scope, [(2, 20), (1, 10)])?;
/// table.insert(scope, (1.0, 11))?;
/// assert_eq!(table.to_list(scope)?.to_string(), "[{1.0,11},{2,20}]");
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TableKind {
    /// One row for each key. Keys are the same if they are exactly equal, as by `=:=`.
    #[default]
    Set,
    /// One row for each key, in the order of `<`. So `1` and `1.0` are the same key.
    OrderedSet,
    /// Any number of different rows for each key, in the order of their insertion.
    Bag,
    /// A bag that may hold the same row twice.
    DuplicateBag,
}

impl TableKind {
    pub(crate) fn is_bag(self) -> bool {
        matches!(self, TableKind::Bag | TableKind::DuplicateBag)
    }
}

/// The settings of a table. The default is a set, keyed by its first element, with no limit.
///
/// ```
/// # use term_table::*;
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// let table = Table::new(&runtime, TableOptions::default().key_index(1).max_bytes(4096))?;
/// # runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
/// table.insert(scope, ("Ada", 7))?;
/// assert!(table.contains_key(7u8.into())?);
/// assert!(table.insert(scope, (scope.binary(&[0; 5000])?, 8)).is_err());
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableOptions {
    pub(crate) kind: TableKind,
    pub(crate) key_index: usize,
    pub(crate) max_bytes: Option<usize>,
}

impl TableOptions {
    /// Sets the kind.
    #[must_use]
    pub fn kind(self, kind: TableKind) -> TableOptions {
        TableOptions { kind, ..self }
    }

    /// Sets which element of a row is its key, from 0.
    #[must_use]
    pub fn key_index(self, key_index: usize) -> TableOptions {
        TableOptions { key_index, ..self }
    }

    /// Limits [`Table::bytes`](crate::Table::bytes). A write that would pass it fails with
    /// [`Limit::Rows`](runtime::Limit::Rows).
    #[must_use]
    pub fn max_bytes(self, max_bytes: impl Into<Option<usize>>) -> TableOptions {
        TableOptions { max_bytes: max_bytes.into(), ..self }
    }
}
