//! Writes one lowered function: its entry, its blocks and the ways out that they share.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, JumpTableData, MemFlagsData, types};
use cranelift_frontend::Variable;
use term_abi::word::{self, BYTES};
use term_abi::{Kind, Word};

use super::asm::{Asm, State};
use super::backend::Names;
use super::convention::{
    CALLEE, CAUGHT, COUNT, DIRECT_ARGS, Event, FUEL, NESTING_LIMIT, RESUME, STACK_TOP, WORD, X,
};
use crate::engine::entry::{Entry, Point};
use crate::engine::table::Table;
use crate::form::liveness::Order;
use crate::form::op::Op;
use crate::form::{Body, Edge, Inst, Type, Value};

/// The blocks by which a function leaves for the driver. Each is made when it is first needed.
#[derive(Default)]
pub(super) struct Exits {
    /// After a host function has halted. It takes the top of the stack.
    pub(super) halted: Option<ir::Block>,
    /// After a callee has returned 0. It takes the resume point and the top of its frame.
    pub(super) unwinding: Option<ir::Block>,
    /// At the safepoint of a return. It takes the result and the state.
    pub(super) returning: Option<ir::Block>,
}

pub(super) struct Writer<'w, 'a> {
    pub(super) asm: &'w mut Asm<'a>,
    pub(super) names: &'w Names,
    pub(super) functions: &'w Table<Entry>,
    pub(super) body: &'w Body,
    pub(super) points: &'w [Point],
    pub(super) blocks: Vec<ir::Block>,
    /// By value: the variable of one that is reloaded, and else what it is.
    variables: Vec<Option<Variable>>,
    values: Vec<Option<ir::Value>>,
    pub(super) fuel: Variable,
    pub(super) heap: Variable,
    pub(super) stack: Variable,
    /// The words that the last constructors took: their address, and how many are used.
    pub(super) room: Option<(ir::Value, usize)>,
    /// By number, the blocks that the driver can resume at.
    pub(super) resumes: Vec<Option<ir::Block>>,

    pub(super) exits: Exits,
}

pub(super) fn machine_type(ty: Type) -> ir::Type {
    if ty == Type::Float { types::F64 } else { WORD }
}

pub(super) fn write(
    asm: &mut Asm<'_>,
    names: &Names,
    functions: &Table<Entry>,
    body: &Body,
    points: &[Point],
) {
    let (mut state, args) = asm.begin();
    state.fuel = asm.add(state.fuel, -isize::from(body.polls));
    let mut variables = vec![None; body.values.len()];
    let reloads = body
        .insts()
        .filter(|inst| matches!(inst.op, Op::Reload(_) | Op::Blank))
        .filter_map(|inst| inst.result);
    for value in reloads.chain(body.sites.iter().flat_map(|site| &site.reloads).map(|pair| pair.0))
    {
        variables[value.index()]
            .get_or_insert_with(|| asm.b.declare_var(machine_type(body[value].ty)));
    }
    let blocks = body.blocks.iter().map(|data| {
        let block = asm.block(0);
        data.params
            .iter()
            .for_each(|&param| _ = asm.b.append_block_param(block, machine_type(body[param].ty)));
        block
    });
    let (blocks, values, resumes) =
        (blocks.collect(), vec![None; body.values.len()], vec![None; 2 * points.len()]);
    let [fuel, heap, stack] = [(); 3].map(|()| asm.b.declare_var(WORD));
    let (room, exits) = (None, Exits::default());
    let mut writer = Writer {
        asm,
        names,
        functions,
        body,
        points,
        blocks,
        variables,
        values,
        fuel,
        heap,
        stack,
        room,
        resumes,
        exits,
    };
    let refused = writer.entry(state, args);
    for block in Order::of(body).blocks {
        writer.asm.b.switch_to_block(writer.blocks[block.index()]);
        let params = writer.asm.b.block_params(writer.blocks[block.index()]).to_vec();
        body[block]
            .params
            .iter()
            .zip(params)
            .for_each(|(&param, value)| writer.define(param, value));
        body[block].insts.iter().for_each(|inst| writer.inst(inst));
    }
    refused.into_iter().for_each(|block| writer.refused(block, state, args));
    writer.write_exits();
}

