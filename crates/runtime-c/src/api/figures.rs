//! What a process holds.

use crate::arguments::{Out, Room};
use crate::context::{answer, with_context};
use crate::{th_process, th_status};

/// The state and history of a process.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct th_stats {
    /// The minor collections so far.
    pub minor_collections: u64,
    /// The full collections so far.
    pub full_collections: u64,
    /// The words in use in its heap, dead or alive.
    pub used_words: usize,
    /// The size of the buffers that it holds.
    pub off_heap_bytes: usize,
    /// What counts against its budget.
    pub charged_bytes: usize,
    /// The words of the frames on its stack.
    pub stack_words: usize,
    /// The messages that it has not removed.
    pub messages: usize,
    /// For later figures.
    pub reserved: [usize; 8],
}

/// The buffer of a large binary or a resource, as one process holds it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct th_holding {
    /// A number that is the same in every process that holds this buffer, while it lives.
    pub id: usize,
    /// Its size.
    pub capacity_bytes: usize,
    /// How much of it the process can see; 0 for a resource.
    pub viewed_bytes: usize,
    /// The cells that name it.
    pub cells: usize,
    /// For later figures.
    pub reserved: [usize; 4],
}

exports!(
    /// The sizes and history of a process.
    fn th_process_stats(process: *mut th_process, out: Out<th_stats>) -> th_status {
        answer(process, out, |scope| {
            let stats = scope.stats();
            Ok(th_stats {
                minor_collections: stats.heap.minor_collections,
                full_collections: stats.heap.full_collections,
                used_words: stats.heap.used_words,
                off_heap_bytes: stats.heap.off_heap_bytes,
                charged_bytes: stats.heap.charged_bytes,
                stack_words: stats.stack_words,
                messages: stats.messages,
                reserved: [0; _],
            })
        })
    }

    /// How many buffers a process holds, of which it describes as many as fit, largest first. A large one
    /// with few bytes in view is kept alive by a slice. Nothing moves.
    fn th_process_holdings(
        process: *mut th_process,
        (holdings, capacity): Room<th_holding>,
        count: Out<usize>,
    ) -> th_status {
        with_context(process, |context| {
            let (mut holdings, count) = (holdings.checked()?, count.checked()?);
            let all = context.process.holdings()?;
            holdings.fill(all.iter().map(|it| th_holding {
                id: it.id,
                capacity_bytes: it.capacity_bytes,
                viewed_bytes: it.viewed_bytes,
                cells: it.cells,
                reserved: [0; _],
            }));
            count.write(all.len());
            Ok(())
        })
    }
);
