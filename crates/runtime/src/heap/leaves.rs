//! Numbers, references and other nodes' identifiers: the cells that hold no terms.

use std::iter;

use heap_blocks::Limit;
use term_abi::layout::{bignum, external};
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
    /// An integer. [`term`](Self::term) takes the other integer types.
    #[inline(always)]
    pub fn integer(&self, value: i64) -> Result<Term<'h>> {
        match Term::small(value) {
            Some(small) => Ok(small),
            None => self.wide_integer(value < 0, value.unsigned_abs().into()),
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn wide_integer(&self, negative: bool, magnitude: u128) -> Result<Term<'h>> {
        self.integer_from_bytes(negative, &magnitude.to_le_bytes())
    }

    /// An integer of up to 4,194,240 bits, from its absolute value, least significant byte first.
    pub fn integer_from_bytes(&self, negative: bool, magnitude: &[u8]) -> Result<Term<'h>> {
        let zeros = magnitude.iter().rev().take_while(|&&byte| byte == 0).count();
        let magnitude = &magnitude[..magnitude.len() - zeros];
        let Some(top) = magnitude.last() else { return Ok(Term::from(0u8)) };
        let bits = magnitude.len().saturating_mul(8) - top.leading_zeros() as usize;
        Limit::IntegerBits.check(bits, bignum::MAX_BITS)?;
        let limb = |bytes: &[u8]| bytes.iter().rfold(0, |limb, &byte| limb << 8 | Word::from(byte));
        if bits < Word::BITS as usize {
            let value = limb(magnitude) as i64;
            if let Some(small) = Term::small(if negative { -value } else { value }) {
                return Ok(small);
            }
        }
        let limbs = magnitude.chunks(word::BYTES).map(limb);
        // SAFETY: the value is not small, and its top limb is not 0.
        unsafe { self.boxed(Kind::Bignum, [negative.into()], limbs) }
    }

    /// A float, which must be finite.
    #[inline(always)]
    pub fn float(&self, value: f64) -> Result<Term<'h>> {
        if !value.is_finite() {
            return Err(Error::NotFinite);
        }
        // SAFETY: a float is 8 bytes that are finite.
        unsafe { self.boxed(Kind::Float, words_of(value.to_bits()), iter::empty()) }
    }

    /// A reference that equals no other.
    #[inline]
    pub fn new_reference(&self) -> Result<Term<'h>> {
        self.reference_from_number(next_reference())
    }

    /// The reference with this [number](crate::Reference::number). It holds no resource.
    #[inline]
    pub fn reference_from_number(&self, number: u64) -> Result<Term<'h>> {
        // SAFETY: a reference is any 8 bytes.
        unsafe { self.boxed(Kind::Reference, words_of(number), iter::empty()) }
    }

    /// A pid, port or reference of the node with this name, an atom, and creation.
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
