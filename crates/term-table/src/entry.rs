//! The rows of one key.
//!
//! Invariant: an entry has one row or more, and each is a tuple that reaches the table's key index.

use std::{mem, slice};

use runtime::{MessageBuffer, Result, Term};

pub(crate) struct Entry {
    /// What the index knows of the key with no look at a row.
    pub(crate) hint: u64,
    rows: Group,
}

enum Group {
    One(MessageBuffer),
    Many(Vec<MessageBuffer>),
}

#[inline]
pub(crate) fn elements(row: Term<'_>) -> &[Term<'_>] {
    row.as_tuple().unwrap_or_default()
}

#[inline]
pub(crate) fn with_key<R>(
    row: &MessageBuffer,
    key_index: usize,
    read: impl for<'m> FnOnce(Term<'m>) -> R,
) -> R {
    row.read(|row| read(elements(row)[key_index]))
}

impl Entry {
    pub(crate) fn new(hint: u64, row: MessageBuffer) -> Entry {
        Entry { hint, rows: Group::One(row) }
    }

    #[inline]
    pub(crate) fn rows(&self) -> &[MessageBuffer] {
        match &self.rows {
            Group::One(row) => slice::from_ref(row),
            Group::Many(rows) => rows,
        }
    }

    #[inline]
    pub(crate) fn first(&self) -> &MessageBuffer {
        &self.rows()[0]
    }

    #[inline]
    pub(crate) fn first_mut(&mut self) -> &mut MessageBuffer {
        match &mut self.rows {
            Group::One(row) => row,
            Group::Many(rows) => &mut rows[0],
        }
    }

    pub(crate) fn push(&mut self, row: MessageBuffer) -> Result<()> {
        if let Group::Many(rows) = &mut self.rows {
            rows.try_reserve(1)?;
            rows.push(row);
            return Ok(());
        }
        let mut rows = Vec::new();
        rows.try_reserve_exact(2)?;
        rows.extend([self.first().clone(), row]);
        self.rows = Group::Many(rows);
        Ok(())
    }

    /// Removes the newest row, unless it is the only one. Nothing is charged for the room that the rows of
    /// a refused insertion took, so that goes too, if there is memory for a smaller vector.
    pub(crate) fn pop(&mut self) -> Option<MessageBuffer> {
        let Group::Many(rows) = &mut self.rows else { return None };
        let row = if rows.len() > 1 { rows.pop() } else { None };
        let mut smaller = Vec::new();
        if rows.capacity() > 4 * rows.len() && smaller.try_reserve_exact(rows.len()).is_ok() {
            smaller.append(rows);
            *rows = smaller;
        }
        row
    }

    /// Keeps only `rows`, which are some, and returns what it had.
    pub(crate) fn replace(&mut self, rows: Vec<MessageBuffer>) -> Entry {
        Entry { hint: self.hint, rows: mem::replace(&mut self.rows, Group::Many(rows)) }
    }
}
