//! The code for what the runtime asks of a function: safepoints, frames, allocation and literals.
//!
//! A function returns a term, or 0 if it failed or was exhausted. No value stays in a machine register
//! across any call. For terms and safepoints that is the reload rule; for the rest it spares the fast
//! path from saving registers that only a slow path needs.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value, types};
use cranelift_frontend::{FunctionBuilder, Variable};
use cranelift_jit::JITModule;
use cranelift_module::Module;
use runtime_c::{th_allocate, th_loop_head, th_module_constants, th_reserve_stack};
use term_abi::layout::literal_cache;
use term_abi::{FrameDescriptor, FrameOffsets, REGISTERS, Width};

use crate::module::{Names, signature};
use crate::programs::{Constant, Function};

pub(crate) const TARGET: Width = Width::W64;
pub(crate) const WORD: Type = types::I64;
const STATE: FrameOffsets = TARGET.frame_offsets();
/// Where a service writes its result: the last register, which is never live.
const RESULT: usize = STATE.x + bytes(REGISTERS - 1);

pub(crate) const fn bytes(words: usize) -> usize {
    words * TARGET.bytes()
}

pub(crate) struct Emitter<'a, 'f> {
    pub(crate) builder: &'a mut FunctionBuilder<'f>,
    jit: &'a mut JITModule,
    names: &'a Names,
    /// A copy of the pinned register, taken anew after each call.
    context: Variable,
}

impl<'a, 'f> Emitter<'a, 'f> {
    pub(crate) fn new(
        jit: &'a mut JITModule,
        builder: &'a mut FunctionBuilder<'f>,
        names: &'a Names,
    ) -> Self {
        let mut emitter = Emitter { context: builder.declare_var(WORD), builder, jit, names };
        emitter.fetch_context();
        emitter
    }

    /// A function's entry or a loop's head. The terms in `live` are reloaded; all others are stale.
    pub(crate) fn safepoint(&mut self, live: &[Variable]) {
        let wanted = self.field(STATE.collection_wanted);
        self.rarely(wanted, live, |it| {
            let live = it.word(live.len() as u64);
            it.service(th_loop_head as _, &[live]);
        });
    }

    /// Spills terms and raw values to a new frame. Nothing moves, and the terms in `kept` stay usable.
    pub(crate) fn push<const RAW: usize>(
        &mut self,
        terms: &[Variable],
        raw: [u64; RAW],
        kept: &[Variable],
    ) {
        let descriptor = FrameDescriptor { terms: terms.len() as u16, raw: RAW as u16 };
        let (top, limit) = (self.field(STATE.stack_top), self.field(STATE.stack_limit));
        let lowered = self.offset(top, -(bytes(descriptor.words()) as i64));
        let (frame, full) = (
            self.variable(lowered),
            self.builder.ins().icmp(IntCC::UnsignedLessThan, lowered, limit),
        );
        self.rarely(full, &[terms, kept].concat(), |it| {
            let words = it.word(descriptor.words() as u64);
            it.service(th_reserve_stack as _, &[words]);
            let top = it.field(STATE.stack_top);
            let lowered = it.offset(top, -(bytes(descriptor.words()) as i64));
            it.set(frame, lowered);
        });
        let mut words = vec![self.word(descriptor.to_word() as u64)];
        words.extend(terms.iter().map(|&term| self.get(term)));
        words.extend(raw.map(|value| self.word(value)));
        let frame = self.get(frame);
        self.fill(frame, &words);
        self.set_field(STATE.stack_top, frame);
    }

    /// The newest frame. Any call may move the stack, so this is good only until the next.
    pub(crate) fn frame(&mut self) -> Value {
        self.field(STATE.stack_top)
    }

    /// Reloads a slot. The raw ones follow the terms.
    pub(crate) fn slot(&mut self, frame: Value, index: usize) -> Value {
        self.load(frame, bytes(1 + index) as i32)
    }

    pub(crate) fn spill(&mut self, frame: Value, index: usize, value: Value) {
        self.store(frame, bytes(1 + index) as i32, value);
    }

    pub(crate) fn pop(&mut self, frame: Value, slots: usize) {
        let older = self.offset(frame, bytes(1 + slots) as i64);
        self.set_field(STATE.stack_top, older);
    }

    /// The address of `words` unwritten words. Nothing moves, and the terms in `kept` stay usable.
    pub(crate) fn allocate(&mut self, words: usize, kept: &[Variable]) -> Value {
        let (top, limit) = (self.field(STATE.heap_top), self.field(STATE.heap_limit));
        let end = self.offset(top, bytes(words) as i64);
        let (cell, full) =
            (self.variable(top), self.builder.ins().icmp(IntCC::UnsignedGreaterThan, end, limit));
        let bump = |it: &mut Self| it.set_field(STATE.heap_top, end);
        self.either(full, kept, bump, |it| {
            let words = it.word(words as u64);
            let start = it.service_with_result(th_allocate as _, words);
            it.set(cell, start);
        });
        self.get(cell)
    }

