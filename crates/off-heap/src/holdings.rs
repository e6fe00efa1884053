//! Adds up which buffers are held, and how much of each is in view.

use std::cmp::Reverse;

use hashbrown::HashMap;
use heap_blocks::AllocError;
use heap_blocks::units::{BitCount, Bytes};
use term_abi::Word;
use term_abi::layout::refc_binary::{BITS, OFFSET, OWNER};

use crate::chain::Chain;

/// One buffer, or one pinned area, that a heap keeps alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holding {
    /// A number that is the same in every heap that holds this, while it lives.
    pub id: usize,
    /// Its size.
    pub capacity_bytes: usize,
    /// The bytes that some view covers, each counted once; 0 for a resource.
    pub viewed_bytes: usize,
    /// The owning cells that name it; 0 for a pinned area.
    pub cells: usize,
}

/// A list of [`Holding`]s in the making. What holds a buffer and what views it are added apart,
/// because a cell can be kept alive by a slice of it alone.
#[doc(hidden)] // For the workspace's own crates.
#[derive(Debug, Default)]
pub struct Holdings {
    by_id: HashMap<usize, Holding>,
    /// An id, and the start and end of a view.
    views: Vec<(usize, Bytes, Bytes)>,
}

impl Holdings {
    fn entry(&mut self, id: usize, size: Bytes) -> Result<&mut Holding, AllocError> {
        self.by_id.try_reserve(1).map_err(|_| AllocError::OutOfMemory)?;
        let unviewed = Holding { id, capacity_bytes: size.0, viewed_bytes: 0, cells: 0 };
        Ok(self.by_id.entry(id).or_insert(unviewed))
    }

    fn push_view(&mut self, id: usize, [start, end]: [BitCount; 2]) -> Result<(), AllocError> {
        self.views.try_reserve(1)?;
        self.views.push((id, start.whole_bytes(), end.bytes()));
        Ok(())
    }

    /// Adds the buffers of `chain`, with nothing in view.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    pub fn hold(&mut self, chain: &Chain) -> Result<(), AllocError> {
        chain
            .owning()
            .try_for_each(|cell| self.entry(cell.id(), cell.size()).map(|it| it.cells += 1))
    }

    /// Adds the buffers of `chain`, with all that their cells can reach in view.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    pub fn hold_in_view(&mut self, chain: &Chain) -> Result<(), AllocError> {
        self.hold(chain)?;
        let mut views = chain.owning().filter_map(|cell| Some((cell.id(), cell.reach()?)));
        views.try_for_each(|(id, reach)| self.push_view(id, reach))
    }

    /// Adds an area of cells, of which `viewed` bytes are alive.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    pub fn hold_area(&mut self, area: &[Word], viewed: Bytes) -> Result<(), AllocError> {
        self.entry(area.as_ptr().addr(), Bytes(size_of_val(area)))?.viewed_bytes = viewed.0;
        Ok(())
    }

    /// Adds the view of a `refc_binary` or `sub_binary` cell, whose owning cell is `original`.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    ///
    /// # Panics
    /// If either is too short to be such a cell.
    pub fn view(&mut self, cell: &[Word], original: &[Word]) -> Result<(), AllocError> {
        let start = BitCount(cell[OFFSET]);
        self.push_view(original[OWNER], [start, start + BitCount(cell[BITS])])
    }

    /// What is held, largest first.
    ///
    /// # Errors
    /// `OutOfMemory` if the host has no memory to count with.
    pub fn finish(mut self) -> Result<Vec<Holding>, AllocError> {
        self.views.sort_unstable();
        for views in self.views.chunk_by(|left, right| left.0 == right.0) {
            let Some(holding) = self.by_id.get_mut(&views[0].0) else { continue };
            let mut covered = Bytes(0);
            for &(_, start, end) in views {
                holding.viewed_bytes += (end - start.max(covered)).0;
                covered = covered.max(end);
            }
        }
        let mut holdings = Vec::new();
        holdings.try_reserve_exact(self.by_id.len())?;
        holdings.extend(self.by_id.into_values());
        holdings.sort_unstable_by_key(|held| Reverse((held.capacity_bytes, held.viewed_bytes)));
        Ok(holdings)
    }
}
