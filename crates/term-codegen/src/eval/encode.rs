//! Encodes a lowered function: its registers, its blocks and its plain instructions.

use std::sync::atomic::AtomicUsize;

use term_abi::layout::cons;
use term_abi::{FrameDescriptor, Kind, Word, word};

use super::assembler::{Assembler, Label, emit};
use crate::engine::Engine;
use crate::engine::entry::{Code, Point, address};
use crate::error::Flaw;
use crate::form::liveness::Order;
use crate::form::op::Op;
use crate::form::{Block, Body, FunctionId, Inst, Type, Value, WIDE};

/// How a resume point is gone on from.
#[derive(Clone, Copy, Default)]
pub(super) struct Ways {
    pub(super) resume: Option<Label>,
    pub(super) handler: Option<Label>,
    pub(super) result: u16,
    pub(super) call: Option<(FunctionId, u32)>,
}

pub(super) struct Encoder<'a> {
    pub(super) engine: &'a Engine,
    pub(super) body: &'a Body,
    pub(super) out: Assembler,
    pub(super) ways: Vec<Ways>,
    /// The block that comes after this one.
    pub(super) next: Option<Block>,
    /// By value, once it has one.
    registers: Vec<Option<usize>>,
    /// A wide register that holds nothing between instructions. It lies above all arguments of calls.
    pub(super) scratch: u16,
    /// The first register that this block has not used.
    free: usize,
    most: usize,
}

pub(crate) fn encode(engine: &Engine, body: &Body) -> Result<Code, Flaw> {
    let calls = body.insts().filter(|inst| inst.op.is_call() || inst.op.is_tail_call());
    let scratch = calls.map(|inst| inst.args.len()).max().unwrap_or(0).max(body.arity()).max(1);
    let (registers, ways) =
        (vec![None; body.values.len()], vec![Ways::default(); body.sites.len()]);
    let (out, free) = (Assembler::default(), scratch + WIDE);
    let mut encoder = Encoder {
        engine,
        body,
        out,
        ways,
        next: None,
        registers,
        scratch: scratch as u16,
        free,
        most: free,
    };
    let first_local = encoder.share_registers();
    // A block's label has its number.
    body.blocks.iter().for_each(|_| _ = encoder.out.label());
    let order = Order::of(body);
    for (place, &block) in order.blocks.iter().enumerate() {
        encoder.out.bind(Label(block.index()));
        (encoder.free, encoder.next) = (first_local, order.blocks.get(place + 1).copied());
        if engine.0.compiler.is_some() && (place == 0 || order.is_loop_head[block.index()]) {
            encoder.count();
        }
        body[block].insts.iter().for_each(|inst| encoder.inst(inst));
    }
    let fits = |count: usize| count <= usize::from(u16::MAX);
    let is_small = fits(encoder.most)
        && fits(body.raw_words())
        && body.sites.iter().all(|site| fits(site.terms as usize));
    let units = encoder.out.units().filter(|_| is_small);
    let too_large = || Flaw::at(0, 0, "the function needs over 65,535 registers or slots");
    Ok(encoder.finish(units.ok_or_else(too_large)?))
}

