//! Making and reading cells.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use term_abi::Kind;
use term_abi::layout::{cons, map, tuple};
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
        let (cell, slow) = (self.asm.b.use_var(self.heap), self.asm.cold(0));
        let (end, limit) = (self.asm.add(cell, (words * BYTES) as isize), self.asm.get(HEAP_LIMIT));
        self.asm.require_that(end, IntCC::UnsignedLessThanOrEqual, limit, slow);
        self.asm.b.def_var(self.heap, end);
        self.or_slowly(cell, slow, |it| {
            let words = it.asm.word(words);
            it.helper(it.names.allocate, words)
        })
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
                let [position, source] = self.args(inst);
                let header = self.asm.header_of(Kind::Tuple, source, slow);
                self.require_smalls(&inst.args[..1], slow);
                let (position, count) = (self.asm.untag(position), self.asm.count(header));
                let index = self.asm.add(position, -1);
                self.asm.require_that(index, IntCC::UnsignedLessThan, count, slow);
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
            Builtin::MapGet => {
                let key = self.body.word(inst.args[0]).filter(|&key| word::is_immediate(key))?;
                let source = self.value(inst.args[1]);
                let entry = self.find_key(source, key, otherwise);
                self.asm.load(entry, boxed(1))
            }
            _ => return None,
        })
    }

    /// Searches a flat map. The key is at the header's place from the result, and its value follows.
    fn find_key(
        &mut self,
        source: ir::Value,
        key: term_abi::Word,
        otherwise: Otherwise,
    ) -> ir::Value {
        let (header, step) =
            (self.asm.header_of(Kind::Map, source, otherwise.slow), self.asm.block(1));
        let count = self.asm.count(header);
        let (end, before) = (
            self.asm.index(source, count),
            self.asm.add(source, (map::ENTRIES as isize - 2) * BYTES as isize),
        );
        self.asm.jump(step, &[before]);
        let [previous] = self.asm.enter(step);
        let entry = self.asm.add(previous, 2 * BYTES as isize);
        self.asm.require_that(entry, IntCC::UnsignedLessThan, end, otherwise.failed);
        let found = self.asm.load(entry, boxed(0));
        let differs = self.asm.is(found, IntCC::NotEqual, key);
        self.asm.leave_if(differs, step, &[entry]);
        self.asm.b.seal_block(step);
        entry
    }
}
