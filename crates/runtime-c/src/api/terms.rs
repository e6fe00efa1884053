//! What applies to a term of any type.

use std::ffi::c_char;
use std::fmt::{self, Write};
use std::hash::{DefaultHasher, Hasher};

use runtime::{Error, View};
use term_abi::Word;

use crate::arguments::{Given, Out, Place, Room};
use crate::context::answer;
use crate::status::{ensure, wrong_type};
use crate::th_process;
use crate::th_status::{self, TH_BAD_ARGUMENT};

/// The type of a term, with its representation hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum th_type {
    /// An integer of any size.
    TH_TYPE_INTEGER = 0,
    /// A float.
    TH_TYPE_FLOAT = 1,
    /// An atom.
    TH_TYPE_ATOM = 2,
    /// A reference of this runtime, which may hold a resource.
    TH_TYPE_REFERENCE = 3,
    /// A closure or an export.
    TH_TYPE_FUN = 4,
    /// A port of this runtime.
    TH_TYPE_PORT = 5,
    /// A pid of this runtime.
    TH_TYPE_PID = 6,
    /// A pid, port or reference of another node.
    TH_TYPE_EXTERNAL = 7,
    /// A tuple.
    TH_TYPE_TUPLE = 8,
    /// A native record.
    TH_TYPE_RECORD = 9,
    /// A map of any size.
    TH_TYPE_MAP = 10,
    /// `[]`.
    TH_TYPE_NIL = 11,
    /// A list that is not empty.
    TH_TYPE_CONS = 12,
    /// A binary or other bitstring.
    TH_TYPE_BITSTRING = 13,
}

/// Takes whole characters while they fit, with room left for the terminator.
struct Text<'call> {
    room: Place<'call, c_char>,
    whole: bool,
}

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = text.floor_char_boundary(self.room.left() - 1);
        self.room.fill(text[..fits].bytes().map(|byte| byte as c_char));
        self.whole = fits == text.len();
        if self.whole { Ok(()) } else { Err(fmt::Error) }
    }
}

exports!(
    /// The type of a term.
    fn th_type_of(process: *mut th_process, term: Given, out: Out<th_type>) -> th_status {
        answer(process, out, |scope| {
            Ok(match term.term(scope)?.view() {
                View::Integer(_) => th_type::TH_TYPE_INTEGER,
                View::Float(_) => th_type::TH_TYPE_FLOAT,
                View::Atom(_) => th_type::TH_TYPE_ATOM,
                View::Reference(_) => th_type::TH_TYPE_REFERENCE,
                View::Fun(_) => th_type::TH_TYPE_FUN,
                View::Port(_) => th_type::TH_TYPE_PORT,
                View::Pid(_) => th_type::TH_TYPE_PID,
                View::External(_) => th_type::TH_TYPE_EXTERNAL,
                View::Tuple(_) => th_type::TH_TYPE_TUPLE,
                View::Record(_) => th_type::TH_TYPE_RECORD,
                View::Map(_) => th_type::TH_TYPE_MAP,
                View::Nil => th_type::TH_TYPE_NIL,
                View::Cons(..) => th_type::TH_TYPE_CONS,
                View::Bitstring(_) => th_type::TH_TYPE_BITSTRING,
                _ => return Err(wrong_type("a type that this ABI version has")),
            })
        })
    }

    /// Gives -1, 0 or 1 by the order of map keys. 0 is Erlang's `=:=`.
    fn th_compare(process: *mut th_process, left: Given, right: Given, out: Out<i32>) -> th_status {
        answer(process, out, |scope| Ok(left.term(scope)?.try_cmp(right.term(scope)?)? as i32))
    }

    /// Gives -1, 0 or 1 by the order of Erlang's `<` and `==`, in which numbers compare by value.
    fn th_compare_arithmetic(
        process: *mut th_process,
        left: Given,
        right: Given,
        out: Out<i32>,
    ) -> th_status {
        answer(process, out, |scope| {
            Ok(left.term(scope)?.arithmetic_cmp(right.term(scope)?)? as i32)
        })
    }

    /// A hash of the content, the same for terms that are `=:=`. It holds for one run of the program.
    fn th_hash(process: *mut th_process, term: Given, out: Out<u64>) -> th_status {
        answer(process, out, |scope| {
            let mut hasher = DefaultHasher::new();
            term.term(scope)?.try_hash(&mut hasher)?;
            Ok(hasher.finish())
        })
    }

    /// Prints a term as `~w` does, as a C string in UTF-8, and says whether all of it fitted. What does
    /// not fit is not visited, except that an integer is converted whole.
    fn th_print(
        process: *mut th_process,
        term: Given,
        (text, capacity): Room<c_char>,
        whole: Out<bool>,
    ) -> th_status {
        answer(process, whole, |scope| {
            ensure(
                (text.capacity() as isize) > 0,
                TH_BAD_ARGUMENT,
                "the capacity is 0, or too large",
            )?;
            let mut text = Text { room: text.checked()?, whole: true };
            let printed = write!(text, "{}", term.term(scope)?);
            text.room.push(0);
            if printed.is_err() && text.whole {
                Err(Error::OutOfMemory.into())
            } else {
                Ok(text.whole)
            }
        })
    }
);
