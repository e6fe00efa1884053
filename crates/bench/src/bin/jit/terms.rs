//! The code for words, control flow and terms. Every type is checked, as BEAM checks it. This compiler
//! has no big integers: an overflow fails with `system_limit`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::Variable;
use term_abi::layout::{cons, tuple};
use term_abi::{Kind, word};

use crate::emit::{Emitter, TARGET, WORD, bytes};
use crate::programs::Constant;

pub(crate) const NIL: u64 = word::NIL as u64;

pub(crate) fn small(value: i64) -> u64 {
    TARGET.small(value).expect("the constant is small")
}

fn tuple_header(arity: usize) -> u64 {
    TARGET.header(Kind::Tuple, arity as u64).expect("the arity fits")
}

impl Emitter<'_, '_> {
    pub(crate) fn word(&mut self, word: u64) -> Value {
        self.builder.ins().iconst(WORD, word as i64)
    }

    pub(crate) fn variable(&mut self, value: Value) -> Variable {
        let variable = self.builder.declare_var(WORD);
        self.set(variable, value);
        variable
    }

    pub(crate) fn get(&mut self, variable: Variable) -> Value {
        self.builder.use_var(variable)
    }

    pub(crate) fn set(&mut self, variable: Variable, value: Value) {
        self.builder.def_var(variable, value);
    }

    pub(crate) fn offset(&mut self, value: Value, by: i64) -> Value {
        self.builder.ins().iadd_imm_s(value, by)
    }

    pub(crate) fn load(&mut self, base: Value, offset: i32) -> Value {
        self.builder.ins().load(WORD, MemFlagsData::trusted(), base, offset)
    }

    pub(crate) fn store(&mut self, base: Value, offset: i32, value: Value) {
        self.builder.ins().store(MemFlagsData::trusted(), value, base, offset);
    }

    pub(crate) fn fill(&mut self, start: Value, words: &[Value]) {
        for (index, &word) in words.iter().enumerate() {
            self.store(start, bytes(index) as i32, word);
        }
    }

    pub(crate) fn is(&mut self, value: Value, word: u64) -> Value {
        self.builder.ins().icmp_imm_s(IntCC::Equal, value, word as i64)
    }

    pub(crate) fn jump(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
    }

    pub(crate) fn ret(&mut self, result: Value) {
        self.builder.ins().return_(&[result]);
    }

    /// A clause, which must end in a return or a jump. What follows is the next clause.
    pub(crate) fn when(&mut self, condition: Value, clause: impl FnOnce(&mut Self)) {
        let (yes, no) = self.branch(condition);
        self.builder.switch_to_block(yes);
        clause(self);
        self.builder.switch_to_block(no);
    }

    /// Starts a loop, at whose head `live` is all that survives. Jump to the result to go round.
    pub(crate) fn loop_head(&mut self, live: &[Variable]) -> Block {
        let head = self.builder.create_block();
        self.jump(head);
        self.builder.switch_to_block(head);
        self.safepoint(live);
        head
    }

    /// The terms in `kept` stay usable.
    pub(crate) fn tuple(&mut self, elements: &[Variable], kept: &[Variable]) -> Value {
        let cell = self.allocate(tuple::ELEMENTS + elements.len(), &[elements, kept].concat());
        let mut words = vec![self.word(tuple_header(elements.len()))];
        words.extend(elements.iter().map(|&element| self.get(element)));
        self.fill(cell, &words);
        self.offset(cell, word::TAG_BOXED as i64)
    }

    /// Puts `head` in front of the list in a variable. The terms in `kept` stay usable.
    pub(crate) fn prepend(&mut self, head: Variable, list: Variable, kept: &[Variable]) {
        let cell = self.allocate(cons::WORDS, &[&[head, list], kept].concat());
        let words = [head, list].map(|term| self.get(term));
        self.fill(cell, &words);
        let longer = self.offset(cell, word::TAG_LIST as i64);
        self.set(list, longer);
    }

    pub(crate) fn match_tuple<const ARITY: usize>(&mut self, term: Value) -> [Value; ARITY] {
        let cell = self.untag(term, word::TAG_BOXED, word::TAG_MASK);
        let header = self.load(cell, 0);
        let other =
            self.builder.ins().icmp_imm_s(IntCC::NotEqual, header, tuple_header(ARITY) as i64);
        self.fail_if(other, Constant::Badarg);
        std::array::from_fn(|index| self.load(cell, bytes(tuple::ELEMENTS + index) as i32))
    }

    /// Takes the head off the list in a variable.
    pub(crate) fn take_head(&mut self, list: Variable) -> Variable {
        let term = self.get(list);
        let cell = self.untag(term, word::TAG_LIST, word::TAG_MASK);
        let [head, tail] = [cons::HEAD, cons::TAIL].map(|slot| self.load(cell, bytes(slot) as i32));
        self.set(list, tail);
        self.variable(head)
    }

    /// The value of a small integer.
    pub(crate) fn integer(&mut self, term: Value) -> Value {
        self.untag(term, word::TAG_SMALL, word::TAG_SMALL);
        self.builder.ins().sshr_imm_u(term, i64::from(word::NUMBER_SHIFT))
    }

    /// The small integer with a value that is known to fit.
    pub(crate) fn tag(&mut self, value: Value) -> Value {
        let shifted = self.builder.ins().ishl_imm_u(value, i64::from(word::NUMBER_SHIFT));
        self.offset(shifted, word::TAG_SMALL as i64)
    }

    pub(crate) fn add(&mut self, left: Value, right: Value) -> Value {
        self.untag(left, word::TAG_SMALL, word::TAG_SMALL);
        let right = self.untag(right, word::TAG_SMALL, word::TAG_SMALL);
        let sum = self.builder.ins().sadd_overflow(left, right);
        self.checked(sum)
    }

    pub(crate) fn add_constant(&mut self, term: Value, constant: i64) -> Value {
        self.untag(term, word::TAG_SMALL, word::TAG_SMALL);
        let constant = self.word((constant << word::NUMBER_SHIFT) as u64);
        let sum = self.builder.ins().sadd_overflow(term, constant);
        self.checked(sum)
    }

    pub(crate) fn multiply(&mut self, left: Value, right: Value) -> Value {
        let (left, right) =
            (self.integer(left), self.untag(right, word::TAG_SMALL, word::TAG_SMALL));
        let product = self.builder.ins().smul_overflow(left, right);
        let product = self.checked(product);
        self.offset(product, word::TAG_SMALL as i64)
    }

    /// `1 bsl Exponent`, for an exponent that is no term.
    pub(crate) fn power_of_two(&mut self, exponent: Value) -> Value {
        let most = i64::from(TARGET.max_small().ilog2());
        let too_large = self.builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, exponent, most);
        self.fail_if(too_large, Constant::SystemLimit);
        let one = self.word(1);
        let power = self.builder.ins().ishl(one, exponent);
        self.tag(power)
    }

    fn checked(&mut self, (result, overflow): (Value, Value)) -> Value {
        self.fail_if(overflow, Constant::SystemLimit);
        result
    }

    /// A term less its tag, which must be this one.
    fn untag(&mut self, term: Value, tag: usize, mask: usize) -> Value {
        let untagged = self.offset(term, -(tag as i64));
        let wrong = self.builder.ins().band_imm_u(untagged, mask as i64);
        self.fail_if(wrong, Constant::Badarg);
        untagged
    }
}
