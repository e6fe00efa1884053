//! Draws values, with sizes on both sides of each point where a term changes its form.

use std::rc::Rc;

use super::value::{Bitstring, Float};
use super::{Choices, Value};

const ATOMS: [&str; 8] =
    ["a", "ok", "", "zz", "prefix__b", "prefix__a", "Needs 'quotes'\n", "\u{e9}\u{1f600}"];
const FLOATS: [f64; 8] = [0.0, -0.0, 1.0, -1.5, 0.1, 9_007_199_254_740_992.0, f64::MAX, 5e-324];
const BITS: [usize; 12] = [0, 1, 8, 13, 64, 128, 511, 512, 513, 520, 800, 4099];

impl Value {
    /// A value of any kind that needs no process, nested up to `depth` deep.
    pub fn draw(choices: &mut Choices<'_>, depth: usize) -> Value {
        let inner = |choices: &mut Choices<'_>| Value::draw(choices, depth - 1);
        match choices.below(if depth == 0 { 10 } else { 18 }) {
            0 | 1 => Value::Integer(i128::from(choices.byte()) - 100),
            2 => {
                let power = 1 << choices.pick(&[27, 31, 32, 53, 59, 63, 64, 100]);
                Value::Integer(choices.pick(&[1, -1]) * (power + choices.pick(&[-1, 0, 1])))
            }
            3 => Value::Float(Float(choices.pick(&FLOATS).to_bits())),
            4 | 5 => Value::Atom(choices.pick(&ATOMS).into()),
            6 => Value::Nil,
            7 | 8 => Value::Bitstring(Bitstring::draw(choices)),
            9 => choices.pick(&[Value::Reference, Value::Export, Value::RemotePid])(
                choices.byte() % 4,
            ),
            10 | 11 => Value::Tuple((0..choices.below(11)).map(|_| inner(choices)).collect()),
            12 => Value::Closure((0..choices.below(3)).map(|_| inner(choices)).collect()),
            13 => Value::Record(Rc::new([inner(choices), inner(choices)])),
            14 => {
                Value::list((0..choices.below(5)).map(|_| inner(choices)).collect(), inner(choices))
            }
            15 => {
                let element = Value::draw(choices, 0);
                Value::list(vec![element; choices.pick(&[3, 40, 255, 300])], Value::Nil)
            }
            16 => Value::map((0..choices.below(6)).map(|_| (inner(choices), inner(choices)))),
            _ => Value::draw_map(choices),
        }
    }

    /// A map of up to three levels, whose keys are of one family or of all.
    pub(super) fn draw_map(choices: &mut Choices<'_>) -> Value {
        let (entries, family) = (choices.pick(&[0, 8, 31, 32, 33, 34, 100, 280]), choices.below(5));
        Value::map((0..entries).map(|index| {
            let family = if family == 4 { index % 4 } else { family };
            (Value::key(family, 2 * index), Value::Integer(index as i128))
        }))
    }

    pub(super) fn key(family: usize, number: usize) -> Value {
        let integer = Value::Integer(number as i128 - 40);
        match family {
            0 => integer,
            1 => Value::Atom(format!("key____{number}").into()),
            2 => Value::Bitstring(Bitstring((number as u16).to_le_bytes().into(), 16)),
            _ => Value::Tuple([integer].into_iter().collect()),
        }
    }
}

impl Bitstring {
    pub(super) fn draw(choices: &mut Choices<'_>) -> Bitstring {
        let (bits, pattern) = (choices.pick(&BITS), usize::from(choices.byte()));
        (0..bits).map(|index| (index * index / 3 * pattern) % 7 < 3).collect()
    }
}
