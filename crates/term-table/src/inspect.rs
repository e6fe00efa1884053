//! Finding a runtime's tables, and what an inspector reads of each.
//!
//! Invariant: `handles` counts the [`Table`] values that name an `Inner`, which is listed until that
//! count is 0. It never rises from 0. So the list keeps no table alive, and through that no runtime.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use heap_blocks::Shared;
use runtime::{MessageBuffer, Result, Runtime};

use crate::listing::{Listed, lock};
use crate::store::Store;
use crate::table::{FIXED_BYTES, Inner, Table};

impl Table {
    /// The tables of `runtime`, oldest first, as from `ets:all/0`.
    ///
    /// ```
    /// use term_table::Table;
    ///
    /// let runtime = runtime::Runtime::new(Default::default())?;
    /// let sessions = Table::new(&runtime, Default::default())?;
    /// sessions.set_label("sessions")?;
    /// assert_eq!(Table::all(&runtime)?[0].label(), "sessions");
    /// drop(sessions);
    /// assert!(Table::all(&runtime)?.is_empty());
    /// # Ok::<(), runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no memory for the list.
    pub fn all(runtime: &Runtime) -> Result<Vec<Table>> {
        let one_more = |count| (count > 0).then(|| count + 1);
        let handle = |inner: &Shared<Inner>| {
            inner
                .handles
                .fetch_update(Relaxed, Relaxed, one_more)
                .ok()
                .map(|_| Table(inner.clone()))
        };
        let mut all = runtime.extension(|listed: &Listed<Inner>| listed.gather(handle))??;
        all.sort_unstable_by_key(Table::number);
        Ok(all)
    }

    /// A number that no other table of its runtime has had.
    pub fn number(&self) -> u64 {
        self.0.number
    }

    /// Names the table in snapshots.
    ///
    /// # Errors
    /// If there is no memory for a copy of `label`.
    pub fn set_label(&self, label: &str) -> Result<()> {
        let mut copy = String::new();
        copy.try_reserve_exact(label.len())?;
        copy.push_str(label);
        *lock(&self.0.label) = copy;
        Ok(())
    }

    /// Its label, which is empty by default.
    pub fn label(&self) -> String {
        lock(&self.0.label).clone()
    }

    /// What the runtime is charged for the table and its rows, without the large binaries and
    /// resources that they hold.
    // For the workspace's own crates.
    #[doc(hidden)]
    pub fn own_bytes(&self) -> usize {
        FIXED_BYTES + self.store().read(Store::own_bytes)
    }

    /// All rows at one moment, not copied. Those of an ordered set are in order. Writers wait meanwhile.
    ///
    /// # Errors
    /// If there is no memory for the list.
    // For the workspace's own crates.
    #[doc(hidden)]
    pub fn all_rows(&self) -> Result<Vec<MessageBuffer>> {
        let mut rows = Vec::new();
        self.store().read(|store| {
            rows.try_reserve_exact(store.rows())?;
            store.index.try_for_each(|entry| {
                rows.extend_from_slice(entry.rows());
                Ok(())
            })
        })?;
        Ok(rows)
    }
}

impl Clone for Table {
    fn clone(&self) -> Table {
        let inner = self.0.clone();
        inner.handles.fetch_add(1, Relaxed);
        Table(inner)
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if self.0.handles.fetch_sub(1, AcqRel) == 1 {
            // The list exists, so this cannot fail.
            _ = self.0.runtime.extension(|listed: &Listed<Inner>| listed.remove(self.0.number));
        }
    }
}
