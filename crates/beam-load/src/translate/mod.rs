//! Translates one function to the form of `term-codegen`.
//!
//! Each register is a variable of the builder, so BEAM's frames and tests for room leave no trace. The
//! code is followed from its entry, label by label. A label becomes a block once for each nest of
//! handlers that it is reached in, which is nearly always one.

mod building;
mod builtins;
mod calls;
mod code;
mod data;
mod exceptions;
mod matching;
mod operands;
mod packing;
mod receive;
mod records;
mod segments;
mod tests;
mod trust;

use hashbrown::HashMap;
use runtime::Scope;
use term_codegen::{Block, Builder, Function, FunctionId, Type, Value};

use self::code::Code;
use self::exceptions::Nest;
use self::operands::Registers;
pub(crate) use self::trust::Trust;
use crate::beam::input::Operand;
use crate::beam::opcode::{Family, Opcode};
use crate::error::{Error, Result};
use crate::link::module::Module;
use crate::link::records::Records;
use crate::link::registry::Registry;

const BAD_OPERANDS: Error = Error::Damaged("an instruction has the wrong operands");
/// How many times over a function's instructions may be translated, for different handlers.
const MAX_COPIES: usize = 16;

/// What a function is translated with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a, 'h> {
    pub(crate) registry: &'a Registry,
    pub(crate) records: &'a Records,
    pub(crate) trust: Trust,
    pub(crate) module: &'a Module,
    /// Where constants are read and built.
    pub(crate) scope: &'a Scope<'h>,
}

struct Translator<'a, 'h> {
    cx: Context<'a, 'h>,
    b: Builder<'a>,
    code: &'a Code<'a>,
    /// The label that calls enter at.
    entry: u64,
    /// The index of the next instruction.
    next: usize,
    registers: Registers,
    /// The first is that of no handler.
    nests: Vec<Nest>,
    nest: usize,
    /// By label and nest.
    blocks: HashMap<(u64, usize), Block>,
    pending: Vec<(u64, usize, Block)>,
}

/// The function with this index in its module, as the body of `id`.
pub(crate) fn function(cx: Context<'_, '_>, index: usize, id: FunctionId) -> Result<Function> {
    let function = &cx.module.beam.functions[index];
    let code = Code::read(cx.module.beam.code(function)?)?;
    let mut it = Translator {
        cx,
        b: cx.registry.engine.builder(id)?,
        code: &code,
        entry: function.label,
        next: 0,
        registers: Registers::default(),
        nests: vec![Nest::OUTERMOST],
        nest: 0,
        blocks: HashMap::new(),
        pending: Vec::new(),
    };
    let (start, entry) = (it.b.block(&[]), it.block(function.label));
    it.b.jump(start, &[]);
    let mut budget = code.len().saturating_mul(MAX_COPIES);
    while let Some((label, nest, block)) = it.pending.pop() {
        it.b.switch_to(block);
        it.enter_nest(nest);
        let first = code.after(label)?;
        it.next = first;
        while !it.b.is_ended() {
            it.step()?;
        }
        let left = budget.checked_sub(it.next - first);
        budget = left.ok_or(Error::Damaged("a function's handlers do not nest"))?;
    }
    it.b.switch_to(start);
    it.initialise(function.arity);
    it.b.jump(entry, &[]);
    Ok(it.b.finish()?)
}

impl Translator<'_, '_> {
    fn step(&mut self) -> Result<()> {
        // The compiler writes nothing after a call that it knows will raise.
        let Some((opcode, operands, location)) = self.code.get(self.next) else {
            self.unreachable();
            return Ok(());
        };
        self.next += 1;
        self.b.set_location(location);
        match (opcode.family(), opcode, operands) {
            (_, Opcode::Label, &[Operand::Number(label)]) => self.jump(label),
            (Family::Nothing, ..) => {}
            (Family::Calls, ..) => self.calls(opcode, operands)?,
            (Family::Tests, ..) => self.tests(opcode, operands)?,
            (Family::Data, ..) => self.data(opcode, operands)?,
            (Family::Exceptions, ..) => self.exceptions(opcode, operands)?,
            (Family::Receive, ..) => self.receive(opcode, operands)?,
            (Family::Matching, ..) => self.matching(opcode, operands)?,
            (Family::Building, ..) => self.building(opcode, operands)?,
            (Family::Parts, ..) => return Err(Error::Damaged("a segment is of no bitstring")),
            (Family::Records, ..) => self.records(opcode, operands)?,
        }
        Ok(())
    }

    /// The block of a label, in the current nest of handlers.
    fn block(&mut self, label: u64) -> Block {
        *self.blocks.entry((label, self.nest)).or_insert_with(|| {
            let block = self.b.block(&[]);
            self.pending.push((label, self.nest, block));
            block
        })
    }

    /// Where an operation goes if it fails. With no label it raises.
    fn fail(&mut self, label: u64) -> Option<Block> {
        (label != 0).then(|| self.block(label))
    }

    fn jump(&mut self, label: u64) {
        let block = self.block(label);
        self.b.jump(block, &[]);
    }

    /// Ends a block that no run gets to the end of.
    fn unreachable(&mut self) {
        let nil = self.b.nil();
        self.b.ret(nil);
    }

    /// A new block, which `write` fills and ends. The code at hand goes on afterwards.
    fn aside(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let (block, rest) = (self.b.block(&[]), self.b.block(&[]));
        self.b.jump(rest, &[]);
        self.b.switch_to(block);
        write(self)?;
        self.b.switch_to(rest);
        Ok(block)
    }

    /// The value of `first`, or that of `second` if `first` leaves for the block that it is given.
    fn either(
        &mut self,
        first: impl FnOnce(&mut Self, Block) -> Result<Value>,
        second: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let (otherwise, done) = (self.b.block(&[]), self.b.block(&[Type::Term]));
        let value = first(self, otherwise)?;
        self.b.jump(done, &[value]);
        self.b.switch_to(otherwise);
        let value = second(self)?;
        if !self.b.is_ended() {
            self.b.jump(done, &[value]);
        }
        self.b.switch_to(done);
        Ok(self.b.block_param(done, 0))
    }
}
