//! Reads and writes operands.

use runtime::Term;
use term_codegen::{Type, Value, Variable};

use super::{BAD_OPERANDS, Translator};
use crate::beam::input::{Operand, register};
use crate::error::{Result, entry};

/// The variable of each register that has been named: those of x, of y, and for floats.
#[derive(Default)]
pub(super) struct Registers([Vec<Option<Variable>>; 3]);

const X: usize = 0;
const Y: usize = 1;
const FLOATS: usize = 2;

impl<'a, 'h> Translator<'a, 'h> {
    fn variable(&mut self, bank: usize, number: u16) -> Variable {
        let (variables, number) = (&mut self.registers.0[bank], usize::from(number));
        variables.resize(variables.len().max(number + 1), None);
        let ty = if bank == FLOATS { Type::Float } else { Type::Term };
        *variables[number].get_or_insert_with(|| self.b.variable(ty))
    }

    fn get(&mut self, bank: usize, number: u16) -> Value {
        let variable = self.variable(bank, number);
        self.b.get(variable)
    }

    /// Gives each register its first value. Those that are not arguments need one too, since the code
    /// after a call that always raises may read any.
    pub(super) fn initialise(&mut self, arity: u8) {
        let (nil, zero) = (self.b.nil(), self.b.float(0.0));
        for (bank, variables) in self.registers.0.iter().enumerate() {
            for (number, variable) in variables.iter().enumerate() {
                let value = match bank {
                    X if number < arity.into() => self.b.param(number),
                    FLOATS => zero,
                    _ => nil,
                };
                variable.inspect(|&variable| self.b.set(variable, value));
            }
        }
    }

    pub(super) fn x(&mut self, number: u16) -> Value {
        self.get(X, number)
    }

    pub(super) fn set_x(&mut self, number: u16, value: Value) {
        let variable = self.variable(X, number);
        self.b.set(variable, value);
    }

    /// The first x registers.
    pub(super) fn arguments(&mut self, count: u64) -> Result<Vec<Value>> {
        Ok((0..register(count)?).map(|number| self.x(number)).collect())
    }

    /// An operand as a term.
    pub(super) fn read(&mut self, operand: Operand<'_>) -> Result<Value> {
        let (value, ty) = match operand {
            Operand::X(number, ty) => (self.get(X, number), ty),
            Operand::Y(number, ty) => (self.get(Y, number), ty),
            Operand::FloatRegister(number) => {
                let float = self.get(FLOATS, number);
                return Ok(self.b.box_number(float));
            }
            Operand::Nil => return Ok(self.b.nil()),
            Operand::Integer(value) if Term::small(value).is_some() => {
                return Ok(self.b.small(value));
            }
            Operand::Atom(index) => return Ok(self.b.atom(*entry(&self.cx.module.atoms, index)?)),
            Operand::Literal(index) => {
                return Ok(self.b.literal(*entry(&self.cx.module.literals, index)?));
            }
            _ => return self.literal(self.constant(operand)?),
        };
        let range = self.cx.module.beam.integer_ranges.get(ty as usize).copied().flatten();
        let is_small = range.is_some_and(|ends| ends.iter().all(|&end| Term::small(end).is_some()));
        Ok(if is_small { self.cx.trust.small(&mut self.b, value) } else { value })
    }

    pub(super) fn read_all(&mut self, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        operands.iter().map(|&operand| self.read(operand)).collect()
    }

    /// An operand as a float. Any other number is converted.
    pub(super) fn read_float(&mut self, operand: Operand<'_>) -> Result<Value> {
        if let Operand::FloatRegister(number) = operand {
            return Ok(self.get(FLOATS, number));
        }
        if let Some(float) = self.constant(operand).ok().and_then(Term::as_float) {
            return Ok(self.b.float(float));
        }
        let term = self.read(operand)?;
        Ok(self.b.unbox_float(term, None))
    }

    pub(super) fn write(&mut self, operand: Operand<'_>, value: Value) -> Result<()> {
        let variable = match operand {
            Operand::X(number, _) => self.variable(X, number),
            Operand::Y(number, _) => self.variable(Y, number),
            Operand::FloatRegister(number) => self.variable(FLOATS, number),
            _ => return Err(BAD_OPERANDS),
        };
        self.b.set(variable, value);
        Ok(())
    }

    /// Of pairs of a key and a register, gives each register what `get` makes of its key. All are
    /// found before any is written.
    pub(super) fn write_each(
        &mut self,
        pairs: &[Operand<'_>],
        get: impl Fn(&mut Self, Value) -> Value,
    ) -> Result<()> {
        let pairs = pairs.as_chunks().0;
        let values = pairs.iter().map(|&[key, _]| self.read(key).map(|key| get(self, key)));
        let values = values.collect::<Result<Vec<_>>>()?;
        pairs.iter().zip(values).try_for_each(|(pair, value)| self.write(pair[1], value))
    }

    pub(super) fn constant(&self, operand: Operand<'_>) -> Result<Term<'h>> {
        self.cx.module.constant(self.cx.scope, operand)
    }

    pub(super) fn literal(&mut self, term: Term<'h>) -> Result<Value> {
        Ok(match term.as_i64().filter(|&value| Term::small(value).is_some()) {
            Some(value) => self.b.small(value),
            None => self.b.literal(self.cx.scope.literal(term)?),
        })
    }

    pub(super) fn atom(&mut self, name: &str) -> Result<Value> {
        Ok(self.b.atom(self.cx.scope.runtime().atom(name)?))
    }

    /// The name of an operand that is an atom.
    pub(super) fn name(&self, operand: Operand<'_>) -> Option<&'a str> {
        let Operand::Atom(index) = operand else { return None };
        entry(&self.cx.module.beam.atoms, index).ok().map(String::as_str)
    }

    pub(super) fn list(&mut self, elements: &[Value]) -> Value {
        let nil = self.b.nil();
        elements.iter().rfold(nil, |tail, &head| self.b.cons(head, tail))
    }
}

/// A count or index of a tuple's elements.
pub(super) fn tuple_size(number: u64) -> Result<u32> {
    (number < 1 << 24).then_some(number as u32).ok_or(BAD_OPERANDS)
}
