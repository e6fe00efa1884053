//! Tuples, lists, funs and native records. An array that is read out stays until the next safepoint.

use std::ops::Deref;
use std::ptr;

use runtime::{Atom, Scope, Term, View, raw};
use term_abi::{FrameState, REGISTERS, Word};

use crate::context::{answer, in_scope};
use crate::pointers::{checked, items};
use crate::status::{Result, wrong_type};
use crate::{th_process, th_status};

/// What a fun is.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct th_fun {
    /// The number that it was defined with; 0 if a literal or a decoder named it before you defined it.
    pub host: u64,
    /// Its definition.
    pub definition: usize,
    /// Its module, an atom.
    pub module: Word,
    /// Its name, an atom.
    pub name: Word,
    /// The captured values, in place until the next safepoint.
    pub captured: *const Word,
    /// How many those are.
    pub count: usize,
    /// The number of its arguments.
    pub arity: u8,
    /// Whether it is `fun module:name/arity`.
    pub is_export: bool,
    /// For later facts.
    pub reserved: [usize; 4],
}

/// What a native record is.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct th_record {
    /// Its definition.
    pub definition: usize,
    /// Its module, an atom.
    pub module: Word,
    /// Its name, an atom.
    pub name: Word,
    /// The names of its fields, as atoms.
    pub fields: *const Word,
    /// Their values, in place until the next safepoint.
    pub values: *const Word,
    /// How many fields it has.
    pub count: usize,
    /// Whether other modules may use it.
    pub exported: bool,
    /// For later facts.
    pub reserved: [usize; 4],
}

/// An array of terms. One in the registers is copied out, since allocating borrows the frame state.
pub(super) enum Terms<'h> {
    InPlace(&'h [Term<'h>]),
    Copied([Term<'h>; REGISTERS], usize),
}

impl<'h> Deref for Terms<'h> {
    type Target = [Term<'h>];

    fn deref(&self) -> &[Term<'h>] {
        match self {
            Terms::InPlace(terms) => terms,
            Terms::Copied(terms, count) => &terms[..*count],
        }
    }
}

pub(super) unsafe fn terms<'h>(
    scope: &Scope<'h>,
    words: *const Word,
    count: usize,
) -> Result<Terms<'h>> {
    let (words, mut copy) = (items(words, count)?, [Term::NIL; REGISTERS]);
    let offset = words.as_ptr().addr().wrapping_sub(ptr::from_ref(scope).addr());
    if offset >= size_of::<FrameState>() || count > REGISTERS {
        return Ok(Terms::InPlace(raw::terms(scope, words)?));
    }
    for (copy, &word) in copy.iter_mut().zip(words) {
        *copy = raw::term(scope, word)?;
    }
    Ok(Terms::Copied(copy, count))
}

unsafe fn atom(scope: &Scope<'_>, word: Word) -> Result<Atom> {
    Ok(scope.atom_handle(raw::term(scope, word)?)?)
}

/// A tuple.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_tuple(
    process: *mut th_process,
    elements: *const Word,
    count: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| Ok(scope.tuple(&terms(scope, elements, count)?)?.to_word()))
}

/// The elements of a tuple, in place until the next safepoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_tuple(
    process: *mut th_process,
    term: Word,
    elements: *mut *const Word,
    count: *mut usize,
) -> th_status {
    answer(process, count, |scope| {
        let tuple = raw::term(scope, term)?.as_tuple().ok_or_else(|| wrong_type("a tuple"))?;
        checked(elements)?.write(tuple.as_ptr().cast());
        Ok(tuple.len())
    })
}

/// A copy of a tuple or record with another element at `index`, from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_set_element(
    process: *mut th_process,
    tuple: Word,
    index: usize,
    value: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(scope.set_element(raw::term(scope, tuple)?, index, raw::term(scope, value)?)?.to_word())
    })
}

/// `[head | tail]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_cons(
    process: *mut th_process,
    head: Word,
    tail: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(scope.cons(raw::term(scope, head)?, raw::term(scope, tail)?)?.to_word())
    })
}

/// `[elements... | tail]`. With `TH_NIL` as the tail, the list is proper.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_list(
    process: *mut th_process,
    elements: *const Word,
    count: usize,
    tail: Word,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(scope
            .list_with_tail(&terms(scope, elements, count)?, raw::term(scope, tail)?)?
            .to_word())
    })
}

