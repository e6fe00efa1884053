//! Tests, comparisons and jumps.

use runtime::Term;
use term_codegen::{Comparison, Test};

use super::operands::tuple_size;
use super::{BAD_OPERANDS, Translator};
use crate::beam::input::Operand::{self, Integer, Label, Number};
use crate::beam::opcode::Opcode::{self, *};
use crate::error::Result;

fn test(opcode: Opcode) -> Option<Test> {
    Some(match opcode {
        IsInteger => Test::Integer,
        IsFloat => Test::Float,
        IsNumber => Test::Number,
        IsAtom => Test::Atom,
        IsPid => Test::Pid,
        IsReference => Test::Reference,
        IsPort => Test::Port,
        IsBinary => Test::Binary,
        IsBitstr => Test::Bitstring,
        IsList => Test::List,
        IsNonemptyList => Test::Cons,
        IsTuple => Test::Tuple,
        IsFunction => Test::Fun,
        IsBoolean => Test::Boolean,
        IsMap => Test::Map,
        IsAnyNativeRecord => Test::Record,
        _ => return None,
    })
}

fn comparison(opcode: Opcode) -> Option<Comparison> {
    Some(match opcode {
        IsLt => Comparison::Lt,
        IsGe => Comparison::Ge,
        IsEq => Comparison::Eq,
        IsNe => Comparison::Ne,
        IsEqExact => Comparison::ExactEq,
        IsNeExact => Comparison::ExactNe,
        _ => return None,
    })
}

impl Translator<'_, '_> {
    pub(super) fn tests(&mut self, opcode: Opcode, operands: &[Operand<'_>]) -> Result<()> {
        let (label, source, rest) = match *operands {
            [Label(label)] if opcode == Jump => {
                self.jump(label);
                return Ok(());
            }
            [Label(label), source, ref rest @ ..] | [source, Label(label), ref rest @ ..] => {
                (label, source, rest)
            }
            _ => return Err(BAD_OPERANDS),
        };
        let (term, fail) = (self.read(source)?, self.block(label));
        match (opcode, rest) {
            (IsTuple, []) if self.tests_arity_next(label, source) => {}
            (_, []) if let Some(test) = test(opcode) => self.b.test(test, term, fail),
            (_, &[other]) if let Some(comparison) = comparison(opcode) => {
                let other = self.read(other)?;
                self.b.compare(comparison, term, other, fail);
            }
            (IsNil, []) => {
                let nil = self.b.nil();
                self.b.compare(Comparison::ExactEq, term, nil, fail);
            }
            (TestArity, &[Number(size)]) => {
                self.b.test(Test::TupleOf(tuple_size(size)?), term, fail)
            }
            (IsTaggedTuple, &[Number(size), tag]) => {
                self.b.test(Test::TupleOf(tuple_size(size)?), term, fail);
                let (one, tag) = (self.b.small(1), self.read(tag)?);
                let first = self.b.element(one, term, Some(fail));
                self.b.compare(Comparison::ExactEq, first, tag, fail);
            }
            (IsFunction2, &[Integer(arity @ 0..=255)]) => {
                self.b.test(Test::FunOf(arity as u8), term, fail);
            }
            (IsFunction2, &[arity]) => {
                let (args, yes) = ([term, self.read(arity)?], self.b.boolean(true));
                let answer = self.call_named("erlang", "is_function", &args, Some(fail))?;
                self.b.compare(Comparison::ExactEq, answer, yes, fail);
            }
            (SelectVal, pairs) => {
                let mut cases = Vec::new();
                for &[key, target] in pairs.as_chunks().0 {
                    let Label(target) = target else { return Err(BAD_OPERANDS) };
                    let case = (self.read(key)?, self.block(target));
                    match key {
                        Integer(key) if Term::small(key).is_some() => cases.push(case),
                        Operand::Atom(_) | Operand::Nil => cases.push(case),
                        _ => self.b.compare(Comparison::ExactNe, term, case.0, case.1),
                    }
                }
                self.b.switch(term, &cases, fail);
            }
            (SelectTupleArity, pairs) => {
                let cases = pairs.chunks(2).map(|pair| match *pair {
                    [Number(size), Label(target)] => Ok((tuple_size(size)?, self.block(target))),
                    _ => Err(BAD_OPERANDS),
                });
                let cases = cases.collect::<Result<Vec<_>>>()?;
                self.b.switch_arity(term, &cases, fail);
            }
            _ => return Err(BAD_OPERANDS),
        }
        Ok(())
    }

    /// Whether the next instruction sends this register to this label unless it is a tuple.
    fn tests_arity_next(&self, label: u64, source: Operand<'_>) -> bool {
        let Some((TestArity | SelectTupleArity, &[a, b, ..], _)) = self.code.get(self.next) else {
            return false;
        };
        let untyped = |operand| match operand {
            Operand::X(number, _) => Operand::X(number, 0),
            Operand::Y(number, _) => Operand::Y(number, 0),
            other => other,
        };
        let both = [untyped(a), untyped(b)];
        both.contains(&Label(label)) && both.contains(&untyped(source))
    }
}
