//! Short forms over Cranelift's builder, for functions and stubs alike.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    Block, BlockArg, FuncRef, Inst, InstBuilder, InstructionData, MemFlagsData, Opcode, SigRef,
    Signature, Value,
};
use cranelift_frontend::FunctionBuilder;
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use term_abi::word::{self, BYTES};
use term_abi::{Kind, Word};

use super::convention::{self, DIRECT_ARGS, EVENT, Event, FUEL, HEAP_TOP, STACK_TOP, WORD, X};

/// What goes into each call and comes back from it.
#[derive(Clone, Copy)]
pub(super) struct State {
    pub(super) fuel: Value,
    pub(super) heap: Value,
    pub(super) stack: Value,
}

pub(super) struct Asm<'a> {
    pub(super) b: FunctionBuilder<'a>,
    pub(super) module: &'a mut JITModule,
    pub(super) signatures: Vec<(Signature, SigRef)>,
    /// A copy of the pinned register, and the block that has it. A call drops it.
    pub(super) registers: Option<(Option<Block>, Value)>,
}

fn block_args(values: &[Value]) -> smallvec::SmallVec<[BlockArg; 6]> {
    values.iter().map(|&value| value.into()).collect()
}

/// The offset of a word of a boxed cell from its term.
pub(super) fn boxed(index: usize) -> isize {
    (index * BYTES) as isize - word::TAG_BOXED as isize
}

