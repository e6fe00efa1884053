//! Encodes tests, and the instructions that have a quick form and a general one.

use term_abi::layout::cons;
use term_abi::{Kind, Word, word};

use super::assembler::{Label, emit};
use super::encode::Encoder;
use crate::engine::entry::address;
use crate::form::builtin::Builtin;
use crate::form::op::{Comparison, Op, Operator};
use crate::form::test::Test;
use crate::form::{FunctionId, Inst, Type, Value, WIDE};
use crate::run::service::Request;

impl Encoder<'_> {
    pub(super) fn test(&mut self, inst: &Inst) {
        let (exit, d) = (self.edge(&inst.edges[0]), self.result(inst));
        if let Op::Compare(comparison) = inst.op {
            return self.compare(inst, comparison, exit);
        }
        let [a] = self.operands(inst);
        let tag = |mask: Word, tag: Word| (mask as u16, tag as u16);
        let (mask, tag) = match inst.op {
            Op::Test(Test::Cons) => tag(word::TAG_MASK, word::TAG_LIST),
            Op::Test(Test::Small) => tag(word::TAG_SMALL, word::TAG_SMALL),
            Op::Test(Test::Atom) => tag((1 << word::ATOM_SHIFT) - 1, word::TAG_ATOM),
            Op::Test(Test::Float) => {
                return emit!(self.out, HasHeader, a, word::header(Kind::Float, WIDE), exit);
            }
            Op::Test(Test::TupleOf(arity @ 1..)) => {
                return emit!(
                    self.out,
                    HasHeader,
                    a,
                    word::header(Kind::Tuple, arity as usize),
                    exit
                );
            }
            Op::Test(test) => return emit!(self.out, Is, a, test.code() as u32, exit),
            Op::TestRecord(number) => {
                let definition = self.body.definitions[number as usize];
                emit!(
                    self.out,
                    HasHeader,
                    a,
                    word::header(Kind::NativeRecord, 1 + definition.values),
                    exit
                );
                return emit!(self.out, HasDefinition, a, definition.word, exit);
            }
            _ => return emit!(self.out, ToInt, d, a, exit),
        };
        emit!(self.out, HasTag, a, mask, tag, exit);
    }

    fn compare(&mut self, inst: &Inst, comparison: Comparison, exit: Label) {
        let (mask, wants_equal) = (u16::from(comparison.mask()), comparison.mask() & 0b010 != 0);
        let constant = self.body.word(inst.args[1]);
        let a = self.operand(inst.args[0]);
        if let Some(constant) = constant.filter(|&constant| comparison.is_by_word(constant)) {
            return if wants_equal {
                emit!(self.out, Same, a, constant, exit)
            } else {
                emit!(self.out, Differs, a, constant, exit)
            };
        }
        let slow = self.out.label();
        match constant.filter(|&constant| word::is_small(constant)) {
            Some(constant) => emit!(self.out, CompareSmall, a, constant, mask, exit, slow),
            None => {
                let b = self.operand(inst.args[1]);
                match self.body[inst.args[0]].ty {
                    Type::Int => return emit!(self.out, CompareInts, a, b, mask, exit),
                    Type::Float => return emit!(self.out, CompareFloats, a, b, mask, exit),
                    _ if comparison.is_exact() => {
                        emit!(self.out, Exact, a, b, u16::from(wants_equal), exit, slow)
                    }
                    _ => emit!(self.out, Compare, a, b, mask, exit, slow),
                }
            }
        }
        self.slowly(slow, |it| {
            it.note_slow(comparison.builtin());
            it.service(inst, comparison.builtin().id(), &inst.args, it.scratch, None);
            emit!(it.out, Same, it.scratch, word::TRUE, exit);
        });
    }

    pub(super) fn fallible(&mut self, inst: &Inst) {
        let (exit, d, slow) =
            (inst.edges.first().map(|edge| self.edge(edge)), self.result(inst), self.out.label());
        match inst.op {
            Op::Leaf(function) => self.service(inst, function, &inst.args, d, exit),
            Op::Builtin(builtin) if self.quickly(inst, builtin, d, slow) => {
                self.slowly(slow, |it| {
                    if inst.op.is_costly() {
                        it.note_slow(builtin);
                    }
                    it.service(inst, builtin.id(), &inst.args, d, exit);
                });
            }
            Op::Builtin(builtin) => self.service(inst, builtin.id(), &inst.args, d, exit),
            Op::Float(operator) => {
                let [a, b] = self.operands(inst);
                emit!(self.out, Float, d, a, b, operator as u16, slow);
                self.slowly(slow, |it| {
                    it.service(inst, Builtin::BadArith.id(), &[], it.scratch, exit)
                });
            }
            Op::ToFloat => {
                let [a] = self.operands(inst);
                emit!(self.out, ToFloat, d, a, slow);
                self.slowly(slow, |it| {
                    it.service(inst, Builtin::Float.id(), &inst.args, it.scratch, exit);
                    emit!(it.out, ToFloat, d, it.scratch, slow);
                });
            }
            _ => self.service(inst, Builtin::Raise.id(), &inst.args, d, exit),
        }
    }

    /// Writes the quick form of a built-in function, if it has one.
    fn quickly(&mut self, inst: &Inst, builtin: Builtin, d: u16, slow: Label) -> bool {
        let constant = |index: usize| inst.args.get(index).and_then(|&arg| self.body.word(arg));
        let operator = Operator::ALL
            .iter()
            .find(|operator| operator.builtin() == builtin && builtin != Builtin::Divide);
        let addend =
            constant(1).filter(|&term| word::is_small(term)).map(|term| term - word::TAG_SMALL);
        match (builtin, operator) {
            (Builtin::Add | Builtin::Sub, _)
                if let Some(addend) = addend.filter(|&addend| addend as isize != isize::MIN) =>
            {
                let [a] = self.operands(inst);
                emit!(
                    self.out,
                    AddSmall,
                    d,
                    a,
                    if builtin == Builtin::Add { addend } else { addend.wrapping_neg() },
                    slow
                );
            }
            (Builtin::MapGet, _)
                if let Some(key) = constant(0).filter(|&key| word::is_immediate(key)) =>
            {
                let b = self.operand(inst.args[1]);
                emit!(self.out, FlatGet, d, key, b, slow);
            }
            (Builtin::Head | Builtin::Tail, _) => {
                let ([a], slot) = (
                    self.operands(inst),
                    if builtin == Builtin::Head { cons::HEAD } else { cons::TAIL },
                );
                emit!(self.out, HasTag, a, word::TAG_MASK as u16, word::TAG_LIST as u16, slow);
                emit!(self.out, Load, d, a, (slot * word::BYTES) as i32 - word::TAG_LIST as i32);
            }
            (Builtin::Element, _) | (_, Some(_)) => {
                let [a, b] = self.operands(inst);
                match operator {
                    None => emit!(self.out, Element, d, a, b, slow),
                    Some(Operator::Add) => emit!(self.out, Add, d, a, b, slow),
                    Some(Operator::Sub) => emit!(self.out, Sub, d, a, b, slow),
                    Some(&operator) => emit!(self.out, Arithmetic, d, a, b, operator as u16, slow),
                }
            }
            _ => return false,
        }
        true
    }

    /// Writes cold code at `start`, which comes back to here.
    pub(super) fn slowly(&mut self, start: Label, write: impl FnOnce(&mut Self)) {
        let back = self.out.here();
        self.out.is_cold = true;
        self.out.bind(start);
        write(self);
        emit!(self.out, Jump, back);
        self.out.is_cold = false;
    }

    fn service(
        &mut self,
        inst: &Inst,
        function: FunctionId,
        args: &[Value],
        d: u16,
        exit: Option<Label>,
    ) {
        let registers: Vec<_> = args.iter().map(|&arg| self.operand(arg)).collect();
        let request = Request::leaf(self.body.id, inst, args.len(), exit.is_some());
        emit!(
            self.out,
            Service,
            d,
            address(self.engine.0.functions.leaf(function)),
            request.0,
            exit.unwrap_or(Label(0))
        );
        registers.into_iter().for_each(|register| self.out.put(register));
    }
}