/// The head and tail of a list that is not empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_cons(
    process: *mut th_process,
    term: Word,
    head: *mut Word,
    tail: *mut Word,
) -> th_status {
    in_scope(process, |scope| {
        let (head, tail) = (checked(head)?, checked(tail)?);
        let cons = raw::term(scope, term)?
            .as_cons()
            .ok_or_else(|| wrong_type("a list that is not empty"))?;
        head.write(cons.0.to_word());
        tail.write(cons.1.to_word());
        Ok(())
    })
}

/// Defines a closure's code, for as long as the runtime lives. `host` is yours, to find the code by.
/// The definition is the word that a closure's cell holds, and is the address of `host`. Every closure of
/// it has exactly `captured` values, a decoded one too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_define_fun(
    process: *mut th_process,
    module: Word,
    name: Word,
    arity: u8,
    captured: u32,
    host: u64,
    definition: *mut usize,
) -> th_status {
    answer(process, definition, |scope| {
        Ok(raw::fun_word(scope.runtime().define_fun(
            atom(scope, module)?,
            atom(scope, name)?,
            arity,
            captured,
            host,
        )?))
    })
}

/// `th_define_fun` for `fun module:name/arity`, which captures nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_define_export(
    process: *mut th_process,
    module: Word,
    name: Word,
    arity: u8,
    host: u64,
    definition: *mut usize,
) -> th_status {
    answer(process, definition, |scope| {
        Ok(raw::fun_word(scope.runtime().define_export(
            atom(scope, module)?,
            atom(scope, name)?,
            arity,
            host,
        )?))
    })
}

/// A fun that captures `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_fun(
    process: *mut th_process,
    definition: usize,
    captured: *const Word,
    count: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(raw::fun(scope, definition, &terms(scope, captured, count)?)?.to_word())
    })
}

/// Describes a fun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_fun(
    process: *mut th_process,
    term: Word,
    out: *mut th_fun,
) -> th_status {
    answer(process, out, |scope| {
        let View::Fun(fun) = raw::term(scope, term)?.view() else {
            return Err(wrong_type("a fun"));
        };
        Ok(th_fun {
            host: fun.host(),
            definition: raw::fun_word(fun.definition()),
            module: fun.module().to_word(),
            name: fun.name().to_word(),
            captured: fun.captured().as_ptr().cast(),
            count: fun.captured().len(),
            arity: fun.arity(),
            is_export: fun.origin().is_none(),
            reserved: [0; _],
        })
    })
}

/// Defines a native record, for as long as the runtime lives. The fields are distinct atoms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_define_record(
    process: *mut th_process,
    module: Word,
    name: Word,
    exported: bool,
    fields: *const Word,
    count: usize,
    definition: *mut usize,
) -> th_status {
    answer(process, definition, |scope| {
        let (fields, mut names) = (items(fields, count)?, Vec::new());
        names.try_reserve_exact(count)?;
        for &field in fields {
            names.push(atom(scope, field)?);
        }
        let (module, name) = (atom(scope, module)?, atom(scope, name)?);
        Ok(raw::record_word(scope.runtime().define_record(module, name, exported, &names)?))
    })
}

/// A native record, with a value for each field of its definition.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_make_record(
    process: *mut th_process,
    definition: usize,
    values: *const Word,
    count: usize,
    out: *mut Word,
) -> th_status {
    answer(process, out, |scope| {
        Ok(raw::record(scope, definition, &terms(scope, values, count)?)?.to_word())
    })
}

/// Describes a native record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn th_get_record(
    process: *mut th_process,
    term: Word,
    out: *mut th_record,
) -> th_status {
    answer(process, out, |scope| {
        let View::Record(record) = raw::term(scope, term)?.view() else {
            return Err(wrong_type("a record"));
        };
        Ok(th_record {
            definition: raw::record_word(record.definition()),
            module: record.module().to_word(),
            name: record.name().to_word(),
            fields: record.fields().as_ptr().cast(),
            values: record.values().as_ptr().cast(),
            count: record.values().len(),
            exported: record.is_exported(),
            reserved: [0; _],
        })
    })
}