impl Writer<'_, '_> {
    /// The safepoint and the test for room, which a resumption fails too. Gives the block for failing.
    fn entry(&mut self, state: State, args: [ir::Value; DIRECT_ARGS]) -> Option<ir::Block> {
        let refused = self.body.polls.then(|| self.asm.cold(0));
        if let Some(refused) = refused {
            self.asm.require(state.fuel, IntCC::SignedGreaterThanOrEqual, 0, refused);
            if !self.body.sites.is_empty() {
                let lowest =
                    self.asm.add(state.stack, -((self.body.stack_words() * BYTES) as isize));
                let limit = self.asm.get(NESTING_LIMIT);
                self.asm.require_that(lowest, IntCC::UnsignedGreaterThanOrEqual, limit, refused);
            }
        }
        self.set_state(state);
        let param = |index: usize| {
            args.get(index).copied().unwrap_or_else(|| self.asm.get(X + index * BYTES))
        };
        let params: Vec<_> = (0..self.body.arity()).map(param).collect();
        self.asm.jump(self.blocks[0], &params);
        refused
    }

    fn refused(&mut self, block: ir::Block, state: State, args: [ir::Value; DIRECT_ARGS]) {
        self.asm.b.switch_to_block(block);
        if let Some(&first) = self.resumes.iter().flatten().next() {
            let call = self.asm.cold(0);
            self.asm.require(state.fuel, IntCC::Equal, (RESUME - 1) as Word, call);
            let fuel = self.asm.get(FUEL);
            self.set_state(State { fuel, ..state });
            if self.resumes.iter().flatten().count() == 1 {
                self.asm.jump(first, &[]);
            } else {
                let mut to =
                    |block: Option<_>| self.asm.b.func.dfg.block_call(block.unwrap_or(first), &[]);
                let targets: Vec<_> = self.resumes.iter().copied().map(&mut to).collect();
                let (table, number) = (JumpTableData::new(to(None), &targets), self.asm.get(COUNT));
                let (table, number) = (
                    self.asm.b.create_jump_table(table),
                    self.asm.b.ins().ireduce(types::I32, number),
                );
                self.asm.b.ins().br_table(number, table);
            }
            self.asm.b.switch_to_block(call);
        }
        self.asm.set_word(CALLEE, self.body.id.0 as Word);
        let fuel = self.asm.add(state.fuel, 1);
        self.asm.hand_over(
            Event::Call,
            State { fuel, ..state },
            &args[..self.body.arity().min(DIRECT_ARGS)],
        );
    }