    /// One of the module's literals. Nothing moves, and the terms in `kept` stay usable.
    pub(crate) fn constant(&mut self, constant: Constant, kept: &[Variable]) -> Value {
        let cache = self.jit.declare_data_in_func(self.names.cache, self.builder.func);
        let cache = self.builder.ins().symbol_value(WORD, cache);
        let owner = self.offset(cache, bytes(literal_cache::OWNER) as i64);
        let owner = self.builder.ins().atomic_load(WORD, MemFlagsData::trusted(), owner);
        let (runtime, all) = (self.field(STATE.runtime_id), self.builder.declare_var(WORD));
        let foreign = self.builder.ins().icmp(IntCC::NotEqual, owner, runtime);
        let cached = |it: &mut Self| {
            let constants = it.load(cache, bytes(literal_cache::CONSTANTS) as i32);
            it.set(all, constants);
        };
        self.either(foreign, kept, cached, |it| {
            let constants = it.service_with_result(th_module_constants as _, cache);
            it.set(all, constants);
        });
        let all = self.get(all);
        self.load(all, bytes(constant as usize) as i32)
    }

    /// Calls a function, after which every term is stale but its result and those in slots.
    pub(crate) fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        let callee = self
            .jit
            .declare_func_in_func(self.names.functions[function as usize], self.builder.func);
        let call = self.builder.ins().call(callee, arguments);
        let result = self.builder.inst_results(call)[0];
        let failed = self.is(result, 0);
        self.leave_if(failed, |_| result);
        self.fetch_context();
        result
    }

    /// Fails with a literal as the payload. Whoever catches it cuts the stack.
    pub(crate) fn fail_if(&mut self, condition: Value, payload: Constant) {
        self.leave_if(condition, |it| {
            let payload = it.constant(payload, &[]);
            it.set_field(STATE.failure, payload);
            it.word(0)
        });
    }

    /// Returns `result` if `condition` holds, which is rare.
    fn leave_if(&mut self, condition: Value, result: impl FnOnce(&mut Self) -> Value) {
        let (leave, stay) = self.branch(condition);
        self.builder.set_cold_block(leave);
        self.builder.switch_to_block(leave);
        let result = result(self);
        self.ret(result);
        self.builder.switch_to_block(stay);
    }

    /// Calls a function of the C ABI on this process. An error is exhaustion, which has no payload.
    fn service(&mut self, function: *const (), arguments: &[Value]) {
        let arguments = [&[self.field(STATE.handle)], arguments].concat();
        let convention = self.jit.target_config().default_call_conv;
        let signature =
            self.builder.import_signature(signature(convention, arguments.len(), types::I32));
        let address = self.word(function.expose_provenance() as u64);
        let call = self.builder.ins().call_indirect(signature, address, &arguments);
        let status = self.builder.inst_results(call)[0];
        self.leave_if(status, |it| it.word(0));
        self.fetch_context();
    }

    fn service_with_result(&mut self, function: *const (), argument: Value) -> Value {
        let context = self.get(self.context);
        let out = self.offset(context, RESULT as i64);
        self.service(function, &[argument, out]);
        self.field(RESULT)
    }

    fn rarely(&mut self, condition: Value, terms: &[Variable], slow: impl FnOnce(&mut Self)) {
        self.either(condition, terms, |_| (), slow);
    }

    /// Runs `slow` if `condition` holds, with `terms` in the registers meanwhile, and otherwise `fast`.
    fn either(
        &mut self,
        condition: Value,
        terms: &[Variable],
        fast: impl FnOnce(&mut Self),
        slow: impl FnOnce(&mut Self),
    ) {
        let ((cold, hot), after) = (self.branch(condition), self.builder.create_block());
        self.builder.set_cold_block(cold);
        self.builder.switch_to_block(cold);
        for (index, &term) in terms.iter().enumerate() {
            let term = self.get(term);
            self.set_field(STATE.x + bytes(index), term);
        }
        slow(self);
        for (index, &term) in terms.iter().enumerate() {
            let reloaded = self.field(STATE.x + bytes(index));
            self.set(term, reloaded);
        }
        // The slow path may have ended in a block of its own.
        self.builder.set_cold_block(self.builder.current_block().expect("a block is open"));
        self.jump(after);
        self.builder.switch_to_block(hot);
        fast(self);
        self.jump(after);
        self.builder.switch_to_block(after);
    }

    /// Ends the block, and returns those that follow if `condition` holds and if it does not.
    pub(crate) fn branch(&mut self, condition: Value) -> (Block, Block) {
        let (yes, no) = (self.builder.create_block(), self.builder.create_block());
        self.builder.ins().brif(condition, yes, &[], no, &[]);
        (yes, no)
    }

    fn fetch_context(&mut self) {
        let context = self.builder.ins().get_pinned_reg(WORD);
        self.set(self.context, context);
    }

    fn field(&mut self, offset: usize) -> Value {
        let context = self.get(self.context);
        self.load(context, offset as i32)
    }

    fn set_field(&mut self, offset: usize, value: Value) {
        let context = self.get(self.context);
        self.store(context, offset as i32, value);
    }
}
