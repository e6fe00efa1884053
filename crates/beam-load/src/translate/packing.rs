//! Builds and matches neighbouring integer segments as one, which is put together and taken apart by
//! arithmetic. That is inline, and each segment would cost a pass through the bitstring's cells.

use term_codegen::{Block, Operator, Order, Segment, Value};

use super::Translator;
use crate::beam::input::Operand::{self, Nil, Number};
use crate::error::{Result, push};

/// The whole bytes of an integer that is small on this target.
pub(super) const SMALL_BYTES: usize = size_of::<usize>() - 1;
/// The operands of an `integer` command of `bs_match`, with its name.
const COMMAND: usize = 6;

pub(super) type Part = (Segment, Option<Value>, Value);

/// The longest start of these sizes that has several, and makes whole bytes of a small integer.
fn run(sizes: impl Iterator<Item = usize>) -> Option<Vec<usize>> {
    let (mut run, mut total, mut whole) = (Vec::new(), 0, 0);
    for size in sizes {
        if size == 0 || size > 8 * SMALL_BYTES - total {
            break;
        }
        run.push(size);
        total += size;
        whole = if total.is_multiple_of(8) { run.len() } else { whole };
    }
    run.truncate(whole);
    (whole > 1).then_some(run)
}

impl Translator<'_, '_> {
    /// The same segments, with each run of integers as one.
    pub(super) fn pack(&mut self, mut parts: &[Part], fail: Option<Block>) -> Result<Vec<Part>> {
        let mut packed = Vec::new();
        while let [first, ref rest @ ..] = *parts {
            let Some(sizes) = run(parts.iter().map_while(|part| match *part {
                (
                    Segment::Unsigned(bits, Order::Big) | Segment::Signed(bits, Order::Big),
                    None,
                    _,
                ) => Some(bits),
                _ => None,
            })) else {
                push(&mut packed, first)?;
                parts = rest;
                continue;
            };
            let (fail, mut whole) = (Some(self.bad_argument(fail)?), None);
            for (&size, part) in sizes.iter().zip(parts) {
                let (mask, by) = (self.b.small((1 << size) - 1), self.b.small(size as i64));
                let low = self.b.arithmetic(Operator::And, part.2, mask, fail);
                whole = Some(whole.map_or(low, |high| {
                    let high = self.b.arithmetic(Operator::ShiftLeft, high, by, fail);
                    self.b.arithmetic(Operator::Or, high, low, fail)
                }));
            }
            let segment = Segment::Unsigned(sizes.iter().sum(), Order::Big);
            push(&mut packed, (segment, None, whole.unwrap_or(first.2)))?;
            parts = &parts[sizes.len()..];
        }
        Ok(packed)
    }

    /// The sizes of a run of integers at the start of some commands of `bs_match`.
    pub(super) fn packed_commands(&self, commands: &[Operand<'_>]) -> Option<Vec<usize>> {
        run(commands.as_chunks::<COMMAND>().0.iter().map_while(|command| match *command {
            [name, _, Nil, Number(size), Number(unit), _] if self.name(name) == Some("integer") => {
                size.checked_mul(unit)?.try_into().ok()
            }
            _ => None,
        }))
    }

    /// Matches that run, and gives the commands after it.
    pub(super) fn unpack<'c, 'o>(
        &mut self,
        cell: Value,
        sizes: &[usize],
        commands: &'c [Operand<'o>],
        fail: Option<Block>,
    ) -> Result<&'c [Operand<'o>]> {
        let mut after = sizes.iter().sum();
        let whole = self.b.match_take(cell, Segment::Unsigned(after, Order::Big), None, fail);
        for (&size, &[.., to]) in sizes.iter().zip(commands.as_chunks::<COMMAND>().0) {
            after -= size;
            let (mask, by) = (self.b.small((1 << size) - 1), self.b.small(after as i64));
            let high = self.b.arithmetic(Operator::ShiftRight, whole, by, None);
            let value = self.b.arithmetic(Operator::And, high, mask, None);
            self.write(to, value)?;
        }
        Ok(&commands[COMMAND * sizes.len()..])
    }
}
