//! One step of a counter.

use runtime::{Error, Heap, Integer, IntoTerm, Result, Term};

/// Adds an integer of any size to one element of a row. `T` is what converts to the integers.
///
/// ```
/// use term_table::{CounterUpdate, Table, TableOptions};
///
/// let runtime = runtime::Runtime::new(Default::default())?;
/// let turns = Table::new(&runtime, TableOptions::default())?;
/// runtime.spawn()?.enter(|scope| -> runtime::Result<()> {
///     let (round_robin, default) = (CounterUpdate::new(1, 1).wrapping(2, 0), scope.term((0, 0))?);
///     for expected in [1, 2, 0, 1] {
///         let turn = turns.update_counter(scope, "pool", round_robin, Some(default))?;
///         assert_eq!(turn.and_then(|turn| turn.as_i64()), Some(expected));
///     }
///     Ok(())
/// })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterUpdate<T> {
    pub(crate) index: usize,
    increment: T,
    wrap: Option<(T, T)>,
}

impl<T> CounterUpdate<T> {
    /// Adds `increment` to the element at `index`, from 0.
    pub fn new(index: usize, increment: T) -> CounterUpdate<T> {
        CounterUpdate { index, increment, wrap: None }
    }

    /// Makes the counter `reset` instead if the sum is over `threshold`, or with a negative increment
    /// under it.
    #[must_use]
    pub fn wrapping(self, threshold: T, reset: T) -> CounterUpdate<T> {
        CounterUpdate { wrap: Some((threshold, reset)), ..self }
    }

    #[inline]
    pub(crate) fn into_terms<'h>(self, heap: &Heap<'h>) -> Result<CounterUpdate<Term<'h>>>
    where
        T: IntoTerm<'h>,
    {
        let wrap = match self.wrap {
            Some((threshold, reset)) => Some((heap.term(threshold)?, heap.term(reset)?)),
            None => None,
        };
        Ok(CounterUpdate { index: self.index, increment: heap.term(self.increment)?, wrap })
    }
}

impl<'h> CounterUpdate<Term<'h>> {
    #[inline]
    pub(crate) fn apply(&self, heap: &Heap<'h>, counter: Term<'h>) -> Result<Term<'h>> {
        let integer =
            |term: Term<'h>| term.as_integer().ok_or(Error::WrongType { expected: "an integer" });
        let (counter, increment) = (integer(counter)?, integer(self.increment)?);
        let sum = match counter.to_i64().zip(increment.to_i64()).and_then(|(a, b)| a.checked_add(b))
        {
            Some(sum) => heap.integer(sum)?,
            None => wide_sum(heap, counter, increment)?,
        };
        let Some((threshold, reset)) = self.wrap else { return Ok(sum) };
        let (order, reset) = (integer(sum)?.cmp(&integer(threshold)?), integer(reset)?);
        let passed = if increment.is_negative() { order.is_lt() } else { order.is_gt() };
        Ok(if passed { reset.into() } else { sum })
    }
}

#[cold]
fn wide_sum<'h>(heap: &Heap<'h>, a: Integer<'h>, b: Integer<'h>) -> Result<Term<'h>> {
    let (a, b) =
        if limbs::compare(&a.magnitude(), &b.magnitude()).is_lt() { (b, a) } else { (a, b) };
    let (larger, smaller, mut sum) = (a.magnitude(), b.magnitude(), Vec::new());
    sum.try_reserve_exact(larger.len() + 1)?;
    sum.resize(larger.len(), 0);
    let combine = if a.is_negative() == b.is_negative() { limbs::add } else { limbs::subtract };
    let carry = combine(&mut sum, &larger, &smaller);
    sum.push(carry.into());
    heap.integer_from_limbs(a.is_negative(), &sum)
}
