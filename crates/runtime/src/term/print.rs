//! Prints a term as Erlang's `~w` does, by a work stack.

use std::fmt::{self, Write};

use heap_blocks::WorkStack;

use super::spelling;
use crate::term::Term;
use crate::term::entries::Cursor;
use crate::term::parts::{External, ExternalId, Fun};
use crate::term::view::View;

/// What is left to print of a term that has been opened. A `&str` goes before the next item.
#[derive(Clone, Copy)]
enum Pending<'h> {
    One(&'static str, Term<'h>),
    Tail(Term<'h>),
    Elements(&'static str, &'h [Term<'h>]),
    Entries(&'static str, Cursor<'h>),
    Fields(&'static str, &'h [Term<'h>], &'h [Term<'h>]),
}

struct Printer<'h, 'a, W> {
    out: &'a mut W,
    /// A larger integer prints as `...`, since even its first digit takes converting all of it.
    max_integer_bits: usize,
    pending: WorkStack<Pending<'h>, 16>,
}

impl<'h, W: Write> Printer<'h, '_, W> {
    fn print(out: &mut W, term: Term<'h>, max_integer_bits: usize) -> fmt::Result {
        let mut printer = Printer { out, max_integer_bits, pending: WorkStack::new() };
        printer.open("", term)?;
        while let Some(pending) = printer.pending.pop() {
            printer.resume(pending)?;
        }
        Ok(())
    }

    fn later(&mut self, pending: Pending<'h>) -> fmt::Result {
        self.pending.push(pending).map_err(|_| fmt::Error)
    }

    fn resume(&mut self, pending: Pending<'h>) -> fmt::Result {
        match pending {
            Pending::One(before, term) => self.open(before, term),
            Pending::Tail(tail) if tail.is_nil() => self.out.write_char(']'),
            Pending::Tail(tail) => {
                let cons = tail.as_cons().map(|(head, tail)| (",", head, tail));
                let (before, head, tail) = cons.unwrap_or(("|", tail, Term::NIL));
                self.later(Pending::Tail(tail))?;
                self.open(before, head)
            }
            Pending::Elements(before, [first, rest @ ..]) => {
                self.later(Pending::Elements(",", rest))?;
                self.open(before, *first)
            }
            Pending::Fields(before, [name, names @ ..], [value, values @ ..]) => {
                self.later(Pending::Fields(",", names, values))?;
                self.later(Pending::One(" = ", *value))?;
                self.open(before, *name)
            }
            Pending::Elements(..) | Pending::Fields(..) => self.out.write_char('}'),
            Pending::Entries(before, mut entries) => {
                let Some((key, value)) = entries.next() else { return self.out.write_char('}') };
                self.later(Pending::Entries(",", entries))?;
                self.later(Pending::One(" => ", value))?;
                self.open(before, key)
            }
        }
    }

    /// Prints a term up to the first term inside it.
    fn open(&mut self, before: &str, term: Term<'h>) -> fmt::Result {
        let out = &mut *self.out;
        out.write_str(before)?;
        match term.view() {
            View::Integer(integer) if integer.magnitude_bits() > self.max_integer_bits => {
                out.write_str("...")
            }
            View::Integer(integer) => write!(out, "{integer}"),
            View::Float(value) => spelling::float(out, value),
            View::Atom(name) => spelling::atom(out, name),
            View::Reference(reference) => {
                let number = reference.number();
                write!(out, "#Ref<0.0.{}.{}>", number >> 32, number as u32)
            }
            View::Object(number) => write!(out, "#Object<{number:x}>"),
            View::Fun(fun) => print_fun(out, fun),
            View::Port(port) => write!(out, "{port}"),
            View::Pid(pid) => write!(out, "{pid}"),
            View::External(external) => print_external(out, external),
            View::Nil => out.write_str("[]"),
            View::Bitstring(bits) => write!(out, "{bits}"),
            View::Tuple(elements) => {
                out.write_char('{')?;
                self.later(Pending::Elements("", elements))
            }
            View::Record(record) => {
                write!(out, "#{}:{}{{", record.module(), record.name())?;
                self.later(Pending::Fields("", record.fields(), record.values()))
            }
            View::Map(map) => {
                out.write_str("#{")?;
                self.later(Pending::Entries("", map.cursor()))
            }
            View::Cons(head, tail) => {
                self.later(Pending::Tail(tail))?;
                self.later(Pending::One("[", head))
            }
        }
    }
}

fn print_fun(out: &mut impl Write, fun: Fun<'_>) -> fmt::Result {
    match fun.origin() {
        Some(origin) => {
            let (index, uniq) = (origin.old_index.cast_signed(), origin.old_uniq.cast_signed());
            write!(out, "#Fun<{}.{index}.{uniq}>", fun.module())
        }
        None => write!(out, "fun {}:{}/{}", fun.module(), fun.name(), fun.arity()),
    }
}

/// OTP prints a number that stands for the node in one VM only. The name says more.
fn print_external(out: &mut impl Write, external: External<'_>) -> fmt::Result {
    let node = external.node();
    match external.id() {
        ExternalId::Pid { id, serial } => write!(out, "<{node}.{id}.{serial}>"),
        ExternalId::Port(id) => write!(out, "#Port<{node}.{id}>"),
        ExternalId::Reference(numbers) => {
            write!(out, "#Ref<{node}")?;
            numbers.as_slice().iter().rev().try_for_each(|number| write!(out, ".{number}"))?;
            out.write_char('>')
        }
    }
}

/// Passes on a number of characters, and then fails.
struct Bounded<W> {
    out: W,
    left: usize,
    cut: bool,
}

impl<W: Write> Write for Bounded<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let Some((end, _)) = text.char_indices().nth(self.left) else {
            self.left -= text.chars().count();
            return self.out.write_str(text);
        };
        self.out.write_str(&text[..end])?;
        self.cut = true;
        Err(fmt::Error)
    }
}

impl<'h> Term<'h> {
    /// Prints at most `characters` of the term, and then `...` if it has more. The rest of the term
    /// is not visited, and an integer of over a thousand digits that cannot fit is just `...`.
    ///
    /// ```
    /// # runtime::Runtime::new(Default::default())?.spawn()?.enter(|scope| -> runtime::Result<()> {
    /// assert_eq!(scope.list_from_iter(1..1000)?.abbreviated(6).to_string(), "[1,2,3...");
    /// # Ok(()) })?;
    /// # Ok::<(), runtime::Error>(())
    /// ```
    pub fn abbreviated(self, characters: usize) -> impl fmt::Display + use<'h> {
        fmt::from_fn(move |f| {
            let mut bounded = Bounded { out: f, left: characters, cut: false };
            let outcome =
                Printer::print(&mut bounded, self, characters.saturating_mul(4).max(4096));
            if bounded.cut { bounded.out.write_str("...") } else { outcome }
        })
    }
}

impl fmt::Display for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer::print(f, *self, usize::MAX)
    }
}

/// Prints as `Display` does, up to 10,000 characters.
impl fmt::Debug for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.abbreviated(10_000))
    }
}
