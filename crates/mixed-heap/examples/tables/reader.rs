//! Reads a program as a term: lists of lists, integers and atoms.

use std::error::Error;

use mixed_heap::runtime::{Heap, Term};

/// The whole source, as one `do`.
pub(crate) fn read<'h>(heap: &Heap<'h>, source: &str) -> Result<Term<'h>, Box<dyn Error>> {
    let (mut list, mut outer) = (vec![heap.atom("do")?], vec![]);
    for line in source.trim_start_matches('\u{feff}').lines() {
        let code = line.split(';').next().unwrap_or_default();
        for token in code.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
            match token {
                "(" => outer.push(std::mem::take(&mut list)),
                ")" => {
                    let inner = heap.list(&list)?;
                    list = outer.pop().ok_or("a `)` closes nothing")?;
                    list.push(inner);
                }
                _ => list.push(
                    token.parse::<i64>().map_or_else(|_| heap.atom(token), |n| heap.term(n))?,
                ),
            }
        }
    }
    if outer.is_empty() { Ok(heap.list(&list)?) } else { Err("a `(` is never closed".into()) }
}
