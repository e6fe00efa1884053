//! Floats, references and other nodes' identifiers: the cells that hold no terms.

use term_abi::layout::external;
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::tables::references::next_reference;
use crate::term::Term;
use crate::term::parts::ExternalId;

#[inline(always)]
fn words_of(value: u64) -> [Word; size_of::<u64>() / word::BYTES] {
    bytemuck::cast(value)
}

impl<'h> Heap<'h> {
    /// A float.
    ///
    /// # Errors
    /// `NotFinite` for NaN or an infinity, or a [memory error](crate::Error#memory-errors).
    #[inline(always)]
    pub fn float(&self, value: f64) -> Result<Term<'h>> {
        if !value.is_finite() {
            return Err(Error::NotFinite);
        }
        self.plain(Kind::Float, words_of(value.to_bits()), &[])
    }

    /// A reference that equals no other.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn new_reference(&self) -> Result<Term<'h>> {
        self.reference_from_number(next_reference())
    }

    /// The reference with this [number](crate::Reference::number). It holds no resource.
    ///
    /// # Errors
    /// A [memory error](crate::Error#memory-errors).
    #[inline]
    pub fn reference_from_number(&self, number: u64) -> Result<Term<'h>> {
        self.plain(Kind::Reference, words_of(number), &[])
    }

    /// A term that names the mutable object with this [number](Term::as_object).
    #[cfg(feature = "slot-arena")]
    #[inline]
    pub(crate) fn object_from_number(&self, number: u64) -> Result<Term<'h>> {
        self.plain(Kind::Object, words_of(number), &[])
    }

    /// A pid, port or reference of the node with this name, an atom, and creation.
    ///
    /// # Errors
    /// `WrongType` if `node` is no atom, or a [memory error](crate::Error#memory-errors).
    pub fn external(&self, node: Term<'h>, creation: u32, id: ExternalId) -> Result<Term<'h>> {
        self.atom_handle(node)?;
        let (class, numbers): (_, &[u32]) = match id {
            ExternalId::Pid { id, serial } => (external::PID, &[id, serial]),
            ExternalId::Port(id) => (external::PORT, &[id as u32, (id >> 32) as u32]),
            ExternalId::Reference(ref numbers) => (external::REFERENCE, numbers.as_slice()),
        };
        let numbers = numbers.iter().map(|&number| number as Word);
        // SAFETY: the node is an atom of the runtime, and the numbers suit the class.
        unsafe { self.boxed(Kind::External, [class, node.to_word(), creation as Word], numbers) }
    }
}
