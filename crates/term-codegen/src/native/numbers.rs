//! Arithmetic on small integers, and on values that are not terms.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use term_abi::Kind;
use term_abi::layout::float;
use term_abi::word::{self, TAG_SMALL};

use super::asm::boxed;
use super::function::Writer;
use crate::form::builtin::Builtin;
use crate::form::op::{Op, Operator};
use crate::form::{Inst, Value};

impl Writer<'_, '_> {
    /// Goes to `otherwise` unless all are small integers.
    pub(super) fn require_smalls(&mut self, terms: &[Value], otherwise: ir::Block) {
        let unknown: Vec<_> =
            terms.iter().copied().filter(|&term| !self.body[term].is_small).collect();
        if let Some(all) = self.all(&unknown).into_iter().reduce(|a, b| self.asm.b.ins().band(a, b))
        {
            self.asm.require_tag(all, TAG_SMALL, TAG_SMALL, otherwise);
        }
    }

    /// The result if both operands are small integers and so is it, for the operators that can give one.
    pub(super) fn on_smalls(
        &mut self,
        inst: &Inst,
        operator: Operator,
        slow: ir::Block,
    ) -> Option<ir::Value> {
        let is_other =
            |&arg: &Value| self.body.word(arg).is_some_and(|constant| !word::is_small(constant));
        if operator == Operator::Divide || inst.args.iter().any(is_other) {
            return None;
        }
        self.require_smalls(&inst.args, slow);
        let ([a, b], asm) = (self.args(inst), &mut *self.asm);
        // Without its tag, a small integer is its value times 16.
        let untagged = -(TAG_SMALL as isize);
        let constant = asm.constant(b).map(|b| word::small_value(b as usize));
        Some(match operator {
            Operator::Add | Operator::Sub
                if let Some(constant @ (-0xff_ffff..=0xff_ffff)) = constant =>
            {
                // A sum that has overflowed lies on the wrong side of where it began.
                let addend = if operator == Operator::Add { constant } else { -constant };
                let result = asm.add(a, addend << word::NUMBER_SHIFT);
                let side = if addend < 0 {
                    IntCC::SignedLessThan
                } else {
                    IntCC::SignedGreaterThanOrEqual
                };
                asm.require_that(result, side, a, slow);
                result
            }
            Operator::Add | Operator::Sub | Operator::Mul => {
                let b = asm.add(b, untagged);
                let (result, overflows) = match operator {
                    Operator::Add => asm.b.ins().sadd_overflow(a, b),
                    Operator::Sub => asm.b.ins().ssub_overflow(a, b),
                    _ => {
                        let a = asm.untag(a);
                        asm.b.ins().smul_overflow(a, b)
                    }
                };
                asm.leave_if(overflows, slow, &[]);
                asm.add(result, if operator == Operator::Mul { -untagged } else { 0 })
            }
            Operator::Quotient | Operator::Remainder => {
                let (a, b) = (asm.untag(a), asm.untag(b));
                // Dividing by 0 fails, and by -1 may leave the range.
                let next = asm.add(b, 1);
                asm.require(next, IntCC::UnsignedGreaterThan, 1, slow);
                let result = if operator == Operator::Quotient {
                    asm.b.ins().sdiv(a, b)
                } else {
                    asm.b.ins().srem(a, b)
                };
                asm.tag(result)
            }
            Operator::ShiftLeft | Operator::ShiftRight => {
                let count = asm.untag(b);
                asm.require(count, IntCC::UnsignedLessThan, usize::BITS as usize, slow);
                let result = if operator == Operator::ShiftLeft {
                    let a = asm.add(a, untagged);
                    let shifted = asm.b.ins().ishl(a, count);
                    let back = asm.b.ins().sshr(shifted, count);
                    asm.require_that(back, IntCC::Equal, a, slow);
                    shifted
                } else {
                    asm.b.ins().sshr(a, count)
                };
                asm.b.ins().bor_imm_u(result, TAG_SMALL as i64)
            }
            Operator::And => asm.b.ins().band(a, b),
            Operator::Or => asm.b.ins().bor(a, b),
            _ => {
                let b = asm.add(b, untagged);
                asm.b.ins().bxor(a, b)
            }
        })
    }

    /// The result if both operands are floats and it is finite, for the operators that take floats.
    pub(super) fn on_floats(
        &mut self,
        inst: &Inst,
        operator: Operator,
        slow: ir::Block,
    ) -> Option<ir::Value> {
        use Operator::{Add, Divide, Mul, Sub};
        if !matches!(operator, Add | Sub | Mul | Divide) {
            return None;
        }
        let [a, b] = match self.has_been_slow(operator.builtin()) {
            true => self.two_numbers(inst, operator, slow),
            false => self.two_floats(inst, slow)?,
        };
        let result = self.on_raw_floats(operator, a, b);
        let is_finite = self.is_finite(result);
        self.asm.leave_unless(is_finite, slow, &[]);
        let (cell, header) = (self.allocate(2), self.asm.word(word::header(Kind::Float, 1)));
        self.asm.store(cell, 0, header);
        self.asm.store(cell, (float::VALUE * word::BYTES) as isize, result);
        Some(self.asm.add(cell, word::TAG_BOXED as isize))
    }

