//! `binary-append`.

use runtime::{Error, Result, Runtime, Term};

use super::steps::count_down;
use super::{Outcome, Scale, timed};

/// Grows a binary to 8 MB, 8 bytes at a time.
pub(super) fn append(runtime: &Runtime, scale: Scale) -> Result<Outcome> {
    let (process, rounds, appends) =
        (&mut runtime.spawn()?, scale.rounds(40), scale.size(1_000_000));
    timed(rounds * appends, || {
        (0..rounds).try_fold(0, |total, _| {
            process
                .enter(|scope| scope.binary(&[]).map(|empty| scope.registers().store([empty])))?;
            count_down(process, appends, |scope, [binary], number| {
                *binary = scope.append(*binary, &number.to_be_bytes())?;
                Ok(())
            })?;
            Ok(total + process.enter(|scope| size_plus_last_byte(scope.registers().get(0)?))?)
        })
    })
}

fn size_plus_last_byte(binary: Term<'_>) -> Result<i64> {
    match binary.as_bits().and_then(|bits| bits.as_bytes()) {
        Some(bytes @ [.., last]) => Ok(bytes.len() as i64 + i64::from(*last)),
        _ => Err(Error::WrongType { expected: "a binary that is not empty" }),
    }
}