impl Encoder<'_> {
    /// Gives registers to the parameters and to the values of more than one block. The blocks reuse the rest.
    fn share_registers(&mut self) -> usize {
        let body = self.body;
        body.blocks[0]
            .params
            .iter()
            .enumerate()
            .for_each(|(index, param)| self.registers[param.index()] = Some(index));
        let mut homes = vec![None; body.values.len()];
        for (block, data) in body.blocks.iter().enumerate() {
            data.params.iter().for_each(|&param| _ = self.register(param));
            for inst in &data.insts {
                let site = inst.op.has_site().then(|| &body.sites[inst.site as usize]);
                let kept = site
                    .into_iter()
                    .flat_map(|site| site.saves.iter().chain(&site.reloads))
                    .map(|pair| pair.0);
                for value in inst
                    .uses()
                    .chain(inst.result)
                    .chain(kept)
                    .filter(|&value| body[value].constant.is_none())
                {
                    if *homes[value.index()].get_or_insert(block) != block {
                        self.register(value);
                    }
                }
            }
        }
        self.free
    }

    fn finish(&self, mut units: Box<[u16]>) -> Code {
        let start = units.as_ptr().addr();
        let at = |label: Option<Label>| label.map_or(0, |label| start + 2 * self.out.place(label));
        let point = |(number, (site, ways)): (usize, (&crate::form::Site, &Ways))| Point {
            native: AtomicUsize::new(0),
            resume: at(ways.resume).into(),
            handler: at(ways.handler),
            descriptor: FrameDescriptor {
                terms: site.terms as u16,
                raw: self.body.raw_words() as u16,
            }
            .to_word(),
            frame_bytes: self.body.frame_words(site) * word::BYTES,
            number: 2 * number,
            result: ways.result,
            call: ways.call,
        };
        let points: Box<[_]> =
            self.body.sites.iter().zip(&self.ways).enumerate().map(point).collect();
        self.out.link(&mut units, |number| address(&points[number as usize]));
        Code { units, points }
    }

    pub(super) fn words(&self, value: Value) -> u16 {
        if matches!(self.body[value].ty, Type::Int | Type::Float) { WIDE as u16 } else { 1 }
    }

    fn take(&mut self, words: u16) -> usize {
        self.free += usize::from(words);
        self.most = self.most.max(self.free);
        self.free - usize::from(words)
    }

    /// The register of a value that is not a constant. One that is too high fails the whole function.
    pub(super) fn register(&mut self, value: Value) -> u16 {
        let register =
            self.registers[value.index()].unwrap_or_else(|| self.take(self.words(value)));
        self.registers[value.index()] = Some(register);
        register.min(usize::from(u16::MAX) - 1) as u16
    }

    /// A register that holds the value. A constant is put in a new one.
    pub(super) fn operand(&mut self, value: Value) -> u16 {
        let Some(bits) = self.body[value].constant else { return self.register(value) };
        let register = self.take(self.words(value)).min(usize::from(u16::MAX) - 1) as u16;
        self.set(register, value, bits);
        register
    }

    pub(super) fn set(&mut self, register: u16, value: Value, bits: u64) {
        if self.words(value) == 1 {
            return emit!(self.out, Set, register, bits as Word);
        }
        for (register, &part) in (register..).zip(bits.to_ne_bytes().as_chunks().0) {
            emit!(self.out, Set, register, Word::from_ne_bytes(part));
        }
    }

    pub(super) fn operands<const N: usize>(&mut self, inst: &Inst) -> [u16; N] {
        std::array::from_fn(|index| self.operand(inst.args[index]))
    }

    /// The register of the instruction's result, or else one whose content does not matter.
    pub(super) fn result(&mut self, inst: &Inst) -> u16 {
        inst.result.map_or(self.scratch, |result| self.register(result))
    }

    fn inst(&mut self, inst: &Inst) {
        let d = self.result(inst);
        let offset = |index: usize, tag: Word| (index * word::BYTES) as i32 - tag as i32;
        match inst.op {
            Op::Tuple => self.cell(d, Kind::Tuple, None, inst),
            Op::Map => self.cell(d, Kind::Map, None, inst),
            Op::Closure(number) => self.cell(d, Kind::FunClosure, Some(number), inst),
            Op::Record(number) => self.cell(d, Kind::NativeRecord, Some(number), inst),
            Op::BoxFloat => self.cell(d, Kind::Float, None, inst),
            Op::Cons => {
                let [a, b] = self.operands(inst);
                emit!(self.out, Cons, d, a, b);
            }
            Op::Int(operator) => {
                let [a, b] = self.operands(inst);
                emit!(self.out, Int, d, a, b, operator as u16);
            }
            Op::Owned => {
                let [a, b, c] = self.operands(inst);
                emit!(self.out, Owned, d, a, b, c);
            }
            Op::Head
            | Op::Tail
            | Op::Field(_)
            | Op::AssumeSmall
            | Op::Address
            | Op::Load(_)
            | Op::FromInt => {
                let [a] = self.operands(inst);
                match inst.op {
                    Op::Head => emit!(self.out, Load, d, a, offset(cons::HEAD, word::TAG_LIST)),
                    Op::Tail => emit!(self.out, Load, d, a, offset(cons::TAIL, word::TAG_LIST)),
                    Op::Field(index) => {
                        emit!(self.out, Load, d, a, offset(index as usize, word::TAG_BOXED))
                    }
                    Op::Address => emit!(self.out, Offset, d, a, word::TAG_BOXED.wrapping_neg()),
                    Op::Load(index) => emit!(self.out, LoadInt, d, a, offset(index as usize, 0)),
                    Op::FromInt => emit!(self.out, FromInt, d, a),
                    _ => emit!(self.out, Move, d, a),
                }
            }
            Op::Caught(part) => emit!(self.out, Caught, d, u16::from(part)),
            Op::Blank => emit!(self.out, Set, d, word::NIL),
            Op::Spill(slot) => self.spill(inst.args[0], slot),
            Op::Reload(slot) => inst.result.into_iter().for_each(|value| self.reload(value, slot)),
            Op::Test(_) | Op::TestRecord(_) | Op::Compare(_) | Op::ToInt => self.test(inst),
            Op::Float(_) | Op::ToFloat | Op::Builtin(_) | Op::Leaf(_) | Op::Raise => {
                self.fallible(inst)
            }
            _ => self.control(inst),
        }
    }

    fn cell(&mut self, d: u16, kind: Kind, definition: Option<u32>, inst: &Inst) {
        let (mut parts, scratch) = (Vec::with_capacity(inst.args.len() + 1), self.scratch);
        if let Some(number) = definition {
            emit!(self.out, Set, scratch, self.body.definitions[number as usize].word);
            parts.push(scratch);
        }
        for &arg in &inst.args {
            let register = self.operand(arg);
            parts.extend((0..self.words(arg)).map(|part| register + part));
        }
        emit!(self.out, Cell, d, word::header(kind, parts.len()));
        parts.into_iter().for_each(|part| self.out.put(part));
    }
}
