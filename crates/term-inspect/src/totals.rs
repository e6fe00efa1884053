//! A runtime's memory by category.

use runtime::{ProcessInfo, Runtime};
use term_table::Table;

use crate::error::Result;

/// The bytes of a runtime by category. See [`Inspector::totals`](crate::Inspector::totals).
///
/// The [categories](Self::categories) add up to exactly `memory_bytes + uncharged`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The capacity of all heaps, as their processes last [published](ProcessInfo) it.
    pub heaps: usize,
    /// The capacity of all stacks.
    pub stacks: usize,
    /// All large binaries and resources, each once, whoever holds them.
    pub binaries: usize,
    /// The bytes of all mailboxes, up to what the other categories leave unexplained. So a binary in
    /// a message, or a message that is in its heap already, is not counted twice.
    pub messages: usize,
    /// The shared tables and their rows.
    pub tables: usize,
    /// The cells of the literals.
    pub literals: usize,
    /// The cells of the current persistent terms.
    pub persistent_terms: usize,
    /// The atoms and their names.
    pub atoms: usize,
    /// The freed blocks that the threads of the whole program keep for reuse.
    pub caches: usize,
    /// Each process's fixed part and its tables of roots and dictionary, and the definitions.
    pub side_tables: usize,
    /// What else is charged: the host's own charges and message buffers, arenas, replaced persistent
    /// terms that are still read, and growth that a running process has not published.
    pub other: usize,
    /// [`Runtime::memory_bytes`].
    pub memory_bytes: usize,
    /// The remainder: the caches, and the first atoms and processes, which a runtime has for nothing.
    /// It also takes up what was freed while the figures were being read.
    pub uncharged: usize,
    /// The number of processes.
    pub processes: usize,
}

impl Totals {
    pub(crate) fn of(runtime: &Runtime) -> Result<Totals> {
        let (all, shared) = (runtime.processes()?, runtime.shared_bytes());
        let sum = |figure: fn(&ProcessInfo) -> usize| total(all.iter().map(figure));
        let mut totals = Totals {
            heaps: sum(|process| process.heap_bytes),
            stacks: sum(|process| process.stack_bytes),
            binaries: shared.binaries,
            messages: 0,
            tables: total(Table::all(runtime)?.iter().map(Table::own_bytes)),
            literals: shared.literals,
            persistent_terms: shared.persistent_terms,
            atoms: shared.atoms,
            caches: shared.caches,
            side_tables: total([shared.side_tables, sum(|process| process.side_table_bytes)]),
            other: 0,
            memory_bytes: runtime.memory_bytes(),
            uncharged: 0,
            processes: all.len(),
        };
        let explained = total(totals.categories().map(|(_, bytes)| bytes));
        let whole = total([totals.memory_bytes, shared.uncharged, shared.caches]).max(explained);
        totals.messages = sum(|process| process.mailbox_bytes).min(whole - explained);
        totals.other = whole - explained - totals.messages;
        totals.uncharged = whole - totals.memory_bytes;
        Ok(totals)
    }

    /// The name and the bytes of each category.
    pub fn categories(&self) -> impl Iterator<Item = (&'static str, usize)> + use<> {
        [
            ("heaps", self.heaps),
            ("stacks", self.stacks),
            ("binaries", self.binaries),
            ("messages", self.messages),
            ("tables", self.tables),
            ("literals", self.literals),
            ("persistent_terms", self.persistent_terms),
            ("atoms", self.atoms),
            ("caches", self.caches),
            ("side_tables", self.side_tables),
            ("other", self.other),
        ]
        .into_iter()
    }

    /// Sets the gauges `termheap_memory_bytes`, one for each value of the label `category`,
    /// `termheap_charged_bytes` and `termheap_processes`. Call it as often as they are scraped.
    ///
    /// ```
    /// # let runtime = runtime::Runtime::new(Default::default())?;
    /// term_inspect::Inspector::new(&runtime).totals()?.record();
    /// # Ok::<(), term_inspect::Error>(())
    /// ```
    #[cfg(feature = "metrics")]
    pub fn record(&self) {
        for (category, bytes) in self.categories() {
            metrics::gauge!("termheap_memory_bytes", "category" => category).set(bytes as f64);
        }
        metrics::gauge!("termheap_charged_bytes").set(self.memory_bytes as f64);
        metrics::gauge!("termheap_processes").set(self.processes as f64);
    }
}

fn total(parts: impl IntoIterator<Item = usize>) -> usize {
    parts.into_iter().fold(0, usize::saturating_add)
}
