//! Numbers, references and other nodes' identifiers: the cells that hold no terms.

use heap_blocks::Limit;
use term_abi::layout::{bignum, external};
use term_abi::{Kind, Word, word};

use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::tables::numbers::next_reference;
use crate::term::Term;
use crate::term::parts::ExternalId;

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
        unsafe { self.leaf(Kind::Bignum, [negative.into()], limbs) }
    }

    /// A float, which must be finite.
    #[inline(always)]
    pub fn float(&self, value: f64) -> Result<Term<'h>> {
        if !value.is_finite() {
            return Err(Error::NotFinite);
        }
        // SAFETY: a float is 8 bytes that are finite.
        unsafe { self.eight_bytes(Kind::Float, value.to_bits()) }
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
        unsafe { self.eight_bytes(Kind::Reference, number) }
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
        unsafe { self.leaf(Kind::External, [class, node.to_word(), creation as Word], numbers) }
    }

    /// # Safety
    /// The bytes are a well-formed cell of this kind.
    #[inline(always)]
    unsafe fn eight_bytes(&self, kind: Kind, value: u64) -> Result<Term<'h>> {
        const WORDS: usize = size_of::<u64>() / word::BYTES;
        // SAFETY: the caller's promise; every word is written.
        unsafe {
            let cell = self.allocate(1 + WORDS)?;
            cell.write(word::header(kind, WORDS));
            cell.add(1).cast::<u64>().write_unaligned(value);
            Ok(Term::from_word(word::boxed(cell)))
        }
    }

    /// # Safety
    /// `first` and then `rest`, whose length is true, are a well-formed cell of this kind.
    unsafe fn leaf<const N: usize>(
        &self,
        kind: Kind,
        first: [Word; N],
        rest: impl ExactSizeIterator<Item = Word>,
    ) -> Result<Term<'h>> {
        let count = N + rest.len();
        // SAFETY: the caller's promise; every word is written.
        unsafe {
            let cell = self.allocate(1 + count)?;
            let words = [word::header(kind, count)].into_iter().chain(first).chain(rest);
            words.enumerate().for_each(|(index, word)| cell.add(index).write(word));
            Ok(Term::from_word(word::boxed(cell)))
        }
    }
}