    fn write_exits(&mut self) {
        if let Some(block) = self.exits.halted {
            let [stack] = self.asm.enter(block);
            self.asm.set(STACK_TOP, stack);
            self.asm.leave(stack);
        }
        if let Some(block) = self.exits.unwinding {
            let [point, top] = self.asm.enter(block);
            let fields =
                [std::mem::offset_of!(Point, descriptor), std::mem::offset_of!(Point, frame_bytes)];
            let [descriptor, bytes] = fields.map(|offset| self.asm.load(point, offset as isize));
            let stack = self.asm.b.ins().iadd(top, bytes);
            self.asm.store(top, 0, descriptor);
            self.asm.store(stack, -((self.body.raw_words() * BYTES) as isize), point);
            self.asm.leave(stack);
        }
        if let Some(block) = self.exits.returning {
            let [result, fuel, heap, stack] = self.asm.enter(block);
            self.asm.hand_over(Event::Return, State { fuel, heap, stack }, &[result]);
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let result = match inst.op {
            Op::Tuple => self.construct(inst, Some(Kind::Tuple), None),
            Op::Map => self.construct(inst, Some(Kind::Map), None),
            Op::Cons => self.construct(inst, None, None),
            Op::BoxFloat => self.construct(inst, Some(Kind::Float), None),
            Op::Closure(number) => self.construct(inst, Some(Kind::FunClosure), Some(number)),
            Op::Record(number) => self.construct(inst, Some(Kind::NativeRecord), Some(number)),
            Op::Head | Op::Tail | Op::Field(_) | Op::AssumeSmall | Op::Address | Op::Load(_) => {
                self.read(inst)
            }
            Op::Int(_) | Op::Float(_) | Op::ToInt | Op::FromInt | Op::ToFloat => self.number(inst),
            Op::Builtin(builtin) => self.builtin(inst, builtin),
            Op::Leaf(function) => self.leaf(inst, function),
            Op::Call(_) | Op::CallFun => self.call(inst),
            Op::Caught(part) => self.asm.get(CAUGHT + usize::from(part) * BYTES),
            Op::Blank => self.asm.word(word::NIL),
            Op::Owned => {
                let ([flag, source, result], yes) = (self.args(inst), self.asm.word(word::TRUE));
                let is_same = self.asm.b.ins().icmp(IntCC::Equal, source, result);
                self.asm.b.ins().select(is_same, flag, yes)
            }
            Op::Reload(slot) => {
                return inst.result.into_iter().for_each(|value| self.reload(value, slot));
            }
            Op::Spill(slot) => return self.spill(inst.args[0], slot),
            Op::Test(_)
            | Op::TestRecord(_)
            | Op::Compare(_)
            | Op::Switch(_)
            | Op::SwitchArity(_) => return self.condition(inst),
            _ => return self.control(inst),
        };
        inst.result.into_iter().for_each(|value| self.define(value, result));
    }

    pub(super) fn value(&mut self, value: Value) -> ir::Value {
        match (self.body[value].constant, self.variables[value.index()]) {
            (Some(bits), _) if self.body[value].ty == Type::Float => {
                self.asm.b.ins().f64const(f64::from_bits(bits))
            }
            (Some(bits), _) => self.asm.word(bits as Word),
            (_, Some(variable)) => self.asm.b.use_var(variable),
            _ => self.values[value.index()].expect("a value is defined before its uses"),
        }
    }

    pub(super) fn all(&mut self, values: &[Value]) -> Vec<ir::Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub(super) fn args<const N: usize>(&mut self, inst: &Inst) -> [ir::Value; N] {
        std::array::from_fn(|index| self.value(inst.args[index]))
    }

    fn define(&mut self, value: Value, content: ir::Value) {
        match self.variables[value.index()] {
            Some(variable) => self.asm.b.def_var(variable, content),
            None => self.values[value.index()] = Some(content),
        }
    }

    pub(super) fn state(&mut self) -> State {
        let [fuel, heap, stack] =
            [self.fuel, self.heap, self.stack].map(|variable| self.asm.b.use_var(variable));
        State { fuel, heap, stack }
    }

    pub(super) fn set_state(&mut self, state: State) {
        let pairs = [(self.fuel, state.fuel), (self.heap, state.heap), (self.stack, state.stack)];
        pairs.into_iter().for_each(|(variable, value)| self.asm.b.def_var(variable, value));
    }

    /// A block with no parameters that takes the edge.
    pub(super) fn edge(&mut self, edge: &Edge) -> ir::Block {
        if edge.args.is_empty() {
            return self.blocks[edge.block.index()];
        }
        let (between, next, args) = (self.asm.block(0), self.asm.block(0), self.all(&edge.args));
        self.asm.jump(next, &[]);
        self.asm.b.switch_to_block(between);
        self.asm.jump(self.blocks[edge.block.index()], &args);
        self.asm.b.switch_to_block(next);
        between
    }

    fn slot_offset(&self, ty: Type, slot: u32) -> i32 {
        -((self.body.depth(ty, slot) * BYTES) as i32)
    }

    pub(super) fn spill(&mut self, value: Value, slot: u32) {
        let (content, stack, offset) = (
            self.value(value),
            self.asm.b.use_var(self.stack),
            self.slot_offset(self.body[value].ty, slot),
        );
        self.asm.store(stack, offset as isize, content);
    }

    pub(super) fn reload(&mut self, value: Value, slot: u32) {
        let (ty, stack) = (self.body[value].ty, self.asm.b.use_var(self.stack));
        let offset = self.slot_offset(ty, slot);
        let content =
            self.asm.b.ins().load(machine_type(ty), MemFlagsData::trusted(), stack, offset);
        self.define(value, content);
    }
}
