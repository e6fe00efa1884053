//! Changing the settings of a process that is running.

use heap_blocks::units::Bytes;
use heap_gc::{HeapOptions, Stress};

use crate::process::Process;

impl Process {
    /// Changes [`min_heap_words`](crate::ProcessOptions::min_heap_words), from the next collection on.
    pub fn set_min_heap_words(&mut self, words: usize) {
        let least = self.runtime().process_options().heap.min_heap_words;
        self.change(|options| {
            (options.min_heap_words, options.first_block_words) = (words.max(least), None)
        });
    }

    /// Changes [`max_heap_bytes`](crate::ProcessOptions::max_heap_bytes). Lowering it
    /// asks for a full collection.
    pub fn set_max_heap_bytes(&mut self, bytes: impl Into<Option<usize>>) {
        let bytes = bytes.into();
        self.change(|options| options.max_heap_bytes = bytes);
    }

    /// Changes [`max_live_percent`](crate::ProcessOptions::max_live_percent).
    pub fn set_max_live_percent(&mut self, percent: impl Into<Option<u8>>) {
        let percent = percent.into();
        self.change(|options| options.max_live_percent = percent);
    }

    /// Changes [`max_stack_bytes`](crate::ProcessOptions::max_stack_bytes). Frames
    /// that are on the stack stay.
    pub fn set_max_stack_bytes(&mut self, bytes: impl Into<Option<usize>>) {
        let bytes = bytes.into();
        self.scope().limit_stack(bytes);
    }

    /// Changes [`max_table_bytes`](crate::ProcessOptions::max_table_bytes). No table shrinks for it.
    pub fn set_max_table_bytes(&mut self, bytes: impl Into<Option<usize>>) {
        let max = bytes.into().map_or(Bytes::MAX, Bytes);
        self.scope().tables.with(|tables| tables.max = max);
    }

    /// Changes [`fullsweep_after`](crate::ProcessOptions::fullsweep_after).
    pub fn set_fullsweep_after(&mut self, collections: impl Into<Option<u32>>) {
        let collections = collections.into();
        self.change(|options| options.fullsweep_after = collections);
    }

    /// Changes [`bounded_pauses`](crate::ProcessOptions::bounded_pauses). After switching it off, the
    /// next collection may be a full one.
    pub fn set_bounded_pauses(&mut self, bounded: bool) {
        self.change(|options| options.bounded_pauses = bounded);
    }

    /// Changes [`stress`](crate::ProcessOptions::stress).
    pub fn set_stress(&mut self, stress: impl Into<Option<Stress>>) {
        let stress = stress.into();
        self.change(|options| options.stress = stress);
    }

    fn change(&mut self, change: impl FnOnce(&mut HeapOptions)) {
        let mut options = self.scope().gc.with(|gc| gc.options());
        change(&mut options);
        self.scope().gc.with(|gc| gc.set_options(options));
    }
}
