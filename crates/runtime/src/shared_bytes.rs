//! Conversions of `bytes::Bytes`. Over 64 bytes, the term and the value share one buffer.

use bytes::Bytes;
use term_abi::layout::heap_binary::MAX_BYTES;

use crate::binary::Binary;
use crate::error::{Error, Result};
use crate::heap::{Heap, IntoTerm, ToTerm};
use crate::term::Term;
use crate::term::read::{Boxable, FromTerm};

impl<'h> IntoTerm<'h> for Bytes {
    fn into_term(self, heap: &Heap<'h>) -> Result<Term<'h>> {
        if self.len() <= MAX_BYTES {
            return heap.binary(&self);
        }
        heap.term(heap.runtime().binary_from_owner(self).map_err(|error| heap.refused(error))?)
    }
}

impl<'h> ToTerm<'h> for Bytes {
    fn to_term(&self, heap: &Heap<'h>) -> Result<Term<'h>> {
        heap.term(self.clone())
    }
}

/// A binary that starts and ends at a byte boundary.
struct Aligned(Binary);

impl AsRef<[u8]> for Aligned {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes().unwrap_or_default()
    }
}

impl Boxable for Bytes {}

impl FromTerm<'_> for Bytes {
    fn from_term(term: Term<'_>) -> Result<Bytes> {
        let bits = term.as_bits().filter(|bits| bits.is_binary());
        match bits.ok_or(Error::expected("a binary"))?.as_bytes() {
            Some(bytes) if bytes.len() > MAX_BYTES => Ok(Bytes::from_owner(Aligned(term.to()?))),
            _ => term.to::<Vec<u8>>().map(Bytes::from),
        }
    }
}
