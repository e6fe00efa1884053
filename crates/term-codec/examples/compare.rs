//! Answers questions about terms in the External Term Format. `cargo xtask oracle` asks them.
//!
//! The file holds terms `{Term, Others}`. For each, standard output gets `{Printed, Arithmetic,
//! Key}`: how `Term` prints, and how it compares with each of `Others` by `<` and as a map key.

use std::cmp::Ordering;
use std::error::Error;
use std::io::Write;

use runtime::{Heap, Runtime, RuntimeOptions, Term};
use term_codec::etf::{Decoder, Encoder};

fn answer<'h>(heap: &Heap<'h>, question: Term<'h>) -> runtime::Result<Term<'h>> {
    let (term, others): (Term<'h>, Term<'h>) = question.to()?;
    let signs = |order: fn(Term<'h>, Term<'h>) -> runtime::Result<Ordering>| {
        let signs = others.elements().map(|other| order(term, other).map(|sign| sign as i8));
        heap.list_from_iter(signs.collect::<runtime::Result<Vec<i8>>>()?)
    };
    heap.term((term.to_string().as_str(), signs(Term::arithmetic_cmp)?, signs(Term::try_cmp)?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: compare FILE")?)?;
    let mut process = Runtime::new(RuntimeOptions::default())?.spawn()?;
    let (mut decoder, mut encoder) = (Decoder::new(), Encoder::new());
    let (mut rest, mut answers) = (&bytes[..], Vec::new());
    while !rest.is_empty() {
        process.enter(|scope| -> Result<(), Box<dyn Error>> {
            let (question, used) = decoder.decode_prefix(scope, rest)?;
            rest = &rest[used..];
            Ok(encoder.encode_into(scope, answer(scope, question)?, &mut answers)?)
        })?;
        process.safepoint();
    }
    Ok(std::io::stdout().write_all(&answers)?)
}
