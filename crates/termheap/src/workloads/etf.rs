//! `etf-decode` and `etf-encode`, on a file that holds one term.

use runtime::{Error, Runtime};
use term_codec::etf;
use termheap_cli::failure::{Failure, Status};

use super::{Outcome, Scale, timed_with};

const ROUNDS: i64 = 100;

/// `length(binary_to_term(Bytes))`.
pub(super) fn decode(runtime: &Runtime, scale: Scale, bytes: &[u8]) -> Result<Outcome, Failure> {
    let (process, rounds) = (&mut runtime.spawn()?, scale.size(ROUNDS));
    let mut round = || {
        process.safepoint();
        let length =
            process.enter(|scope| etf::decode(scope, bytes).map(|term| term.list_len()))?;
        let length = length
            .ok_or_else(|| Failure::new(Status::BadInput, "offset 1: expected a proper list"))?;
        Ok::<_, Failure>(length as i64)
    };
    // BEAM has the file's atoms before its clock starts, too.
    round()?;
    timed_with(rounds * bytes.len() as i64, || (0..rounds).map(|_| round()).sum())
}

/// `byte_size(term_to_binary(Term))`. The bytes become a binary of the process, and are freed by its collections.
pub(super) fn encode(runtime: &Runtime, scale: Scale, bytes: &[u8]) -> Result<Outcome, Failure> {
    let (process, rounds) = (&mut runtime.spawn()?, scale.size(ROUNDS));
    process.enter(|scope| etf::decode(scope, bytes).map(|term| scope.registers().store([term])))?;
    process.collect()?;
    let round = |_| {
        process.safepoint();
        process.enter(|scope| {
            let encoded = etf::encode(scope, scope.registers().get(0)?)?;
            let size = encoded.len() as i64;
            scope.term(runtime.binary_from_vec(encoded).map_err(Error::from)?)?;
            Ok::<_, Failure>(size)
        })
    };
    timed_with(rounds * bytes.len() as i64, || (0..rounds).map(round).sum())
}