impl Asm<'_> {
    pub(super) fn word(&mut self, word: Word) -> Value {
        self.b.ins().iconst(WORD, word as i64)
    }

    pub(super) fn constant(&self, value: Value) -> Option<i64> {
        match self.b.func.dfg.insts[self.b.func.dfg.value_def(value).inst()?] {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits()),
            _ => None,
        }
    }

    pub(super) fn add(&mut self, value: Value, addend: isize) -> Value {
        match self.constant(value) {
            _ if addend == 0 => value,
            Some(constant) => self.word((constant as Word).wrapping_add_signed(addend)),
            None => self.b.ins().iadd_imm_s(value, addend as i64),
        }
    }

    pub(super) fn and(&mut self, value: Value, mask: Word) -> Value {
        if mask == Word::MAX { value } else { self.b.ins().band_imm_s(value, mask as i64) }
    }

    pub(super) fn is(&mut self, value: Value, condition: IntCC, word: Word) -> Value {
        self.b.ins().icmp_imm_s(condition, value, word as i64)
    }

    pub(super) fn load(&mut self, address: Value, offset: isize) -> Value {
        self.b.ins().load(WORD, MemFlagsData::trusted(), address, offset as i32)
    }

    pub(super) fn store(&mut self, address: Value, offset: isize, value: Value) {
        self.b.ins().store(MemFlagsData::trusted(), value, address, offset as i32);
    }

    fn registers(&mut self) -> Value {
        let block = self.b.current_block();
        let copy = self.registers.filter(|copy| copy.0 == block).map(|copy| copy.1);
        self.registers.insert((block, copy.unwrap_or_else(|| self.b.ins().get_pinned_reg(WORD)))).1
    }

    /// A field of the registers.
    pub(super) fn get(&mut self, offset: usize) -> Value {
        let registers = self.registers();
        self.load(registers, offset as isize)
    }

    pub(super) fn set(&mut self, offset: usize, value: Value) {
        let registers = self.registers();
        self.store(registers, offset as isize, value);
    }

    pub(super) fn set_word(&mut self, offset: usize, word: Word) {
        let value = self.word(word);
        self.set(offset, value);
    }

    pub(super) fn set_all(&mut self, offset: usize, values: &[Value]) {
        values
            .iter()
            .enumerate()
            .for_each(|(index, &value)| self.set(offset + index * BYTES, value));
    }

    pub(super) fn get_state(&mut self) -> State {
        State { fuel: self.get(FUEL), heap: self.get(HEAP_TOP), stack: self.get(STACK_TOP) }
    }

    pub(super) fn set_state(&mut self, state: State) {
        [(FUEL, state.fuel), (HEAP_TOP, state.heap), (STACK_TOP, state.stack)]
            .into_iter()
            .for_each(|(offset, value)| self.set(offset, value));
    }

    pub(super) fn block(&mut self, params: usize) -> Block {
        let block = self.b.create_block();
        (0..params).for_each(|_| _ = self.b.append_block_param(block, WORD));
        block
    }

    pub(super) fn cold(&mut self, params: usize) -> Block {
        let block = self.block(params);
        self.b.set_cold_block(block);
        block
    }

    /// Makes a block the current one, and gives its first parameters.
    pub(super) fn enter<const N: usize>(&mut self, block: Block) -> [Value; N] {
        self.b.switch_to_block(block);
        std::array::from_fn(|index| self.b.block_params(block)[index])
    }

    pub(super) fn jump(&mut self, block: Block, args: &[Value]) {
        self.b.ins().jump(block, &block_args(args));
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        yes: (Block, &[Value]),
        no: (Block, &[Value]),
    ) {
        self.b.ins().brif(condition, yes.0, &block_args(yes.1), no.0, &block_args(no.1));
    }

    /// A block to go on in, which is cold if this one is.
    fn sequel(&mut self) -> Block {
        let is_cold = self.b.current_block().is_some_and(|block| self.b.func.layout.is_cold(block));
        if is_cold { self.cold(0) } else { self.block(0) }
    }

    /// Goes to `block` if `condition` is not 0, and else goes on.
    pub(super) fn leave_if(&mut self, condition: Value, block: Block, args: &[Value]) {
        let next = self.sequel();
        self.branch(condition, (block, args), (next, &[]));
        self.b.seal_block(next);
        self.b.switch_to_block(next);
    }

    pub(super) fn leave_unless(&mut self, condition: Value, block: Block, args: &[Value]) {
        let next = self.sequel();
        self.branch(condition, (next, &[]), (block, args));
        self.b.seal_block(next);
        self.b.switch_to_block(next);
    }

    /// Goes to `block` unless the value stands in this relation to the word.
    pub(super) fn require(&mut self, value: Value, condition: IntCC, word: Word, block: Block) {
        if condition == IntCC::UnsignedLessThan
            && self.constant(value).is_some_and(|constant| (constant as Word) < word)
        {
            return;
        }
        let holds = self.is(value, condition, word);
        self.leave_unless(holds, block, &[]);
    }

    pub(super) fn require_that(&mut self, a: Value, condition: IntCC, b: Value, block: Block) {
        let holds = self.b.ins().icmp(condition, a, b);
        self.leave_unless(holds, block, &[]);
    }

    /// Not 0 unless the bits of `mask`, which are the lowest, are `tag`.
    pub(super) fn lacks_tag(&mut self, value: Value, mask: Word, tag: Word) -> Value {
        let untagged = self.add(value, -(tag as isize));
        self.and(untagged, mask)
    }

    pub(super) fn require_tag(&mut self, value: Value, mask: Word, tag: Word, block: Block) {
        let differs = self.lacks_tag(value, mask, tag);
        self.leave_if(differs, block, &[]);
    }

    /// The header of a term that is boxed. Any other goes to `block`.
    pub(super) fn header(&mut self, term: Value, block: Block) -> Value {
        self.require_tag(term, word::TAG_MASK, word::TAG_BOXED, block);
        self.load(term, boxed(0))
    }

    /// The header of a term of this kind. Any other goes to `block`.
    pub(super) fn header_of(&mut self, kind: Kind, term: Value, block: Block) -> Value {
        let header = self.header(term, block);
        self.require_tag(header, (1 << word::COUNT_SHIFT) - 1, word::header(kind, 0), block);
        header
    }

    pub(super) fn require_header(&mut self, term: Value, header: Word, block: Block) {
        let found = self.header(term, block);
        self.require(found, IntCC::Equal, header, block);
    }

    pub(super) fn count(&mut self, header: Value) -> Value {
        self.b.ins().ushr_imm_u(header, i64::from(word::COUNT_SHIFT))
    }

    pub(super) fn tag(&mut self, integer: Value) -> Value {
        let shifted = self.b.ins().ishl_imm_u(integer, i64::from(word::NUMBER_SHIFT));
        self.add(shifted, word::TAG_SMALL as isize)
    }

    pub(super) fn untag(&mut self, small: Value) -> Value {
        match self.constant(small) {
            Some(constant) => self.word((constant >> word::NUMBER_SHIFT) as Word),
            None => self.b.ins().sshr_imm_u(small, i64::from(word::NUMBER_SHIFT)),
        }
    }

    /// The address of the word with this index from `base`.
    pub(super) fn index(&mut self, base: Value, index: Value) -> Value {
        if let Some(index) = self.constant(index) {
            return self.add(base, (index as isize).wrapping_mul(BYTES as isize));
        }
        let offset = self.b.ins().ishl_imm_u(index, i64::from(BYTES.ilog2()));
        self.b.ins().iadd(base, offset)
    }

    pub(super) fn signature(&mut self, signature: Signature) -> SigRef {
        self.signatures.iter().find(|pair| pair.0 == signature).map(|pair| pair.1).unwrap_or_else(
            || {
                let reference = self.b.import_signature(signature.clone());
                self.signatures.push((signature, reference));
                reference
            },
        )
    }

    pub(super) fn import(&mut self, function: FuncId) -> FuncRef {
        self.module.declare_func_in_func(function, self.b.func)
    }

    /// Calls a Rust function that takes the machine and `args`, and gives a word.
    pub(super) fn call_rust(&mut self, function: Value, args: &[Value]) -> Value {
        let signature = self.signature(convention::signature(
            self.module.isa().default_call_conv(),
            1 + args.len(),
            1,
        ));
        let args = [&[self.get(convention::MACHINE)], args].concat();
        let call = self.b.ins().call_indirect(signature, function, &args);
        self.registers = None;
        self.b.inst_results(call)[0]
    }

    /// The parameters of a function's first block: its state and its direct arguments.
    pub(super) fn begin(&mut self) -> (State, [Value; DIRECT_ARGS]) {
        let block = self.block(3 + DIRECT_ARGS);
        self.b.seal_block(block);
        let [first, fuel, heap, stack, second, third] = self.enter(block);
        (State { fuel, heap, stack }, [first, second, third])
    }

    /// What to call a function with. Only the direct arguments count.
    pub(super) fn pass(state: State, args: &[Value]) -> Vec<Value> {
        let first =
            [args.first().copied().unwrap_or(state.fuel), state.fuel, state.heap, state.stack];
        first.into_iter().chain(args.iter().copied().take(DIRECT_ARGS).skip(1)).collect()
    }

    pub(super) fn results(&self, call: Inst) -> (Value, State) {
        let results = self.b.inst_results(call);
        (results[0], State { stack: results[1], heap: results[2], fuel: results[3] })
    }

    pub(super) fn ret(&mut self, result: Value, state: State) {
        self.b.ins().return_(&[result, state.stack, state.heap, state.fuel]);
    }

    /// Returns 0. The state is in the registers already, and the caller uses only the top of its frame.
    pub(super) fn unwind(&mut self, state: State) {
        let zero = self.word(0);
        self.ret(zero, state);
    }

    /// [`unwind`](Self::unwind) with only the top of the stack. The rest is new, so that no live value is
    /// drawn to a register for its sake.
    pub(super) fn leave(&mut self, stack: Value) {
        let [fuel, heap] = [0; 2].map(|word| self.word(word));
        self.unwind(State { fuel, heap, stack });
    }

    /// Leaves for the driver with no frame, and with these terms for the first registers.
    pub(super) fn hand_over(&mut self, event: Event, state: State, terms: &[Value]) {
        self.set_all(X, terms);
        self.set_word(EVENT, event as Word);
        self.set_state(state);
        self.unwind(state);
    }
}
