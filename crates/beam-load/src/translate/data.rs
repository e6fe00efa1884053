//! Moves, lists, tuples, maps and float registers.

use runtime::Term;
use term_codegen::{Operator, Value};

use super::operands::tuple_size;
use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, FloatRegister, Label, Number, Y};
use crate::beam::input::register;
use crate::beam::opcode::Opcode::{self, *};
use crate::error::Result;

/// The largest tuple whose update is written out element by element.
const INLINE_ELEMENTS: u64 = 128;

impl Translator<'_, '_> {
    pub(super) fn data(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        let (target, value) = match (opcode, operands) {
            (Fmove | Fconv, &[source, to @ FloatRegister(_)]) => (to, self.read_float(source)?),
            (Move | Fmove, &[source, to]) => (to, self.read(source)?),
            (Swap, &[a, b]) => {
                let (first, second) = (self.read(a)?, self.read(b)?);
                self.write(b, first)?;
                (a, second)
            }
            (InitYregs | Init, _) => {
                let nil = self.b.nil();
                return operands.iter().try_for_each(|&register| self.write(register, nil));
            }
            (Trim, &[Number(dropped), Number(kept)]) => {
                let dropped = register(dropped)?;
                return (0..register(kept)?).try_for_each(|number| {
                    let value = self.read(Y(number + dropped, 0))?;
                    self.write(Y(number, 0), value)
                });
            }
            (GetList, &[source, first, second]) => {
                let [head, tail] = self.halves(source)?;
                self.write(first, head)?;
                (second, tail)
            }
            (GetHd, &[source, to]) => (to, self.halves(source)?[0]),
            (GetTl, &[source, to]) => (to, self.halves(source)?[1]),
            (PutList, &[head, tail, to]) => {
                let (head, tail) = (self.read(head)?, self.read(tail)?);
                (to, self.b.cons(head, tail))
            }
            (GetTupleElement, &[source, Number(index), to]) => {
                let tuple = self.read(source)?;
                (to, self.cx.trust.element(&mut self.b, tuple, tuple_size(index)?))
            }
            (PutTuple2, &[to, ref elements @ ..]) => {
                let elements = self.read_all(elements)?;
                (to, self.b.tuple(&elements))
            }
            (SetTupleElement, &[value, to, Number(index)]) => {
                let position = self.b.small(i64::from(tuple_size(index)?) + 1);
                let (tuple, value) = (self.read(to)?, self.read(value)?);
                (to, self.b.set_element(position, tuple, value, None))
            }
            (UpdateRecord, &[_hint, Number(size), source, to, ref changes @ ..]) => {
                (to, self.update_tuple(source, size, changes)?)
            }
            (PutMapAssoc | PutMapExact, &[Label(fail), source, to, _live, ref pairs @ ..]) => {
                let (map, fail, pairs) =
                    (self.read(source)?, self.fail(fail), self.read_all(pairs)?);
                let known = self.constant(source).ok().and_then(Term::as_map);
                let entries = pairs.as_chunks().0;
                let map = match opcode {
                    PutMapExact => self.b.map_update(map, entries, fail),
                    _ if known.is_some_and(|map| map.is_empty()) => self.b.map(entries),
                    _ => self.b.map_put(map, entries, fail),
                };
                (to, map)
            }
            (HasMapFields, &[Label(fail), source, ref keys @ ..]) => {
                let (map, fail) = (self.read(source)?, self.fail(fail));
                for key in self.read_all(keys)? {
                    self.b.map_get(key, map, fail);
                }
                return Ok(());
            }
            (GetMapElements, &[Label(fail), source, ref pairs @ ..]) => {
                let (map, fail) = (self.read(source)?, self.fail(fail));
                return self.write_each(pairs, |it, key| it.b.map_get(key, map, fail));
            }
            (Fadd | Fsub | Fmul | Fdiv, &[Label(fail), a, b, to]) => {
                let operator = match opcode {
                    Fadd => Operator::Add,
                    Fsub => Operator::Sub,
                    Fmul => Operator::Mul,
                    _ => Operator::Divide,
                };
                let (a, b, fail) = (self.read_float(a)?, self.read_float(b)?, self.fail(fail));
                (to, self.b.arithmetic(operator, a, b, fail))
            }
            // Subtracting from zero would lose the sign of zero.
            (Fnegate, &[Label(fail), source, to]) => {
                let (a, b, fail) = (self.read_float(source)?, self.b.float(-1.0), self.fail(fail));
                (to, self.b.arithmetic(Operator::Mul, a, b, fail))
            }
            _ => return Err(BAD_OPERANDS),
        };
        self.write(target, value)
    }

    fn halves(&mut self, source: Operand<'_>) -> Result<[Value; 2]> {
        let cons = self.read(source)?;
        Ok(self.cx.trust.halves(&mut self.b, cons))
    }

    /// A copy of a tuple. The changes are pairs of a position, from 1, and a value.
    fn update_tuple(
        &mut self,
        source: Operand<'_>,
        size: u64,
        changes: &[Operand<'_>],
    ) -> Result<Value> {
        let mut tuple = self.read(source)?;
        if size > INLINE_ELEMENTS {
            for &[position, value] in self.read_all(changes)?.as_chunks().0 {
                tuple = self.b.set_element(position, tuple, value, None);
            }
            return Ok(tuple);
        }
        let elements = (0..size).map(|index| {
            match changes.as_chunks::<2>().0.iter().rfind(|pair| pair[0] == Number(index + 1)) {
                Some(&[_, value]) => self.read(value),
                None => Ok(self.cx.trust.element(&mut self.b, tuple, index as u32)),
            }
        });
        let elements = elements.collect::<Result<Vec<_>>>()?;
        Ok(self.b.tuple(&elements))
    }
}
