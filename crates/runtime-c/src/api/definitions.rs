//! Funs and native records, and their definitions.

use runtime::{View, raw};
use term_abi::Word;

use crate::arguments::{Definition, Given, Items, Number, Out, Terms};
use crate::context::answer;
use crate::status::wrong_type;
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

exports!(
    /// Defines a closure's code, for as long as the runtime lives. `host` is yours, to find the code by.
    /// The definition is the word that a closure's cell holds, and is the address of `host`. Every closure of
    /// it has exactly `captured` values, a decoded one too.
    fn th_define_fun(
        process: *mut th_process,
        module: Given,
        name: Given,
        arity: u8,
        captured: u32,
        host: u64,
        definition: Out<usize>,
    ) -> th_status {
        answer(process, definition, |scope| {
            Ok(raw::fun_word(scope.runtime().define_fun(
                module.atom(scope)?,
                name.atom(scope)?,
                arity,
                captured,
                host,
            )?))
        })
    }

    /// `th_define_fun` for `fun module:name/arity`, which captures nothing.
    fn th_define_export(
        process: *mut th_process,
        module: Given,
        name: Given,
        arity: u8,
        host: u64,
        definition: Out<usize>,
    ) -> th_status {
        answer(process, definition, |scope| {
            Ok(raw::fun_word(scope.runtime().define_export(
                module.atom(scope)?,
                name.atom(scope)?,
                arity,
                host,
            )?))
        })
    }

    /// A fun that captures `count` values.
    fn th_make_fun(
        process: *mut th_process,
        definition: Number<Definition>,
        (captured, count): Items<Word, Terms>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| Ok(definition.fun(scope, &captured.terms(scope)?)?.to_word()))
    }

    /// Describes a fun.
    fn th_get_fun(process: *mut th_process, term: Given, out: Out<th_fun>) -> th_status {
        answer(process, out, |scope| {
            let View::Fun(fun) = term.term(scope)?.view() else {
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
    fn th_define_record(
        process: *mut th_process,
        module: Given,
        name: Given,
        exported: bool,
        (fields, count): Items<Word, Terms>,
        definition: Out<usize>,
    ) -> th_status {
        answer(process, definition, |scope| {
            let (fields, mut names) = (fields.terms(scope)?, Vec::new());
            names.try_reserve_exact(fields.len())?;
            for &field in fields.iter() {
                names.push(scope.atom_handle(field)?);
            }
            let (module, name) = (module.atom(scope)?, name.atom(scope)?);
            Ok(raw::record_word(scope.runtime().define_record(module, name, exported, &names)?))
        })
    }

    /// A native record, with a value for each field of its definition.
    fn th_make_record(
        process: *mut th_process,
        definition: Number<Definition>,
        (values, count): Items<Word, Terms>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| Ok(definition.record(scope, &values.terms(scope)?)?.to_word()))
    }

    /// Describes a native record.
    fn th_get_record(process: *mut th_process, term: Given, out: Out<th_record>) -> th_status {
        answer(process, out, |scope| {
            let View::Record(record) = term.term(scope)?.view() else {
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
);
