//! Tuples and lists. An array that is read out stays until the next safepoint.

use term_abi::Word;

use crate::arguments::{Given, Items, Out, Terms};
use crate::context::{answer, in_scope};
use crate::status::wrong_type;
use crate::{th_process, th_status};

exports!(
    /// A tuple.
    fn th_make_tuple(
        process: *mut th_process,
        (elements, count): Items<Word, Terms>,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| Ok(scope.tuple(&elements.terms(scope)?)?.to_word()))
    }

    /// The elements of a tuple, in place until the next safepoint.
    fn th_get_tuple(
        process: *mut th_process,
        term: Given,
        elements: Out<*const Word>,
        count: Out<usize>,
    ) -> th_status {
        answer(process, count, |scope| {
            let tuple = term.term(scope)?.as_tuple().ok_or_else(|| wrong_type("a tuple"))?;
            elements.checked()?.write(tuple.as_ptr().cast());
            Ok(tuple.len())
        })
    }

    /// A copy of a tuple or record with another element at `index`, from 0.
    fn th_set_element(
        process: *mut th_process,
        tuple: Given,
        index: usize,
        value: Given,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            Ok(scope.set_element(tuple.term(scope)?, index, value.term(scope)?)?.to_word())
        })
    }

    /// `[head | tail]`.
    fn th_make_cons(
        process: *mut th_process,
        head: Given,
        tail: Given,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            Ok(scope.cons(head.term(scope)?, tail.term(scope)?)?.to_word())
        })
    }

    /// `[elements... | tail]`. With `TH_NIL` as the tail, the list is proper.
    fn th_make_list(
        process: *mut th_process,
        (elements, count): Items<Word, Terms>,
        tail: Given,
        out: Out<Word>,
    ) -> th_status {
        answer(process, out, |scope| {
            Ok(scope.list_with_tail(&elements.terms(scope)?, tail.term(scope)?)?.to_word())
        })
    }

    /// The head and tail of a list that is not empty.
    fn th_get_cons(
        process: *mut th_process,
        term: Given,
        head: Out<Word>,
        tail: Out<Word>,
    ) -> th_status {
        in_scope(process, |scope| {
            let (head, tail) = (head.checked()?, tail.checked()?);
            let cons = term
                .term(scope)?
                .as_cons()
                .ok_or_else(|| wrong_type("a list that is not empty"))?;
            head.write(cons.0.to_word());
            tail.write(cons.1.to_word());
            Ok(())
        })
    }
);
