//! Tests, comparisons and switches.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_frontend::Switch;
use runtime::raw;
use term_abi::layout::{fun_closure, heap_binary, native_record, refc_binary};
use term_abi::word::{self, ATOM_SHIFT, KIND_SHIFT, NUMBER_SHIFT, TAG_MASK};
use term_abi::{Class, Kind, Word};

use super::asm::boxed;
use super::convention::WORD;
use super::function::Writer;
use crate::form::builtin::Builtin;
use crate::form::op::{Comparison, Op};
use crate::form::test::Test;
use crate::form::{Inst, Type};

const ATOM_MASK: Word = (1 << ATOM_SHIFT) - 1;
const NUMBER_MASK: Word = (1 << NUMBER_SHIFT) - 1;

impl Writer<'_, '_> {
    pub(super) fn condition(&mut self, inst: &Inst) {
        let exits: Vec<_> = inst.edges.iter().map(|edge| self.edge(edge)).collect();
        let ([term], exit) = (self.args(inst), exits[0]);
        match inst.op {
            Op::Test(test) => self.test(inst, test, term, exit),
            Op::Compare(comparison) => self.compare(inst, comparison, exit),
            Op::TestRecord(number) => {
                let definition = self.body.definitions[number as usize];
                self.asm.require_header(
                    term,
                    word::header(Kind::NativeRecord, 1 + definition.values),
                    exit,
                );
                let found = self.asm.load(term, boxed(native_record::DEFINITION));
                self.asm.require(found, IntCC::Equal, definition.word, exit);
            }
            Op::Switch(number) | Op::SwitchArity(number) => {
                let mut cases: Vec<_> = self.body.cases[number as usize]
                    .iter()
                    .copied()
                    .zip(exits[1..].iter().copied())
                    .collect();
                let key = if inst.op == Op::Switch(number) {
                    self.dense_key(term, &mut cases, exit)
                } else {
                    self.arity(term, &mut cases, exit)
                };
                let mut switch = Switch::new();
                cases.into_iter().for_each(|(key, block)| switch.set_entry(key as u128, block));
                switch.emit(&mut self.asm.b, key, exit);
            }
            _ => unreachable!("{:?} is no condition", inst.op),
        }
    }

    /// Many cases with one tag lose it, so that neighbours can share a table.
    fn dense_key(
        &mut self,
        term: ir::Value,
        cases: &mut [(Word, ir::Block)],
        exit: ir::Block,
    ) -> ir::Value {
        let tags = [(NUMBER_MASK, word::TAG_SMALL), (ATOM_MASK, word::TAG_ATOM)];
        let common = tags
            .into_iter()
            .find(|&(mask, tag)| cases.len() > 4 && cases.iter().all(|case| case.0 & mask == tag));
        let Some((mask, tag)) = common else { return term };
        self.asm.require_tag(term, mask, tag, exit);
        cases.iter_mut().for_each(|case| case.0 >>= mask.count_ones());
        self.asm.b.ins().ushr_imm_u(term, i64::from(mask.count_ones()))
    }

    /// The header, which is a tuple's size with no other bits.
    fn arity(
        &mut self,
        term: ir::Value,
        cases: &mut Vec<(Word, ir::Block)>,
        exit: ir::Block,
    ) -> ir::Value {
        for (_, block) in cases.extract_if(.., |case| case.0 == 0) {
            self.asm.require(term, IntCC::NotEqual, word::EMPTY_TUPLE, block);
        }
        cases.iter_mut().for_each(|case| case.0 = word::header(Kind::Tuple, case.0));
        self.asm.header(term, exit)
    }

    fn test(&mut self, inst: &Inst, test: Test, term: ir::Value, exit: ir::Block) {
        let exactly = |word| Some((Word::MAX, word));
        let number = |tag| Some((NUMBER_MASK, tag));
        let (immediate, classes): (_, &[Class]) = match test {
            Test::Small => return self.require_smalls(&inst.args, exit),
            Test::Integer | Test::Number if self.body[inst.args[0]].is_small => return,
            Test::Atom => return self.asm.require_tag(term, ATOM_MASK, word::TAG_ATOM, exit),
            Test::Cons => return self.asm.require_tag(term, TAG_MASK, word::TAG_LIST, exit),
            Test::TupleOf(0) => {
                return self.asm.require(term, IntCC::Equal, word::EMPTY_TUPLE, exit);
            }
            Test::TupleOf(arity) => {
                return self.asm.require_header(
                    term,
                    word::header(Kind::Tuple, arity as usize),
                    exit,
                );
            }
            Test::Boolean => {
                let either = self.asm.and(term, !(word::TRUE ^ word::FALSE));
                return self.asm.require(either, IntCC::Equal, word::TRUE & word::FALSE, exit);
            }
            Test::List => (exactly(word::NIL), &[]),
            Test::Integer => (number(word::TAG_SMALL), &[Class::Integer]),
            Test::Number => (number(word::TAG_SMALL), &[Class::Integer, Class::Float]),
            Test::Float => (None, &[Class::Float]),
            Test::Tuple => (exactly(word::EMPTY_TUPLE), &[Class::Tuple]),
            Test::Map => (None, &[Class::Map]),
            Test::Bitstring | Test::Binary => (None, &[Class::Bitstring]),
            Test::Fun | Test::FunOf(_) => (None, &[Class::Fun]),
            Test::Record => (None, &[Class::Record]),
            Test::Pid => (number(word::TAG_PID), &[Class::External]),
            Test::Port => (number(word::TAG_PORT), &[Class::External]),
            Test::Reference => (None, &[Class::Reference, Class::External]),
        };
        let passed = self.asm.block(0);
        if let Some((mask, tag)) = immediate {
            let differs = self.asm.lacks_tag(term, mask, tag);
            self.asm.leave_unless(differs, passed, &[]);
        }
        if test == Test::List {
            self.asm.require_tag(term, TAG_MASK, word::TAG_LIST, exit);
        } else {
            let header = self.require_class(term, classes, exit);
            match test {
                Test::Binary => {
                    let bits = self.bit_len(term, header);
                    self.asm.require_tag(bits, 7, 0, exit);
                }
                Test::FunOf(arity) => {
                    let definition = self.asm.load(term, boxed(fun_closure::DEFINITION));
                    let (flags, at) = (ir::MemFlagsData::trusted(), raw::FUN_ARITY_OFFSET as i32);
                    let own = self.asm.b.ins().uload8(WORD, flags, definition, at);
                    self.asm.require(own, IntCC::Equal, arity.into(), exit);
                }
                Test::Reference | Test::Pid | Test::Port => {
                    if test == Test::Reference {
                        self.asm.require_tag(
                            header,
                            (1 << word::COUNT_SHIFT) - 1,
                            word::header(Kind::External, 0),
                            passed,
                        );
                    }
                    let code = self.asm.word(word::small(test.code() as isize));
                    self.slow_test(inst, Builtin::Is, &[term, code], exit);
                }
                _ => {}
            }
        }
        self.asm.jump(passed, &[]);
        self.asm.b.seal_block(passed);
        self.asm.b.switch_to_block(passed);
    }

