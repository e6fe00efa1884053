//! Walking a list.

use std::iter::FusedIterator;

use crate::term::Term;

/// The elements of a list. See [`Term::elements`].
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
/// let mut elements = scope.list_from_iter_with_tail([1, 2], scope.term(3)?)?.elements();
/// assert_eq!(elements.by_ref().count(), 2);
/// assert_eq!(elements.rest().as_i64(), Some(3)); // the list was improper
/// # Ok(()) })?;
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Elements<'h>(Term<'h>);

impl<'h> Term<'h> {
    /// The elements of a list, proper or not. Any other term has none.
    #[inline]
    pub fn elements(self) -> Elements<'h> {
        Elements(self)
    }

    /// The length of a proper list.
    pub fn list_len(self) -> Option<usize> {
        let mut elements = self.elements();
        let len = elements.by_ref().count();
        elements.rest().is_nil().then_some(len)
    }
}

impl<'h> Elements<'h> {
    /// What has not been walked. At the end it is `[]` for a proper list.
    #[inline]
    pub fn rest(&self) -> Term<'h> {
        self.0
    }
}

impl<'h> Iterator for Elements<'h> {
    type Item = Term<'h>;

    #[inline]
    fn next(&mut self) -> Option<Term<'h>> {
        let (head, tail) = self.0.as_cons()?;
        self.0 = tail;
        Some(head)
    }
}

impl FusedIterator for Elements<'_> {}
