//! Making and reading cells.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use term_abi::Kind;
use term_abi::layout::{cons, tuple};
use term_abi::word::{self, BYTES, TAG_BOXED, TAG_LIST, TAG_MASK};

use super::asm::boxed;
use super::convention::HEAP_LIMIT;
use super::function::Writer;
use super::services::Otherwise;
use crate::form::Inst;
use crate::form::builtin::Builtin;
use crate::form::op::Op;

fn in_cons(is_head: bool) -> isize {
    (if is_head { cons::HEAD } else { cons::TAIL } * BYTES) as isize - TAG_LIST as isize
}

impl Writer<'_, '_> {
    /// The address of `words` unwritten words.
    pub(super) fn allocate(&mut self, words: usize) -> ir::Value {
        let words = self.asm.word(words);
        self.allocate_counted(words)
    }

    pub(super) fn allocate_counted(&mut self, words: ir::Value) -> ir::Value {
        let (cell, slow) = (self.asm.b.use_var(self.heap), self.asm.cold(0));
        let (end, limit) = (self.asm.index(cell, words), self.asm.get(HEAP_LIMIT));
        self.asm.require_that(end, IntCC::UnsignedLessThanOrEqual, limit, slow);
        self.asm.b.def_var(self.heap, end);
        self.or_slowly(cell, slow, |it| it.helper(it.names.allocate, words))
    }

    /// A cell of this kind, or else a cons.
    pub(super) fn construct(
        &mut self,
        inst: &Inst,
        kind: Option<Kind>,
        definition: Option<u32>,
    ) -> ir::Value {
        let (room, used) = self
            .room
            .filter(|_| inst.room == 0)
            .unwrap_or_else(|| (self.allocate(inst.room as usize), 0));
        let definition = definition.map(|number| self.body.definitions[number as usize].word);
        let header = kind.map(|kind| word::header(kind, inst.args.len() + definition.iter().len()));
        let mut words: Vec<_> =
            header.into_iter().chain(definition).map(|word| self.asm.word(word)).collect();
        words.extend(self.all(&inst.args));
        self.room = Some((room, used + words.len()));
        (used..)
            .zip(words)
            .for_each(|(index, word)| self.asm.store(room, (index * BYTES) as isize, word));
        self.asm
            .add(room, (used * BYTES + if kind.is_some() { TAG_BOXED } else { TAG_LIST }) as isize)
    }

    pub(super) fn read(&mut self, inst: &Inst) -> ir::Value {
        let [source] = self.args(inst);
        match inst.op {
            Op::Head | Op::Tail => self.asm.load(source, in_cons(inst.op == Op::Head)),
            Op::Field(index) => self.asm.load(source, boxed(index as usize)),
            Op::Load(index) => self.asm.load(source, (index as usize * BYTES) as isize),
            Op::Address => self.asm.add(source, boxed(0)),
            _ => source,
        }
    }

    /// For a position and a tuple that has it: the tuple's header, and the index from 0.
    pub(super) fn element_index(&mut self, inst: &Inst, slow: ir::Block) -> (ir::Value, ir::Value) {
        let [position, source] = self.args(inst);
        let header = self.asm.header_of(Kind::Tuple, source, slow);
        self.require_smalls(&inst.args[..1], slow);
        let (position, count) = (self.asm.untag(position), self.asm.count(header));
        let index = self.asm.add(position, -1);
        self.asm.require_that(index, IntCC::UnsignedLessThan, count, slow);
        (header, index)
    }

    /// The quick form of a checked read, if it is one.
    pub(super) fn select(
        &mut self,
        inst: &Inst,
        builtin: Builtin,
        otherwise: Otherwise,
    ) -> Option<ir::Value> {
        let Otherwise { slow, failed } = otherwise;
        Some(match builtin {
            Builtin::Head | Builtin::Tail => {
                let [list] = self.args(inst);
                self.asm.require_tag(list, TAG_MASK, TAG_LIST, failed);
                self.asm.load(list, in_cons(builtin == Builtin::Head))
            }
            Builtin::Element => {
                let ([_, source], (_, index)) = (self.args(inst), self.element_index(inst, slow));
                let place = self.asm.index(source, index);
                self.asm.load(place, boxed(tuple::ELEMENTS))
            }
            Builtin::TupleSize | Builtin::MapSize => {
                let ([source], is_map) = (self.args(inst), builtin == Builtin::MapSize);
                let header =
                    self.asm.header_of(if is_map { Kind::Map } else { Kind::Tuple }, source, slow);
                let size = self
                    .asm
                    .b
                    .ins()
                    .ushr_imm_u(header, i64::from(word::COUNT_SHIFT) + i64::from(is_map));
                self.asm.tag(size)
            }
            _ => return None,
        })
    }
}
