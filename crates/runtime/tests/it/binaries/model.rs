//! Random slices, appends and copies against vectors of bits.

use quickcheck::{Arbitrary, Gen};
use runtime::{Binary, BitBuilder, BitReader, Bits, Result, RuntimeOptions, Term};
use testkit::{below, check};

use crate::support::with_runtime;

#[derive(Clone, Debug)]
enum Action {
    New,
    Append,
    /// Appends one of the bitstrings so far, which may be the same one.
    AppendOther(usize),
    Join(usize),
    Slice(usize, usize),
    /// Takes a suffix, which ends where an append would write.
    Drop(usize),
    ThroughMessage,
    ThroughHost,
    Collect(bool),
}

#[derive(Clone, Debug)]
struct Step {
    action: Action,
    /// Which bitstring to act on, counted back from the newest.
    back: usize,
    bits: Vec<bool>,
}

impl Arbitrary for Step {
    fn arbitrary(g: &mut Gen) -> Step {
        let (a, b) = (below(g, 1 << 20), below(g, 1 << 20));
        let action = match below(g, 14) {
            0 => Action::New,
            1 => Action::AppendOther(a % 3),
            2 => Action::Join(a),
            3 => Action::Slice(a, b),
            4 => Action::Drop(a % 20),
            5 => Action::ThroughMessage,
            6 => Action::ThroughHost,
            7 | 8 => Action::Collect(a % 3 == 0),
            _ => Action::Append,
        };
        let len =
            [below(g, 12), 8 * below(g, 12), 505 + below(g, 16), 8 * below(g, 200)][below(g, 4)];
        let bits = (0..len).map(|_| bool::arbitrary(g)).collect();
        Step { action, back: below(g, 8).saturating_sub(4), bits }
    }
}

fn pack(bits: &[bool]) -> Result<BitBuilder> {
    let mut builder = BitBuilder::new();
    for field in bits.chunks(13) {
        let value = field.iter().fold(0, |value, &bit| value << 1 | u64::from(bit));
        builder.push_integer(value, field.len() as u32)?;
    }
    Ok(builder)
}

fn unpack(bits: Bits<'_>) -> Vec<bool> {
    let mut reader = BitReader::new(bits);
    std::iter::from_fn(|| reader.read_unsigned(1)).map(|bit| bit == 1).collect()
}

#[test]
fn bitstrings_match_the_model_and_older_ones_never_change() {
    fn property(steps: Vec<Step>) {
        with_runtime(RuntimeOptions::default(), |runtime| {
            let mut process = runtime.spawn()?;
            let mut all = vec![(process.enter(|scope| scope.root(""))?, Vec::new())];
            let mut outside = Vec::new();
            for Step { action, back, bits } in steps {
                let pick = |back: usize| &all[all.len() - 1 - back % all.len()];
                let ((root, model), packed) = (pick(back), pack(&bits)?);
                let made = process.enter(|scope| -> Result<_> {
                    let term = scope.get(root)?;
                    let bits_of = |back| scope.get(&pick(back).0)?.to::<Bits>();
                    let slice = |from: usize, len: usize| -> Result<_> {
                        Ok((scope.slice_bits(term, from, len)?, model[from..][..len].to_vec()))
                    };
                    let then = |more: &[bool]| [model, more].concat();
                    let (made, model): (Term, _) = match action {
                        _ if model.len() > 20_000 => slice(11, 700)?,
                        Action::New => (scope.term(runtime.binary_from_builder(packed)?)?, bits),
                        Action::Append => (scope.append_bits(term, packed.as_bits())?, then(&bits)),
                        Action::AppendOther(other) => {
                            (scope.append_bits(term, bits_of(other)?)?, then(&pick(other).1))
                        }
                        Action::Join(other) => {
                            (scope.bitstring(&[term.to()?, bits_of(other)?])?, then(&pick(other).1))
                        }
                        Action::Slice(from, len) => {
                            let from = from % (model.len() + 1);
                            slice(from, len % (model.len() - from + 1))?
                        }
                        Action::Drop(from) => {
                            slice(from.min(model.len()), model.len().saturating_sub(from))?
                        }
                        Action::ThroughMessage => {
                            (scope.term(&scope.message(term)?)?, model.clone())
                        }
                        Action::ThroughHost => {
                            let (binary, _) =
                                outside.push_mut((term.to::<Binary>()?, model.clone()));
                            (scope.term(&*binary)?, model.clone())
                        }
                        Action::Collect(full) => {
                            if full {
                                scope.request_full_sweep()
                            } else {
                                scope.request_collection()
                            }
                            (term, model.clone())
                        }
                    };
                    Ok((scope.root(made)?, model))
                })?;
                all.push(made);
                process.safepoint();
            }
            process.verify()?;
            for (root, model) in &all {
                process.enter(|scope| -> Result<()> {
                    let term = scope.get(root)?;
                    assert_eq!(&unpack(term.to()?), model);
                    assert_eq!(term, scope.term(pack(model)?.as_bits())?);
                    Ok(())
                })?;
            }
            drop(process);
            outside.iter().for_each(|(binary, model)| assert_eq!(&unpack(binary.as_bits()), model));
            Ok(())
        });
    }
    check(100, 50, property as fn(_));
}