    /// The header of a term of one of these classes. Any other goes to `exit`.
    pub(super) fn require_class(
        &mut self,
        term: ir::Value,
        classes: &[Class],
        exit: ir::Block,
    ) -> ir::Value {
        let kinds: Vec<_> = Kind::ALL
            .iter()
            .filter(|kind| kind.class().is_some_and(|class| classes.contains(&class)))
            .collect();
        if let [&kind] = kinds[..] {
            return self.asm.header_of(kind, term, exit);
        }
        // A kind has five bits, and a shift of 32 bits reads no more.
        let (header, set) =
            (self.asm.header(term, exit), kinds.iter().map(|&&kind| 1 << kind as u32).sum::<i64>());
        let (kind, set) = (
            self.asm.b.ins().ushr_imm_u(header, i64::from(KIND_SHIFT)),
            self.asm.b.ins().iconst(ir::types::I32, set),
        );
        let shifted = self.asm.b.ins().ushr(set, kind);
        let is_member = self.asm.and(shifted, 1);
        self.asm.leave_unless(is_member, exit, &[]);
        header
    }

    /// The length of a bitstring of any form.
    pub(super) fn bit_len(&mut self, bits: ir::Value, header: ir::Value) -> ir::Value {
        let is_view = self.asm.lacks_tag(
            header,
            (1 << word::COUNT_SHIFT) - 1,
            word::header(Kind::HeapBinary, 0),
        );
        let further = self.asm.add(bits, boxed(refc_binary::BITS) - boxed(heap_binary::BITS));
        let base = self.asm.b.ins().select(is_view, further, bits);
        self.asm.load(base, boxed(heap_binary::BITS))
    }

    fn compare(&mut self, inst: &Inst, comparison: Comparison, exit: ir::Block) {
        let [a, b] = self.args(inst);
        let (on_ints, on_floats) = match comparison {
            Comparison::ExactEq | Comparison::Eq => (IntCC::Equal, FloatCC::Equal),
            Comparison::ExactNe | Comparison::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
            Comparison::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
            Comparison::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Comparison::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Comparison::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        };
        let infos = [0, 1].map(|index| self.body[inst.args[index]]);
        if infos[0].ty == Type::Float {
            let holds = self.asm.b.ins().fcmp(on_floats, a, b);
            return self.asm.leave_unless(holds, exit, &[]);
        }
        let is_decisive =
            |&arg: &_| self.body.word(arg).is_some_and(|constant| comparison.is_by_word(constant));
        let smalls = infos.iter().filter(|info| info.is_small).count();
        if infos[0].ty == Type::Int
            || inst.args.iter().any(is_decisive)
            || smalls == 2
            || smalls == 1 && comparison.is_exact()
        {
            return self.asm.require_that(a, on_ints, b, exit);
        }
        let (slow, passed) = (self.asm.cold(0), self.asm.block(0));
        if comparison.is_equality() {
            let (equal, unequal) =
                if on_ints == IntCC::Equal { (passed, exit) } else { (exit, passed) };
            self.asm.require_that(a, IntCC::NotEqual, b, equal);
            // Exactly equal terms have one tag, and two that need no cell are equal only as words.
            let tags = if comparison.is_exact() {
                self.asm.b.ins().bor(a, b)
            } else {
                self.asm.b.ins().band(a, b)
            };
            let may_be_equal = self.asm.lacks_tag(tags, TAG_MASK, word::TAG_IMMEDIATE);
            self.asm.branch(may_be_equal, (slow, &[]), (unequal, &[]));
        } else {
            self.require_smalls(&inst.args, slow);
            let holds = self.asm.b.ins().icmp(on_ints, a, b);
            self.asm.branch(holds, (passed, &[]), (exit, &[]));
        }
        self.asm.b.seal_block(slow);
        self.asm.b.switch_to_block(slow);
        let slower = self.asm.cold(0);
        if !comparison.is_equality()
            && let Some([a, b]) = self.two_floats(inst, slower)
        {
            let holds = self.asm.b.ins().fcmp(on_floats, a, b);
            self.asm.branch(holds, (passed, &[]), (exit, &[]));
            self.asm.b.seal_block(slower);
            self.asm.b.switch_to_block(slower);
        }
        self.relate(inst, comparison, exit);
        self.asm.jump(passed, &[]);
        self.asm.b.seal_block(passed);
        self.asm.b.switch_to_block(passed);
    }
}
