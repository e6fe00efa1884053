//! The limit on a process's tables outside its heap.

use heap_blocks::units::Bytes;
use heap_blocks::{Charge, Limit};

use crate::error::Result;

/// Invariant: `used` is the sum of the charges that have been resized through it.
pub(crate) struct TableBudget {
    pub(crate) max: Bytes,
    used: Bytes,
    /// The collector's table of pins, as it was last seen.
    pub(crate) pins: Bytes,
}

impl TableBudget {
    pub(crate) const UNLIMITED: TableBudget =
        TableBudget { max: Bytes::MAX, used: Bytes(0), pins: Bytes(0) };

    pub(crate) fn used(&self) -> Bytes {
        self.used + self.pins
    }

    /// The collector grows the table of pins itself, so it can pass the limit by one doubling.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        Ok(Limit::Tables.check(self.used().0, self.max.0)?)
    }

    /// Changes the charge of one table, which resizes it to 0 before it goes. Shrinking cannot fail.
    pub(crate) fn resize(&mut self, charge: &mut Charge, bytes: Bytes) -> Result<()> {
        let used = self.used - Bytes(charge.bytes()) + bytes;
        if used > self.used {
            Limit::Tables.check((used + self.pins).0, self.max.0)?;
        }
        charge.resize(bytes.0)?;
        self.used = used;
        Ok(())
    }
}