    /// The values of both operands, or else it goes to `otherwise`. There are none if one is sure not to
    /// be a float.
    pub(super) fn two_floats(&mut self, inst: &Inst, otherwise: ir::Block) -> Option<[ir::Value; 2]> {
        let is_other = |&arg: &Value| {
            self.body[arg].is_small || self.body.word(arg).is_some_and(word::is_immediate)
        };
        if inst.args.iter().any(is_other) {
            return None;
        }
        Some(self.args(inst).map(|term| {
            self.asm.require_header(term, word::header(Kind::Float, 1), otherwise);
            self.load_float(term)
        }))
    }

    /// Both operands as floats, if the operator would convert them. Otherwise it goes to `otherwise`.
    fn two_numbers(&mut self, inst: &Inst, operator: Operator, otherwise: ir::Block) -> [ir::Value; 2] {
        let terms @ [a, b] = self.args(inst);
        if operator != Operator::Divide {
            let both = self.asm.b.ins().band(a, b);
            let one_is_other = self.asm.lacks_tag(both, TAG_SMALL, TAG_SMALL);
            self.asm.leave_unless(one_is_other, otherwise, &[]);
        }
        terms.map(|term| {
            let other = self.asm.block(0);
            self.asm.require_header(term, word::header(Kind::Float, 1), other);
            let boxed = self.load_float(term);
            self.or_slowly(boxed, other, |it| {
                it.asm.require_tag(term, TAG_SMALL, TAG_SMALL, otherwise);
                let integer = it.asm.untag(term);
                it.asm.b.ins().fcvt_from_sint(types::F64, integer)
            })
        })
    }

    fn load_float(&mut self, float: ir::Value) -> ir::Value {
        let offset = boxed(float::VALUE) as i32;
        self.asm.b.ins().load(types::F64, MemFlagsData::trusted(), float, offset)
    }

    fn on_raw_floats(&mut self, operator: Operator, a: ir::Value, b: ir::Value) -> ir::Value {
        let ins = self.asm.b.ins();
        match operator {
            Operator::Add => ins.fadd(a, b),
            Operator::Sub => ins.fsub(a, b),
            Operator::Mul => ins.fmul(a, b),
            _ => ins.fdiv(a, b),
        }
    }

    fn is_finite(&mut self, value: ir::Value) -> ir::Value {
        // Only an infinity or a NaN gives a NaN when it is taken from itself.
        let zero = self.asm.b.ins().fsub(value, value);
        self.asm.b.ins().fcmp(FloatCC::Ordered, zero, zero)
    }

    pub(super) fn number(&mut self, inst: &Inst) -> ir::Value {
        let exit = inst.edges.first().map(|edge| self.edge(edge));
        let ([a], b) = (self.args(inst), self.value(inst.args[inst.args.len() - 1]));
        let ins = self.asm.b.ins();
        match (inst.op, exit) {
            (Op::Int(Operator::Add), _) => ins.iadd(a, b),
            (Op::Int(Operator::Sub), _) => ins.isub(a, b),
            (Op::Int(Operator::Mul), _) => ins.imul(a, b),
            (Op::Int(Operator::And), _) => ins.band(a, b),
            (Op::Int(Operator::Or), _) => ins.bor(a, b),
            (Op::Int(Operator::Xor), _) => ins.bxor(a, b),
            (Op::Int(Operator::ShiftLeft), _) => ins.ishl(a, b),
            (Op::Int(_), _) => ins.sshr(a, b),
            (Op::Float(operator), _) => {
                let result = self.on_raw_floats(operator, a, b);
                self.require_finite(inst, result, exit);
                result
            }
            (Op::ToInt, Some(exit)) => {
                self.require_smalls(&inst.args, exit);
                self.asm.untag(a)
            }
            (Op::ToFloat, _) => self.unbox_float(inst, a, exit),
            _ => {
                let (small, slow) = (self.asm.tag(a), self.asm.cold(0));
                let back = self.asm.untag(small);
                self.asm.require_that(back, IntCC::Equal, a, slow);
                self.or_slowly(small, slow, |it| it.helper(it.names.box_int, a))
            }
        }
    }

    fn require_finite(&mut self, inst: &Inst, value: ir::Value, exit: Option<ir::Block>) {
        let (is_finite, slow, next) = (self.is_finite(value), self.asm.cold(0), self.asm.block(0));
        self.asm.branch(is_finite, (next, &[]), (slow, &[]));
        self.asm.b.switch_to_block(slow);
        self.slow_call(inst, Builtin::BadArith, &[], exit);
        self.asm.b.ins().trap(ir::TrapCode::unwrap_user(1));
        self.asm.b.seal_block(next);
        self.asm.b.switch_to_block(next);
    }

    fn unbox_float(&mut self, inst: &Inst, term: ir::Value, exit: Option<ir::Block>) -> ir::Value {
        let (other, slow) = (self.asm.block(0), self.asm.cold(0));
        self.asm.require_header(term, word::header(Kind::Float, 1), other);
        let boxed = self.load_float(term);
        self.or_slowly(boxed, other, |it| {
            it.require_smalls(&inst.args, slow);
            let integer = it.asm.untag(term);
            let small = it.asm.b.ins().fcvt_from_sint(types::F64, integer);
            it.or_slowly(small, slow, |it| {
                let float = it.slow_call(inst, Builtin::Float, &[term], exit);
                it.load_float(float)
            })
        })
    }
}
