//! Writes terms that `file:consult/1` can read back.

use std::fmt::{self, Write};

use hashbrown::HashSet;
use runtime::{Term, View};

use super::scan::is_noncharacter;

/// Why a term cannot be written as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The term holds something that has no syntax, such as "a pid".
    #[error("{0} has no text form that can be read back")]
    NoSyntax(&'static str),
    /// There was no memory to walk the term with.
    #[error("out of memory")]
    OutOfMemory,
}

/// The term on one line with a full stop, as [`Reader`](super::Reader) and `file:consult/1` read it.
///
/// Pids, ports, references, closures, native records and atoms that hold U+FFFE or U+FFFF have no
/// such form. A [`Term`]'s own `Display` prints those too, for people.
///
/// Formatting the result fails if there is no memory to walk the term with. `to_string`, and `write!`
/// to an `io::Write`, turn that into a panic; `write!` to a `fmt::Write` returns it.
///
/// ```
/// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> Result<(), Box<dyn std::error::Error>> {
/// use term_codec::text;
///
/// assert_eq!(text::display(scope.term((scope.atom("A b")?, 2.5))?)?.to_string(), "{'A b',2.5}.");
/// assert!(text::display(scope.term(scope.pid())?).is_err());
/// # Ok(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// `NoSyntax` if the term holds something with no such form, and `OutOfMemory` if there is no
/// memory to check that with.
pub fn display<'h>(term: Term<'h>) -> Result<impl fmt::Display + use<'h>, WriteError> {
    let (mut pending, mut next) = (Vec::new(), Some(term));
    let (mut steps, mut seen) = (0, HashSet::new());
    let mut names_encoding = false;
    let mut check_name = |name: &str| {
        names_encoding |= name.contains("coding") && name.contains('-');
        check_characters(name)
    };
    while let Some(term) = next {
        // Sharing can make a small term exponentially long, so a long walk starts to skip what it has seen.
        steps += 1u64;
        if steps > 1 << 20 {
            seen.try_reserve(1).map_err(|_| WriteError::OutOfMemory)?;
            if !seen.insert(term.to_word()) {
                next = pending.pop();
                continue;
            }
        }
        let mut room = |terms| pending.try_reserve(terms).map_err(|_| WriteError::OutOfMemory);
        match term.view() {
            View::Cons(head, tail) => room(2).map(|()| pending.extend([tail, head]))?,
            View::Tuple(elements) => room(elements.len()).map(|()| pending.extend(elements))?,
            View::Map(map) => {
                room(2 * map.len())?;
                pending.extend(map.iter().flat_map(<[Term<'h>; 2]>::from));
            }
            View::Integer(_) | View::Float(_) | View::Nil | View::Bitstring(_) => {}
            View::Atom(name) => check_name(name)?,
            View::Fun(fun) if fun.origin().is_none() => {
                check_name(fun.module().as_atom().unwrap_or_default())?;
                check_name(fun.name().as_atom().unwrap_or_default())?;
            }
            View::Fun(_) => return Err(WriteError::NoSyntax("a closure")),
            View::Object(_) => return Err(WriteError::NoSyntax("a mutable object")),
            View::Record(_) => return Err(WriteError::NoSyntax("a native record")),
            _ => return Err(WriteError::NoSyntax("a pid, port or reference")),
        }
        next = pending.pop();
    }
    Ok(fmt::from_fn(move |f| {
        if names_encoding { write!(NoComments(f), "{term}.") } else { write!(f, "{term}.") }
    }))
}

/// Escapes each `%`, which is printed only in quoted atoms. A file's encoding is looked for after
/// any `%`, in quotes too, so an atom such as `'coding: latin-1'` would change how the file reads.
struct NoComments<W>(W);

impl<W: Write> Write for NoComments<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut parts = text.split('%');
        self.0.write_str(parts.next().unwrap_or_default())?;
        parts.try_for_each(|part| write!(self.0, "\\045{part}"))
    }
}

fn check_characters(name: &str) -> Result<(), WriteError> {
    if name.contains(is_noncharacter) {
        return Err(WriteError::NoSyntax("an atom with U+FFFE or U+FFFF"));
    }
    Ok(())
}
