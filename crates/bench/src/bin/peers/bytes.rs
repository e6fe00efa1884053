//! `binary-append` on a `Vec`, and the External Term Format on eetf.

use std::hint::black_box;

use bench::{Outcome, timed, timed_then};
use eetf::Term;

use crate::Fallible;

const ETF_ROUNDS: usize = 100;

pub(crate) fn append() -> Outcome {
    let round = |_| {
        let mut bytes = Vec::new();
        (1..=1_000_000u64).rev().for_each(|number| bytes.extend_from_slice(&number.to_be_bytes()));
        let bytes = black_box(bytes);
        bytes.len() as i64 + i64::from(bytes[bytes.len() - 1])
    };
    timed(|| (0..40).map(round).sum())
}

/// Times the sum of `round` over all rounds, unless one of them fails.
fn rounds(round: impl Fn() -> Fallible<usize>) -> Fallible<Outcome> {
    let mut total = Ok(0);
    let outcome = timed_then(|| total = (0..ETF_ROUNDS).map(|_| round()).sum(), |()| 0);
    Ok(Outcome { checksum: total? as i64, ..outcome })
}

pub(crate) fn decode(file: &[u8]) -> Fallible<Outcome> {
    rounds(|| match Term::decode(black_box(file))? {
        Term::List(list) => Ok(list.elements.len()),
        _ => Err("the file must hold a list".into()),
    })
}

pub(crate) fn encode(file: &[u8]) -> Fallible<Outcome> {
    let term = Term::decode(file)?;
    rounds(|| {
        let mut bytes = Vec::new();
        black_box(&term).encode(&mut bytes)?;
        Ok(black_box(bytes).len())
    })
}
