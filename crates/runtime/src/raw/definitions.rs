//! Fun and record definitions as the words that their cells hold.

use heap_gc::Corruption;
use term_abi::{Kind, Word};

use super::words::ADMITS;
use crate::error::{Error, Result};
use crate::heap::Heap;
use crate::tables::definition_entry::{FunDefinition, RecordDefinition};
use crate::term::Term;

/// What a closure's cell holds after its header: the address of the definition, which starts with
/// the host's `u64`.
#[inline]
pub fn fun_word(definition: FunDefinition) -> Word {
    definition.address
}

/// What a native record's cell holds after its header.
#[inline]
pub fn record_word(definition: RecordDefinition) -> Word {
    definition.address
}

/// [`Heap::fun`] for a definition's word.
///
/// # Errors
/// `CorruptHeap` if the word is 0 or is not [admitted](crate::raw), `WrongLength` for another
/// number of values than the definition has, or a [memory error](crate::Error#memory-errors).
///
/// # Safety
/// [`fun_word`] gave the word, for a definition of this heap's runtime.
#[inline]
pub unsafe fn fun<'h>(
    heap: &Heap<'h>,
    definition: Word,
    captured: &[Term<'h>],
) -> Result<Term<'h>> {
    admit(heap, Kind::FunClosure, definition)?;
    heap.fun(FunDefinition { runtime: heap.core().id, address: definition }, captured)
}

/// [`Heap::record`] for a definition's word.
///
/// # Errors
/// `CorruptHeap` if the word is 0 or is not [admitted](crate::raw), `WrongLength` for another
/// number of values than the definition has, or a [memory error](crate::Error#memory-errors).
///
/// # Safety
/// [`record_word`] gave the word, for a definition of this heap's runtime.
#[inline]
pub unsafe fn record<'h>(
    heap: &Heap<'h>,
    definition: Word,
    values: &[Term<'h>],
) -> Result<Term<'h>> {
    admit(heap, Kind::NativeRecord, definition)?;
    heap.record(RecordDefinition { runtime: heap.core().id, address: definition }, values)
}

#[inline]
fn admit(heap: &Heap<'_>, kind: Kind, definition: Word) -> Result<()> {
    if definition == 0 || ADMITS && heap.core().definitions.values(kind, definition).is_none() {
        let cause = "no definition of this runtime";
        return Err(Error::CorruptHeap(Corruption::new(cause, definition)));
    }
    Ok(())
}

/// Where a fun's definition has the byte that is its arity.
#[doc(hidden)] // For `term-codegen`.
pub const FUN_ARITY_OFFSET: usize =
    std::mem::offset_of!(crate::tables::definition_entry::FunEntry, identity.arity);
