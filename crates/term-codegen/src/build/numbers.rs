//! Arithmetic, comparison, and values that are not terms.

use super::Builder;
use crate::form::op::{Comparison, Op, Operator};
use crate::form::{Block, Inst, Type, Value};

impl Builder<'_> {
    /// An operator on two terms, two integers or two floats. Small integers are done inline. A float
    /// that would not be finite is `badarith`.
    pub fn arithmetic(
        &mut self,
        operator: Operator,
        a: Value,
        b: Value,
        fail: Option<Block>,
    ) -> Value {
        match self.type_of(a) {
            Type::Int => self.pure(Op::Int(operator), &[a, b], Type::Int),
            Type::Float => self.fallible(Op::Float(operator), &[a, b], Type::Float, fail),
            _ => self.builtin(operator.builtin(), &[a, b], fail),
        }
    }

    /// Goes to `otherwise` unless the relation holds between two terms, two integers or two floats.
    pub fn compare(&mut self, comparison: Comparison, a: Value, b: Value, otherwise: Block) {
        self.push_fallible(Inst::new(Op::Compare(comparison), &[a, b], None), Some(otherwise));
    }

    /// A constant [integer](Type::Int).
    pub fn int(&mut self, value: i64) -> Value {
        self.body.constant(Type::Int, value as u64)
    }

    /// A constant [float](Type::Float), which must be finite.
    pub fn float(&mut self, value: f64) -> Value {
        if !value.is_finite() {
            self.refuse("a float must be finite");
        }
        self.body.constant(Type::Float, value.to_bits())
    }

    /// A small integer as an [integer](Type::Int). Any other term goes to `otherwise`.
    pub fn unbox_int(&mut self, term: Value, otherwise: Block) -> Value {
        self.fallible(Op::ToInt, &[term], Type::Int, Some(otherwise))
    }

    /// Any number as a [float](Type::Float). Another term, or too large an integer, is `badarith`.
    pub fn unbox_float(&mut self, term: Value, fail: Option<Block>) -> Value {
        self.fallible(Op::ToFloat, &[term], Type::Float, fail)
    }

    /// An [integer](Type::Int) or a [float](Type::Float) as a term. A float that is only unboxed again
    /// gets no cell.
    pub fn box_number(&mut self, number: Value) -> Value {
        let op = if self.type_of(number) == Type::Float { Op::BoxFloat } else { Op::FromInt };
        self.pure(op, &[number], Type::Term)
    }
}
